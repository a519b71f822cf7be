"""Activation functions."""

from __future__ import annotations

from tfg_dialect.dtypes import DType
from tfg_dialect.exporters.onnx.table import onnx_rule
from tfg_dialect.exporters.onnx.values import op

__all__: list[str] = []

onnx_rule("Relu")(lambda x: op.Relu(x) if x.dtype.is_floating else op.Max(x, 0))
onnx_rule("Relu6")(lambda x: op.Clip(x, 0, 6))
onnx_rule("Sigmoid")(lambda x: op.Sigmoid(x))
onnx_rule("Softmax")(lambda x: op.Softmax(x, axis=-1))
onnx_rule("LogSoftmax")(lambda x: op.LogSoftmax(x, axis=-1))
onnx_rule("LeakyRelu")(lambda x, *, alpha: op.LeakyRelu(x, alpha=alpha))
onnx_rule("Elu")(lambda x: op.Elu(x))
onnx_rule("Selu")(lambda x: op.Selu(x))
onnx_rule("Softplus")(lambda x: op.Softplus(x))
onnx_rule("Softsign")(lambda x: x / (op.Abs(x) + 1) if x.dtype == DType.FLOAT64 else op.Softsign(x))
