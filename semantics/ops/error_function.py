"""Erf and Erfc, which NumPy lacks."""

from __future__ import annotations

import math
from functools import cache

import numpy as np
from xdsl.ir import SSAValue

from tfg_dialect.ir.tensor import Array
from tfg_dialect.semantics.ops.core.builders import Backward, chain_rule
from tfg_dialect.semantics.ops.core.records import define
from tfg_dialect.semantics.ops.kernel_support.float_mode import arithmetic
from tfg_dialect.semantics.ops.kernel_support.type_sets import FLOATS
from tfg_dialect.semantics.ops.shape_support.common_rules import like_first_input

__all__: list[str] = []

# Beyond this, erfc is zero in float32.
_ERFC_LIMIT = 11.0


@cache
def _erfc_series() -> list[np.float32]:
    """log(erfc(x) / t) + x**2 is smooth in t = 2 / (2 + x). These are its coefficients in 2t - 1, highest first."""

    def residue(t: Array) -> Array:
        x = 2 / t - 2
        return np.log(np.vectorize(math.erfc)(x) / t) + x * x

    fit = np.polynomial.Chebyshev.interpolate(residue, 10, domain=[2 / (2 + _ERFC_LIMIT), 1])
    return [*fit.convert(kind=np.polynomial.Polynomial, domain=[0, 1]).coef.astype(np.float32)[::-1]]


def _erfc_of_float32(x: Array) -> Array:
    """Calling `math.erfc` for each element is too slow for a GELU."""
    size = np.abs(x).clip(0, _ERFC_LIMIT)
    t = 2 / (2 + size)
    centered, (highest, *lower) = 2 * t - 1, _erfc_series()
    series = np.full_like(t, highest)
    for coefficient in lower:
        series *= centered
        series += coefficient
    # The square of a number with few bits is exact. The rounding of the whole square would spoil the tail.
    coarse = np.rint(size * 256) / 256
    tail = t * np.exp(series - (size - coarse) * (size + coarse)) * np.exp(-coarse * coarse)
    return np.abs(np.float32(2) * (x < 0) - tail)


@arithmetic
def erfc(x: Array) -> Array:
    if x.dtype == np.float64:
        return np.vectorize(math.erfc, [np.float64])(x)
    return _erfc_of_float32(x).astype(x.dtype)


def _slope_of_erf(g: Backward, x: SSAValue) -> SSAValue:
    return g.Mul(g.Exp(g.Neg(g.Square(x))), 2 / math.sqrt(math.pi))


define(
    "Erfc",
    kernel=erfc,
    types=FLOATS,
    shape=like_first_input,
    gradient=chain_rule(lambda g, x, y, dy: g.Mul(g.Neg(dy), _slope_of_erf(g, x))),
)


@arithmetic
def erf(x: Array) -> Array:
    if x.dtype == np.float64:
        return np.vectorize(math.erf, [np.float64])(x)
    # Near zero, 1 - erfc cancels; there the Taylor series is short.
    series = 2 / math.sqrt(math.pi) * x * (1 - x**2 / 3 + x**4 / 10)
    return np.where(np.abs(x) < 0.1, series, 1 - _erfc_of_float32(x)).astype(x.dtype)


define(
    "Erf",
    kernel=erf,
    types=FLOATS,
    shape=like_first_input,
    gradient=chain_rule(lambda g, x, y, dy: g.Mul(dy, _slope_of_erf(g, x))),
)
