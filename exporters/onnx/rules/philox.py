"""TensorFlow's generator, Philox 4x32-10. Each word of 32 bits is held in a uint64. It converts no op itself."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from tfg_dialect.dtypes import DType
from tfg_dialect.exporters.onnx import building as ox
from tfg_dialect.exporters.onnx.rules.distributions import sampling_type
from tfg_dialect.exporters.onnx.values import Size, Value, op
from tfg_dialect.semantics.errors import require
from tfg_dialect.semantics.ops.kernel_support.philox import (
    FACTORS,
    KEY_STEPS,
    MANTISSA_BITS,
    SEEDING_KEY,
    Philox,
)

__all__ = ["Stream", "fractions_of", "interleaved", "joined", "samples_per_block"]

_LONG, _ROUNDS, _WORD_MASK = DType.UINT64, 10, 2**32 - 1


def _halves(x: Value) -> list[Value]:
    """The low and the high word of a 64-bit number."""
    return [x & _WORD_MASK, op.BitShift(x, 32, direction="RIGHT")]


def joined(low: Value, high: Value) -> Value:
    return low + high * 2**32


def interleaved(vectors: Sequence[Value], sizes: Sequence[Size]) -> Value:
    """The `vectors` take turns to fill a shape of these `sizes`."""
    samples = op.Reshape(ox.stack(vectors, 1), [-1])
    return ox.reshape(op.Slice(samples, [0], ox.vector([ox.product(sizes)])), sizes)


def samples_per_block(dtype: DType) -> int:
    return 2 if dtype.numpy.itemsize == 8 else 4


def fractions_of(words: Sequence[Value], dtype: DType) -> list[Value]:
    """The low bits become the mantissa of a number in [0, 1). A float64 takes two words."""
    numbers = map(joined, words[1::2], words[::2]) if dtype == DType.FLOAT64 else words
    steps = 2 ** MANTISSA_BITS.get(dtype, 52)
    return [ox.cast(number & steps - 1, sampling_type(dtype)) * (1 / steps) for number in numbers]


class Stream(NamedTuple):
    """A stream of blocks, each of four words. The key and the two halves of the counter are 64-bit scalars."""

    key: Value
    low: Value
    high: Value

    @staticmethod
    def of(*source: Value) -> Stream:
        """From a seed, or from a key, a counter and an algorithm."""
        if len(source) == 1:
            return Stream._from_seed(source[0])
        from tfg_dialect.semantics.ops.seeded_random import require_philox

        key, counter, algorithm = source
        require_philox(algorithm.constant())
        return Stream(ox.pick(key, 0), ox.pick(counter, 0), ox.pick(counter, 1))

    @staticmethod
    def _from_seed(seed: Value) -> Stream:
        require(seed.shape in ((2,), (None,)), "the seed must have two elements")
        zero = ox.constant(0, _LONG)
        if seed.known is not None:
            known = Philox.from_seed(seed.known)
            return Stream(ox.constant(known.key, _LONG), zero, ox.constant(known.counter >> 64, _LONG))
        counter = ox.cast(ox.cast(seed, DType.INT64), _LONG)
        seeding = Stream(ox.constant(SEEDING_KEY, _LONG), ox.pick(counter, 0), ox.pick(counter, 1))
        a, b, c, d = seeding.blocks_at(zero)
        return Stream(joined(a, b), zero, joined(c, d))

    def blocks_for(self, sizes: Sequence[Size], dtype: DType) -> Sequence[Value]:
        """As many as it takes to fill a shape with samples of `dtype`."""
        each = samples_per_block(dtype)
        return self.blocks_at(ox.arange((ox.product(sizes) + (each - 1)) // each, _LONG))

    def blocks_at(self, offsets: Value) -> Sequence[Value]:
        """The first word of each block, the second of each, and so on."""
        low = self.low + offsets
        high, key = self.high + ox.cast(low < self.low, _LONG), _halves(self.key)

        def mix(iteration: Value, a: Value, b: Value, c: Value, d: Value) -> list[Value]:
            turn = ox.cast(iteration, _LONG)
            keys = [(half + turn * step) & _WORD_MASK for half, step in zip(key, KEY_STEPS, strict=True)]
            first, second = _halves(a * FACTORS[0]), _halves(c * FACTORS[1])
            return [second[1] ^ b ^ keys[0], second[0], first[1] ^ d ^ keys[1], first[0]]

        return ox.loop(_ROUNDS, mix, [*_halves(low), *_halves(high)])
