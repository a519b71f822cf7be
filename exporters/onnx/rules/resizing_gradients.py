"""The gradients of resizing, which add each pixel to those that it was made of."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from tfg_dialect.exporters.onnx import building as ox
from tfg_dialect.exporters.onnx.rules.float_formulas import widened
from tfg_dialect.exporters.onnx.rules.image_sampling import pixel_index
from tfg_dialect.exporters.onnx.rules.resizing import cubic_taps, nearest_pixels, source_positions
from tfg_dialect.exporters.onnx.rules.rows import combine_rows, for_rows
from tfg_dialect.exporters.onnx.table import onnx_rule
from tfg_dialect.exporters.onnx.values import Size, Value, op

__all__: list[str] = []


def _zero_rows(length: Size, rows: Value) -> Value:
    return ox.full([length, *rows.sizes[1:]], 0, rows.dtype)


@onnx_rule("ResizeNearestNeighborGrad")
def nearest_gradient(dy: Value, size: Value, *, align_corners: bool, half_pixel_centers: bool) -> Value:
    sums = widened(dy)
    for axis, length in enumerate(ox.elements_of(size), 1):
        pixels, rows = (
            nearest_pixels(length, dy.size(axis), align_corners, half_pixel_centers),
            ox.move_axis(sums, axis, 0),
        )
        sums = ox.move_axis(combine_rows("add", _zero_rows(length, rows), pixels, rows), 0, axis)
    return ox.cast(sums, dy.dtype)


def _linear_taps(
    length: Size, target: Size, align_corners: bool, half_pixel_centers: bool
) -> list[tuple[Value, Value]]:
    source = source_positions(length, target, align_corners, half_pixel_centers)
    before = op.Floor(source)
    return [(before, 1 - (source - before)), (before + 1, source - before)]


def _transposed(
    taps_for: Callable[[Size, Size, bool, bool], Sequence[tuple[Value, Value]]],
) -> Callable[..., Value]:
    def gradient(dy: Value, image: Value, *, align_corners: bool, half_pixel_centers: bool) -> Value:
        for axis, length in enumerate(image.sizes[1:3], 1):
            rows = ox.move_axis(dy, axis, 0)
            sums = _zero_rows(length, rows)
            for at, weight in taps_for(length, dy.size(axis), align_corners, half_pixel_centers):
                sums = combine_rows("add", sums, pixel_index(at, length), rows * for_rows(weight, rows))
            dy = ox.move_axis(sums, 0, axis)
        return ox.cast(dy, image.dtype)

    return gradient


onnx_rule("ResizeBilinearGrad")(_transposed(_linear_taps))
onnx_rule("ResizeBicubicGrad")(_transposed(cubic_taps))
