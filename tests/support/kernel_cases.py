"""Seeded inputs for every kernel and shape rule, valid and invalid. TensorFlow supplies the answers."""

import itertools

import ml_dtypes
import numpy as np

from tfg_dialect.dtypes import DType

BF16, F16, F32, F64, C64 = ml_dtypes.bfloat16, np.float16, np.float32, np.float64, np.complex64
I32, I64 = np.int32, np.int64
FLOATS = [F16, BF16, F32, F64]
TYPES = [*FLOATS, np.int8, np.int16, I32, I64, np.uint8, np.uint32, np.uint64, C64, bool, object]
FLOAT, INT = DType.FLOAT32, DType.INT32
INF, NAN = np.inf, np.nan
DECLINE_SUBNORMALS = {"Atan2", "FloorMod", "Mod", "Pow", "Sign", "TruncateMod"}

rng = np.random.default_rng(0)


def tensor(value):
    """Python numbers become 32-bit ones, and an empty list a vector of integers."""
    if isinstance(value, np.ndarray | np.generic):
        return np.asarray(value)
    array = np.array(value)
    if array.dtype.kind == "S":
        return np.array(value, object)
    return array.astype({"f": F32, "i": I32, "b": bool}[array.dtype.kind] if array.size else I32)


class Many(tuple):
    """The operands of a list argument."""


def step(op, *inputs, **attrs):
    """A tuple (step, output) stands for an earlier result."""

    def operand(value):
        if isinstance(value, Many):
            return [operand(item) for item in value]
        return value if isinstance(value, tuple) else tensor(value)

    return op, [operand(value) for value in inputs], attrs


def case(op, *inputs, **attrs):
    return [step(op, *inputs, **attrs)]


def random(*shape, dtype=F32):
    kind = np.dtype(dtype).kind
    if kind == "O":
        return np.array([b"", b"a", b"a\0", b"\xff\xc3\xa9"], object)[rng.integers(0, 4, shape), ...]
    if kind in "iub":
        return np.asarray(rng.integers(-9 * (kind == "i"), 2 if kind == "b" else 10, shape)).astype(dtype)
    return np.asarray(rng.normal(size=shape) + (1j * rng.normal(size=shape) if kind == "c" else 0)).astype(
        dtype
    )


def edges(dtype, op=None):
    kind = np.dtype(dtype).kind
    if kind in "iu":
        limits = np.iinfo(dtype)
        return np.array(
            [1, 2, 7, 100, limits.max, *([-1, -2, -7, limits.min] if kind == "i" else []), 0], dtype
        )
    if kind in "Obc":
        return random(9, dtype=dtype)
    limits = ml_dtypes.finfo(dtype)
    sizes = np.array([0, 0.1, 0.5, 1, 1.5, 2.5, 7, 30, float(limits.tiny) / 4, float(limits.max), INF])
    if op in DECLINE_SUBNORMALS:
        sizes = sizes[(sizes == 0) | (sizes > float(limits.tiny))]
    if op == "Erf" and dtype is F64:
        sizes = sizes[sizes < 1e100]  # Beyond, TensorFlow gives NaN for 1.
    return np.concatenate([sizes, -sizes, [NAN]]).astype(dtype)


