"""Turns the features of parsed Examples into dense, sparse and ragged tensors.

A batch is a list with an entry for each example. Where an op takes one example, `batch_shape` is `()`.
"""

from __future__ import annotations

import itertools
import math
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from tfg_dialect.dtypes import DType
from tfg_dialect.ir.tensor import Array
from tfg_dialect.ir.types import Shape
from tfg_dialect.proto.schemas import Proto
from tfg_dialect.semantics.errors import require
from tfg_dialect.semantics.ops.kernel_support.limits import limit_elements
from tfg_dialect.semantics.ops.kernel_support.messages import parse_message
from tfg_dialect.semantics.ops.kernel_support.operands import zeros
from tfg_dialect.semantics.ops.kernel_support.sparse import (
    SparseTensor,
    coordinates_of,
    sparse_from_rows,
    splits_of,
)
from tfg_dialect.semantics.ops.kernel_support.text import words

__all__ = ["Batch", "parse_batch"]

_LISTS = {DType.FLOAT32: "float_list", DType.INT64: "int64_list", DType.STRING: "bytes_list"}


def _values(feature: Proto, key: str, dtype: DType) -> list[Any] | None:
    """None for a feature that is absent, or of no kind."""
    require(dtype in _LISTS, f"no feature holds {dtype}")
    if feature is None or (kind := feature.WhichOneof("kind")) is None:
        return None
    require(kind == _LISTS[dtype], f"feature {key!r} is a {kind}, not {dtype}")
    return list(getattr(feature, kind).value)


def _static(shape: Shape) -> tuple[int, ...]:
    sizes = tuple(size for size in shape or () if size is not None)
    require(sizes == shape, f"the shape {shape} of a feature is not fully known")
    return sizes


def _padded(rows: Sequence[list[Any]], item: tuple[int, ...], padding: Array) -> Array:
    """Each row holds any number of items."""
    size = math.prod(item)
    require(
        size and not any(len(row) % size for row in rows),
        f"the length of a feature is not a multiple of the size of shape {item}",
    )
    longest = max(map(len, rows), default=0)
    limit_elements([len(rows), longest])
    result = np.full((len(rows), longest), padding.reshape(()), padding.dtype)
    for target, row in zip(result, rows, strict=True):
        target[: len(row)] = np.array(row, padding.dtype)
    return result.reshape(len(rows), longest // size, *item)


class Batch(NamedTuple):
    features: Sequence[Mapping[str, Proto]]
    feature_lists: Sequence[Mapping[str, Proto]]
    batch_shape: tuple[int, ...]

    def _rows(self, key: str, dtype: DType) -> list[list[Any] | None]:
        return [_values(features.get(key), key, dtype) for features in self.features]

    def _steps(self, key: str, dtype: DType) -> list[list[list[Any]]]:
        """For each example, the values of each step of a feature list."""
        return [
            [_values(step, key, dtype) or [] for step in lists[key].feature] if key in lists else []
            for lists in self.feature_lists
        ]

    def _unbatched(self, x: SparseTensor) -> SparseTensor:
        return x if self.batch_shape else SparseTensor(x.indices[:, 1:], x.values, x.shape[1:])

    def _example_splits(self, rows: Sequence[Sequence[Any]], dtype: DType) -> Array:
        """For a single example, TensorFlow leaves a scalar undefined."""
        return splits_of([*map(len, rows)], dtype.numpy) if self.batch_shape else np.zeros((), dtype.numpy)

    def sparse(self, key: str, dtype: DType) -> SparseTensor:
        return self._unbatched(sparse_from_rows([row or [] for row in self._rows(key, dtype)], dtype.numpy))

    def ragged(self, key: str, dtype: DType, splits_dtype: DType) -> tuple[Array, Array]:
        rows = [row or [] for row in self._rows(key, dtype)]
        return np.array([*itertools.chain(*rows)], dtype.numpy), self._example_splits(rows, splits_dtype)

    def dense(self, key: str, shape: Shape, default: Array) -> Array:
        """An empty default makes the feature required. Under an unknown first size, the default is padding."""
        rows = self._rows(key, DType.from_numpy(default.dtype))
        if shape and shape[0] is None:
            require(default.size == 1, f"the padding of feature {key!r} must be one element")
            padded = _padded([row or [] for row in rows], _static(shape[1:]), default)
            return padded.reshape(self.batch_shape + padded.shape[1:])
        sizes = _static(shape)
        require(
            not default.size or default.shape == sizes,
            f"the default of feature {key!r} does not have shape {sizes}",
        )
        require(default.size or None not in rows, f"feature {key!r} is required, but an example lacks it")
        limit_elements([len(rows), *sizes])
        filled = [default.ravel().tolist() if row is None else row for row in rows]
        require(
            all(len(row) == math.prod(sizes) for row in filled),
            f"feature {key!r} does not have shape {sizes}",
        )
        return np.array(filled, default.dtype).reshape(self.batch_shape + sizes)

    def ragged_list(self, key: str, dtype: DType, splits_dtype: DType) -> tuple[Array, Array, Array]:
        """The values, the splits of the examples, and those of the steps."""
        examples = self._steps(key, dtype)
        steps = [*itertools.chain(*examples)]
        outer, inner = (
            self._example_splits(examples, splits_dtype),
            splits_of([*map(len, steps)], splits_dtype.numpy),
        )
        return np.array([*itertools.chain(*steps)], dtype.numpy), outer, inner

    def sparse_list(self, key: str, dtype: DType) -> SparseTensor:
        values, *splits = self._replace(batch_shape=(len(self.features),)).ragged_list(
            key, dtype, DType.INT64
        )
        lengths = [*map(np.diff, splits)]
        shape = np.array([len(self.features), *(x.max(initial=0) for x in lengths)], np.int64)
        return self._unbatched(SparseTensor(coordinates_of(lengths), values, shape))

    def dense_list(self, key: str, dtype: DType, shape: Shape, is_optional: bool) -> tuple[Array, Array]:
        """The steps, padded with zeros, and how many of them each example has."""
        require(
            is_optional or all(key in lists for lists in self.feature_lists),
            f"feature list {key!r} is required",
        )
        examples, sizes = self._steps(key, dtype), _static(shape)
        require(
            all(len(step) == math.prod(sizes) for steps in examples for step in steps),
            f"a step of feature list {key!r} does not have shape {sizes}",
        )
        padded = _padded(
            [[*itertools.chain(*steps)] for steps in examples], sizes, zeros((), np.dtype(dtype.numpy))
        )
        lengths = np.array([*map(len, examples)], np.int64)
        return padded.reshape(self.batch_shape + padded.shape[1:]), lengths.reshape(self.batch_shape)


def parse_batch(serialized: Array, names: Array | None = None, *, has_lists: bool = False) -> Batch:
    require(serialized.ndim <= 1, "the examples must be a scalar or a vector")
    require(
        names is None or names.size in (0, serialized.size), "there must be no names, or one for each example"
    )
    if not has_lists:
        examples = [parse_message("tensorflow.Example", text) for text in words(serialized)]
        return Batch([example.features.feature for example in examples], [], serialized.shape)
    examples = [parse_message("tensorflow.SequenceExample", text) for text in words(serialized)]
    return Batch(
        [x.context.feature for x in examples],
        [x.feature_lists.feature_list for x in examples],
        serialized.shape,
    )
