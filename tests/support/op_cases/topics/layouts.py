"""Ops that make, move and pick elements."""

import itertools

import numpy as np
from support.op_cases.steps import (
    F32,
    F64,
    I32,
    I64,
    INF,
    Many,
    case,
    random,
    step,
)

from tfg_dialect.dtypes import DType


def cases():
    for dtype in F32, I32, object:
        x, scalar = random(2, 3, 4, dtype=dtype), random(dtype=dtype)
        for op in [
            "Identity",
            "Snapshot",
            "StopGradient",
            "PreventGradient",
            "DeepCopy",
            "Shape",
            "Size",
            "Rank",
        ]:
            yield from (case(op, value) for value in (x, scalar))
        yield from (case(op, Many([x, scalar])) for op in ("IdentityN", "ShapeN"))
        yield case("Const", value=x, dtype=DType.from_numpy(dtype))
        yield case("PlaceholderWithDefault", x, shape=(None, 3, 4))
        yield from (case("EnsureShape", x, shape=shape) for shape in ((2, None, 4), (2, 3), (2, 3, 5)))
        yield from (
            case("Reshape", x, s) for s in ([-1], [4, -1], [6, 4], [5, -1], [-1, -1], [-2, 4], [25], 24)
        )
        for axis in 0, -1, 2, 3, -4, 4:
            yield case("ExpandDims", x, axis)
            yield case("Pack", Many([x, x]), axis=axis)
            yield case("Unpack", x, num=4, axis=axis)
            yield case("ConcatV2", Many([x, x[..., :1]]), axis)
            yield case("Concat", axis, Many([x, x]))
            yield case("Split", axis, x, num_split=2)
            yield from (case("SplitV", x, sizes, axis, num_split=2) for sizes in ([1, -1], [4, 0]))
            yield case("ReverseV2", x, [0, axis])
            yield case("GatherV2", x, [[1, 0], [0, 0]], axis)
            yield case("OneHot", [[0, 2], [-1, 3]], 3, scalar, random(dtype=dtype), axis=axis)
        yield case("Pack", Many([scalar, scalar]))
        yield case("Unpack", x[0, 0], num=4)
        yield case("ConcatV2", Many([scalar, scalar]), 0)
        yield from (case("Squeeze", x[:1, :, :1], squeeze_dims=axes) for axes in ([], [-1], [0, 0], [1], [3]))
        yield from (
            case("Transpose", x, order) for order in ([2, 0, 1], [0, 0, 1], [1, 0], [0, 1, 3], [0, -1, 1])
        )
        yield from (case("Tile", x, counts) for counts in ([1, 2, 3], [0, 1, 1], [2], [-1, 1, 1]))
        yield from (case("ReverseSequence", x, n, seq_dim=2) for n in ([4, 2], [0, 5], [1]))
        yield from (case("Fill", dims, scalar) for dims in ([2, 3], [], [0], [-1], 2))
        yield from (case("BroadcastTo", x[:, :1], s) for s in ([2, 2, 5, 4], [2, 0, 4], [3, 1, 4], [4]))
        yield from (case("MatrixBandPart", x, *band) for band in ((0, -1), (-1, 0), (1, 2), (4, 0)))
        for margins in (
            [[0, 1], [2, 0], [1, 3]],
            [[0, 2], [0, 0], [0, 0]],
            [[0, -1], [0, 0], [0, 0]],
            [[1, 1]],
        ):
            yield case("Pad", x, margins)
            yield case("PadV2", x, margins, scalar)
            yield from (case("MirrorPad", x, margins, mode=mode) for mode in ("REFLECT", "SYMMETRIC"))
        for begin, size in (
            ([0, 1, 1], [-1, 2, 1]),
            ([2, 0, 0], [0, 1, 1]),
            ([0, 2, 0], [1, 2, 1]),
            ([-1, 0, 0], [1] * 3),
            ([0], [1]),
        ):
            yield case("Slice", x, begin, size)
        for indices in 1, [1, 0, 1], [], [2], [-1], [[0, 2], [1, 1]], [[[1, 2, 3]]], [[0, 0, 0, 0]]:
            yield from (case(op, x, indices) for op in ("Gather", "GatherNd"))
        yield from (
            case("GatherV2", x, [[0, 2], [1, 1]], a, batch_dims=b)
            for a, b in ((1, 1), (2, 1), (2, -1), (2, 2))
        )
        for indices in [[0, 1], [1, 2]], [[0, 1], [0, 1]], [[2, 0], [0, 0]], [[0], [1]]:
            updates = random(2, 4, dtype=dtype)
            yield case("TensorScatterUpdate", x, indices, updates)
            yield case("SparseToDense", indices, [2, 3], updates[0, :2], scalar)
            if dtype is not object:
                yield case("TensorScatterAdd", x, indices, updates)
                yield case("ScatterNd", indices, updates, [2, 3, 4])
        for op, last in itertools.product(("DynamicStitch", "ParallelDynamicStitch"), (2, -1)):
            yield case(op, Many([[1, 0], last]), Many([x, x[0]]))
        yield from (case("DynamicPartition", x, p, num_partitions=3) for p in ([2, 0], [0, 3], [0]))
    yield from (case("Reshape", random(0, 4, 5), s) for s in ([0, -1], [-1, 10], [0, 3, -1], [7, 0]))
    rng = np.random.RandomState(0)
    for _ in range(300):
        count = rng.randint(0, 5)
        bounds = [rng.randint(-4, 5, count, I32) for _ in range(2)] + [
            rng.choice([1, 1, 1, 1, 2, -1, -2], count).astype(I32)
        ]
        names = "begin_mask", "end_mask", "new_axis_mask", "shrink_axis_mask"
        masks = {name: int(rng.randint(16) & rng.randint(16)) for name in names}
        masks["ellipsis_mask"] = int(rng.choice([0, 0, 0, 1, 2, 4, 3]))
        x = random(2, 3, 4, dtype=[F32, I32][rng.randint(2)])
        yield [
            step("StridedSlice", x, *bounds, **masks),
            step("StridedSliceGrad", [2, 3, 4], *bounds, (0, 0), **masks),
        ]
    yield case("StridedSlice", random(3), [0], [2], [0])
    for dtype, bounds in itertools.product(
        (I32, I64, F32, F64), ((0, 7, 2), (5, -2, -3), (1, 1, 1), (0, 3, 0), (3, 0, 1), (0, 999, 1))
    ):
        yield case("Range", *np.array(bounds, dtype))
    yield from (case("Range", 0.0, limit, 0.1) for limit in (0.3, 0.7, 1.0, INF))
    yield from (case("LinSpace", 1.0, 3.0, count) for count in (0, 1, 7))
    for a, b in (
        ([2, 1, 3], [4, 1]),
        ([1, 2], [1, 2]),
        ([], [1, 2]),
        ([2], [3]),
        ([1], [1, 1]),
        ([0, 1], [1, 5]),
    ):
        yield from (case(op, a, b) for op in ("BroadcastArgs", "BroadcastGradientArgs"))
    yield from (case("ConcatOffset", axis, Many([[2, 3], [2, 5], [2, 1]])) for axis in (0, 1, -1, 2))
    yield case("NoOp")
    yield from (case("Assert", ok, Many([b"why", [1, 2]])) for ok in (True, False, [True]))
    words = random(2, 3, dtype=object)
    yield from (case("StringJoin", Many([words, x]), separator="é") for x in (words, b"\0", words[0]))
    yield from (case("StringLength", [b"a\0", "é€".encode()], unit=unit) for unit in ("BYTE", "UTF8_CHAR"))
    yield case("ShardedFilename", b"base", 3, 12)
