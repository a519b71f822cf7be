"""Reductions, searches and losses."""

import itertools

import numpy as np
from support.op_cases.steps import (
    F16,
    F32,
    FLOATS,
    I32,
    INF,
    INT,
    NAN,
    TYPES,
    case,
    edges,
    random,
)

from tfg_dialect.dtypes import DType


def cases():
    for op in ["Sum", "Mean", "Prod", "Max", "Min", "All", "Any"]:
        usual = bool if op in ("All", "Any") else F32
        for dtype in [bool] if usual is bool else TYPES:
            yield case(op, random(3, 4, dtype=dtype), 0)
            yield case(op, random(0, 2, dtype=dtype), 0)
            if np.dtype(dtype).kind in "iu":
                yield case(op, edges(dtype), 0)
        for axes, keep in itertools.product(([], [0, -1], 1, [1, 1], [3], [[0], [1]]), (False, True)):
            yield case(op, random(2, 3, 4, dtype=usual), axes, keep_dims=keep)
        if usual is F32:
            yield case(op, [[1.0, NAN], [INF, 2.0], [-INF, -INF]], 1)
    for op in "ArgMax", "ArgMin":
        yield from (case(op, random(4, 5, dtype=dtype), -1) for dtype in TYPES)
        yield from (case(op, random(2, 0), axis, output_type=INT) for axis in (0, 1, 2))
        yield case(op, [[NAN, 1, 2], [1, NAN, 0], [-INF, -INF, -INF], [INF, 1, INF]], 1)
    for op, exclusive, reverse in itertools.product(("Cumsum", "Cumprod"), (False, True), (False, True)):
        for x in random(3, 4), edges(np.int8)[None], random(2, 0), random(3):
            yield case(op, x, 1, exclusive=exclusive, reverse=reverse)
    for ids in [0, 0, 2], [2, -1, 0], [0, 1, 3], [0, 1]:
        yield case("SegmentSum", random(3, 2), ids)
        yield case("UnsortedSegmentSum", random(3, 2), ids, 3)
    for dtype in F16, F32, I32, np.uint8, bool, object:
        yield from (case("TopKV2", random(3, 8, dtype=dtype), k) for k in (0, 1, 3, 8, 9))
        yield case("Where", random(3, 4, dtype=dtype))
        yield case("Unique", np.tile(random(6, dtype=dtype), 2), out_idx=DType.INT64)
        yield case("ListDiff", random(9, dtype=dtype), random(3, dtype=dtype))
    yield from (case("Where", x) for x in (edges(F32), True))
    yield from (case("Unique", x) for x in ([0.0, -0.0, NAN, NAN], random(2, 2), []))
    yield case("InTopKV2", [[1, 2, 2], [3, 2, 1], [NAN, 1, 2], [1, 2, 3]], [1, 2, 2, 5], 1)
    yield from (case("InvertPermutation", x) for x in ([2, 0, 1], [0, 0], [1, 2], []))
    for dtype in [*FLOATS, I32]:
        yield case("L2Loss", random(3, 4, dtype=dtype))
        yield case(
            "SoftmaxCrossEntropyWithLogits", random(3, 4, dtype=dtype), np.abs(random(1, 4, dtype=dtype))
        )
        yield from (case(op, random(2, 3, 4, dtype=dtype)) for op in ("Softmax", "LogSoftmax"))
    for op, x in itertools.product(("Softmax", "LogSoftmax"), (1.0, random(2, 0), [[-INF, 0], [1e3, 1e3]])):
        yield case(op, x)
    yield from (case("SparseSoftmaxCrossEntropyWithLogits", random(2, 3), y) for y in ([0, 2], [0, 3], [1]))
