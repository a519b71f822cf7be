"""Stateful random ops. They sample the same distributions as TensorFlow, but not the same numbers."""

from __future__ import annotations

import numpy as np

from tfg_dialect.dtypes import DType
from tfg_dialect.ir.tensor import Array
from tfg_dialect.semantics.errors import Unsupported, require
from tfg_dialect.semantics.ops.core.records import define
from tfg_dialect.semantics.ops.kernel_support.libraries import library
from tfg_dialect.semantics.ops.kernel_support.operands import scalar, sizes
from tfg_dialect.semantics.ops.kernel_support.philox import draw_classes
from tfg_dialect.semantics.ops.kernel_support.type_sets import FLOATS
from tfg_dialect.semantics.ops.kernel_support.values import SessionState
from tfg_dialect.semantics.ops.shape_support.common_rules import given_by_first_input, like_first_input
from tfg_dialect.semantics.ops.shape_support.dims import SymbolicShape
from tfg_dialect.semantics.ops.shape_support.tensor_info import TensorInfo

__all__ = ["classes_shape", "generator_of"]


def generator_of(state: SessionState) -> np.random.Generator:
    if state.generator is None:
        raise Unsupported("its result is random")
    return state.generator


def uniform(shape: Array, *, state: SessionState, dtype: DType) -> Array:
    """On a grid that the type holds exactly, also after adding 1, so that nothing rounds up to 1."""
    steps = 2 ** {DType.BFLOAT16: 7, DType.FLOAT16: 10, DType.FLOAT32: 23}.get(dtype, 52)
    return np.asarray(generator_of(state).integers(0, steps, sizes(shape)) / steps).astype(dtype.numpy)


define("RandomUniform", kernel=uniform, sized_by_values=True, shape=given_by_first_input)


def uniform_int(shape: Array, low: Array, high: Array, *, state: SessionState) -> Array:
    return np.asarray(generator_of(state).integers(scalar(low), scalar(high), sizes(shape))).astype(low.dtype)


define("RandomUniformInt", kernel=uniform_int, sized_by_values=True, shape=given_by_first_input)


def normal(shape: Array, *, state: SessionState, dtype: DType) -> Array:
    return np.asarray(generator_of(state).standard_normal(sizes(shape))).astype(dtype.numpy)


define("RandomStandardNormal", kernel=normal, sized_by_values=True, shape=given_by_first_input)


def truncated_normal(shape: Array, *, state: SessionState, dtype: DType) -> Array:
    generator = generator_of(state)
    values = np.asarray(generator.standard_normal(sizes(shape)))
    while (outside := np.abs(values) >= 2).any():
        values[outside] = generator.standard_normal(int(outside.sum()))
    return values.astype(dtype.numpy)


define("TruncatedNormal", kernel=truncated_normal, sized_by_values=True, shape=given_by_first_input)


def bounded_normal(shape: Array, *parameters: Array, state: SessionState, dtype: DType) -> Array:
    """The means, deviations, lower and upper bounds each have one number, or one for each row of the result."""
    dims = sizes(shape)
    require(
        dims and all(x.ndim <= 1 and x.size in (1, dims[0]) for x in parameters),
        "a parameter must have one number, or one for each row",
    )
    mean, deviation, low, high = (x.astype(float).reshape(-1, *[1] * (len(dims) - 1)) for x in parameters)
    require(
        ((deviation > 0) & (low < high) & (np.isfinite(low) | np.isfinite(high))).all(),
        "it needs a positive standard deviation, and ordered bounds of which at least one is finite",
    )
    bounds = (low - mean) / deviation, (high - mean) / deviation
    samples = library("scipy.stats").truncnorm.ppf(generator_of(state).random(dims), *bounds)
    return np.clip(mean + samples * deviation, low, high).astype(dtype.numpy)


define(
    "ParameterizedTruncatedNormal", kernel=bounded_normal, sized_by_values=True, shape=given_by_first_input
)


def shuffle(x: Array, *, state: SessionState) -> Array:
    return x[generator_of(state).permutation(len(x))] if x.ndim else x


define("RandomShuffle", kernel=shuffle, shape=like_first_input)


def multinomial(
    logits: Array, count: Array, *, state: SessionState, output_dtype: DType = DType.INT64
) -> Array:
    return draw_classes(logits, count, generator_of(state).random).astype(output_dtype.numpy)


def classes_shape(logits: TensorInfo, count: TensorInfo, *_: TensorInfo) -> SymbolicShape:
    return logits.dims(2)[0], count.as_size()


define("Multinomial", kernel=multinomial, types=FLOATS, shape=classes_shape)


def gamma(shape: Array, alpha: Array, *, state: SessionState) -> Array:
    if not (alpha > 0).all():
        raise Unsupported("the shape of a gamma distribution must be positive")
    return np.asarray(generator_of(state).gamma(alpha.astype(float), size=sizes(shape) + alpha.shape)).astype(
        alpha.dtype
    )


def poisson(shape: Array, rate: Array, *, state: SessionState, dtype: DType = DType.INT64) -> Array:
    if not ((rate >= 0) & (rate.astype(float) < 2**30)).all():
        raise Unsupported("a rate that is negative, huge or NaN is not implemented")
    return np.asarray(generator_of(state).poisson(rate.astype(float), sizes(shape) + rate.shape)).astype(
        dtype.numpy
    )


def samples_shape(shape: TensorInfo, parameters: TensorInfo) -> SymbolicShape:
    leading = shape.as_shape()
    return None if leading is None or parameters.shape is None else leading + parameters.shape


define("RandomGamma", kernel=gamma, sized_by_values=True, shape=samples_shape)
define("RandomPoissonV2", kernel=poisson, sized_by_values=True, shape=samples_shape)
