"""Cases that are differentiated too. They cover the kernel and the shape rule like any other."""

import itertools

import numpy as np
from support.op_cases.steps import F32, FLOAT, Many, differentiated, fractions, random, step

from tfg_dialect.dtypes import DType


def one(op, *inputs, **attrs):
    return differentiated(step(op, *inputs, **attrs))


def elementwise():
    unary = """Abs Acos Asin Asinh Atan Atanh Cos Cosh Exp Expm1 Floor Identity Inv Log Log1p LogSoftmax Neg
        OnesLike Reciprocal Rsqrt Sigmoid Sign Sin Sinh Softmax Softsign Sqrt Square StopGradient Tan Tanh
        ZerosLike"""
    yield from (one(op, fractions(2, 3)) for op in unary.split())
    yield one("Acosh", fractions(2, 3) + 1)
    yield from (one(op, random(4, 3) * 7) for op in ("Abs", "Relu", "Relu6", "Softsign", "L2Loss"))
    binary = """Add AddV2 Div DivNoNan FloorDiv Maximum Minimum Mul MulNoNan Pow RealDiv SquaredDifference Sub
        TruncateDiv Xdivy Xlog1py Xlogy"""
    for op, (left, right) in itertools.product(binary.split(), (((2, 1, 3), (4, 1)), ((), (3,)))):
        yield one(op, fractions(*left), fractions(*right))
    yield differentiated(step("NextAfter", [[0.0], [-1.5], [3e38]], [-2.0, 0.0, np.inf]))
    x, y = fractions(3), fractions(3)
    yield one("Maximum", x, x.copy())
    yield one("Pow", -x, 2.0)
    yield one("AddN", Many([x, y, x]))
    yield one("IdentityN", Many([x, y]))
    yield from (one(op, fractions(2, 3), x) for op in ("BiasAdd", "BiasAddV1"))
    yield differentiated(step("Less", x, y), step("Select", (0, 0), x, y))
    yield differentiated(step("Cast", x, DstT=DType.FLOAT64), step("Square", (0, 0)))


def without_gradient():
    """Their results are multiplied with an input, so that the gradient has to get past them."""
    x, y = fractions(3), fractions(3)

    def scaling_x(*steps):
        last = len(steps) - 1
        return differentiated(*steps, step("Cast", (last, 0), DstT=FLOAT), step("Mul", (last + 1, 0), x))

    for op in "Less", "LessEqual", "Greater", "GreaterEqual", "Equal", "NotEqual":
        yield scaling_x(step(op, x, y))
    for op in "LogicalAnd", "LogicalOr":
        yield scaling_x(
            step("Less", x, y), step("Less", x, 0.3), step("LogicalNot", (1, 0)), step(op, (0, 0), (2, 0))
        )
    yield from (scaling_x(step(op, x)) for op in ("Shape", "Rank", "Size"))
    yield one("Range", 0.5, 4.0, 1.0)


def products():
    for a, b in itertools.product((False, True), (False, True)):
        left, right = (3, 2) if a else (2, 3), (4, 3) if b else (3, 4)
        yield one("MatMul", random(*left), random(*right), transpose_a=a, transpose_b=b)
        yield one("BatchMatMul", random(2, *left), random(2, *right), adj_x=a, adj_y=b)
        yield one("BatchMatMulV2", random(2, 1, *left), random(3, *right), adj_x=a, adj_y=b)


def reductions():
    for op in "Sum", "Mean", "Max", "Min":
        yield one(op, random(2, 3, 4), [0])
        yield one(op, random(2, 3, 4), [0, 2], keep_dims=op in ("Sum", "Mean"))
    yield one("Max", np.ones((2, 3), F32), [0])


def layouts():
    x = random(2, 3)
    yield one("Reshape", x, [3, -1])
    yield one("ExpandDims", x, 1)
    yield one("Squeeze", random(2, 1))
    yield one("Transpose", random(2, 3, 4), [1, 2, 0])
    yield one("BroadcastTo", random(3, 1), [2, 3, 4])
    yield one("Fill", [2, 3], 0.5)
    yield one("Pack", Many([x, -x]), axis=1)
    yield one("Unpack", x, num=3, axis=1)
    yield one("ConcatV2", Many([x, random(2, 1)]), -1)
    yield one("Split", 1, random(2, 4), num_split=2)


def cases():
    for group in elementwise, without_gradient, products, reductions, layouts:
        yield from group()
