"""Elementwise ops of one operand."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from tfg_dialect.semantics.kernels.float_mode import arithmetic, without_subnormals
from tfg_dialect.semantics.kernels.registry import kernel
from tfg_dialect.semantics.kernels.type_sets import (
    BOOL,
    FLOATS,
    INDICES,
    INEXACT,
    INTEGERS,
    NUMBERS,
    SIGNED,
    WIDE_FLOATS,
)
from tfg_dialect.semantics.kernels.values import Array

__all__: list[str] = []


def _elementwise(function: Callable[[Array], Any]) -> Callable[[Array], Array]:
    return arithmetic(lambda x: function(x))


for _name, _function in {
    "Exp": np.exp,
    "Expm1": np.expm1,
    "Log": np.log,
    "Log1p": np.log1p,
    "Sin": np.sin,
    "Cos": np.cos,
    "Tan": np.tan,
    "Asin": np.arcsin,
    "Acos": np.arccos,
    "Atan": np.arctan,
    "Sinh": np.sinh,
    "Cosh": np.cosh,
    "Tanh": np.tanh,
    "Asinh": np.arcsinh,
    "Acosh": np.arccosh,
    "Atanh": np.arctanh,
    "Sqrt": np.sqrt,
    "Rsqrt": lambda x: 1 / np.sqrt(x),
    "Reciprocal": np.reciprocal,
    "Inv": np.reciprocal,
}.items():
    kernel(_name, types=INEXACT)(_elementwise(_function))

kernel("Square", types=NUMBERS, exact=True)(_elementwise(np.square))
kernel("Floor", types=FLOATS, exact=True)(_elementwise(np.floor))
kernel("Ceil", types=FLOATS, exact=True)(_elementwise(np.ceil))
kernel("Rint", types=WIDE_FLOATS, exact=True)(_elementwise(np.rint))
kernel("Round", types=FLOATS | INDICES, exact=True)(_elementwise(np.round))
kernel("IsNan", types=FLOATS, exact=True)(_elementwise(np.isnan))
kernel("IsInf", types=FLOATS, exact=True)(_elementwise(np.isinf))
kernel("IsFinite", types=FLOATS, exact=True)(_elementwise(np.isfinite))
kernel("LogicalNot", types=BOOL, exact=True)(_elementwise(np.logical_not))
kernel("Invert", types=INTEGERS, exact=True)(_elementwise(np.invert))


@kernel("Neg", types=INEXACT | SIGNED, exact=True)
def negate(x: Array) -> Array:
    """Like Abs, it touches the sign bit only, so subnormals survive."""
    return -x


@kernel("Abs", types=FLOATS | SIGNED, exact=True)
def absolute(x: Array) -> Array:
    return np.abs(x)


@kernel("Sign", types=INEXACT | SIGNED, exact=True)
@without_subnormals
@arithmetic
def sign(x: Array) -> Array:
    return np.sign(x)
