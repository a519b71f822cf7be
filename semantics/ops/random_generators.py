"""The ops of `tf.random.Generator`. Its state variable holds the two halves of the Philox counter, then the key."""

from __future__ import annotations

import math
from collections.abc import Callable

import numpy as np

from tfg_dialect.dtypes import DType
from tfg_dialect.ir.tensor import Array
from tfg_dialect.semantics.errors import require
from tfg_dialect.semantics.ops.core.records import define
from tfg_dialect.semantics.ops.kernel_support.operands import scalar, sizes
from tfg_dialect.semantics.ops.kernel_support.philox import Philox
from tfg_dialect.semantics.ops.kernel_support.type_sets import INTEGERS, require_type
from tfg_dialect.semantics.ops.kernel_support.values import Variable
from tfg_dialect.semantics.ops.seeded_random import draw_between, require_philox
from tfg_dialect.semantics.ops.shape_support.common_rules import no_outputs
from tfg_dialect.semantics.ops.shape_support.dims import PartialShape, SymbolicShape
from tfg_dialect.semantics.ops.shape_support.tensor_info import TensorInfo
from tfg_dialect.semantics.ops.variables import store, tensor_in

__all__ = ["BLOCKS_PER_SAMPLE"]

BLOCKS_PER_SAMPLE = 256


def _reserve(handle: Variable, algorithm: Array, count: int) -> Philox:
    """The generator's stream. Its state moves on by `count` samples."""
    require_philox(algorithm)
    old = tensor_in(handle, np.dtype(np.int64))
    require(old.ndim == 1 and old.size >= 3, "the state must be a vector of at least three numbers")
    low, high, key = old[:3].tolist()
    stream = Philox.of(key, low, high)
    counter = stream.skip(count * BLOCKS_PER_SAMPLE % 2**64).counter
    halves = np.array(divmod(counter, 2**64)[::-1], np.uint64)
    store(handle, np.concatenate([halves.view(np.int64), old[2:]]))
    return stream


def skip(handle: Variable, algorithm: Array, count: Array) -> None:
    _reserve(handle, algorithm, scalar(count))


define("RngSkip", kernel=skip, takes_handles=True, shape=no_outputs)


def read_and_skip(handle: Variable, algorithm: Array, count: Array) -> Array:
    old = tensor_in(handle)
    skip(handle, algorithm, count)
    return old[:3]


def read_and_skip_shape(*_: TensorInfo) -> PartialShape:
    return (3,)


define("RngReadAndSkip", kernel=read_and_skip, takes_handles=True, shape=read_and_skip_shape)


def _sampler(draw: Callable[[Philox, int, DType], Array]) -> Callable[..., Array]:
    def kernel(handle: Variable, algorithm: Array, shape: Array, *, dtype: DType) -> Array:
        count = math.prod(sizes(shape))
        return draw(_reserve(handle, algorithm, count), count, dtype).reshape(sizes(shape))

    return kernel


def _any_integers(stream: Philox, count: int, dtype: DType) -> Array:
    require_type(np.dtype(dtype.numpy), INTEGERS)
    return stream.integers(count, np.dtype(dtype.numpy).itemsize).astype(dtype.numpy)


def integers_between(handle: Variable, algorithm: Array, shape: Array, low: Array, high: Array) -> Array:
    return draw_between(_reserve(handle, algorithm, math.prod(sizes(shape))), shape, low, high)


def samples_shape(
    handle: TensorInfo, algorithm: TensorInfo, shape: TensorInfo, *_: TensorInfo
) -> SymbolicShape:
    return shape.as_shape()


define(
    "StatefulUniform", kernel=_sampler(Philox.uniform), exact=True, takes_handles=True, shape=samples_shape
)
define("StatefulStandardNormalV2", kernel=_sampler(Philox.normal), takes_handles=True, shape=samples_shape)
define(
    "StatefulTruncatedNormal",
    kernel=_sampler(Philox.truncated_normal),
    takes_handles=True,
    shape=samples_shape,
)
define("StatefulUniformFullInt", kernel=_sampler(_any_integers), takes_handles=True, shape=samples_shape)
define("StatefulUniformInt", kernel=integers_between, takes_handles=True, shape=samples_shape)
