"""Ops that sample images at places that are known only when the graph runs."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

from tfg_dialect.dtypes import DType
from tfg_dialect.semantics.errors import require
from tfg_dialect.stablehlo import building as hlo
from tfg_dialect.stablehlo.base import StaticType
from tfg_dialect.stablehlo.values import Value
from tfg_dialect.transforms.rewriting.stablehlo.lowerings.indexing import stack
from tfg_dialect.transforms.rewriting.stablehlo.table import lowering

__all__: list[str] = []


def _pixels(images: Value, image: Value, y: Value, x: Value) -> Value:
    """The three coordinates broadcast. One that is out of range gives the nearest pixel."""
    points = stack(hlo.broadcast_together(*(hlo.convert(at, DType.INT32) for at in (image, y, x))), -1)
    return hlo.gather(
        images,
        points,
        (1, 1, 1, images.shape[3]),
        offset_dims=[3],
        collapsed_slice_dims=range(3),
        start_index_map=range(3),
    )


def _crop_coordinates(start: Value, end: Value, count: int, length: int) -> Value:
    """A row for each box. Its edges are fractions of the image, and a single sample lies in its middle."""
    if count == 1:
        return ((start + end) * 0.5 * (length - 1))[:, None]
    steps = (end - start) * (length - 1) / (count - 1)
    return (start * (length - 1))[:, None] + hlo.iota([count], 0, DType.FLOAT32) * steps[:, None]


def _between(at: Value, pixels_at: Callable[[Value], Value]) -> Value:
    low, high = pixels_at(hlo.floor(at)), pixels_at(hlo.ceil(at))
    return low + (high - low) * (at - hlo.floor(at))[..., None]


@lowering("CropAndResize")
def crop_and_resize(
    images: Value,
    boxes: Value,
    box_indices: Value,
    size: Value,
    *,
    method: str,
    extrapolation_value: float,
    result: StaticType,
) -> Value:
    def read(row: Value, column: Value) -> Value:
        return hlo.convert(_pixels(images, box_indices[:, None, None], row, column), DType.FLOAT32)

    _, height, width, _ = images.shape
    y = _crop_coordinates(boxes[:, 0], boxes[:, 2], result.shape[1], height)[:, :, None]
    x = _crop_coordinates(boxes[:, 1], boxes[:, 3], result.shape[2], width)[:, None, :]
    if method == "nearest":
        crops = read(hlo.round_nearest_afz(y), hlo.round_nearest_afz(x))
    else:
        crops = _between(y, lambda row: _between(x, partial(read, row)))
    is_outside = (y < 0) | (y > height - 1) | (x < 0) | (x > width - 1)
    return hlo.select(is_outside[..., None], extrapolation_value, crops)


def _truncated(x: Value) -> Value:
    return hlo.select(x < 0, hlo.ceil(x), hlo.floor(x))


def _reflected(x: Value, length: int) -> Value:
    within_period = x - 2 * length * _truncated(x / (2 * length))
    before = hlo.select(within_period < -length, within_period + 2 * length, -within_period - 1)
    after = hlo.select(within_period >= length, 2 * length - within_period - 1, within_period)
    return hlo.select(x < 0, before, after)


def _wrapped(x: Value, length: int) -> Value:
    """TensorFlow counts periods of `length - 1`, and moves by as many of `length`."""
    periods = hlo.floor(hlo.abs(x) / max(length - 1, 1))
    return hlo.select(x < 0, x + length * (periods + 1), hlo.select(x > length - 1, x - length * periods, x))


_FILL_MODES: dict[str, Callable[[Value, int], Value]] = {
    "CONSTANT": lambda x, length: x,
    "NEAREST": lambda x, length: hlo.clamp(0, x, length - 1),
    "REFLECT": lambda x, length: hlo.clamp(0, _reflected(x, length), length - 1),
    "WRAP": lambda x, length: hlo.clamp(0, _wrapped(x, length), length - 1),
}


@lowering("ImageProjectiveTransformV2", "ImageProjectiveTransformV3")
def project(
    images: Value,
    transforms: Value,
    size: Value,
    *fill_value: Value,
    interpolation: str,
    fill_mode: str,
    result: StaticType,
) -> Value:
    """A transform maps a pixel of the output to the place in the input that it shows."""
    require(interpolation in ("NEAREST", "BILINEAR"), f"there is no interpolation '{interpolation}'")
    require(fill_mode in _FILL_MODES, f"there is no fill mode '{fill_mode}'")
    fill = hlo.convert(fill_value[0], images.dtype) if fill_value else hlo.constant(0, images.dtype)
    if not images.size:
        return hlo.broadcast_to(fill, result.shape)
    count, height, width, _ = images.shape
    rows, columns = (hlo.iota(result.shape[1:3], axis, DType.FLOAT32) for axis in (0, 1))
    t = [transforms[:, entry, None, None] for entry in range(8)]
    depth = t[6] * columns + t[7] * rows + 1
    x = _FILL_MODES[fill_mode]((t[0] * columns + t[1] * rows + t[2]) / depth, width)
    y = _FILL_MODES[fill_mode]((t[3] * columns + t[4] * rows + t[5]) / depth, height)

    def read(row: Value, column: Value) -> Value:
        is_inside = (row >= 0) & (row < height) & (column >= 0) & (column < width)
        return hlo.select(is_inside[..., None], _pixels(images, hlo.iota((count, 1, 1)), row, column), fill)

    def blend(at: Value, pixels_at: Callable[[Value], Value]) -> Value:
        low = hlo.floor(at)
        before, after = (hlo.convert(pixels_at(edge), DType.FLOAT32) for edge in (low, low + 1))
        return (low + 1 - at)[..., None] * before + (at - low)[..., None] * after

    if interpolation == "NEAREST":
        warped = read(hlo.round_nearest_afz(y), hlo.round_nearest_afz(x))
    else:
        warped = hlo.convert(blend(y, lambda row: blend(x, partial(read, row))), images.dtype)
    return hlo.select(hlo.equal(depth, 0)[..., None], fill, warped)
