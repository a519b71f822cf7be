"""Random ops. They have TensorFlow's distributions, but not its numbers."""

from __future__ import annotations

import numpy as np

from tfg_dialect.dtypes import DType
from tfg_dialect.ir.tensor import Array
from tfg_dialect.semantics.errors import Unsupported
from tfg_dialect.semantics.ops.core.records import define
from tfg_dialect.semantics.ops.kernel_support.operands import scalar, sizes
from tfg_dialect.semantics.ops.kernel_support.values import SessionState
from tfg_dialect.semantics.ops.shape_support.common_rules import given_by_first_input, like_first_input

__all__: list[str] = []


def _generator(state: SessionState) -> np.random.Generator:
    if state.generator is None:
        raise Unsupported("its result is random")
    return state.generator


def uniform(shape: Array, *, state: SessionState, dtype: DType) -> Array:
    """On a grid that the type holds exactly, also after adding 1, so that nothing rounds up to 1."""
    steps = 2 ** {DType.BFLOAT16: 7, DType.FLOAT16: 10, DType.FLOAT32: 23}.get(dtype, 52)
    return np.asarray(_generator(state).integers(0, steps, sizes(shape)) / steps).astype(dtype.numpy)


define("RandomUniform", kernel=uniform, sized_by_values=True, shape=given_by_first_input)


def uniform_int(shape: Array, low: Array, high: Array, *, state: SessionState) -> Array:
    return np.asarray(_generator(state).integers(scalar(low), scalar(high), sizes(shape))).astype(low.dtype)


define("RandomUniformInt", kernel=uniform_int, sized_by_values=True, shape=given_by_first_input)


def normal(shape: Array, *, state: SessionState, dtype: DType) -> Array:
    return np.asarray(_generator(state).standard_normal(sizes(shape))).astype(dtype.numpy)


define("RandomStandardNormal", kernel=normal, sized_by_values=True, shape=given_by_first_input)


def truncated_normal(shape: Array, *, state: SessionState, dtype: DType) -> Array:
    generator = _generator(state)
    values = np.asarray(generator.standard_normal(sizes(shape)))
    while (outside := np.abs(values) >= 2).any():
        values[outside] = generator.standard_normal(int(outside.sum()))
    return values.astype(dtype.numpy)


define("TruncatedNormal", kernel=truncated_normal, sized_by_values=True, shape=given_by_first_input)
define("RandomShuffle", shape=like_first_input)

define(
    "StatelessRandomUniform",
    "StatelessRandomNormal",
    "StatelessRandomUniformV2",
    "StatelessRandomNormalV2",
    "StatelessTruncatedNormalV2",
    shape=given_by_first_input,
)
