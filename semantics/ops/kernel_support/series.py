"""Coefficients with which the exports build special functions from elementary ones. The constant term is first."""

from __future__ import annotations

import math
from collections.abc import Callable
from decimal import Decimal
from functools import cache

import numpy as np

from tfg_dialect.dtypes import DType

__all__ = [
    "DIGAMMA_SERIES",
    "KNEE",
    "LOG_GAMMA_SERIES",
    "central_series",
    "fitted",
    "recurrence_steps",
    "tail_series",
]

KNEE = 3.0
"""Sizes from 0 to infinity are mapped to t = knee / (knee + size), in which erfc(size) * exp(size**2) is smooth."""

_BERNOULLI = {2: 1 / 6, 4: -1 / 30, 6: 1 / 42, 8: -1 / 30, 10: 5 / 66, 12: -691 / 2730, 14: 7 / 6}
# Stirling's series, in 1 / z**2. See Abramowitz and Stegun, 6.1.40 and 6.3.18.
LOG_GAMMA_SERIES = [b / (n * (n - 1)) for n, b in _BERNOULLI.items()]
DIGAMMA_SERIES = [b / n for n, b in _BERNOULLI.items()]


def recurrence_steps(dtype: DType) -> int:
    """From where Stirling's series is accurate. More steps to get there would only add rounding errors."""
    return 9 if dtype == DType.FLOAT64 else 3


def fitted(function: Callable[[float], float], degree: int, low: float, high: float) -> list[float]:
    fit = np.polynomial.Chebyshev.interpolate(np.vectorize(function), degree, domain=[low, high])
    return fit.convert(kind=np.polynomial.Polynomial).coef.tolist()


@cache
def tail_series(dtype: DType) -> list[float]:
    """The coefficients of erfc(size) * exp(size**2) / t, in t - 1/2."""

    def scaled(centered: float) -> float:
        size = KNEE / (centered + 0.5) - KNEE
        return math.erfc(size) * float((Decimal(size) ** 2).exp()) / (centered + 0.5)

    degree, underflow = (21, 26.5) if dtype == DType.FLOAT64 else (8, 9.5)
    return fitted(scaled, degree, KNEE / (KNEE + underflow) - 0.5, 0.5)


@cache
def central_series() -> list[float]:
    """The coefficients of erf(x) / x, in x**2, up to 1."""
    return fitted(lambda square: math.erf(square**0.5) / square**0.5, 11, 0, 1)
