"""Gradients of the ops that move data, and the rarer of those ops."""

import itertools

from support.op_cases.steps import (
    F16,
    F32,
    FLOAT,
    I32,
    INT,
    NAN,
    Many,
    case,
    differentiated,
    longs,
    random,
    step,
)


def cases():
    yield from gradients()
    yield from scatters()
    yield from rearranging()
    yield from forwarding()


def gradients():
    x, paddings, at = random(3, 4), [[1, 0], [2, 2]], [[2, 1], [0, 3]]
    for one in (
        step("Slice", x, [1, 1], [2, 2]),
        step("StridedSlice", x, [2, 0, 3], [3, 0, 0], [1, 1, -2], shrink_axis_mask=1, new_axis_mask=2),
        step("Pad", x, paddings),
        step("PadV2", x, longs(paddings), 2.0),
        step("MirrorPad", x, paddings, mode="REFLECT"),
        step("MirrorPad", x, paddings, mode="SYMMETRIC"),
        step("Tile", x, [2, 3]),
        step("MatrixBandPart", x, 0, 1),
        step("Concat", 1, Many([x, random(3, 1)])),
        step("SplitV", x, [1, -1], 1, num_split=2),
        step("Gather", x, [2, 2, 0]),
        step("GatherV2", x, at, -1),
        step("GatherV2", x, [[3, 3], [0, 1], [2, 0]], 1, batch_dims=1),
        step("GatherNd", x, [*at, at[0]]),
        step("ScatterNd", at, random(2), [3, 4]),
        *(
            step(op, x, at, random(2))
            for op in (
                "TensorScatterUpdate",
                "TensorScatterAdd",
                "TensorScatterSub",
                "ScatterNdNonAliasingAdd",
            )
        ),
        step("DynamicPartition", x, [1, 0, 1], num_partitions=2),
        *(
            step(op, Many([[3, 0, 1], 2]), Many([x, random(4)]))
            for op in ("DynamicStitch", "ParallelDynamicStitch")
        ),
        step("ReverseV2", x, [1]),
        step("Reverse", x, [True, False]),
        step("ReverseSequence", x, [2, 4, 0], seq_dim=1),
        step("Roll", x, [1, -5], [0, 1]),
        step("Cumsum", x, 1, exclusive=True),
        step("EnsureShape", x, shape=(None, 4)),
        *(step(op, x, message="x") for op in ("CheckNumerics", "CheckNumericsV2")),
    ):
        yield differentiated(one)


def scatters():
    for op, dtype in itertools.product(("Sub", "Max", "Min"), (F32, I32)):
        x, updates = random(3, 2, dtype=dtype), random(3, 2, dtype=dtype)
        yield from (case(f"TensorScatter{op}", x, at, updates) for at in ([[2], [0], [2]], [[0], [1], [3]]))
    for value in random(2, 2), random(2), 1.0, random(3):
        yield case("TensorStridedSliceUpdate", random(3, 4), [1, 3], [0, 0], [1, -2], value, end_mask=1)
    for mode, paddings in itertools.product(
        ("REFLECT", "SYMMETRIC"), ([[1, 0], [2, 1]], [[2, 0], [0, 0]], [[3, 3], [0, 0]])
    ):
        yield case("MirrorPadGrad", random(4, 6), paddings, mode=mode)


def rearranging():
    for shifts, axes in (2, -1), ([1, 1], [0, 0]), (1, 2), ([1], [0, 1]):
        yield case("Roll", random(3, 4, dtype=object), shifts, axes)
    yield case("Roll", random(0, 2), 1, 0)
    yield from (case("UnravelIndex", numbers, [3, 4, 2]) for numbers in (23, [0, 5, 17], 24, []))
    for x in [1, 2, 3, 4], [[1, 2], [3, 4]], [1, 2, 3]:
        yield case("DataFormatVecPermute", x, src_format="NHWC", dst_format="WCHN")
    yield from (case("ToBool", x) for x in (0.0, NAN, -1, b"", b"a", [0], [], F16(1)))


def forwarding():
    x = random(2, 3)
    for op in (
        "GuaranteeConst",
        "DebugGradientIdentity",
        "DebugIdentityV2",
        "Copy",
        "CopyHost",
        "_EagerConst",
    ):
        yield case(op, x)
    yield from (case(op, x, tensor_name="x:0") for op in ("DebugIdentity", "DebugIdentityV3"))
    yield case("_ListToArray", Many([x, x]), T=FLOAT, N=2)
    yield case("_ArrayToList", Many([x, x]), out_types=[FLOAT, FLOAT])
    yield case("HostConst", value=x, dtype=FLOAT)
    yield case("Print", x, Many([1]), first_n=0)
    yield case("AccumulateNV2", Many([x, random(2, 3)]), shape=(2, 3))
    yield case("Empty", [2, 3], dtype=INT, init=True)
    yield case("FakeParam", dtype=FLOAT, shape=(None, 2))
    yield from (case("DeviceIndex", device_names=names) for names in (["GPU", "CPU"], ["GPU", "TPU"]))
