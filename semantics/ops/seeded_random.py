"""Stateless random ops, which take their seed as an input. They return the same numbers as TensorFlow on a CPU.

None of them folds, since XLA makes other numbers of the same seed.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from functools import partial

import numpy as np

from tfg_dialect.dtypes import DType
from tfg_dialect.ir.tensor import Array
from tfg_dialect.semantics.errors import Unsupported, require
from tfg_dialect.semantics.ops.core.records import define
from tfg_dialect.semantics.ops.kernel_support.attribute_tests import always
from tfg_dialect.semantics.ops.kernel_support.gamma_samples import draw_gamma
from tfg_dialect.semantics.ops.kernel_support.operands import scalar, sizes, vector, zeros
from tfg_dialect.semantics.ops.kernel_support.philox import Philox, draw_classes
from tfg_dialect.semantics.ops.kernel_support.poisson_samples import draw_poisson
from tfg_dialect.semantics.ops.kernel_support.type_sets import FLOATS, INDICES, INTEGERS, REALS, require_type
from tfg_dialect.semantics.ops.random_numbers import classes_shape
from tfg_dialect.semantics.ops.shape_support.common_rules import (
    given_by_first_input,
    like_first_input,
    one_scalar,
)
from tfg_dialect.semantics.ops.shape_support.dims import PartialShape
from tfg_dialect.semantics.ops.shape_support.tensor_info import TensorInfo

__all__ = ["PHILOX", "draw_between", "require_philox"]

PHILOX, _ANY_ALGORITHM = 1, 3


def require_philox(algorithm: Array) -> None:
    if scalar(algorithm) not in (PHILOX, _ANY_ALGORITHM):
        raise Unsupported(f"algorithm {algorithm} is not Philox, and only XLA has another")


def _stream(*source: Array) -> Philox:
    """From a seed, or from a key, a counter and an algorithm."""
    if len(source) == 1:
        return Philox.from_seed(source[0])
    key, counter, algorithm = source
    require_philox(algorithm)
    require(
        key.shape == (1,) and len(vector(counter)) >= 2, "it needs a key of one number, and a counter of two"
    )
    return Philox.of(key.item(), *counter[:2].tolist())


def key_and_counter(seed: Array) -> list[Array]:
    stream = Philox.from_seed(seed)
    return [np.array([stream.key], np.uint64), np.array(divmod(stream.counter, 2**64)[::-1], np.uint64)]


def key_and_counter_shape(seed: TensorInfo) -> list[PartialShape]:
    return [(1,), (2,)]


def algorithm() -> Array:
    return np.array(PHILOX, np.int32)


def key_counter_and_algorithm(seed: Array) -> list[Array]:
    return [*key_and_counter(seed), algorithm()]


def key_counter_and_algorithm_shape(seed: TensorInfo) -> list[PartialShape]:
    return [*key_and_counter_shape(seed), ()]


define(
    "StatelessRandomGetKeyCounter",
    kernel=key_and_counter,
    types=INDICES,
    varies_by_runtime=always,
    shape=key_and_counter_shape,
)
define("StatelessRandomGetAlg", kernel=algorithm, varies_by_runtime=always, shape=one_scalar)
define(
    "StatelessRandomGetKeyCounterAlg",
    kernel=key_counter_and_algorithm,
    types=INDICES,
    varies_by_runtime=always,
    shape=key_counter_and_algorithm_shape,
)


def _floats(draw: Callable[[Philox, int, DType], Array]) -> Callable[..., Array]:
    def kernel(shape: Array, *source: Array, dtype: DType = DType.FLOAT32) -> Array:
        return draw(_stream(*source), math.prod(sizes(shape)), dtype).reshape(sizes(shape))

    return kernel


define(
    "StatelessRandomUniform",
    "StatelessRandomUniformV2",
    kernel=_floats(Philox.uniform),
    exact=True,
    varies_by_runtime=always,
    shape=given_by_first_input,
)
define(
    "StatelessRandomNormal",
    "StatelessRandomNormalV2",
    kernel=_floats(Philox.normal),
    varies_by_runtime=always,
    shape=given_by_first_input,
)
define(
    "StatelessTruncatedNormal",
    "StatelessTruncatedNormalV2",
    kernel=_floats(Philox.truncated_normal),
    varies_by_runtime=always,
    shape=given_by_first_input,
)


def any_integers(shape: Array, *source: Array, dtype: DType = DType.UINT64) -> Array:
    numbers = _stream(*source).integers(math.prod(sizes(shape)), np.dtype(dtype.numpy).itemsize)
    return numbers.astype(dtype.numpy).reshape(sizes(shape))


def draw_between(stream: Philox, shape: Array, low: Array, high: Array) -> Array:
    require(
        low.dtype in INTEGERS and scalar(low) < scalar(high), "the range must be of integers, and not empty"
    )
    numbers = stream.integers(math.prod(sizes(shape)), low.itemsize)
    return ((numbers % (scalar(high) - scalar(low))).astype(low.dtype) + low).reshape(sizes(shape))


def integers_between(shape: Array, *operands: Array) -> Array:
    *source, low, high = operands
    return draw_between(_stream(*source), shape, low, high)


define(
    "StatelessRandomUniformFullInt",
    "StatelessRandomUniformFullIntV2",
    kernel=any_integers,
    varies_by_runtime=always,
    shape=given_by_first_input,
)
define(
    "StatelessRandomUniformInt",
    "StatelessRandomUniformIntV2",
    kernel=integers_between,
    varies_by_runtime=always,
    shape=given_by_first_input,
)


def _for_each_parameter(shape: Array, parameters: Array, draw: Callable[[Array], Array]) -> Array:
    """The stream serves all samples of one parameter before those of the next."""
    dims = sizes(shape)
    result = zeros(dims, np.dtype(np.float64))
    if not result.size:
        return result
    require(
        parameters.ndim <= len(dims) and dims[len(dims) - parameters.ndim :] == parameters.shape,
        f"shape {dims} does not end in {parameters.shape}",
    )
    samples = draw(np.repeat(parameters.astype(np.float64), result.size // parameters.size))
    return samples.reshape(parameters.size, -1).T.reshape(dims)


def gamma(shape: Array, *operands: Array) -> Array:
    *source, alpha = operands
    require_type(alpha.dtype, FLOATS)
    if not (np.isfinite(alpha) & (alpha > 0)).all():
        raise Unsupported("the shape of a gamma distribution must be positive and finite")
    return _for_each_parameter(shape, alpha, partial(draw_gamma, _stream(*source))).astype(alpha.dtype)


define(
    "StatelessRandomGammaV2",
    "StatelessRandomGammaV3",
    kernel=gamma,
    varies_by_runtime=always,
    shape=given_by_first_input,
)


def poisson(shape: Array, seed: Array, rate: Array, *, dtype: DType) -> Array:
    require_type(rate.dtype, REALS)
    # TensorFlow draws again if a sample is too large for its type.
    if not (np.abs(rate.astype(float)) < (2**15 if dtype is DType.FLOAT16 else 2**30)).all():
        raise Unsupported("a rate that is huge or NaN is not implemented")
    return _for_each_parameter(shape, rate, partial(draw_poisson, _stream(seed))).astype(dtype.numpy)


define("StatelessRandomPoisson", kernel=poisson, varies_by_runtime=always, shape=given_by_first_input)


def multinomial(logits: Array, count: Array, seed: Array, *, output_dtype: DType = DType.INT64) -> Array:
    """As on one thread. TensorFlow draws other numbers where it shares the rows among several."""
    stream = Philox.from_seed(seed)
    return draw_classes(logits, count, lambda n: stream.uniform(n, DType.FLOAT64)).astype(output_dtype.numpy)


define(
    "StatelessMultinomial", kernel=multinomial, types=FLOATS, varies_by_runtime=always, shape=classes_shape
)


def shuffle(x: Array, *source: Array) -> Array:
    stream = _stream(*source)
    return x if x.size <= 1 else x[stream.permutation(len(x))]


define("StatelessShuffle", kernel=shuffle, exact=True, varies_by_runtime=always, shape=like_first_input)
