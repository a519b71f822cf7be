"""Ops that take or replace a slice of a tensor, and the gradient of a slice."""

from __future__ import annotations

from xdsl.ir import SSAValue

from tfg_dialect.ir.node import NodeOp
from tfg_dialect.ir.tensor import Array
from tfg_dialect.ir.types import dtype_of
from tfg_dialect.semantics.errors import require
from tfg_dialect.semantics.ops.core.builders import Backward, Gradients
from tfg_dialect.semantics.ops.core.records import define
from tfg_dialect.semantics.ops.geometry.strided_slice import strided_index
from tfg_dialect.semantics.ops.kernel_support.limits import limit_elements
from tfg_dialect.semantics.ops.kernel_support.operands import require_same_shape, sizes, vector, zeros
from tfg_dialect.semantics.ops.shape_support.common_rules import given_by_first_input, like_first_input
from tfg_dialect.semantics.ops.shape_support.dims import (
    Dim,
    Element,
    PartialShape,
    Symbol,
    bounded_rank,
    merge_dims,
    total,
)
from tfg_dialect.semantics.ops.shape_support.tensor_info import TensorInfo
from tfg_dialect.semantics.ops.smt_support.conditions import require_that
from tfg_dialect.semantics.ops.smt_support.sizes import choose, is_equal, plus
from tfg_dialect.semantics.ops.smt_support.slices import strided_view
from tfg_dialect.semantics.ops.smt_support.tensors import SymbolicTensor

__all__ = ["strided_update"]

_MASKS = "begin_mask", "end_mask", "ellipsis_mask", "new_axis_mask", "shrink_axis_mask"


def slice_of(x: Array, begin: Array, size: Array) -> Array:
    require(begin.shape == size.shape == (x.ndim,), f"begin and size must have {x.ndim} elements")
    index = []
    for start, count, length in zip(vector(begin), vector(size), x.shape, strict=True):
        stop = length if count == -1 else start + count
        require(0 <= start <= stop <= length, f"[{start}, {stop}) is not within a length of {length}")
        index.append(slice(start, stop))
    return x[(*index, ...)]


def slice_of_shape(x: TensorInfo, begin: TensorInfo, size: TensorInfo) -> TensorInfo | PartialShape:
    rank = merge_dims(x.rank, begin.size, size.size)
    if isinstance(rank, Symbol):
        return None
    starts, counts = (operand.flat() or (None,) * bounded_rank(rank) for operand in (begin, size))
    dims = [
        count if count != -1 else total([length, -start]) if isinstance(start, int) else None
        for length, start, count in zip(x.dims(rank), starts, counts, strict=True)
    ]
    result, array = TensorInfo.of_shape(dims), x.array()
    if x.elements is None or array is None or begin.integers is None or result.size is None:
        return result
    return TensorInfo.of_elements(
        array[tuple(slice(i, None) for i in begin.integers)][tuple(map(slice, dims))]
    )


def slice_gradient(g: Backward, node: NodeOp, dy: SSAValue) -> Gradients:
    x, before, _ = node.inputs
    after = g.Sub(g.cast(g.Sub(g.Shape(x), g.Shape(dy)), dtype_of(before)), before)
    return [g.Pad(dy, g.Pack([before, after], axis=1)), None, None]


def slice_smt(x: SymbolicTensor, begin: SymbolicTensor, size: SymbolicTensor) -> SymbolicTensor:
    starts, counts, shape = begin.integers((x.rank,)), size.integers((x.rank,)), []
    for start, count, length in zip(starts, counts, x.shape, strict=True):
        shape.append(choose(is_equal(count, -1), plus(length, -start), count))
        require_that(start >= 0, shape[-1] >= 0, start + shape[-1] <= length)
    return x.moved(tuple(shape), lambda index: tuple(map(plus, index, starts)))


define("Slice", kernel=slice_of, exact=True, shape=slice_of_shape, gradient=slice_gradient, smt=slice_smt)


def strided_slice(
    x: Array,
    begin: Array,
    end: Array,
    strides: Array,
    *,
    begin_mask: int = 0,
    end_mask: int = 0,
    ellipsis_mask: int = 0,
    new_axis_mask: int = 0,
    shrink_axis_mask: int = 0,
) -> Array:
    masks = begin_mask, end_mask, ellipsis_mask, new_axis_mask, shrink_axis_mask
    return x[(*strided_index(x.ndim, vector(begin), vector(end), vector(strides), masks), ...)]


class _Opaque:
    """An unknown bound, where None would mean an open end."""


