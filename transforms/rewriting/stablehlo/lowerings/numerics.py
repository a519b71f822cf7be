"""What the numeric families share. It lowers no op itself."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from functools import wraps
from typing import Any, TypeVar, cast

import numpy as np

from tfg_dialect.dtypes import DType
from tfg_dialect.semantics.ops.export_support.formulas import Primitives
from tfg_dialect.semantics.ops.geometry.axes import channel_axis
from tfg_dialect.stablehlo import building as hlo
from tfg_dialect.stablehlo.values import Value

__all__ = [
    "PRIMITIVES",
    "along_channels",
    "conjugate",
    "greatest",
    "in_float32",
    "is_nan",
    "least",
    "log_add_exp",
    "sum_over",
    "widened",
    "with_sign_of",
]

_F = TypeVar("_F", bound=Callable[..., Any])

PRIMITIVES = Primitives(
    select=hlo.select,
    clip=lambda x, low, high: hlo.clamp(low, x, high),
    sqrt=hlo.sqrt,
    log=hlo.log,
    sigmoid=hlo.logistic,
    tanh=hlo.tanh,
)


def widened(x: Value) -> Value:
    """TensorFlow computes with 16-bit floats in float32."""
    return hlo.convert(x, DType.FLOAT32) if x.dtype.is_floating and x.dtype.numpy.itemsize < 4 else x


def in_float32(function: _F) -> _F:
    """Runs a lowering on widened inputs, and rounds its results once, to the first input's type."""

    @wraps(function)
    def compute(*inputs: Value, **attrs: Any) -> Value | list[Value]:
        returned = function(*map(widened, inputs), **attrs)
        if isinstance(returned, Value):
            return hlo.convert(returned, inputs[0].dtype)
        return [hlo.convert(value, inputs[0].dtype) for value in returned]

    return cast(_F, compute)


def least(dtype: DType) -> float:
    return np.iinfo(dtype.numpy).min if dtype.is_integer else -math.inf


def greatest(dtype: DType) -> float:
    return np.iinfo(dtype.numpy).max if dtype.is_integer else math.inf


def is_nan(x: Value) -> Value:
    return hlo.not_equal(x, x)


def conjugate(x: Value) -> Value:
    return hlo.complex(hlo.real(x), -hlo.imag(x)) if x.dtype.is_complex else x


def with_sign_of(x: Value, size: Value) -> Value:
    """The value of an odd function at `x`, from its `size`. A zero keeps its sign."""
    return hlo.sign(x) * size


def sum_over(x: Value, axes: Sequence[int]) -> Value:
    return hlo.convert(hlo.reduce(widened(x), axes, hlo.add, 0), x.dtype) if axes else x


def log_add_exp(x: Value, y: Value) -> Value:
    # Two equal infinities have no difference.
    distance = hlo.select(hlo.equal(x, y), 0, hlo.abs(x - y))
    return hlo.maximum(x, y) + hlo.log_plus_one(hlo.exponential(-distance))


def along_channels(vector: Value, image: Value, data_format: str) -> Value:
    """Repeats a `vector`, which has an element for each channel, to the shape of the `image`."""
    return hlo.broadcast_in_dim(vector, image.shape, [channel_axis(data_format, image.rank)])
