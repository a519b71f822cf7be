"""The ops that compute the gradient of an elementwise op in one step."""

from __future__ import annotations

from collections.abc import Callable

from tfg_dialect.exporters.onnx import building as ox
from tfg_dialect.exporters.onnx.table import onnx_rule
from tfg_dialect.exporters.onnx.values import Value, op
from tfg_dialect.semantics.ops.kernel_support.selu import SELU_ALPHA, SELU_SCALE

__all__: list[str] = []


def _from_result(formula: Callable[[Value, Value], Value]) -> Callable[..., Value]:
    """Such an op takes the forward op's result, then a gradient that need only have as many elements."""

    @ox.in_float32
    def gradient(y: Value, dy: Value) -> Value:
        return formula(y, ox.reshape(dy, y.sizes))

    return gradient


onnx_rule("TanhGrad")(_from_result(lambda y, dy: dy * (1 - y * y)))
onnx_rule("SigmoidGrad")(_from_result(lambda y, dy: dy * y * (1 - y)))
onnx_rule("SqrtGrad")(_from_result(lambda y, dy: dy * 0.5 / y))
onnx_rule("RsqrtGrad")(_from_result(lambda y, dy: dy * y * -0.5 * (y * y)))
onnx_rule("ReciprocalGrad", "InvGrad")(_from_result(lambda y, dy: -dy * (y * y)))

# TensorFlow multiplies by the mask, so a gradient that is not finite gives NaN where it is blocked.
onnx_rule("ReluGrad")(lambda dy, x: dy * ox.cast(x > 0, dy.dtype))
onnx_rule("Relu6Grad")(lambda dy, x: dy * ox.cast((x > 0) & (x < 6), dy.dtype))
onnx_rule("LeakyReluGrad")(ox.in_float32(lambda dy, x, *, alpha: ox.select(x > 0, dy, dy * alpha)))
onnx_rule("EluGrad")(ox.in_float32(lambda dy, y: ox.select(y < 0, (y + 1) * dy, dy)))
onnx_rule("SeluGrad")(
    ox.in_float32(lambda dy, y: dy * ox.select(y < 0, y + SELU_SCALE * SELU_ALPHA, SELU_SCALE))
)
onnx_rule("SoftplusGrad")(ox.in_float32(lambda dy, x: dy / (op.Exp(-x) + 1)))
onnx_rule("SoftsignGrad")(ox.in_float32(lambda dy, x: dy / ((op.Abs(x) + 1) * (op.Abs(x) + 1))))
