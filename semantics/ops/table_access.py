"""Ops that fill, change and read lookup tables."""

from __future__ import annotations

import itertools
from collections.abc import Sequence
from typing import Any

import numpy as np

from tfg_dialect.dtypes import DType
from tfg_dialect.ir.tensor import Array
from tfg_dialect.semantics.errors import KernelError, Unsupported, require
from tfg_dialect.semantics.ops.core.records import define
from tfg_dialect.semantics.ops.kernel_support.limits import limit_elements
from tfg_dialect.semantics.ops.kernel_support.operands import scalar
from tfg_dialect.semantics.ops.kernel_support.tables import Table, flat_items
from tfg_dialect.semantics.ops.kernel_support.text import parse_number, raw
from tfg_dialect.semantics.ops.kernel_support.values import SessionState
from tfg_dialect.semantics.ops.shape_support.common_rules import (
    item_shape,
    no_outputs,
    one_scalar,
    stacked_shape,
)
from tfg_dialect.semantics.ops.shape_support.dims import PartialShape, Symbol
from tfg_dialect.semantics.ops.shape_support.tensor_info import TensorInfo

__all__: list[str] = []

_WHOLE_LINE, _LINE_NUMBER = -2, -1


def _fill(table: Table, pairs: Sequence[tuple[Any, Any]]) -> None:
    entries: dict[Any, Any] = {}
    for key, value in pairs:
        if entries.setdefault(key, value) is not value and entries[key] != value:
            raise KernelError(f"key {key!r} has two values")
    table.entries = entries


def initialize(table: Table, keys: Array, values: Array) -> None:
    require(not table.is_mutable, "a mutable table has no initializer")
    require(keys.ndim == 1, "the keys must be a vector")
    pairs = table.pairs(keys, values)
    if table.entries is None:
        _fill(table, pairs)
    else:
        require(len(table.entries) == len(keys), "the table is already initialized")


define(
    "InitializeTableV2",
    "InitializeTable",
    kernel=initialize,
    exact=True,
    takes_handles=True,
    shape=no_outputs,
)


def initialize_from_file(
    table: Table,
    path: Array,
    *,
    state: SessionState,
    key_index: int,
    value_index: int,
    vocab_size: int = -1,
    delimiter: str = "\t",
    offset: int = 0,
) -> None:
    def column(number: int, line: bytes, index: int, dtype: DType) -> Any:
        if index == _LINE_NUMBER:
            require(dtype is DType.INT64, f"a line number is int64, not {dtype}")
            return number + offset
        texts = [line] if index == _WHOLE_LINE else line.split(raw(delimiter))[index:]
        require(texts, f"line {number + 1} has no column {index}")
        if dtype is DType.STRING:
            return texts[0]
        # TensorFlow adds the offset to int32 columns, and to no others.
        return (
            parse_number(texts[0], dtype) + offset if dtype is DType.INT32 else parse_number(texts[0], dtype)
        )

    require(not table.is_mutable, "a mutable table has no initializer")
    require(len(raw(delimiter)) == 1, "the delimiter must be one byte")
    lines = state.read_file(scalar(path)).replace(b"\r", b"").split(b"\n")
    lines = lines if lines[-1] else lines[:-1]
    require(len(lines) >= max(vocab_size, 1), f"the file has only {len(lines)} lines")
    lines = lines if vocab_size == -1 else lines[:vocab_size]
    require(lines and all(lines), "the file has an empty line")
    if table.entries is None:
        _fill(
            table,
            [
                (column(i, line, key_index, table.key_dtype), column(i, line, value_index, table.value_dtype))
                for i, line in enumerate(lines)
            ],
        )


define(
    "InitializeTableFromTextFileV2",
    "InitializeTableFromTextFile",
    kernel=initialize_from_file,
    exact=True,
    takes_handles=True,
    shape=no_outputs,
)


def import_entries(table: Table, keys: Array, values: Array) -> None:
    """This is how a checkpoint restores a table. That of a dense table has a row for each bucket, used or not."""
    if not table.is_mutable:
        initialize(table, keys, values)
        return
    if table.reserved_keys:
        keys, values = (
            keys.reshape(len(keys), *table.key_shape),
            values.reshape(len(keys), *table.value_shape),
        )
        used = np.array([key not in table.reserved_keys for key in flat_items(keys, table.key_shape)], bool)
        keys, values = keys[used], values[used]
    table.entries = dict(table.pairs(keys, values))


define(
    "LookupTableImportV2",
    "LookupTableImport",
    kernel=import_entries,
    exact=True,
    takes_handles=True,
    shape=no_outputs,
)


def insert(table: Table, keys: Array, values: Array) -> None:
    table.changeable_entries().update(table.pairs(keys, values))


define(
    "LookupTableInsertV2",
    "LookupTableInsert",
    kernel=insert,
    exact=True,
    takes_handles=True,
    shape=no_outputs,
)


def remove(table: Table, keys: Array) -> None:
    entries = table.changeable_entries()
    for key in table.usable_keys(keys):
        entries.pop(key, None)


define("LookupTableRemoveV2", kernel=remove, exact=True, takes_handles=True, shape=no_outputs)


def find(table: Table, keys: Array, default: Array) -> Array:
    """A mutable table that is not dense also takes a default for each key."""
    if table.entries is None:
        raise KernelError("the table is not initialized")
    shape = table.batch_shape(keys) + table.value_shape
    require(
        default.dtype == table.value_dtype.numpy, f"the values are {table.value_dtype}, not {default.dtype}"
    )
    require(
        default.shape in (table.value_shape, shape),
        f"a default of shape {default.shape} does not fit the table's values",
    )
    limit_elements(shape)
    defaults = flat_items(default, table.value_shape)
    if not table.is_mutable or table.reserved_keys:
        defaults = defaults[:1]
    found = map(table.entries.get, table.usable_keys(keys), itertools.cycle(defaults))
    return np.array(list(found), default.dtype).reshape(shape)


def find_shape(table: TensorInfo, keys: TensorInfo, default: TensorInfo) -> PartialShape:
    """Some kinds of table have vectors for keys, so the shape is known only if the kind is."""
    value, key = (table.handle.shape, table.handle.declared) if table.handle else (None, None)
    if value is None or key is None or keys.shape is None:
        return None
    return keys.shape[: len(keys.shape) - len(key)] + value


define("LookupTableFindV2", "LookupTableFind", kernel=find, exact=True, takes_handles=True, shape=find_shape)


def export(table: Table) -> list[Array]:
    """In the order of the keys. TensorFlow's order changes from run to run."""
    if table.reserved_keys:
        raise Unsupported("exporting the buckets of a dense table is not implemented")
    require(table.entries is not None, "the table is not initialized")
    return table.contents()


def export_shape(table: TensorInfo) -> list[PartialShape]:
    """A dense table exports matrices even of scalars, and nothing here tells it from the others."""
    return [None, None]


def legacy_export_shape(table: TensorInfo) -> list[PartialShape]:
    """Nothing is ever known of the handle of a dense table of TensorFlow 1."""
    count = Symbol()
    return [(count,), stacked_shape(count, item_shape(table))] if table.handle else [None, None]


define("LookupTableExportV2", kernel=export, exact=True, takes_handles=True, shape=export_shape)
define("LookupTableExport", kernel=export, exact=True, takes_handles=True, shape=legacy_export_shape)


def table_size(table: Table) -> Array:
    return np.array(len(table.entries or ()), np.int64)


define(
    "LookupTableSizeV2",
    "LookupTableSize",
    kernel=table_size,
    exact=True,
    takes_handles=True,
    shape=one_scalar,
)
