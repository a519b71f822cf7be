"""Samples of Poisson distributions, from the words that TensorFlow takes."""

from __future__ import annotations

import math

import numpy as np

from tfg_dialect.ir.tensor import Array
from tfg_dialect.semantics.ops.kernel_support.limits import limit_elements
from tfg_dialect.semantics.ops.kernel_support.philox import Draws, Philox, fractions

__all__ = ["draw_poisson"]

_BLOCKS_RESERVED = 256
_LEAST_RATE_TO_REJECT = 10


def draw_poisson(stream: Philox, rates: Array) -> Array:
    """One sample for each element of a vector of finite float64s."""
    limit_elements([16 * rates.size])
    uniform = Draws(stream, np.arange(rates.size) * _BLOCKS_RESERVED, fractions)
    samples, is_low = np.zeros(rates.size), rates < _LEAST_RATE_TO_REJECT

    # Knuth's method counts the uniform numbers whose product stays above exp(-rate).
    pending, products = np.flatnonzero(is_low), np.ones(rates.size)
    while pending.size:
        products[pending] *= uniform.take(pending)
        pending = pending[products[pending] > np.exp(-rates[pending])]
        samples[pending] += 1

    pending = np.flatnonzero(~is_low)
    while pending.size:
        samples[pending], is_accepted = _propose(
            rates[pending], uniform.take(pending) - 0.5, uniform.take(pending)
        )
        pending = pending[~is_accepted]
    return samples


def _propose(rates: Array, u: Array, v: Array) -> tuple[Array, Array]:
    """One try of Hörmann's transformed rejection (PTRS), with his names: the counts, and which are accepted."""
    b = 0.931 + 2.53 * np.sqrt(rates)
    a = 0.02483 * b - 0.059
    margin = 0.5 - np.abs(u)
    counts = np.floor((2 * a / margin + b) * u + rates + 0.43)
    is_sure = (margin >= 0.07) & (v <= 0.9277 - 3.6224 / (b - 2))
    is_possible = (counts >= 0) & ((margin >= 0.013) | (v <= margin))
    log_factorials = np.array([*map(math.lgamma, np.maximum(counts, 0) + 1)])
    height = np.log(v * (1.1239 + 1.1328 / (b - 3.4)) / (a / margin**2 + b))
    return counts, is_sure | (is_possible & (height <= counts * np.log(rates) - rates - log_factorials))
