"""The padding of convolutions and pools, whose images have channels first in ONNX."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from tfg_dialect.exporters.onnx import building as ox
from tfg_dialect.exporters.onnx.values import Operand, Size, Value
from tfg_dialect.semantics.errors import Unsupported
from tfg_dialect.semantics.ops.geometry.windows import Window

__all__ = ["from_onnx_layout", "margins_of", "padded", "pads_attribute", "positions_in", "to_onnx_layout"]


def to_onnx_layout(x: Value, data_format: str) -> Value:
    if "VECT" in data_format:
        raise Unsupported(f"the layout {data_format} is not implemented")
    return x if data_format.startswith("NC") else ox.channels_first(x)


def from_onnx_layout(x: Value, data_format: str) -> Value:
    return x if data_format.startswith("NC") else ox.channels_last(x)


def positions_in(length: Size, window: Window) -> Size:
    if isinstance(length, int):
        return window.positions(length)
    if window.pads is None:
        return (length + (window.stride - 1)) // window.stride
    return ox.greater_of(length + (sum(window.pads) - window.span + window.stride), 0) // window.stride


def margins_of(length: Size, window: Window) -> tuple[Size, Size]:
    """The padding before and after an axis of this `length`. With a stride of 1 the length makes no difference."""
    if isinstance(length, int):
        return window.padding(length)
    if window.pads is not None or window.stride == 1 or window.span == 1:
        return window.padding(window.span)
    total = ox.greater_of((positions_in(length, window) - 1) * window.stride + window.span - length, 0)
    return total // 2, total - total // 2


def pads_attribute(margins: Sequence[tuple[Size, Size]]) -> list[int] | None:
    """None unless all `margins` are numbers."""
    flat: Any = [margin[side] for side in (0, 1) for margin in margins]
    return flat if ox.are_known(flat) else None


def padded(image: Value, margins: Sequence[tuple[Size, Size]], value: Operand | None = None) -> Value:
    return ox.pad(image, [(0, 0), (0, 0), *margins], value)
