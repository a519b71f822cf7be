"""Convolutions, and their gradients by the input and by the filter. A depthwise one has a group for each channel."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import NamedTuple

from tfg_dialect.semantics.errors import Unsupported
from tfg_dialect.semantics.ops.geometry.axes import channel_axis
from tfg_dialect.semantics.ops.geometry.windows import Window, windows
from tfg_dialect.stablehlo import building as hlo
from tfg_dialect.stablehlo.base import StaticType
from tfg_dialect.stablehlo.values import Value
from tfg_dialect.transforms.rewriting.stablehlo.table import lowering

__all__: list[str] = []


class _Geometry(NamedTuple):
    """That of the forward convolution."""

    image_layout: str
    kernel_layout: str
    kernel_shape: tuple[int, ...]
    groups: int
    axes: list[Window]
    lengths: list[int]

    @property
    def strides(self) -> list[int]:
        return [window.stride for window in self.axes]

    @property
    def dilations(self) -> list[int]:
        return [window.dilation for window in self.axes]

    @property
    def pads(self) -> list[tuple[int, int]]:
        return [*map(Window.padding, self.axes, self.lengths)]

    @property
    def tight_pads(self) -> list[tuple[int, int]]:
        return [*map(Window.tight_padding, self.axes, self.lengths)]


def _forward(x: Value, filters: Value, geometry: _Geometry) -> Value:
    return hlo.convolution(
        x,
        hlo.reshape(filters, geometry.kernel_shape),
        (geometry.image_layout, geometry.kernel_layout, geometry.image_layout),
        geometry.pads,
        feature_group_count=geometry.groups,
        window_strides=geometry.strides,
        rhs_dilation=geometry.dilations,
    )


def _swapped(layout: str, pair: str) -> str:
    return layout.translate(str.maketrans(pair, pair[::-1]))


def _by_input(filters: Value, gradient: Value, geometry: _Geometry) -> Value:
    """Spreads the gradient out by the strides, and convolves it with the mirrored filter."""
    *window, depth, outputs = geometry.kernel_shape
    rank, groups = len(window), geometry.groups
    if groups > 1:
        by_group = hlo.reshape(filters, (*window, depth, groups, outputs // groups))
        filters = hlo.transpose(by_group, [*range(rank), rank + 1, rank, rank + 2])
    margins = zip(geometry.axes, geometry.tight_pads, strict=True)
    return hlo.convolution(
        gradient,
        hlo.reverse(hlo.reshape(filters, (*window, groups * depth, outputs // groups)), range(rank)),
        (geometry.image_layout, _swapped(geometry.kernel_layout, "io"), geometry.image_layout),
        [(axis.span - 1 - before, axis.span - 1 - after) for axis, (before, after) in margins],
        feature_group_count=groups,
        lhs_dilation=geometry.strides,
        rhs_dilation=geometry.dilations,
    )


def _by_filter(x: Value, gradient: Value, geometry: _Geometry) -> Value:
    """The gradient serves as the kernel, and the batch as the features that are summed over."""
    layout = (
        _swapped(geometry.image_layout, "bf"),
        geometry.image_layout.translate(str.maketrans("bf", "io")),
        geometry.kernel_layout.translate(str.maketrans("io", "bf")),
    )
    return hlo.convolution(
        x,
        gradient,
        layout,
        geometry.tight_pads,
        batch_group_count=geometry.groups,
        window_strides=geometry.dilations,
        rhs_dilation=geometry.strides,
    )


def _lowered_by(
    convolve: Callable[[Value, Value, _Geometry], Value],
    *,
    sizes_at: int | None = None,
    is_depthwise: bool = False,
) -> Callable[..., Value]:
    """A gradient op has the image and the filter as its first inputs too, but only the sizes of one of them."""

    def lower(
        *inputs: Value,
        strides: Sequence[int],
        padding: str,
        data_format: str,
        dilations: Sequence[int],
        result: StaticType,
        explicit_paddings: Sequence[int] = (),
    ) -> Value:
        if "VECT" in data_format:
            raise Unsupported(f"the layout {data_format} is not implemented")
        first, second = (x for index, x in enumerate(inputs) if index != sizes_at)
        if not first.size or not second.size:
            return hlo.full(result.shape, 0, result.dtype)
        image, kernel = (result.shape if index == sizes_at else inputs[index].shape for index in (0, 1))
        *window, depth, outputs = kernel
        if is_depthwise:
            depth, outputs = 1, depth * outputs
        places, lengths = "012"[: len(window)], [*image[1:]]
        channels = lengths.pop(channel_axis(data_format, len(image)) - 1)
        geometry = _Geometry(
            image_layout=f"bf{places}" if data_format.startswith("NC") else f"b{places}f",
            kernel_layout=f"{places}io",
            kernel_shape=(*window, depth, outputs),
            groups=channels // depth,
            axes=windows(window, strides, padding, data_format, explicit_paddings, dilations),
            lengths=lengths,
        )
        return hlo.reshape(convolve(first, second, geometry), result.shape)

    return lower


lowering("Conv2D", "Conv3D")(_lowered_by(_forward))
lowering("Conv2DBackpropInput", "Conv3DBackpropInputV2")(_lowered_by(_by_input, sizes_at=0))
lowering("Conv2DBackpropFilter", "Conv3DBackpropFilterV2")(_lowered_by(_by_filter, sizes_at=1))
lowering("DepthwiseConv2dNative")(_lowered_by(_forward, is_depthwise=True))
lowering("DepthwiseConv2dNativeBackpropInput")(_lowered_by(_by_input, sizes_at=0, is_depthwise=True))
lowering("DepthwiseConv2dNativeBackpropFilter")(_lowered_by(_by_filter, sizes_at=1, is_depthwise=True))
