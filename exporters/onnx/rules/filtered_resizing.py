"""Resizing with filters that widen as the image shrinks, as a product with a matrix of weights for each axis."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from functools import partial

import numpy as np

from tfg_dialect.exporters.onnx import building as ox
from tfg_dialect.exporters.onnx.rules.image_sampling import as_float, counting
from tfg_dialect.exporters.onnx.rules.resizing import pixels_per_step
from tfg_dialect.exporters.onnx.table import onnx_rule
from tfg_dialect.exporters.onnx.values import Size, Value, op
from tfg_dialect.semantics.errors import require

__all__: list[str] = []

_LEAST_TOTAL = 1000 * float(np.finfo(np.float32).tiny)


def _resample(x: Value, size: Value, weights_for: Callable[[int, Size, Size], Value]) -> Value:
    """`weights_for(axis, length, target)` has a row for each pixel of the result. Runtimes fold it if they can."""
    down, across = map(weights_for, range(2), x.sizes[1:3], ox.elements_of(size))
    rows = op.MatMul(down, ox.channels_first(as_float(x)))
    return ox.channels_last(op.MatMul(rows, ox.transpose(across, [1, 0])))


@onnx_rule("ResizeArea")
def area(x: Value, size: Value, *, align_corners: bool) -> Value:
    def weights_for(_: int, length: Size, target: Size) -> Value:
        step, places = pixels_per_step(length, target, align_corners), ox.unsqueeze(counting(target), 1)
        start, end, left = places * step, (places + 1) * step, counting(length)
        right = ox.select(left < as_float(length - 1), left + 1, math.inf)  # The last pixel is repeated.
        covered = ox.select((left < start) & (right > end), step, op.Min(right, end) - op.Max(left, start))
        return op.Relu(covered) / step

    return _resample(x, size, weights_for)


def _lanczos(radius: int, d: Value) -> Value:
    angle = d * math.pi
    ripple = op.Sin(angle) * op.Sin(angle / radius) * radius / (angle * angle)
    return ox.select(d > radius, 0, ox.select(d <= 1e-3, 1, ripple))


def _cubic(near: Sequence[float], far: Sequence[float], d: Value) -> Value:
    inner, outer = (((d * a + b) * d + c) * d + e for a, b, c, e in (near, far))
    return ox.select(d < 1, inner, ox.select(d < 2, outer, 0))


_FILTERS: dict[str, Callable[[Value], Value]] = {
    **{f"lanczos{radius}": partial(_lanczos, radius) for radius in (1, 3, 5)},
    "gaussian": lambda d: ox.select(d < 1.5, op.Exp(-2 * d * d), 0),
    "box": lambda d: (op.Sign(0.5 - d) + 1) * 0.5,
    "triangle": lambda d: op.Relu(1 - d),
    "keyscubic": partial(_cubic, [1.5, -2.5, 0, 1], [-0.5, 2.5, -4, 2]),
    "mitchellcubic": partial(_cubic, [7 / 6, -2, 0, 8 / 9], [-7 / 18, 2, -10 / 3, 16 / 9]),
}
"""The weight at a distance in pixels."""


@onnx_rule("ScaleAndTranslate")
def scale_and_translate(
    x: Value, size: Value, scale: Value, translation: Value, *, kernel_type: str, antialias: bool
) -> Value:
    require(kernel_type.lower() in _FILTERS, f"there is no filter '{kernel_type}'")

    def weights_for(axis: int, length: Size, target: Size) -> Value:
        step = op.Reciprocal(ox.pick(scale, axis))
        centres = ox.unsqueeze((counting(target) + 0.5) * step - step * ox.pick(translation, axis), 1)
        distances = op.Abs(counting(length) + 0.5 - centres)
        if antialias:
            distances *= op.Reciprocal(op.Max(step, 1))
        weights = _FILTERS[kernel_type.lower()](distances)
        totals = ox.reduce("Sum", weights, [1], keep_dims=True)
        is_shown = (centres >= 0) & (centres <= as_float(length)) & (op.Abs(totals) >= _LEAST_TOTAL)
        return weights * ox.select(is_shown, op.Reciprocal(totals), 0)

    return _resample(x, size, weights_for)
