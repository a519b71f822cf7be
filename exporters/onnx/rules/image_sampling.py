"""What the rules that read pixels at computed places share. Coordinates are float32, as in TensorFlow."""

from __future__ import annotations

from tfg_dialect.dtypes import DType
from tfg_dialect.exporters.onnx import building as ox
from tfg_dialect.exporters.onnx.values import Operand, Size, Value, op

__all__ = ["as_float", "clamp", "counting", "pixel_index", "pixels_at", "round_half_away"]


def as_float(x: Size) -> Value:
    return ox.cast(ox.as_value(x), DType.FLOAT32)


def counting(length: Size) -> Value:
    """The coordinates of so many pixels."""
    return ox.arange(length, DType.FLOAT32)


def clamp(x: Value, low: Operand, high: Operand) -> Value:
    """Unlike those of ONNX's Clip, the bounds may be any tensors."""
    return op.Max(op.Min(x, high), low)


def round_half_away(x: Value) -> Value:
    """Adding a half first would round up the float just below a half."""
    below = op.Floor(x)
    rest = x - below
    return below + ox.cast((rest > 0.5) | (ox.equal(rest, 0.5) & (x > 0)), x.dtype)


def pixel_index(coordinate: Value, length: Size) -> Value:
    """Of the pixel at a whole `coordinate`, or of the nearest one if that lies outside."""
    return op.Clip(ox.cast(coordinate, DType.INT64), 0, ox.as_value(length - 1))


def pixels_at(images: Value, numbers: Value, rows: Value, columns: Value) -> Value:
    """The `numbers` of the images broadcast with the coordinates, and the channels follow as the last axis."""
    count, height, width, channels = images.sizes
    pixels = ox.reshape(images, [ox.product([count, height, width]), channels])
    starts = (numbers * height + pixel_index(rows, height)) * width
    return op.Gather(pixels, starts + pixel_index(columns, width))