def elementwise():
    unary = """Abs Acos Acosh Asin Asinh Atan Atanh Ceil ComplexAbs Conj Cos Cosh Elu Erf Erfc Exp Expm1
        Floor Imag Inv Invert IsFinite IsInf IsNan LeakyRelu Log Log1p LogicalNot Neg OnesLike Real Reciprocal
        Relu Relu6 Rint Round Rsqrt Selu Sigmoid Sign Sin Sinh Softplus Softsign Sqrt Square Tan Tanh
        ZerosLike"""
    for op, dtype in itertools.product(unary.split(), TYPES):
        if op != "LogicalNot" or dtype is bool:
            yield case(op, np.concatenate([edges(dtype, op), random(30, dtype=dtype)]))
    binary = """Add AddV2 Atan2 BitwiseAnd BitwiseOr BitwiseXor Div DivNoNan Equal FloorDiv FloorMod Greater
        GreaterEqual LeftShift Less LessEqual Maximum Minimum Mod Mul MulNoNan NotEqual Pow RealDiv RightShift
        SquaredDifference Sub TruncateDiv TruncateMod"""
    for op in binary.split():
        for dtype in TYPES:
            x = np.concatenate([edges(dtype, op), random(4, dtype=dtype)])
            y = x
            if x.dtype.kind in "iu" and ("Div" in op or "Mod" in op or op == "Pow"):
                y = x[x > 0] if op == "Pow" else x[x != 0]
            yield case(op, *(np.array(grid).ravel() for grid in np.meshgrid(x, y)))
        for dtype in F32, I32:
            for left, right in ((2, 1, 3), (4, 1)), ((), ()), ((0, 2), ()), ((2,), (3,)), ((1, 2), (3, 2)):
                yield case(op, random(*left, dtype=dtype), np.abs(random(*right, dtype=dtype)) + 1)
        yield case(op, [3, 4], [0, -1])
        yield case(op, edges(F32, op), 0.5)
    for op in "LogicalAnd", "LogicalOr":
        yield case(op, [[True], [False]], [True, False])
    for op, right in itertools.product(("Equal", "NotEqual"), (2, 3)):
        yield case(op, random(2), random(right), incompatible_shape_error=False)
    gradients = "Elu Inv Reciprocal Relu Relu6 Rsqrt Selu Sigmoid Softplus Sqrt Tanh"
    for op, dtype in itertools.product(gradients.split(), (F16, F32, F64, I32, C64)):
        yield case(f"{op}Grad", random(3, 9, dtype=dtype) * 4, random(3, 9, dtype=dtype) * 4)
    for op in "ReluGrad", "Relu6Grad":
        yield case(op, edges(F32), edges(F32)[::-1])
        yield case(op, random(2), random(3))
    for source, target in itertools.product(TYPES, TYPES):
        x = edges(source)
        if np.dtype(target).kind in "iu" and source in (*FLOATS, C64):
            x = np.array([0, 0.9, -0.9, 2.5, 100, -7.5 * (np.dtype(target).kind == "i")]).astype(source)
        yield case("Cast", x, DstT=DType.from_numpy(target))
    for target in DType.FLOAT16, DType.BFLOAT16, FLOAT:
        yield case("Cast", np.array([1 + 2**-11 + 2**-40, 1 + 2**-8 + 2**-40, 1e-40, 7e4]), DstT=target)
        yield case("Cast", np.array([2**24 + 2**16 + 1, 2**60 + 2**36 + 1]), DstT=target)
    for target in INT, DType.UINT8, DType.FLOAT64:
        yield from (case("Bitcast", random(3, n), type=target) for n in (2, 3))
    yield case("Complex", random(2, 1), edges(F32))
    for dtype in F16, F32, I32, np.uint32:
        low, high = np.array([1, 5], dtype)
        yield case("ClipByValue", edges(dtype), low, high)
    yield case("ClipByValue", random(3), random(2), 1.0)
    yield from (case("CheckNumerics", x, message="m") for x in (random(3), [INF], [NAN]))
    for op, shape, dtype in itertools.product(
        ("Select", "SelectV2"), ((), (2,), (3,), (2, 3), (1, 3)), (F32, object)
    ):
        yield case(op, random(*shape, dtype=bool), random(2, 3, dtype=dtype), random(2, 3, dtype=dtype))
    for dtype in F16, F32, np.int8:
        yield case("AddN", Many(random(2, 3, dtype=dtype) for _ in range(3)))
    yield case("AddN", Many([random(2), random(1)]))
    for shape, layout in itertools.product(((3,), (2, 3), (2, 3, 4), (2, 4, 5, 3)), ("NHWC", "NCHW")):
        yield case("BiasAdd", random(*shape), random(3), data_format=layout)
        yield case("BiasAddGrad", random(*shape), data_format=layout)
    yield case("BiasAddV1", random(2, 3), random(3))


def reductions():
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


