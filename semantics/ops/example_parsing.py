"""Ops that parse serialized `tf.train.Example` messages."""

from __future__ import annotations

import itertools
from collections.abc import Sequence

import numpy as np

from tfg_dialect.dtypes import DType
from tfg_dialect.ir.tensor import Array
from tfg_dialect.ir.types import Shape
from tfg_dialect.semantics.errors import Unsupported, require
from tfg_dialect.semantics.ops.core.records import define
from tfg_dialect.semantics.ops.kernel_support.features import Batch, parse_batch
from tfg_dialect.semantics.ops.kernel_support.samples import SampleRequest, sample_example
from tfg_dialect.semantics.ops.kernel_support.sparse import by_part
from tfg_dialect.semantics.ops.kernel_support.text import words
from tfg_dialect.semantics.ops.kernel_support.type_sets import STRING
from tfg_dialect.semantics.ops.shape_support.dims import PartialShape, SymbolicShape, total
from tfg_dialect.semantics.ops.shape_support.sparse_shapes import sparse_parts
from tfg_dialect.semantics.ops.shape_support.tensor_info import SCALAR, TensorInfo

__all__ = [
    "dense_feature_shapes",
    "feature_keys",
    "parse_features",
    "ragged_feature_shapes",
    "sparse_feature_shapes",
]


def feature_keys(*operands: Array) -> list[str]:
    try:
        return [key.decode() for x in operands for key in words(x)]
    except UnicodeDecodeError:
        raise Unsupported("a key that is not UTF-8 is not implemented") from None


def parse_features(
    batch: Batch,
    sparse_keys: Sequence[str],
    sparse_types: Sequence[DType],
    dense_keys: Sequence[str],
    dense_shapes: Sequence[Shape],
    defaults: Sequence[Array],
) -> list[Array]:
    """The sparse features, then the dense ones."""
    require(len(sparse_keys) == len(sparse_types), "each sparse feature needs one key and one type")
    require(
        len(dense_keys) == len(dense_shapes) == len(defaults),
        "each dense feature needs one key, shape and default",
    )
    return [
        *by_part(map(batch.sparse, sparse_keys, sparse_types)),
        *map(batch.dense, dense_keys, dense_shapes, defaults),
    ]


def sparse_feature_shapes(batch: SymbolicShape, types: Sequence[DType], axes: int = 1) -> list[PartialShape]:
    return by_part(sparse_parts(None if batch is None else len(batch) + axes) for _ in types)


def dense_feature_shapes(batch: PartialShape, shapes: Sequence[PartialShape]) -> list[PartialShape]:
    return [None if batch is None or shape is None else batch + shape for shape in shapes]


def ragged_feature_shapes(batch: SymbolicShape, types: Sequence[DType], depth: int = 1) -> list[PartialShape]:
    """The splits of a single example mean nothing, and each op gives them another shape."""
    splits = (total([batch[0], 1]),) if batch else None
    return by_part([(None,), splits, (None,)][: depth + 1] for _ in types)


def _require_distinct(*key_lists: Sequence[str]) -> None:
    keys = [*itertools.chain(*key_lists)]
    require(len(set(keys)) == len(keys), "a key is asked for twice")


def parse_example_v2(
    serialized: Array,
    names: Array,
    sparse_keys: Array,
    dense_keys: Array,
    ragged_keys: Array,
    *defaults: Array,
    sparse_types: Sequence[DType],
    ragged_value_types: Sequence[DType],
    ragged_split_types: Sequence[DType],
    dense_shapes: Sequence[Shape],
) -> list[Array]:
    batch = parse_batch(serialized, names)
    sparse, dense, ragged = map(feature_keys, (sparse_keys, dense_keys, ragged_keys))
    _require_distinct(sparse, dense, ragged)
    require(
        len(ragged) == len(ragged_value_types) == len(ragged_split_types),
        "each ragged feature needs one key and two types",
    )
    parts = map(batch.ragged, ragged, ragged_value_types, ragged_split_types)
    return [
        *parse_features(batch, sparse, sparse_types, dense, dense_shapes, defaults),
        *by_part(
            (values, splits if serialized.ndim else np.zeros(0, splits.dtype)) for values, splits in parts
        ),
    ]


