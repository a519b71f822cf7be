"""The rules whose work depends on the data, on what the recorded cases lack: ties, repeats and empty tensors."""

import math

import numpy as np
import pytest
from support.op_cases.lowering import Call, calls_in
from support.op_cases.onnx_rules import (
    ALL_FED,
    STATIC,
    compare_rules,
    converted,
    recorded_calls,
    run_together,
)

from tfg_dialect.dtypes import DType
from tfg_dialect.exporters.onnx.values import Scope, building_in


def floats(*shape):
    return np.random.default_rng(0).integers(-4, 5, shape).astype(np.float32)


def ints(values, dtype=np.int64):
    return np.array(values, dtype)


def i32(values):
    return ints(values, np.int32)


def words(*texts):
    return np.array([text.encode() for text in texts], object)


def word(text):
    return words(text).reshape(())


NONE, NO_POINTS = ints([]), np.zeros((0, 2), np.int64)
ODD = np.array([1, np.nan, 0, -0.0, np.nan, 1, np.inf, -3], np.float32)
TEXTS = words("", " a  b\tc\n", ",", "é,,ß,", "\r\v\f", "one")


def ranking():
    for x in floats(3, 40), floats(0, 9), ints([[2**63, 1, 2**64 - 1, 1, 0, 7]], np.uint64):
        for k in 0, 1, 5, x.shape[1]:
            yield "TopKV2", [x, i32(k)], {}
    for count in 0, 3, 70:
        for x in ODD, ODD[:0], ODD.astype(np.float64), i32(2):
            yield "Bucketize", [x], {"boundaries": [*map(float, np.arange(count) // 2 - 4)]}
    for shape in (2, 0), (2, 9), (0, 3):
        for op in "LowerBound", "UpperBound":
            yield op, [np.sort(floats(*shape)), floats(shape[0], 4)], {}
        yield "InTopKV2", [floats(*shape), i32([1, 20][: shape[0]]), i32(4)], {}


def distinct():
    for x in ODD, ODD[:0], NONE, TEXTS, ODD > 0, ODD.astype(np.float16):
        yield "UniqueWithCounts", [x], {}
    for x in np.tile(ODD, (3, 1)), floats(0, 2), floats(3, 0), floats(9, 2, 1) // 4:
        for axis in 0, 1:
            yield "UniqueWithCountsV2", [x, i32([axis])], {}
    for x, y in (ODD, ODD[:3]), (ODD, ODD[:0]), (NONE, NONE), (TEXTS, TEXTS[2:4]):
        yield "ListDiff", [x, y], {}


def scatters():
    for dtype in np.float32, np.float16, np.int8, np.uint64:
        x = np.abs(floats(3, 2, 2)).astype(dtype)
        for points in ints([[1, 0], [2, 1], [1, 0]]), NO_POINTS, ints([2]), np.zeros((2, 0), np.int64):
            updates = np.abs(floats(*points.shape[:-1], *x.shape[points.shape[-1] :]) + 1).astype(dtype)
            for kind in ("Update", "Add", "Sub", "Max") if dtype == np.float32 else ("Sub", "Min"):
                yield f"TensorScatter{kind}", [x, points, updates], {}
    yield (
        "DynamicStitch",
        [[i32([4, 1, 1]), i32(4), i32([])], [floats(3, 2), floats(2) + 9, floats(0, 2)]],
        {},
    )
    yield "DynamicStitch", [[i32([])], [floats(0, 2)]], {}
    for weights in floats(0), floats(2, 3):
        yield "DenseBincount", [i32([[0, 9, 0], [2, 3, 2]]), i32(3), weights], {}
    yield "Bincount", [i32([]), i32(3), floats(0)], {}


def segments():
    for ids in ints([1] * 11 + [3, 4, 4]), NONE:
        x = floats(len(ids), 2)
        for kind in "Sum", "Prod", "Max", "Min":
            yield f"Segment{kind}", [x, ids], {}
            yield f"UnsortedSegment{kind}", [x, 3 - ids, i32(4)], {}
        yield "SegmentMean", [x.astype(np.int32), ids], {}
        yield "SparseSegmentMean", [floats(5, 2), ids[::-1], ids], {}
        yield "SparseSegmentSqrtNWithNumSegments", [floats(5, 2), ids, ids, i32(7)], {}


def sparse():
    for points, shape in (ints([[3, 1], [1, 2], [3, 0]]), [5, 4]), (NO_POINTS, [2, 4]), (NO_POINTS, [0, 4]):
        tensor = points, floats(len(points)), ints(shape)
        yield "SparseFillEmptyRows", [*tensor, floats()], {}
        yield "SparseFillEmptyRows", [points, TEXTS[: len(points)], ints(shape), word("-")], {}
        yield "SparseReorder", [*tensor], {}
        yield "SparseReshape", [points, ints(shape), ints([2, -1, 2])], {}
        yield "SparseToDense", [points, ints(shape), tensor[1], floats()], {"validate_indices": False}
        yield "SparseTensorDenseMatMul", [*tensor, floats(4, 3)], {}
    yield "SparseReshape", [ints([[1, 2]]), ints([2, 2]), ints([2, -1])], {}


def ragged():
    for splits in ints([0, 0, 3, 3, 4, 4]), ints([0, 0]), ints([0]):
        values, rows = floats(splits[-1], 2), np.repeat(np.arange(len(splits) - 1), np.diff(splits))
        for shape in ints(-1), ints([7, 2, -1]), ints([2, -1, 2]):
            kinds = {"row_partition_types": ["FIRST_DIM_SIZE", "VALUE_ROWIDS"]}
            yield "RaggedTensorToTensor", [shape, values, floats(), [ints(len(splits) - 1), rows]], kinds
        yield "RaggedTensorToSparse", [[splits], values], {}
        yield "RaggedRange", [ints(1), splits[1:] * 2, ints(2)], {}
    yield "RaggedRange", [i32([5, 5, 0]), i32([0, 6, 0]), i32(-2)], {}


def strings():
    for x in TEXTS, TEXTS[:1], TEXTS[:0]:
        for separator, limit in ("", -1), (",", -1), (",", 1), (",,", -1), (",", 0):
            yield "StringSplitV2", [x, word(separator)], {"maxsplit": limit}
        yield "StringJoin", [[x, word("é"), x]], {"separator": ", "}
        yield "StaticRegexFullMatch", [x], {"pattern": r".,+\pL,|o.*"}
    for x in ints([-128, 65], np.int8), ints([2**64 - 1], np.uint64), ints([-(2**63), 0]):
        yield "AsString", [x], {}
    yield "StringToNumber", [words(" 12 ", "-9223372036854775808", "+010")], {"out_type": DType.INT64}


def matrices():
    for x in floats(2, 4, 4), floats(0, 2, 2), floats(2, 0, 0):
        wide = x.astype(np.float64)
        yield from (("MatrixDeterminant", [y], {}) for y in (x, wide, wide * 0))
        yield from (("LogMatrixDeterminant", [y], {}) for y in (x, wide, wide * 0))
        yield "MatrixInverse", [wide], {}
        yield "Cholesky", [wide @ wide.mT], {}
        yield "MatrixBandPart", [x, ints(-1), ints(0)], {}
        yield "MatrixDiagPartV3", [x, i32(0), floats()], {}
        yield "MatrixDiagV3", [x, i32(-1), i32(-1), i32(-1), floats()], {}


def others():
    yield "Bitcast", [ints([-1, 5, -(2**63)])], {"type": DType.UINT64}
    yield "Bitcast", [ints([255, 5], np.uint8)], {"type": DType.INT8}
    yield "XlaDynamicUpdateSlice", [floats(3, 4), floats(0, 2), i32([1, 9])], {}
    yield "SparseSoftmaxCrossEntropyWithLogits", [floats(0, 3), NONE], {}
    parameters = floats(5, 8) / 8, floats(2), floats(2), floats(2), floats(8)
    yield "BlockLSTMV2", [ints(0), floats(2, 1, 3), floats(1, 2), floats(1, 2), *parameters], {}
    masked, pooled = np.where(floats(1, 5, 5, 2) < 3, -np.inf, 1).astype(np.float32), floats(1, 3, 3, 2)
    window = {"ksize": [1, 3, 3, 1], "strides": [1, 2, 2, 1], "padding": "SAME"}
    yield "MaxPoolGrad", [masked, pooled, pooled], window


@pytest.mark.parametrize(
    ("cases", "opset"),
    [
        *(
            (cases, 20)
            for cases in (ranking, distinct, scatters, segments, sparse, ragged, strings, matrices, others)
        ),
        (segments, 14),
    ],
)
def test_onnx_runtime_gives_what_the_kernel_gives(cases, opset):
    steps = [*cases()]
    calls = [call for step in steps for call in calls_in([step])]
    assert len(calls) == len(steps)
    faults, _, declined = compare_rules(calls, lambda *_: False, [ALL_FED], opset)
    faults += compare_rules(calls[::5], lambda *_: False, [STATIC], opset)[0]
    assert not faults, "\n".join(faults)
    assert not declined


def test_the_rules_for_strings_decline_or_match_the_recorded_cases():
    calls = recorded_calls({"AsString", "StringToNumber", "StringSplitV2", "RegexFullMatch"})
    faults, compared, _ = compare_rules(calls, lambda *_: False, [ALL_FED])
    assert compared and not faults, "\n".join(faults)


@pytest.mark.parametrize(("dtype", "end", "tolerance"), [(np.float32, 9, 1e-5), (np.float64, 26, 1e-12)])
def test_erfc_keeps_its_relative_accuracy_in_the_tail(dtype, end, tolerance):
    x = np.linspace(-3, end, 999, dtype=dtype)
    expected = np.vectorize(math.erfc)(x.astype(float))
    with building_in(Scope(20)) as scope:
        item = converted(Call("Erfc", [x], {}, [x]), STATIC, scope)
    np.testing.assert_allclose(run_together([item], scope)[0][0], expected, rtol=tolerance)
