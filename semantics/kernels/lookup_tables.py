"""Immutable hash tables."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np

from tfg_dialect.semantics.errors import KernelError, require
from tfg_dialect.semantics.kernels.operands import require_same_shape, scalar, vector
from tfg_dialect.semantics.kernels.registry import kernel
from tfg_dialect.semantics.kernels.values import Array, Resource, SessionState

__all__: list[str] = []


@dataclass(eq=False)
class HashTable(Resource):
    entries: dict[Any, Any] | None = None


@kernel("HashTableV2", exact=True)
def hash_table(
    *, state: SessionState, node_name: str, container: str = "", shared_name: str = ""
) -> HashTable:
    return state.resource("table", container, shared_name or node_name, HashTable)


@kernel("LookupTableImportV2", "InitializeTableV2", exact=True, takes_handles=True)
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


@kernel("LookupTableFindV2", exact=True, takes_handles=True)
def find(table: HashTable, keys: Array, default: Array) -> Array:
    if table.entries is None:
        raise KernelError("the table is not initialized")
    fallback = scalar(default)
    return np.array(
        [table.entries.get(key, fallback) for key in keys.ravel().tolist()], default.dtype
    ).reshape(keys.shape)


@kernel("LookupTableSizeV2", exact=True, takes_handles=True)
def table_size(table: HashTable) -> Array:
    return np.array(len(table.entries or ()), np.int64)
