"""Convolutions, and their gradients by the input. A depthwise one has a group for each channel."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from itertools import product
from typing import Any

from tfg_dialect.dtypes import DType
from tfg_dialect.exporters.onnx import building as ox
from tfg_dialect.exporters.onnx.rules.linear_quantization import arranged_weights
from tfg_dialect.exporters.onnx.rules.window_geometry import (
    from_onnx_layout,
    margins_of,
    padded,
    pads_attribute,
    positions_in,
    to_onnx_layout,
)
from tfg_dialect.exporters.onnx.table import ResultType, onnx_rule
from tfg_dialect.exporters.onnx.values import NotKnown, Size, Value, op
from tfg_dialect.semantics.ops.geometry.windows import Window, windows

__all__: list[str] = []


def _onnx_filters(filters: Value, *, is_depthwise: bool) -> Value:
    """From the window, inputs and outputs to the outputs, inputs and window."""
    *window, depth, outputs = map(filters.known_size, range(filters.rank))

    def arrange(x: Value) -> Value:
        x = ox.reshape(x, [*window, 1, depth * outputs]) if is_depthwise else x
        return ox.transpose(x, [len(window) + 1, len(window), *range(len(window))])

    return arranged_weights(filters, arrange, None if is_depthwise else 0)


def _window_attributes(axes: Sequence[Window]) -> dict[str, Any]:
    return {
        "kernel_shape": [window.size for window in axes],
        "strides": [window.stride for window in axes],
        "dilations": [window.dilation for window in axes],
    }


def _without_zero_padding(image: Value) -> tuple[Value, list[tuple[int, int]]]:
    """The convolution can take over a padding with zeros, which saves a copy of the image."""
    node, nothing = image.made_by("Pad"), [(0, 0)] * (image.rank - 2)
    if node is None or node.attrs or len(node.inputs) != 2:
        return image, nothing
    source, amounts = node.inputs
    if source is None or amounts is None or amounts.known is None or amounts.known.min() < 0:
        return image, nothing
    margins = [*map(tuple, amounts.known.reshape(2, -1).T.tolist())]
    return (source, margins[2:]) if margins[:2] == [(0, 0), (0, 0)] else (image, nothing)


def _as_matrix_product(image: Value, weights: Value, axes: Sequence[Window], groups: int) -> Value:
    """Of the weights with a copy of the padded `image` for each place in the window."""
    lengths = [
        ox.greater_of(image.size(axis) - window.span + window.stride, 0) // window.stride
        for axis, window in enumerate(axes, 2)
    ]

    def seen_from(starts: Sequence[int]) -> Value:
        steps = zip(starts, lengths, axes, strict=True)
        return ox.pick(image, ..., *(slice(at, at + n * w.stride, w.stride) for at, n, w in steps))

    copies = ox.stack([*map(seen_from, product(*(range(0, w.span, w.dilation) for w in axes)))], 2)
    batch, outputs, terms = image.size(0), weights.known_size(0), ox.product(weights.sizes[1:])
    columns = ox.reshape(copies, [batch, groups, terms, ox.product(lengths)])
    rows = ox.reshape(weights, [groups, outputs // groups, terms])
    return ox.reshape(op.MatMul(rows, columns), [batch, outputs, *lengths])


def _convolve(image: Value, weights: Value, axes: Sequence[Window], groups: int) -> Value:
    attrs = {**_window_attributes(axes), "group": groups}
    margins = [margins_of(image.size(axis), window) for axis, window in enumerate(axes, 2)]
    if image.dtype == DType.FLOAT64:  # ONNX Runtime has no Conv for it.
        return _as_matrix_product(padded(image, margins), weights, axes, groups)
    if pads_attribute(margins) is not None:
        image, earlier = _without_zero_padding(image)
        margins = [(a + c, b + d) for (a, b), (c, d) in zip(margins, earlier, strict=True)]
        return op.Conv(image, weights, pads=pads_attribute(margins), **attrs)
    # ONNX Runtime pads by itself only without dilation, and would crop where the stride exceeds the window.
    if all(window.dilation == 1 and window.size >= window.stride for window in axes):
        return op.Conv(image, weights, auto_pad="SAME_UPPER", **attrs)
    return op.Conv(padded(image, margins), weights, **attrs)


def _convolution(*, is_depthwise: bool) -> Callable[..., Value]:
    def convolve(
        x: Value,
        filters: Value,
        *,
        strides: Sequence[int],
        padding: str,
        data_format: str,
        dilations: Sequence[int],
        result: ResultType,
        explicit_paddings: Sequence[int] = (),
    ) -> Value:
        image, weights = to_onnx_layout(x, data_format), _onnx_filters(filters, is_depthwise=is_depthwise)
        window = [*map(weights.known_size, range(2, weights.rank))]
        axes = windows(window, strides, padding, data_format, explicit_paddings, dilations)
        depth = filters.known_size(-2)
        groups = depth if is_depthwise else (image.shape[1] or depth) // depth
        return from_onnx_layout(_convolve(image, weights, axes, groups), data_format)

    return convolve


onnx_rule("Conv2D", "Conv3D")(_convolution(is_depthwise=False))
onnx_rule("DepthwiseConv2dNative")(_convolution(is_depthwise=True))


def _spread(
    gradient: Value, weights: Value, axes: Sequence[Window], lengths: Sequence[Size], groups: int
) -> Value:
    """ONNX's ConvTranspose gives the padded image, as far as windows reach."""
    attrs = {**_window_attributes(axes), "group": groups}
    crops = list[tuple[Size, Size]]()
    for length, window in zip(lengths, axes, strict=True):
        before = margins_of(length, window)[0]
        reach = (positions_in(length, window) - 1) * window.stride + window.span
        crops.append((before, reach - length - before))
    if (pads := pads_attribute(crops)) is not None:
        beyond = [max(-after, 0) for after in pads[len(axes) :]]
        if all(extra < window.stride for extra, window in zip(beyond, axes, strict=True)):
            pads = [max(amount, 0) for amount in pads]
            return op.ConvTranspose(gradient, weights, pads=pads, output_padding=beyond, **attrs)
    return padded(
        op.ConvTranspose(gradient, weights, **attrs), [(-before, -after) for before, after in crops]
    )