def contractions():
    for op, dtype in itertools.product(("MatMul", "BatchMatMul", "BatchMatMulV2"), TYPES):
        yield case(op, random(2, 3, dtype=dtype), random(3, 4, dtype=dtype))
    pairs = (
        ((3, 3), (3, 2)),
        ((2, 0), (0, 2)),
        ((2, 3, 3), (2, 3, 3)),
        ((2, 1, 3, 3), (4, 3, 3)),
        ((3,), (3, 1)),
    )
    for (left, right), a, b in itertools.product(pairs, (False, True), (False, True)):
        yield case("MatMul", random(*left), random(*right), transpose_a=a, transpose_b=b)
        yield case("BatchMatMul", random(*left), random(*right), adj_x=a, adj_y=b)
        yield case("BatchMatMulV2", random(*left, dtype=C64), random(*right, dtype=C64), adj_x=a, adj_y=b)
    yield case("BatchMatMulV3", edges(np.int8)[None], edges(np.int8)[:, None], Tout=INT)
    for equation, *shapes in (
        ("abc,cde->abde", (2, 3, 4), (4, 2, 3)),
        ("aecd,abcd->acbe", (2, 3, 4, 5), (2, 6, 4, 5)),
        ("...ij,...jk->...ik", (2, 1, 2, 3), (4, 3, 2)),
        ("ii->i", (3, 3)),
        ("ij->", (2, 3)),
        ("i,j->ji", (2,), (3,)),
        ("iij,jk->i", (2, 2, 3), (3, 4)),
        ("ij,jk->ik", (2, 1), (3, 4)),
        ("ij,jk->ik", (2, 0), (0, 4)),
        ("ij->k", (2, 3)),
        ("ij->i", (2,)),
        ("...i->i", (2, 3)),
        ("i,i->", (3,), (3,)),
    ):
        for dtype in F32, I32:
            yield case("Einsum", Many(random(*shape, dtype=dtype) for shape in shapes), equation=equation)
    for activation in [], ["Relu"], ["Relu6"], ["Elu"], ["LeakyRelu"]:
        fused = {"fused_ops": ["BiasAdd", *activation]}
        yield case("_FusedMatMul", random(2, 3), random(3, 4), Many([random(4)]), **fused)
        inputs = random(1, 5, 5, 2), random(3, 3, 2, 4), Many([random(4)]), Many()
        yield case("_FusedConv2D", *inputs, strides=[1] * 4, padding="SAME", num_args=1, **fused)


def images():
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
    for shape in (0, 4, 4, 2), (1, 2, 4, 2), (1, 1, 4, 2), (1, 4, 4, 3), (4, 4, 2):
        yield from (
            case(op, random(*shape), random(3, 3, 2, 2), **valid)
            for op in ("Conv2D", "DepthwiseConv2dNative")
        )
        yield from (case(op, random(*shape), ksize=[1, 3, 3, 1], **valid) for op in ("MaxPool", "AvgPool"))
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


def layouts():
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
    for _ in range(300):
        count = rng.integers(0, 5)
        bounds = [rng.integers(-4, 5, count, I32) for _ in range(2)] + [
            rng.choice([1, 1, 1, 1, 2, -1, -2], count).astype(I32)
        ]
        names = "begin_mask", "end_mask", "new_axis_mask", "shrink_axis_mask"
        masks = {name: int(rng.integers(16) & rng.integers(16)) for name in names}
        masks["ellipsis_mask"] = int(rng.choice([0, 0, 0, 1, 2, 4, 3]))
        x = random(2, 3, 4, dtype=rng.choice([F32, I32]))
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


def shape_arithmetic():
    """Programs that compute a reshape's target from a shape."""
    for batch in 0, 1, 5:
        x = random(batch, 4, 6)
        first = [step("Shape", x), step("StridedSlice", (0, 0), [0], [1], [1], shrink_axis_mask=1)]
        yield [*first, step("Pack", Many([(1, 0), -1])), step("Reshape", x, (2, 0))]
        for op, other in (
            ("Mul", 4),
            ("AddV2", (1, 0)),
            ("Sub", 0),
            ("FloorDiv", 2),
            ("Maximum", 1),
            ("Minimum", 3),
        ):
            yield [
                *first,
                step(op, (1, 0), other),
                step("Pack", Many([(2, 0), -1])),
                step("Reshape", x, (3, 0)),
            ]
        rows = [
            step("Shape", x),
            step("GatherV2", (0, 0), [0, 1], 0),
            step("Prod", (1, 0), 0, keep_dims=True),
        ]
        yield [
            *rows,
            step("ConcatV2", Many([(2, 0), [6]]), 0),
            step("Cast", (3, 0), DstT=DType.INT64),
            step("Reshape", x, (4, 0)),
        ]


