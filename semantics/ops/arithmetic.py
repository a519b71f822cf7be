"""Sums, differences and products, element by element."""

from __future__ import annotations

import operator
from dataclasses import replace
from functools import reduce
from typing import Any

import numpy as np
from xdsl.ir import SSAValue

from tfg_dialect.dtypes import DType
from tfg_dialect.ir.node import NodeOp
from tfg_dialect.ir.tensor import Array
from tfg_dialect.semantics.ops.core.builders import Backward, Builder, Gradients, chain_rule, no_gradient
from tfg_dialect.semantics.ops.core.records import define
from tfg_dialect.semantics.ops.kernel_support.exactness import KernelRun, sums_without_rounding
from tfg_dialect.semantics.ops.kernel_support.float_mode import arithmetic, binary, unary, without_subnormals
from tfg_dialect.semantics.ops.kernel_support.operands import require_same_shape
from tfg_dialect.semantics.ops.kernel_support.type_sets import (
    FLOATS,
    INEXACT,
    NUMBERS,
    SIGNED,
    WIDE_FLOATS,
    type_set,
)
from tfg_dialect.semantics.ops.kernel_support.values import RuntimeValue, TensorList
from tfg_dialect.semantics.ops.shape_support.common_rules import all_alike, broadcasting, like_first_input
from tfg_dialect.semantics.ops.shape_support.dims import product, total
from tfg_dialect.semantics.ops.shape_support.elements import on_elements
from tfg_dialect.semantics.ops.shape_support.flop_rules import per_input_element
from tfg_dialect.semantics.ops.shape_support.lattice import join
from tfg_dialect.semantics.ops.shape_support.tensor_info import TensorInfo
from tfg_dialect.semantics.ops.smt_support.elementwise import elementwise, smt_arithmetic
from tfg_dialect.semantics.ops.smt_support.floats import is_flushed_away
from tfg_dialect.semantics.ops.smt_support.scalars import Scalar, where
from tfg_dialect.semantics.ops.smt_support.tensors import SymbolicTensor
from tfg_dialect.semantics.ops.smt_support.unspecified import on_some_platforms, uninterpreted

__all__ = ["add", "add_smt", "subtract"]

add = binary(np.add)
add_smt = smt_arithmetic(lambda x, y: x + y)


def add_gradient(g: Backward, node: NodeOp, dz: SSAValue) -> Gradients:
    return g.unbroadcast(node.inputs, [dz, dz])


define(
    "AddV2",
    kernel=add,
    types=NUMBERS,
    exact=True,
    shape=on_elements(operator.add, lambda a, b: total([a, b]), may_overflow=True),
    gradient=add_gradient,
    smt=add_smt,
)

define(
    "Add",
    kernel=add,
    types=INEXACT | SIGNED | type_set("uint8 string"),
    exact=True,
    shape=on_elements(operator.add, lambda a, b: total([a, b]), may_overflow=True),
    gradient=add_gradient,
    smt=add_smt,
)

subtract = binary(np.subtract)


def subtract_gradient(g: Backward, node: NodeOp, dz: SSAValue) -> Gradients:
    return g.unbroadcast(node.inputs, [dz, g.Neg(dz)])


define(
    "Sub",
    kernel=subtract,
    types=NUMBERS,
    exact=True,
    shape=on_elements(operator.sub, lambda a, b: 0 if a == b else a if b == 0 else None),
    gradient=subtract_gradient,
    smt=smt_arithmetic(lambda x, y: x - y),
)

multiply = binary(np.multiply)


def multiply_gradient(g: Backward, node: NodeOp, dz: SSAValue) -> Gradients:
    x, y = node.inputs
    return g.unbroadcast(node.inputs, [g.Mul(dz, y), g.Mul(x, dz)])


define(
    "Mul",
    kernel=multiply,
    types=NUMBERS,
    exact=True,
    shape=on_elements(operator.mul, lambda a, b: product([a, b]), may_overflow=True),
    gradient=multiply_gradient,
    smt=smt_arithmetic(lambda x, y: x * y),
)


@arithmetic
def multiply_no_nan(x: Array, y: Array) -> Array:
    return np.where(y == 0, 0, x * y)


def multiply_no_nan_gradient(g: Backward, node: NodeOp, dz: SSAValue) -> Gradients:
    x, y = node.inputs
    return g.unbroadcast(node.inputs, [g.MulNoNan(y, dz), g.MulNoNan(x, dz)])


