"""Steps without side effects. A step takes a scope, and returns the values that it adds."""

import numpy as np
import tensorflow as tf

from .scope import COMMON_TYPES, ODD_TYPES, Unfit, add_node, ints

UNARY = [
    "Neg", "Neg", "Abs", "Relu", "Relu6", "Tanh", "Floor", "Ceil", "Round", "Sign", "Square", "Sqrt",
    "Reciprocal", "Invert", "LogicalNot", "Conj", "ZerosLike", "OnesLike", "IsNan", "StringLength",
    "AsString",
]  # fmt: skip
BINARY = [
    "AddV2", "AddV2", "Add", "Sub", "Sub", "Mul", "Mul", "RealDiv", "FloorDiv", "FloorMod", "Maximum",
    "Minimum", "SquaredDifference", "Less", "GreaterEqual", "Equal", "NotEqual", "LogicalAnd", "LogicalOr",
    "BitwiseAnd", "BitwiseXor", "DivNoNan", "MulNoNan",
]  # fmt: skip
NEUTRAL = [("AddV2", 0), ("Add", 0), ("AddV2", -0.0), ("Sub", 0), ("Mul", 1), ("Mul", 0), ("Mul", -1)]
NEUTRAL += [("RealDiv", 1), ("Div", 1), ("FloorDiv", 1), ("Pow", 1), ("Maximum", 0), ("LogicalAnd", 1)]
EQUAL_SIZES = ["TanhGrad", "SigmoidGrad", "SqrtGrad", "RsqrtGrad", "ReciprocalGrad", "ReluGrad", "Relu6Grad"]
FORWARDING = ["Identity", "Identity", "StopGradient", "PreventGradient", "Snapshot", "DeepCopy"]
NARROW_TYPES = [tf.dtypes.experimental.int4, tf.dtypes.experimental.uint4, tf.dtypes.experimental.float8_e5m2]


def _first_that_fits(scope, names, build):
    for name in scope.rng.sample(names, 4):
        try:
            return build(name)
        except Unfit:
            continue
    raise Unfit


def _broadcastable(scope, shape):
    shape = tuple(size if scope.chance(0.7) else 1 for size in shape[scope.rng.randint(0, len(shape)) :])
    return scope.rng.choice([shape, shape, (), (1, *shape), (2, *shape)])


def arithmetic(scope):
    x = scope.pick()
    names, operands = UNARY, [x]
    if scope.chance(0.6):
        y = scope.like(x) if scope.chance(0.7) else scope.array(x.dtype, _broadcastable(scope, x.shape))
        names, operands = BINARY, scope.rng.sample([x, y], 2)
    result = _first_that_fits(scope, names, lambda name: scope.op(name, *operands))
    scope.program.offer_feed(scope, result)
    name = result.tensor.op.type
    if names is UNARY and result.dtype == x.dtype and scope.chance(0.5):
        return [scope.op(name, result)]
    if scope.chance(0.2):  # The same again, or nearly.
        return [result, scope.op(name, *scope.rng.sample(operands, len(operands)))]
    return [result]


def neutral(scope):
    x, (name, number) = scope.pick(lambda v: v.dtype != tf.string), scope.rng.choice(NEUTRAL)
    shape = x.shape if scope.chance(0.3) else _broadcastable(scope, x.shape)
    operand = np.full(shape, number).astype(x.dtype.as_numpy_dtype)
    if scope.chance(0.15):
        operand = scope.op("OnesLike" if number else "ZerosLike", scope.like(x))
    return [scope.op(name, *([operand, x] if scope.chance(0.3) else [x, operand]))]


def casts(scope):
    x = value = scope.pick()
    for _ in range(scope.rng.randint(1, 3)):
        dtype = scope.rng.choice(scope.rng.choice([COMMON_TYPES, ODD_TYPES[:-1], NARROW_TYPES]))
        try:
            value = scope.op("Cast", value, DstT=dtype, Truncate=scope.chance(0.1))
        except Unfit:
            continue
    if value.dtype in NARROW_TYPES or scope.chance(0.5):
        value = scope.op("Cast", value, DstT=x.dtype if scope.chance(0.7) else tf.int32)
    return [value]


