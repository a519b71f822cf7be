"""Ops that join, cut and split strings."""

from __future__ import annotations

import itertools
import math
import re
from collections.abc import Sequence

import numpy as np

from tfg_dialect.ir.tensor import Array
from tfg_dialect.semantics.errors import Unsupported, require
from tfg_dialect.semantics.ops.core.records import define
from tfg_dialect.semantics.ops.geometry.axes import distinct_axes
from tfg_dialect.semantics.ops.kernel_support.limits import limit_elements, limit_items
from tfg_dialect.semantics.ops.kernel_support.operands import (
    require_in_range,
    require_same_shape,
    scalar,
    vector,
    zeros,
)
from tfg_dialect.semantics.ops.kernel_support.sparse import SparseTensor, rows_of, sparse_from_rows, splits_of
from tfg_dialect.semantics.ops.kernel_support.text import characters, map_words, raw, string_array, words
from tfg_dialect.semantics.ops.kernel_support.type_sets import STRING
from tfg_dialect.semantics.ops.segments import unsorted_segment_shape
from tfg_dialect.semantics.ops.shape_support.common_rules import broadcasting, like_first_input
from tfg_dialect.semantics.ops.shape_support.dims import PartialShape, SymbolicShape, merge_shapes
from tfg_dialect.semantics.ops.shape_support.sparse_shapes import sparse_matrix
from tfg_dialect.semantics.ops.shape_support.tensor_info import TensorInfo

__all__: list[str] = []


def string_join(*parts: Array, separator: str = "") -> Array | bytes:
    require(
        len({part.shape for part in parts} - {()}) <= 1, "the inputs must be scalars or have the same shape"
    )
    return np.frompyfunc(lambda *words: raw(separator).join(words), len(parts), 1)(*parts)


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


def _joined(items: Sequence[bytes], separator: str) -> bytes:
    limit_elements([sum(map(len, items))])
    return raw(separator).join(items)


def reduce_join(x: Array, axes: Array, *, keep_dims: bool = False, separator: str = "") -> Array:
    """The first of the axes varies fastest."""
    joined = distinct_axes(words(axes), x.ndim)
    kept = [axis for axis in range(x.ndim) if axis not in joined]
    shape = [1 if axis in joined else size for axis, size in enumerate(x.shape) if keep_dims or axis in kept]
    limit_items(max(x.size, math.prod(shape)))
    rows = x.transpose([*kept, *joined[::-1]]).reshape(
        math.prod(shape), math.prod(x.shape[a] for a in joined)
    )
    return string_array(_joined(row, separator) for row in rows.tolist()).reshape(shape)


def reduce_join_shape(x: TensorInfo, axes: TensorInfo, *, keep_dims: bool = False) -> PartialShape:
    if x.shape is None or axes.integers is None:
        return (None,) * len(x.shape) if keep_dims and x.shape is not None else None
    joined = distinct_axes(axes.integers, len(x.shape))
    return tuple(1 if i in joined else size for i, size in enumerate(x.shape) if keep_dims or i not in joined)


define("ReduceJoin", kernel=reduce_join, types=STRING, shape=reduce_join_shape)


def unsorted_segment_join(x: Array, ids: Array, count: Array, *, separator: str = "") -> Array:
    require(ids.ndim and x.shape[: ids.ndim] == ids.shape, f"ids {ids.shape} do not fit {x.shape}")
    require_in_range(ids, scalar(count))
    shape = (scalar(count), *x.shape[ids.ndim :])
    limit_items(max(x.size, math.prod(shape)))
    result = zeros(shape, x.dtype)
    for segment, row in zip(words(ids), x.reshape(ids.size, *shape[1:]), strict=True):
        # No separator follows a prefix that is still empty.
        join = np.frompyfunc(lambda old, new: _joined([old, new], separator) if old else new, 2, 1)
        result[segment] = join(result[segment, ...], np.asarray(row, object))
    return result


define("UnsortedSegmentJoin", kernel=unsorted_segment_join, types=STRING, shape=unsorted_segment_shape)


