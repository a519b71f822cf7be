"""Quantization, real and simulated."""

import itertools

import numpy as np
from support.op_cases.steps import F32, F64, Many, case, differentiated, random, step

from tfg_dialect.dtypes import DType

QUINT8, QINT8, QINT32 = DType.QUINT8, DType.QINT8, DType.QINT32


def conversions():
    def round_trip(x, low, high, dtype, **attrs):
        return [
            step(
                "EnsureShape", x, shape=x.shape
            ),  # TensorFlow builds no Dequantize with an axis but no rank.
            step("QuantizeV2", (0, 0), low, high, T=dtype, **attrs),
            step("Dequantize", (1, 0), (1, 1), (1, 2), **attrs),
        ]

    for mode, dtype in itertools.product(
        ("MIN_COMBINED", "MIN_FIRST", "SCALED"), (QUINT8, QINT8, DType.QINT16)
    ):
        yield round_trip(random(8), -1.0, 1.5, dtype, mode=mode)
        yield round_trip(random(2, 3), [0.5, -2.0], [1.0, -1.0], dtype, mode=mode, axis=0, narrow_range=True)
    yield from (round_trip(random(3), *ends, QUINT8) for ends in ((0.0, 0.0), (1.0, -1.0)))
    for mode in "HALF_TO_EVEN", "HALF_AWAY_FROM_ZERO":
        yield case("QuantizeV2", [0.5, 1.5, -2.5], -127.0, 127.0, T=QINT8, mode="SCALED", round_mode=mode)
    for scales, zeros, axis in (0.01, 3, -1), ([0.5, 0.01], [0, -9], 0):
        attrs = {"quantization_axis": axis, "quantization_min_val": -127, "quantization_max_val": 127}
        yield [
            step("UniformQuantize", random(2, 4), scales, zeros, Tout=QINT8, **attrs),
            step("UniformDequantize", (0, 0), scales, zeros, Tout=DType.FLOAT32, **attrs),
        ]


def layers():
    def quantized(*shape, low=-2.0):
        return step("QuantizeV2", random(*shape), low, 2.5, T=QUINT8, mode="MIN_FIRST")

    def binary(op, left, right, **attrs):
        ends = (0, 1), (0, 2), (1, 1), (1, 2)
        return [quantized(*left), quantized(*right, low=-0.7), step(op, (0, 0), (1, 0), *ends, **attrs)]

    first, third = ([(index, output) for output in range(3)] for index in (0, 2))
    yield [
        *binary("QuantizedMatMul", (2, 3), (4, 3), transpose_b=True),
        step("RequantizationRange", *third),
        step("Requantize", *third, (3, 0), (3, 1), out_type=QUINT8),
        step("QuantizeDownAndShrinkRange", *third, out_type=QUINT8),
    ]
    yield binary("QuantizedConv2D", (1, 3, 3, 2), (2, 2, 2, 2), strides=[1, 2, 2, 1], padding="SAME")
    yield binary("QuantizedBiasAdd", (2, 3), (3,), out_type=QINT32)
    for op, right in itertools.product(("QuantizedAdd", "QuantizedMul"), ((3,), ())):
        yield binary(op, (2, 3), right)
    yield from ([quantized(6), step(op, *first)] for op in ("QuantizedRelu", "QuantizedRelu6"))
    for op in "QuantizedMaxPool", "QuantizedAvgPool":
        yield [
            quantized(1, 3, 3, 2),
            step(op, *first, ksize=[1, 2, 2, 1], strides=[1, 2, 2, 1], padding="SAME"),
        ]
    yield [quantized(2, 3), step("QuantizedReshape", (0, 0), [-1], (0, 1), (0, 2))]
    lists = (Many([(0, output), (1, output)]) for output in range(3))
    yield [quantized(2, 3), quantized(2, 2, low=-0.7), step("QuantizedConcat", 1, *lists)]


def simulations():
    for bits, narrow in (8, False), (3, True):
        attrs = {"num_bits": bits, "narrow_range": narrow}
        yield differentiated(step("FakeQuantWithMinMaxArgs", random(8), min=-0.3, max=1.0, **attrs))
        for ends in (-0.3, 1.0), (0.0, 0.0), (0.5, 1.0), (0.5, -1.0):
            yield differentiated(step("FakeQuantWithMinMaxVars", random(8), *ends, **attrs))
        ends = [-0.3, 0.0, -2.0], [1.0, 0.0, -1.0]
        yield differentiated(step("FakeQuantWithMinMaxVarsPerChannel", random(4, 3), *ends, **attrs))
    yield case("FakeQuantWithMinMaxArgs", random(2), min=1.0, max=1.0)
    yield case("FakeQuantWithMinMaxVars", random(2), -1.0, 1.0, num_bits=17)
    yield case("FakeQuantWithMinMaxArgsGradient", random(5), random(5), min=-0.3, max=1.0)
    yield case("FakeQuantWithMinMaxVarsGradient", random(5), random(5), -0.3, 0.5)
    yield case(
        "FakeQuantWithMinMaxVarsPerChannelGradient", random(3, 2), random(3, 2), [-0.3, -1.0], [0.5, 0.1]
    )
    for signed, given, version in itertools.product((False, True), (False, True), ("V2", "V4")):
        op, attrs = f"QuantizeAndDequantize{version}", {"signed_input": signed, "range_given": given}
        yield differentiated(step(op, random(6), -1.0, 0.5, num_bits=4, **attrs))
        yield case("QuantizeAndDequantizeV3", random(2, 4), [-1.0, 0.0], [0.5, 2.0], 8, axis=0, **attrs)
    for mode in "HALF_UP", "HALF_TO_EVEN":
        yield case(
            "QuantizeAndDequantizeV2", [0.5, 1.5, -2.5], -128.0, 127.0, range_given=True, round_mode=mode
        )
    yield case("QuantizeAndDequantizeV2", np.zeros(2, F64), F64(0), F64(0))
    yield differentiated(step("QuantizeAndDequantizeV3", random(6), -1.0, 0.5, 5))
    yield case("QuantizeAndDequantizeV3", random(6), F32(1), 0.5, 5)
    yield case("QuantizeAndDequantizeV4Grad", random(5), random(5), -0.3, 0.5)
    yield case("QuantizeAndDequantize", random(6), range_given=True, input_min=-1.0, input_max=0.5)


def cases():
    for group in conversions, layers, simulations:
        yield from group()
