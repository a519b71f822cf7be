"""Comparisons, logic, and the ops that choose between operands."""

from __future__ import annotations

import numpy as np
from xdsl.ir import SSAValue

from tfg_dialect.dtypes import DType
from tfg_dialect.ir.node import NodeOp
from tfg_dialect.ir.tensor import Array
from tfg_dialect.ir.types import dtype_of
from tfg_dialect.semantics.errors import require
from tfg_dialect.semantics.ops.core.builders import Backward, Gradients, no_gradient
from tfg_dialect.semantics.ops.core.records import define
from tfg_dialect.semantics.ops.kernel_support.exactness import has_no_ties
from tfg_dialect.semantics.ops.kernel_support.float_mode import arithmetic, binary, unary
from tfg_dialect.semantics.ops.kernel_support.operands import require_same_shape
from tfg_dialect.semantics.ops.kernel_support.type_sets import BOOL, COMMON, REALS, type_set
from tfg_dialect.semantics.ops.shape_support.common_rules import all_alike, broadcasting, like_first_input
from tfg_dialect.semantics.ops.shape_support.dims import (
    Symbol,
    SymbolicShape,
    broadcast,
    merge_dims,
    merge_shapes,
)
from tfg_dialect.semantics.ops.shape_support.elements import on_elements
from tfg_dialect.semantics.ops.shape_support.tensor_info import TensorInfo
from tfg_dialect.semantics.ops.smt_support.conditions import holds
from tfg_dialect.semantics.ops.smt_support.elementwise import (
    can_broadcast,
    elementwise,
    map_elements,
    smt_arithmetic,
)
from tfg_dialect.semantics.ops.smt_support.floats import larger, smaller
from tfg_dialect.semantics.ops.smt_support.scalars import constant, where
from tfg_dialect.semantics.ops.smt_support.tensors import SymbolicTensor, filled

__all__: list[str] = []

define(
    "Less",
    kernel=binary(np.less),
    types=REALS,
    exact=True,
    shape=broadcasting,
    gradient=no_gradient,
    smt=smt_arithmetic(lambda x, y: x < y),
)

define(
    "LessEqual",
    kernel=binary(np.less_equal),
    types=REALS,
    exact=True,
    shape=broadcasting,
    gradient=no_gradient,
    smt=smt_arithmetic(lambda x, y: x <= y),
)

define(
    "Greater",
    kernel=binary(np.greater),
    types=REALS,
    exact=True,
    shape=broadcasting,
    gradient=no_gradient,
    smt=smt_arithmetic(lambda x, y: x > y),
)

define(
    "GreaterEqual",
    kernel=binary(np.greater_equal),
    types=REALS,
    exact=True,
    shape=broadcasting,
    gradient=no_gradient,
    smt=smt_arithmetic(lambda x, y: x >= y),
)

define(
    "LogicalAnd",
    kernel=binary(np.logical_and),
    types=BOOL,
    exact=True,
    shape=broadcasting,
    gradient=no_gradient,
    smt=elementwise(lambda x, y: x & y),
)

define(
    "LogicalOr",
    kernel=binary(np.logical_or),
    types=BOOL,
    exact=True,
    shape=broadcasting,
    gradient=no_gradient,
    smt=elementwise(lambda x, y: x | y),
)


not_smt = elementwise(lambda x: ~x)


define(
    "LogicalNot",
    kernel=unary(np.logical_not),
    types=BOOL,
    exact=True,
    shape=like_first_input,
    gradient=no_gradient,
    smt=not_smt,
)


@arithmetic
def equal(x: Array, y: Array, *, incompatible_shape_error: bool = True) -> Array:
    try:
        return np.equal(x, y)
    except ValueError:
        if incompatible_shape_error:
            raise
        return np.array(False)


def equal_shape(x: TensorInfo, y: TensorInfo, *, incompatible_shape_error: bool = True) -> SymbolicShape:
    """Without the error, shapes that do not broadcast give a scalar."""
    if not incompatible_shape_error:
        pairs = zip((x.shape or ())[::-1], (y.shape or ())[::-1], strict=False)
        unequal = [(m, n) for m, n in pairs if m != n and 1 not in (m, n)]
        if unequal:
            return () if any(isinstance(m, int) and isinstance(n, int) for m, n in unequal) else None
    return broadcast(x.shape, y.shape)


_equal_elements = smt_arithmetic(lambda x, y: x.equals(y))


def equal_smt(x: SymbolicTensor, y: SymbolicTensor, *, incompatible_shape_error: bool) -> SymbolicTensor:
    if incompatible_shape_error or holds(can_broadcast(x.shape, y.shape)):
        return _equal_elements(x, y)
    return filled((), constant(DType.BOOL, False))


define(
    "Equal", kernel=equal, types=COMMON, exact=True, shape=equal_shape, gradient=no_gradient, smt=equal_smt
)


