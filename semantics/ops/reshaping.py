"""Ops that change a tensor's shape or reorder its elements."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from xdsl.ir import SSAValue

from tfg_dialect.ir.node import NodeOp
from tfg_dialect.ir.tensor import Array
from tfg_dialect.semantics.errors import require
from tfg_dialect.semantics.ops.core.builders import Backward, Gradients
from tfg_dialect.semantics.ops.core.records import define
from tfg_dialect.semantics.ops.geometry.axes import distinct_axes, positive_axis
from tfg_dialect.semantics.ops.kernel_support.operands import require_in_range, single, vector
from tfg_dialect.semantics.ops.shape_support.common_rules import like_first_input
from tfg_dialect.semantics.ops.shape_support.dims import (
    Dim,
    Element,
    PartialShape,
    SymbolicShape,
    exact_quotient,
    merge_dims,
    product,
    unknown_dims,
)
from tfg_dialect.semantics.ops.shape_support.tensor_info import UNKNOWN, TensorInfo
from tfg_dialect.semantics.ops.smt_support.conditions import holds, known_axis, require_that
from tfg_dialect.semantics.ops.smt_support.reshapes import completed_shape
from tfg_dialect.semantics.ops.smt_support.sizes import (
    is_equal,
)
from tfg_dialect.semantics.ops.smt_support.slices import with_new_axis
from tfg_dialect.semantics.ops.smt_support.tensors import SymbolicTensor

__all__: list[str] = []


def reshape(x: Array, shape: Array) -> Array:
    dims = shape.ravel().tolist()
    require(
        shape.ndim <= 1 and min(dims, default=0) >= -1,
        "the shape must be a vector of sizes, with at most one -1",
    )
    if 0 in dims and dims.count(-1) == 1:
        # NumPy finds this ambiguous. TensorFlow leaves the zeros of both shapes out of the division.
        dims[dims.index(-1)] = math.prod(d for d in x.shape if d) // math.prod(d for d in dims if d > 0)
    return x.reshape(dims)


def _reshaped(x: TensorInfo, shape: Sequence[Element]) -> TensorInfo:
    result = TensorInfo.of_shape(shape)
    return (
        replace(result, elements=x.elements) if result.size is not None and result.size == x.size else result
    )


def _missing_size(old: Sequence[Dim], others: Sequence[Dim]) -> Element:
    """The size that makes a reshape fit.

    If one of the others is zero, TensorFlow leaves the zeros of both shapes out of the division. So a
    symbol, which may be zero, cancels only against the same size of the input.
    """
    rest, numbers = list(old), [dim for dim in others if isinstance(dim, int) and dim]
    for dim in others:
        if dim not in numbers:
            if dim not in rest:
                return None
            rest.remove(dim)
    if len(numbers) < len(others):
        left = [dim for dim in rest if isinstance(dim, int) and dim]
        return math.prod(left) // math.prod(numbers) if len(left) == len(rest) else None
    return exact_quotient(product(rest), product(numbers))


def reshape_shape(x: TensorInfo, shape: TensorInfo) -> TensorInfo:
    flat = shape.flat()
    if flat is None:
        return UNKNOWN
    dims = [None if dim == -1 else dim for dim in flat]
    known = [dim for dim in dims if dim is not None]
    symbols = [i for i, dim in enumerate(dims) if not isinstance(dim, int)]
    if x.shape is None:
        return _reshaped(x, dims)
    if not symbols:
        merge_dims(product(x.shape), product(known))
    elif len(symbols) == 1 and 0 not in dims:
        (at,) = symbols
        dims[at] = merge_dims(dims[at], _missing_size(x.shape, [d for d in dims if isinstance(d, int)]))
    elif flat.count(-1) == 1 and len(known) == len(dims) - 1:
        dims[flat.index(-1)] = _missing_size(x.shape, known)
    return _reshaped(x, dims)


def reshape_gradient(g: Backward, node: NodeOp, dy: SSAValue) -> Gradients:
    return [g.Reshape(dy, g.Shape(node.inputs[0])), None][: len(node.inputs)]


def reshape_smt(x: SymbolicTensor, shape: SymbolicTensor) -> SymbolicTensor:
    require(shape.rank <= 1, "the shape must be a vector")
    return x.reshaped(completed_shape(x, shape.integers()))


define(
    "Reshape",
    kernel=reshape,
    exact=True,
    shape=reshape_shape,
    gradient=reshape_gradient,
    smt=reshape_smt,
    input_ranks={"shape": [1]},
)


def expand_dims(x: Array, axis: Array) -> Array:
    return np.expand_dims(x, single(axis))


def expand_dims_shape(x: TensorInfo, axis: TensorInfo) -> TensorInfo | SymbolicShape:
    if x.shape is None:
        return None
    if axis.integer is None:
        return unknown_dims(len(x.shape) + 1)
    at = positive_axis(axis.integer, len(x.shape) + 1)
    return _reshaped(x, (*x.shape[:at], 1, *x.shape[at:]))


def expand_dims_smt(x: SymbolicTensor, axis: SymbolicTensor) -> SymbolicTensor:
    return with_new_axis(x, known_axis(axis.single(), x.rank + 1))


define(
    "ExpandDims",
    kernel=expand_dims,
    exact=True,
    shape=expand_dims_shape,
    gradient=reshape_gradient,
    smt=expand_dims_smt,
)


def squeeze(x: Array, *, squeeze_dims: Sequence[int] = ()) -> Array:
    return x.squeeze(tuple({positive_axis(axis, x.ndim) for axis in squeeze_dims}) or None)


def squeeze_shape(x: TensorInfo, *, squeeze_dims: Sequence[int] = ()) -> TensorInfo:
    if x.shape is None or (not squeeze_dims and x.size is None):
        return UNKNOWN
    dropped = {positive_axis(axis, len(x.shape)) for axis in squeeze_dims}
    merge_dims(1, *(x.shape[axis] for axis in dropped))
    return _reshaped(x, [d for i, d in enumerate(x.shape) if (i not in dropped if dropped else d != 1)])


def squeeze_smt(x: SymbolicTensor, *, squeeze_dims: Sequence[int]) -> SymbolicTensor:
    dropped = [positive_axis(axis, x.rank) for axis in squeeze_dims]
    require_that(*(is_equal(x.shape[axis], 1) for axis in dropped))
    dropped = dropped or [axis for axis, size in enumerate(x.shape) if holds(is_equal(size, 1))]
    kept = [axis for axis in range(x.rank) if axis not in dropped]
    return x.reshaped(
        tuple(x.shape[axis] for axis in kept),
        lambda index: tuple(index[kept.index(axis)] if axis in kept else 0 for axis in range(x.rank)),
    )


define("Squeeze", kernel=squeeze, exact=True, shape=squeeze_shape, gradient=reshape_gradient, smt=squeeze_smt)


def transpose(x: Array, permutation: Array) -> Array:
    return x.transpose(vector(permutation))


def transpose_shape(x: TensorInfo, permutation: TensorInfo) -> PartialShape:
    rank = permutation.size if x.rank is None else x.rank
    if rank is None:
        return None
    dims, order = x.dims(rank), permutation.flat() or (None,) * rank
    require(len(order) == rank, f"the permutation does not fit rank {rank}")
    return tuple(dims[axis] if isinstance(axis, int) else dims[0] if rank == 1 else None for axis in order)


def transpose_gradient(g: Backward, node: NodeOp, dy: SSAValue) -> Gradients:
    return [g.Transpose(dy, g.InvertPermutation(node.inputs[1])), None]


def transpose_smt(x: SymbolicTensor, permutation: SymbolicTensor) -> SymbolicTensor:
    order = distinct_axes((known_axis(axis, x.rank) for axis in permutation.integers((x.rank,))), x.rank)
    return x.moved(
        tuple(x.shape[axis] for axis in order),
        lambda index: tuple(index[order.index(axis)] for axis in range(x.rank)),
    )


define(
    "Transpose",
    kernel=transpose,
    exact=True,
    shape=transpose_shape,
    gradient=transpose_gradient,
    smt=transpose_smt,
)


def reverse(x: Array, axes: Array) -> Array:
    return np.flip(x, distinct_axes(vector(axes), x.ndim)) if x.size and x.ndim else x


def reverse_gradient(g: Backward, node: NodeOp, dy: SSAValue) -> Gradients:
    return [g.node(node.op_type, dy, node.inputs[1]).outputs[0], None]


def reverse_smt(x: SymbolicTensor, axes: SymbolicTensor) -> SymbolicTensor:
    if not x.rank or holds(x.is_empty):
        return x
    flipped = distinct_axes((known_axis(axis, x.rank) for axis in axes.vector()), x.rank)
    return x.moved(
        x.shape, lambda index: tuple(x.shape[a] - 1 - i if a in flipped else i for a, i in enumerate(index))
    )


define(
    "ReverseV2",
    kernel=reverse,
    exact=True,
    shape=like_first_input,
    gradient=reverse_gradient,
    smt=reverse_smt,
    input_ranks={"axis": [1]},
)


def reverse_sequence(x: Array, lengths: Array, *, seq_dim: int, batch_dim: int = 0) -> Array:
    require(min(seq_dim, batch_dim) >= 0, "an axis is negative")
    rows = np.moveaxis(x, (batch_dim, seq_dim), (0, 1))
    require(lengths.shape == rows.shape[:1], "expected a length for each sequence")
    require_in_range(lengths, rows.shape[1] + 1)
    steps, ends = np.arange(rows.shape[1]), lengths[:, None]
    reversed_rows = rows[np.arange(len(rows))[:, None], np.where(steps < ends, ends - 1 - steps, steps)]
    return np.moveaxis(reversed_rows, (0, 1), (batch_dim, seq_dim))


def reverse_sequence_shape(x: TensorInfo, lengths: TensorInfo, *, batch_dim: int = 0) -> SymbolicShape:
    if x.shape is None:
        return None
    dims = list(x.shape)
    dims[batch_dim] = merge_dims(dims[batch_dim], *lengths.dims(1))
    return tuple(dims)


def reverse_sequence_gradient(g: Backward, node: NodeOp, dy: SSAValue) -> Gradients:
    axes = {name: node.attr(name) for name in ("seq_dim", "batch_dim")}
    return [g.ReverseSequence(dy, node.inputs[1], **axes), None]


define(
    "ReverseSequence",
    kernel=reverse_sequence,
    exact=True,
    shape=reverse_sequence_shape,
    gradient=reverse_sequence_gradient,
)


def reverse_by_mask(x: Array, is_reversed: Array) -> Array:
    require(not x.ndim or is_reversed.shape == (x.ndim,), f"expected {x.ndim} booleans")
    return reverse(x, np.flatnonzero(is_reversed))


define("Reverse", kernel=reverse_by_mask, exact=True, shape=like_first_input, gradient=reverse_gradient)


def roll(x: Array, shifts: Array, axes: Array) -> Array:
    require(x.ndim >= 1 and shifts.ndim <= 1 and shifts.shape == axes.shape, "it needs a shift for each axis")
    for shift, axis in zip(shifts.ravel().tolist(), axes.ravel().tolist(), strict=True):
        along = positive_axis(axis, x.ndim)
        x = np.roll(x, shift % max(x.shape[along], 1), along)
    return x


def roll_gradient(g: Backward, node: NodeOp, dy: SSAValue) -> Gradients:
    return [g.Roll(dy, g.Neg(node.inputs[1]), node.inputs[2]), None, None]


define("Roll", kernel=roll, exact=True, shape=like_first_input, gradient=roll_gradient)
