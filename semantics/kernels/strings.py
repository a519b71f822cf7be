"""The string ops that models and their savers use."""

from __future__ import annotations

import numpy as np

from tfg_dialect.semantics.errors import require
from tfg_dialect.semantics.kernels.operands import scalar
from tfg_dialect.semantics.kernels.registry import kernel
from tfg_dialect.semantics.kernels.type_sets import STRING
from tfg_dialect.semantics.kernels.values import Array

__all__: list[str] = []


def _raw(attribute: str) -> bytes:
    return attribute.encode("utf-8", "surrogateescape")


@kernel("StringJoin", types=STRING, exact=True)
def string_join(*parts: Array, separator: str = "") -> Array | bytes:
    require(len({part.shape for part in parts} - {()}) <= 1, "the inputs must be scalars or have one shape")
    return np.frompyfunc(lambda *words: _raw(separator).join(words), len(parts), 1)(*parts)


@kernel("StringLength", types=STRING, exact=True)
def string_length(x: Array, *, unit: str = "BYTE") -> Array:
    def characters(word: bytes) -> int:
        """Counts the bytes that do not continue a character."""
        return sum(byte & 0xC0 != 0x80 for byte in word)

    return np.array([*map(len if unit == "BYTE" else characters, x.flat)], np.int32).reshape(x.shape)


@kernel("ShardedFilename", types=STRING, exact=True)
def sharded_filename(base: Array, shard: Array, count: Array) -> bytes:
    return b"%s-%05d-of-%05d" % (scalar(base), scalar(shard), scalar(count))
