"""Powers, roots and logarithms."""

from __future__ import annotations

import numpy as np
from xdsl.ir import SSAValue

from tfg_dialect.ir.node import NodeOp
from tfg_dialect.ir.tensor import Array
from tfg_dialect.ir.types import dtype_of
from tfg_dialect.semantics.ops.core.builders import Backward, Builder, Gradients, chain_rule
from tfg_dialect.semantics.ops.core.records import define
from tfg_dialect.semantics.ops.kernel_support.exactness import is_correctly_rounded
from tfg_dialect.semantics.ops.kernel_support.float_mode import arithmetic, unary, without_subnormals
from tfg_dialect.semantics.ops.kernel_support.type_sets import INEXACT, SIGNED, WIDE_FLOATS
from tfg_dialect.semantics.ops.shape_support.common_rules import broadcasting, like_first_input
from tfg_dialect.semantics.ops.smt_support.elementwise import smt_arithmetic

__all__: list[str] = []

define(
    "Exp",
    kernel=unary(np.exp),
    types=INEXACT,
    shape=like_first_input,
    gradient=chain_rule(lambda g, x, y, dy: g.Mul(dy, y)),
)

define(
    "Expm1",
    kernel=unary(np.expm1),
    types=INEXACT,
    shape=like_first_input,
    gradient=chain_rule(lambda g, x, y, dy: g.Mul(dy, g.Exp(x))),
)

define(
    "Log",
    kernel=unary(np.log),
    types=INEXACT,
    shape=like_first_input,
    gradient=chain_rule(lambda g, x, y, dy: g.RealDiv(dy, x)),
)

define(
    "Log1p",
    kernel=unary(np.log1p),
    types=INEXACT,
    shape=like_first_input,
    gradient=chain_rule(lambda g, x, y, dy: g.RealDiv(dy, g.AddV2(1, x))),
)

define(
    "Sqrt",
    kernel=unary(np.sqrt),
    types=INEXACT,
    exact_if=is_correctly_rounded,
    shape=like_first_input,
    gradient=chain_rule(lambda g, x, y, dy: g.Mul(dy, g.RealDiv(0.5, y))),
    smt=smt_arithmetic(lambda x: x.sqrt()),
)

define(
    "Rsqrt",
    kernel=unary(lambda x: 1 / np.sqrt(x)),
    types=INEXACT,
    shape=like_first_input,
    gradient=chain_rule(lambda g, x, y, dy: g.Mul(dy, g.Mul(-0.5, g.RealDiv(y, x)))),
)


@without_subnormals
@arithmetic
def power(x: Array, y: Array) -> Array:
    if x.dtype in WIDE_FLOATS and y.size == 1 and y.item() == 0.5:
        # NumPy would take the square root, which differs at -0 and at minus infinity.
        return np.power(np.where(np.isinf(x) | (x == 0), np.abs(x), x), y)
    return np.power(x, y)


def power_gradient(g: Backward, node: NodeOp, dz: SSAValue) -> Gradients:
    x, y = node.inputs
    log = g.Select(g.Greater(x, 0), g.Log(x), g.ZerosLike(x))
    dx = g.Mul(g.Mul(dz, y), g.Pow(x, g.Sub(y, 1)))
    return g.unbroadcast(node.inputs, [dx, g.Mul(g.Mul(dz, node.outputs[0]), log)])


define("Pow", kernel=power, types=INEXACT | SIGNED, shape=broadcasting, gradient=power_gradient)


def _unless_zero(g: Builder, x: SSAValue, result: SSAValue) -> SSAValue:
    """Zero where `x` is, even if the result would be NaN there."""
    return g.SelectV2(g.Equal(x, 0), g.constant(0, dtype_of(x)), result)


def _is_nonzero(g: Backward, x: SSAValue) -> SSAValue:
    return g.cast(g.NotEqual(x, 0), dtype_of(x))


def xlogy_gradient(g: Backward, node: NodeOp, dz: SSAValue) -> Gradients:
    x, y = node.inputs
    return g.unbroadcast(node.inputs, [g.Mul(g.Xlogy(_is_nonzero(g, x), y), dz), g.Mul(g.Xdivy(x, y), dz)])


define(
    "Xlogy",
    decomposition=lambda g, x, y: _unless_zero(g, x, g.Mul(x, g.Log(y))),
    exact=False,
    gradient=xlogy_gradient,
)


def xlog1py_gradient(g: Backward, node: NodeOp, dz: SSAValue) -> Gradients:
    x, y = node.inputs
    slopes = [g.Xlog1py(_is_nonzero(g, x), y), g.Xdivy(x, g.AddV2(y, 1))]
    return g.unbroadcast(node.inputs, [g.Mul(slope, dz) for slope in slopes])


define(
    "Xlog1py",
    decomposition=lambda g, x, y: _unless_zero(g, x, g.Mul(x, g.Log1p(y))),
    exact=False,
    gradient=xlog1py_gradient,
)


def xdivy_gradient(g: Backward, node: NodeOp, dz: SSAValue) -> Gradients:
    x, y = node.inputs
    slopes = [g.Xdivy(_is_nonzero(g, x), y), g.Xdivy(x, g.Neg(g.Square(y)))]
    return g.unbroadcast(node.inputs, [g.Mul(slope, dz) for slope in slopes])


define(
    "Xdivy",
    decomposition=lambda g, x, y: _unless_zero(g, x, g.RealDiv(x, y)),
    exact=False,
    gradient=xdivy_gradient,
)
