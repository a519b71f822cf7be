"""Resizing that reads a fixed number of pixels for each one that it writes."""

from __future__ import annotations

from collections.abc import Sequence
from functools import reduce

import numpy as np

from tfg_dialect.dtypes import DType
from tfg_dialect.exporters.onnx import building as ox
from tfg_dialect.exporters.onnx.rules.image_sampling import as_float, counting, pixel_index
from tfg_dialect.exporters.onnx.table import onnx_rule
from tfg_dialect.exporters.onnx.values import Size, Value, op
from tfg_dialect.semantics.errors import require
from tfg_dialect.semantics.ops.shape_support.dims import Symbol

__all__ = ["cubic_taps", "nearest_pixels", "pixels_per_step", "source_positions"]

_CUBIC_STEPS = 1024
"""TensorFlow looks its bicubic weights up in a table with this many steps to a pixel."""


def pixels_per_step(length: Size, target: Size, align_corners: bool) -> Value:
    """How far apart the pixels of the result lie in the input."""
    if align_corners:
        ends = ox.lesser_of(ox.lesser_of(length, target) - 1, 1)
        length, target = length - ends, target - ends
    if isinstance(length, int) and isinstance(target, int):
        return ox.constant(np.float32(length) / np.float32(target))
    return as_float(length) / as_float(target)


def source_positions(length: Size, target: Size, align_corners: bool, half_pixel_centers: bool) -> Value:
    """Where in the input each pixel of the result lies."""
    shift = 0.5 * half_pixel_centers
    return (counting(target) + shift) * pixels_per_step(length, target, align_corners) - shift


def nearest_pixels(length: Size, target: Size, align_corners: bool, half_pixel_centers: bool) -> Value:
    places = counting(target) + 0.5 if half_pixel_centers else counting(target)
    source = places * pixels_per_step(length, target, align_corners)
    if align_corners:
        source = ox.cast(source, DType.FLOAT64) + 0.5
    return op.Min(ox.cast(source, DType.INT64), length - 1)


def _targets(size: Value, align_corners: bool, half_pixel_centers: bool) -> list[Size]:
    require(
        not (align_corners and half_pixel_centers), "align_corners and half_pixel_centers exclude each other"
    )
    return ox.elements_of(size)


def _whole_factors(x: Value, size: Value) -> list[int] | None:
    """By which the height and the width grow. Shape inference may know them where it knows no size."""
    factors = list[int]()
    for axis, target in enumerate(ox.elements_of(size), 1):
        old, new = x.shape[axis], target
        if old is None and x.info.shape and size.info.elements:
            a, b = x.info.shape[axis], size.info.elements[axis - 1]
            if isinstance(a, Symbol) and isinstance(b, Symbol) and a.unknowns == b.unknowns:
                old, new = a.factor, b.factor
        if not old or not isinstance(new, int) or new % old:
            return None
        factors.append(new // old)
    return factors


def _enlarge(x: Value, factors: Sequence[int], **attrs: str) -> Value:
    scales = np.array([1, 1, *factors], np.float32)
    return (
        x if max(factors) == 1 else ox.channels_last(op.Resize(ox.channels_first(x), None, scales, **attrs))
    )


@onnx_rule("ResizeBilinear")
def bilinear(x: Value, size: Value, *, align_corners: bool, half_pixel_centers: bool) -> Value:
    targets = _targets(size, align_corners, half_pixel_centers)
    mapping = "align_corners" if align_corners else "half_pixel" if half_pixel_centers else "asymmetric"
    attrs, floats = {"mode": "linear", "coordinate_transformation_mode": mapping}, as_float(x)
    if factors := _whole_factors(x, size):
        return _enlarge(floats, factors, **attrs)
    image = ox.channels_first(floats)
    sizes = [image.size(0), image.size(1), *targets]
    return ox.channels_last(op.Resize(image, None, None, ox.vector(sizes), **attrs).with_shape(sizes))


@onnx_rule("ResizeNearestNeighbor")
def nearest(x: Value, size: Value, *, align_corners: bool, half_pixel_centers: bool) -> Value:
    """ONNX's Resize divides where TensorFlow multiplies, so it reads other pixels, unless it just repeats them."""
    targets, factors = _targets(size, align_corners, half_pixel_centers), _whole_factors(x, size)
    is_runnable = x.dtype in (DType.FLOAT32, DType.FLOAT16, DType.INT8, DType.UINT8, DType.INT32)
    if factors and is_runnable and not align_corners and (half_pixel_centers or all(map(_repeats, factors))):
        return _enlarge(
            x, factors, mode="nearest", coordinate_transformation_mode="asymmetric", nearest_mode="floor"
        )
    for axis, (length, target) in enumerate(zip(x.sizes[1:3], targets, strict=True), 1):
        x = op.Gather(x, nearest_pixels(length, target, align_corners, half_pixel_centers), axis=axis)
    return x


def _repeats(factor: int) -> bool:
    """Whether no multiple of the `factor`, times its rounded reciprocal, falls short of a whole number."""
    return float(np.float32(1) / np.float32(factor)) * factor >= 1


def _cubic_weights(fraction: Value, a: float) -> list[Value]:
    """Of the two pixels before a place, and of the two after it."""

    def near(d: Value) -> Value:
        return ((a + 2) * d - (a + 3)) * d * d + 1

    def far(d: Value) -> Value:
        return a * (((d - 5) * d + 8) * d - 4)

    return [far(fraction + 1), near(fraction), near(1 - fraction), far(2 - fraction)]


def cubic_taps(
    length: Size, target: Size, align_corners: bool, half_pixel_centers: bool
) -> list[tuple[Value, Value]]:
    """Four times, a coordinate in the input and its weight for each pixel of the result."""
    source = source_positions(length, target, align_corners, half_pixel_centers)
    fraction = op.Round((source - op.Floor(source)) * _CUBIC_STEPS) / _CUBIC_STEPS
    places = [op.Floor(source) + offset for offset in range(-1, 3)]
    weights = _cubic_weights(fraction, -0.5 if half_pixel_centers else -0.75)
    if half_pixel_centers:  # Pixels beyond the edge are left out, not repeated.
        pairs = zip(places, weights, strict=True)
        weights = [ox.select((at >= 0) & (at < as_float(length)), weight, 0) for at, weight in pairs]
        weights = [weight / reduce(op.Add, weights) for weight in weights]
    return [*zip(places, weights, strict=True)]


@onnx_rule("ResizeBicubic")
def bicubic(x: Value, size: Value, *, align_corners: bool, half_pixel_centers: bool) -> Value:
    """ONNX's Resize has no table of weights, and would be off by a thousandth of the contrast."""
    targets, lengths, x = _targets(size, align_corners, half_pixel_centers), x.sizes[1:3], as_float(x)
    for axis, (length, target) in enumerate(zip(lengths, targets, strict=True), 1):
        terms = [
            op.Gather(x, pixel_index(at, length), axis=axis) * ox.unsqueeze(weight, *range(1, 4 - axis))
            for at, weight in cubic_taps(length, target, align_corners, half_pixel_centers)
        ]
        x = reduce(op.Add, terms)
    return x
