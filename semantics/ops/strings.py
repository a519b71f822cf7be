"""The string ops that models use."""

from __future__ import annotations

import numpy as np

from tfg_dialect.ir.tensor import Array
from tfg_dialect.semantics.errors import require
from tfg_dialect.semantics.ops.core.records import define
from tfg_dialect.semantics.ops.kernel_support.type_sets import STRING
from tfg_dialect.semantics.ops.shape_support.common_rules import like_first_input
from tfg_dialect.semantics.ops.shape_support.dims import SymbolicShape, merge_shapes
from tfg_dialect.semantics.ops.shape_support.tensor_info import TensorInfo

__all__: list[str] = []


def _raw(attribute: str) -> bytes:
    return attribute.encode("utf-8", "surrogateescape")


def string_join(*parts: Array, separator: str = "") -> Array | bytes:
    require(len({part.shape for part in parts} - {()}) <= 1, "the inputs must be scalars or have one shape")
    return np.frompyfunc(lambda *words: _raw(separator).join(words), len(parts), 1)(*parts)


def string_join_shape(*inputs: TensorInfo) -> SymbolicShape:
    shapes = [x.shape for x in inputs if x.shape != ()]
    return merge_shapes(*shapes) if shapes else ()


define("StringJoin", kernel=string_join, types=STRING, exact=True, shape=string_join_shape)


def string_length(x: Array, *, unit: str = "BYTE") -> Array:
    def characters(word: bytes) -> int:
        """Counts the bytes that do not continue a character."""
        return sum(byte & 0xC0 != 0x80 for byte in word)

    return np.array([*map(len if unit == "BYTE" else characters, x.flat)], np.int32).reshape(x.shape)


define("StringLength", kernel=string_length, types=STRING, exact=True, shape=like_first_input)

define(
    "AsString", "StaticRegexFullMatch", "StaticRegexReplace", "StringToHashBucketFast", shape=like_first_input
)
