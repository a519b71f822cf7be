"""Ops that compute the gradient of an elementwise op in one step, such as ReluGrad."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from tfg_dialect.ir.tensor import Array
from tfg_dialect.semantics.errors import require
from tfg_dialect.semantics.ops.core.records import define
from tfg_dialect.semantics.ops.kernel_support.float_mode import arithmetic
from tfg_dialect.semantics.ops.kernel_support.operands import require_same_shape
from tfg_dialect.semantics.ops.kernel_support.selu import SELU_ALPHA, SELU_SCALE
from tfg_dialect.semantics.ops.kernel_support.type_sets import FLOATS, INEXACT, REALS
from tfg_dialect.semantics.ops.shape_support.common_rules import all_alike, like_first_input

__all__: list[str] = []


def _formula(formula: Callable[[Array, Array], Array]) -> Callable[[Array, Array], Array]:
    """The kernel of an op of two operands that does not broadcast them."""

    @arithmetic
    def gradient(first: Array, second: Array) -> Array:
        require_same_shape(first, second)
        return formula(first, second)

    return gradient


def _flat_formula(formula: Callable[[Array, Array], Array]) -> Callable[[Array, Array], Array]:
    """The kernel of an op whose operands need only have equally many elements."""

    @arithmetic
    def gradient(first: Array, second: Array) -> Array:
        require(first.size == second.size, f"the sizes of {first.shape} and {second.shape} differ")
        return formula(first, second.reshape(first.shape))

    return gradient


# These take the forward op's result, then the incoming gradient.
define(
    "TanhGrad", kernel=_flat_formula(lambda y, dy: dy * (1 - y * y)), types=INEXACT, shape=like_first_input
)

define(
    "SigmoidGrad", kernel=_flat_formula(lambda y, dy: dy * y * (1 - y)), types=INEXACT, shape=like_first_input
)
define(
    "SqrtGrad",
    kernel=_flat_formula(lambda y, dy: 0.5 * dy / np.conj(y)),
    types=INEXACT,
    shape=like_first_input,
)

define(
    "RsqrtGrad",
    kernel=_flat_formula(lambda y, dy: -0.5 * (dy * np.conj(y)) * np.conj(y * y)),
    types=INEXACT,
    shape=like_first_input,
)

define(
    "ReciprocalGrad",
    "InvGrad",
    kernel=_flat_formula(lambda y, dy: -dy * np.conj(y * y)),
    types=INEXACT,
    shape=like_first_input,
)

# These take the incoming gradient, then the forward op's input or result.
define("ReluGrad", kernel=_formula(lambda dy, x: dy * (x > 0)), types=REALS, exact=True, shape=all_alike)

define(
    "Relu6Grad",
    kernel=_formula(lambda dy, x: dy * ((x > 0) & (x < 6))),
    types=REALS,
    exact=True,
    shape=all_alike,
)

define(
    "EluGrad", kernel=_formula(lambda dy, y: np.where(y < 0, (y + 1) * dy, dy)), types=FLOATS, shape=all_alike
)

define(
    "SeluGrad",
    kernel=_formula(lambda dy, y: dy * np.where(y < 0, y + SELU_SCALE * SELU_ALPHA, SELU_SCALE)),
    types=FLOATS,
    shape=all_alike,
)

define("SoftplusGrad", kernel=_formula(lambda dy, x: dy / (1 + np.exp(-x))), types=FLOATS, shape=all_alike)
define(
    "SoftsignGrad",
    kernel=_formula(lambda dy, x: dy / np.square(1 + np.abs(x))),
    types=FLOATS,
    shape=all_alike,
)


def leaky_relu_gradient(dy: Array, x: Array, *, alpha: float) -> Array:
    return _formula(lambda dy, x: np.where(x > 0, dy, dy * alpha))(dy, x)


define("LeakyReluGrad", kernel=leaky_relu_gradient, types=FLOATS, shape=all_alike)
