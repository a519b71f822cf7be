"""Softmax and losses."""

from __future__ import annotations

import math

from tfg_dialect.stablehlo import building as hlo
from tfg_dialect.stablehlo.values import Value
from tfg_dialect.transforms.rewriting.stablehlo.lowerings.numerics import in_float32, sum_over
from tfg_dialect.transforms.rewriting.stablehlo.table import lowering

__all__: list[str] = []


def _shifted(logits: Value) -> Value:
    return logits - _for_each_class(hlo.reduce(logits, [logits.rank - 1], hlo.maximum, -math.inf), logits)


def _for_each_class(rows: Value, logits: Value) -> Value:
    return hlo.broadcast_in_dim(rows, logits.shape, range(rows.rank))


def _row_sums(x: Value) -> Value:
    return sum_over(x, [x.rank - 1])


@lowering("Softmax")
@in_float32
def softmax(logits: Value) -> Value:
    weights = hlo.exponential(_shifted(logits))
    return weights / _for_each_class(_row_sums(weights), logits)


@lowering("LogSoftmax")
@in_float32
def log_softmax(logits: Value) -> Value:
    shifted = _shifted(logits)
    return shifted - _for_each_class(hlo.log(_row_sums(hlo.exponential(shifted))), logits)


@lowering("SoftmaxCrossEntropyWithLogits")
@in_float32
def cross_entropy(logits: Value, labels: Value) -> list[Value]:
    logits, labels = hlo.broadcast_together(logits, labels)
    return [_row_sums(-labels * log_softmax(logits)), softmax(logits) - labels]


@lowering("SparseSoftmaxCrossEntropyWithLogits")
@in_float32
def sparse_cross_entropy(logits: Value, labels: Value) -> list[Value]:
    """A label out of range, which is an error on TensorFlow's CPU, gives NaN as on its GPU."""
    is_chosen = hlo.equal(_for_each_class(labels, logits), hlo.iota(logits.shape, 1, labels.dtype))
    is_valid = (labels >= 0) & (labels < logits.shape[1])
    loss = -_row_sums(hlo.select(is_chosen, log_softmax(logits), 0))
    gradient = softmax(logits) - hlo.convert(is_chosen, logits.dtype)
    return [hlo.select(is_valid, loss, math.nan), hlo.select(is_valid[:, None], gradient, math.nan)]