define(
    "MulNoNan",
    kernel=multiply_no_nan,
    types=INEXACT,
    exact=True,
    shape=broadcasting,
    gradient=multiply_no_nan_gradient,
    smt=smt_arithmetic(lambda x, y: where(y.equals(0), x.like(0), x * y)),
)


def negate(x: Array) -> Array:
    """Like Abs, it touches the sign bit only, so subnormals survive."""
    return -x


define(
    "Neg",
    kernel=negate,
    types=INEXACT | SIGNED,
    exact=True,
    shape=like_first_input,
    gradient=chain_rule(lambda g, x, y, dy: g.Neg(dy)),
    smt=elementwise(lambda x: -x),
)


def absolute(x: Array) -> Array:
    return np.abs(x)


define(
    "Abs",
    kernel=absolute,
    types=FLOATS | SIGNED,
    exact=True,
    shape=like_first_input,
    gradient=chain_rule(lambda g, x, y, dy: g.Mul(dy, g.Sign(x))),
    smt=elementwise(lambda x: abs(x)),
)


@without_subnormals
@arithmetic
def sign(x: Array) -> Array:
    return np.sign(x)


@elementwise
def sign_smt(x: Scalar) -> Scalar:
    unit = where(x < 0, x.like(-1), x.like(1))
    if not x.dtype.is_floating:
        return where(x.equals(0), x, unit)
    # Depending on the platform, a subnormal gives 0, its own size, or 1 or -1.
    is_seen, is_kept = (on_some_platforms(f"sign {verb} subnormals", x.dtype) for verb in ("sees", "keeps"))
    of_subnormal = where(is_seen, unit, where(is_kept, abs(x), x.like(0)))
    return where(x.is_nan() | x.equals(0), abs(x), where(is_flushed_away(x), of_subnormal, unit))


define(
    "Sign",
    kernel=sign,
    types=INEXACT | SIGNED,
    exact=True,
    shape=like_first_input,
    gradient=no_gradient,
    smt=sign_smt,
)

define(
    "Square",
    kernel=unary(np.square),
    types=NUMBERS,
    exact=True,
    shape=like_first_input,
    gradient=chain_rule(lambda g, x, y, dy: g.Mul(dy, g.Mul(x, 2))),
    smt=smt_arithmetic(lambda x: x * x),
)


def squared_difference(g: Builder, x: SSAValue, y: SSAValue, *, T: DType) -> SSAValue:
    difference = g.Sub(x, y)
    return g.Mul(g.Conj(difference), difference) if T.is_complex else g.Square(difference)


define("SquaredDifference", decomposition=squared_difference)


def _adds_in_one_order(run: KernelRun) -> bool:
    return (len(run.inputs) <= 2 and run.result.dtype in WIDE_FLOATS) or sums_without_rounding(run)


def _add_alike(x: Any, y: Any) -> Any:
    """Gradients add tensor lists too. An item that is not set counts as zero."""
    if x is None or y is None:
        return y if x is None else x
    if isinstance(x, TensorList):
        return replace(x, items=tuple(_add_alike(a, b) for a, b in zip(x.items, y.items, strict=True)))
    require_same_shape(x, y)
    return add(x, y)


def add_n(*values: Any) -> RuntimeValue:
    return reduce(_add_alike, values)


def add_n_shape(*inputs: TensorInfo) -> TensorInfo:
    return TensorInfo(all_alike(*inputs), handle=reduce(join, inputs).handle)


def add_n_gradient(g: Backward, node: NodeOp, dy: SSAValue) -> Gradients:
    return [dy] * len(node.inputs)


@elementwise
def _sum_in_any_order(*terms: Scalar) -> Scalar:
    return uninterpreted("sum", terms[0].dtype, *terms)


def add_n_smt(*terms: SymbolicTensor) -> SymbolicTensor:
    """TensorFlow chooses the order, so a sum of three floats or more is left open."""
    for x in terms[1:]:
        x.require_shape(terms[0].shape)
    return _sum_in_any_order(*terms) if terms[2:] and terms[0].dtype.is_floating else reduce(add_smt, terms)


define(
    "AddN",
    kernel=add_n,
    types=NUMBERS,
    exact_if=_adds_in_one_order,
    takes_handles=True,
    shape=add_n_shape,
    gradient=add_n_gradient,
    flops=lambda node: per_input_element(len(node.inputs) - 1)(node),
    smt=add_n_smt,
)
