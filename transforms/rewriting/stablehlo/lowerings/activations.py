"""Activation functions."""

from __future__ import annotations

import numpy as np

from tfg_dialect.semantics.ops.kernel_support.selu import SELU_ALPHA, SELU_SCALE
from tfg_dialect.stablehlo import building as hlo
from tfg_dialect.stablehlo.values import Value
from tfg_dialect.transforms.rewriting.stablehlo.lowerings.numerics import in_float32
from tfg_dialect.transforms.rewriting.stablehlo.table import lowering

__all__: list[str] = []

lowering("Relu")(lambda x: hlo.maximum(x, 0))
lowering("Relu6")(lambda x: hlo.clamp(0, x, 6))
lowering("Sigmoid")(in_float32(lambda x: hlo.logistic(x)))


@lowering("LeakyRelu")
def leaky_relu(x: Value, *, alpha: float) -> Value:
    return hlo.select(x > 0, x, x * float(np.float32(alpha)))


@lowering("Elu")
def elu(x: Value) -> Value:
    return hlo.select(x < 0, hlo.exponential_minus_one(x), x)


@lowering("Selu")
@in_float32
def selu(x: Value) -> Value:
    return SELU_SCALE * hlo.select(x < 0, SELU_ALPHA * hlo.exponential_minus_one(x), x)


@lowering("Softplus")
@in_float32
def softplus(x: Value) -> Value:
    return hlo.maximum(x, 0) + hlo.log_plus_one(hlo.exponential(-hlo.abs(x)))