def not_equal(x: Array, y: Array, *, incompatible_shape_error: bool = True) -> Array:
    return ~equal(x, y, incompatible_shape_error=incompatible_shape_error)


def not_equal_smt(x: SymbolicTensor, y: SymbolicTensor, *, incompatible_shape_error: bool) -> SymbolicTensor:
    return not_smt(equal_smt(x, y, incompatible_shape_error=incompatible_shape_error))


define(
    "NotEqual",
    kernel=not_equal,
    types=COMMON,
    exact=True,
    shape=equal_shape,
    gradient=no_gradient,
    smt=not_equal_smt,
)

maximum = binary(np.maximum)


def extremum_gradient(g: Backward, node: NodeOp, dz: SSAValue) -> Gradients:
    """A tie goes to the first input."""
    wins = (g.GreaterEqual if node.op_type == "Maximum" else g.LessEqual)(*node.inputs)
    dx = g.Mul(dz, g.cast(wins, dtype_of(dz)))
    return g.unbroadcast(node.inputs, [dx, g.Sub(dz, dx)])


# Not exact: which of two zeros wins depends, in TensorFlow, on their place in the tensor.
define(
    "Maximum",
    kernel=maximum,
    types=REALS,
    exact_if=has_no_ties,
    shape=on_elements(max, lambda a, b: a if b in (a, 0) else b if a == 0 else Symbol()),
    gradient=extremum_gradient,
    smt=smt_arithmetic(lambda x, y: larger(x, y)),
)

minimum = binary(np.minimum)

define(
    "Minimum",
    kernel=minimum,
    types=REALS,
    exact_if=has_no_ties,
    shape=on_elements(min, lambda a, b: a if a == b else Symbol()),
    gradient=extremum_gradient,
    smt=smt_arithmetic(lambda x, y: smaller(x, y)),
)


def clip_by_value(x: Array, low: Array, high: Array) -> Array:
    require({low.shape, high.shape} <= {(), x.shape}, "a bound must be a scalar or have the input's shape")
    return maximum(minimum(x, high), low)


_clip_elements = smt_arithmetic(
    lambda x, low, high: larger(smaller(x, high, "clip above"), low, "clip below")
)


def clip_by_value_smt(x: SymbolicTensor, low: SymbolicTensor, high: SymbolicTensor) -> SymbolicTensor:
    for bound in (low, high):
        bound.require_shape(x.shape if bound.rank else ())
    return _clip_elements(x, low, high)


define(
    "ClipByValue",
    kernel=clip_by_value,
    types=REALS - type_set("uint32 uint64"),
    exact_if=has_no_ties,
    shape=like_first_input,
    smt=clip_by_value_smt,
)


def select(condition: Array, x: Array, y: Array) -> Array:
    """A vector condition picks whole rows."""
    require_same_shape(x, y)
    require(
        condition.shape in ((), x.shape[:1], x.shape), f"condition {condition.shape} does not fit {x.shape}"
    )
    if condition.ndim == 0:
        return x if condition else y
    return np.where(condition.reshape(condition.shape + (1,) * (x.ndim - condition.ndim)), x, y)


def select_shape(condition: TensorInfo, x: TensorInfo, y: TensorInfo) -> SymbolicShape:
    shape = all_alike(x, y)
    if condition.rank == 1 and shape:
        return (merge_dims(shape[0], *condition.dims(1)), *shape[1:])
    return merge_shapes(shape, condition.shape) if (condition.rank or 0) > 1 else shape


def select_gradient(g: Backward, node: NodeOp, dz: SSAValue) -> Gradients:
    condition, zeros = node.inputs[0], g.ZerosLike(dz)
    return [None, g.Select(condition, dz, zeros), g.Select(condition, zeros, dz)]


def select_smt(condition: SymbolicTensor, x: SymbolicTensor, y: SymbolicTensor) -> SymbolicTensor:
    y.require_shape(x.shape)
    condition.require_shape(x.shape[: condition.rank] if condition.rank < 2 else x.shape)
    if 0 < condition.rank < x.rank:
        condition = condition.moved(x.shape, lambda index: index[:1])
    return map_elements(where, [condition, x, y])


define("Select", kernel=select, exact=True, shape=select_shape, gradient=select_gradient, smt=select_smt)


def select_v2(condition: Array, x: Array, y: Array) -> Array:
    return np.where(condition, x, y)


def select_v2_gradient(g: Backward, node: NodeOp, dz: SSAValue) -> Gradients:
    (condition, x, y), zeros = node.inputs, g.ZerosLike(dz)
    shares = (x, g.SelectV2(condition, dz, zeros)), (y, g.SelectV2(condition, zeros, dz))
    return [None, *(g.unbroadcast([value, dz], [share, dz])[0] for value, share in shares)]


define(
    "SelectV2",
    kernel=select_v2,
    exact=True,
    shape=broadcasting,
    gradient=select_v2_gradient,
    smt=lambda condition, x, y: map_elements(where, [condition, x, y]),
)
