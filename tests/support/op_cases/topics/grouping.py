"""Segments, buckets and counts."""

import itertools

import numpy as np
from support.op_cases.steps import (
    F16,
    F32,
    F64,
    I32,
    I64,
    INF,
    LONG,
    NAN,
    case,
    differentiated,
    edges,
    longs,
    random,
    step,
)


def cases():
    yield from segments()
    yield from buckets()
    yield from counts()


def segments():
    for op, dtype in itertools.product(("Sum", "Prod", "Max", "Min"), (F32, F16, I32)):
        x = random(4, 2, dtype=dtype)
        yield case(f"Segment{op}", x, [0, 0, 2, 2])
        yield from (case(f"UnsortedSegment{op}", x, ids, 4) for ids in ([2, -1, 2, 0], [0, 0, 0, 4]))
    yield from (case("SegmentMean", random(4, 2, dtype=dtype), [1, 1, 1, 3]) for dtype in (F32, I32))
    yield from (case("SegmentMax", [-INF, 1], ids) for ids in ([0, 1], [1, 0]))
    yield differentiated(step("UnsortedSegmentSum", random(4, 2), [2, -1, 2, 0], 4))
    yield from (differentiated(step(op, random(4, 2), [0, 0, 0, 2])) for op in ("SegmentSum", "SegmentMean"))
    x, indices, ids = random(4, 2), [3, 0, 3, 1], [0, 0, 0, 2]
    for op in "SparseSegmentSum", "SparseSegmentMean", "SparseSegmentSqrtN":
        yield differentiated(step(op, x, indices, ids))
        yield differentiated(step(f"{op}WithNumSegments", x, indices, ids, 5))
        yield from (case(op, x, *bad) for bad in (([], []), ([4], [0]), ([0, 1], [1, 0])))
        yield case(f"{op}WithNumSegments", x, indices, ids, 2)
        yield from (case(f"{op}Grad{version}", x[:3], indices, ids, 5) for version in ("", "V2"))
    yield case("SparseSegmentSum", random(4, dtype=I32), indices, ids)


def buckets():
    for dtype in F32, F64, I32, I64:
        yield case("Bucketize", edges(dtype), boundaries=[-1.0, 0.0, 0.1, 2.0, 2.0, 2.0**31])
        yield case("HistogramFixedWidth", random(3, 9, dtype=dtype), np.array([-1, 2], dtype), 6)
    yield case("Bucketize", [1.0], boundaries=[2.0, 1.0])
    yield case("HistogramFixedWidth", [1.0], [2.0, 2.0], 3)
    for op in "LowerBound", "UpperBound":
        yield case(op, [[0, 1, 1, 1, 5], [3, 1, 4, 1, 5]], [[1, -1, 9], [1, 4, 2]], out_type=LONG)
        yield case(op, [[-INF, 0.0, 1.0, NAN]], edges(F32)[None])
        yield case(op, random(1, 0), random(1, 2))


def counts():
    values, none = np.array([1, 1, 3, 0, 7, 1], I32), np.zeros(0, F32)
    at = longs([[0, 0], [0, 1], [0, 2], [2, 0], [2, 1], [2, 2]])
    for weights in none, random(6), random(6, dtype=I64):
        yield case("Bincount", values, 5, weights)
        for options in {}, {"binary_output": True}:
            yield case("DenseBincount", values, 5, weights, **options)
            yield case("DenseBincount", values.reshape(2, 3), 5, weights.reshape(2, -1), **options)
            yield case("SparseBincount", at, values, longs([3, 3]), 5, weights, **options)
            yield case("RaggedBincount", longs([0, 2, 2, 6]), values, 5, weights, **options)
        for options in {"binary_output": False, "minlength": 9}, {"binary_output": True, "maxlength": 4}:
            yield case("DenseCountSparseOutput", values, weights, **options)
            yield case("DenseCountSparseOutput", values.reshape(2, 3), weights.reshape(2, -1), **options)
            yield case("SparseCountSparseOutput", at, values, longs([3, 3]), weights, **options)
            yield case("RaggedCountSparseOutput", longs([0, 2, 2, 6]), values, weights, **options)
    yield case("SparseBincount", longs([[0], [2]]), [1, 1], longs([3]), 2, none)
    yield from (case(op, [-1], 2, none) for op in ("Bincount", "DenseBincount"))
    for x in values, [0.0, -0.0, NAN, 1.0, NAN], [b"a", b"", b"a"], none:
        yield case("UniqueWithCounts", x, out_idx=LONG)
    for op, axis in itertools.product(("UniqueV2", "UniqueWithCountsV2"), ([0], [-1], [])):
        yield case(op, [[1, 2, 1], [3, 4, 3], [1, 2, 1]], axis)
    yield from (case("PopulationCount", edges(dtype)) for dtype in (np.int8, I64, np.uint32))
