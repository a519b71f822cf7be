"""Hashes of strings and of tensors."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence

import numpy as np

from tfg_dialect.ir.tensor import Array
from tfg_dialect.semantics.errors import require
from tfg_dialect.semantics.ops.core.records import define
from tfg_dialect.semantics.ops.kernel_support.hashing import fingerprinter, keyed_hasher, murmur_hash
from tfg_dialect.semantics.ops.kernel_support.limits import limit_elements, limit_items
from tfg_dialect.semantics.ops.kernel_support.operands import scalar
from tfg_dialect.semantics.ops.kernel_support.text import map_words, words
from tfg_dialect.semantics.ops.kernel_support.type_sets import STRING
from tfg_dialect.semantics.ops.shape_support.common_rules import like_first_input
from tfg_dialect.semantics.ops.shape_support.dims import PartialShape
from tfg_dialect.semantics.ops.shape_support.tensor_info import TensorInfo

__all__: list[str] = []


def _buckets(x: Array, hash_of: Callable[[bytes], int], count: int) -> Array:
    require(count > 0, "the number of buckets must be positive")
    return map_words(lambda word: hash_of(word) % count, x, np.int64)


def hash_bucket(x: Array, *, num_buckets: int) -> Array:
    return _buckets(x, murmur_hash, num_buckets)


def fast_hash_bucket(x: Array, *, num_buckets: int) -> Array:
    return _buckets(x, fingerprinter(), num_buckets)


def strong_hash_bucket(x: Array, *, num_buckets: int, key: Sequence[int]) -> Array:
    return _buckets(x, keyed_hasher(key), num_buckets)


define("StringToHashBucket", kernel=hash_bucket, types=STRING, shape=like_first_input)
define("StringToHashBucketFast", kernel=fast_hash_bucket, types=STRING, shape=like_first_input)
define("StringToHashBucketStrong", kernel=strong_hash_bucket, types=STRING, shape=like_first_input)


def fingerprint(x: Array, method: Array) -> Array:
    """Eight bytes for each row. A row of several strings has the fingerprint of their fingerprints."""
    require(scalar(method) == b"farmhash64", "the only method is farmhash64")
    require(x.ndim >= 1, "the tensor must have rank 1 or more")
    limit_items(len(x))
    limit_elements(x.shape)
    hash_of, rows = fingerprinter(), x.reshape(len(x), math.prod(x.shape[1:]))
    if x.dtype == object:
        rows = map_words(hash_of, rows, "<u8")
    if x.dtype != object or rows.shape[1] != 1:
        rows = np.array([hash_of(row.tobytes()) for row in rows], "<u8")
    return rows.reshape(len(x), 1).view(np.uint8)


def fingerprint_shape(x: TensorInfo, method: TensorInfo) -> PartialShape:
    is_known = method.constant is not None and words(method.constant) == [b"farmhash64"]
    return (x.shape[0] if x.shape else None, 8 if is_known else None)


define("Fingerprint", kernel=fingerprint, shape=fingerprint_shape)
