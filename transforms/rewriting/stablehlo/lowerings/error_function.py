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
from tfg_dialect.transforms.rewriting.stablehlo.lowerings.numerics import in_float32, polynomial
from tfg_dialect.transforms.rewriting.stablehlo.table import lowering

__all__: list[str] = []

_KNEE = 3.0
"""Sizes from 0 to infinity are mapped to t = knee / (knee + size), in which erfc(size) * exp(size**2) is smooth."""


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
def _central_series(dtype: DType) -> list[float]:
    """The coefficients of erf(x) / x, in x**2, up to 1."""
    degree = 11 if dtype == DType.FLOAT64 else 6
    return _fitted(lambda square: math.erf(square**0.5) / square**0.5, degree, 0, 1)


def _tail(x: Value) -> Value:
    """Erfc of the size of `x`."""
    t = _KNEE / (_KNEE + hlo.abs(x))
    return polynomial(t - 0.5, _tail_series(x.dtype)) * t * hlo.exponential(-(x * x))


@lowering("Erfc")
@in_float32
def erfc(x: Value) -> Value:
    tail = _tail(x)
    return hlo.select(x < 0, 2 - tail, tail)


@lowering("Erf")
@in_float32
def erf(x: Value) -> Value:
    square, tail = x * x, _tail(x)
    central = x * polynomial(square, _central_series(x.dtype))
    return hlo.select(square < 1, central, hlo.select(x < 0, tail - 1, 1 - tail))