def variables():
    x, handle = random(3, 2), (0, 0)
    resource = [step("VarHandleOp", dtype=FLOAT, shape=(3, 2), shared_name="v")]
    read = step("ReadVariableOp", handle, dtype=FLOAT)
    yield [*resource, read]
    yield [*resource, step("VarIsInitializedOp", handle)]
    yield [
        *resource,
        step("AssignVariableOp", handle, x),
        resource[0],
        step("ReadVariableOp", (2, 0), dtype=FLOAT),
    ]
    updates = [
        ("AssignAdd", [x]),
        ("AssignSub", [x]),
        ("AssignAdd", [x[0]]),
        ("ApplyGradientDescent", [0.5, x]),
    ]
    for op in "ScatterUpdate", "ScatterAdd", "ScatterSub":
        updates += [(op, [[2, 0], x[:2]]), (op, [[1, 1], 2.0]), (op, [[3], x[:1]])]
    for op, inputs in updates:
        on_resource = f"{op}VariableOp" if op.startswith("Assign") else f"Resource{op}"
        yield [*resource, step("AssignVariableOp", handle, x), read, step(on_resource, handle, *inputs), read]
        yield [
            step("VariableV2", dtype=FLOAT, shape=(3, 2)),
            step("Assign", handle, x),
            step(op, (1, 0), *inputs),
        ]
    for last in (
        step("VarIsInitializedOp", handle),
        step("VariableShape", handle),
        step("DisableCopyOnRead", handle),
        step("ResourceGather", handle, [[2], [0]], dtype=FLOAT),
        step("ResourceGather", handle, [3], dtype=FLOAT),
        step("ResourceGather", handle, [[1], [0], [1]], dtype=FLOAT, batch_dims=1),
        step("ReadVariableOp", handle, dtype=INT),
        step("AssignVariableOp", handle, x[0], validate_shape=True),
        step("ResourceApplyAdam", handle, handle, handle, *[0.5] * 6, x),
    ):
        yield [*resource, step("AssignVariableOp", handle, x), last]
    for op in "Variable", "VariableV2":
        ref = step(op, dtype=FLOAT, shape=(3, 2))
        yield [ref, step("IsVariableInitialized", handle)]
        yield [ref, step("Neg", handle)]
        yield [ref, step("Assign", handle, x[0])]
        yield [ref, step("Assign", handle, x[0], validate_shape=False)]
        yield [
            ref,
            step("Assign", handle, x),
            step("RefIdentity", handle),
            step("AssignAdd", (2, 0), x),
            step("Neg", handle),
        ]
        yield [
            ref,
            step("Assign", handle, np.abs(x)),
            step("ApplyAdam", handle, handle, handle, *[0.5] * 6, x),
        ]
    table = step("HashTableV2", key_dtype=DType.STRING, value_dtype=INT)
    find = step("LookupTableFindV2", handle, [[b"a", b"z"]], -1)
    yield [table, find]
    for op, keys in itertools.product(
        ("LookupTableImportV2", "InitializeTableV2"), ([b"a", b"b"], [b"a", b"a"])
    ):
        yield [table, step(op, handle, keys, [1, 2]), find, step("LookupTableSizeV2", handle)]


