"""Ops that concatenate, stack and split tensors."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import reduce

import numpy as np
from xdsl.ir import SSAValue

from tfg_dialect.dtypes import DType
from tfg_dialect.ir.node import NodeOp
from tfg_dialect.ir.tensor import Array
from tfg_dialect.semantics.errors import require
from tfg_dialect.semantics.ops.core.builders import Backward, Gradients
from tfg_dialect.semantics.ops.core.records import define
from tfg_dialect.semantics.ops.geometry.axes import positive_axis, split_sizes
from tfg_dialect.semantics.ops.kernel_support.operands import scalar, single, vector
from tfg_dialect.semantics.ops.shape_support.dims import (
    Dim,
    Element,
    PartialShape,
    SymbolicShape,
    exact_quotient,
    merge_dims,
    merge_shapes,
    total,
    unknown_dims,
)
from tfg_dialect.semantics.ops.shape_support.tensor_info import UNKNOWN, TensorInfo
from tfg_dialect.semantics.ops.smt_support.conditions import holds, known_axis, require_that
from tfg_dialect.semantics.ops.smt_support.scalars import Scalar
from tfg_dialect.semantics.ops.smt_support.sizes import (
    Index,
    is_equal,
    plus,
    quotient,
    remainder,
    replaced,
    times,
)
from tfg_dialect.semantics.ops.smt_support.slices import part_along, picked, with_new_axis
from tfg_dialect.semantics.ops.smt_support.tensors import SymbolicTensor

__all__: list[str] = []


def pack(*values: Array, axis: int = 0) -> Array:
    return np.stack(values, axis) if values[1:] else np.expand_dims(values[0], axis)


def _arrays(inputs: Sequence[TensorInfo]) -> list[Array]:
    """The partly known values of all inputs, or nothing if there is none to pass on."""
    if all(x.elements is None for x in inputs):
        return []
    arrays = [array for x in inputs if (array := x.array()) is not None]
    return arrays if len(arrays) == len(inputs) else []


def pack_shape(*inputs: TensorInfo, axis: int = 0) -> TensorInfo | SymbolicShape:
    shape = merge_shapes(*(x.shape for x in inputs))
    if shape is None:
        return None
    at = positive_axis(axis, len(shape) + 1)
    if arrays := _arrays([replace(x, shape=shape) for x in inputs]):
        return TensorInfo.of_elements(np.stack(arrays, at))
    return (*shape[:at], len(inputs), *shape[at:])


def pack_gradient(g: Backward, node: NodeOp, dy: SSAValue) -> Gradients:
    return g.node("Unpack", dy, num=len(node.inputs), axis=node.attr("axis")).outputs


def _joined(values: Sequence[SymbolicTensor], axis: int) -> SymbolicTensor:
    first = values[0]
    for x in values[1:]:
        require(x.rank == first.rank, "the ranks differ")
        x.require_shape(replaced(first.shape, axis, x.shape[axis]))

    def at(index: Index) -> Scalar:
        for x in values[:-1]:
            if holds(index[axis] < x.shape[axis]):
                return x.at(index)
            index = replaced(index, axis, index[axis] - x.shape[axis])
        return values[-1].at(index)

    length = reduce(plus, (x.shape[axis] for x in values))
    return SymbolicTensor(first.dtype, replaced(first.shape, axis, length), at)


def pack_smt(*values: SymbolicTensor, axis: int) -> SymbolicTensor:
    at = positive_axis(axis, values[0].rank + 1)
    return _joined([with_new_axis(x, at) for x in values], at)


define("Pack", kernel=pack, exact=True, shape=pack_shape, gradient=pack_gradient, smt=pack_smt)


def unpack(x: Array, *, num: int, axis: int = 0) -> list[Array]:
    rows = np.moveaxis(x, axis, 0)
    require(len(rows) == num, f"cannot unpack {len(rows)} items into {num}")
    return list(rows)


def unpack_shape(x: TensorInfo, *, num: int, axis: int = 0) -> list[TensorInfo]:
    if x.shape is None:
        return [UNKNOWN] * num
    at = positive_axis(axis, len(x.shape))
    merge_dims(x.shape[at], num)
    if arrays := _arrays([x]):
        return [TensorInfo.of_elements(row) for row in np.moveaxis(arrays[0], at, 0)]
    return [TensorInfo(x.shape[:at] + x.shape[at + 1 :])] * num


def unpack_gradient(g: Backward, node: NodeOp, *dy: SSAValue) -> Gradients:
    return [g.Pack(dy, axis=node.attr("axis"))]


def unpack_smt(x: SymbolicTensor, *, num: int, axis: int) -> list[SymbolicTensor]:
    at = positive_axis(axis, x.rank)
    require_that(is_equal(x.shape[at], num))
    return [picked(x, at, position) for position in range(num)]


define("Unpack", kernel=unpack, exact=True, shape=unpack_shape, gradient=unpack_gradient, smt=unpack_smt)


def concat_v2(*operands: Array) -> Array:
    return np.concatenate(operands[:-1], single(operands[-1]))


def concat(axis: Array, *values: Array) -> Array:
    return concat_v2(*values, axis)


def concat_shape(axis: TensorInfo, *inputs: TensorInfo) -> TensorInfo | SymbolicShape:
    rank = next((x.rank for x in inputs if x.rank is not None), None)
    if rank is None or axis.integer is None:
        return None if rank is None else unknown_dims(rank)
    at = positive_axis(axis.integer, rank)
    if arrays := _arrays(inputs):
        return TensorInfo.of_elements(np.concatenate(arrays, at))
    columns = zip(*(x.dims(rank) for x in inputs), strict=True)
    return tuple(total(dims) if i == at else merge_dims(*dims) for i, dims in enumerate(columns))


def _parts_of(g: Backward, dy: SSAValue, parts: Sequence[SSAValue], axis: SSAValue) -> list[SSAValue]:
    shapes = [g.Shape(part) for part in parts]
    offsets = g.node("ConcatOffset", g.cast(axis, DType.INT32), shapes).outputs
    return [g.Slice(dy, offset, shape) for offset, shape in zip(offsets, shapes, strict=True)]


def concat_gradient(g: Backward, node: NodeOp, dy: SSAValue) -> Gradients:
    return [None, *_parts_of(g, dy, node.inputs[1:], node.inputs[0])]


def concat_smt(axis: SymbolicTensor, *values: SymbolicTensor) -> SymbolicTensor:
    return _joined(values, known_axis(axis.single(), values[0].rank))


define(
    "Concat",
    kernel=concat,
    exact=True,
    shape=concat_shape,
    gradient=concat_gradient,
    smt=concat_smt,
    input_ranks={"concat_dim": [0]},
)


def concat_v2_shape(*inputs: TensorInfo) -> TensorInfo | SymbolicShape:
    return concat_shape(inputs[-1], *inputs[:-1])


def concat_v2_gradient(g: Backward, node: NodeOp, dy: SSAValue) -> Gradients:
    return [*_parts_of(g, dy, node.inputs[:-1], node.inputs[-1]), None]


define(
    "ConcatV2",
    kernel=concat_v2,
    exact=True,
    shape=concat_v2_shape,
    gradient=concat_v2_gradient,
    smt=lambda *operands: concat_smt(operands[-1], *operands[:-1]),
    input_ranks={"axis": [0]},
)


def split(axis: Array, x: Array, *, num_split: int) -> list[Array]:
    at = positive_axis(scalar(axis), x.ndim)
    size, rest = divmod(x.shape[at], num_split)
    require(not rest, f"a length of {x.shape[at]} does not split into {num_split} equal parts")
    before = (slice(None),) * at
    return [x[*before, i * size : (i + 1) * size] for i in range(num_split)]


def _parts(
    x: TensorInfo, axis: TensorInfo, count: int, lengths: Callable[[Dim], Sequence[Element]]
) -> Sequence[TensorInfo | PartialShape]:
    if x.shape is None or axis.integer is None:
        return [x.shape and (None,) * len(x.shape)] * count
    at = positive_axis(axis.integer, len(x.shape))
    sizes = lengths(x.shape[at])
    numbers = [size for size in sizes if isinstance(size, int)]
    if len(numbers) == count and (arrays := _arrays([x])):
        return [*map(TensorInfo.of_elements, np.split(arrays[0], np.cumsum(numbers[:-1], dtype=int), at))]
    return [(*x.shape[:at], length, *x.shape[at + 1 :]) for length in sizes]


def split_shape(axis: TensorInfo, x: TensorInfo, *, num_split: int) -> Sequence[TensorInfo | PartialShape]:
    return _parts(x, axis, num_split, lambda whole: [exact_quotient(whole, num_split)] * num_split)


def split_gradient(g: Backward, node: NodeOp, *dy: SSAValue) -> Gradients:
    return [None, *(dy if len(dy) < 2 else [g.ConcatV2(dy, node.inputs[0])])]


def split_smt(axis: SymbolicTensor, x: SymbolicTensor, *, num_split: int) -> list[SymbolicTensor]:
    at = known_axis(axis.scalar(), x.rank)
    require_that(is_equal(remainder(x.shape[at], num_split), 0))
    length = quotient(x.shape[at], num_split)
    return [part_along(x, at, times(number, length), length) for number in range(num_split)]


define(
    "Split",
    kernel=split,
    exact=True,
    shape=split_shape,
    gradient=split_gradient,
    smt=split_smt,
    input_ranks={"split_dim": [0]},
)


def split_v(x: Array, lengths: Array, axis: Array, *, num_split: int) -> list[Array]:
    require(lengths.shape == (num_split,), f"expected {num_split} sizes")
    along = positive_axis(single(axis), x.ndim)
    return np.split(x, np.cumsum(split_sizes(vector(lengths), x.shape[along]))[:-1], along)


def split_v_shape(
    x: TensorInfo, sizes: TensorInfo, axis: TensorInfo, *, num_split: int
) -> Sequence[TensorInfo | PartialShape]:
    def lengths(whole: Dim) -> Sequence[Element]:
        if isinstance(whole, int) and sizes.integers is not None:
            return split_sizes(sizes.integers, whole)
        return [None if size == -1 else size for size in sizes.flat() or (None,) * num_split]

    require(sizes.size in (None, num_split), f"expected {num_split} sizes")
    return _parts(x, axis, num_split, lengths)


def split_v_gradient(g: Backward, node: NodeOp, *dy: SSAValue) -> Gradients:
    return [*(dy if len(dy) < 2 else [g.ConcatV2(dy, node.inputs[2])]), None, None]


def split_v_smt(
    x: SymbolicTensor, lengths: SymbolicTensor, axis: SymbolicTensor, *, num_split: int
) -> list[SymbolicTensor]:
    at, parts = known_axis(axis.single(), x.rank), tuple(lengths.integers((num_split,)))
    rest = next((number for number, part in enumerate(parts) if holds(is_equal(part, -1))), None)
    if rest is not None:
        parts = replaced(parts, rest, x.shape[at] - sum(replaced(parts, rest)))
    require_that(is_equal(sum(parts), x.shape[at]), *(part >= 0 for part in parts))
    return [part_along(x, at, sum(parts[:number]), part) for number, part in enumerate(parts)]


define(
    "SplitV",
    kernel=split_v,
    exact=True,
    shape=split_v_shape,
    gradient=split_v_gradient,
    smt=split_v_smt,
    input_ranks={"size_splits": [1], "split_dim": [0]},
)
