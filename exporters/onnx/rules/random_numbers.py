"""Stateful random ops. They have TensorFlow's distributions, but not its numbers."""

from __future__ import annotations

import math
import random
from collections.abc import Sequence
from typing import Any

from tfg_dialect.dtypes import DType
from tfg_dialect.exporters.onnx import building as ox
from tfg_dialect.exporters.onnx.rules.distributions import box_muller, draw_classes, sampling_type, within
from tfg_dialect.exporters.onnx.rules.ranking import extremes
from tfg_dialect.exporters.onnx.rules.special_functions import erfinv
from tfg_dialect.exporters.onnx.schemas import element_type_number
from tfg_dialect.exporters.onnx.table import onnx_rule
from tfg_dialect.exporters.onnx.values import Size, Value, current_scope, op
from tfg_dialect.semantics.ops.kernel_support.philox import MANTISSA_BITS

__all__: list[str] = []

_SEEDS = range(1, 2**24)
"""ONNX states a seed as a float32, which holds these exactly."""


def _unused_seed(seeds: tuple[int, int]) -> float:
    """They are scattered, since ONNX Runtime's generator gives related numbers for related seeds."""
    used: set[int] = current_scope().made.maps[-1].setdefault(_unused_seed, set[int]())
    generator = random.Random(f"{seeds} {len(used)}")
    while (seed := _SEEDS[int(generator.random() * len(_SEEDS))]) in used:
        continue
    used.add(seed)
    return float(seed)


def _fractions(sizes: Sequence[Size], dtype: DType, seeds: tuple[int, int]) -> Value:
    """In [0, 1), on a grid that the type holds exactly, also after adding 1, so that nothing rounds up to 1."""

    def draw(**attrs: Any) -> Value:
        number = element_type_number(sampling_type(dtype))
        return op.RandomUniformLike(ox.full(sizes, 0, DType.UINT8), dtype=number, **attrs)

    samples, steps = draw(seed=_unused_seed(seeds)), 2.0 ** MANTISSA_BITS.get(dtype, 52)
    if not any(seeds):
        # Only a node without a seed differs between sessions. Alone, it may repeat one in another branch or loop.
        samples += draw()
    return ox.cast(op.Floor((samples - op.Floor(samples)) * steps) / steps, dtype)


@onnx_rule("RandomUniform")
def uniform(shape: Value, *, dtype: DType, seed: int, seed2: int) -> Value:
    return _fractions(ox.elements_of(shape), dtype, (seed, seed2))


@onnx_rule("RandomStandardNormal")
def normal(shape: Value, *, dtype: DType, seed: int, seed2: int) -> Value:
    size, turn = (uniform(shape, dtype=sampling_type(dtype), seed=seed, seed2=seed2) for _ in range(2))
    return ox.cast(box_muller(size, turn)[0], dtype)


@onnx_rule("TruncatedNormal")
def truncated_normal(shape: Value, *, dtype: DType, seed: int, seed2: int) -> Value:
    """By the inverse of the distribution function. Rounding must not reach the bound of two deviations."""
    fractions, bound = uniform(shape, dtype=sampling_type(dtype), seed=seed, seed2=seed2), 2 - 2.0**-23
    samples = erfinv((2 * fractions - 1) * math.erf(math.sqrt(2))) * math.sqrt(2)
    return ox.cast(op.Clip(samples, -bound, bound), dtype)


@onnx_rule("RandomUniformInt")
def uniform_int(shape: Value, low: Value, high: Value, *, seed: int, seed2: int) -> Value:
    def word() -> Value:
        return ox.cast(uniform(shape, dtype=DType.FLOAT64, seed=seed, seed2=seed2) * 2**32, DType.UINT64)

    return within(word() if low.dtype.numpy.itemsize <= 4 else word() * 2**32 + word(), low, high)


@onnx_rule("Multinomial")
def multinomial(
    logits: Value, count: Value, *, seed: int, seed2: int, output_dtype: DType = DType.INT64
) -> Value:
    """ONNX's Multinomial takes only a constant count."""
    fractions = _fractions([logits.size(0), *ox.elements_of(count)], DType.FLOAT64, (seed, seed2))
    return ox.cast(draw_classes(logits, fractions), output_dtype)


@onnx_rule("RandomShuffle")
def shuffle(x: Value, *, seed: int, seed2: int) -> Value:
    if not x.rank:
        return x
    keys = _fractions([x.size(0)], DType.FLOAT64, (seed, seed2))
    return op.Gather(x, extremes(keys, x.size(0), largest=True)[1])
