"""Symbols, partly known values, and the lattice."""

import numpy as np
import pytest

from tfg_dialect.dtypes import DType
from tfg_dialect.semantics.errors import ShapeError
from tfg_dialect.semantics.ops.core.inference import infer
from tfg_dialect.semantics.ops.shape_support.dims import Symbol
from tfg_dialect.semantics.ops.shape_support.lattice import join, merge
from tfg_dialect.semantics.ops.shape_support.tensor_info import TensorInfo

BATCH, OTHER = Symbol(), Symbol()


def rule(op, *inputs, **attrs):
    infos = [x if isinstance(x, TensorInfo) else TensorInfo.of_constant(np.array(x)) for x in inputs]
    return infer(op, infos, {"T": DType.INT32, **attrs})[0]


def test_the_batch_survives_a_flatten():
    x = TensorInfo((BATCH, 4, 6))
    batch = rule("StridedSlice", rule("Shape", x), [0], [1], [1], shrink_axis_mask=1)
    assert rule("Reshape", x, rule("Pack", batch, -1)).shape == (BATCH, 24)


def test_the_parts_of_a_shape_keep_their_sizes():
    sizes = rule("Shape", TensorInfo((BATCH, 4, 6, OTHER)))
    assert rule("SplitV", sizes, [3, -1, 0], 0, num_split=3).elements == (BATCH, 4, 6)
    assert rule("Split", 0, sizes, num_split=2).elements == (BATCH, 4)


def test_products_of_symbols_cancel():
    x = TensorInfo((BATCH, 4, 6))
    rows = rule("Prod", rule("GatherV2", rule("Shape", x), [0, 1], 0), 0, keep_dims=True)
    matrix = rule("Reshape", x, rule("ConcatV2", rows, [6], 0))
    assert rule("Reshape", matrix, [-1, 4, 6]) == x


def test_a_symbol_may_be_the_one_that_broadcasts():
    first, second, third = rule("AddV2", TensorInfo((BATCH, BATCH, BATCH)), TensorInfo((OTHER, 5, 1))).shape
    assert first not in (BATCH, OTHER) and (second, third) == (5, BATCH)


def test_sizes_come_without_evaluating():
    assert rule("Fill", [2**20, 2**20], 1.5).size == 2**40
    assert rule("Range", 0, 2**30, 2).size == 2**29
    assert rule("Range", 0.0, 1.0, 0.25).size == 4
    assert rule("Tile", [1, 2], [2**20]).size == 2**21


def test_channels_first():
    attrs = {"strides": (1, 1, 2, 1), "padding": "SAME", "data_format": "NCHW"}
    assert rule("Conv2D", TensorInfo((BATCH, 3, 9, OTHER)), TensorInfo((3, 3, 3, 8)), **attrs).shape == (
        BATCH,
        8,
        5,
        OTHER,
    )


def test_each_read_of_a_variable_may_have_another_size():
    handle = rule("VarHandleOp", dtype=DType.FLOAT32, shape=(None, 2))
    first, second = rule("ReadVariableOp", handle), rule("ReadVariableOp", handle)
    assert first.static_shape == (None, 2) and first != second


def test_a_contradiction_names_the_op():
    with pytest.raises(ShapeError, match=r"MatMul: sizes \[3, 4\] differ"):
        rule("MatMul", TensorInfo((2, 3)), TensorInfo((4, 5)))


def test_join_keeps_what_is_common_and_reaches_a_fixed_point():
    widened = set()
    carried = join(TensorInfo((BATCH, 1)), TensorInfo((BATCH, 2)), widened)
    assert carried.shape == (BATCH, *widened)
    assert join(carried, TensorInfo((BATCH, OTHER)), widened) == carried
    assert join(carried, TensorInfo((BATCH,))).shape is None
    assert join(TensorInfo.of_elements([1, 2]), TensorInfo.of_elements([1, 3])).elements == (1, None)


def test_merge_keeps_what_either_knows():
    assert merge(TensorInfo((BATCH, OTHER)), TensorInfo((OTHER, 3))).shape == (BATCH, 3)
    with pytest.raises(ShapeError):
        merge(TensorInfo((2,)), TensorInfo((3,)))