def containers():
    x, items, floats = random(3, 2), (0, 0), {"element_dtype": FLOAT}
    for shape in [2], [-1], -1:
        for start in (
            step("TensorListFromTensor", x, shape),
            step("TensorListReserve", shape, 3, **floats),
            step("EmptyTensorList", shape, 1, **floats),
            step("TensorListScatterV2", x[:2], [2, 0], shape, -1),
        ):
            for change in (
                step("Identity", items),
                step("TensorListPushBack", items, x[0]),
                step("TensorListResize", items, 4),
                step("TensorListSetItem", items, 1, x[0]),
                step("TensorListSetItem", items, 1, random(5)),
                step("TensorListSetItem", items, 4, x[0], resize_if_index_out_of_bounds=True),
                step("TensorListPopBack", items, -1, **floats),
                step("AddN", Many([items, items])),
                step("TensorListScatterIntoExistingList", items, x[:1], [3]),
                step("ZerosLike", items),
            ):
                yield [
                    start,
                    change,
                    step("TensorListLength", (1, 0)),
                    step("TensorListStack", (1, 0), -1, **floats),
                ]
            yield from ([start, step("TensorListGetItem", items, i, -1, **floats)] for i in (1, 3, -1))
            yield [start, step("TensorListGather", items, [2, 1], [2], **floats)]
            yield [start, step("TensorListStack", items, [2], num_elements=3, **floats)]
            yield [start, step("TensorListElementShape", items, shape_type=INT)]
    flow = 0.0
    options = (
        {},
        {"element_shape": (2,)},
        {"dynamic_size": True},
        {"clear_after_read": False},
        {"identical_element_shapes": True},
    )
    for attrs in options:
        start = [
            step("TensorArrayV3", 3, dtype=FLOAT, **attrs),
            step("TensorArrayScatterV3", items, [1, 0], x[:2], flow),
        ]
        for i in 0, 2, 3:
            read, write = (
                step("TensorArrayReadV3", items, i, flow, dtype=FLOAT),
                step("TensorArrayWriteV3", items, i, x[2], flow),
            )
            yield from (
                [*start, *rest]
                for rest in ([read], [read, read], [write, read, step("TensorArraySizeV3", items, flow)])
            )
        yield from (
            [*start, step("TensorArrayGatherV3", items, at, flow, dtype=FLOAT)] for at in ([0, 1], [], [2])
        )
        add = step("TensorArrayWriteV3", (2, 0), 0, x[2], flow)
        gather = step("TensorArrayGatherV3", (2, 0), [0, 1], flow, dtype=FLOAT)
        yield [
            *start,
            step("TensorArrayGradV3", items, flow, source="g"),
            add,
            add,
            gather,
            step("TensorArrayCloseV3", items),
        ]
    push, pop = step("StackPushV2", items, x), step("StackPopV2", items, elem_type=FLOAT)
    for capacity, rest in itertools.product(
        (-1, 1), ([push, push, pop], [pop], [push, step("StackCloseV2", items)])
    ):
        yield [step("StackV2", capacity, elem_type=FLOAT), *rest]


def without_kernels(folder):
    """Ops that have only a shape rule."""
    for op in "RandomUniform", "RandomStandardNormal", "TruncatedNormal":
        yield case(op, [2, 3], dtype=FLOAT)
    yield case("RandomUniformInt", [2, 3], 0, 5)
    yield case("RandomShuffle", random(3, 2))
    yield from (case(f"StatelessRandom{kind}", [2, 3], [1, 2]) for kind in ("Uniform", "Normal"))
    for op in "StatelessRandomUniformV2", "StatelessRandomNormalV2", "StatelessTruncatedNormalV2":
        yield case(op, [2, 3], np.ones(1, np.uint64), np.ones(2, np.uint64), 1)
    yield case("AsString", random(2, 3))
    yield case("PrintV2", b"")
    yield case("StaticRegexFullMatch", [b"a", b"b"], pattern="a")
    yield case("StaticRegexReplace", [b"a", b"b"], pattern="a", rewrite="c")
    yield case("StringToHashBucketFast", [b"a", b"b"], num_buckets=3)
    shard, merged = bytes(folder / "shard"), bytes(folder / "merged")
    yield [
        step("SaveV2", shard, [b"v"], [b""], Many([random(4, 6)])),
        step("MergeV2Checkpoints", [shard], merged, delete_old_dirs=False),
        step("RestoreV2", merged, [b"v"], [b""], dtypes=[FLOAT]),
        step("RestoreV2", merged, [b"v"], [b"4 6 1,2:-"], dtypes=[FLOAT]),
    ]
    signature = {"output_types": [FLOAT], "output_shapes": [(2,)]}
    source = [
        step("TensorSliceDataset", Many([random(3, 2)]), output_shapes=[(2,)]),
        step("IteratorV2", shared_name="i", container="", **signature),
        step("MakeIterator", (0, 0), (1, 0)),
    ]
    yield from ([*source, step(op, (1, 0), **signature)] for op in ("IteratorGetNext", "IteratorGetNextSync"))
    yield case("Placeholder", dtype=FLOAT, shape=(None, 3))


def all_cases(folder):
    """Each case is a list of steps. `folder` takes the checkpoints that some of them write."""
    families = elementwise, reductions, contractions, images, layouts, shape_arithmetic, variables, containers
    with np.errstate(all="ignore"):
        return [*(steps for family in families for steps in family()), *without_kernels(folder)]
