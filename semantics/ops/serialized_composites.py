"""Ops that pack a ragged or sparse tensor into single elements and back, so that it can be batched or looped over.

A variant that holds tensors is kept as bytes, so that any op that moves strings can move it. Those are not the
bytes that TensorFlow reads from a Const, so the ops that make them do not fold.
"""

from __future__ import annotations

import itertools
import math
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from tfg_dialect.dtypes import DType
from tfg_dialect.ir.tensor import Array
from tfg_dialect.proto.schemas import encode, message_class
from tfg_dialect.semantics.errors import Unsupported, require
from tfg_dialect.semantics.ops.core.records import define
from tfg_dialect.semantics.ops.decoding import parse_tensor, serialize_tensor
from tfg_dialect.semantics.ops.kernel_support.attribute_tests import always
from tfg_dialect.semantics.ops.kernel_support.limits import limit_items
from tfg_dialect.semantics.ops.kernel_support.messages import parse_message, read_tensor, write_tensor
from tfg_dialect.semantics.ops.kernel_support.sparse import (
    SparseTensor,
    row_numbers,
    sparse_operand,
    splits_of,
)
from tfg_dialect.semantics.ops.kernel_support.text import string_array, words
from tfg_dialect.semantics.ops.kernel_support.type_sets import STRING
from tfg_dialect.semantics.ops.ragged import nested_lengths
from tfg_dialect.semantics.ops.shape_support.dims import PartialShape, bounded_rank, total
from tfg_dialect.semantics.ops.shape_support.sparse_shapes import sparse_parts
from tfg_dialect.semantics.ops.shape_support.tensor_info import TensorInfo

__all__: list[str] = []

_VARIANT = "tensorflow.VariantTensorDataProto"


def _packed(parts: Sequence[Array]) -> bytes:
    message = message_class(_VARIANT)()
    for part in parts:
        write_tensor(part, message.tensors.add())
    return encode(message)


def _unpacked(packed: bytes) -> list[Array]:
    return [read_tensor(proto) for proto in parse_message(_VARIANT, packed).tensors]


def _row(nested_splits: Sequence[Array], values: Array, number: int) -> list[Array]:
    start, stop, parts = number, number + 1, []
    for splits in nested_splits:
        parts.append(splits[start : stop + 1] - splits[start])
        start, stop = splits[start], splits[stop]
    return [*parts[1:], values[start:stop]]


def to_variant(*parts: Array, batched_input: bool) -> Array | bytes:
    """A batch becomes a vector, with a variant for each row."""
    *nested_splits, values = parts
    if not batched_input:
        return _packed(parts)
    if not nested_splits:
        require(values.ndim >= 1, "the values must have rank 1 or more")
        limit_items(len(values))
        return string_array(_packed([values[i, ...]]) for i in range(len(values)))
    limit_items(count := len(nested_lengths(nested_splits, values)[0]))
    return string_array(_packed(_row(nested_splits, values, i)) for i in range(count))


def to_variant_shape(*parts: TensorInfo, batched_input: bool) -> PartialShape:
    if not batched_input:
        return ()
    outermost = parts[0].shape[0] if parts[0].shape else None
    return (total([outermost, -1]) if parts[1:] else outermost,)


define("RaggedTensorToVariant", kernel=to_variant, varies_by_runtime=always, shape=to_variant_shape)


def from_variant(
    x: Array, *, input_ragged_rank: int, output_ragged_rank: int, Tvalues: DType, Tsplits: DType = DType.INT64
) -> list[Array]:
    """Each axis of `x` becomes a ragged axis of the result."""
    depth = max(output_ragged_rank - x.ndim, 0) if input_ragged_rank == -1 else input_ragged_rank
    require(
        x.dtype == object and output_ragged_rank in (depth + x.ndim, 0),
        "the ragged ranks do not fit the variants",
    )
    items, dtypes = [*map(_unpacked, words(x))], [*[Tsplits.numpy] * depth, Tvalues.numpy]
    require(
        all([part.dtype for part in item] == dtypes for item in items),
        "a variant holds another kind of tensor",
    )
    if not x.ndim:
        return items[0]
    if not items:
        raise Unsupported("the shape of the values in an empty tensor of variants is not known")
    if not output_ragged_rank:
        require(x.ndim == 1, "only a vector of variants can be stacked")
        return [np.stack([item[0] for item in items])]
    require(all(item[-1].ndim for item in items), "the values must have rank 1 or more")
    lengths = [np.full(math.prod(x.shape[:axis]), x.shape[axis]) for axis in range(1, x.ndim)]
    lengths.append(np.array([len(item[0]) - bool(depth) for item in items]))
    lengths += [np.concatenate([np.diff(item[level]) for item in items]) for level in range(depth)]
    # An item without values may have lost its inner axes.
    values = [item[-1] for item in items if len(item[-1])] or [items[0][-1]]
    return [*(splits_of(counts, Tsplits.numpy) for counts in lengths), np.concatenate(values)]


