"""TensorFlow's 64-bit hashes of strings, on unsigned Python integers."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from tfg_dialect.semantics.errors import require
from tfg_dialect.semantics.ops.kernel_support.libraries import library

__all__ = ["combine_fingerprints", "fingerprinter", "keyed_hasher", "murmur_hash"]

_MASK = 2**64 - 1
_MURMUR_FACTOR = 0xC6A4A7935BD1E995
_MURMUR_SEED = 0xDECAFCAFFE


def fingerprinter() -> Callable[[bytes], int]:
    return library("farmhash").fingerprint64


def keyed_hasher(key: Sequence[int]) -> Callable[[bytes], int]:
    """SipHash-2-4."""
    require(len(key) == 2, "the key must have two numbers")
    siphash = library("siphash24").siphash24
    secret = b"".join((half & _MASK).to_bytes(8, "little") for half in key)
    return lambda word: int.from_bytes(siphash(word, key=secret).digest(), "little")


def _spread(number: int) -> int:
    return number * _MURMUR_FACTOR & _MASK


def _fold(number: int) -> int:
    return number ^ number >> 47


def _absorb(state: int, block: int) -> int:
    return _spread(state ^ _spread(_fold(_spread(block))))


def _finish(state: int) -> int:
    return _fold(_spread(_fold(state)))


def murmur_hash(word: bytes) -> int:
    """MurmurHash64A with TensorFlow's seed."""
    state = _MURMUR_SEED ^ _spread(len(word))
    for start in range(0, len(word), 8):
        block = int.from_bytes(word[start : start + 8], "little")
        state = _absorb(state, block) if start + 8 <= len(word) else _spread(state ^ block)
    return _finish(state)


def combine_fingerprints(first: int, second: int) -> int:
    return _finish(_absorb((first & _MASK) ^ _MURMUR_FACTOR, second & _MASK))
