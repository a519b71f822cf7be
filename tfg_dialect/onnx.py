"""What a plugin needs in order to give an op an ONNX form."""

from tfg_dialect.exporters.onnx import building as ox
from tfg_dialect.exporters.onnx.schemas import ValueType
from tfg_dialect.exporters.onnx.table import onnx_rule
from tfg_dialect.exporters.onnx.values import Value, op

__all__ = ["Value", "ValueType", "onnx_rule", "op", "ox"]
