"""ScaleAndTranslate, which `tf.image.resize` uses for antialiasing and for its wider filters."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
from xdsl.ir import SSAValue

from tfg_dialect.ir.node import NodeOp
from tfg_dialect.ir.tensor import Array
from tfg_dialect.semantics.errors import Unsupported, require
from tfg_dialect.semantics.ops.core.builders import Backward, Gradients
from tfg_dialect.semantics.ops.core.records import define
from tfg_dialect.semantics.ops.kernel_support.limits import limit_elements
from tfg_dialect.semantics.ops.kernel_support.resampling import (
    Taps,
    normalized,
    resample,
    resample_transposed,
    scales,
)
from tfg_dialect.semantics.ops.kernel_support.type_sets import REALS, type_set
from tfg_dialect.semantics.ops.resizing import like_original_image, resize_shape

__all__ = ["filter_taps"]


class _Filter(NamedTuple):
    radius: float
    weight_at: Callable[[Array], Array]
    """A function of the distance in pixels."""


def _lanczos(radius: int) -> _Filter:
    return _Filter(radius, lambda d: np.where(d > radius, 0, np.sinc(d) * np.sinc(d / radius)))


def _cubic(near: Sequence[float], far: Sequence[float]) -> _Filter:
    """From the coefficients of the polynomials for distances below 1 and below 2."""
    return _Filter(2, lambda d: np.select([d < 1, d < 2], [np.polyval(near, d), np.polyval(far, d)]))


_FILTERS = {
    "lanczos1": _lanczos(1),
    "lanczos3": _lanczos(3),
    "lanczos5": _lanczos(5),
    "gaussian": _Filter(1.5, lambda d: np.where(d < 1.5, np.exp(-2 * d * d), 0)),
    "box": _Filter(1, lambda d: np.heaviside(0.5 - d, 0.5)),
    "triangle": _Filter(1, lambda d: np.maximum(1 - d, 0)),
    "keyscubic": _cubic([1.5, -2.5, 0, 1], [-0.5, 2.5, -4, 2]),
    "mitchellcubic": _cubic([7 / 6, -2, 0, 8 / 9], [-7 / 18, 2, -10 / 3, 16 / 9]),
}


def filter_taps(
    shape: Sequence[int], size: Array, scale: Array, translation: Array, kernel_type: str, antialias: bool
) -> Iterator[Taps]:
    require(kernel_type.lower() in _FILTERS, f"there is no filter '{kernel_type}'")
    require(
        scale.shape == translation.shape == (2,), "the scale and the translation must be two numbers each"
    )
    require((scale > 0).all(), "the scale must be positive")
    radius, weight_at = _FILTERS[kernel_type.lower()]
    for axis, positions, _ in scales(shape, size, False, False):
        step, length = 1 / scale[axis - 1], shape[axis]
        centres = ((positions + 0.5) * step - step * translation[axis - 1])[:, None]
        if not np.isfinite(centres).all():
            raise Unsupported("the scale or the translation is not finite")
        stretch = max(step, np.float32(1)) if antialias else np.float32(1)
        count = int(min(2 * np.ceil(radius * stretch) + 1, length))
        limit_elements((len(positions), count))
        first = np.clip(np.ceil(centres - radius * stretch - 0.5), 0, length - 1)
        indices = first + np.arange(count, dtype=np.float32)
        weights = weight_at(np.abs((indices + 0.5 - centres) * (1 / stretch))).astype(np.float32)
        is_inside = (indices < length) & (centres >= 0) & (centres <= length)
        yield Taps(axis, indices, normalized(np.where(is_inside, weights, 0)))


def scale_and_translate(
    x: Array, size: Array, scale: Array, translation: Array, *, kernel_type: str, antialias: bool
) -> Array:
    return resample(x, filter_taps(x.shape, size, scale, translation, kernel_type, antialias))


def scale_and_translate_gradient(g: Backward, node: NodeOp, dy: SSAValue) -> Gradients:
    x, _, scale, translation = node.inputs
    attrs = {name: node.attr(name) for name in ("kernel_type", "antialias")}
    return [g.ScaleAndTranslateGrad(dy, x, scale, translation, **attrs), None, None, None]


define(
    "ScaleAndTranslate",
    kernel=scale_and_translate,
    types=REALS,
    sized_by_values=True,
    shape=resize_shape,
    gradient=scale_and_translate_gradient,
)


def transposed(
    gradient: Array, image: Array, scale: Array, translation: Array, *, kernel_type: str, antialias: bool
) -> Array:
    require(
        gradient.ndim == 4 and gradient.shape[::3] == image.shape[::3],
        f"the gradient does not fit an image of shape {image.shape}",
    )
    taps = filter_taps(image.shape, np.array(gradient.shape[1:3]), scale, translation, kernel_type, antialias)
    return resample_transposed(gradient, taps, image.shape)


define("ScaleAndTranslateGrad", kernel=transposed, types=type_set("float32"), shape=like_original_image)
