"""Circular and hyperbolic functions, and their inverses."""

from __future__ import annotations

import numpy as np
from xdsl.ir import SSAValue

from tfg_dialect.ir.node import NodeOp
from tfg_dialect.semantics.ops.core.builders import Backward, Gradients, chain_rule
from tfg_dialect.semantics.ops.core.records import define
from tfg_dialect.semantics.ops.kernel_support.float_mode import binary, unary, without_subnormals
from tfg_dialect.semantics.ops.kernel_support.type_sets import FLOATS, INEXACT
from tfg_dialect.semantics.ops.shape_support.common_rules import broadcasting, like_first_input

__all__: list[str] = []

define(
    "Sin",
    kernel=unary(np.sin),
    types=INEXACT,
    shape=like_first_input,
    gradient=chain_rule(lambda g, x, y, dy: g.Mul(dy, g.Cos(x))),
)

define(
    "Cos",
    kernel=unary(np.cos),
    types=INEXACT,
    shape=like_first_input,
    gradient=chain_rule(lambda g, x, y, dy: g.Neg(g.Mul(dy, g.Sin(x)))),
)

define(
    "Tan",
    kernel=unary(np.tan),
    types=INEXACT,
    shape=like_first_input,
    gradient=chain_rule(lambda g, x, y, dy: g.RealDiv(dy, g.Square(g.Cos(x)))),
)

define(
    "Asin",
    kernel=unary(np.arcsin),
    types=INEXACT,
    shape=like_first_input,
    gradient=chain_rule(lambda g, x, y, dy: g.Mul(dy, g.Rsqrt(g.Sub(1, g.Square(x))))),
)

define(
    "Acos",
    kernel=unary(np.arccos),
    types=INEXACT,
    shape=like_first_input,
    gradient=chain_rule(lambda g, x, y, dy: g.Neg(g.Mul(dy, g.Rsqrt(g.Sub(1, g.Square(x)))))),
)

define(
    "Atan",
    kernel=unary(np.arctan),
    types=INEXACT,
    shape=like_first_input,
    gradient=chain_rule(lambda g, x, y, dy: g.RealDiv(dy, g.AddV2(1, g.Square(x)))),
)


def atan2_gradient(g: Backward, node: NodeOp, dz: SSAValue) -> Gradients:
    y, x = node.inputs
    scaled = g.RealDiv(dz, g.AddV2(g.Square(x), g.Square(y)))
    return g.unbroadcast(node.inputs, [g.Mul(x, scaled), g.Mul(g.Neg(y), scaled)])


define(
    "Atan2",
    kernel=without_subnormals(binary(np.arctan2)),
    types=FLOATS,
    shape=broadcasting,
    gradient=atan2_gradient,
)

define(
    "Sinh",
    kernel=unary(np.sinh),
    types=INEXACT,
    shape=like_first_input,
    gradient=chain_rule(lambda g, x, y, dy: g.Mul(dy, g.Cosh(x))),
)

define(
    "Cosh",
    kernel=unary(np.cosh),
    types=INEXACT,
    shape=like_first_input,
    gradient=chain_rule(lambda g, x, y, dy: g.Mul(dy, g.Sinh(x))),
)

define(
    "Tanh",
    kernel=unary(np.tanh),
    types=INEXACT,
    shape=like_first_input,
    gradient=chain_rule(lambda g, x, y, dy: g.Mul(dy, g.Sub(1, g.Square(y)))),
)

define(
    "Atanh",
    kernel=unary(np.arctanh),
    types=INEXACT,
    shape=like_first_input,
    gradient=chain_rule(lambda g, x, y, dy: g.RealDiv(dy, g.Sub(1, g.Square(x)))),
)

# The true gradients of these two divide. SymbolicGradient multiplies, and a pass must not change results.
define(
    "Asinh",
    kernel=unary(np.arcsinh),
    types=INEXACT,
    shape=like_first_input,
    gradient=chain_rule(lambda g, x, y, dy: g.Mul(dy, g.Cosh(y))),
)

define(
    "Acosh",
    kernel=unary(np.arccosh),
    types=INEXACT,
    shape=like_first_input,
    gradient=chain_rule(lambda g, x, y, dy: g.Mul(dy, g.Sinh(y))),
)
