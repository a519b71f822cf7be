"""The fused ops that graph optimizers make, as the ops that they stand for."""

from __future__ import annotations

from collections.abc import Sequence

from xdsl.ir import SSAValue

from tfg_dialect.semantics.errors import Unsupported, require
from tfg_dialect.semantics.ops.contractions import mat_mul_shape
from tfg_dialect.semantics.ops.convolutions import convolve_shape
from tfg_dialect.semantics.ops.core.builders import Builder
from tfg_dialect.semantics.ops.core.records import define
from tfg_dialect.semantics.ops.geometry.windows import is_dilated_or_has_channels_first
from tfg_dialect.semantics.ops.kernel_support.type_sets import FLOATS, type_set

__all__: list[str] = []

_ACTIVATIONS = "Relu", "Relu6", "Elu", "LeakyRelu", "Tanh", "Sigmoid"


def _finish(
    g: Builder,
    x: SSAValue,
    args: Sequence[SSAValue],
    fused_ops: Sequence[str],
    epsilon: float,
    alpha: float,
    data_format: str = "NHWC",
) -> SSAValue:
    """Applies the ops that were fused into a product or a convolution."""
    require(fused_ops, "no op is fused")
    first, *activations = fused_ops
    if first not in ("BiasAdd", "FusedBatchNorm") or not set(activations) <= set(_ACTIVATIONS):
        raise Unsupported(f"the fusion {list(fused_ops)} is not implemented")
    require(len(args) == (1 if first == "BiasAdd" else 4), f"{len(args)} arguments do not fit {first}")
    if first == "BiasAdd":
        x = g.BiasAdd(x, *args, data_format=data_format)
    else:
        x = g.FusedBatchNorm(x, *args, epsilon=epsilon, is_training=False, data_format=data_format)
    for activation in activations:
        x = g.LeakyRelu(x, alpha=alpha) if activation == "LeakyRelu" else g.node(activation, x).outputs[0]
    return x


def fused_mat_mul(
    g: Builder,
    a: SSAValue,
    b: SSAValue,
    *args: SSAValue,
    fused_ops: Sequence[str],
    transpose_a: bool,
    transpose_b: bool,
    epsilon: float,
    leakyrelu_alpha: float,
) -> SSAValue:
    product = g.MatMul(a, b, transpose_a=transpose_a, transpose_b=transpose_b)
    return _finish(g, product, args, fused_ops, epsilon, leakyrelu_alpha)


# Not exact: TensorFlow's fused kernels may add the bias first. The shape rules hold for any fusion.
define(
    "_FusedMatMul",
    decomposition=fused_mat_mul,
    types=FLOATS - type_set("float64"),
    exact=False,
    shape=mat_mul_shape,
)


def fused_convolve(
    g: Builder,
    x: SSAValue,
    filters: SSAValue,
    *args: SSAValue,
    fused_ops: Sequence[str],
    strides: Sequence[int],
    padding: str,
    data_format: str,
    filter_format: str,
    explicit_paddings: Sequence[int],
    dilations: Sequence[int],
    use_cudnn_on_gpu: bool,
    epsilon: float,
    leakyrelu_alpha: float,
) -> SSAValue:
    if filter_format != "HWIO":
        raise Unsupported(f"the filter layout {filter_format} is not implemented")
    image = g.Conv2D(
        x,
        filters,
        strides=strides,
        padding=padding,
        data_format=data_format,
        explicit_paddings=explicit_paddings,
        dilations=dilations,
        use_cudnn_on_gpu=use_cudnn_on_gpu,
    )
    return _finish(g, image, args, fused_ops, epsilon, leakyrelu_alpha, data_format)


define(
    "_FusedConv2D",
    decomposition=fused_convolve,
    types=FLOATS,
    exact=False,
    cpu_refuses=is_dilated_or_has_channels_first,
    shape=convolve_shape,
)