def _lengths(sizes: Value, gradient: Value, axes: Sequence[Window], data_format: str) -> list[Size]:
    """Those of the image. If one is a multiple of the gradient's, any number with the same padding stands for it."""
    places = [axis for axis, letter in enumerate(data_format) if letter not in "NC"]
    stated, symbols = ox.elements_of(sizes), sizes.info.flat_unless_wrapped()
    if len(stated) == len(axes):
        return stated
    lengths = [stated[place] for place in places]
    if symbols and gradient.info.shape and not ox.are_known(lengths):
        pairs = [(symbols[p], gradient.info.shape[p] * w.stride) for p, w in zip(places, axes, strict=True)]
        if all(_is_same_size(length, multiple) for length, multiple in pairs) and axes[0].pads is None:
            return [window.stride * window.span for window in axes]
    return lengths


def _is_same_size(a: object, b: object) -> bool:
    """Sizes that the graph has multiplied are symbols of another class."""
    return a is not None and repr(a) == repr(b)


def _transposed_convolution(*, is_depthwise: bool) -> Callable[..., Value]:
    def spread(
        sizes: Value,
        filters: Value,
        gradient: Value,
        *,
        strides: Sequence[int],
        padding: str,
        data_format: str,
        dilations: Sequence[int],
        result: ResultType,
        explicit_paddings: Sequence[int] = (),
    ) -> Value:
        weights, depth = _onnx_filters(filters, is_depthwise=is_depthwise), filters.known_size(-2)
        window = [*map(weights.known_size, range(2, weights.rank))]
        axes = windows(window, strides, padding, data_format, explicit_paddings, dilations)
        channels = result.shape[data_format.index("C")] if result.shape else None
        if channels is None and not is_depthwise:
            raise NotKnown(sizes)
        groups = depth if is_depthwise else (channels or depth) // depth
        lengths = _lengths(sizes, gradient, axes, data_format)
        image = _spread(to_onnx_layout(gradient, data_format), weights, axes, lengths, groups)
        return from_onnx_layout(image, data_format)

    return spread


onnx_rule("Conv2DBackpropInput", "Conv3DBackpropInputV2")(_transposed_convolution(is_depthwise=False))
onnx_rule("DepthwiseConv2dNativeBackpropInput")(_transposed_convolution(is_depthwise=True))