def parse_example_v2_shape(
    serialized: TensorInfo,
    *_: TensorInfo,
    sparse_types: Sequence[DType],
    dense_shapes: Sequence[PartialShape],
    ragged_value_types: Sequence[DType] = (),
) -> list[PartialShape]:
    return [
        *sparse_feature_shapes(serialized.shape, sparse_types),
        *dense_feature_shapes(serialized.shape, dense_shapes),
        *(shape or (None,) for shape in ragged_feature_shapes(serialized.shape, ragged_value_types)),
    ]


def _sample(
    request: SampleRequest, sparse: Sequence[str], dense: Sequence[str], ragged: Sequence[str] = ()
) -> bytes:
    attrs = request.attrs
    types = [*attrs["sparse_types"], *attrs.get("ragged_value_types", ()), *attrs["Tdense"]]
    shapes = [*[None] * (len(sparse) + len(ragged)), *attrs["dense_shapes"]]
    return sample_example(request, zip([*sparse, *ragged, *dense], types, shapes, strict=False))


def example_v2_sample(request: SampleRequest) -> bytes:
    return _sample(request, *map(feature_keys, request.inputs[2:5]))


define(
    "ParseExampleV2",
    kernel=parse_example_v2,
    sample_input=example_v2_sample,
    types=STRING,
    exact=True,
    shape=parse_example_v2_shape,
)


def parse_example(
    serialized: Array,
    names: Array,
    *rest: Array,
    sparse_types: Sequence[DType],
    dense_shapes: Sequence[Shape],
) -> list[Array]:
    require(serialized.ndim == 1, "the examples must be a vector")
    count = len(sparse_types) + len(dense_shapes)
    keys, defaults = feature_keys(*rest[:count]), rest[count:]
    _require_distinct(keys)
    sparse, dense = keys[: len(sparse_types)], keys[len(sparse_types) :]
    return parse_features(parse_batch(serialized, names), sparse, sparse_types, dense, dense_shapes, defaults)


def parse_example_shape(
    serialized: TensorInfo,
    *_: TensorInfo,
    sparse_types: Sequence[DType],
    dense_shapes: Sequence[PartialShape],
) -> list[PartialShape]:
    return parse_example_v2_shape(
        TensorInfo(serialized.dims(1)), sparse_types=sparse_types, dense_shapes=dense_shapes
    )


def example_sample(request: SampleRequest) -> bytes:
    sparse, dense = (len(request.attrs[name]) for name in ("sparse_types", "dense_shapes"))
    keys = feature_keys(*request.inputs[2 : 2 + sparse + dense])
    return _sample(request, keys[:sparse], keys[sparse:])


define(
    "ParseExample",
    kernel=parse_example,
    sample_input=example_sample,
    types=STRING,
    exact=True,
    shape=parse_example_shape,
)


def parse_single_example(
    serialized: Array,
    *defaults: Array,
    sparse_keys: Sequence[str],
    dense_keys: Sequence[str],
    sparse_types: Sequence[DType],
    dense_shapes: Sequence[Shape],
) -> list[Array]:
    require(serialized.ndim == 0, "the example must be a scalar")
    _require_distinct(sparse_keys, dense_keys)
    return parse_features(
        parse_batch(serialized), sparse_keys, sparse_types, dense_keys, dense_shapes, defaults
    )


def parse_single_example_shape(
    *_: TensorInfo, sparse_types: Sequence[DType], dense_shapes: Sequence[PartialShape]
) -> list[PartialShape]:
    return parse_example_v2_shape(SCALAR, sparse_types=sparse_types, dense_shapes=dense_shapes)


def single_example_sample(request: SampleRequest) -> bytes:
    return _sample(request, request.attrs["sparse_keys"], request.attrs["dense_keys"])


define(
    "ParseSingleExample",
    sample_input=single_example_sample,
    kernel=parse_single_example,
    types=STRING,
    exact=True,
    shape=parse_single_example_shape,
)
