"""Activations, losses, and the ops that compute their gradients."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from tfg_dialect.semantics.errors import require
from tfg_dialect.semantics.kernels.float_mode import arithmetic, widen
from tfg_dialect.semantics.kernels.operands import require_in_range, require_same_shape
from tfg_dialect.semantics.kernels.registry import kernel
from tfg_dialect.semantics.kernels.type_sets import FLOATS, INEXACT, REALS
from tfg_dialect.semantics.kernels.values import Array

__all__: list[str] = []

_SELU_SCALE = 1.0507009873554805
_SELU_ALPHA = 1.6732632423543772


# Not exact: the sign that TensorFlow gives to Relu(-0) depends on its place in the tensor.
@kernel("Relu", types=REALS)
@arithmetic
def relu(x: Array) -> Array:
    return np.maximum(x, 0)


@kernel("Relu6", types=REALS)
@arithmetic
def relu6(x: Array) -> Array:
    return np.minimum(np.maximum(x, 0), 6)


@kernel("LeakyRelu", types=FLOATS, exact=True)
def leaky_relu(x: Array, *, alpha: float = 0.2) -> Array:
    scaled = arithmetic(np.multiply)(x, np.array(alpha, np.float32).astype(x.dtype))
    return np.where(widen(x) > 0, x, scaled)


@kernel("Elu", types=FLOATS)
@arithmetic
def elu(x: Array) -> Array:
    return np.where(x < 0, np.expm1(x), x)


@kernel("Selu", types=FLOATS)
@arithmetic
def selu(x: Array) -> Array:
    return _SELU_SCALE * np.where(x < 0, _SELU_ALPHA * np.expm1(x), x)


@kernel("Sigmoid", types=INEXACT)
@arithmetic
def sigmoid(x: Array) -> Array:
    return 1 / (1 + np.exp(-x))


@kernel("Softplus", types=FLOATS)
@arithmetic
def softplus(x: Array) -> Array:
    return np.logaddexp(x, 0)


@kernel("Softsign", types=FLOATS)
@arithmetic
def softsign(x: Array) -> Array:
    return x / (1 + np.abs(x))


def _shifted(logits: Array) -> Array:
    require(logits.ndim >= 1, "the logits must have an axis")
    return logits - logits.max(-1, keepdims=True, initial=-np.inf)


@kernel("Softmax", types=FLOATS)
@arithmetic
def softmax(logits: Array) -> Array:
    weights = np.exp(_shifted(logits))
    return weights / weights.sum(-1, keepdims=True)


@kernel("LogSoftmax", types=FLOATS)
@arithmetic
def log_softmax(logits: Array) -> Array:
    shifted = _shifted(logits)
    return shifted - np.log(np.exp(shifted).sum(-1, keepdims=True))


@kernel("SoftmaxCrossEntropyWithLogits", types=FLOATS)
@arithmetic
def cross_entropy(logits: Array, labels: Array) -> tuple[Array, Array]:
    logits, labels = np.broadcast_arrays(logits, labels)
    require(logits.ndim == 2, "the logits must be a matrix")
    return (-labels * log_softmax(logits)).sum(1), softmax(logits) - labels


@kernel("SparseSoftmaxCrossEntropyWithLogits", types=FLOATS)
@arithmetic
def sparse_cross_entropy(logits: Array, labels: Array) -> tuple[Array, Array]:
    require(
        logits.ndim == 2 and logits.shape[1] and labels.shape == logits.shape[:1],
        "expected a label for each row",
    )
    require_in_range(labels, logits.shape[1])
    chosen = labels[:, None] == np.arange(logits.shape[1])
    return -log_softmax(logits)[chosen], softmax(logits) - chosen


@kernel("L2Loss", types=FLOATS)
@arithmetic
def l2_loss(x: Array) -> Array:
    return np.square(x).sum() / 2


def _gradient(formula: Callable[[Array, Array], Array]) -> Callable[[Array, Array], Array]:
    @arithmetic
    def gradient(first: Array, second: Array) -> Array:
        require_same_shape(first, second)
        return formula(first, second)

    return gradient


# These take the forward op's result, then the incoming gradient.
kernel("TanhGrad", types=INEXACT)(_gradient(lambda y, dy: dy * (1 - y * y)))
kernel("SigmoidGrad", types=INEXACT)(_gradient(lambda y, dy: dy * y * (1 - y)))
kernel("SqrtGrad", types=INEXACT)(_gradient(lambda y, dy: 0.5 * dy / np.conj(y)))
kernel("RsqrtGrad", types=INEXACT)(_gradient(lambda y, dy: -0.5 * (dy * np.conj(y)) * np.conj(y * y)))
kernel("ReciprocalGrad", "InvGrad", types=INEXACT)(_gradient(lambda y, dy: -dy * np.conj(y * y)))

# These take the incoming gradient, then the forward op's input or result.
kernel("ReluGrad", types=REALS, exact=True)(_gradient(lambda dy, x: dy * (x > 0)))
kernel("Relu6Grad", types=REALS, exact=True)(_gradient(lambda dy, x: dy * ((x > 0) & (x < 6))))
kernel("EluGrad", types=FLOATS)(_gradient(lambda dy, y: np.where(y < 0, (y + 1) * dy, dy)))
kernel("SeluGrad", types=FLOATS)(
    _gradient(lambda dy, y: dy * np.where(y < 0, y + _SELU_SCALE * _SELU_ALPHA, _SELU_SCALE))
)
kernel("SoftplusGrad", types=FLOATS)(_gradient(lambda dy, x: dy / (1 + np.exp(-x))))