def strip(x: Array) -> Array:
    return map_words(bytes.strip, x)


define("StringStrip", kernel=strip, types=STRING, shape=like_first_input)


def substring(x: Array, starts: Array, lengths: Array, *, unit: str = "BYTE") -> Array | bytes:
    def cut(word: bytes, start: int, length: int) -> bytes:
        units = word if unit == "BYTE" else characters(word)
        require(abs(start) <= len(units), f"position {start} is outside a string of length {len(units)}")
        if isinstance(units, bytes):
            return units[start:] if length < 0 else units[start:][:length]
        if length < 0 and start < 0:
            raise Unsupported("a negative length from a negative position is not implemented")
        return b"".join(units[start:][: max(length, 0)])

    require_same_shape(starts, lengths)
    shape = np.broadcast_shapes(x.shape, starts.shape)
    if starts.ndim and len(shape) > 2:
        raise Unsupported("positions are broadcast over at most two axes")
    limit_items(math.prod(shape))
    return np.frompyfunc(cut, 3, 1)(x, starts, lengths)


define("Substr", kernel=substring, types=STRING, shape=broadcasting)


def split_at_bytes(x: Array, delimiters: Array, *, skip_empty: bool = True) -> SparseTensor:
    """Each byte of `delimiters` is one. Without any, each byte of a string is a token."""
    cuts = scalar(delimiters)

    def tokens(word: bytes) -> list[bytes]:
        if not cuts or not word:
            return [bytes([byte]) for byte in word]
        return [part for part in re.split(b"[%s]" % re.escape(cuts), word) if part or not skip_empty]

    return sparse_from_rows([*map(tokens, vector(x))], object)


define("StringSplit", kernel=split_at_bytes, types=STRING, shape=sparse_matrix)


def split_at_separator(x: Array, separator: Array, *, maxsplit: int = -1) -> SparseTensor:
    """An empty separator stands for any run of white space."""
    cut = scalar(separator)

    def tokens(word: bytes) -> list[bytes]:
        if maxsplit == 0:
            return [word]
        parts = word.split(cut or None, maxsplit)
        # Unlike Python, TensorFlow gives the rest after the last split even if it is empty.
        return [*parts, b""] if not cut and len(parts) == maxsplit else parts

    return sparse_from_rows([*map(tokens, vector(x))], object)


define("StringSplitV2", kernel=split_at_separator, types=STRING, shape=sparse_matrix)


def ngrams(
    x: Array,
    splits: Array,
    *,
    separator: str,
    ngram_widths: Sequence[int],
    left_pad: str,
    right_pad: str,
    pad_width: int,
    preserve_short_sequences: bool,
) -> tuple[Array, Array]:
    def padded(row: list[bytes], count: int) -> list[bytes]:
        limit_items(count)
        return [raw(left_pad)] * count + row + [raw(right_pad)] * count

    def of_row(row: list[bytes]) -> list[bytes]:
        found = []
        for width in ngram_widths:
            tokens = padded(row, width - 1 if pad_width < 0 else min(pad_width, width - 1))
            limit_elements([len(tokens), min(width, len(tokens))])
            found += [_joined(tokens[i : i + width], separator) for i in range(len(tokens) - width + 1)]
        if preserve_short_sequences and row and not found:
            require(pad_width >= 0, "a short sequence needs a fixed width of padding")
            return [_joined(padded(row, pad_width), separator)]
        return found

    require(min(ngram_widths, default=1) > 0, "the widths must be positive")
    rows = rows_of(x, splits) if splits.size else []
    if not x.size or not rows:
        return zeros(x.shape, x.dtype), np.zeros_like(splits)
    found = [*map(of_row, rows)]
    return string_array(itertools.chain(*found)), splits_of([*map(len, found)], splits.dtype)


def ngrams_shape(x: TensorInfo, splits: TensorInfo) -> list[PartialShape]:
    return [(None,), splits.dims(1)]


define("StringNGrams", kernel=ngrams, types=STRING, shape=ngrams_shape)
