"""Erf and Erfc, from polynomials that are fitted to Python's functions on first use."""

from __future__ import annotations

import math
from collections.abc import Callable
from decimal import Decimal
from functools import cache

import numpy as np

from tfg_dialect.dtypes import DType
from tfg_dialect.stablehlo import building as hlo
from tfg_dialect.stablehlo.values import Value
from tfg_dialect.transforms.rewriting.stablehlo.lowerings.numerics import in_float32, polynomial, with_sign_of
from tfg_dialect.transforms.rewriting.stablehlo.table import lowering

__all__: list[str] = []

_KNEE = 3.0
"""Sizes from 0 to infinity are mapped to t = knee / (knee + size), in which erfc(size) * exp(size**2) is smooth."""
_SATURATED = 3.92
"""From here on, erf is 1 in float32."""


def _fitted(function: Callable[[float], float], degree: int, low: float, high: float) -> list[float]:
    fit = np.polynomial.Chebyshev.interpolate(np.vectorize(function), degree, domain=[low, high])
    return fit.convert(kind=np.polynomial.Polynomial).coef.tolist()


@cache
def _tail_series(dtype: DType) -> list[float]:
    """The coefficients of erfc(size) * exp(size**2) / t, in t - 1/2."""

    def scaled(centered: float) -> float:
        size = _KNEE / (centered + 0.5) - _KNEE
        return math.erfc(size) * float((Decimal(size) ** 2).exp()) / (centered + 0.5)

    degree, underflow = (21, 26.5) if dtype == DType.FLOAT64 else (8, 9.5)
    return _fitted(scaled, degree, _KNEE / (_KNEE + underflow) - 0.5, 0.5)


@cache
def _central_series() -> list[float]:
    """The coefficients of erf(x) / x, in x**2, up to 1."""
    return _fitted(lambda square: math.erf(square**0.5) / square**0.5, 11, 0, 1)


def _tail(x: Value) -> Value:
    """Erfc of the size of `x`."""
    t = _KNEE / (_KNEE + hlo.abs(x))
    return polynomial(t - 0.5, _tail_series(x.dtype)) * t * hlo.exponential(-(x * x))


@lowering("Erfc")
@in_float32
def erfc(x: Value) -> Value:
    tail = _tail(x)
    return hlo.select(x < 0, 2 - tail, tail)


@cache
def _whole_series() -> list[float]:
    """The coefficients of erf(x) / x up to where float32 saturates, in 12 / (12 + x**2) - 1/2."""

    def quotient(centered: float) -> float:
        x = math.sqrt(12 / (centered + 0.5) - 12)
        return math.erf(x) / x

    return _fitted(quotient, 9, 12 / (12 + _SATURATED**2) - 0.5, 0.5)


@lowering("Erf")
@in_float32
def erf(x: Value) -> Value:
    square = x * x
    if x.dtype == DType.FLOAT32:  # One formula without an exponential is accurate enough, and twice as quick.
        moderate = hlo.clamp(-1, x * polynomial(12 / (12 + square) - 0.5, _whole_series()), 1)
        return hlo.select(square < _SATURATED**2, moderate, hlo.sign(x))
    central = x * polynomial(square, _central_series())
    return hlo.select(square < 1, central, with_sign_of(x, 1 - _tail(x)))
