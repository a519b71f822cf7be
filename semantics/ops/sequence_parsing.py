"""Ops that parse serialized `tf.train.SequenceExample` messages."""

from __future__ import annotations

import itertools
from collections.abc import Sequence

from tfg_dialect.dtypes import DType
from tfg_dialect.ir.tensor import Array
from tfg_dialect.ir.types import Shape
from tfg_dialect.semantics.errors import require
from tfg_dialect.semantics.ops.core.records import define
from tfg_dialect.semantics.ops.example_parsing import (
    dense_feature_shapes,
    feature_keys,
    parse_features,
    ragged_feature_shapes,
    sparse_feature_shapes,
)
from tfg_dialect.semantics.ops.kernel_support.features import Batch, parse_batch
from tfg_dialect.semantics.ops.kernel_support.sparse import by_part
from tfg_dialect.semantics.ops.kernel_support.text import words
from tfg_dialect.semantics.ops.kernel_support.type_sets import STRING
from tfg_dialect.semantics.ops.shape_support.dims import PartialShape
from tfg_dialect.semantics.ops.shape_support.tensor_info import TensorInfo

__all__: list[str] = []


def _parse_lists(
    batch: Batch,
    sparse_keys: Sequence[str],
    sparse_types: Sequence[DType],
    dense_keys: Sequence[str],
    dense_types: Sequence[DType],
    dense_shapes: Sequence[Shape],
    optional: Sequence[bool],
) -> list[Array]:
    """The sparse lists, the dense ones, and the lengths of the dense ones."""
    require(len(sparse_keys) == len(sparse_types), "each sparse list needs one key and one type")
    require(
        len(dense_keys) == len(dense_types) == len(dense_shapes) == len(optional),
        "each dense list needs one key, type and shape",
    )
    return [
        *by_part(map(batch.sparse_list, sparse_keys, sparse_types)),
        *by_part(map(batch.dense_list, dense_keys, dense_types, dense_shapes, optional)),
    ]


def parse_sequences_v2(
    serialized: Array,
    names: Array,
    sparse_keys: Array,
    dense_keys: Array,
    ragged_keys: Array,
    sparse_list_keys: Array,
    dense_list_keys: Array,
    ragged_list_keys: Array,
    optional: Array,
    *defaults: Array,
    context_sparse_types: Sequence[DType] = (),
    context_dense_shapes: Sequence[Shape] = (),
    context_ragged_value_types: Sequence[DType] = (),
    context_ragged_split_types: Sequence[DType] = (),
    feature_list_sparse_types: Sequence[DType] = (),
    feature_list_dense_types: Sequence[DType] = (),
    feature_list_dense_shapes: Sequence[Shape] = (),
    feature_list_ragged_value_types: Sequence[DType] = (),
    feature_list_ragged_split_types: Sequence[DType] = (),
) -> list[Array]:
    batch = parse_batch(serialized, names, has_lists=True)
    ragged = zip(
        feature_keys(ragged_keys), context_ragged_value_types, context_ragged_split_types, strict=True
    )
    ragged_lists = zip(
        feature_keys(ragged_list_keys),
        feature_list_ragged_value_types,
        feature_list_ragged_split_types,
        strict=True,
    )
    return [
        *parse_features(
            batch,
            feature_keys(sparse_keys),
            context_sparse_types,
            feature_keys(dense_keys),
            context_dense_shapes,
            defaults,
        ),
        *by_part(itertools.starmap(batch.ragged, ragged)),
        *_parse_lists(
            batch,
            feature_keys(sparse_list_keys),
            feature_list_sparse_types,
            feature_keys(dense_list_keys),
            feature_list_dense_types,
            feature_list_dense_shapes,
            words(optional),
        ),
        *by_part(itertools.starmap(batch.ragged_list, ragged_lists)),
    ]


