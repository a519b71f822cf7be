"""Seeded random ops that draw until a sample is accepted. They give the numbers of TensorFlow's CPU kernels."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np

from tfg_dialect.dtypes import DType
from tfg_dialect.semantics.errors import Unsupported, require
from tfg_dialect.semantics.ops.export_support.formulas import gamma_attempt, gamma_scale
from tfg_dialect.semantics.ops.kernel_support.gamma_samples import BLOCKS_PER_GAMMA
from tfg_dialect.semantics.ops.kernel_support.philox import BLOCKS_RESERVED
from tfg_dialect.stablehlo import building as hlo
from tfg_dialect.stablehlo.base import StaticType
from tfg_dialect.stablehlo.values import Value
from tfg_dialect.transforms.rewriting.stablehlo.lowerings.numerics import PRIMITIVES, is_nan
from tfg_dialect.transforms.rewriting.stablehlo.lowerings.seeded_random import (
    Stream,
    box_muller,
    fractions_of,
)
from tfg_dialect.transforms.rewriting.stablehlo.table import lowering

__all__: list[str] = []


def _any(flags: Value) -> Value:
    return hlo.reduce(flags, range(flags.rank), hlo.or_, False)


@lowering("StatelessTruncatedNormal", "StatelessTruncatedNormalV2")
def truncated_normal(_shape: Value, *source: Value, result: StaticType) -> Value:
    """Each group of samples takes the first that are within two deviations from blocks of its own."""
    wide, size = (DType.FLOAT64, 2) if result.dtype == DType.FLOAT64 else (DType.FLOAT32, 4)
    stream, count = Stream.of(*source), math.prod(result.shape)
    groups = -(-count // size)

    def try_block(filled: Value, offsets: Value, samples: Value) -> list[Value]:
        for candidate in box_muller(fractions_of(stream.blocks_at(offsets), wide)):
            is_kept = hlo.abs(candidate) < 2
            samples = hlo.select(is_kept & hlo.equal(hlo.iota(samples.shape, 1), filled), candidate, samples)
            filled += hlo.convert(is_kept, filled.dtype)
        return [filled, offsets + 1, samples]

    offsets = hlo.iota((groups, 1), 0, DType.UINT64) * (size * BLOCKS_RESERVED)
    start = [hlo.full((groups, 1), 0, DType.INT32), offsets, hlo.full((groups, size), 0, wide)]
    *_, samples = hlo.while_loop(lambda filled, *_: _any(filled < size), try_block, start)
    return hlo.reshape(hlo.convert(hlo.reshape(samples, [-1])[:count], result.dtype), result.shape)


class _Draws:
    """For each sample, its next block and the numbers left over from earlier ones, or NaN.

    A block gives two numbers of one distribution, of which the second is used first.
    """

    def __init__(self, stream: Stream, offsets: Value, spare_normal: Value, spare_uniform: Value) -> None:
        self._stream, self._offsets = stream, offsets
        self._spare_normal, self._spare_uniform = spare_normal, spare_uniform

    @property
    def state(self) -> list[Value]:
        return [self._offsets, self._spare_normal, self._spare_uniform]

    def normal(self, is_wanted: Value) -> Value:
        number, self._spare_normal = self._take(is_wanted, self._spare_normal, box_muller(self._fractions()))
        return number

    def uniform(self, is_wanted: Value) -> Value:
        number, self._spare_uniform = self._take(is_wanted, self._spare_uniform, self._fractions())
        return number

    def _fractions(self) -> list[Value]:
        return fractions_of(self._stream.blocks_at(self._offsets), DType.FLOAT64)

    def _take(self, is_wanted: Value, spare: Value, pair: Sequence[Value]) -> tuple[Value, Value]:
        """The number, and what is spare afterwards."""
        is_lacking = is_nan(spare)
        self._offsets += hlo.convert(is_wanted & is_lacking, DType.UINT64)
        left = hlo.select(is_lacking, pair[0], math.nan)
        return hlo.select(is_lacking, pair[1], spare), hlo.select(is_wanted, left, spare)


def _draw_gamma(stream: Stream, alpha: Value) -> Value:
    """One sample for each element of a vector of float64s, by the method of Marsaglia and Tsang."""
    is_valid, is_exponential = hlo.is_finite(alpha) & (alpha > 0), hlo.equal(alpha, 1)
    scale = gamma_scale(PRIMITIVES, alpha)

    def attempt(is_pending: Value, samples: Value, *state: Value) -> list[Value]:
        draws = _Draws(stream, *state)
        updated = gamma_attempt(PRIMITIVES, scale, is_pending, samples, draws.normal, draws.uniform)
        return [*updated, *draws.state]

    nothing = hlo.full(alpha.shape, math.nan, alpha.dtype)
    offsets = hlo.iota(alpha.shape, 0, DType.UINT64) * BLOCKS_PER_GAMMA
    start = [is_valid & ~is_exponential, nothing, offsets, nothing, nothing]
    _, samples, *state = hlo.while_loop(lambda is_pending, *_: _any(is_pending), attempt, start)
    u = _Draws(stream, *state).uniform(is_valid)
    samples = hlo.select(alpha < 1, samples * hlo.power(u, 1 / alpha), samples)
    return hlo.select(is_exponential, -hlo.log_plus_one(-u), samples)


@lowering("StatelessRandomGammaV2", "StatelessRandomGammaV3")
def gamma(_shape: Value, *operands: Value, result: StaticType) -> Value:
    """An `alpha` that turns out not to be positive and finite gives NaN."""
    *source, alpha = operands
    if alpha.known is not None and not (np.isfinite(alpha.known) & (alpha.known > 0)).all():
        raise Unsupported("the shape of a gamma distribution must be positive and finite")
    require(
        result.shape[result.rank - alpha.rank :] == alpha.shape, f"the shape does not end in {alpha.shape}"
    )
    # The stream serves all samples of one parameter before those of the next.
    layout = alpha.size, math.prod(result.shape) // alpha.size
    repeated = hlo.broadcast_to(hlo.reshape(hlo.convert(alpha, DType.FLOAT64), (-1, 1)), layout)
    samples = hlo.reshape(_draw_gamma(Stream.of(*source), hlo.reshape(repeated, [-1])), layout)
    return hlo.reshape(hlo.convert(hlo.transpose(samples, (1, 0)), result.dtype), result.shape)
