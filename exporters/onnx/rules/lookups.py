"""Lookups in a table that never changes."""

from __future__ import annotations

from typing import Any

import numpy as np

from tfg_dialect.dtypes import DType
from tfg_dialect.exporters.onnx import building as ox
from tfg_dialect.exporters.onnx.model import ML_DOMAIN
from tfg_dialect.exporters.onnx.schemas import ValueType
from tfg_dialect.exporters.onnx.table import onnx_rule
from tfg_dialect.exporters.onnx.values import Value, op
from tfg_dialect.ir.tensor import Array
from tfg_dialect.semantics.errors import Unsupported

__all__: list[str] = []


def _attribute(side: str, array: Array) -> dict[str, Any]:
    return {f"{side}_{'strings' if array.dtype == object else 'int64s'}": array.tolist()}


@onnx_rule("_Lookup")
def look_up(keys: Value, table_keys: Value, table_values: Value, default: Value) -> Value:
    """ONNX's LabelEncoder has few types and a constant default, so in general it gives a place among the values."""
    if not table_keys.constant().size:
        return ox.broadcast_to(default, keys.sizes)
    if keys.dtype != DType.STRING and not keys.dtype.is_integer:
        raise Unsupported(f"a table with keys of {keys.dtype} has no ONNX form")
    keys = keys if keys.dtype == DType.STRING else ox.cast(keys, DType.INT64)

    def encode(values: Array, otherwise: int) -> Value:
        attrs = {
            **_attribute("keys", table_keys.constant()),
            **_attribute("values", values),
            "default_int64": otherwise,
        }
        return ox.add_node("LabelEncoder", [keys], attrs, [ValueType(DType.INT64, keys.shape)], ML_DOMAIN)[0]

    if table_values.dtype == DType.INT64 and default.known is not None and not default.rank:
        return encode(table_values.constant(), int(default.known))
    places = encode(np.arange(table_keys.constant().size), -1)
    return ox.select(places < 0, default, op.Gather(table_values, places))
