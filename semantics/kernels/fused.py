"""The fused ops that graph optimizers make, as the ops that they stand for."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from tfg_dialect.semantics.errors import Unsupported, require
from tfg_dialect.semantics.kernels.registry import evaluate, kernel
from tfg_dialect.semantics.kernels.type_sets import FLOATS, type_set
from tfg_dialect.semantics.kernels.values import Array, RuntimeValue

__all__: list[str] = []

_ACTIVATIONS = "Relu", "Relu6", "Elu", "LeakyRelu", "Tanh", "Sigmoid"


def _finish(x: Any, args: Sequence[Array], fused_ops: Sequence[str], attrs: dict[str, Any]) -> RuntimeValue:
    first, *rest = fused_ops
    if first not in ("BiasAdd", "FusedBatchNorm") or not set(rest) <= set(_ACTIVATIONS):
        raise Unsupported(f"the fusion {list(fused_ops)} is not implemented")
    require(len(args) == (1 if first == "BiasAdd" else 4), f"{len(args)} arguments do not fit {first}")
    x = evaluate(first, [x, *args], attrs)[0]
    for activation in rest:
        x = evaluate(activation, [x], attrs)[0]
    return x


@kernel("_FusedMatMul", types=FLOATS - type_set("float64"))
def fused_mat_mul(
    a: Array,
    b: Array,
    *args: Array,
    fused_ops: Sequence[str],
    transpose_a: bool = False,
    transpose_b: bool = False,
    leakyrelu_alpha: float = 0.2,
) -> RuntimeValue:
    attrs = {"transpose_a": transpose_a, "transpose_b": transpose_b, "alpha": leakyrelu_alpha}
    return _finish(evaluate("MatMul", [a, b], attrs)[0], args, fused_ops, attrs)


@kernel("_FusedConv2D", types=FLOATS)
def fused_convolve(
    x: Array,
    filters: Array,
    *args: Array,
    fused_ops: Sequence[str],
    strides: Sequence[int],
    padding: str,
    data_format: str = "NHWC",
    explicit_paddings: Sequence[int] = (),
    dilations: Sequence[int] = (),
    epsilon: float = 1e-4,
    leakyrelu_alpha: float = 0.2,
) -> RuntimeValue:
    attrs = {
        "strides": strides,
        "padding": padding,
        "data_format": data_format,
        "explicit_paddings": explicit_paddings,
        "dilations": dilations,
        "epsilon": epsilon,
        "is_training": False,
        "alpha": leakyrelu_alpha,
    }
    return _finish(evaluate("Conv2D", [x, filters], attrs)[0], args, fused_ops, attrs)
