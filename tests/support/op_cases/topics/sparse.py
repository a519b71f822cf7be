"""Sparse and ragged tensors, sets and crosses."""

import itertools

import numpy as np
from support.op_cases.steps import (
    C64,
    F32,
    FLOAT,
    I32,
    I64,
    LONG,
    STRING,
    Many,
    case,
    longs,
    random,
    step,
    strings,
)

from tfg_dialect.dtypes import DType

AT, OTHER_AT = longs([[0, 1], [0, 3], [2, 0], [2, 1], [2, 2]]), longs([[0, 3], [1, 1], [2, 2]])
SHAPE = longs([4, 4])
WORDS = [b"a", b"b", b"c", b"a", b""]
NOTHING = np.zeros((0, 2), I64), np.zeros(0, F32), SHAPE


def cases():
    yield from layouts()
    yield from arithmetic()
    yield from sets()
    yield from crosses()
    yield from ragged()
    yield from serialized()


def layouts():
    x, shuffled = random(5), AT[[3, 0, 4, 1, 2]]
    for shape in [2, -1, 2], [16], [4, 4], [3, -1], [-1, -1]:
        yield case("SparseReshape", AT, SHAPE, longs(shape))
    yield case("SparseReshape", NOTHING[0], longs([0, 4]), longs([-1, 2]))
    for parts in (AT, x, SHAPE), (shuffled, WORDS, SHAPE), NOTHING:
        default = b"?" if parts[1] is WORDS else 9.0
        yield case("SparseReorder", *parts)
        yield case("SparseFillEmptyRows", *parts, default)
        yield case("RaggedFillEmptyRows", parts[0][:, 0], parts[1], I64(5), default)
        yield from (case("SparseSlice", *parts, longs(start), longs([9, 2])) for start in ([0, 1], [5, 3]))
        yield from (case("SparseSplit", I64(axis), *parts, num_split=3) for axis in (0, -1))
    yield case("SparseFillEmptyRows", AT, x, longs([2, 4]), 0.0)
    for kind, places in itertools.product(("Sparse", "Ragged"), ([3, 0], [5])):
        yield case(f"{kind}FillEmptyRowsGrad", longs(places), x)
    for axis, shape in (0, SHAPE), (-1, SHAPE), (0, longs([4, 5])):
        yield case(
            "SparseConcat", Many([AT, OTHER_AT]), Many([x, random(3)]), Many([SHAPE, shape]), concat_dim=axis
        )


def arithmetic():
    for dtype in F32, I32:
        a, b = (AT, random(5, dtype=dtype), SHAPE), (OTHER_AT, random(3, dtype=dtype), SHAPE)
        yield from (case("SparseAdd", *a, *b, dtype(least)) for least in (0, 3))
        yield from (case(f"SparseSparse{op}", *a, *b) for op in ("Maximum", "Minimum"))
        for op, shape in itertools.product(("Add", "Mul", "Div"), ((4,), (4, 1), (3,))):
            yield case(f"SparseDenseCwise{op}", *a, random(*shape, dtype=dtype) + dtype(11))
        yield from (case("SparseTensorDenseAdd", *a, random(4, width, dtype=dtype)) for width in (4, 3))
        for op, (axes, keep) in itertools.product(
            ("Sum", "Max"), ((1, False), ([-2], True), ([0, 1], False), ([], False))
        ):
            yield from (case(f"SparseReduce{op}{kind}", *a, axes, keep_dims=keep) for kind in ("", "Sparse"))
    yield case("SparseReduceSum", *NOTHING, [0, 1])
    for dtype, left, right in itertools.product((F32, C64), (False, True), (False, True)):
        operands = (
            AT,
            random(5, dtype=dtype),
            longs([3, 4]),
            random(*(3 if left else 4, 2)[:: -1 if right else 1], dtype=dtype),
        )
        yield case("SparseTensorDenseMatMul", *operands, adjoint_a=left, adjoint_b=right)
    yield from (case("SparseSoftmax", at, random(5), SHAPE) for at in (AT, AT[::-1]))


def sets():
    a, b = (AT, [3, 3, 1, 2, -5], SHAPE), (OTHER_AT, [3, 4, 2], SHAPE)
    for operation in "a-b", "b-a", "intersection", "union":
        yield case(
            "DenseToDenseSetOperation",
            random(2, 2, 6, dtype=I32),
            random(2, 2, 5, dtype=I32),
            set_operation=operation,
        )
        yield case(
            "DenseToSparseSetOperation", random(4, 2, dtype=object), AT, WORDS, SHAPE, set_operation=operation
        )
        yield case("SparseToSparseSetOperation", *a, *b, set_operation=operation)
    yield from (case("SetSize", at, *a[1:]) for at in (AT, AT[::-1]))
    for normalize, pair in itertools.product((False, True), ((*a, *b), (*b, *a))):
        yield case("EditDistance", *pair, normalize=normalize)


