"""Quotients and remainders."""

from __future__ import annotations

import numpy as np
from xdsl.ir import SSAValue

from tfg_dialect.ir.node import NodeOp
from tfg_dialect.ir.tensor import Array
from tfg_dialect.semantics.errors import require
from tfg_dialect.semantics.ops.core.builders import Backward, Gradients, chain_rule, no_gradient
from tfg_dialect.semantics.ops.core.records import define
from tfg_dialect.semantics.ops.kernel_support.float_mode import arithmetic, unary, without_subnormals
from tfg_dialect.semantics.ops.kernel_support.type_sets import (
    INDICES,
    INEXACT,
    INTEGERS,
    NUMBERS,
    REALS,
    WIDE_FLOATS,
)
from tfg_dialect.semantics.ops.shape_support.common_rules import broadcasting, like_first_input
from tfg_dialect.semantics.ops.shape_support.dims import exact_quotient
from tfg_dialect.semantics.ops.shape_support.elements import on_elements
from tfg_dialect.semantics.ops.smt_support.elementwise import elementwise, smt_arithmetic
from tfg_dialect.semantics.ops.smt_support.floats import (
    in_float_mode,
    open_on_subnormals,
    truncated_remainder,
)
from tfg_dialect.semantics.ops.smt_support.scalars import Scalar, where
from tfg_dialect.semantics.ops.smt_support.unspecified import on_some_platforms, unspecified_where

__all__: list[str] = []


def _require_divisor(x: Array, y: Array) -> None:
    require(y.dtype not in INTEGERS or not x.size or y.all(), "integer division by zero")


@arithmetic
def divide(x: Array, y: Array) -> Array:
    if x.dtype not in INTEGERS:
        return x / y
    _require_divisor(x, y)
    return (x - np.fmod(x, y)) // y


def divide_gradient(g: Backward, node: NodeOp, dz: SSAValue) -> Gradients:
    (x, y), divide = node.inputs, getattr(g, node.op_type)
    return g.unbroadcast(node.inputs, [divide(dz, y), g.Mul(dz, divide(g.Neg(x), g.Square(y)))])


def _has_divisor(x: Scalar, y: Scalar) -> Scalar | bool:
    return y.dtype.is_floating or ~y.equals(0)


_quotient = in_float_mode(lambda x, y: x / y)
divide_smt = elementwise(_quotient, _has_divisor)


define(
    "Div",
    kernel=divide,
    types=NUMBERS,
    exact=True,
    shape=broadcasting,
    gradient=divide_gradient,
    smt=divide_smt,
)
define(
    "RealDiv",
    kernel=divide,
    types=INEXACT,
    exact=True,
    shape=broadcasting,
    gradient=divide_gradient,
    smt=divide_smt,
)


@arithmetic
def divide_no_nan(x: Array, y: Array) -> Array:
    return np.where(y == 0, 0, x / y)


define(
    "DivNoNan",
    kernel=divide_no_nan,
    types=INEXACT,
    exact=True,
    shape=broadcasting,
    gradient=divide_gradient,
    smt=smt_arithmetic(lambda x, y: where(y.equals(0), x.like(0), x / y)),
)


def truncate_divide(x: Array, y: Array) -> Array:
    return divide(x, y) if x.dtype in INTEGERS else np.trunc(divide(x, y))


define(
    "TruncateDiv",
    kernel=truncate_divide,
    types=REALS,
    exact=True,
    shape=broadcasting,
    gradient=no_gradient,
    smt=elementwise(lambda x, y: _quotient(x, y).trunc(), _has_divisor),
)


def floor_divide(x: Array, y: Array) -> Array:
    """For floats this floors the rounded quotient, where NumPy floors the true one."""
    _require_divisor(x, y)
    return x // y if x.dtype in INTEGERS else np.floor(divide(x, y))


def _was_rounded_up(rest: Scalar, y: Scalar) -> Scalar:
    """Whether the truncated quotient that leaves this remainder is more than the floored one."""
    return ~rest.equals(0) & ((rest < 0) ^ (y < 0))


def _floored_quotient(x: Scalar, y: Scalar) -> Scalar:
    if x.dtype.is_floating:
        return _quotient(x, y).floor()
    return where(_was_rounded_up(x % y, y), x / y - 1, x / y)


define(
    "FloorDiv",
    kernel=floor_divide,
    types=REALS,
    exact=True,
    shape=on_elements(lambda a, b: a // b if b else None, exact_quotient),
    gradient=no_gradient,
    smt=elementwise(_floored_quotient, _has_divisor),
)


@without_subnormals
def truncate_mod(x: Array, y: Array) -> Array:
    _require_divisor(x, y)
    return np.fmod(x, y)


define(
    "Mod",
    "TruncateMod",
    kernel=truncate_mod,
    types=INDICES | WIDE_FLOATS,
    exact=True,
    shape=broadcasting,
    smt=elementwise(open_on_subnormals("truncated remainder", truncated_remainder), _has_divisor),
)


@without_subnormals
@arithmetic
def floor_mod(x: Array, y: Array) -> Array:
    """A zero result has the sign of `x`, where NumPy's has that of `y`."""
    rest = truncate_mod(x, y)
    return np.where((rest != 0) & ((rest < 0) != (y < 0)), rest + y, rest)


@in_float_mode
def _floored_remainder(x: Scalar, y: Scalar) -> Scalar:
    rest = truncated_remainder(x, y)
    return where(_was_rounded_up(rest, y), rest + y, rest)


define(
    "FloorMod",
    kernel=floor_mod,
    types=REALS,
    exact=True,
    shape=on_elements(lambda a, b: a % b if b else None),
    smt=elementwise(open_on_subnormals("floored remainder", _floored_remainder), _has_divisor),
)


@smt_arithmetic
def reciprocal_smt(x: Scalar) -> Scalar:
    """TensorFlow may refine an estimate instead of dividing."""
    return unspecified_where(
        on_some_platforms("estimated reciprocal", x.dtype), "reciprocal", x.like(1) / x, x
    )


define(
    "Reciprocal",
    "Inv",
    kernel=unary(np.reciprocal),
    types=INEXACT,
    shape=like_first_input,
    gradient=chain_rule(lambda g, x, y, dy: g.Neg(g.Mul(dy, g.Square(y)))),
    smt=reciprocal_smt,
)
