"""Ops on the colours of images."""

from __future__ import annotations

import math
from functools import reduce

from tfg_dialect.stablehlo import building as hlo
from tfg_dialect.stablehlo.values import Value
from tfg_dialect.transforms.rewriting.stablehlo.lowerings.indexing import stack
from tfg_dialect.transforms.rewriting.stablehlo.lowerings.numerics import in_float32, sum_over
from tfg_dialect.transforms.rewriting.stablehlo.table import lowering

__all__: list[str] = []


def _channels(image: Value) -> list[Value]:
    return [image[..., channel] for channel in range(3)]


def _darkest(image: Value) -> Value:
    return reduce(hlo.minimum, _channels(image))


def _hsv(image: Value) -> list[Value]:
    red, green, blue = _channels(image)
    value = reduce(hlo.maximum, (red, green, blue))
    chroma = value - _darkest(image)
    sixth = 1 / chroma * (1 / 6)
    hue = hlo.select(hlo.equal(green, value), sixth * (blue - red) + 2 / 6, sixth * (red - green) + 4 / 6)
    hue = hlo.select(chroma > 0, hlo.select(hlo.equal(red, value), sixth * (green - blue), hue), 0)
    return [hlo.select(hue < 0, hue + 1, hue), hlo.select(value > 0, chroma / value, 0), value]


def _pure_color(hue: Value) -> Value:
    sixths = hue * 6
    ramps = hlo.abs(sixths - 3) - 1, 2 - hlo.abs(sixths - 2), 2 - hlo.abs(sixths - 4)
    return hlo.clamp(0, stack(ramps, -1), 1)


def _rgb(hue: Value, saturation: Value, value: Value) -> Value:
    saturation = saturation[..., None]
    return (1 - saturation + saturation * _pure_color(hue)) * value[..., None]


@lowering("RGBToHSV")
@in_float32
def rgb_to_hsv(image: Value) -> Value:
    return stack(_hsv(image), -1)


@lowering("HSVToRGB")
@in_float32
def hsv_to_rgb(image: Value) -> Value:
    return _rgb(*_channels(image))


@lowering("AdjustHue")
@in_float32
def adjust_hue(images: Value, delta: Value) -> Value:
    hue, _, value = _hsv(images)
    darkest, turned = _darkest(images)[..., None], hue + delta
    return darkest + (value[..., None] - darkest) * _pure_color(turned - hlo.floor(turned))


@lowering("AdjustSaturation")
@in_float32
def adjust_saturation(images: Value, factor: Value) -> Value:
    hue, saturation, value = _hsv(images)
    return _rgb(hue, hlo.clamp(0, saturation * factor, 1), value)


@lowering("AdjustContrastv2")
@in_float32
def adjust_contrast(images: Value, factor: Value) -> Value:
    totals = sum_over(images, [images.rank - 3, images.rank - 2])[..., None, None, :]
    means = totals / math.prod(images.shape[-3:-1])
    return (images - means) * factor + means
