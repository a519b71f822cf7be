"""Numeric lowerings on inputs that are larger, or laid out otherwise, than those that TensorFlow's CPU recorded."""

import numpy as np
import pytest
from support.op_cases.lowering import calls_in, faults_in, lowered, run_together

from tfg_dialect.dtypes import DType
from tfg_dialect.semantics.errors import KernelError


def normal(*shape):
    return np.random.default_rng(shape).standard_normal(shape, np.float32)


def integers(*values):
    return np.array(values, np.int32)


def call_of(op, *inputs, **attrs):
    return calls_in([(op, [*inputs], attrs)])[0]


def convolutions():
    for op, kernel in ("Conv2D", (3, 2, 2, 6)), ("DepthwiseConv2dNative", (3, 2, 4, 2)):
        for padding, pads in ("SAME", []), ("VALID", []), ("EXPLICIT", [0, 0, 0, 0, 6, 1, 0, 2]):
            attrs = {"data_format": "NCHW", "padding": padding, "explicit_paddings": pads}
            attrs |= {"strides": [1, 1, 3, 3], "dilations": [1, 1, 2, 1]}
            x, filters = normal(2, 4, 12, 10), normal(*kernel)
            yield (forward := call_of(op, x, filters, **attrs))
            dy = normal(*forward.outputs[0].shape)
            yield call_of(f"{op}BackpropInput", integers(*x.shape), filters, dy, **attrs)
            yield call_of(f"{op}BackpropFilter", x, integers(*kernel), dy, **attrs)


def pools():
    for padding, window in ("SAME", [3, 4]), ("VALID", [3, 4]), ("SAME", [2, 3]), ("SAME", [5, 5]):
        attrs = {"data_format": "NCHW", "padding": padding, "ksize": [1, 1, *window], "strides": [1, 1, 2, 3]}
        x = np.rint(normal(2, 3, 12, 11)) - 2  # With ties, and mostly below the padding's zero.
        yield (forward := call_of("MaxPool", x, **attrs))
        dy = normal(*forward.outputs[0].shape)
        yield call_of("MaxPoolGrad", x, forward.outputs[0], dy, **attrs)
        yield call_of("MaxPool", np.where(x < -1, np.float32("nan"), x), **attrs)
        yield call_of("AvgPool", x, **attrs)
        yield call_of("AvgPoolGrad", integers(*x.shape), dy, **attrs)


def long_axes():
    axis = np.array(1, np.int32)
    for op, x in [
        ("Cumsum", np.rint(normal(2, 700, 3))),
        ("Cumprod", 1 + normal(2, 40).astype(float) / 10),
        ("CumulativeLogsumexp", normal(2, 300)),
    ]:
        yield from (call_of(op, x, axis, exclusive=flag, reverse=flag) for flag in (False, True))
    yield call_of("ArgMax", np.rint(normal(3, 5000)), axis)
    yield call_of("Mean", np.ones((2, 70000), np.float16), axis)


def systems():
    yield call_of("MatrixSolve", normal(3, 30, 30).astype(float), normal(3, 30, 2).astype(float))
    yield call_of("MatrixInverse", np.eye(8, dtype=np.float32)[::-1] * 3)


def seeded():
    for op in "StatelessRandomUniform", "StatelessRandomNormal":
        yield call_of(op, integers(33, 101), integers(-5, 7), dtype=DType.FLOAT32)


def quantized():
    for size in 0.3, 1, 6, 10:
        ends = np.array(-size, np.float32), np.array(size, np.float32)
        yield call_of("FakeQuantWithMinMaxVars", normal(200) * size, *ends)
        yield call_of("FakeQuantWithMinMaxArgs", normal(200) * size, min=-float(size), max=float(size))


@pytest.mark.parametrize("calls", [convolutions, pools, long_axes, systems, seeded, quantized])
def test_xla_gives_what_the_kernel_gives(calls):
    assert not faults_in([*map(lowered, calls())])


@pytest.mark.parametrize(("dtype", "limit", "tolerance"), [(np.float32, 9, 6e-6), (np.float64, 26, 1e-13)])
def test_functions_keep_their_relative_accuracy_near_zero_and_in_the_tails(dtype, limit, tolerance):
    sizes = np.concatenate([np.geomspace(1e-30, 1, 300), np.linspace(1, limit, 1000)])
    x = np.concatenate([sizes, -sizes]).astype(dtype)
    calls = [call_of(op, x) for op in ("Erf", "Erfc", "Sinh", "Cosh", "Asinh", "Asin", "Softplus")]
    for call, (found,) in zip(calls, run_together([*map(lowered, calls)]), strict=True):
        np.testing.assert_allclose(found, call.outputs[0], rtol=tolerance, err_msg=call.op)


def test_a_truncating_cast_rounds_towards_zero():
    x = np.array([1 + 2**-7 - 2**-20, -1 - 2**-7 + 2**-20, np.inf, np.nan], np.float32)
    call = call_of("Cast", x, DstT=DType.BFLOAT16)
    ((found,),) = run_together([lowered(call._replace(attrs=call.attrs | {"Truncate": True}))])
    np.testing.assert_array_equal(found.astype(float), [1, -1, np.inf, np.nan])


def test_a_number_of_bits_that_tensorflow_refuses_is_not_lowered():
    call = call_of(
        "QuantizeAndDequantizeV3", normal(3), *map(np.array, np.float32([-1, 1])), np.array(8, np.int32)
    )
    with pytest.raises(KernelError, match="cannot quantize to 0 bits"):
        lowered(call._replace(inputs=[*call.inputs[:3], np.array(0, np.int32)]))
