"""The fused ops that graph optimizers create. Each is defined by the ops that it replaces."""

from __future__ import annotations

from collections.abc import Sequence

from xdsl.ir import SSAValue

from tfg_dialect.ir.types import dtype_of
from tfg_dialect.semantics.errors import Unsupported, require
from tfg_dialect.semantics.ops.contractions import mat_mul_shape
from tfg_dialect.semantics.ops.convolutions import convolve_shape
from tfg_dialect.semantics.ops.core.builders import Builder
from tfg_dialect.semantics.ops.core.records import define
from tfg_dialect.semantics.ops.geometry.windows import is_dilated_or_has_channels_first
from tfg_dialect.semantics.ops.kernel_support.attribute_tests import always
from tfg_dialect.semantics.ops.kernel_support.sample_attributes import CONVOLUTION_2D
from tfg_dialect.semantics.ops.kernel_support.type_sets import FLOATS, type_set

__all__: list[str] = []

_ACTIVATIONS = "Relu", "Relu6", "Elu", "LeakyRelu", "Tanh", "Sigmoid"
_COMPOSABLE = [
    "Abs",
    "Acos",
    "Acosh",
    "Asin",
    "Asinh",
    "Atan",
    "Atanh",
    "Ceil",
    "Cos",
    "Cosh",
    "Elu",
    "Exp",
    "Expm1",
    "Floor",
    "Inv",
    "Log",
    "Log1p",
    "Neg",
    "Reciprocal",
    "Relu",
    "Relu6",
    "Rint",
    "Round",
    "Rsqrt",
    "Selu",
    "Sigmoid",
    "Sin",
    "Sinh",
    "Sqrt",
    "Square",
    "Tan",
    "Tanh",
]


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


_BIAS_FUSIONS = {
    "fused_ops": [["BiasAdd"], *(["BiasAdd", activation] for activation in _ACTIVATIONS)],
    "num_args": [1],
}


# Not exact: TensorFlow's fused kernels may add the bias first. The shape rules hold for any fusion.
define(
    "_FusedMatMul",
    decomposition=fused_mat_mul,
    types=FLOATS - type_set("float64"),
    exact=False,
    shape=mat_mul_shape,
    sample_attrs=_BIAS_FUSIONS,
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
    sample_attrs={**CONVOLUTION_2D, **_BIAS_FUSIONS},
)


def pad_and_convolve(
    g: Builder,
    x: SSAValue,
    paddings: SSAValue,
    filters: SSAValue,
    *,
    mode: str,
    strides: Sequence[int],
    padding: str,
) -> SSAValue:
    return g.Conv2D(g.MirrorPad(x, paddings, mode=mode), filters, strides=strides, padding=padding)


define("FusedPadConv2D", decomposition=pad_and_convolve, exact=False)


def resize_pad_and_convolve(
    g: Builder,
    x: SSAValue,
    size: SSAValue,
    paddings: SSAValue,
    filters: SSAValue,
    *,
    resize_align_corners: bool,
    mode: str,
    strides: Sequence[int],
    padding: str,
) -> SSAValue:
    resized = g.cast(g.ResizeBilinear(x, size, align_corners=resize_align_corners), dtype_of(x))
    return pad_and_convolve(g, resized, paddings, filters, mode=mode, strides=strides, padding=padding)


define("FusedResizeAndPadConv2D", decomposition=resize_pad_and_convolve, exact=False)


def compose_unary(g: Builder, x: SSAValue, *, op_names: Sequence[str]) -> SSAValue:
    require(op_names, "no op is fused")
    for name in op_names:
        require(name in _COMPOSABLE, f"{name} cannot be fused")
        x = g.node(name, x).outputs[0]
    return x


define(
    "_UnaryOpsComposition",
    decomposition=compose_unary,
    exact=False,
    sample_attrs={"op_names": [["Relu"], ["Neg", "Abs"], ["Exp", "Sqrt"]]},
)


def fused_depthwise(
    g: Builder,
    x: SSAValue,
    filters: SSAValue,
    *args: SSAValue,
    fused_ops: Sequence[str],
    strides: Sequence[int],
    padding: str,
    data_format: str,
    dilations: Sequence[int],
    epsilon: float,
    leakyrelu_alpha: float,
) -> SSAValue:
    image = g.DepthwiseConv2dNative(
        x, filters, strides=strides, padding=padding, data_format=data_format, dilations=dilations
    )
    return _finish(g, image, args, fused_ops, epsilon, leakyrelu_alpha, data_format)


# Only oneDNN has a kernel for it.
define(
    "_FusedDepthwiseConv2dNative",
    decomposition=fused_depthwise,
    exact=False,
    cpu_refuses=always,
    sample_attrs={**CONVOLUTION_2D, **_BIAS_FUSIONS},
)


def fused_batch_norm(
    g: Builder,
    *inputs: SSAValue,
    activation_mode: str,
    epsilon: float,
    exponential_avg_factor: float,
    data_format: str,
    is_training: bool,
) -> list[SSAValue]:
    require(activation_mode in ("Identity", "Relu"), f"{activation_mode} cannot be fused")
    attrs = {"epsilon": epsilon, "exponential_avg_factor": exponential_avg_factor, "is_training": is_training}
    y, *statistics = g.node("FusedBatchNormV3", *inputs[:5], data_format=data_format, **attrs).outputs
    for side_input in inputs[5:]:
        y = g.AddV2(y, side_input)
    return [g.Relu(y) if activation_mode == "Relu" else y, *statistics]


# Only oneDNN and the GPU have a kernel for it.
define("_FusedBatchNormEx", decomposition=fused_batch_norm, exact=False, cpu_refuses=always)
