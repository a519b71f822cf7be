"""The gradients of convolutions and pooling."""

import numpy as np
from support.op_cases.steps import BF16, F16, F32, F64, INF, NAN, case, differentiated, random, step

SAME, VALID = {"padding": "SAME"}, {"padding": "VALID"}
EXPLICIT = {"padding": "EXPLICIT", "explicit_paddings": [0, 0, 1, 0, 1, 1, 0, 0]}


def convolutions():
    for padding, stride in (SAME, 1), (SAME, 2), (VALID, 2), (EXPLICIT, 2):
        attrs = {"strides": [1, stride, stride, 1], **padding}
        for op in "Conv2D", "DepthwiseConv2dNative":
            yield differentiated(step(op, random(2, 5, 4, 2), random(3, 2, 2, 3), **attrs))
    for padding in SAME, VALID:
        attrs = {"strides": [1, 2, 1, 2, 1], **padding}
        yield differentiated(step("Conv3D", random(1, 4, 3, 3, 2), random(2, 1, 3, 2, 2), **attrs))


def transposed_convolutions():
    flat, solid = {"strides": [1, 2, 2, 1], **SAME}, {"strides": [1, 2, 1, 2, 1], **SAME}
    for by_input, by_filter, shape, filter_shape, output_shape, attrs in (
        ("Conv2DBackpropInput", "Conv2DBackpropFilter", [1, 4, 3, 2], [3, 2, 2, 3], [1, 2, 2, 3], flat),
        (
            "DepthwiseConv2dNativeBackpropInput",
            "DepthwiseConv2dNativeBackpropFilter",
            [1, 4, 3, 2],
            [3, 2, 2, 2],
            [1, 2, 2, 4],
            flat,
        ),
        (
            "Conv3DBackpropInputV2",
            "Conv3DBackpropFilterV2",
            [1, 4, 2, 3, 2],
            [2, 2, 3, 2, 1],
            [1, 2, 2, 2, 1],
            solid,
        ),
    ):
        yield differentiated(step(by_input, shape, random(*filter_shape), random(*output_shape), **attrs))
        misfit = [1, 3, *output_shape[2:]]
        for dtype, given in (F16, output_shape), (F64, output_shape), (F32, misfit):
            dy = random(*given, dtype=dtype)
            yield case(by_input, shape, random(*filter_shape, dtype=dtype), dy, **attrs)
            yield case(by_filter, random(*shape, dtype=dtype), filter_shape, dy, **attrs)


def pooling():
    for padding in SAME, VALID:
        flat = {"ksize": [1, 3, 2, 1], "strides": [1, 2, 1, 1], **padding}
        solid = {"ksize": [1, 2, 1, 3, 1], "strides": [1, 1, 2, 2, 1], **padding}
        # Rounding makes ties.
        yield from (
            differentiated(step(op, random(2, 5, 4, 2).round(), **flat)) for op in ("MaxPool", "AvgPool")
        )
        yield differentiated(step("MaxPoolV2", random(1, 5, 4, 2), flat["ksize"], flat["strides"], **padding))
        for op in "MaxPool3D", "AvgPool3D":
            yield differentiated(step(op, random(1, 3, 3, 4, 2).round(), **solid))
        for with_batch in False, True:
            x, attrs = random(2, 5, 4, 2).round(), {"include_batch_in_index": with_batch, **flat}
            yield differentiated(pooled := step("MaxPoolWithArgmax", x, **attrs))
            yield [pooled, step("MaxPoolGradWithArgmax", x, (0, 0), (0, 1), **attrs)]
    flat = {"ksize": [1, 2, 2, 1], "strides": [1, 1, 1, 1], **VALID}
    solid = {"ksize": [1, 1, 2, 2, 1], "strides": [1] * 5, **VALID}
    for dtype, rows in (F32, 2), (BF16, 2), (F32, 1):
        x, dy = random(1, 3, 3, 2, dtype=dtype), random(1, rows, 2, 2, dtype=dtype)
        yield case("MaxPoolGradV2", x, dy, dy, flat["ksize"], flat["strides"], **VALID)
        yield case("MaxPool3DGrad", x[None], x[None, :, :rows, :2], dy[None], **solid)
    yield case("AvgPool3DGrad", [1, 1, 3, 3, 2], random(1, 1, 2, 2, 2), **solid)
    yield case("AvgPoolGrad", [1, 3, 3, 2], random(1, 2, 2, 2), **flat)
    tied = random(1, 3, 3, 2).round()
    yield [step("MaxPool", tied, **flat), step("MaxPoolGradGrad", tied, (0, 0), random(1, 3, 3, 2), **flat)]
    odd = np.array([NAN, 1, -INF, 2, NAN, -INF, -INF, -INF, -INF], F32).reshape(1, 3, 3, 1)
    yield case("MaxPoolWithArgmax", odd, **flat)
    yield case("MaxPoolGrad", odd, *[random(1, 2, 2, 1)] * 2, **flat)


def cases():
    for group in convolutions, transposed_convolutions, pooling:
        yield from group()
