"""The gradients of pools, of convolutions by their filters, of normalizations and of mirrored padding."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence

import numpy as np

from tfg_dialect.dtypes import DType
from tfg_dialect.exporters.onnx import building as ox
from tfg_dialect.exporters.onnx.rules.composites import sum_of_neighbours
from tfg_dialect.exporters.onnx.rules.float_formulas import widened
from tfg_dialect.exporters.onnx.rules.pooling import require_small_window, window_taps
from tfg_dialect.exporters.onnx.rules.rows import combine_rows, flat
from tfg_dialect.exporters.onnx.rules.window_geometry import (
    from_onnx_layout,
    margins_of,
    padded,
    positions_in,
    to_onnx_layout,
)
from tfg_dialect.exporters.onnx.table import onnx_rule
from tfg_dialect.exporters.onnx.values import Size, Value, op
from tfg_dialect.semantics.ops.geometry.axes import channel_axis
from tfg_dialect.semantics.ops.geometry.windows import Window, spatial, windows

__all__: list[str] = []


def _tight_margins(lengths: Sequence[Size], axes: Sequence[Window]) -> list[tuple[Size, Size]]:
    """The padding that ends with the last window. It is negative if no window reaches the last elements."""
    margins = list[tuple[Size, Size]]()
    for length, window in zip(lengths, axes, strict=True):
        before = margins_of(length, window)[0]
        margins.append(
            (before, (positions_in(length, window) - 1) * window.stride + window.span - length - before)
        )
    return margins


def _unpadded(image: Value, margins: Sequence[tuple[Size, Size]]) -> Value:
    return padded(image, [(-before, -after) for before, after in margins])


@onnx_rule("AvgPoolGrad", "AvgPool3DGrad")
def average_pool_gradient(
    shape: Value, dy: Value, *, ksize: Sequence[int], strides: Sequence[int], padding: str, data_format: str
) -> Value:
    """Each channel is an image of its own, over which a filter of ones spreads the shares."""
    axes, image = (
        windows(spatial(ksize, data_format), strides, padding, data_format),
        to_onnx_layout(widened(dy), data_format),
    )
    lengths = [
        ox.pick(ox.int64(shape), i) if shape.known is None else shape.integers()[i]
        for i, letter in enumerate(data_format)
        if letter not in "NC"
    ]
    margins, steps = _tight_margins(lengths, axes), [window.stride for window in axes]
    ones = ox.constant(np.ones([1, 1, *(window.size for window in axes)]), image.dtype)
    counts = op.Conv(padded(ox.full([1, 1, *lengths], 1, image.dtype), margins), ones, strides=steps)
    shares = ox.reshape(image / counts, [image.size(0) * image.size(1), 1, *image.sizes[2:]])
    spread = ox.reshape(
        _unpadded(op.ConvTranspose(shares, ones, strides=steps), margins), [*image.sizes[:2], *lengths]
    )
    return ox.cast(from_onnx_layout(spread, data_format), dy.dtype)


@onnx_rule("MaxPoolGrad")
def max_pool_gradient(
    x: Value,
    pooled: Value,
    dy: Value,
    *,
    ksize: Sequence[int],
    strides: Sequence[int],
    padding: str,
    data_format: str,
    explicit_paddings: Sequence[int] = (),
) -> Value:
    """The gradient of a window goes to its first maximum."""
    axes = windows(spatial(ksize, data_format), strides, padding, data_format, explicit_paddings)
    image = to_onnx_layout(widened(x) if x.dtype.is_floating else ox.cast(x, DType.FLOAT64), data_format)
    margins = [*map(margins_of, image.sizes[2:], axes)]
    # ONNX Runtime finds no place for a maximum that is not above the least finite number.
    floor = np.nextafter(np.finfo(image.dtype.numpy).min, 0, dtype=image.dtype.numpy)
    image = padded(op.Max(image, floor), margins, -math.inf)
    attrs = {"kernel_shape": [window.size for window in axes], "strides": [window.stride for window in axes]}
    _, places = op.MaxPool(image, outputs=2, **attrs)
    zeros = ox.full([ox.product(image.sizes)], 0, dy.dtype)
    sums = combine_rows("add", zeros, flat(places), flat(to_onnx_layout(dy, data_format)))
    return from_onnx_layout(_unpadded(ox.reshape(sums, image.sizes), margins), data_format)


@onnx_rule("MaxPoolGradV2")
def max_pool_gradient_by_inputs(
    x: Value, pooled: Value, dy: Value, ksize: Value, strides: Value, *, padding: str, data_format: str
) -> Value:
    return max_pool_gradient(
        x,
        pooled,
        dy,
        ksize=ksize.integers(),
        strides=strides.integers(),
        padding=padding,
        data_format=data_format,
    )


@onnx_rule("MaxPool3DGrad")
@ox.in_float32
def max_pool_3d_gradient(
    *volumes: Value, ksize: Sequence[int], strides: Sequence[int], padding: str, data_format: str
) -> Value:
    """Unlike in two dimensions, every element that is close to its window's maximum gets the whole gradient."""
    x, pooled, dy = (ox.move_axis(volume, data_format.index("C"), -1) for volume in volumes)
    axes, count = windows(spatial(ksize, data_format), strides, padding, data_format), ox.product(x.sizes)
    require_small_window(axes)
    shares = ox.select(op.Abs(ox.stack(window_taps(x, axes, 0), 0) - pooled) < 1e-5, dy, 0)
    # What falls on the padding goes to a spare first element.
    places = ox.stack(window_taps(ox.reshape(ox.arange(count) + 1, x.sizes), axes, 0), 0)
    sums = combine_rows("add", ox.full([count + 1], 0, dy.dtype), flat(places), flat(shares))
    return ox.move_axis(ox.reshape(ox.slice_axis(sums, 0, 1, None), x.sizes), -1, data_format.index("C"))


