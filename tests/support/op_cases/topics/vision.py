"""Detection, resampling and colours."""

import itertools

import numpy as np
from support.op_cases.steps import (
    F16,
    F32,
    FLOAT,
    I32,
    INF,
    NAN,
    case,
    differentiated,
    fractions,
    random,
    step,
)


def suppression():
    boxes, scores = fractions(12, 4), fractions(12).round(1)
    yield case("NonMaxSuppression", boxes, scores, 9, iou_threshold=0.1)
    yield from (case("NonMaxSuppressionV2", boxes, scores, 9, overlap) for overlap in (0.0, 1.0, 1.5))
    yield from (case("NonMaxSuppressionV3", boxes, scores, limit, 0.1, 0.4) for limit in (0, 2, 20, -1))
    yield case("NonMaxSuppressionV3", boxes.astype(F16), scores.astype(F16), 9, 0.1, 0.4)
    yield case("NonMaxSuppressionV3", boxes[:4], [NAN, -INF, INF, -1.0], 9, 0.9, -INF)
    yield case("NonMaxSuppressionV3", boxes[:0], scores[:0], 9, 0.1, 0.0)
    yield case("NonMaxSuppressionV3", boxes[:3], scores, 9, 0.1, 0.0)
    yield case("NonMaxSuppressionV3", fractions(400, 4), fractions(400), 90, 0.2, 0.0)
    yield case("NonMaxSuppressionWithOverlaps", fractions(12, 12), scores, 9, 0.55, 0.0)
    for padded in False, True:
        yield case("NonMaxSuppressionV4", boxes, scores, 11, 0.1, 0.3, pad_to_max_output_size=padded)
        for sigma in 0.0, 0.1, -1.0:
            yield case(
                "NonMaxSuppressionV5", boxes, scores, 11, 0.1, 0.3, sigma, pad_to_max_output_size=padded
            )
    for per_box, padded, total in (1, False, 8), (3, True, 8), (3, False, 3), (2, False, 3), (1, False, 0):
        inputs = fractions(2, 6, per_box, 4) * 2, fractions(2, 6, 3), 2, total, 0.1, 0.5
        yield case("CombinedNonMaxSuppression", *inputs, pad_per_class=padded, clip_boxes=not padded)


def resizing():
    for op, size in itertools.product(
        ("ResizeBicubic", "ResizeBilinear", "ResizeNearestNeighbor"), ([7, 2], [1, 5])
    ):
        for corners, centers in (False, False), (True, False), (False, True):
            yield differentiated(
                step(op, random(1, 4, 5, 1), size, align_corners=corners, half_pixel_centers=centers)
            )
    yield case("ResizeBilinearGrad", random(1, 2, 5, 2), random(1, 3, 2, 2, dtype=F16))
    yield case("ResizeBicubicGrad", random(1, 2, 5, 2), random(1, 3, 2, 2))
    yield case("ResizeNearestNeighborGrad", random(1, 2, 5, 2, dtype=I32), [3, 2])
    for size, corners in itertools.product(([7, 2], [1, 3]), (False, True)):
        yield case("ResizeArea", random(1, 4, 5, 1, dtype=np.uint8), size, align_corners=corners)
    yield case("ResizeArea", random(1, 1, 2, 1), [3, 3], align_corners=True)
    filters = "lanczos1 lanczos3 lanczos5 gaussian box triangle keyscubic mitchellcubic"
    for name, antialias in itertools.product(filters.split(), (False, True)):
        inputs = random(1, 9, 3, 1), [4, 5], [0.4, 1.5], [0.3, -0.7]
        yield differentiated(step("ScaleAndTranslate", *inputs, kernel_type=name, antialias=antialias))
    yield case("ScaleAndTranslate", random(1, 2, 2, 1), [2, 2], [0.0, 1.0], [0.0, 0.0])
    yield case("ScaleAndTranslateGrad", random(1, 2, 4, 1), random(1, 4, 2, 1), [0.5, 2.0], [0.0, 0.0])


