"""Bitcast, where ONNX's Cast keeps the bits."""

from __future__ import annotations

from tfg_dialect.dtypes import DType
from tfg_dialect.exporters.onnx import building as ox
from tfg_dialect.exporters.onnx.table import onnx_rule
from tfg_dialect.exporters.onnx.values import Value
from tfg_dialect.semantics.errors import Unsupported

__all__: list[str] = []


@onnx_rule("Bitcast")
def bitcast(x: Value, *, type: DType) -> Value:
    are_alike = x.dtype.is_integer and type.is_integer and x.dtype.numpy.itemsize == type.numpy.itemsize
    if x.dtype != type and not are_alike:
        raise Unsupported("ONNX can reinterpret bits only between integers of one width")
    return ox.cast(x, type)
