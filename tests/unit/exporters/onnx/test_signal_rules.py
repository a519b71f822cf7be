"""The rules for images, sound and boxes, on larger and more awkward inputs than the recorded cases have."""

import numpy as np
import pytest
from support.op_cases.judging import with_all_attributes
from support.op_cases.lowering import Call
from support.op_cases.onnx_rules import DYNAMIC, MODES, STATIC, compare_rules, converted

from tfg_dialect.exporters.onnx.schemas import DEFAULT_OPSET
from tfg_dialect.exporters.onnx.values import Scope, building_in
from tfg_dialect.semantics.ops.core.computing import evaluate

CORNERS = {}, {"align_corners": True}, {"half_pixel_centers": True}


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def call(op, *inputs, **attrs):
    narrow = {"i": np.int32, "f": np.float32}
    arrays = [x if isinstance(x, np.ndarray) else np.array(x, narrow[np.array(x).dtype.kind]) for x in inputs]
    ((_, _, attrs),) = with_all_attributes([(op, arrays, attrs)])
    return Call(op, arrays, attrs, [*evaluate(op, arrays, attrs)])


def assert_agree(calls, modes=MODES, opset=DEFAULT_OPSET):
    faults, _, declined = compare_rules(calls, lambda *_: False, modes, opset)
    assert not declined
    assert not faults, "\n".join(faults)


def op_types(one_call, mode=STATIC):
    with building_in(Scope(DEFAULT_OPSET)) as scope:
        converted(one_call, mode, scope)
    return [node.op_type for node in scope.nodes]


def test_resizing_reads_the_same_pixels(rng):
    image = rng.random((2, 14, 6, 2), np.float32)
    sizes = (28, 18), (46, 74), (1, 246), (7, 1), (14, 6)
    ops = "ResizeNearestNeighbor", "ResizeBilinear"
    assert_agree([call(op, image, size, **attrs) for op in ops for size in sizes for attrs in CORNERS])


@pytest.mark.parametrize("op", ["ResizeNearestNeighbor", "ResizeBilinear"])
def test_upsampling_is_a_resize(op):
    doubling = call(op, np.zeros((1, 4, 4, 3), np.float32), [8, 8], half_pixel_centers=True)
    assert op_types(doubling) == ["Transpose", "Resize", "Transpose"]


@pytest.mark.parametrize("opset", [17, 20])
def test_long_fourier_transforms(rng, opset):
    signal, calls = rng.random((2, 1100), np.float32) - 0.5, []
    for length in 400, 1024, 1025:
        calls.append(forward := call("RFFT", signal, [length]))
        calls.append(call("IRFFT", forward.outputs[0], [length]))
    assert_agree(calls, opset=opset)


def test_a_transform_of_unknown_length_needs_a_later_opset():
    _, _, declined = compare_rules([call("FFT", np.ones(4, np.complex64))], None, [DYNAMIC], 16)
    assert [reason for _, reason in declined] == ["it needs --opset 17 or later"]


def coarse_boxes(rng, *shape):
    """Many overlaps equal the threshold, and some boxes are flipped or empty."""
    return (rng.integers(-1, 6, (*shape, 4)) / 4).astype(np.float32)


def test_suppression_breaks_ties_alike(rng):
    scores = (rng.integers(0, 8, (3, 40, 4)) / 8).astype(np.float32)
    scores[1] = 0
    calls = [
        call("CombinedNonMaxSuppression", boxes, scores, 5, total, 0.25, least, pad_per_class=total > 20)
        for boxes in (coarse_boxes(rng, 3, 40, 1), coarse_boxes(rng, 3, 40, 4))
        for total, least in ((7, 0.25), (30, -np.inf), (7, 1.0))
    ]
    calls += [
        call("NonMaxSuppressionV3", coarse_boxes(rng, 120), scores[..., 0].ravel(), 50, overlap, 0.0)
        for overlap in (0.0, 0.25, 0.5, 1.0)
    ]
    assert_agree(calls)


def test_soft_suppression(rng):
    boxes, scores = rng.random((40, 4), np.float32), rng.random(40, np.float32) - 0.3
    settings = (10, 0.1), (50, 0.1), (50, -np.inf), (50, -0.2), (0, 0.0), (5, 2.0)
    assert_agree([call("NonMaxSuppressionV5", boxes, scores, n, 0.5, least, 0.25) for n, least in settings])


def test_colours_of_pixels_with_equal_channels(rng):
    image = (rng.integers(0, 3, (2, 6, 5, 3)) / 2).astype(np.float32)
    adjustments = "AdjustHue", "AdjustSaturation", "AdjustContrastv2"
    calls = [call(op, image, amount) for op in adjustments for amount in (-0.7, 2.5)]
    assert_agree([*calls, call("RGBToHSV", image), call("HSVToRGB", image)], [DYNAMIC])


def test_transforms_that_reach_far_outside_or_divide_by_zero(rng):
    image, op = rng.random((2, 4, 5, 2), np.float32), "ImageProjectiveTransformV3"
    transforms = [[3.5, 1, -21, -2, 4.25, -9, 0, 0], [1, 0, 0.5, 0, 1, -0.5, -0.25, 0]]
    calls = [
        call(op, image, rows, [7, 9], 9.0, interpolation=method, fill_mode=mode)
        for rows, method in ((transforms, "BILINEAR"), (transforms, "NEAREST"), (transforms[:1], "NEAREST"))
        for mode in ("CONSTANT", "NEAREST", "REFLECT", "WRAP")
    ]
    assert_agree(calls, [DYNAMIC])


def test_greedy_decoding_of_long_empty_and_blank_sequences(rng):
    logits = rng.integers(0, 3, (30, 4, 3)).astype(np.float32)
    calls = [
        call("CTCGreedyDecoder", logits, lengths, merge_repeated=merge, blank_index=blank)
        for lengths in ([30, 0, 11, 1], [0] * 4)
        for merge, blank in ((True, -1), (False, 1))
    ]
    assert_agree(calls, [DYNAMIC])
