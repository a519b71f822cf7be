"""Softmax and losses."""

from __future__ import annotations

import numpy as np
from xdsl.ir import SSAValue

from tfg_dialect.ir.node import NodeOp
from tfg_dialect.ir.tensor import Array
from tfg_dialect.semantics.errors import require
from tfg_dialect.semantics.ops.core.builders import Backward, Builder, Gradients, chain_rule
from tfg_dialect.semantics.ops.core.records import define
from tfg_dialect.semantics.ops.kernel_support.float_mode import arithmetic
from tfg_dialect.semantics.ops.kernel_support.operands import require_in_range
from tfg_dialect.semantics.ops.kernel_support.type_sets import FLOATS
from tfg_dialect.semantics.ops.shape_support.common_rules import like_first_input
from tfg_dialect.semantics.ops.shape_support.dims import SymbolicShape, broadcast, merge_dims, unknown_dims
from tfg_dialect.semantics.ops.shape_support.tensor_info import TensorInfo

__all__ = ["log_softmax"]


def _shifted(logits: Array) -> Array:
    require(logits.ndim >= 1, "the logits must have rank 1 or more")
    return logits - logits.max(-1, keepdims=True, initial=-np.inf)


@arithmetic
def softmax(logits: Array) -> Array:
    weights = np.exp(_shifted(logits))
    return weights / weights.sum(-1, keepdims=True)


def _row_sums(g: Backward, value: SSAValue) -> SSAValue:
    return g.Sum(value, g.constant([-1]), keep_dims=True)


def _through_softmax(g: Backward, y: SSAValue, dy: SSAValue) -> SSAValue:
    return g.Mul(g.Sub(dy, _row_sums(g, g.Mul(dy, y))), y)


define(
    "Softmax",
    kernel=softmax,
    types=FLOATS,
    shape=like_first_input,
    gradient=chain_rule(lambda g, x, y, dy: _through_softmax(g, y, dy)),
)


@arithmetic
def log_softmax(logits: Array) -> Array:
    shifted = _shifted(logits)
    return shifted - np.log(np.exp(shifted).sum(-1, keepdims=True))


define(
    "LogSoftmax",
    kernel=log_softmax,
    types=FLOATS,
    shape=like_first_input,
    gradient=chain_rule(lambda g, x, y, dy: g.Sub(dy, g.Mul(_row_sums(g, dy), g.Exp(y)))),
)


@arithmetic
def cross_entropy(logits: Array, labels: Array) -> tuple[Array, Array]:
    logits, labels = np.broadcast_arrays(logits, labels)
    require(logits.ndim == 2, "the logits must be a matrix")
    return (-labels * log_softmax(logits)).sum(1), softmax(logits) - labels


def cross_entropy_shape(logits: TensorInfo, labels: TensorInfo) -> list[SymbolicShape]:
    shape = TensorInfo(
        broadcast(*(unknown_dims(2) if x.shape is None else x.shape for x in (logits, labels)))
    ).dims(2)
    return [shape[:1], shape]


def cross_entropy_gradient(g: Backward, node: NodeOp, by_loss: SSAValue, by_backprop: SSAValue) -> Gradients:
    logits, weights = node.inputs[0], g.ExpandDims(by_loss, g.constant(-1))
    by_labels = g.Mul(weights, g.Neg(g.LogSoftmax(logits)))
    return g.unbroadcast(node.inputs, [_by_logits(g, node, by_loss, by_backprop), by_labels])


def _by_logits(g: Backward, node: NodeOp, by_loss: SSAValue, by_backprop: SSAValue) -> SSAValue:
    """The second output is the loss's gradient, which is the softmax less the labels."""
    through_loss = g.Mul(g.ExpandDims(by_loss, g.constant(-1)), node.outputs[1])
    return g.AddV2(through_loss, _through_softmax(g, g.Softmax(node.inputs[0]), by_backprop))


define(
    "SoftmaxCrossEntropyWithLogits",
    kernel=cross_entropy,
    types=FLOATS,
    shape=cross_entropy_shape,
    gradient=cross_entropy_gradient,
)


@arithmetic
def sparse_cross_entropy(logits: Array, labels: Array) -> tuple[Array, Array]:
    require(
        logits.ndim == 2 and logits.shape[1] and labels.shape == logits.shape[:1],
        "expected a label for each row",
    )
    require_in_range(labels, logits.shape[1])
    chosen = labels[:, None] == np.arange(logits.shape[1])
    return -log_softmax(logits)[chosen], softmax(logits) - chosen


def sparse_cross_entropy_shape(logits: TensorInfo, labels: TensorInfo) -> list[SymbolicShape]:
    rows, classes = logits.dims(2)
    rows = merge_dims(rows, *labels.dims(1))
    return [(rows,), (rows, classes)]


def sparse_cross_entropy_gradient(
    g: Backward, node: NodeOp, by_loss: SSAValue, by_backprop: SSAValue
) -> Gradients:
    return [_by_logits(g, node, by_loss, by_backprop), None]


define(
    "SparseSoftmaxCrossEntropyWithLogits",
    kernel=sparse_cross_entropy,
    types=FLOATS,
    shape=sparse_cross_entropy_shape,
    gradient=sparse_cross_entropy_gradient,
)


def l2_loss(g: Builder, x: SSAValue) -> SSAValue:
    halves = g.Mul(g.Square(x), 0.5)
    return g.Sum(g.Reshape(halves, g.constant([-1])), g.constant(0))


define("L2Loss", decomposition=l2_loss)
