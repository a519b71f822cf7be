"""Kernels against known answers."""

import math

import ml_dtypes
import numpy as np
import pytest
from support.op_cases.steps import random, tensor

from tfg_dialect.dtypes import DType
from tfg_dialect.semantics.errors import KernelError, Unsupported
from tfg_dialect.semantics.ops.core.computing import evaluate, is_exact
from tfg_dialect.semantics.ops.kernel_support.values import SessionState, dereference


def run(op, *inputs, **attrs):
    return evaluate(op, [tensor(x) for x in inputs], attrs)[0]


@pytest.mark.parametrize(
    ("op", "inputs", "attrs", "expected"),
    [
        ("Div", ([7, -7], [-2, 2]), {}, [-3, -3]),
        ("FloorDiv", ([7, -7], [-2, 2]), {}, [-4, -4]),
        ("Mod", ([7, -7], [-2, 2]), {}, [1, -1]),
        ("FloorMod", ([7, -7], [-2, 2]), {}, [-1, 1]),
        ("Mean", ([-3, -4], 0), {}, -3),
        ("AddV2", (2**31 - 1, 1), {}, -(2**31)),
        ("Sum", (np.array([100, 100], np.int8), 0), {}, -56),
        ("Mul", (1e-30, 1e-10), {}, 0),
        ("AddV2", (np.float16(2048), np.float16(1)), {}, 2048),
        ("AddV2", (ml_dtypes.bfloat16(256), ml_dtypes.bfloat16(1)), {}, 256),
        ("Round", ([0.5, 1.5, 2.5],), {}, [0, 2, 2]),
        ("Cast", ([300, -1],), {"DstT": DType.UINT8}, [44, 255]),
        ("Cast", ([math.nan, -0.0],), {"DstT": DType.BOOL}, [True, False]),
        ("Max", (np.zeros((0, 1), np.float32), 0), {}, [-math.inf]),
        ("Add", (b"a\0", b"\0"), {}, b"a\0\0"),
        (
            "StridedSlice",
            ([[1, 2], [3, 4]], [0, -1], [0, 0], [1, 1]),
            {"ellipsis_mask": 1, "shrink_axis_mask": 2},
            [2, 4],
        ),
        (
            "Conv2D",
            (np.ones((1, 1, 3, 1)), np.ones((1, 2, 1, 1))),
            {"strides": (1, 1, 1, 1), "padding": "SAME"},
            [[[[2], [2], [1]]]],
        ),
    ],
)
def test_known_answer(op, inputs, attrs, expected):
    assert run(op, *inputs, **attrs).tolist() == expected


@pytest.mark.parametrize(
    ("op", "inputs", "attrs", "error"),
    [
        ("FloorDiv", (1, 0), {}, KernelError),
        ("GatherV2", ([1, 2], -1, 0), {}, KernelError),
        ("Sqrt", (4,), {}, KernelError),
        ("Mul", ([1, 2], [1, 2, 3]), {}, KernelError),
        ("Cast", (math.nan,), {"DstT": DType.INT32}, Unsupported),
        ("Pow", (1e-40, 2.0), {}, Unsupported),
        ("Relu", (1,), {"T": DType.QINT32}, Unsupported),
        ("RandomUniform", ([2],), {}, Unsupported),
        ("VarHandleOp", (), {}, Unsupported),
    ],
)
def test_failure_names_the_op(op, inputs, attrs, error):
    with pytest.raises(error, match=f"^{op}: "):
        run(op, *inputs, **attrs)


@pytest.mark.parametrize("op", ["Conv2D", "DepthwiseConv2dNative", "MaxPool", "AvgPool"])
def test_channels_first_agrees_with_channels_last(op):
    x, filters = random(2, 6, 7, 3), [] if "Pool" in op else [random(3, 2, 3, 2)]
    last = run(op, x, *filters, strides=(1, 2, 2, 1), ksize=(1, 3, 2, 1), padding="SAME")
    attrs = {"strides": (1, 1, 2, 2), "ksize": (1, 1, 3, 2), "padding": "SAME", "data_format": "NCHW"}
    np.testing.assert_allclose(
        run(op, x.transpose(0, 3, 1, 2), *filters, **attrs), last.transpose(0, 3, 1, 2), atol=1e-5
    )


@pytest.mark.parametrize("op", ["DepthwiseConv2dNative", "Conv2DBackpropInput"])
def test_dilation_is_a_filter_with_holes(op):
    x, filters, holed = random(1, 6, 7, 2), random(2, 2, 2, 2), np.zeros((3, 3, 2, 2), np.float32)
    holed[::2, ::2] = filters

    def convolve(weights, **attrs):
        inputs = (x, weights) if op == "DepthwiseConv2dNative" else (list(x.shape), weights, x)
        return run(op, *inputs, strides=(1, 1, 1, 1), padding="SAME", **attrs)

    np.testing.assert_allclose(convolve(filters, dilations=(1, 2, 2, 1)), convolve(holed), atol=1e-5)


def test_erfc_keeps_its_precision_in_the_tail():
    x = np.linspace(-4, 9, 500, dtype=np.float32)
    np.testing.assert_allclose(run("Erfc", x), [math.erfc(value) for value in x], rtol=1e-6)


def test_a_huge_fill_takes_no_memory():
    assert run("Fill", [2**20, 2**20], 1.5).strides == (0, 0)


def test_a_ref_is_read_late_and_belongs_to_its_session():
    def variable(state):
        return evaluate("VariableV2", [], {}, state=state, node_name="v")[0]

    state = SessionState()
    ref = variable(state)
    evaluate("Assign", [variable(state), tensor(1)], {})
    (early,) = evaluate("Identity", [ref], {})
    evaluate("AssignAdd", [ref, tensor(2)], {})
    assert (early, dereference(ref)) == (1, 3)
    with pytest.raises(KernelError, match="not initialized"):
        dereference(variable(SessionState()))


def test_exactness_depends_on_the_type():
    assert (
        is_exact("Mul", DType.FLOAT32)
        and is_exact("Sum", DType.INT32)
        and is_exact("Reshape", DType.COMPLEX64)
    )
    assert not is_exact("Sum", DType.FLOAT32) and not is_exact("Mul", DType.COMPLEX64)
