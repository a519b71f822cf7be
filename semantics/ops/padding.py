"""Ops that pad, tile or mask a tensor."""

from __future__ import annotations

import numpy as np
from xdsl.ir import SSAValue

from tfg_dialect.dtypes import DType
from tfg_dialect.ir.node import NodeOp
from tfg_dialect.ir.tensor import Array
from tfg_dialect.ir.types import dtype_of
from tfg_dialect.semantics.errors import require
from tfg_dialect.semantics.ops.core.builders import Backward, Gradients
from tfg_dialect.semantics.ops.core.records import define
from tfg_dialect.semantics.ops.kernel_support.float_mode import arithmetic
from tfg_dialect.semantics.ops.kernel_support.operands import pairs, scalar, sizes, zeros
from tfg_dialect.semantics.ops.kernel_support.type_sets import BOOL, NUMBERS
from tfg_dialect.semantics.ops.shape_support.common_rules import like_first_input
from tfg_dialect.semantics.ops.shape_support.dims import (
    PartialShape,
    Symbol,
    SymbolicShape,
    merge_dims,
    product,
    total,
    unknown_dims,
)
from tfg_dialect.semantics.ops.shape_support.tensor_info import TensorInfo
from tfg_dialect.semantics.ops.smt_support.conditions import holds, require_that
from tfg_dialect.semantics.ops.smt_support.scalars import Scalar, constant
from tfg_dialect.semantics.ops.smt_support.sizes import Index, is_identical, is_within, plus, remainder, times
from tfg_dialect.semantics.ops.smt_support.tensors import SymbolicTensor

__all__: list[str] = []


def pad(x: Array, paddings: Array, fill: Array | None = None) -> Array:
    fill = zeros((), x.dtype) if fill is None else fill
    require(fill.ndim == 0, "the padding value must be a scalar")
    margins = list(zip(x.shape, pairs(paddings, x.ndim), strict=True))
    if not paddings.any():
        return x
    padded = np.full([before + length + after for length, (before, after) in margins], fill, x.dtype)
    padded[(*(slice(before, before + length) for length, (before, _) in margins), ...)] = x
    return padded


def pad_shape(x: TensorInfo, paddings: TensorInfo, *_: TensorInfo) -> SymbolicShape:
    rank = merge_dims(x.rank, paddings.dims(2)[0])
    if isinstance(rank, Symbol):
        return None
    edges = TensorInfo(paddings.as_shape()).dims(2 * rank)
    return tuple(map(total, zip(x.dims(rank), edges[::2], edges[1::2], strict=True)))


def pad_gradient(g: Backward, node: NodeOp, dy: SSAValue) -> Gradients:
    """As in TensorFlow, nothing flows back to the padding value."""
    x, paddings, *fill = node.inputs
    before = g.node("Unpack", paddings, num=2, axis=1).outputs[0]
    return [g.Slice(dy, before, g.cast(g.Shape(x), dtype_of(paddings))), None, *[None] * len(fill)]


def pad_smt(
    x: SymbolicTensor, paddings: SymbolicTensor, fill: SymbolicTensor | None = None
) -> SymbolicTensor:
    require(fill is None or fill.rank == 0, "the padding value must be a scalar")
    margins = paddings.integers((x.rank, 2))
    require_that(*(margin >= 0 for margin in margins))
    before, after = margins[::2], margins[1::2]

    def at(index: Index) -> Scalar:
        inner = tuple(plus(i, -margin) for i, margin in zip(index, before, strict=True))
        if holds(is_within(inner, x.shape)):
            return x.at(inner)
        return constant(x.dtype, 0) if fill is None else fill.at(())

    return SymbolicTensor(x.dtype, tuple(map(plus, map(plus, before, x.shape), after)), at)


define(
    "Pad",
    "PadV2",
    kernel=pad,
    exact=True,
    sized_by_values=True,
    shape=pad_shape,
    gradient=pad_gradient,
    smt=pad_smt,
)


def mirror_pad(x: Array, paddings: Array, *, mode: str) -> Array:
    margins = pairs(paddings, x.ndim)
    for length, margin in zip(x.shape, margins, strict=True):
        require(
            max(margin) <= length - (mode == "REFLECT"), f"cannot mirror {max(margin)} of {length} elements"
        )
    return np.pad(x, margins, "reflect" if mode == "REFLECT" else "symmetric") if paddings.any() else x


