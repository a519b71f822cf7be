"""The kinds of values that the check feeds a graph."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import ml_dtypes
import numpy as np

from tfg_dialect.dtypes import DType
from tfg_dialect.ir.node import NodeOp
from tfg_dialect.ir.tensor import Array
from tfg_dialect.semantics.ops.kernel_support.samples import SampleRequest
from tfg_dialect.semantics.running.checking.graph_constants import GraphConstants

__all__ = [
    "EDGE_KINDS",
    "LARGE",
    "NARROW_KINDS",
    "ORDINARY",
    "POSITIVE",
    "SPARSE_PARTS",
    "USUAL_KINDS",
    "Draw",
    "InputKind",
    "with_integers_below",
    "with_samples_for",
]

_PLAIN_WORDS = b"a", b"bc", b"1", b"the", b"good"
_ODD_WORDS = b"The", b"GREAT,", b"it's", b"-2.5", b"<b>", *(w.encode() for w in ("Größe", "層", "É!", "🙂"))
_BROKEN_STRINGS = b"", b" ", b"\t a  b\n", b"\xff\xc3", b"a\0b", b"a" * 300
_MAX_NEAR_OVERFLOW = 2**14
_MAX_FULLY_SPECIAL = 256
"""In a larger tensor only the first row gets edge values, or a single NaN would hide all of the result."""


class Draw(NamedTuple):
    """One tensor to make."""

    generator: np.random.Generator
    dtype: DType
    shape: tuple[int, ...]
    constants: GraphConstants

    def uniform(self, low: float, high: float) -> Any:
        return self.generator.uniform(low, high, self.shape)

    def integers(self, low: int, high: int) -> Any:
        return self.generator.integers(low, high, self.shape)

    def signed_powers(self, low: float, high: float) -> Any:
        """Numbers of both signs, with sizes from `10**low` to `10**high`."""
        return (2 * self.integers(0, 2) - 1) * 10 ** self.uniform(low, high)

    def pick(self, pool: Sequence[Any]) -> Any:
        """Each member of the pool about equally often, so that a few elements cover much of it."""
        count = math.prod(self.shape)
        order = self.generator.permutation(-(-count // len(pool)) * len(pool))[:count] % len(pool)
        return self.convert(np.array(pool, object))[order].reshape(self.shape)

    def among(self, usual: Any, pool: Sequence[Any]) -> Any:
        """`usual`, with half of its elements replaced by those of the pool."""
        is_replaced = np.asarray(self.uniform(0, 1) < 0.6)
        if is_replaced.size > _MAX_FULLY_SPECIAL and is_replaced.ndim > 1:
            is_replaced[1:] = False
        return np.where(is_replaced, self.pick(pool), self.convert(usual))

    def convert(self, numbers: Any) -> Array:
        """Integers wrap around."""
        array, wanted = np.asarray(numbers), self.dtype.numpy
        if array.dtype == object and self.dtype is not DType.STRING:
            is_whole = self.dtype.is_integer
            array = (array % 2**64).astype(np.uint64) if is_whole else array.astype(np.float64)
        elif self.dtype.is_integer and array.dtype.kind == "f":
            array = array.astype(np.int64)
        return array.astype(wanted)

    def sentences(self, most_words: int, words: Sequence[bytes]) -> Any:
        own, result = self.constants.words or words, np.empty(self.shape, object)
        pool = [*own, *[*words] * max(len(own) // len(words), 1)]
        for place in np.ndindex(self.shape):
            chosen = self.generator.integers(0, len(pool), self.generator.integers(1, most_words + 1))
            result[place] = b" ".join(pool[index] for index in chosen)
        return result


_Maker = Callable[[Draw], Any]


def _normal(draw: Draw) -> Any:
    return draw.generator.standard_normal(draw.shape)


def _small_integers(draw: Draw) -> Any:
    return draw.integers(-3, 4)


def _words(draw: Draw) -> Any:
    return draw.sentences(1, _PLAIN_WORDS)


@dataclass(frozen=True)
class InputKind:
    name: str
    floats: _Maker = _normal
    integers: _Maker = _small_integers
    strings: _Maker = _words
    truth: bool | None = None
    """What a boolean scalar is, if it is not drawn."""
    text: str = "single words"
    """What its strings are."""

    def describe(self, dtype: DType) -> str:
        return self.text if dtype is DType.STRING else self.name

    def make(self, draw: Draw) -> Array:
        if draw.dtype is DType.BOOL:
            is_fixed = self.truth is not None and not draw.shape
            return np.asarray(self.truth if is_fixed else draw.uniform(0, 1) < 0.5)
        if draw.dtype is DType.STRING:
            return np.array(self.strings(draw), object)
        with np.errstate(all="ignore"):
            if not draw.dtype.is_complex:
                return draw.convert((self.floats if draw.dtype.is_floating else self.integers)(draw))
            result: Any = np.empty(draw.shape, draw.dtype.numpy)
            part = draw._replace(dtype=DType.from_numpy(result.real.dtype))
            result.real, result.imag = self.floats(part), self.floats(part)
            return result


def with_integers_below(kind: InputKind, limit: int) -> InputKind:
    """For a graph that takes its integers as indices."""
    return replace(
        kind, integers=lambda draw: draw.among(draw.integers(0, limit), [0, limit - 1, limit // 2])
    )


def with_samples_for(
    node: NodeOp, inputs: Sequence[Any], sample: Callable[[SampleRequest], bytes]
) -> InputKind:
    """For a string that this node decodes."""

    def strings(draw: Draw) -> Any:
        request = SampleRequest(draw.generator, (*draw.constants.words, *_PLAIN_WORDS), inputs, node.attrs)
        # A few different ones are enough, and an image takes a while to make.
        return draw.pick([sample(request) for _ in range(min(math.prod(draw.shape), 8) or 1)])

    return replace(ORDINARY, strings=strings, text=f"strings for {node.op_type}")


ORDINARY = InputKind("ordinary values", integers=lambda d: d.integers(0, 3), truth=True)
POSITIVE = InputKind(
    "positive numbers",
    lambda d: d.uniform(0.1, 1),
    lambda d: d.integers(1, 10),
    lambda d: d.sentences(4, _PLAIN_WORDS),
    truth=False,
    text="short sentences",
)
LARGE = InputKind(
    "large numbers",
    lambda d: d.signed_powers(0, 2.5),
    lambda d: d.signed_powers(0, 3),
    lambda d: d.sentences(16, _ODD_WORDS),
    text="long sentences with capitals, punctuation and accents",
)
USUAL_KINDS = (
    ORDINARY,
    POSITIVE,
    LARGE,
    InputKind(
        "negative numbers",
        lambda d: d.uniform(-8, -0.1),
        lambda d: d.integers(-9, 0),
        lambda d: d.sentences(1, _ODD_WORDS),
        text="words with capitals, punctuation and accents",
    ),
    InputKind(
        "small numbers",
        lambda d: d.signed_powers(-7, -4),
        strings=lambda d: d.sentences(8, _PLAIN_WORDS),
        text="sentences",
    ),
)


def _extreme_floats(draw: Draw) -> Any:
    limits = ml_dtypes.finfo(draw.dtype.numpy)
    largest, smallest, step = float(limits.max), float(limits.tiny), float(limits.eps)
    sizes = [2 * largest**0.5, 1 / step + 1, 2 / step + 2, 2 * math.log(largest)]
    sizes += [smallest * 4, smallest**0.6, 0.5 - step / 4]
    # A whole image of these overflows in its first convolution, at places that depend on the order of the sum.
    if math.prod(draw.shape) <= _MAX_NEAR_OVERFLOW:
        sizes.extend([largest, largest * 0.6])
    return draw.among(_normal(draw), [*sizes, *(-size for size in sizes)])


def _extreme_integers(draw: Draw) -> Any:
    limits = ml_dtypes.iinfo(draw.dtype.numpy)
    low, high = int(limits.min), int(limits.max)
    return draw.pick([low, high, low, high, low + 1, high - 1, -1, 1, 2])


def _wide_floats(draw: Draw) -> Any:
    """Too large, too small or too precise for 16 or 32 bits."""
    return draw.among(
        draw.signed_powers(3, 9), [7e4, -(2.0**24) - 1, 1e-9, 1 + 2.0**-12, 2.0**31 - 128, 255.5]
    )


def _wide_integers(draw: Draw) -> Any:
    high = int(ml_dtypes.iinfo(draw.dtype.numpy).max)
    sizes = [size + 1 for bits in (2, 7, 8, 11, 15, 16, 24, 31, 32, 53) if (size := 2**bits) < high]
    return draw.pick([*sizes, *(-size for size in sizes[-3:])] or [1])


def _own_floats(draw: Draw) -> Any:
    own = draw.constants.floats or draw.constants.integers or (1.0,)
    return draw.pick([*own, *own, *(-number for number in own)])


def _own_integers(draw: Draw) -> Any:
    return draw.pick([number + step for number in draw.constants.integers or (1,) for step in (0, 0, -1, 1)])


EDGE_KINDS = (
    InputKind(
        "NaN",
        lambda d: d.among(_normal(d), [np.nan]),
        strings=lambda d: d.pick(_BROKEN_STRINGS),
        text="malformed strings",
    ),
    InputKind("infinities", lambda d: d.among(_normal(d), [np.inf, -np.inf, np.inf, -np.inf, 0.0])),
    InputKind(
        "signed zeros",
        lambda d: d.among(_normal(d), [0.0, -0.0]),
        lambda d: d.integers(-1, 2),
        lambda d: d.among(_words(d), [b""]),
        text="empty strings",
    ),
    InputKind("extreme numbers", _extreme_floats, _extreme_integers),
    InputKind("numbers that a narrower type cannot hold", _wide_floats, _wide_integers),
    InputKind("ties", lambda d: d.integers(-1, 3), lambda d: d.integers(1, 3)),
    InputKind(
        "the graph's own constants", _own_floats, _own_integers, lambda d: d.pick(d.constants.words or [b"a"])
    ),
    InputKind("halves", lambda d: d.integers(-4, 4) + 0.5, lambda d: 2 * d.integers(-5, 5) + 1),
)


def _counting(draw: Draw) -> Any:
    return np.arange(math.prod(draw.shape)).reshape(draw.shape)


def _sparse_column(draw: Draw) -> Any:
    """Where every open size is 2: the indices and the shape of a sparse tensor with one value in each of two rows."""
    if len(draw.shape) == 2:
        return np.arange(draw.shape[0])[:, None] * (np.arange(draw.shape[1]) == 0)
    return 1 + (_counting(draw) == 0)


SPARSE_PARTS = InputKind("the parts of a sparse tensor", integers=_sparse_column)

NARROW_KINDS = (
    POSITIVE,
    InputKind(
        "zeros", lambda d: np.zeros(d.shape), lambda d: np.zeros(d.shape), lambda d: d.pick([b""]), False
    ),
    InputKind(
        "ones", lambda d: np.ones(d.shape), lambda d: np.ones(d.shape), lambda d: d.pick([b"1", b"7"]), True
    ),
    InputKind("rising numbers", _counting, _counting),
    InputKind(
        "bits and fractions",
        lambda d: d.uniform(0, 1),
        lambda d: d.integers(0, 2),
    ),
)
"""For an input that refuses ordinary values. Its strings may have to be empty, or numerals."""