def _by_filter(*, is_depthwise: bool) -> Callable[..., Value]:
    def filter_gradient(
        x: Value,
        sizes: Value,
        dy: Value,
        *,
        strides: Sequence[int],
        padding: str,
        data_format: str,
        dilations: Sequence[int],
        explicit_paddings: Sequence[int] = (),
    ) -> Value:
        """A convolution of `x` with `dy`, in which batch and channels change places, as do strides and dilations."""
        *window, depth, _ = shape = sizes.integers()
        axes = windows(window, strides, padding, data_format, explicit_paddings, dilations)
        channels = depth if is_depthwise else x.known_size(data_format.index("C"))
        groups, image = channels if is_depthwise else channels // depth, to_onnx_layout(x, data_format)
        image = padded(image, _tight_margins(image.sizes[2:], axes))
        batch, _, *lengths = image.sizes
        grouped = ox.reshape(image, [batch, groups, channels // groups, *lengths])
        swapped = ox.transpose(grouped, [2, 1, 0, *range(3, grouped.rank)])
        sums = op.Conv(
            ox.reshape(swapped, [channels // groups, batch * groups, *lengths]),
            ox.move_axis(to_onnx_layout(dy, data_format), 0, 1),
            group=groups,
            strides=[window.dilation for window in axes],
            dilations=[window.stride for window in axes],
        )
        return ox.reshape(ox.transpose(sums, [*range(2, x.rank), 0, 1]), shape)

    return filter_gradient


onnx_rule("Conv2DBackpropFilter", "Conv3DBackpropFilterV2")(_by_filter(is_depthwise=False))
onnx_rule("DepthwiseConv2dNativeBackpropFilter")(_by_filter(is_depthwise=True))


@onnx_rule("FusedBatchNormGrad", "FusedBatchNormGradV2", "FusedBatchNormGradV3")
def batch_norm_gradients(
    dy: Value,
    x: Value,
    scale: Value,
    mean: Value,
    variance: Value,
    *_: Value,
    epsilon: float,
    data_format: str,
    is_training: bool,
) -> list[Value]:
    """By the input, the scale and the offset. Two empty outputs follow them."""
    channels = channel_axis(data_format, x.rank) % x.rank
    gradient, image = (ox.move_axis(widened(value), channels, -1) for value in (dy, x))
    axes, deviation = range(x.rank - 1), op.Sqrt(variance + epsilon)
    normalized = (image - mean) / deviation
    by_scale, by_offset = ox.reduce("Sum", gradient * normalized, axes), ox.reduce("Sum", gradient, axes)
    if is_training:  # The mean and the variance then depend on the input too.
        count = ox.cast(ox.as_value(ox.product(image.sizes[:-1])), image.dtype)
        gradient -= (by_offset + normalized * by_scale) / count
    by_input = ox.cast(ox.move_axis(gradient * (scale / deviation), -1, channels), x.dtype)
    return [by_input, by_scale, by_offset, *[ox.constant([], scale.dtype)] * 2]


@onnx_rule("LRNGrad")
@ox.in_float32
def local_response_gradient(
    dy: Value, x: Value, y: Value, *, depth_radius: int, bias: float, alpha: float, beta: float
) -> Value:
    norm = bias + alpha * sum_of_neighbours(x * x, depth_radius)
    through_norm = 2 * alpha * beta * x * sum_of_neighbours(dy * y / norm, depth_radius)
    return dy * op.Pow(norm, np.float32(-beta)) - through_norm


@onnx_rule("MirrorPadGrad")
@ox.in_float32
def mirror_pad_gradient(dy: Value, paddings: Value, *, mode: str) -> Value:
    """Adds each margin to the elements that it mirrors."""
    skipped = int(mode == "REFLECT")
    for axis, (before, after) in enumerate(paddings.constant().tolist()):
        length = dy.size(axis) - before - after
        sums = ox.slice_axis(dy, axis, before, -after or None)
        for start, width, place in (0, before, skipped), (length + before, after, length - after - skipped):
            if width:
                mirrored = ox.reverse(ox.slice_axis(dy, axis, start, start + width), [axis])
                sums += ox.pad(
                    mirrored,
                    [(place, length - width - place) if i == axis else (0, 0) for i in range(dy.rank)],
                )
        dy = sums
    return dy
