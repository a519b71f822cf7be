"""Ops that move blocks of pixels between the spatial axes and the channel or batch axis."""

from __future__ import annotations

import math
from collections.abc import Callable

import numpy as np
from xdsl.ir import SSAValue

from tfg_dialect.dtypes import DType
from tfg_dialect.ir.node import NodeOp
from tfg_dialect.ir.tensor import Array
from tfg_dialect.semantics.errors import require
from tfg_dialect.semantics.ops.core.builders import Backward, Builder, Gradients
from tfg_dialect.semantics.ops.core.records import define
from tfg_dialect.semantics.ops.kernel_support.operands import pairs, vector
from tfg_dialect.semantics.ops.kernel_support.patches import channels_last, restore_layout
from tfg_dialect.semantics.ops.kernel_support.type_sets import REALS
from tfg_dialect.semantics.ops.shape_support.dims import (
    Dim,
    PartialShape,
    SymbolicShape,
    exact_quotient,
    product,
    total,
    unknown_dims,
)
from tfg_dialect.semantics.ops.shape_support.image_dims import image_dims, image_shape
from tfg_dialect.semantics.ops.shape_support.tensor_info import TensorInfo

__all__: list[str] = []


def space_to_depth(x: Array, *, block_size: int, data_format: str = "NHWC") -> Array:
    x, b = channels_last(x, data_format), block_size
    n, h, w, c = x.shape
    require(h % b == w % b == 0, f"{h} by {w} does not divide into blocks of {b}")
    blocks = x.reshape(n, h // b, b, w // b, b, c).swapaxes(2, 3)
    return restore_layout(blocks.reshape(n, h // b, w // b, b * b * c), data_format)


def space_to_depth_shape(x: TensorInfo, *, block_size: int, data_format: str = "NHWC") -> PartialShape:
    if "VECT" in data_format:
        return None
    batch, *lengths, channels = image_dims(x, data_format)
    lengths = [exact_quotient(length, block_size) for length in lengths]
    return image_shape([batch, *lengths, product([channels, block_size**2])], data_format)


def _undone_by(op_type: str) -> Callable[..., Gradients]:
    """The gradient rule of a move that another op reverses, given the same operands and attributes."""

    def rule(g: Backward, node: NodeOp, dy: SSAValue) -> Gradients:
        _, *operands = node.inputs
        attrs = {name: node.attr(name) for name in ("block_size", "data_format") if name in node.attrs}
        return [g.node(op_type, dy, *operands, **attrs).outputs[0], *[None] * len(operands)]

    return rule


define(
    "SpaceToDepth",
    kernel=space_to_depth,
    exact=True,
    shape=space_to_depth_shape,
    gradient=_undone_by("DepthToSpace"),
)


def depth_to_space(x: Array, *, block_size: int, data_format: str = "NHWC") -> Array:
    x, b = channels_last(x, data_format), block_size
    n, h, w, c = x.shape
    require(c % (b * b) == 0, f"{c} channels do not divide into blocks of {b}")
    blocks = x.reshape(n, h, w, b, b, c // (b * b)).swapaxes(2, 3)
    return restore_layout(blocks.reshape(n, h * b, w * b, c // (b * b)), data_format)


def depth_to_space_shape(x: TensorInfo, *, block_size: int, data_format: str = "NHWC") -> PartialShape:
    if "VECT" in data_format:
        return None
    batch, *lengths, channels = image_dims(x, data_format)
    lengths = [product([length, block_size]) for length in lengths]
    return image_shape([batch, *lengths, exact_quotient(channels, block_size**2)], data_format)


define(
    "DepthToSpace",
    kernel=depth_to_space,
    exact=True,
    shape=depth_to_space_shape,
    gradient=_undone_by("SpaceToDepth"),
)


def _block_sizes(x: Array, block_shape: Array) -> list[int]:
    blocks = vector(block_shape)
    require(x.ndim > len(blocks) and min(blocks, default=1) > 0, f"blocks {blocks} do not fit {x.shape}")
    return blocks


def space_to_batch(x: Array, block_shape: Array, paddings: Array) -> Array:
    blocks = _block_sizes(x, block_shape)
    x = np.pad(x, [(0, 0), *pairs(paddings, len(blocks)), *[(0, 0)] * (x.ndim - 1 - len(blocks))])
    x = x[None]
    for axis, block in enumerate(blocks, 2):
        require(x.shape[axis] % block == 0, f"{x.shape[axis]} does not divide into blocks of {block}")
        x = np.moveaxis(
            x.reshape(*x.shape[:axis], x.shape[axis] // block, block, *x.shape[axis + 1 :]), axis + 1, 1
        )
        x = x.reshape(x.shape[0] * block, *x.shape[2:])
    return x.reshape(x.shape[0] * x.shape[1], *x.shape[2:])


def _blocks_and_margins(block_shape: TensorInfo, margins: TensorInfo) -> list[tuple[Dim, Dim]] | None:
    blocks = block_shape.as_shape()
    if blocks is None:
        return None
    edges = margins.flat() or (None,) * (2 * len(blocks))
    return [(block, total(edges[2 * i : 2 * i + 2])) for i, block in enumerate(blocks)]


def space_to_batch_shape(x: TensorInfo, block_shape: TensorInfo, paddings: TensorInfo) -> SymbolicShape:
    axes = _blocks_and_margins(block_shape, paddings)
    if x.shape is None or axes is None:
        return x.shape and unknown_dims(len(x.shape))
    lengths = [
        exact_quotient(total([x.shape[i], margin]), block) for i, (block, margin) in enumerate(axes, 1)
    ]
    return (product([x.shape[0], *(block for block, _ in axes)]), *lengths, *x.shape[len(axes) + 1 :])


define(
    "SpaceToBatchND",
    kernel=space_to_batch,
    types=REALS,
    exact=True,
    sized_by_values=True,
    shape=space_to_batch_shape,
    gradient=_undone_by("BatchToSpaceND"),
    input_ranks={"block_shape": [1], "paddings": [2]},
)


def batch_to_space(x: Array, block_shape: Array, crops: Array) -> Array:
    blocks = _block_sizes(x, block_shape)
    require(len(x) % math.prod(blocks) == 0, f"a batch of {len(x)} does not divide into blocks {blocks}")
    for axis, (block, (before, after)) in enumerate(zip(blocks, pairs(crops, len(blocks)), strict=True), 1):
        x = np.moveaxis(x.reshape(block, len(x) // block, *x.shape[1:]), 0, axis + 1)
        length = x.shape[axis] * block
        require(before + after <= length, f"cannot crop {before + after} of {length} elements")
        x = x.reshape(*x.shape[:axis], length, *x.shape[axis + 2 :]).take(
            np.arange(before, length - after), axis
        )
    return x


def batch_to_space_shape(x: TensorInfo, block_shape: TensorInfo, crops: TensorInfo) -> PartialShape:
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


define(
    "BatchToSpaceND",
    kernel=batch_to_space,
    types=REALS,
    exact=True,
    shape=batch_to_space_shape,
    gradient=_undone_by("SpaceToBatchND"),
    input_ranks={"block_shape": [1], "crops": [2]},
)


def square_space_to_batch(g: Builder, x: SSAValue, paddings: SSAValue, *, block_size: int) -> SSAValue:
    return g.SpaceToBatchND(x, g.constant([block_size] * 2, DType.INT64), paddings)


def square_batch_to_space(g: Builder, x: SSAValue, crops: SSAValue, *, block_size: int) -> SSAValue:
    return g.BatchToSpaceND(x, g.constant([block_size] * 2, DType.INT64), crops)


define("SpaceToBatch", decomposition=square_space_to_batch)
define("BatchToSpace", decomposition=square_batch_to_space)
