"""The stateful random ops have their kernels' distributions, though not their numbers."""

import numpy as np
import pytest
from support.op_cases.judging import is_drawn_alike
from support.op_cases.lowering import calls_in, lowered, run_together

from tfg_dialect.dtypes import DType

SHAPE = np.array([100, 200], np.int32)
FLOATS = DType.BFLOAT16, DType.FLOAT16, DType.FLOAT32, DType.FLOAT64


def two_draws(op, *operands, **attrs):
    (call,) = calls_in([(op, [SHAPE, *operands], attrs)])
    (first,), (second,) = run_together([lowered(call), lowered(call)])
    assert is_drawn_alike(first, call.outputs[0])
    assert (first != second).mean() > 0.8
    return first, second


@pytest.mark.parametrize("dtype", FLOATS, ids=str)
def test_uniform_floats_stay_below_one(dtype):
    samples, _ = two_draws("RandomUniform", dtype=dtype)
    assert 0 <= samples.min() < samples.max() < 1


@pytest.mark.parametrize("dtype", FLOATS, ids=str)
def test_normal_floats_are_finite(dtype):
    assert np.isfinite(two_draws("RandomStandardNormal", dtype=dtype)).all()


@pytest.mark.parametrize("dtype", [np.int32, np.int64])
def test_uniform_integers_fill_their_range(dtype):
    samples, _ = two_draws("RandomUniformInt", np.array(-3, dtype), np.array(9, dtype))
    assert np.unique(samples).tolist() == [*range(-3, 9)]


def test_truncated_normal_floats_stay_within_two_deviations():
    assert 1.99 < np.abs(two_draws("TruncatedNormal", dtype=DType.FLOAT32)).max() < 2


def test_classes_are_drawn_by_their_finite_logits():
    logits = np.array([[-np.inf, 0, 1, np.nan, -1, 0.5, np.inf]], np.float32)
    (call,) = calls_in([("Multinomial", [logits, np.array(20000, np.int32)], {})])
    ((classes,),) = run_together([lowered(call)])
    assert is_drawn_alike(classes, call.outputs[0])
    assert np.unique(classes).tolist() == [1, 2, 4, 5]
