"""Activation functions."""

from __future__ import annotations

import numpy as np
from xdsl.ir import SSAValue

from tfg_dialect.ir.node import NodeOp
from tfg_dialect.ir.tensor import Array
from tfg_dialect.semantics.ops.core.builders import Backward, Builder, Gradients, chain_rule
from tfg_dialect.semantics.ops.core.records import define
from tfg_dialect.semantics.ops.kernel_support.exactness import has_no_ties
from tfg_dialect.semantics.ops.kernel_support.float_mode import arithmetic, widen
from tfg_dialect.semantics.ops.kernel_support.selu import SELU_ALPHA, SELU_SCALE
from tfg_dialect.semantics.ops.kernel_support.type_sets import FLOATS, INEXACT, REALS
from tfg_dialect.semantics.ops.shape_support.common_rules import like_first_input
from tfg_dialect.semantics.ops.smt_support.elementwise import elementwise, smt_arithmetic
from tfg_dialect.semantics.ops.smt_support.floats import in_float_mode, larger, smaller, widened
from tfg_dialect.semantics.ops.smt_support.scalars import Scalar, constant, where

__all__: list[str] = []


def _clipped(x: Array, limit: float) -> Array:
    """Several times quicker than `np.maximum` with a scalar. Adding zero gives the same sign to a zero."""
    result = x.clip(0, limit)
    result += 0
    return result


@arithmetic
def relu(x: Array) -> Array:
    return _clipped(x, np.inf) if x.dtype.kind == "f" else np.maximum(x, 0)


# Not exact: the sign that TensorFlow gives to Relu(-0) depends on its place in the tensor.
define(
    "Relu",
    kernel=relu,
    types=REALS,
    exact_if=has_no_ties,
    shape=like_first_input,
    gradient=chain_rule(lambda g, x, y, dy: g.ReluGrad(dy, x)),
    smt=smt_arithmetic(lambda x: larger(x, 0, "relu")),
)


@arithmetic
def relu6(x: Array) -> Array:
    return _clipped(x, 6)


define(
    "Relu6",
    kernel=relu6,
    types=REALS,
    exact_if=has_no_ties,
    shape=like_first_input,
    gradient=chain_rule(lambda g, x, y, dy: g.Relu6Grad(dy, x)),
    smt=smt_arithmetic(lambda x: smaller(larger(x, 0, "relu6"), 6)),
)


def leaky_relu(x: Array, *, alpha: float = 0.2) -> Array:
    scaled = arithmetic(np.multiply)(x, np.array(alpha, np.float32).astype(x.dtype))
    return np.where(widen(x) > 0, x, scaled)


def leaky_relu_gradient(g: Backward, node: NodeOp, dy: SSAValue) -> Gradients:
    return [g.LeakyReluGrad(dy, *node.inputs, alpha=node.attr("alpha"))]


@elementwise
def leaky_relu_smt(x: Scalar, *, alpha: float) -> Scalar:
    scaled = in_float_mode(lambda a, b: a * b)(x, constant(x.dtype, np.float32(alpha)))
    return where(widened(x) > 0, x, scaled)


define(
    "LeakyRelu",
    kernel=leaky_relu,
    types=FLOATS,
    exact=True,
    shape=like_first_input,
    gradient=leaky_relu_gradient,
    smt=leaky_relu_smt,
)


@arithmetic
def elu(x: Array) -> Array:
    return np.where(x < 0, np.expm1(x), x)


define(
    "Elu",
    kernel=elu,
    types=FLOATS,
    shape=like_first_input,
    gradient=chain_rule(lambda g, x, y, dy: g.EluGrad(dy, y)),
)


@arithmetic
def selu(x: Array) -> Array:
    return SELU_SCALE * np.where(x < 0, SELU_ALPHA * np.expm1(x), x)


define(
    "Selu",
    kernel=selu,
    types=FLOATS,
    shape=like_first_input,
    gradient=chain_rule(lambda g, x, y, dy: g.SeluGrad(dy, y)),
)


@arithmetic
def sigmoid(x: Array) -> Array:
    return 1 / (1 + np.exp(-x))


define(
    "Sigmoid",
    kernel=sigmoid,
    types=INEXACT,
    shape=like_first_input,
    gradient=chain_rule(lambda g, x, y, dy: g.Mul(dy, g.Mul(y, g.Sub(1, y)))),
)


@arithmetic
def softplus(x: Array) -> Array:
    return np.logaddexp(x, 0)


define(
    "Softplus",
    kernel=softplus,
    types=FLOATS,
    shape=like_first_input,
    gradient=chain_rule(lambda g, x, y, dy: g.SoftplusGrad(dy, x)),
)


def softsign(g: Builder, x: SSAValue) -> SSAValue:
    return g.RealDiv(x, g.AddV2(g.Abs(x), 1))


define("Softsign", decomposition=softsign)
