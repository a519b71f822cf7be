"""Convolutions, pooling, normalization and resizing."""

import itertools

import numpy as np
from support.op_cases.steps import (
    F16,
    F32,
    FLOATS,
    I32,
    I64,
    INF,
    case,
    random,
    step,
)


def cases():
    paddings = [{"padding": "SAME"}, {"padding": "VALID"}]
    explicit = {"padding": "EXPLICIT", "explicit_paddings": [0, 0, 1, 0, 1, 1, 0, 0]}
    for padding, (down, across), gap in itertools.product(
        [*paddings, explicit], ((1, 1), (2, 2), (3, 1)), (1, 2)
    ):
        attrs = {"strides": [1, down, across, 1], **padding}
        x, filters, dilated = random(2, 7, 8, 4), random(3, 2, 4, 6), {"dilations": [1, gap, gap, 1], **attrs}
        yield case("Conv2D", x, random(3, 2, 2, 6), **dilated)
        yield case("DepthwiseConv2dNative", x, random(3, 2, 4, gap), **attrs)
        forward = step("Conv2D", x, filters, **attrs)
        yield [forward, step("Conv2DBackpropInput", [2, 7, 8, 4], filters, (0, 0), **attrs)]
        yield [forward, step("Conv2DBackpropFilter", x, [3, 2, 4, 6], (0, 0), **attrs)]
        window = [1, 3, gap + 1, 1]
        pooled = step("MaxPool", x, ksize=window, **attrs)
        yield [pooled, step("MaxPoolGrad", x, (0, 0), (0, 0), ksize=window, **attrs)]
        if padding is not explicit:
            yield case("AvgPool", x, ksize=window, **attrs)
            yield case("MaxPoolV2", x, window, attrs["strides"], **padding)
            volume, attrs = random(2, 4, 5, 6, 2), {"strides": [1, down, across, 2, 1], **padding}
            yield case("Conv3D", volume, random(2, gap, 3, 2, 3), **attrs)
            yield from (
                case(op, volume, ksize=[1, 2, gap, 3, 1], **attrs) for op in ("MaxPool3D", "AvgPool3D")
            )
    valid = {"strides": [1] * 4, "padding": "VALID"}
    for dtype in [*FLOATS, I32, I64]:
        x = random(1, 4, 4, 2, dtype=dtype)
        yield from (
            case(op, x, random(2, 2, 2, 3, dtype=dtype), **valid)
            for op in ("Conv2D", "DepthwiseConv2dNative")
        )
        yield from (case(op, x, ksize=[1, 2, 2, 1], **valid) for op in ("MaxPool", "AvgPool"))
        yield case("LRN", x, depth_radius=1, alpha=0.5, beta=0.75)
    gaps = np.float32([[np.nan, 1, np.nan, np.nan], [2, np.nan, np.nan, np.nan]]).reshape(1, 2, 4, 1)
    yield case("MaxPool", gaps, ksize=[1, 2, 2, 1], **valid)
    yield case("MaxPool", gaps, ksize=[1, 2, 2, 1], explicit_paddings=[0] * 8, **valid)
    for shape in (0, 4, 4, 2), (1, 2, 4, 2), (1, 1, 4, 2), (1, 4, 4, 3), (4, 4, 2):
        yield from (
            case(op, random(*shape), random(3, 3, 2, 2), **valid)
            for op in ("Conv2D", "DepthwiseConv2dNative")
        )
        yield from (case(op, random(*shape), ksize=[1, 3, 3, 1], **valid) for op in ("MaxPool", "AvgPool"))
    for window in [1, 1, 1, 2], [1, 1, 1, 3], [1, 2, 1, 2]:
        yield case("MaxPool", random(2, 2, 3, 4), ksize=window, strides=window, padding="VALID")
    yield case("MaxPool", np.full((1, 2, 2, 1), -INF, F32), ksize=[1, 2, 2, 1], **valid)
    for sizes in [4, 4], [1, 5, 4, 2]:
        yield case("Conv2DBackpropInput", sizes, random(2, 2, 2, 3), random(1, 3, 3, 3), **valid)
    modes = itertools.product(
        ("", "V2", "V3"), ("NHWC", "NCHW"), ((False, 1.0), (True, 1.0), (True, 0.25)), (F32, F16)
    )
    for version, layout, (training, factor), dtype in modes:
        inputs = random(2, 3, 4, 3, dtype=dtype), random(3), random(3), random(3), np.abs(random(3))
        yield case(
            f"FusedBatchNorm{version}",
            *inputs,
            data_format=layout,
            is_training=training,
            exponential_avg_factor=factor,
        )
    yield case("FusedBatchNormV3", random(2, 3, 4, 3), *[random(2)] * 4)
    for op, size in itertools.product(
        ("ResizeBilinear", "ResizeNearestNeighbor"), ([9, 13], [1, 3], [5, 7], [0, 1])
    ):
        for corners, centers, dtype in itertools.product((False, True), (False, True), (F32, np.uint8)):
            yield case(
                op, random(2, 5, 7, 2, dtype=dtype), size, align_corners=corners, half_pixel_centers=centers
            )
    yield from (case(op, random(2, 5, 7, 2), [3, 4]) for op in ("ResizeArea", "ResizeBicubic"))
    for op, block in itertools.product(("SpaceToDepth", "DepthToSpace"), (2, 3)):
        yield case(op, random(2, 4, 6, 8), block_size=block)
    for op, (blocks, margins) in itertools.product(
        ("SpaceToBatchND", "BatchToSpaceND"),
        (([2, 3], [[1, 1], [0, 0]]), ([2], [[0, 2]]), ([5], [[0, 0]]), ([0], [[0, 0]]), ([2], [[9, 0]])),
    ):
        yield case(op, random(12, 4, 6, 2), blocks, margins)
