"""Samples of gamma distributions by the method of Marsaglia and Tsang, from the words that TensorFlow takes."""

from __future__ import annotations

import numpy as np

from tfg_dialect.ir.tensor import Array
from tfg_dialect.semantics.ops.kernel_support.limits import limit_elements
from tfg_dialect.semantics.ops.kernel_support.philox import Draws, Philox, box_muller, fractions

__all__ = ["BLOCKS_PER_GAMMA", "draw_gamma"]

BLOCKS_PER_GAMMA = 256


def draw_gamma(stream: Philox, alpha: Array) -> Array:
    """One sample for each element of a vector of positive float64s."""
    limit_elements([16 * alpha.size])
    next_blocks = np.arange(alpha.size) * BLOCKS_PER_GAMMA  # Both distributions advance it.
    normal, uniform = Draws(stream, next_blocks, box_muller), Draws(stream, next_blocks, fractions)
    samples, is_done = np.zeros(alpha.size), alpha == 1
    samples[is_done] = -np.log1p(-uniform.take(np.flatnonzero(is_done)))
    scale = alpha + np.where(alpha < 1, 2 / 3, -1 / 3)
    while (pending := np.flatnonzero(~is_done)).size:
        x = normal.take(pending)
        cube = (1 + x / 3 / np.sqrt(scale[pending])) ** 3
        pending, x, cube = pending[cube > 0], x[cube > 0], cube[cube > 0]
        u = uniform.take(pending)
        is_accepted = (u < 1 - 0.0331 * x**4) | (
            np.log(u) < x * x / 2 + scale[pending] * (1 - cube + np.log(cube))
        )
        samples[pending], is_done[pending] = scale[pending] * cube, is_accepted
    small = np.flatnonzero(alpha < 1)
    samples[small] *= uniform.take(small) ** (1 / alpha[small])
    return samples
