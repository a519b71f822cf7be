"""Projective transforms of images. ONNX's GridSample rounds, reflects and fills in other ways."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from functools import partial

from tfg_dialect.exporters.onnx import building as ox
from tfg_dialect.exporters.onnx.rules.image_sampling import (
    as_float,
    clamp,
    counting,
    pixels_at,
    round_half_away,
)
from tfg_dialect.exporters.onnx.table import onnx_rule
from tfg_dialect.exporters.onnx.values import Value, op
from tfg_dialect.semantics.errors import require

__all__: list[str] = []


def _reflected(x: Value, length: Value) -> Value:
    period = 2 * length
    within_period = x - period * op.Sign(x) * op.Floor(op.Abs(x) / period)
    before = ox.select(within_period < -length, within_period + period, -within_period - 1)
    after = ox.select(within_period >= length, period - within_period - 1, within_period)
    return ox.select(x < 0, before, after)


def _wrapped(x: Value, length: Value) -> Value:
    """TensorFlow counts periods of `length - 1`, and moves by as many of `length`."""
    periods = op.Floor(op.Abs(x) / op.Max(length - 1, 1))
    return ox.select(x < 0, x + length * (periods + 1), ox.select(x > length - 1, x - length * periods, x))


_FILL_MODES: Mapping[str, Callable[[Value, Value], Value]] = {
    "CONSTANT": lambda x, length: x,
    "NEAREST": lambda x, length: clamp(x, 0, length - 1),
    "REFLECT": lambda x, length: clamp(_reflected(x, length), 0, length - 1),
    "WRAP": lambda x, length: clamp(_wrapped(x, length), 0, length - 1),
}


def _blend(at: Value, read: Callable[[Value], Value]) -> Value:
    low = op.Floor(at)
    before, after = as_float(read(low)), as_float(read(low + 1))
    return ox.unsqueeze(low + 1 - at, -1) * before + ox.unsqueeze(at - low, -1) * after


@onnx_rule("ImageProjectiveTransformV2", "ImageProjectiveTransformV3")
def project(
    images: Value, transforms: Value, size: Value, *fill_value: Value, interpolation: str, fill_mode: str
) -> Value:
    """A transform maps a pixel of the output to the place in the input that it shows."""
    require(interpolation in ("NEAREST", "BILINEAR"), f"there is no interpolation '{interpolation}'")
    require(fill_mode in _FILL_MODES, f"there is no fill mode '{fill_mode}'")
    fill = ox.cast(fill_value[0], images.dtype) if fill_value else ox.constant(0, images.dtype)
    targets = ox.elements_of(size)
    if 0 in images.shape:
        return ox.broadcast_to(fill, [images.size(0), *targets, images.size(3)])
    height, width = map(as_float, images.sizes[1:3])
    rows, columns = ox.unsqueeze(counting(targets[0]), 1), counting(targets[1])
    t = ox.split(ox.unsqueeze(transforms, 2), [1] * 8, 1)
    depth = t[6] * columns + t[7] * rows + 1
    x = _FILL_MODES[fill_mode]((t[0] * columns + t[1] * rows + t[2]) / depth, width)
    y = _FILL_MODES[fill_mode]((t[3] * columns + t[4] * rows + t[5]) / depth, height)
    numbers = ox.unsqueeze(ox.arange(images.size(0)), 1, 2)

    def read(row: Value, column: Value) -> Value:
        is_inside = ((row >= 0) & (row < height)) & ((column >= 0) & (column < width))
        return ox.select(ox.unsqueeze(is_inside, -1), pixels_at(images, numbers, row, column), fill)

    if interpolation == "NEAREST":
        warped = read(round_half_away(y), round_half_away(x))
    else:
        warped = ox.cast(_blend(y, lambda row: _blend(x, partial(read, row))), images.dtype)
    return ox.select(ox.unsqueeze(ox.equal(depth, 0), -1), fill, warped)
