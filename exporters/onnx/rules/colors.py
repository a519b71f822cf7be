"""Colour spaces and colour adjustments. A hue is a fraction of a full turn."""

from __future__ import annotations

from tfg_dialect.dtypes import DType
from tfg_dialect.exporters.onnx import building as ox
from tfg_dialect.exporters.onnx.table import onnx_rule
from tfg_dialect.exporters.onnx.values import Value, op

__all__: list[str] = []


def _channels(image: Value) -> list[Value]:
    """Each keeps its axis."""
    return ox.split(image, [1, 1, 1], -1)


def _hsv(image: Value) -> list[Value]:
    red, green, blue = _channels(image)
    value = op.Max(red, green, blue)
    chroma = value - op.Min(red, green, blue)
    sixth = 1 / chroma * (1 / 6)
    hue = ox.select(ox.equal(green, value), sixth * (blue - red) + 2 / 6, sixth * (red - green) + 4 / 6)
    hue = ox.select(chroma > 0, ox.select(ox.equal(red, value), sixth * (green - blue), hue), 0)
    return [ox.select(hue < 0, hue + 1, hue), ox.select(value > 0, chroma / value, 0), value]


def _pure_color(hue: Value) -> Value:
    ramps = op.Abs(hue * 6 - [3, 2, 4]) * [1, -1, -1] + [-1, 2, 2]
    return op.Clip(ramps, 0, 1)


def _rgb(hue: Value, saturation: Value, value: Value) -> Value:
    return (1 - saturation + saturation * _pure_color(hue)) * value


@onnx_rule("RGBToHSV")
@ox.in_float32
def rgb_to_hsv(image: Value) -> Value:
    return ox.concatenate(_hsv(image), -1)


@onnx_rule("HSVToRGB")
@ox.in_float32
def hsv_to_rgb(image: Value) -> Value:
    return _rgb(*_channels(image))


@onnx_rule("AdjustHue")
@ox.in_float32
def adjust_hue(images: Value, delta: Value) -> Value:
    hue, _, value = _hsv(images)
    darkest, turned = op.Min(*_channels(images)), hue + delta
    return darkest + (value - darkest) * _pure_color(turned - op.Floor(turned))


@onnx_rule("AdjustSaturation")
@ox.in_float32
def adjust_saturation(images: Value, factor: Value) -> Value:
    hue, saturation, value = _hsv(images)
    return _rgb(hue, op.Clip(saturation * factor, 0, 1), value)


@onnx_rule("AdjustContrastv2")
@ox.in_float32
def adjust_contrast(images: Value, factor: Value) -> Value:
    """A sum of millions of pixels would drift in float32."""
    means = ox.cast(ox.reduce("Mean", ox.cast(images, DType.FLOAT64), [-3, -2], keep_dims=True), images.dtype)
    return (images - means) * factor + means
