"""Ops whose output has the shape of an input, or of its inputs broadcast together."""

from __future__ import annotations

from dataclasses import replace
from functools import reduce

from tfg_dialect.dtypes import DType
from tfg_dialect.semantics.geometry.axes import channel_axis
from tfg_dialect.semantics.shapes.dims import PartialShape, Shape, broadcast, merge_dims, merge_shapes
from tfg_dialect.semantics.shapes.lattice import join
from tfg_dialect.semantics.shapes.registry import shape_rule
from tfg_dialect.semantics.shapes.tensor_info import TensorInfo

__all__: list[str] = []

_LIKE_FIRST_INPUT = """
    Abs Acos Acosh AsString Asin Asinh Atan Atanh Ceil CheckNumerics ClipByValue ComplexAbs Conj Cos Cosh
    Cumprod Cumsum Elu Erf Erfc Exp Expm1 Floor Imag Inv Invert InvertPermutation IsFinite IsInf IsNan
    LeakyRelu Log Log1p LogSoftmax LogicalNot MatrixBandPart Neg OnesLike RandomShuffle Real Reciprocal Relu
    Relu6 ReverseV2 Rint Round Rsqrt Selu Sigmoid Sign Sin Sinh Softmax Softplus Softsign Sqrt
    Square StaticRegexFullMatch StaticRegexReplace StringLength StringToHashBucketFast Tan Tanh
    TensorScatterAdd TensorScatterUpdate
"""
_ALL_ALIKE = """
    EluGrad InvGrad ReciprocalGrad Relu6Grad ReluGrad RsqrtGrad SeluGrad SigmoidGrad SoftplusGrad SqrtGrad
    TanhGrad
"""
_BROADCASTING = """
    Atan2 BitwiseAnd BitwiseOr BitwiseXor Complex DivNoNan Greater GreaterEqual LeftShift Less LessEqual
    LogicalAnd LogicalOr MulNoNan Pow RealDiv RightShift SelectV2 SquaredDifference Div TruncateDiv Mod
    TruncateMod
"""


@shape_rule(*_LIKE_FIRST_INPUT.split())
def like_first_input(x: TensorInfo, *_: TensorInfo) -> Shape:
    return x.shape


@shape_rule(*_ALL_ALIKE.split())
def all_alike(*inputs: TensorInfo) -> Shape:
    return merge_shapes(*(x.shape for x in inputs))


@shape_rule(*_BROADCASTING.split())
def broadcasting(*inputs: TensorInfo) -> Shape:
    return broadcast(*(x.shape for x in inputs))


@shape_rule("Identity", "IdentityN", "RefIdentity", "Snapshot", "StopGradient", "PreventGradient", "DeepCopy")
def identity(*inputs: TensorInfo) -> list[TensorInfo]:
    return list(inputs)


@shape_rule("EnsureShape")
def ensure_shape(x: TensorInfo, *, shape: PartialShape) -> TensorInfo:
    return replace(x, shape=merge_shapes(x.shape, shape))


@shape_rule("ZerosLike")
def zeros_like(x: TensorInfo) -> TensorInfo:
    return TensorInfo(x.shape, handle=x.handle)


@shape_rule("AddN")
def add_n(*inputs: TensorInfo) -> TensorInfo:
    return TensorInfo(all_alike(*inputs), handle=reduce(join, inputs).handle)


@shape_rule("Equal", "NotEqual")
def equal(x: TensorInfo, y: TensorInfo, *, incompatible_shape_error: bool = True) -> Shape:
    """Without the error, shapes that do not broadcast give a scalar."""
    if not incompatible_shape_error:
        pairs = zip((x.shape or ())[::-1], (y.shape or ())[::-1], strict=False)
        unequal = [(m, n) for m, n in pairs if m != n and 1 not in (m, n)]
        if unequal:
            return () if any(isinstance(m, int) and isinstance(n, int) for m, n in unequal) else None
    return broadcast(x.shape, y.shape)


@shape_rule("Select")
def select(condition: TensorInfo, x: TensorInfo, y: TensorInfo) -> Shape:
    shape = all_alike(x, y)
    if condition.rank == 1 and shape:
        return (merge_dims(shape[0], *condition.dims(1)), *shape[1:])
    return merge_shapes(shape, condition.shape) if (condition.rank or 0) > 1 else shape


@shape_rule("BiasAdd", "BiasAddV1")
def bias_add(x: TensorInfo, bias: TensorInfo, *, data_format: str = "NHWC") -> Shape:
    if x.shape is None:
        return None
    dims, axis = list(x.shape), channel_axis(data_format, len(x.shape))
    dims[axis] = merge_dims(dims[axis], *bias.dims(1))
    return tuple(dims)


@shape_rule("StringJoin")
def string_join(*inputs: TensorInfo) -> Shape:
    shapes = [x.shape for x in inputs if x.shape != ()]
    return merge_shapes(*shapes) if shapes else ()


@shape_rule("Bitcast")
def bitcast(x: TensorInfo, *, T: DType, type: DType) -> Shape:
    old, new = T.numpy.itemsize, type.numpy.itemsize
    if x.shape is None or old == new:
        return x.shape
    return x.shape[:-1] if new > old else (*x.shape, old // new)
