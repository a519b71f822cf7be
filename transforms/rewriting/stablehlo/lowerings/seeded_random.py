"""Random ops that are functions of a seed. They give the numbers of TensorFlow's CPU kernels."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import NamedTuple

from tfg_dialect.dtypes import DType
from tfg_dialect.semantics.errors import require
from tfg_dialect.semantics.ops.kernel_support.philox import FACTORS, KEY_STEPS, MANTISSA_BITS, SEEDING_KEY
from tfg_dialect.semantics.ops.seeded_random import PHILOX, require_philox
from tfg_dialect.stablehlo import building as hlo
from tfg_dialect.stablehlo.base import StaticType
from tfg_dialect.stablehlo.values import Value
from tfg_dialect.transforms.rewriting.stablehlo.table import lowering

__all__ = ["Stream", "box_muller", "fractions_of"]

_WORD, _LONG = DType.UINT32, DType.UINT64


def _halves(x: Value) -> list[Value]:
    """The low and the high word of a 64-bit number."""
    return [hlo.convert(x, _WORD), hlo.convert(hlo.shift_right_logical(x, 32), _WORD)]


def _joined(low: Value, high: Value) -> Value:
    return hlo.convert(low, _LONG) | hlo.shift_left(hlo.convert(high, _LONG), 32)


def _interleaved(vectors: Sequence[Value]) -> Value:
    return hlo.reshape(hlo.concatenate([vector[:, None] for vector in vectors], 1), [-1])


def fractions_of(words: Sequence[Value], dtype: DType) -> list[Value]:
    """The low bits become the mantissa of a number in [0, 1). A float64 takes two words."""
    if dtype == DType.FLOAT64:
        longs = map(_joined, words[1::2], words[::2])
        return [hlo.convert(long & 2**52 - 1, dtype) * 2.0**-52 for long in longs]
    steps = 2 ** MANTISSA_BITS[dtype]
    return [hlo.convert(hlo.convert(word & steps - 1, DType.FLOAT32) * (1 / steps), dtype) for word in words]


def box_muller(fractions: Sequence[Value]) -> list[Value]:
    """The method of Box and Muller, which makes two normal samples of each two fractions."""
    samples: list[Value] = []
    for size, turn in zip(fractions[::2], fractions[1::2], strict=True):
        radius, angle = hlo.sqrt(-2 * hlo.log(hlo.maximum(size, 1e-7))), math.tau * turn
        samples += [hlo.sine(angle) * radius, hlo.cosine(angle) * radius]
    return samples


class Stream(NamedTuple):
    """A stream of blocks, each of four words. The key and the two halves of the counter are 64-bit scalars."""

    key: Value
    low: Value
    high: Value

    @staticmethod
    def of(*source: Value) -> Stream:
        """From a seed, or from a key, a counter and an algorithm."""
        if len(source) == 1:
            require(source[0].shape == (2,), "the seed must have two elements")
            seed = hlo.convert(hlo.convert(source[0], DType.INT64), _LONG)
            a, b, c, d = Stream(hlo.constant(SEEDING_KEY, _LONG), seed[0], seed[1]).blocks(1)
            return Stream(_joined(a, b)[0], hlo.constant(0, _LONG), _joined(c, d)[0])
        key, counter, algorithm = source
        require_philox(algorithm.constant())
        require(key.size == 1 and counter.size >= 2, "it needs a key of one number, and a counter of two")
        return Stream(key[0], counter[0], counter[1])

    def blocks(self, count: int) -> list[Value]:
        return self.blocks_at(hlo.iota([count], dtype=_LONG))

    def blocks_at(self, offsets: Value) -> list[Value]:
        """The first word of each block, the second of each, and so on."""
        low = self.low + offsets
        high = self.high + hlo.convert(low < self.low, _LONG)
        (a, b), (c, d), keys = _halves(low), _halves(high), _halves(self.key)
        for _ in range(10):
            first, second = (_halves(hlo.convert(x, _LONG) * y) for x, y in zip((a, c), FACTORS, strict=True))
            a, b, c, d = second[1] ^ b ^ keys[0], second[0], first[1] ^ d ^ keys[1], first[0]
            keys = [key + step for key, step in zip(keys, KEY_STEPS, strict=True)]
        return [a, b, c, d]

    def words(self, count: int) -> Value:
        return _interleaved(self.blocks(-(-count // 4)))[:count]

    def integers(self, count: int, dtype: DType) -> Value:
        """Unsigned ones, with at least as many bits as `dtype`."""
        if dtype.numpy.itemsize <= 4:
            return self.words(count)
        words = self.words(2 * count)
        return _joined(words[::2], words[1::2])

    def fractions(self, count: int, dtype: DType) -> Value:
        if dtype == DType.FLOAT64:
            words = self.words(2 * count)
            return fractions_of([words[::2], words[1::2]], dtype)[0]
        return fractions_of([self.words(count)], dtype)[0]


@lowering("StatelessRandomGetAlg")
def algorithm() -> Value:
    return hlo.constant(PHILOX, DType.INT32)


@lowering("StatelessRandomGetKeyCounter")
def key_and_counter(seed: Value) -> list[Value]:
    key, low, high = Stream.of(seed)
    return [key[None], hlo.concatenate([low[None], high[None]], 0)]


@lowering("StatelessRandomGetKeyCounterAlg")
def key_counter_and_algorithm(seed: Value) -> list[Value]:
    return [*key_and_counter(seed), algorithm()]


@lowering("StatelessRandomUniform", "StatelessRandomUniformV2")
def uniform(_shape: Value, *source: Value, result: StaticType) -> Value:
    return hlo.reshape(Stream.of(*source).fractions(math.prod(result.shape), result.dtype), result.shape)


@lowering("StatelessRandomNormal", "StatelessRandomNormalV2")
def normal(_shape: Value, *source: Value, result: StaticType) -> Value:
    count, wide = math.prod(result.shape), DType.FLOAT64 if result.dtype == DType.FLOAT64 else DType.FLOAT32
    fractions = Stream.of(*source).fractions(count + count % 2, wide)
    samples = _interleaved(box_muller([fractions[::2], fractions[1::2]]))[:count]
    return hlo.reshape(hlo.convert(samples, result.dtype), result.shape)


@lowering("StatelessRandomUniformFullInt", "StatelessRandomUniformFullIntV2")
def any_integers(_shape: Value, *source: Value, result: StaticType) -> Value:
    numbers = Stream.of(*source).integers(math.prod(result.shape), result.dtype)
    return hlo.reshape(hlo.convert(numbers, result.dtype), result.shape)


@lowering("StatelessRandomUniformInt", "StatelessRandomUniformIntV2")
def integers_between(_shape: Value, *operands: Value, result: StaticType) -> Value:
    *source, low, high = operands
    numbers = Stream.of(*source).integers(math.prod(result.shape), result.dtype)
    width = hlo.convert(high, numbers.dtype) - hlo.convert(low, numbers.dtype)
    return hlo.reshape(hlo.convert(numbers % width, result.dtype) + low, result.shape)