def sequences_shape(
    serialized: TensorInfo,
    *_: TensorInfo,
    context_sparse_types: Sequence[DType] = (),
    context_dense_shapes: Sequence[PartialShape] = (),
    context_ragged_value_types: Sequence[DType] = (),
    feature_list_sparse_types: Sequence[DType] = (),
    feature_list_dense_shapes: Sequence[PartialShape] = (),
    feature_list_ragged_value_types: Sequence[DType] = (),
) -> list[PartialShape]:
    batch = serialized.shape
    return [
        *sparse_feature_shapes(batch, context_sparse_types),
        *dense_feature_shapes(batch, context_dense_shapes),
        *ragged_feature_shapes(batch, context_ragged_value_types),
        *sparse_feature_shapes(batch, feature_list_sparse_types, axes=2),
        *dense_feature_shapes(None if batch is None else (*batch, None), feature_list_dense_shapes),
        *(batch for _ in feature_list_dense_shapes),
        *ragged_feature_shapes(batch, feature_list_ragged_value_types, depth=2),
    ]


define("ParseSequenceExampleV2", kernel=parse_sequences_v2, types=STRING, exact=True, shape=sequences_shape)


def parse_sequences(
    serialized: Array,
    names: Array,
    *defaults: Array,
    feature_list_dense_missing_assumed_empty: Sequence[str],
    context_sparse_keys: Sequence[str],
    context_dense_keys: Sequence[str],
    feature_list_sparse_keys: Sequence[str],
    feature_list_dense_keys: Sequence[str],
    context_sparse_types: Sequence[DType] = (),
    context_dense_shapes: Sequence[Shape] = (),
    feature_list_sparse_types: Sequence[DType] = (),
    feature_list_dense_types: Sequence[DType] = (),
    feature_list_dense_shapes: Sequence[Shape] = (),
) -> list[Array]:
    require(serialized.ndim == 1, "the examples must be a vector")
    batch = parse_batch(serialized, names, has_lists=True)
    optional = [key in feature_list_dense_missing_assumed_empty for key in feature_list_dense_keys]
    return [
        *parse_features(
            batch,
            context_sparse_keys,
            context_sparse_types,
            context_dense_keys,
            context_dense_shapes,
            defaults,
        ),
        *_parse_lists(
            batch,
            feature_list_sparse_keys,
            feature_list_sparse_types,
            feature_list_dense_keys,
            feature_list_dense_types,
            feature_list_dense_shapes,
            optional,
        ),
    ]


define("ParseSequenceExample", kernel=parse_sequences, types=STRING, exact=True, shape=sequences_shape)


def parse_single_sequence(
    serialized: Array,
    optional_keys: Array,
    *rest: Array,
    context_sparse_types: Sequence[DType] = (),
    context_dense_shapes: Sequence[Shape] = (),
    feature_list_sparse_types: Sequence[DType] = (),
    feature_list_dense_types: Sequence[DType] = (),
    feature_list_dense_shapes: Sequence[Shape] = (),
) -> list[Array]:
    """`rest` has a key for each feature and each list, the defaults, and a name for messages."""
    require(serialized.ndim == 0, "the example must be a scalar")
    batch, operands = parse_batch(serialized, has_lists=True), iter(rest[:-1])
    sparse, dense, sparse_lists, dense_lists = [
        feature_keys(*itertools.islice(operands, len(group)))
        for group in (
            context_sparse_types,
            context_dense_shapes,
            feature_list_sparse_types,
            feature_list_dense_types,
        )
    ]
    optional = [key in feature_keys(optional_keys) for key in dense_lists]
    lists = _parse_lists(
        batch,
        sparse_lists,
        feature_list_sparse_types,
        dense_lists,
        feature_list_dense_types,
        feature_list_dense_shapes,
        optional,
    )
    context = parse_features(batch, sparse, context_sparse_types, dense, context_dense_shapes, list(operands))
    return context + lists[: len(lists) - len(dense_lists)]


def single_sequence_shape(
    *_: TensorInfo,
    context_sparse_types: Sequence[DType] = (),
    context_dense_shapes: Sequence[PartialShape] = (),
    feature_list_sparse_types: Sequence[DType] = (),
    feature_list_dense_shapes: Sequence[PartialShape] = (),
) -> list[PartialShape]:
    return [
        *sparse_feature_shapes((), context_sparse_types),
        *context_dense_shapes,
        *sparse_feature_shapes((), feature_list_sparse_types, axes=2),
        *dense_feature_shapes((None,), feature_list_dense_shapes),
    ]


define(
    "ParseSingleSequenceExample",
    kernel=parse_single_sequence,
    types=STRING,
    exact=True,
    shape=single_sequence_shape,
)