def _shape_of_size(scope, size):
    sizes = []
    for _ in range(scope.rng.randrange(3)):
        sizes.append(scope.rng.choice([n for n in (1, 2, 3, 4) if size % n == 0]))
        size //= sizes[-1]
    return scope.rng.sample([*sizes, size], len(sizes) + 1)


def _size(scope, value, axis):
    return scope.op(
        "StridedSlice", scope.op("Shape", value), *ints([[axis], [axis + 1], [1]]), shrink_axis_mask=1
    )


def _reshaped(scope, x):
    sizes = _shape_of_size(scope, x.size)
    if x.shape and scope.chance(0.5):  # As a Flatten does: it keeps one size and works out another.
        axis = scope.rng.randrange(len(x.shape))
        sizes = [_size(scope, x, axis), *scope.rng.choice([[], [], [ints(1)], [ints(x.shape[-1])]]), ints(-1)]
        return scope.op("Reshape", x, scope.op("Pack", sizes if scope.chance(0.7) else sizes[::-1]))
    if scope.chance(0.3):
        return scope.op("Reshape", x, scope.op("Shape", scope.pick(lambda v: v.size == x.size)))
    if scope.chance(0.5):
        sizes[scope.rng.randrange(len(sizes))] = -1
    return scope.op("Reshape", x, ints(sizes, scope.rng.choice([np.int32, np.int64])))


def _rearranged(scope, x):
    rng, rank = scope.rng, len(x.shape)
    axis, order = rng.randint(-rank, max(rank - 1, 0)), ints(rng.sample(range(rank), rank))
    return rng.choice(
        [
            lambda: _reshaped(scope, x),
            lambda: _reshaped(scope, x),
            lambda: _reshaped(scope, x),
            lambda: scope.op("Transpose", x, order),
            lambda: scope.op(rng.choice(["Transpose", "ConjugateTranspose"]), x, order),
            lambda: scope.op("ExpandDims", x, ints(axis)),
            lambda: scope.op("Squeeze", x, axis=rng.choice([[], [axis]])),
            lambda: scope.op("ReverseV2", x, ints([axis])),
        ]
    )()


def layout(scope):
    value = _rearranged(scope, scope.pick())
    for _ in range(scope.rng.randrange(3)):
        try:
            value = _rearranged(scope, value)
        except Unfit:
            break
    return [value]


def parts(scope):
    rng, x = scope.rng, scope.pick(lambda v: v.shape and v.size <= 24)
    rank = len(x.shape)
    axis, small = rng.randrange(-rank, rank), ints(rng.choices([0, 0, 1], k=rank))
    masks = {f"{name}_mask": rng.choice([0, 0, 1]) for name in ("begin", "end", "shrink_axis", "new_axis")}
    bounds = ints([[rng.randint(-2, 1)], [rng.randint(-1, 3)], [rng.choice([1, 1, 2, -1])]])
    result = rng.choice(
        [
            lambda: scope.op("ConcatV2", [x, scope.like(x)], ints(axis)),
            lambda: scope.op("Pack", [x, scope.like(x)][: rng.randint(1, 2)], axis=axis),
            lambda: scope.op("Unpack", x, num=x.shape[axis] or 1, axis=axis),
            lambda: scope.op("Split", ints(axis), x, num_split=rng.randint(1, 2)),
            lambda: scope.op("Slice", x, small, ints([-1] * rank)),
            lambda: scope.op("StridedSlice", x, *bounds, **masks),
            lambda: scope.op("GatherV2", x, ints(rng.choice([0, [0, 0], [1], []])), ints(axis)),
            lambda: scope.op("Tile", x, small + 1),
            lambda: scope.op("Pad", x, np.stack([small, small[::-1]], axis=1)),
            lambda: scope.op("BroadcastTo", x, ints([rng.randrange(3), *x.shape])),
            lambda: scope.op(rng.choice(["Select", "SelectV2"]), predicate(scope), x, scope.like(x)),
            lambda: scope.op("TopKV2", x, ints(rng.randint(1, 3)), sorted=scope.chance(0.5)),
            lambda: scope.op(
                "AddN", [x, scope.like(x)]
            ),  # With more inputs, the order of the sum is not fixed.
        ]
    )()
    return rng.sample(result, min(len(result), 2)) if isinstance(result, list) else [result]


