"""Cross entropies, each with its gradient by the logits."""

from __future__ import annotations

import math

from tfg_dialect.exporters.onnx import building as ox
from tfg_dialect.exporters.onnx.rules.float_formulas import all_in_float32
from tfg_dialect.exporters.onnx.table import onnx_rule
from tfg_dialect.exporters.onnx.values import Value, op

__all__: list[str] = []


@onnx_rule("SoftmaxCrossEntropyWithLogits")
@all_in_float32
def cross_entropy(logits: Value, labels: Value) -> list[Value]:
    if logits.rank != 2 or logits.shape[1] in (None, 1):  # The labels may have more classes.
        logits = op.Expand(logits, ox.shape_of(labels)).with_shape([None, None])
    return [-ox.reduce("Sum", labels * op.LogSoftmax(logits), [1]), op.Softmax(logits) - labels]


@onnx_rule("SparseSoftmaxCrossEntropyWithLogits")
@all_in_float32
def sparse_cross_entropy(logits: Value, labels: Value) -> list[Value]:
    """A label out of range, which is an error on TensorFlow's CPU, gives NaN as on its GPU."""
    labels = ox.unsqueeze(ox.int64(labels), 1)
    is_chosen, is_valid = ox.equal(labels, ox.positions(logits, 1)), (labels >= 0) & (labels < logits.size(1))
    chosen = op.GatherElements(op.LogSoftmax(logits), ox.select(is_valid, labels, 0), axis=1)
    gradient = op.Softmax(logits) - ox.cast(is_chosen, logits.dtype)
    return [ox.squeeze(ox.select(is_valid, -chosen, math.nan), 1), ox.select(is_valid, gradient, math.nan)]
