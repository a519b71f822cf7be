"""Random ops that are functions of a seed. They give the numbers of TensorFlow's CPU kernels.

None of them folds, since XLA makes other numbers of the same seed.
"""

from __future__ import annotations

import math
from collections.abc import Callable

import numpy as np

from tfg_dialect.dtypes import DType
from tfg_dialect.ir.tensor import Array
from tfg_dialect.semantics.errors import Unsupported, require
from tfg_dialect.semantics.ops.core.records import define
from tfg_dialect.semantics.ops.kernel_support.attribute_tests import always
from tfg_dialect.semantics.ops.kernel_support.gamma_samples import draw_gamma
from tfg_dialect.semantics.ops.kernel_support.limits import limit_items
from tfg_dialect.semantics.ops.kernel_support.operands import scalar, sizes, vector, zeros
from tfg_dialect.semantics.ops.kernel_support.philox import Philox, draw_classes
from tfg_dialect.semantics.ops.kernel_support.type_sets import FLOATS, INDICES, INTEGERS
from tfg_dialect.semantics.ops.kernel_support.values import Variable
from tfg_dialect.semantics.ops.random_numbers import classes_shape
from tfg_dialect.semantics.ops.shape_support.common_rules import (
    given_by_first_input,
    like_first_input,
    one_scalar,
)
from tfg_dialect.semantics.ops.shape_support.dims import PartialShape
from tfg_dialect.semantics.ops.shape_support.tensor_info import TensorInfo
from tfg_dialect.semantics.ops.variables import store, tensor_in

__all__: list[str] = []

_PHILOX, _ANY_ALGORITHM = 1, 3
_BLOCKS_PER_SKIP = 256


def _require_philox(algorithm: Array) -> None:
    if scalar(algorithm) not in (_PHILOX, _ANY_ALGORITHM):
        raise Unsupported(f"algorithm {algorithm} is not Philox, and only XLA has another")


def _stream(*source: Array) -> Philox:
    """From a seed, or from a key, a counter and an algorithm."""
    if len(source) == 1:
        return Philox.from_seed(source[0])
    key, counter, algorithm = source
    _require_philox(algorithm)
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
    return np.array(_PHILOX, np.int32)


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


def integers_between(shape: Array, *operands: Array) -> Array:
    *source, low, high = operands
    require(
        low.dtype in INTEGERS and scalar(low) < scalar(high), "the range must be of integers, and not empty"
    )
    numbers = _stream(*source).integers(math.prod(sizes(shape)), low.itemsize)
    return ((numbers % (scalar(high) - scalar(low))).astype(low.dtype) + low).reshape(sizes(shape))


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


def gamma(shape: Array, *operands: Array) -> Array:
    """The stream serves all samples of one alpha before those of the next."""
    *source, alpha = operands
    stream, dims = _stream(*source), sizes(shape)
    result = zeros(dims, alpha.dtype)
    if not result.size:
        return result
    require(
        alpha.dtype in FLOATS and alpha.ndim <= len(dims) and dims[len(dims) - alpha.ndim :] == alpha.shape,
        f"shape {dims} does not end in {alpha.shape}",
    )
    if not (np.isfinite(alpha) & (alpha > 0)).all():
        raise Unsupported("the shape of a gamma distribution must be positive and finite")
    samples = draw_gamma(stream, np.repeat(alpha.astype(np.float64), result.size // alpha.size))
    return samples.reshape(alpha.size, -1).T.reshape(dims).astype(alpha.dtype)


define(
    "StatelessRandomGammaV2",
    "StatelessRandomGammaV3",
    kernel=gamma,
    varies_by_runtime=always,
    shape=given_by_first_input,
)


def multinomial(logits: Array, count: Array, seed: Array, *, output_dtype: DType = DType.INT64) -> Array:
    """As on one thread. TensorFlow draws other numbers where it shares the rows among several."""
    stream = Philox.from_seed(seed)
    return draw_classes(logits, count, lambda n: stream.uniform(n, DType.FLOAT64)).astype(output_dtype.numpy)


define(
    "StatelessMultinomial", kernel=multinomial, types=FLOATS, varies_by_runtime=always, shape=classes_shape
)


def shuffle(x: Array, *source: Array) -> Array:
    stream = _stream(*source)
    if x.size <= 1:
        return x
    limit_items(len(x))
    order = list(range(len(x)))
    for i, word in enumerate(stream.words(len(x) - 1).tolist()):
        other = i + word % (len(x) - i)
        order[i], order[other] = order[other], order[i]
    return x[order]


define("StatelessShuffle", kernel=shuffle, exact=True, varies_by_runtime=always, shape=like_first_input)


def read_and_skip(handle: Variable, algorithm: Array, count: Array) -> Array:
    """The variable of a `tf.random.Generator` has the two halves of the counter, and then the key."""
    _require_philox(algorithm)
    old = tensor_in(handle, np.dtype(np.int64))
    require(old.ndim == 1 and old.size >= 3, "the state must be a vector of at least three numbers")
    counter = Philox.of(0, *old[:2].tolist()).counter + scalar(count) * _BLOCKS_PER_SKIP % 2**64
    halves = np.array(divmod(counter % 2**128, 2**64)[::-1], np.uint64)
    store(handle, np.concatenate([halves.view(np.int64), old[2:]]))
    return old[:3]


def read_and_skip_shape(*_: TensorInfo) -> PartialShape:
    return (3,)


define("RngReadAndSkip", kernel=read_and_skip, takes_handles=True, shape=read_and_skip_shape)