def reduction(scope):
    x = scope.pick()
    axes = ints([axis for axis in range(len(x.shape)) if scope.chance(0.6)])
    if scope.chance(0.2):
        return [scope.op(scope.rng.choice(["ArgMax", "ArgMin", "Cumsum"]), x, ints(0))]
    names, keep = ["Sum", "Sum", "Prod", "Max", "Min", "Mean", "Any", "All"], scope.chance(0.4)
    return [_first_that_fits(scope, names, lambda name: scope.op(name, x, axes, keep_dims=keep))]


def product(scope):
    x = scope.pick(lambda v: len(v.shape) == 2)
    return [scope.op("MatMul", x, scope.like(x), **{scope.rng.choice(["transpose_a", "transpose_b"]): True})]


def equal_sizes(scope):
    """These kernels compare at most the sizes of their inputs, though shape inference merges their shapes."""
    x = scope.pick(lambda v: v.dtype.is_floating)
    other = scope.op("Reshape", scope.like(x), scope.program.hidden(ints(_shape_of_size(scope, x.size))))
    result = scope.op(scope.rng.choice(EQUAL_SIZES), *scope.rng.sample([x, other], 2))
    # Which input's shape the result has may depend on which buffer is free, so only its size is determined.
    flat = scope.op("Reshape", result, ints([-1]))
    return [flat, scope.measured(other.tensor), scope.measured(x.tensor)]


def sizes(scope):
    rng = scope.rng

    def term(depth):
        if depth == 0:
            x = scope.pick()
            if x.shape and scope.chance(0.7):
                return _size(scope, x, rng.randrange(len(x.shape)))
            return scope.op(rng.choice(["Size", "Size", "Rank"]), x)
        if scope.chance(0.15):
            narrow = scope.op(
                "Cast", term(depth - 1), DstT=rng.choice([tf.int8, tf.uint8, tf.int64, tf.half])
            )
            return scope.op("Cast", narrow, DstT=tf.int32)
        name = rng.choice(["Mul", "Mul", "AddV2", "Sub", "FloorDiv", "FloorMod", "Maximum", "Minimum"])
        divides = name.startswith("Floor")
        other = term(0) if scope.chance(0.25) and not divides else ints(rng.choice(numbers))
        return scope.op(name, term(depth - 1), other)

    numbers = rng.choice([[1, 2, 3, -2], [2, 100], [2**16], [2**30], [2**31 - 1, 2]])
    number = term(rng.randint(0, 3))
    bounded = scope.op("FloorMod", number, ints(4))
    return [
        rng.choice(
            [
                lambda: number,
                lambda: scope.op(rng.choice(["Equal", "Greater", "GreaterEqual"]), number, ints(0)),
                lambda: scope.op("Equal", number, term(0)),
                lambda: scope.measured(add_node("Range", 0, bounded.tensor, 1)),
                lambda: scope.measured(add_node("Fill", add_node("Pack", [bounded.tensor, 2]), 1.5)),
                lambda: scope.op(
                    "Fill", scope.op("Shape", scope.pick()), scope.array(scope.program.dtype, ())
                ),
                lambda: scope.op("ShapeN", [scope.pick()] * 2, out_type=tf.int64)[1],
            ]
        )()
    ]


def varying_shape(scope):
    flat = scope.op("Reshape", scope.pick(lambda v: v.dtype in COMMON_TYPES), ints([-1])).tensor
    return [scope.measured(add_node("Where", flat) if scope.chance(0.5) else add_node("Unique", flat)[0])]


def copies(scope):
    x, other = scope.pick(), scope.pick()
    waits = scope.some_ops()
    with tf.control_dependencies([tf.group(*waits)] if waits and scope.chance(0.4) else waits):
        if scope.chance(0.2):
            return scope.op("IdentityN", [x, other])
        if scope.chance(0.2):
            return [scope.constant(scope.array(x.dtype, x.shape))]
        return [scope.op(scope.rng.choice(FORWARDING), x)]


def predicate(scope):
    if scope.chance(0.25):
        return scope.constant(np.array(scope.chance(0.5)))
    if scope.chance(0.5):
        return scope.program.flag
    try:
        x = scope.pick(lambda v: v.dtype in COMMON_TYPES)
        return scope.op("Greater", scope.op("Sum", x, ints(range(len(x.shape)))), scope.array(x.dtype, ()))
    except Unfit:
        return scope.program.flag