def from_variant_shape(x: TensorInfo, *, output_ragged_rank: int) -> list[PartialShape]:
    return [*[(None,)] * bounded_rank(output_ragged_rank), None]


define("RaggedTensorFromVariant", kernel=from_variant, exact=True, shape=from_variant_shape)


def _serialized(parts: Iterable[Array], out_type: DType) -> list[bytes]:
    return [serialize_tensor(part) if out_type is DType.STRING else _packed([part]) for part in parts]


def _gives_variants(attrs: Mapping[str, Any]) -> bool:
    return attrs.get("out_type") is DType.VARIANT


def serialize_sparse(indices: Array, values: Array, shape: Array, *, out_type: DType = DType.STRING) -> Array:
    require((indices.ndim, values.ndim, shape.ndim) == (2, 1, 1), "expected a matrix and two vectors")
    return string_array(_serialized([indices, values, shape], out_type))


def serialize_sparse_shape(*_: TensorInfo) -> PartialShape:
    return (3,)


define(
    "SerializeSparse",
    kernel=serialize_sparse,
    varies_by_runtime=_gives_variants,
    shape=serialize_sparse_shape,
)


def serialize_rows(indices: Array, values: Array, shape: Array, *, out_type: DType = DType.STRING) -> Array:
    x = sparse_operand(indices, values, shape)
    x.require_in_bounds()
    require(len(shape) > 1 and x.is_canonical(), "the tensor must have rank 2 or more, and sorted indices")
    limit_items(8 * int(shape[0]))
    starts = np.searchsorted(indices[:, 0], np.arange(shape[0] + 1))
    rows = [
        _serialized([indices[a:b, 1:], values[a:b], shape[1:]], out_type)
        for a, b in itertools.pairwise(starts)
    ]
    return np.array(rows, object).reshape(len(rows), 3)


def serialize_rows_shape(indices: TensorInfo, values: TensorInfo, shape: TensorInfo) -> PartialShape:
    return (shape.flat() or (None,))[0], 3


define(
    "SerializeManySparse",
    kernel=serialize_rows,
    varies_by_runtime=_gives_variants,
    shape=serialize_rows_shape,
)


def _deserialized(text: bytes, dtype: DType, held_in: DType) -> Array:
    if held_in is DType.STRING:
        return parse_tensor(np.array(text, object), out_type=dtype)
    parts = _unpacked(text)
    require([part.dtype for part in parts] == [dtype.numpy], f"a variant does not hold a tensor of {dtype}")
    return parts[0]


def deserialize_sparse(x: Array, *, dtype: DType, Tserialized: DType = DType.STRING) -> SparseTensor:
    """The leading axes of `x` come before those of the tensors, which grow to the largest among them."""
    require(x.size and x.shape[-1:] == (3,), "expected three strings for each sparse tensor")
    limit_items(x.size)
    dtypes = DType.INT64, dtype, DType.INT64
    items = [
        sparse_operand(*(_deserialized(text, t, Tserialized) for text, t in zip(row, dtypes, strict=True)))
        for row in x.reshape(-1, 3)
    ]
    require(len({len(item.shape) for item in items}) == 1, "the ranks of the tensors differ")
    places = np.array([*np.ndindex(x.shape[:-1])], np.int64)[
        row_numbers([len(item.values) for item in items])
    ]
    indices, values, shapes = zip(*items, strict=True)
    shape = np.array([*x.shape[:-1], *np.max(shapes, axis=0)], np.int64)
    return SparseTensor(np.hstack([places, np.concatenate(indices)]), np.concatenate(values), shape)


def deserialize_sparse_shape(x: TensorInfo) -> list[PartialShape]:
    return sparse_parts(None)


define(
    "DeserializeSparse",
    "DeserializeManySparse",
    kernel=deserialize_sparse,
    types=STRING,
    exact=True,
    shape=deserialize_sparse_shape,
)
