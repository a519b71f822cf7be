"""Convolutions, pooling, batch norm, resizing, and moves between space, depth and batch."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from tfg_dialect.semantics.geometry.windows import Window, spatial, windows
from tfg_dialect.semantics.shapes.dims import (
    Dim,
    Element,
    PartialShape,
    Shape,
    exact_quotient,
    merge_dims,
    merge_shapes,
    product,
    total,
    unknown_dims,
)
from tfg_dialect.semantics.shapes.registry import shape_rule
from tfg_dialect.semantics.shapes.tensor_info import TensorInfo

__all__: list[str] = []


def _unpack(x: TensorInfo, data_format: str) -> list[Dim]:
    """The sizes with channels last."""
    dims = list(x.dims(len(data_format)))
    dims.append(dims.pop(data_format.index("C")))
    return dims


def _pack(dims: Sequence[Element], data_format: str) -> PartialShape:
    packed = list(dims[:-1])
    packed.insert(data_format.index("C"), dims[-1])
    return tuple(packed)


def _count(window: Window, length: Dim) -> Element:
    if isinstance(length, int):
        return window.count(length)
    keeps_length = window.stride == 1 and (window.pads is None or sum(window.pads) == window.span - 1)
    return length if keeps_length else None


def _convolution(channels_of: Callable[[Dim, Dim, Dim], Dim]) -> Callable[..., PartialShape]:
    def rule(
        x: TensorInfo,
        filters: TensorInfo,
        *_: TensorInfo,
        strides: Sequence[int],
        padding: str,
        data_format: str = "NHWC",
        explicit_paddings: Sequence[int] = (),
        dilations: Sequence[int] = (),
    ) -> PartialShape:
        if "VECT" in data_format:
            return None
        batch, *lengths, channels = _unpack(x, data_format)
        *sizes, depth, outputs = filters.dims(len(data_format))
        # Under SAME padding the window's size does not matter, so 1 can stand for an unknown one.
        numbers = [size if isinstance(size, int) else 1 for size in sizes]
        axes = windows(numbers, strides, padding, data_format, explicit_paddings, dilations)
        counts = [
            _count(window, length) if window.size == size or padding == "SAME" else None
            for window, length, size in zip(axes, lengths, sizes, strict=True)
        ]
        return _pack([batch, *counts, channels_of(channels, depth, outputs)], data_format)

    return rule


def _grouped_channels(channels: Dim, depth: Dim, outputs: Dim) -> Dim:
    exact_quotient(channels, depth)
    return outputs


shape_rule("Conv2D", "Conv3D", "_FusedConv2D")(_convolution(_grouped_channels))
shape_rule("DepthwiseConv2dNative")(
    _convolution(lambda channels, depth, copies: product([merge_dims(channels, depth), copies]))
)


@shape_rule("Conv2DBackpropInput")
def convolve_transposed(
    sizes: TensorInfo, filters: TensorInfo, gradient: TensorInfo, *, data_format: str = "NHWC"
) -> PartialShape:
    batch, dims = _unpack(gradient, data_format)[0], sizes.as_shape()
    if dims is not None and len(dims) == 2:
        return _pack([batch, *dims, filters.dims(4)[2]], data_format)
    return merge_shapes(dims, (batch, None, None, None))


@shape_rule("Conv2DBackpropFilter")
def filter_gradient(x: TensorInfo, sizes: TensorInfo, gradient: TensorInfo) -> Shape:
    return TensorInfo(sizes.as_shape()).dims(4)


@shape_rule("MaxPool", "MaxPool3D", "AvgPool", "AvgPool3D")
def pool(
    x: TensorInfo,
    *,
    ksize: Sequence[int],
    strides: Sequence[int],
    padding: str,
    data_format: str = "NHWC",
    explicit_paddings: Sequence[int] = (),
) -> PartialShape:
    if "VECT" in data_format:
        return None
    batch, *lengths, channels = _unpack(x, data_format)
    if (depth := ksize[data_format.index("C")]) > 1:
        return _pack([batch, *lengths, exact_quotient(channels, depth)], data_format)
    axes = windows(spatial(ksize, data_format), strides, padding, data_format, explicit_paddings)
    return _pack([batch, *map(_count, axes, lengths), channels], data_format)


@shape_rule("MaxPoolV2")
def max_pool_v2(
    x: TensorInfo, ksize: TensorInfo, strides: TensorInfo, *, padding: str, data_format: str = "NHWC"
) -> PartialShape:
    if ksize.integers is None or strides.integers is None:
        return None if "VECT" in data_format else (x.dims(4)[0], None, None, None)
    return pool(x, ksize=ksize.integers, strides=strides.integers, padding=padding, data_format=data_format)


@shape_rule("LRN", "MaxPoolGrad")
def like_image(x: TensorInfo, *_: TensorInfo) -> Shape:
    return x.dims(4)


@shape_rule("FusedBatchNorm", "FusedBatchNormV2")
def batch_norm(
    x: TensorInfo, scale: TensorInfo, offset: TensorInfo, *_: TensorInfo, data_format: str = "NHWC"
) -> list[PartialShape]:
    *outer, channels = _unpack(x, data_format)
    channels = merge_dims(channels, *scale.dims(1), *offset.dims(1))
    return [_pack([*outer, channels], data_format), *[(channels,)] * 4]


@shape_rule("FusedBatchNormV3")
def batch_norm_v3(*inputs: TensorInfo, data_format: str = "NHWC") -> list[PartialShape]:
    return [*batch_norm(*inputs, data_format=data_format), None]


@shape_rule("ResizeBilinear", "ResizeNearestNeighbor", "ResizeBicubic", "ResizeArea")
def resize(x: TensorInfo, size: TensorInfo) -> Shape:
    batch, _, _, channels = x.dims(4)
    return (batch, *TensorInfo(size.as_shape()).dims(2), channels)


@shape_rule("SpaceToDepth")
def space_to_depth(x: TensorInfo, *, block_size: int, data_format: str = "NHWC") -> PartialShape:
    if "VECT" in data_format:
        return None
    batch, *lengths, channels = _unpack(x, data_format)
    lengths = [exact_quotient(length, block_size) for length in lengths]
    return _pack([batch, *lengths, product([channels, block_size**2])], data_format)


@shape_rule("DepthToSpace")
def depth_to_space(x: TensorInfo, *, block_size: int, data_format: str = "NHWC") -> PartialShape:
    if "VECT" in data_format:
        return None
    batch, *lengths, channels = _unpack(x, data_format)
    lengths = [product([length, block_size]) for length in lengths]
    return _pack([batch, *lengths, exact_quotient(channels, block_size**2)], data_format)


def _blocks_and_margins(block_shape: TensorInfo, margins: TensorInfo) -> list[tuple[Dim, Dim]] | None:
    blocks = block_shape.as_shape()
    if blocks is None:
        return None
    edges = margins.flat() or (None,) * (2 * len(blocks))
    return [(block, total(edges[2 * i : 2 * i + 2])) for i, block in enumerate(blocks)]


@shape_rule("SpaceToBatchND")
def space_to_batch(x: TensorInfo, block_shape: TensorInfo, paddings: TensorInfo) -> Shape:
    axes = _blocks_and_margins(block_shape, paddings)
    if x.shape is None or axes is None:
        return x.shape and unknown_dims(len(x.shape))
    lengths = [
        exact_quotient(total([x.shape[i], margin]), block) for i, (block, margin) in enumerate(axes, 1)
    ]
    return (product([x.shape[0], *(block for block, _ in axes)]), *lengths, *x.shape[len(axes) + 1 :])


@shape_rule("BatchToSpaceND")
def batch_to_space(x: TensorInfo, block_shape: TensorInfo, crops: TensorInfo) -> PartialShape:
    axes = _blocks_and_margins(block_shape, crops)
    if x.shape is None or axes is None:
        return x.shape and unknown_dims(len(x.shape))
    lengths = [
        total([product([x.shape[i], block]), -margin]) if isinstance(margin, int) else None
        for i, (block, margin) in enumerate(axes, 1)
    ]
    return (
        exact_quotient(x.shape[0], product(block for block, _ in axes)),
        *lengths,
        *x.shape[len(axes) + 1 :],
    )
