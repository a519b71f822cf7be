"""Where the windows of a convolution or a pooling lie."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from tfg_dialect.semantics.errors import require

__all__ = [
    "Window",
    "has_channels_first",
    "is_dilated_or_has_channels_first",
    "spatial",
    "window_attributes",
    "windows",
]


class Window(NamedTuple):
    """A window along one axis. `pads` is None for SAME padding, which depends on the input's length."""

    size: int
    stride: int
    dilation: int
    pads: tuple[int, int] | None

    @property
    def span(self) -> int:
        return (self.size - 1) * self.dilation + 1

    def positions(self, length: int) -> int:
        if self.pads is None:
            return -(-length // self.stride)
        room = length + sum(self.pads) - self.span + self.stride
        # TensorFlow's division truncates: a window that is slightly too long gives no output, not an error.
        require(room > -self.stride, f"a window of {self.span} does not fit a length of {length}")
        return max(room, 0) // self.stride

    def padding(self, length: int) -> tuple[int, int]:
        if self.pads is not None:
            return self.pads
        total = max((self.positions(length) - 1) * self.stride + self.span - length, 0)
        return total // 2, total - total // 2

    def tight_padding(self, length: int) -> tuple[int, int]:
        """The padding that ends with the last window. It is negative if no window reaches the last elements."""
        before = self.padding(length)[0]
        return before, (self.positions(length) - 1) * self.stride + self.span - length - before


def spatial(values: Sequence[int], data_format: str, neutral: int = 1) -> Sequence[int]:
    """The entries for the spatial axes, from an attribute that has one for every axis."""
    require(len(values) == len(data_format), f"{list(values)} does not fit {data_format}")
    outer = values[0], values[data_format.index("C")]
    require(outer == (neutral, neutral), f"{list(values)} must be {neutral} for the batch and the channels")
    return values[2:] if data_format.startswith("NC") else values[1:-1]


def windows(
    sizes: Sequence[int],
    strides: Sequence[int],
    padding: str,
    data_format: str,
    explicit_paddings: Sequence[int] = (),
    dilations: Sequence[int] = (),
) -> list[Window]:
    """A window for each spatial axis. `sizes` covers those only; the rest are the op's attributes."""
    steps = spatial(strides, data_format)
    gaps = spatial(dilations or [1] * len(strides), data_format)
    require(min(*sizes, *steps, *gaps) > 0, "window sizes, strides and dilations must be positive")
    pads = [None if padding == "SAME" else (0, 0)] * len(steps)
    require(padding == "EXPLICIT" or not explicit_paddings, "'explicit_paddings' needs EXPLICIT padding")
    if padding == "EXPLICIT":
        before, after = (spatial(explicit_paddings[side::2], data_format, 0) for side in (0, 1))
        require(min(explicit_paddings) >= 0, "a padding is negative")
        pads = list(zip(before, after, strict=True))
    return [Window(*fields) for fields in zip(sizes, steps, gaps, pads, strict=True)]


def window_attributes(attrs: Mapping[str, Any]) -> dict[str, Any]:
    """Those of a node's attributes that the ops of its gradient need in order to see the same windows."""
    names = "ksize", "strides", "padding", "data_format", "explicit_paddings", "dilations"
    return {name: attrs[name] for name in names if name in attrs}


def has_channels_first(attrs: Mapping[str, Any]) -> bool:
    return str(attrs.get("data_format", "")).startswith("NC")


def is_dilated_or_has_channels_first(attrs: Mapping[str, Any]) -> bool:
    dilations = attrs.get("dilations", ())
    return (isinstance(dilations, tuple | list) and any(gap != 1 for gap in dilations)) or has_channels_first(
        attrs
    )
