"""Recurrent cells, fused layers, and the gradients of layers."""

import itertools

import numpy as np
from support.op_cases.stand_ins import STAND_INS
from support.op_cases.steps import (
    BF16,
    C64,
    F16,
    F32,
    I32,
    I64,
    INF,
    NAN,
    Many,
    case,
    differentiated,
    fractions,
    random,
    step,
)


def recurrent_cells():
    def state_and_parameters(size=2):
        return random(2, 2), random(2, 2), random(5, 4 * size), random(2), random(2), random(2), random(8)

    for attrs in {}, {"use_peephole": True, "cell_clip": 0.3}:
        yield case("LSTMBlockCell", random(2, 3), *state_and_parameters(), **attrs)
        yield from (
            case(op, I64(3), random(3, 2, 3), *state_and_parameters(), **attrs)
            for op in ("BlockLSTM", "BlockLSTMV2")
        )
    yield case("LSTMBlockCell", random(2, 3), *state_and_parameters(size=3))
    yield case("GRUBlockCell", random(2, 3), random(2, 2), random(5, 4), random(5, 2), random(4), random(2))


def gradients():
    for op in "LeakyRelu", "Elu", "Selu", "Softplus", "Erf", "Erfc", "Ceil", "Rint", "Round":
        yield differentiated(step(op, random(2, 3)))
    yield from (case(op, random(5), random(5)) for op in ("LeakyReluGrad", "SoftsignGrad"))
    yield differentiated(step("SoftmaxCrossEntropyWithLogits", random(2, 3), fractions(2, 3)))
    yield differentiated(step("SparseSoftmaxCrossEntropyWithLogits", random(2, 3), [2, 0]))
    yield differentiated(step("Atan2", random(2, 3), random(3)))
    yield differentiated(step("SelectV2", [[True], [False]], random(3), random(2, 1)))
    for equation, shapes in (
        ("abc,cd->abd", [(2, 1, 3), (3, 2)]),
        ("...ij,...jk->...ki", [(2, 1, 2, 3), (2, 3, 1)]),
        ("...a,ab->...b", [(2, 2, 3), (3, 2)]),
        ("ab->ba", [(2, 3)]),
    ):
        yield differentiated(step("Einsum", Many(random(*shape) for shape in shapes), equation=equation))
    for op in "SpaceToDepth", "DepthToSpace":
        yield differentiated(step(op, random(1, 2, 2, 4), block_size=2))
    for op in "SpaceToBatchND", "BatchToSpaceND":
        yield differentiated(step(op, random(2, 3, 1), [2], [[1, 0]]))
    attrs = {"depth_radius": 1, "alpha": 0.5, "beta": 0.75}
    yield differentiated(normalized := step("LRN", x := random(1, 1, 2, 4), **attrs))
    yield [normalized, step("LRNGrad", random(1, 1, 2, 4), x, (0, 0), **attrs)]
    for version, (training, layout) in itertools.product(("", "V2", "V3"), ((False, "NHWC"), (True, "NCHW"))):
        x, attrs = random(2, 2, 3, 2), {"is_training": training, "data_format": layout}
        yield differentiated(
            step(f"FusedBatchNorm{version}", x, random(2), random(2), random(2), fractions(2), **attrs)
        )
        reserved = [random(2), fractions(2), *[random(0)] * (version == "V3")]
        yield case(f"FusedBatchNormGrad{version}", random(*x.shape), x, random(2), *reserved, **attrs)


def fusions():
    x, filters, margins = random(1, 3, 4, 2), random(2, 2, 2, 1), [[0, 0], [1, 2], [0, 1], [0, 0]]
    window = {"strides": [1, 2, 2, 1], "padding": "SAME"}
    known = step("EnsureShape", margins, shape=(4, 2))  # TensorFlow cannot build these ops otherwise.
    for mode, corners in ("REFLECT", False), ("SYMMETRIC", True):
        attrs = {"mode": mode, **window}
        yield [known, step("FusedPadConv2D", x, (0, 0), filters, **attrs)]
        yield [
            known,
            step(
                "FusedResizeAndPadConv2D", x, [5, 3], (0, 0), filters, resize_align_corners=corners, **attrs
            ),
        ]
    yield from (
        case("_UnaryOpsComposition", random(4), op_names=names)
        for names in (["Abs", "Sqrt", "Neg"], ["Shape"])
    )
    yield case("Conv", x, filters, **window)
    yield case("Conv", x[None], filters[None], strides=[1] * 5, padding="VALID")
    statistics = random(2), fractions(2), random(2), random(2)
    for scaled in False, True:
        yield case(
            "BatchNormWithGlobalNormalization",
            x,
            *statistics,
            variance_epsilon=0.01,
            scale_after_normalization=scaled,
        )


def formulas():
    yield from (
        case("ApproximateEqual", [1.0, 2.0, NAN, INF], y, tolerance=0.5) for y in ([1.5, 2.6, NAN, INF], 1.0)
    )
    yield case("SparseMatMul", random(3, 2, dtype=BF16), random(3, 2), transpose_a=True, b_is_sparse=True)
    for dtype in F32, I32:
        yield case("Cross", random(2, 3, dtype=dtype), random(2, 3, dtype=dtype))
    yield from (case("EuclideanNorm", random(2, 3, dtype=dtype), [1]) for dtype in (F16, F32, I32, C64))
    for exclusive, reverse in itertools.product((False, True), (False, True)):
        yield case(
            "CumulativeLogsumexp",
            [[-INF, 1.0, 90.0], [0.5, -2.0, 0.0]],
            1,
            exclusive=exclusive,
            reverse=reverse,
        )
    with_nan = [[1.0, NAN, 3.0, NAN, 2.0], [NAN, -INF, NAN, 1.0, NAN], [1.0, INF, NAN, INF, 2.0]]
    yield from (case("CumulativeLogsumexp", with_nan, 1, exclusive=on, reverse=on) for on in (False, True))


def ranking():
    for n, reverse in (0, False), (1, True), (5, False):
        yield case("NthElement", random(2, 5), n, reverse=reverse)
    yield case("IsotonicRegression", random(2, 1, 7))
    yield [step("EnsureShape", random(3, 5), shape=(3, 5)), step("ApproxTopK", (0, 0), k=2)]
    yield case("InTopK", random(3, 4), [0, 3, 1], k=2)


def temporal_classification():
    for merge in False, True:
        yield case("CTCGreedyDecoder", random(7, 3, 3), [7, 0, 5], merge_repeated=merge, blank_index=-merge)
        yield case(
            "CTCBeamSearchDecoder", random(7, 2, 4), [7, 5], beam_width=3, top_paths=2, merge_repeated=merge
        )
        labels = np.array([[0, 0], [0, 1], [0, 2], [1, 0]], I64), [1, 1, 0, 1]
        for lengths in [5, 2], [3, 0], [2, 2]:
            yield case("CTCLoss", random(5, 2, 3), *labels, lengths, ctc_merge_repeated=merge)
    yield case("CTCGreedyDecoder", random(2, 1, 3), [3])
    yield case("CTCBeamSearchDecoder", random(1, 1, 2), [1], beam_width=5, top_paths=3)


def cases():
    for group in recurrent_cells, gradients, fusions, formulas, ranking, temporal_classification:
        yield from group()
    yield from (steps for _, steps in STAND_INS.values())
