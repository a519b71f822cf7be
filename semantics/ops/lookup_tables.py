"""Immutable hash tables."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np

from tfg_dialect.dtypes import DType
from tfg_dialect.ir.tensor import Array
from tfg_dialect.semantics.errors import KernelError, require
from tfg_dialect.semantics.ops.core.records import define
from tfg_dialect.semantics.ops.kernel_support.operands import require_same_shape, scalar, vector
from tfg_dialect.semantics.ops.kernel_support.values import Resource, SessionState
from tfg_dialect.semantics.ops.shape_support.common_rules import no_outputs, one_scalar
from tfg_dialect.semantics.ops.shape_support.dims import SymbolicShape
from tfg_dialect.semantics.ops.shape_support.tensor_info import Handle, TensorInfo

__all__: list[str] = []


@dataclass(eq=False)
class HashTable(Resource):
    entries: dict[Any, Any] | None = None


def hash_table(
    *, state: SessionState, node_name: str, container: str = "", shared_name: str = ""
) -> HashTable:
    return state.resource("table", container, shared_name or node_name, HashTable)


def hash_table_shape(*, value_dtype: DType) -> TensorInfo:
    return TensorInfo((), handle=Handle(value_dtype, ()))


define("HashTableV2", kernel=hash_table, exact=True, shape=hash_table_shape)


def initialize(table: HashTable, keys: Array, values: Array) -> None:
    require_same_shape(keys, values)
    entries: dict[Any, Any] = {}
    for key, value in zip(vector(keys), vector(values), strict=True):
        require(
            entries.setdefault(key, value) is value or entries[key] == value, f"key {key!r} has two values"
        )
    if table.entries is None:
        table.entries = entries
    require(len(table.entries) == len(keys) or table.entries is entries, "the table is already initialized")


define(
    "LookupTableImportV2",
    "InitializeTableV2",
    kernel=initialize,
    exact=True,
    takes_handles=True,
    shape=no_outputs,
)


def find(table: HashTable, keys: Array, default: Array) -> Array:
    if table.entries is None:
        raise KernelError("the table is not initialized")
    fallback = scalar(default)
    return np.array(
        [table.entries.get(key, fallback) for key in keys.ravel().tolist()], default.dtype
    ).reshape(keys.shape)


def find_shape(table: TensorInfo, keys: TensorInfo, default: TensorInfo) -> SymbolicShape:
    """Some kinds of table have vectors for keys, so the shape is known only if the kind is."""
    return keys.shape if table.handle and table.handle.shape == () else None


define("LookupTableFindV2", kernel=find, exact=True, takes_handles=True, shape=find_shape)


def table_size(table: HashTable) -> Array:
    return np.array(len(table.entries or ()), np.int64)


define("LookupTableSizeV2", kernel=table_size, exact=True, takes_handles=True, shape=one_scalar)
