"""Ops that create lookup tables. In the TF1 ops, a table's handle is a pair of strings."""

from __future__ import annotations

from dataclasses import replace

from tfg_dialect.dtypes import DType
from tfg_dialect.ir.tensor import Array
from tfg_dialect.ir.types import Shape
from tfg_dialect.semantics.errors import require
from tfg_dialect.semantics.ops.core.records import define
from tfg_dialect.semantics.ops.kernel_support.operands import require_same_shape
from tfg_dialect.semantics.ops.kernel_support.tables import Table, flat_items
from tfg_dialect.semantics.ops.kernel_support.values import SessionState
from tfg_dialect.semantics.ops.shape_support.dims import PartialShape
from tfg_dialect.semantics.ops.shape_support.tensor_info import Handle, TensorInfo

__all__: list[str] = []


def _known(shape: Shape) -> tuple[int, ...]:
    known = tuple(size for size in shape or () if size is not None)
    require(known == shape and len(known) <= 1, f"a value must be a scalar or a vector, not {shape}")
    return known


def _shared(state: SessionState, container: str, name: str, new: Table) -> Table:
    table = state.resource("table", container, name, lambda: new)
    require(
        (table.key_dtype, table.value_dtype) == (new.key_dtype, new.value_dtype),
        f"table {name!r} already exists with other key or value types",
    )
    return table


def anonymous_table(*, state: SessionState, key_dtype: DType, value_dtype: DType) -> Table:
    """Every run makes a new table. Asking for `state` keeps it from being run outside a session."""
    return Table(key_dtype, value_dtype)


def immutable_table(
    *,
    state: SessionState,
    node_name: str,
    key_dtype: DType,
    value_dtype: DType,
    container: str = "",
    shared_name: str = "",
) -> Table:
    return _shared(state, container, shared_name or node_name, Table(key_dtype, value_dtype))


def anonymous_mutable_table(
    *, state: SessionState, key_dtype: DType, value_dtype: DType, value_shape: Shape = ()
) -> Table:
    return Table(key_dtype, value_dtype, {}, True, _known(value_shape))


def mutable_table(
    *,
    state: SessionState,
    node_name: str,
    key_dtype: DType,
    value_dtype: DType,
    value_shape: Shape = (),
    container: str = "",
    shared_name: str = "",
) -> Table:
    return _shared(
        state,
        container,
        shared_name or node_name,
        Table(key_dtype, value_dtype, {}, True, _known(value_shape)),
    )


def anonymous_dense_table(
    *markers: Array, state: SessionState, value_dtype: DType, value_shape: Shape = ()
) -> Table:
    require_same_shape(*markers)
    key_shape = _known(markers[0].shape)
    reserved = tuple(flat_items(marker, key_shape)[0] for marker in markers)
    require(len(set(reserved)) == len(reserved), "the empty key and the deleted key must differ")
    return Table(
        DType.from_numpy(markers[0].dtype), value_dtype, {}, True, _known(value_shape), key_shape, reserved
    )


def dense_table(
    *markers: Array,
    state: SessionState,
    node_name: str,
    value_dtype: DType,
    value_shape: Shape = (),
    container: str = "",
    shared_name: str = "",
) -> Table:
    new = anonymous_dense_table(*markers, state=state, value_dtype=value_dtype, value_shape=value_shape)
    return _shared(state, container, shared_name or node_name, new)


def table_shape(*markers: TensorInfo, value_dtype: DType, value_shape: PartialShape = ()) -> TensorInfo:
    """The handle has the shape of a value, and declares that of a key."""
    key_shape = markers[0].static_shape if markers else ()
    return TensorInfo((), handle=Handle(value_dtype, value_shape, declared=key_shape))


def legacy_table_shape(*, value_dtype: DType, value_shape: PartialShape = ()) -> TensorInfo:
    return replace(table_shape(value_dtype=value_dtype, value_shape=value_shape), shape=(2,))


define(
    "MutableHashTableOfTensorsV2", "MutableHashTableV2", kernel=mutable_table, exact=True, shape=table_shape
)
define("HashTableV2", kernel=immutable_table, exact=True, shape=table_shape)
define("MutableDenseHashTableV2", kernel=dense_table, exact=True, shape=table_shape)
define("AnonymousHashTable", kernel=anonymous_table, exact=True, shape=table_shape)
define(
    "AnonymousMutableHashTableOfTensors",
    "AnonymousMutableHashTable",
    kernel=anonymous_mutable_table,
    exact=True,
    shape=table_shape,
)
define("AnonymousMutableDenseHashTable", kernel=anonymous_dense_table, exact=True, shape=table_shape)
define(
    "MutableHashTableOfTensors",
    "MutableHashTable",
    kernel=mutable_table,
    exact=True,
    shape=legacy_table_shape,
)
define("HashTable", kernel=immutable_table, exact=True, shape=legacy_table_shape)
