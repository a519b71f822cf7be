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
from tfg_dialect.semantics.errors import Unsupported

__all__: list[str] = []


def _places(table_keys: Value) -> dict[Any, int]:
    """ONNX's strings are UTF-8, so no lookup can find a key that is not."""
    if table_keys.dtype != DType.STRING:
        return {key: place for place, key in enumerate(table_keys.constant().astype(np.int64).tolist())}
    texts = ((key, key.decode(errors="ignore")) for key in table_keys.constant().tolist())
    return {text: place for place, (key, text) in enumerate(texts) if text.encode() == key}


@onnx_rule("_Lookup")
def look_up(keys: Value, table_keys: Value, table_values: Value, default: Value) -> Value:
    """ONNX's LabelEncoder has few types and a constant default, so in general it gives a place among the values."""
    if keys.dtype != DType.STRING and not keys.dtype.is_integer:
        raise Unsupported(f"a table with keys of {keys.dtype} has no ONNX form")
    if not (places := _places(table_keys)):
        return ox.broadcast_to(default, keys.sizes)

    def encode(values: list[int], otherwise: int) -> Value:
        kind, given = (
            ("strings", keys) if keys.dtype == DType.STRING else ("int64s", ox.cast(keys, DType.INT64))
        )
        attrs = {f"keys_{kind}": [*places], "values_int64s": values, "default_int64": otherwise}
        return ox.add_node("LabelEncoder", [given], attrs, [ValueType(DType.INT64, keys.shape)], ML_DOMAIN)[0]

    if table_values.dtype == DType.INT64 and default.known is not None:
        return encode(table_values.constant()[[*places.values()]].tolist(), int(default.known))
    found = encode([*places.values()], -1)
    return ox.select(found < 0, default, op.Gather(table_values, found))
