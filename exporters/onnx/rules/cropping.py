"""CropAndResize. ONNX's RoiAlign samples other places, and has no value for what lies outside."""

from __future__ import annotations

from collections.abc import Callable

from tfg_dialect.dtypes import DType
from tfg_dialect.exporters.onnx import building as ox
from tfg_dialect.exporters.onnx.rules.image_sampling import as_float, counting, pixels_at, round_half_away
from tfg_dialect.exporters.onnx.table import onnx_rule
from tfg_dialect.exporters.onnx.values import Size, Value, op

__all__: list[str] = []


def _coordinates(start: Value, end: Value, count: Size, last: Value) -> Value:
    """A row for each box. Its edges are fractions of the image, and a single sample lies in its middle."""
    middle = (start + end) * 0.5 * last
    spread = start * last + counting(count) * ((end - start) * last / as_float(count - 1))
    if isinstance(count, int):
        return middle if count == 1 else spread
    return ox.select(ox.equal(count, 1), middle, spread)


def _blend(at: Value, read: Callable[[Value], Value]) -> Value:
    before, after = read(op.Floor(at)), read(op.Ceil(at))
    return before + (after - before) * ox.unsqueeze(at - op.Floor(at), -1)


@onnx_rule("CropAndResize")
def crop_and_resize(
    images: Value, boxes: Value, box_indices: Value, size: Value, *, method: str, extrapolation_value: float
) -> Value:
    top, left, bottom, right = ox.split(ox.reshape(boxes, [-1, 4]), [1] * 4, 1)
    numbers = ox.reshape(ox.cast(box_indices, DType.INT64), [-1, 1, 1])
    height, width = ox.elements_of(size)
    last_row, last_column = (as_float(images.size(axis) - 1) for axis in (1, 2))
    y = ox.unsqueeze(_coordinates(top, bottom, height, last_row), 2)
    x = ox.unsqueeze(_coordinates(left, right, width, last_column), 1)

    def read(row: Value, column: Value) -> Value:
        return as_float(pixels_at(images, numbers, row, column))

    if method == "nearest":
        crops = read(round_half_away(y), round_half_away(x))
    else:
        crops = _blend(y, lambda row: _blend(x, lambda column: read(row, column)))
    is_outside = ((y < 0) | (y > last_row)) | ((x < 0) | (x > last_column))
    return ox.select(ox.unsqueeze(is_outside, -1), extrapolation_value, crops)