def _slice_length(part: slice, length: Dim) -> Element:
    bounds = part.start, part.stop, part.step
    if isinstance(length, int) and all(bound is None or isinstance(bound, int) for bound in bounds):
        return len(range(length)[part])
    whole = (part.start is None and part.stop is None and part.step in (None, 1, -1)) or (
        part.start in (None, 0) and part.stop in (None, length) and part.step == 1 and length != 0
    )
    return length if whole else None


def strided_slice_shape(
    x: TensorInfo,
    begin: TensorInfo,
    end: TensorInfo,
    strides: TensorInfo,
    *,
    begin_mask: int = 0,
    end_mask: int = 0,
    ellipsis_mask: int = 0,
    new_axis_mask: int = 0,
    shrink_axis_mask: int = 0,
) -> TensorInfo | PartialShape:
    count = merge_dims(begin.size, end.size, strides.size)
    if x.shape is None or isinstance(count, Symbol):
        return None
    starts, stops, steps = (
        [_Opaque() if bound is None else bound for bound in operand.flat() or (None,) * bounded_rank(count)]
        for operand in (begin, end, strides)
    )
    masks = begin_mask, end_mask, ellipsis_mask, new_axis_mask, shrink_axis_mask
    index = strided_index(len(x.shape), starts, stops, steps, masks)
    array = x.array() if x.elements is not None else None
    if array is not None and None not in (begin.integers, end.integers, strides.integers):
        return TensorInfo.of_elements(array[index])
    lengths, dims = iter(x.shape), []
    for part in index:
        length = 1 if part is None else next(lengths)
        if isinstance(part, slice):
            dims.append(_slice_length(part, length))
        elif part is None:
            dims.append(1)
        elif isinstance(part, int) and isinstance(length, int):
            require(-length <= part < length, f"position {part} is not within a length of {length}")
    return tuple(dims)


def strided_slice_gradient(g: Backward, node: NodeOp, dy: SSAValue) -> Gradients:
    x, *bounds = node.inputs
    shape = g.cast(g.Shape(x), dtype_of(bounds[0]))
    return [
        g.StridedSliceGrad(shape, *bounds, dy, **{name: node.attr(name) for name in _MASKS}),
        None,
        None,
        None,
    ]


def strided_slice_smt(
    x: SymbolicTensor,
    begin: SymbolicTensor,
    end: SymbolicTensor,
    strides: SymbolicTensor,
    *,
    begin_mask: int,
    end_mask: int,
    ellipsis_mask: int,
    new_axis_mask: int,
    shrink_axis_mask: int,
) -> SymbolicTensor:
    masks = begin_mask, end_mask, ellipsis_mask, new_axis_mask, shrink_axis_mask
    return strided_view(x, begin.vector(), end.vector(), strides.vector(), masks)


define(
    "StridedSlice",
    kernel=strided_slice,
    exact=True,
    shape=strided_slice_shape,
    gradient=strided_slice_gradient,
    smt=strided_slice_smt,
)


def strided_slice_grad(
    shape: Array,
    begin: Array,
    end: Array,
    strides: Array,
    gradient: Array,
    *,
    begin_mask: int = 0,
    end_mask: int = 0,
    ellipsis_mask: int = 0,
    new_axis_mask: int = 0,
    shrink_axis_mask: int = 0,
) -> Array:
    masks = begin_mask, end_mask, ellipsis_mask, new_axis_mask, shrink_axis_mask
    result = zeros(sizes(shape), gradient.dtype)
    part = result[(*strided_index(result.ndim, vector(begin), vector(end), vector(strides), masks), ...)]
    require_same_shape(part, gradient)
    part[...] = gradient
    return result


define(
    "StridedSliceGrad",
    kernel=strided_slice_grad,
    exact=True,
    sized_by_values=True,
    shape=given_by_first_input,
)


def strided_update(
    x: Array,
    begin: Array,
    end: Array,
    strides: Array,
    value: Array,
    *,
    begin_mask: int = 0,
    end_mask: int = 0,
    ellipsis_mask: int = 0,
    new_axis_mask: int = 0,
    shrink_axis_mask: int = 0,
) -> Array:
    masks = begin_mask, end_mask, ellipsis_mask, new_axis_mask, shrink_axis_mask
    limit_elements(x.shape)
    result = x.copy()
    part = result[(*strided_index(x.ndim, vector(begin), vector(end), vector(strides), masks), ...)]
    if part.size:
        part[...] = value
    return result


define("TensorStridedSliceUpdate", kernel=strided_update, exact=True, shape=like_first_input)
