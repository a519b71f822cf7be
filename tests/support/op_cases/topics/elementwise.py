"""Elementwise ops, on every type and on the values at its edges."""

import itertools

import numpy as np
from support.op_cases.steps import (
    C64,
    F16,
    F32,
    F64,
    FLOAT,
    FLOATS,
    I32,
    INF,
    INT,
    NAN,
    TYPES,
    Many,
    case,
    edges,
    random,
)

from tfg_dialect.dtypes import DType


def cases():
    unary = """Abs Acos Acosh Asin Asinh Atan Atanh Ceil ComplexAbs Conj Cos Cosh Elu Erf Erfc Exp Expm1
        Floor Imag Inv Invert IsFinite IsInf IsNan LeakyRelu Log Log1p LogicalNot Neg OnesLike Real Reciprocal
        Relu Relu6 Rint Round Rsqrt Selu Sigmoid Sign Sin Sinh Softplus Softsign Sqrt Square Tan Tanh
        ZerosLike"""
    for op, dtype in itertools.product(unary.split(), TYPES):
        if op != "LogicalNot" or dtype is bool:
            yield case(op, np.concatenate([edges(dtype, op), random(30, dtype=dtype)]))
    binary = """Add AddV2 Atan2 BitwiseAnd BitwiseOr BitwiseXor Div DivNoNan Equal FloorDiv FloorMod Greater
        GreaterEqual LeftShift Less LessEqual Maximum Minimum Mod Mul MulNoNan NotEqual Pow RealDiv RightShift
        SquaredDifference Sub TruncateDiv TruncateMod NextAfter Xdivy Xlog1py Xlogy"""
    for op in binary.split():
        for dtype in TYPES:
            x = np.concatenate([edges(dtype, op), random(4, dtype=dtype)])
            y = x
            if x.dtype.kind in "iu" and ("Div" in op or "Mod" in op or op == "Pow"):
                y = x[x > 0] if op == "Pow" else x[x != 0]
            yield case(op, *(np.array(grid).ravel() for grid in np.meshgrid(x, y)))
        for dtype in F32, I32:
            for left, right in ((2, 1, 3), (4, 1)), ((), ()), ((0, 2), ()), ((2,), (3,)), ((1, 2), (3, 2)):
                yield case(op, random(*left, dtype=dtype), np.abs(random(*right, dtype=dtype)) + 1)
        yield case(op, [3, 4], [0, -1])
        yield case(op, edges(F32, op), 0.5)
    for op in "LogicalAnd", "LogicalOr":
        yield case(op, [[True], [False]], [True, False])
    for op, right in itertools.product(("Equal", "NotEqual"), (2, 3)):
        yield case(op, random(2), random(right), incompatible_shape_error=False)
    gradients = "Elu Inv Reciprocal Relu Relu6 Rsqrt Selu Sigmoid Softplus Sqrt Tanh"
    for op, dtype in itertools.product(gradients.split(), (F16, F32, F64, I32, C64)):
        yield case(f"{op}Grad", random(3, 9, dtype=dtype) * 4, random(3, 9, dtype=dtype) * 4)
    for op in "ReluGrad", "Relu6Grad":
        yield case(op, edges(F32), edges(F32)[::-1])
        yield case(op, random(2), random(3))
    for source, target in itertools.product(TYPES, TYPES):
        x = edges(source)
        if np.dtype(target).kind in "iu" and source in (*FLOATS, C64):
            x = np.array([0, 0.9, -0.9, 2.5, 100, -7.5 * (np.dtype(target).kind == "i")]).astype(source)
        yield case("Cast", x, DstT=DType.from_numpy(target))
    for target in DType.FLOAT16, DType.BFLOAT16, FLOAT:
        yield case("Cast", np.array([1 + 2**-11 + 2**-40, 1 + 2**-8 + 2**-40, 1e-40, 7e4]), DstT=target)
        yield case("Cast", np.array([2**24 + 2**16 + 1, 2**60 + 2**36 + 1]), DstT=target)
    for narrow, dtype in itertools.product((DType.FLOAT8_E4M3FN, DType.FLOAT8_E5M2), FLOATS):
        near_halfway = [2**-16, 2**-17, 2**-10, 464, 465, 61440, 1 + 2**-4 + 2**-40, 1 + 2**-3 + 2**-40]
        x = np.concatenate([edges(dtype), np.array(near_halfway).astype(dtype)])
        yield case("Cast", x, DstT=narrow)
        every_value = np.arange(256, dtype=np.uint8).view(narrow.numpy)
        yield case("Cast", every_value, DstT=DType.from_numpy(dtype))
    for target in INT, DType.UINT8, DType.FLOAT64:
        yield from (case("Bitcast", random(3, n), type=target) for n in (2, 3))
    yield case("Complex", random(2, 1), edges(F32))
    for dtype in F16, F32, I32, np.uint32:
        low, high = np.array([1, 5], dtype)
        yield case("ClipByValue", edges(dtype), low, high)
    yield case("ClipByValue", random(3), random(2), 1.0)
    yield from (case("CheckNumerics", x, message="m") for x in (random(3), [INF], [NAN]))
    for op, shape, dtype in itertools.product(
        ("Select", "SelectV2"), ((), (2,), (3,), (2, 3), (1, 3)), (F32, object)
    ):
        yield case(op, random(*shape, dtype=bool), random(2, 3, dtype=dtype), random(2, 3, dtype=dtype))
    for dtype in F16, F32, np.int8:
        yield case("AddN", Many(random(2, 3, dtype=dtype) for _ in range(3)))
    yield case("AddN", Many([random(2), random(1)]))
    for shape, layout in itertools.product(((3,), (2, 3), (2, 3, 4), (2, 4, 5, 3)), ("NHWC", "NCHW")):
        yield case("BiasAdd", random(*shape), random(3), data_format=layout)
        yield case("BiasAddGrad", random(*shape), data_format=layout)
    yield case("BiasAddV1", random(2, 3), random(3))