def crosses():
    sparse = Many([AT, OTHER_AT]), Many([WORDS, longs([7, -1, 2**40])]), Many([SHAPE, SHAPE])
    words, numbers = random(4, 2, dtype=object), random(4, 1, dtype=I64)
    for dtype, count in (STRING, 0), (LONG, 0), (LONG, 100):
        options = {"hashed_output": dtype is LONG, "num_buckets": count, "hash_key": 956888297470}
        yield from (
            case(
                "SparseCross", *sparse, Many([words, numbers]), out_type=dtype, internal_type=inner, **options
            )
            for inner in (STRING, LONG)
        )
        ragged = Many([WORDS]), Many([longs([0, 2, 2, 5, 5])])
        types = {"out_values_type": dtype, "out_row_splits_type": LONG}
        yield case("RaggedCross", *ragged, *sparse, Many([numbers]), input_order="SDRS", **options, **types)
    yield from (case("SparseCrossV2", *sparse, Many([dense]), b"+") for dense in (words, numbers, words[:3]))
    for dense, is_strong in ([words, numbers], False), ([words], True):
        yield case("SparseCrossHashed", *sparse, Many(dense), I64(1000), is_strong, longs([3, -4]))


def ragged():
    outer, inner, x = longs([0, 2, 2, 3]), longs([0, 1, 4, 5]), random(5, 2)
    by_splits = Many([outer, inner]), ["ROW_SPLITS"] * 2
    by_ids = (
        Many([I64(4), longs([0, 0, 2]), longs([0, 1, 1, 1, 2])]),
        ["FIRST_DIM_SIZE", *["VALUE_ROWIDS"] * 2],
    )
    for (partitions, kinds), shape in itertools.product(
        (by_splits, by_ids), (-1, [2, -1, 2, 2], [5, 3, 4, -1], [-1, -1])
    ):
        yield case("RaggedTensorToTensor", longs(shape), x, [8.0, 9.0], partitions, row_partition_types=kinds)
    for values, splits in (WORDS, inner), (strings(), longs([0, 0])):
        yield case(
            "RaggedTensorToTensor",
            longs(-1),
            values,
            b"?",
            Many([splits]),
            row_partition_types=["ROW_SPLITS"],
        )
    for splits, values in ([outer, inner], x), ([inner], WORDS), ([outer], x):
        yield case("RaggedTensorToSparse", Many(splits), values)
    for indices in [2, 0, 0], [[1], [2]], [], [3]:
        yield case("RaggedGather", Many([outer, inner]), x, indices, OUTPUT_RAGGED_RANK=1 + np.ndim(indices))
    for operands in (
        ([0, 5, 2], [4, 0, 2], [1, -2, 3]),
        (0, [3, -1], 1),
        (1, 9, 4),
        (0.0, [1.0, 0.35], 0.1),
        (0, 1, 0),
    ):
        yield case("RaggedRange", *operands)


def serialized():
    outer, inner, x = longs([0, 2, 2, 3]), longs([0, 1, 4, 5]), random(5, 2)
    for splits, is_batch, (depth, rank) in (
        ([outer, inner], True, (1, 2)),
        ([outer, inner], False, (-1, 2)),
        ([inner], True, (-1, 1)),
        ([inner], True, (1, 2)),
    ):
        yield [
            step("RaggedTensorToVariant", Many(splits), x, batched_input=is_batch),
            step(
                "RaggedTensorFromVariant",
                (0, 0),
                input_ragged_rank=depth,
                output_ragged_rank=rank,
                Tvalues=FLOAT,
            ),
        ]
    yield [
        step("RaggedTensorToVariant", Many([outer, inner]), WORDS, batched_input=True),
        step("TensorListFromTensor", (0, 0), []),
        step("TensorListGather", (1, 0), [2, 0], [], element_dtype=DType.VARIANT),
        step("Reshape", (2, 0), [2, 1]),
        step("RaggedTensorFromVariant", (3, 0), input_ragged_rank=1, output_ragged_rank=3, Tvalues=STRING),
    ]
    for write, read in ("Sparse", "Sparse"), ("ManySparse", "Sparse"), ("ManySparse", "ManySparse"):
        yield [step(f"Serialize{write}", AT, x[:, 0], SHAPE), step(f"Deserialize{read}", (0, 0), dtype=FLOAT)]
    for write in "SerializeSparse", "SerializeManySparse":
        yield [
            step(write, AT, WORDS, SHAPE, out_type=DType.VARIANT),
            step("DeserializeSparse", (0, 0), dtype=STRING),
        ]
