"""Ops that create tensors, such as Fill, Range and OneHot."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import numpy as np
from xdsl.ir import SSAValue

from tfg_dialect.dtypes import DType
from tfg_dialect.ir.node import NodeOp
from tfg_dialect.ir.tensor import Array
from tfg_dialect.semantics.errors import require
from tfg_dialect.semantics.ops.core.builders import Backward, Gradients, no_gradient
from tfg_dialect.semantics.ops.core.records import define
from tfg_dialect.semantics.ops.geometry.axes import positive_axis
from tfg_dialect.semantics.ops.geometry.ranges import range_length
from tfg_dialect.semantics.ops.kernel_support.exactness import KernelRun, stays_on_grid
from tfg_dialect.semantics.ops.kernel_support.float_mode import arithmetic
from tfg_dialect.semantics.ops.kernel_support.operands import scalar, sizes, zeros
from tfg_dialect.semantics.ops.kernel_support.type_sets import BOOL, FLOATS, INDICES, NUMBERS, WIDE_FLOATS
from tfg_dialect.semantics.ops.kernel_support.values import TensorList
from tfg_dialect.semantics.ops.shape_support.common_rules import given_by_first_input, like_first_input
from tfg_dialect.semantics.ops.shape_support.dims import PartialShape, SymbolicShape, merge_shapes
from tfg_dialect.semantics.ops.shape_support.tensor_info import TensorInfo
from tfg_dialect.semantics.ops.smt_support.conditions import require_that
from tfg_dialect.semantics.ops.smt_support.elementwise import stretched
from tfg_dialect.semantics.ops.smt_support.scalars import constant
from tfg_dialect.semantics.ops.smt_support.sizes import any_of, is_equal
from tfg_dialect.semantics.ops.smt_support.tensors import SymbolicTensor, filled

__all__: list[str] = []


def fill(dims: Array, value: Array) -> Array:
    require(value.shape in ((), (1,)), f"expected a scalar, not shape {value.shape}")
    return np.broadcast_to(value.reshape(()), sizes(dims))


def fill_shape(dims: TensorInfo, value: TensorInfo) -> TensorInfo:
    result = TensorInfo(dims.as_shape())
    slots = result.flat()
    return replace(result, elements=value.elements[:1] * len(slots)) if slots and value.elements else result


def fill_gradient(g: Backward, node: NodeOp, dy: SSAValue) -> Gradients:
    return [None, g.Sum(dy, g.Range(0, g.Rank(dy), 1))]


def fill_smt(dims: SymbolicTensor, value: SymbolicTensor) -> SymbolicTensor:
    require(value.rank <= 1, "expected a scalar")
    return filled(dims.sizes(), value.only_element())


define(
    "Fill",
    kernel=fill,
    exact=True,
    sized_by_values=True,
    shape=fill_shape,
    gradient=fill_gradient,
    smt=fill_smt,
    input_ranks={"dims": [1], "value": [0]},
)


def zeros_like(x: Any) -> Any:
    if isinstance(x, TensorList):
        return replace(x, items=tuple(None if item is None else zeros_like(item) for item in x.items))
    require(isinstance(x, np.ndarray), "cannot make zeros like a resource")
    return np.broadcast_to(zeros((), x.dtype), x.shape)


def zeros_like_shape(x: TensorInfo) -> TensorInfo:
    return TensorInfo(x.shape, handle=x.handle)


define(
    "ZerosLike",
    kernel=zeros_like,
    exact=True,
    takes_handles=True,
    shape=zeros_like_shape,
    gradient=no_gradient,
    smt=lambda x: filled(x.shape, constant(x.dtype, 0)),
)


def ones_like(x: Array) -> Array:
    return np.broadcast_to(np.ones((), x.dtype), x.shape)


define(
    "OnesLike",
    kernel=ones_like,
    types=NUMBERS | BOOL,
    exact=True,
    shape=like_first_input,
    gradient=no_gradient,
    smt=lambda x: filled(x.shape, constant(x.dtype, 1)),
)


def broadcast_to(x: Array, shape: Array) -> Array:
    return x if x.shape == tuple(sizes(shape)) else np.broadcast_to(x, sizes(shape))


def broadcast_to_shape(x: TensorInfo, shape: TensorInfo) -> SymbolicShape:
    target = shape.as_shape()
    if target is None or x.static_shape is None:
        return target
    fixed = tuple(None if dim == 1 else dim for dim in x.static_shape)
    return merge_shapes(target, (None,) * (len(target) - len(fixed)) + fixed)


def broadcast_to_gradient(g: Backward, node: NodeOp, dy: SSAValue) -> Gradients:
    return [g.unbroadcast([node.inputs[0], dy], [dy, dy])[0], None]


def broadcast_to_smt(x: SymbolicTensor, shape: SymbolicTensor) -> SymbolicTensor:
    target = shape.sizes()
    require(x.rank <= len(target), "the shape has too few axes")
    for old, new in zip(x.shape[::-1], target[::-1], strict=False):
        require_that(any_of([is_equal(old, new), is_equal(old, 1)]))
    return stretched(x, target)


define(
    "BroadcastTo",
    kernel=broadcast_to,
    exact=True,
    sized_by_values=True,
    shape=broadcast_to_shape,
    gradient=broadcast_to_gradient,
    smt=broadcast_to_smt,
)


def _counts_without_rounding(run: KernelRun) -> bool:
    return stays_on_grid(run, lambda: 2 * sum(float(np.abs(x).max()) for x in run.floats))


def range_of(start: Array, limit: Array, delta: Array) -> Array:
    first, last, step = (x.reshape(()) for x in (start, limit, delta))
    count = range_length(first, last, step)
    if start.dtype in INDICES:
        return first + np.arange(count, dtype=start.dtype) * step
    return arithmetic(lambda a, d: a + np.arange(count).astype(a.dtype) * d)(first, step)


def range_of_shape(start: TensorInfo, limit: TensorInfo, delta: TensorInfo) -> TensorInfo | PartialShape:
    first, last, step = start.integer, limit.integer, delta.integer
    if first is not None and last is not None and step is not None:
        result = TensorInfo((range_length(first, last, step),))
        return replace(result, elements=tuple(range(first, last, step))) if result.flat() else result
    if (first, step) == (0, 1):
        return (limit.as_size(),)
    constants = [x.constant.reshape(()) for x in (start, limit, delta) if x.constant is not None]
    return (range_length(*constants) if len(constants) == 3 else None,)


define(
    "Range",
    kernel=range_of,
    types=FLOATS | INDICES,
    exact_if=_counts_without_rounding,
    sized_by_values=True,
    shape=range_of_shape,
    gradient=no_gradient,
    input_ranks={"start": [0], "limit": [0], "delta": [0]},
)


@arithmetic
def lin_space(start: Array, stop: Array, num: Array) -> Array:
    require(scalar(num) > 0, "the count must be positive")
    return np.linspace(scalar(start), scalar(stop), scalar(num)).astype(start.dtype)


def lin_space_shape(start: TensorInfo, stop: TensorInfo, num: TensorInfo) -> SymbolicShape:
    return (num.as_size(),)


define("LinSpace", kernel=lin_space, types=WIDE_FLOATS, sized_by_values=True, shape=lin_space_shape)


def one_hot(indices: Array, depth: Array, on: Array, off: Array, *, axis: int = -1) -> Array:
    require(on.ndim == off.ndim == 0, "the on and off values must be scalars")
    require(scalar(depth) >= 0 and -1 <= axis <= indices.ndim, "the depth or the axis is out of range")
    return np.moveaxis(np.where(indices[..., None] == np.arange(scalar(depth)), on, off), -1, axis)


def one_hot_shape(indices: TensorInfo, depth: TensorInfo, *_: TensorInfo, axis: int = -1) -> SymbolicShape:
    if indices.shape is None:
        return None
    at = positive_axis(axis, len(indices.shape) + 1)
    return (*indices.shape[:at], depth.as_size(), *indices.shape[at:])


define("OneHot", kernel=one_hot, exact=True, sized_by_values=True, shape=one_hot_shape)


def uninitialized(shape: Array, *, dtype: DType) -> Array:
    """Zeros, also where TensorFlow leaves the memory as it finds it."""
    return zeros(sizes(shape), dtype.numpy)


define("Empty", kernel=uninitialized, exact=True, sized_by_values=True, shape=given_by_first_input)
