"""The ops that compute the gradient of an elementwise op in one step."""

from __future__ import annotations

from collections.abc import Callable

from tfg_dialect.semantics.ops.kernel_support.selu import SELU_ALPHA, SELU_SCALE
from tfg_dialect.stablehlo import building as hlo
from tfg_dialect.stablehlo.values import Value
from tfg_dialect.transforms.rewriting.stablehlo.lowerings.numerics import conjugate, in_float32
from tfg_dialect.transforms.rewriting.stablehlo.table import lowering

__all__: list[str] = []


def _from_result(formula: Callable[[Value, Value], Value]) -> Callable[[Value, Value], Value]:
    """Such an op takes the forward op's result, then a gradient that need only have as many elements."""

    @in_float32
    def gradient(y: Value, dy: Value) -> Value:
        return formula(y, hlo.reshape(dy, y.shape))

    return gradient


lowering("TanhGrad")(_from_result(lambda y, dy: dy * (1 - y * y)))
lowering("SigmoidGrad")(_from_result(lambda y, dy: dy * y * (1 - y)))
lowering("SqrtGrad")(_from_result(lambda y, dy: 0.5 * dy / conjugate(y)))
lowering("RsqrtGrad")(_from_result(lambda y, dy: -0.5 * (dy * conjugate(y)) * conjugate(y * y)))
lowering("ReciprocalGrad", "InvGrad")(_from_result(lambda y, dy: -dy * conjugate(y * y)))


def _masked(dy: Value, is_passed: Value) -> Value:
    """TensorFlow multiplies by the mask, so a gradient that is not finite gives NaN where it is blocked."""
    return hlo.select(is_passed, dy, dy * 0)


lowering("ReluGrad")(lambda dy, x: _masked(dy, x > 0))
lowering("Relu6Grad")(lambda dy, x: _masked(dy, (x > 0) & (x < 6)))
lowering("EluGrad")(in_float32(lambda dy, y: hlo.select(y < 0, (y + 1) * dy, dy)))
lowering("SoftplusGrad")(in_float32(lambda dy, x: dy * hlo.logistic(x)))


@lowering("SeluGrad")
@in_float32
def selu_gradient(dy: Value, y: Value) -> Value:
    return dy * hlo.select(y < 0, y + SELU_SCALE * SELU_ALPHA, SELU_SCALE)


@lowering("SoftsignGrad")
@in_float32
def softsign_gradient(dy: Value, x: Value) -> Value:
    divisor = 1 + hlo.abs(x)
    return dy / (divisor * divisor)


@lowering("LeakyReluGrad")
@in_float32
def leaky_relu_gradient(dy: Value, x: Value, *, alpha: float) -> Value:
    return hlo.select(x > 0, dy, dy * alpha)
