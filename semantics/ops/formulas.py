"""Numeric ops that are defined as short formulas of other ops."""

from __future__ import annotations

from collections.abc import Sequence

from xdsl.ir import SSAValue

from tfg_dialect.dtypes import DType
from tfg_dialect.semantics.errors import Unsupported
from tfg_dialect.semantics.ops.core.builders import Builder
from tfg_dialect.semantics.ops.core.records import define
from tfg_dialect.semantics.ops.kernel_support.type_sets import FLOATS, REALS, WIDE_FLOATS
from tfg_dialect.semantics.ops.shape_support.common_rules import all_alike

__all__: list[str] = []


def approximately_equal(g: Builder, x: SSAValue, y: SSAValue, *, tolerance: float) -> SSAValue:
    return g.LessEqual(g.Abs(g.AddN([x, g.Neg(y)])), tolerance)


define("ApproximateEqual", decomposition=approximately_equal, types=WIDE_FLOATS)


def sparse_mat_mul(g: Builder, a: SSAValue, b: SSAValue, *, transpose_a: bool, transpose_b: bool) -> SSAValue:
    a, b = g.cast(a, DType.FLOAT32), g.cast(b, DType.FLOAT32)
    return g.MatMul(a, b, transpose_a=transpose_a, transpose_b=transpose_b)


define("SparseMatMul", decomposition=sparse_mat_mul, exact=False)


def cross(g: Builder, a: SSAValue, b: SSAValue) -> SSAValue:
    left, right = (g.node("Unpack", x, num=3, axis=-1).outputs for x in (a, b))
    components = [
        g.Sub(g.Mul(left[i], right[j]), g.Mul(left[j], right[i])) for i, j in ((1, 2), (2, 0), (0, 1))
    ]
    return g.Pack(components, axis=-1)


define("Cross", decomposition=cross, types=REALS, exact=False, shape=all_alike)


def euclidean_norm(g: Builder, x: SSAValue, axes: SSAValue, *, keep_dims: bool, T: DType) -> SSAValue:
    if T.is_complex:
        return g.Sqrt(g.Sum(g.Mul(x, g.Conj(x)), axes, keep_dims=keep_dims))
    squares = g.Square(g.cast(x, DType.FLOAT32 if T in (DType.FLOAT16, DType.BFLOAT16) else T))
    total = g.Sum(squares, axes, keep_dims=keep_dims)
    return g.cast(g.Sqrt(total if T.is_floating else g.cast(total, DType.FLOAT64)), T)


define("EuclideanNorm", decomposition=euclidean_norm, exact=False)


def global_batch_norm(
    g: Builder,
    x: SSAValue,
    mean: SSAValue,
    variance: SSAValue,
    offset: SSAValue,
    scale: SSAValue,
    *,
    variance_epsilon: float,
    scale_after_normalization: bool,
) -> SSAValue:
    factor = g.Rsqrt(g.AddV2(variance, variance_epsilon))
    return g.BiasAdd(
        g.Mul(g.Sub(x, mean), g.Mul(factor, scale) if scale_after_normalization else factor), offset
    )


define("BatchNormWithGlobalNormalization", decomposition=global_batch_norm, types=FLOATS, exact=False)


def convolve_any_rank(
    g: Builder,
    x: SSAValue,
    filters: SSAValue,
    *,
    strides: Sequence[int],
    padding: str,
    explicit_paddings: Sequence[int],
    data_format: str,
    dilations: Sequence[int],
    batch_dims: int,
) -> SSAValue:
    if batch_dims != 1 or data_format != "CHANNELS_LAST" or (len(strides) == 5 and padding == "EXPLICIT"):
        raise Unsupported(
            "only one batch axis with channels last is implemented, and explicit padding only in 2D"
        )
    attrs = {"strides": strides, "padding": padding, "dilations": dilations or [1] * len(strides)}
    if len(strides) == 5:
        return g.Conv3D(x, filters, **attrs)
    return g.Conv2D(x, filters, explicit_paddings=explicit_paddings, **attrs)


define("Conv", decomposition=convolve_any_rank)
