"""Lookup tables that nothing writes. Their contents become constants."""

from __future__ import annotations

from tfg_dialect.dtypes import DType
from tfg_dialect.ir.node import NodeOp
from tfg_dialect.ir.op_traits import ops_with_trait
from tfg_dialect.ir.tensor import TensorAttr
from tfg_dialect.ir.traits import FillsTable, NamedTable
from tfg_dialect.semantics.errors import Unsupported, require
from tfg_dialect.semantics.ops.kernel_support.tables import Table
from tfg_dialect.transforms.rewriting.checked_form.rules import traces
from tfg_dialect.transforms.rewriting.checked_form.trace import Tensor, constant_tensor
from tfg_dialect.transforms.rewriting.checked_form.tracer import Tracer
from tfg_dialect.transforms.rewriting.checked_form.values import TableHandle, Traced, table_key

__all__: list[str] = []


@traces(*ops_with_trait(NamedTable))
def _handle(t: Tracer, node: NodeOp, *_: Tensor) -> TableHandle:
    if (key := table_key(node)) not in t.table_handles:
        content = t.tables.get(key, "no initializer fills it")
        t.table_handles[key] = TableHandle(content, False, node.node_name)
    return t.table_handles[key]


def _content(handle: TableHandle) -> Table:
    if isinstance(handle.initial, str):
        raise Unsupported(f"the contents of table '{handle.name}' are not known: {handle.initial}")
    return handle.initial


@traces("LookupTableFindV2", "LookupTableFind", on=TableHandle)
def _find(t: Tracer, _: NodeOp, handle: TableHandle, keys: Tensor, default: Tensor) -> Tensor:
    table = _content(handle)
    if table.key_shape or table.value_shape:
        raise Unsupported(f"the keys or the values of table '{handle.name}' are not scalars")
    if default.shape != ():
        raise Unsupported("its default is not known to be a scalar")
    dtypes = table.key_dtype, table.value_dtype
    require((keys.dtype, default.dtype) == dtypes, f"the table maps {dtypes[0]} to {dtypes[1]}")
    handle.columns = handle.columns or [
        constant_tensor(TensorAttr.of(column, dtype), f"{handle.name}/{part}")
        for column, dtype, part in zip(table.contents(), dtypes, ("keys", "values"), strict=True)
    ]
    return t.g.outputs("_Lookup", keys, *handle.columns, default, name=t.g.scope)[0]


@traces("LookupTableSizeV2", "LookupTableSize", on=TableHandle)
def _size(t: Tracer, _: NodeOp, handle: TableHandle) -> Tensor:
    return t.g.constant(len(_content(handle).entries or ()), DType.INT64)


@traces(
    *ops_with_trait(FillsTable),
    "LookupTableInsertV2",
    "LookupTableInsert",
    "LookupTableRemoveV2",
    on=TableHandle,
)
def _write(t: Tracer, _: NodeOp, handle: TableHandle, *__: Traced) -> None:
    """Some graphs run their initializers each time. That leaves an immutable table as it is."""
    if _content(handle).is_mutable:
        raise Unsupported(f"it writes table '{handle.name}', which therefore cannot become constants")
