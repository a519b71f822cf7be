"""Single ops for layers and activations that TensorFlow builds from several ops. Only tfg-opt defines them.

The norms work on the axes from `axis` through the last, and their scale and offset have the shape of those axes.
"""

from __future__ import annotations

import math

from xdsl.ir import SSAValue

from tfg_dialect.semantics.ops.core.builders import Builder
from tfg_dialect.semantics.ops.core.records import define
from tfg_dialect.semantics.ops.shape_support.common_rules import broadcasting, like_first_input

__all__ = ["GELU_CUBIC", "GELU_SLOPE"]

GELU_SLOPE, GELU_CUBIC = math.sqrt(2 / math.pi), 0.044715
"""The approximate GELU has `tanh(GELU_SLOPE * (x + GELU_CUBIC * x**3))` in the place of the error function."""


def _mean_from(g: Builder, x: SSAValue, axis: int) -> SSAValue:
    axes = g.constant([*range(axis, 0)]) if axis < 0 else g.Range(g.constant(axis), g.Rank(x), 1)
    return g.Mean(x, axes, keep_dims=True)


def rms_norm(g: Builder, x: SSAValue, scale: SSAValue, *, epsilon: float, axis: int) -> SSAValue:
    return g.Mul(g.Mul(x, g.Rsqrt(g.AddV2(_mean_from(g, g.Square(x), axis), epsilon))), scale)


define("_RmsNorm", decomposition=rms_norm, exact=False, shape=like_first_input)


def layer_norm(
    g: Builder, x: SSAValue, scale: SSAValue, offset: SSAValue, *, epsilon: float, axis: int
) -> SSAValue:
    centered = g.Sub(x, _mean_from(g, x, axis))
    return g.AddV2(rms_norm(g, centered, scale, epsilon=epsilon, axis=axis), offset)


define("_LayerNorm", decomposition=layer_norm, exact=False, shape=like_first_input)


def gelu(g: Builder, x: SSAValue, *, approximate: bool) -> SSAValue:
    if not approximate:
        return g.Mul(g.Mul(x, 0.5), g.Erfc(g.Mul(x, -math.sqrt(0.5))))
    cubic = g.AddV2(x, g.Mul(g.Mul(g.Square(x), x), GELU_CUBIC))
    return g.Mul(g.Mul(x, 0.5), g.AddV2(g.Tanh(g.Mul(cubic, GELU_SLOPE)), 1))


define("_Gelu", decomposition=gelu, exact=False, shape=like_first_input)


def hard_sigmoid(g: Builder, x: SSAValue, *, alpha: float, beta: float) -> SSAValue:
    return g.Maximum(g.Minimum(g.AddV2(g.Mul(x, alpha), beta), 1), 0)


define("_HardSigmoid", decomposition=hard_sigmoid, exact=False, shape=like_first_input)


def hard_swish(g: Builder, x: SSAValue) -> SSAValue:
    return g.Mul(x, g.RealDiv(g.Relu6(g.AddV2(x, 3)), 6))


define("_HardSwish", decomposition=hard_swish, exact=False, shape=like_first_input)


def mish(g: Builder, x: SSAValue) -> SSAValue:
    return g.Mul(x, g.Tanh(g.Softplus(x)))


define("_Mish", decomposition=mish, exact=False, shape=like_first_input)


def parametric_relu(g: Builder, x: SSAValue, slope: SSAValue) -> SSAValue:
    return g.Sub(g.Relu(x), g.Mul(slope, g.Relu(g.Neg(x))))


define("_PRelu", decomposition=parametric_relu, exact=False, shape=broadcasting)
