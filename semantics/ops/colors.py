"""Colour spaces and colour adjustments. A hue is a fraction of a full turn."""

from __future__ import annotations

import math

import numpy as np

from tfg_dialect.ir.tensor import Array
from tfg_dialect.semantics.errors import require
from tfg_dialect.semantics.ops.core.records import define
from tfg_dialect.semantics.ops.kernel_support.float_mode import arithmetic
from tfg_dialect.semantics.ops.kernel_support.operands import scalar
from tfg_dialect.semantics.ops.kernel_support.type_sets import FLOATS, type_set
from tfg_dialect.semantics.ops.shape_support.common_rules import like_first_input
from tfg_dialect.semantics.ops.shape_support.dims import SymbolicShape, merge_dims
from tfg_dialect.semantics.ops.shape_support.tensor_info import TensorInfo

__all__: list[str] = []


def _channels(image: Array) -> Array:
    require(image.ndim and image.shape[-1] == 3, f"shape {image.shape} does not have three channels")
    return np.moveaxis(image, -1, 0)


def _hsv(image: Array) -> tuple[Array, Array, Array]:
    red, green, blue = _channels(image)
    value = image.max(-1)
    chroma = value - image.min(-1)
    sixth = 1 / chroma * (1 / 6)
    hue = np.select(
        [~(chroma > 0), red == value, green == value],
        [0, sixth * (green - blue), sixth * (blue - red) + 2 / 6],
        sixth * (red - green) + 4 / 6,
    ).astype(image.dtype)
    return np.where(hue < 0, hue + 1, hue), np.where(value > 0, chroma / value, 0), value


def _pure_color(hue: Array) -> Array:
    sixths = hue * 6
    ramps = np.abs(sixths - 3) - 1, 2 - np.abs(sixths - 2), 2 - np.abs(sixths - 4)
    return np.clip(np.stack(ramps, -1), 0, 1)


def _rgb(hue: Array, saturation: Array, value: Array) -> Array:
    saturation = saturation[..., None]
    return (1 - saturation + saturation * _pure_color(hue)) * value[..., None]


@arithmetic
def rgb_to_hsv(image: Array) -> Array:
    return np.stack(_hsv(image), -1)


@arithmetic
def hsv_to_rgb(image: Array) -> Array:
    return _rgb(*_channels(image))


def three_channels(image: TensorInfo) -> SymbolicShape:
    return image.shape and (*image.shape[:-1], merge_dims(image.shape[-1], 3))


define("RGBToHSV", kernel=rgb_to_hsv, types=FLOATS, shape=three_channels)
define("HSVToRGB", kernel=hsv_to_rgb, types=FLOATS, shape=three_channels)


def _require_images(images: Array) -> None:
    require(images.ndim >= 3, f"shape {images.shape} has fewer than three axes")


@arithmetic
def adjust_hue(images: Array, delta: Array) -> Array:
    _require_images(images)
    hue, _, value = _hsv(images)
    least = images.min(-1, keepdims=True)
    return least + (value[..., None] - least) * _pure_color((hue + scalar(delta)) % 1)


@arithmetic
def adjust_saturation(images: Array, factor: Array) -> Array:
    _require_images(images)
    hue, saturation, value = _hsv(images)
    return _rgb(hue, np.clip(saturation * scalar(factor), 0, 1), value)


@arithmetic
def adjust_contrast(images: Array, factor: Array) -> Array:
    _require_images(images)
    totals = images.sum((-3, -2), np.float64, keepdims=True)
    means = (totals / math.prod(images.shape[-3:-1])).astype(images.dtype)
    return (images - means) * scalar(factor) + means


_ADJUSTABLE = type_set("float32")

define("AdjustHue", kernel=adjust_hue, types=_ADJUSTABLE, shape=like_first_input)
define("AdjustSaturation", kernel=adjust_saturation, types=_ADJUSTABLE, shape=like_first_input)
define("AdjustContrastv2", kernel=adjust_contrast, types=_ADJUSTABLE, shape=like_first_input)