def mirror_pad_gradient(g: Backward, node: NodeOp, dy: SSAValue) -> Gradients:
    return [g.MirrorPadGrad(dy, node.inputs[1], mode=node.attr("mode")), None]


define(
    "MirrorPad",
    kernel=mirror_pad,
    exact=True,
    sized_by_values=True,
    shape=pad_shape,
    gradient=mirror_pad_gradient,
)


@arithmetic
def mirror_pad_grad(dy: Array, paddings: Array, *, mode: str) -> Array:
    """Adds each margin to the elements that it mirrors."""
    for axis, margin in enumerate(pairs(paddings, dy.ndim)):
        length = dy.shape[axis] - sum(margin)
        require(length >= 0, f"paddings {margin} are wider than the tensor")
        sums = zeros((*dy.shape[:axis], length, *dy.shape[axis + 1 :]), dy.dtype)
        origins = mirror_pad(np.arange(length), np.array([margin]), mode=mode)
        np.add.at(np.moveaxis(sums, axis, 0), origins, np.moveaxis(dy, axis, 0))
        dy = sums
    return dy


def mirror_pad_grad_shape(dy: TensorInfo, paddings: TensorInfo) -> PartialShape:
    rank = merge_dims(dy.rank, paddings.dims(2)[0])
    if isinstance(rank, Symbol):
        return None
    if (edges := paddings.integers) is None:
        return unknown_dims(rank)
    return tuple(
        total([size, -a - b]) for size, a, b in zip(dy.dims(rank), edges[::2], edges[1::2], strict=True)
    )


define("MirrorPadGrad", kernel=mirror_pad_grad, types=NUMBERS, shape=mirror_pad_grad_shape)


def tile(x: Array, multiples: Array) -> Array:
    require(multiples.shape == (x.ndim,), f"expected {x.ndim} multiples")
    return x if (multiples == 1).all() else np.tile(x, sizes(multiples))


def tile_shape(x: TensorInfo, multiples: TensorInfo) -> SymbolicShape:
    rank = multiples.size if x.rank is None else x.rank
    if rank is None:
        return None
    return tuple(map(product, zip(x.dims(rank), TensorInfo(multiples.as_shape()).dims(rank), strict=True)))


def tile_gradient(g: Backward, node: NodeOp, dy: SSAValue) -> Gradients:
    """Gives the copies axes of their own, and sums over those."""
    x, multiples = node.inputs
    shape = g.Reshape(g.Pack([g.cast(multiples, DType.INT32), g.Shape(x)], axis=1), g.constant([-1]))
    return [g.Sum(g.Reshape(dy, shape), g.Range(g.constant(0), g.Size(shape), g.constant(2))), None]


def tile_smt(x: SymbolicTensor, multiples: SymbolicTensor) -> SymbolicTensor:
    counts = multiples.integers((x.rank,))
    require_that(*(count >= 0 for count in counts))

    def source(index: Index) -> Index:
        axes = zip(index, x.shape, counts, strict=True)
        return tuple(i if is_identical(count, 1) else remainder(i, length) for i, length, count in axes)

    return x.moved(tuple(map(times, x.shape, counts)), source)


define(
    "Tile",
    kernel=tile,
    exact=True,
    sized_by_values=True,
    shape=tile_shape,
    gradient=tile_gradient,
    smt=tile_smt,
)


def band_part(x: Array, lower: Array, upper: Array) -> Array:
    below, above = scalar(lower), scalar(upper)
    require(x.ndim >= 2 and below <= x.shape[-2] and above <= x.shape[-1], f"the band does not fit {x.shape}")
    offsets = np.arange(x.shape[-1]) - np.arange(x.shape[-2])[:, None]
    inside = ((below < 0) | (-offsets <= below)) & ((above < 0) | (offsets <= above))
    return np.where(inside, x, zeros((), x.dtype))


def band_part_gradient(g: Backward, node: NodeOp, dy: SSAValue) -> Gradients:
    return [g.MatrixBandPart(dy, *node.inputs[1:]), None, None]


define(
    "MatrixBandPart",
    kernel=band_part,
    types=NUMBERS | BOOL,
    exact=True,
    shape=like_first_input,
    gradient=band_part_gradient,
)
