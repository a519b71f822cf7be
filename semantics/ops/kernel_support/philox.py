"""TensorFlow's random numbers: Philox 4x32-10, and how its words become samples.

NumPy's Philox is the 4x64 variant, which gives other numbers.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from tfg_dialect.dtypes import DType
from tfg_dialect.ir.tensor import Array
from tfg_dialect.semantics.errors import require
from tfg_dialect.semantics.ops.kernel_support.limits import limit_elements, limit_items
from tfg_dialect.semantics.ops.kernel_support.operands import scalar

__all__ = [
    "BLOCKS_RESERVED",
    "FACTORS",
    "KEY_STEPS",
    "MANTISSA_BITS",
    "SEEDING_KEY",
    "Draws",
    "Philox",
    "box_muller",
    "draw_classes",
    "fractions",
]

_LOW = 2**32 - 1
FACTORS = 0xD2511F53, 0xCD9E8D57
KEY_STEPS = 0x9E3779B9, 0xBB67AE85
SEEDING_KEY = 0x02461E29_3EC8F720
MANTISSA_BITS = {DType.BFLOAT16: 7, DType.FLOAT16: 10, DType.FLOAT32: 23}
BLOCKS_RESERVED = 64
"""For each sample of a distribution that rejects some."""


class Philox(NamedTuple):
    """A stream of blocks, each of four 32-bit words. The key has 64 bits, and the counter 128."""

    key: int
    counter: int

    @staticmethod
    def of(key: int, low: int, high: int) -> Philox:
        return Philox(key % 2**64, low % 2**64 | high % 2**64 << 64)

    @staticmethod
    def from_seed(seed: Array) -> Philox:
        require(seed.shape == (2,), f"the seed must have two elements, not shape {seed.shape}")
        key, high = Philox.of(SEEDING_KEY, *seed.tolist()).integers(2, 8).tolist()
        return Philox.of(key, 0, high)

    def skip(self, blocks: int) -> Philox:
        return Philox(self.key, (self.counter + blocks) % 2**128)

    def blocks(self, offsets: Array) -> Array:
        """The words of these blocks, in a new last axis of uint64."""
        high, start = (np.uint64(half) for half in divmod(self.counter % 2**128, 2**64))
        low = start + offsets.astype(np.uint64)
        high = high + (low < start)
        a, b, c, d = low & _LOW, low >> 32, high & _LOW, high >> 32
        for number in range(10):
            keys = [((self.key >> 32 * i) + number * KEY_STEPS[i]) & _LOW for i in (0, 1)]
            first, second = a * FACTORS[0], c * FACTORS[1]
            a, b, c, d = second >> 32 ^ b ^ keys[0], second & _LOW, first >> 32 ^ d ^ keys[1], first & _LOW
        return np.stack([a, b, c, d], axis=-1)

    def words(self, count: int) -> Array:
        limit_elements([4 * count])  # The rounds hold several times as much.
        return self.blocks(np.arange(-(-count // 4))).ravel()[:count]

    def integers(self, count: int, itemsize: int) -> Array:
        if itemsize <= 4:
            return self.words(count)
        words = self.words(2 * count)
        return words[::2] | words[1::2] << 32

    def permutation(self, count: int) -> list[int]:
        limit_items(count)
        order = list(range(count))
        for i, word in enumerate(self.words(count - 1).tolist()):
            other = i + word % (count - i)
            order[i], order[other] = order[other], order[i]
        return order

    def uniform(self, count: int, dtype: DType) -> Array:
        return fractions(self.words(count * _words_per_sample(dtype)), dtype).astype(dtype.numpy)

    def normal(self, count: int, dtype: DType) -> Array:
        words = self.words((count + count % 2) * _words_per_sample(dtype))
        return box_muller(words, dtype)[:count].astype(dtype.numpy)

    def truncated_normal(self, count: int, dtype: DType) -> Array:
        """Each group of samples takes the first that are within two deviations from blocks of its own."""
        limit_elements([8 * count])
        size = 4 // _words_per_sample(dtype)
        groups = np.zeros((-(-count // size), size), dtype.numpy)
        pending, tried = np.arange(len(groups)), 2
        while pending.size:
            words = self.blocks(pending[:, None] * size * BLOCKS_RESERVED + np.arange(tried))
            samples = box_muller(words.ravel(), dtype).reshape(len(pending), -1)
            is_kept = np.abs(samples) < 2
            groups[pending] = np.take_along_axis(
                samples, np.argsort(~is_kept, axis=1, kind="stable")[:, :size], 1
            )
            pending, tried = pending[is_kept.sum(axis=1) < size], tried * 2
        return groups.ravel()[:count]


class Draws:
    """For each sample, the numbers of one distribution. A block gives two, of which the second is used first."""

    def __init__(self, stream: Philox, next_blocks: Array, convert: Callable[[Array, DType], Array]) -> None:
        self._stream, self._next_blocks, self._convert = stream, next_blocks, convert
        self._spare = np.full(len(next_blocks), np.nan)

    def take(self, samples: Array) -> Array:
        numbers = self._spare[samples]
        self._spare[samples] = np.nan
        lacking = samples[is_lacking := np.isnan(numbers)]
        pairs = self._convert(self._stream.blocks(self._next_blocks[lacking]).ravel(), DType.FLOAT64)
        self._next_blocks[lacking] += 1
        self._spare[lacking], numbers[is_lacking] = pairs[::2], pairs[1::2]
        return numbers


def _words_per_sample(dtype: DType) -> int:
    require(
        dtype is DType.FLOAT64 or dtype in MANTISSA_BITS, f"cannot generate random numbers of type {dtype}"
    )
    return 2 if dtype is DType.FLOAT64 else 1


def fractions(words: Array, dtype: DType) -> Array:
    """The low bits become the mantissa of a number in [0, 1)."""
    if dtype is DType.FLOAT64:
        return ((words[::2] << 32 | words[1::2]) & 2**52 - 1) / 2**52
    steps = 2 ** MANTISSA_BITS[dtype]
    return (words & steps - 1) / steps


def box_muller(words: Array, dtype: DType) -> Array:
    wide = DType.FLOAT64 if dtype is DType.FLOAT64 else DType.FLOAT32
    sizes, turns = fractions(words, wide).reshape(-1, 2).T
    radius, angle = (
        np.sqrt(-2 * np.log(np.maximum(sizes.astype(wide.numpy), 1e-7))),
        (2 * np.pi * turns).astype(wide.numpy),
    )
    return np.stack([np.sin(angle) * radius, np.cos(angle) * radius], axis=1).ravel()


def draw_classes(logits: Array, count: Array, uniform: Callable[[int], Array]) -> Array:
    """Draws for each row, with uniform numbers from `uniform`. A logit that is not finite has no chance."""
    require(
        logits.ndim == 2 and logits.shape[1] and scalar(count) >= 0,
        "it needs a matrix of logits, and a count",
    )
    limit_elements(shape := (len(logits), scalar(count)))
    wide = np.where(np.isfinite(logits), logits.astype(np.float64), -np.inf)
    totals = np.nan_to_num(np.exp(wide - wide.max(axis=1, keepdims=True))).cumsum(axis=1)
    targets = uniform(math.prod(shape)).reshape(shape) * totals[:, -1:]
    return np.array(
        [np.searchsorted(row, at, "right") for row, at in zip(totals, targets, strict=True)]
    ).reshape(shape)
