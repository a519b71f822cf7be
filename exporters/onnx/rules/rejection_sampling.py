"""Seeded random ops that draw until a sample is accepted. They give the numbers of TensorFlow's CPU kernels."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np

from tfg_dialect.dtypes import DType
from tfg_dialect.exporters.onnx import building as ox
from tfg_dialect.exporters.onnx.rules.distributions import sampling_type
from tfg_dialect.exporters.onnx.rules.elementary import is_finite
from tfg_dialect.exporters.onnx.rules.float_formulas import PRIMITIVES
from tfg_dialect.exporters.onnx.rules.philox import Stream, fractions_of, interleaved, samples_per_block
from tfg_dialect.exporters.onnx.rules.seeded_random import normals_of
from tfg_dialect.exporters.onnx.table import onnx_rule
from tfg_dialect.exporters.onnx.values import Value, op
from tfg_dialect.semantics.errors import Unsupported
from tfg_dialect.semantics.ops.export_support.formulas import gamma_attempt, gamma_scale
from tfg_dialect.semantics.ops.kernel_support.gamma_samples import BLOCKS_PER_GAMMA
from tfg_dialect.semantics.ops.kernel_support.philox import BLOCKS_RESERVED

__all__: list[str] = []


@onnx_rule("StatelessTruncatedNormal", "StatelessTruncatedNormalV2")
def truncated_normal(shape: Value, *source: Value, dtype: DType) -> Value:
    """Each group of samples takes the first that are within two deviations from blocks of its own."""
    stream, sizes, each = Stream.of(*source), ox.elements_of(shape), samples_per_block(dtype)
    groups = (ox.product(sizes) + (each - 1)) // each
    offsets = ox.arange(groups, DType.UINT64) * (each * BLOCKS_RESERVED)

    def try_block(attempt: Value, filled: Value, samples: Value) -> list[Value]:
        for candidate in normals_of(stream.blocks_at(offsets + ox.cast(attempt, DType.UINT64)), dtype):
            is_kept = op.Abs(candidate) < 2
            is_next = ox.equal(ox.unsqueeze(ox.arange(each), 1), filled)
            samples = ox.select(is_kept & is_next, candidate, samples)
            filled += ox.cast(is_kept, filled.dtype)
        return [filled, samples]

    start = [ox.full([groups], 0, DType.INT64), ox.full([each, groups], 0, sampling_type(dtype))]
    _, samples = ox.loop(None, try_block, start, condition=lambda filled, _: ox.any_of(filled < each, [0]))
    return ox.cast(interleaved([ox.pick(samples, place) for place in range(each)], sizes), dtype)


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
        pair = normals_of(self._stream.blocks_at(self._offsets), DType.FLOAT64)
        number, self._spare_normal = self._take(is_wanted, self._spare_normal, pair)
        return number

    def uniform(self, is_wanted: Value) -> Value:
        pair = fractions_of(self._stream.blocks_at(self._offsets), DType.FLOAT64)
        number, self._spare_uniform = self._take(is_wanted, self._spare_uniform, pair)
        return number

    def _take(self, is_wanted: Value, spare: Value, pair: Sequence[Value]) -> tuple[Value, Value]:
        """The number, and what is spare afterwards."""
        has_spare = is_finite(spare)
        self._offsets += ox.cast(is_wanted & ~has_spare, DType.UINT64)
        left = ox.select(has_spare, math.nan, pair[0])
        return ox.select(has_spare, spare, pair[1]), ox.select(is_wanted, left, spare)


def _draw_gamma(stream: Stream, alpha: Value) -> Value:
    """One sample for each element of a vector of float64s, by the method of Marsaglia and Tsang."""
    is_valid, is_exponential = is_finite(alpha) & (alpha > 0), ox.equal(alpha, 1)
    scale = gamma_scale(PRIMITIVES, alpha)

    def attempt(_: Value, is_pending: Value, samples: Value, *state: Value) -> list[Value]:
        draws = _Draws(stream, *state)
        updated = gamma_attempt(PRIMITIVES, scale, is_pending, samples, draws.normal, draws.uniform)
        return [*updated, *draws.state]

    nothing = ox.full(alpha.sizes, math.nan, alpha.dtype)
    offsets = ox.arange(alpha.size(0), DType.UINT64) * BLOCKS_PER_GAMMA
    start = [is_valid & ~is_exponential, nothing, offsets, nothing, nothing]
    _, samples, *state = ox.loop(None, attempt, start, condition=lambda pending, *_: ox.any_of(pending, [0]))
    u = _Draws(stream, *state).uniform(is_valid)
    samples = ox.select(alpha < 1, samples * op.Pow(u, 1 / alpha), samples)
    return ox.select(is_exponential, -op.Log(1 - u), samples)


@onnx_rule("StatelessRandomGammaV2", "StatelessRandomGammaV3")
def gamma(shape: Value, *operands: Value) -> Value:
    """An `alpha` that turns out not to be positive and finite gives NaN."""
    *source, alpha = operands
    if alpha.known is not None and not (np.isfinite(alpha.known) & (alpha.known > 0)).all():
        raise Unsupported("the shape of a gamma distribution must be positive and finite")
    sizes = ox.elements_of(shape)
    # The stream serves all samples of one parameter before those of the next.
    layout = [ox.product(alpha.sizes), ox.product(sizes[: len(sizes) - alpha.rank])]
    repeated = ox.broadcast_to(ox.reshape(ox.cast(alpha, DType.FLOAT64), [layout[0], 1]), layout)
    samples = ox.reshape(_draw_gamma(Stream.of(*source), ox.reshape(repeated, [-1])), layout)
    return ox.cast(ox.reshape(ox.transpose(samples, [1, 0]), sizes), alpha.dtype)