def warping():
    boxes = [[0.0, 0.0, 1.0, 1.0], [0.9, 0.1, 0.2, 1.3], [-0.2, 0.5, 0.5, 0.5]]
    for method, size in itertools.product(("bilinear", "nearest"), ([3, 4], [1, 2], [0, 1])):
        yield case(
            "CropAndResize",
            random(2, 4, 5, 2),
            boxes,
            [1, 0, 1],
            size,
            method=method,
            extrapolation_value=7.0,
        )
    image = random(1, 3, 3, 1, dtype=np.uint8)
    yield from (case("CropAndResize", image, boxes[:1], [index], [2, 2]) for index in (0, 1))
    yield case("CropAndResize", image, np.zeros((0, 4), F32), [], [2, 2])
    yield case("CropAndResize", image, [[0.0, 0.0, NAN, 1.0]], [0], [2, 2])
    transforms = [[2.3, 0.4, -5.2, -0.7, 3.1, -3.3, 0.0, 0.0], [1.0, 0.0, 0.5, 0.0, 1.0, 0.5, -0.5, 0.0]]
    for method, mode in itertools.product(
        ("NEAREST", "BILINEAR"), ("CONSTANT", "NEAREST", "REFLECT", "WRAP")
    ):
        inputs = random(2, 3, 4, 1), transforms, [4, 5], 7.0
        yield case("ImageProjectiveTransformV3", *inputs, interpolation=method, fill_mode=mode)
    yield case("ImageProjectiveTransformV2", image * 20, transforms[1:], [3, 3], interpolation="BILINEAR")


def regions():
    image, boxes = random(2, 4, 5, 1), [[0.1, 0.2, 0.9, 0.7], [0.9, 0.1, 0.2, 1.3]]
    for method, size in ("bilinear", [3, 2]), ("bilinear", [1, 1]), ("nearest", [2, 3]):
        yield differentiated(step("CropAndResize", image, boxes, [1, 0], size, method=method))
    yield case("CropAndResizeGradImage", random(2, 2, 2, 1), boxes, [0, 0], [1, 3, 3, 1], T=FLOAT)
    yield case("CropAndResizeGradBoxes", random(2, 2, 2, 1), image, boxes, [0, 0])
    for op, centered, normalized in itertools.product(
        ("ExtractGlimpse", "ExtractGlimpseV2"), *[(False, True)] * 2
    ):
        attrs = {"centered": centered, "normalized": normalized, "uniform_noise": False, "noise": "zero"}
        yield case(op, image, [2, 3], [[0.3, 0.6], [-1.2, 1.0]], **attrs)
    outlines = [[*boxes, [-0.5, -0.4, 0.4, 1.3], [2.0, 0.0, 3.0, 1.0]]]
    yield from (case("DrawBoundingBoxes", np.zeros((1, 5, 6, depth), F32), outlines) for depth in (1, 2, 3))
    yield case("DrawBoundingBoxesV2", np.zeros((1, 5, 6, 3), F32), outlines, random(2, 3))


def colors():
    image = np.concatenate(
        [fractions(2, 4, 3), [[[0, 0, 0], [1, 1, 1], [1, 1, 0], [-1, -2, 0.5]]]], dtype=F32
    )
    for x in image, image[0, 0], image[..., :2]:
        yield from (case(op, x) for op in ("RGBToHSV", "HSVToRGB"))
        for op in "AdjustHue", "AdjustSaturation", "AdjustContrastv2":
            yield from (case(op, x, amount) for amount in (-0.3, 1.7))


def windows():
    for padding in "SAME", "VALID":
        attrs = {"strides": [1, 2, 1, 1], "rates": [1, 1, 2, 1], "padding": padding}
        for dtype in F32, np.uint8:
            x = random(1, 4, 4, 2, dtype=dtype)
            yield case("ExtractImagePatches", x, ksizes=[1, 3, 2, 1], **attrs)
            yield case("Dilation2D", x, random(3, 2, 2, dtype=dtype), **attrs)
        x, filters = random(1, 4, 4, 2).round(), random(3, 2, 2).round()
        yield differentiated(dilated := step("Dilation2D", x, filters, **attrs))
        for op in "Dilation2DBackpropInput", "Dilation2DBackpropFilter":
            yield [dilated, step(op, x, filters, (0, 0), **attrs)]
        volume = random(1, 3, 2, 3, 2, dtype=I32)
        yield case(
            "ExtractVolumePatches", volume, ksizes=[1, 2, 1, 2, 1], strides=[1, 2, 1, 1, 1], padding=padding
        )
    yield case(
        "ExtractVolumePatches", random(1, 1, 3, 8, 1), ksizes=[1] * 5, strides=[1, 1, 3, 4, 1], padding="SAME"
    )
    for op in "SpaceToBatch", "BatchToSpace":
        yield from (case(op, random(4, 2, 3, 1), [[0, 0], [1, 0]], block_size=size) for size in (2, 3))


def cases():
    for group in suppression, resizing, warping, regions, colors, windows:
        yield from group()
