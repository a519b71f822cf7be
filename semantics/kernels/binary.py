"""Elementwise ops of two or more operands."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from functools import reduce
from typing import Any

import numpy as np

from tfg_dialect.semantics.errors import require
from tfg_dialect.semantics.geometry.axes import channel_axis
from tfg_dialect.semantics.kernels.float_mode import arithmetic, without_subnormals
from tfg_dialect.semantics.kernels.operands import require_same_shape
from tfg_dialect.semantics.kernels.registry import kernel
from tfg_dialect.semantics.kernels.type_sets import (
    BOOL,
    COMMON,
    COMPLEX,
    FLOATS,
    INDICES,
    INEXACT,
    INTEGERS,
    NUMBERS,
    REALS,
    SIGNED,
    WIDE_FLOATS,
    type_set,
)
from tfg_dialect.semantics.kernels.values import Array, RuntimeValue, TensorList

__all__ = ["add", "multiply", "subtract"]


def _elementwise(ufunc: np.ufunc) -> Callable[[Array, Array], Array]:
    return arithmetic(lambda x, y: ufunc(x, y))


add, subtract, multiply = map(_elementwise, (np.add, np.subtract, np.multiply))

kernel("AddV2", types=NUMBERS, exact=True)(add)
kernel("Add", types=INEXACT | SIGNED | type_set("uint8 string"), exact=True)(add)
kernel("Sub", types=NUMBERS, exact=True)(subtract)
kernel("Mul", types=NUMBERS, exact=True)(multiply)
kernel("Atan2", types=FLOATS)(without_subnormals(_elementwise(np.arctan2)))
kernel("Less", types=REALS, exact=True)(_elementwise(np.less))
kernel("LessEqual", types=REALS, exact=True)(_elementwise(np.less_equal))
kernel("Greater", types=REALS, exact=True)(_elementwise(np.greater))
kernel("GreaterEqual", types=REALS, exact=True)(_elementwise(np.greater_equal))
kernel("LogicalAnd", types=BOOL, exact=True)(_elementwise(np.logical_and))
kernel("LogicalOr", types=BOOL, exact=True)(_elementwise(np.logical_or))
kernel("BitwiseAnd", types=INTEGERS, exact=True)(_elementwise(np.bitwise_and))
kernel("BitwiseOr", types=INTEGERS, exact=True)(_elementwise(np.bitwise_or))
kernel("BitwiseXor", types=INTEGERS, exact=True)(_elementwise(np.bitwise_xor))


# Not exact: which of two zeros wins depends, in TensorFlow, on their place in the tensor.
maximum = kernel("Maximum", types=REALS)(_elementwise(np.maximum))
minimum = kernel("Minimum", types=REALS)(_elementwise(np.minimum))


def _require_divisor(x: Array, y: Array) -> None:
    require(y.dtype not in INTEGERS or not x.size or y.all(), "integer division by zero")


@kernel("Div", types=NUMBERS, exact=True)
@kernel("RealDiv", types=INEXACT, exact=True)
@arithmetic
def divide(x: Array, y: Array) -> Array:
    if x.dtype not in INTEGERS:
        return x / y
    _require_divisor(x, y)
    return (x - np.fmod(x, y)) // y


@kernel("TruncateDiv", types=REALS, exact=True)
def truncate_divide(x: Array, y: Array) -> Array:
    return divide(x, y) if x.dtype in INTEGERS else np.trunc(divide(x, y))


@kernel("FloorDiv", types=REALS, exact=True)
def floor_divide(x: Array, y: Array) -> Array:
    """For floats this floors the rounded quotient, where NumPy floors the true one."""
    _require_divisor(x, y)
    return x // y if x.dtype in INTEGERS else np.floor(divide(x, y))


@kernel("Mod", "TruncateMod", types=INDICES | WIDE_FLOATS, exact=True)
@without_subnormals
def truncate_mod(x: Array, y: Array) -> Array:
    _require_divisor(x, y)
    return np.fmod(x, y)


@kernel("FloorMod", types=REALS, exact=True)
@without_subnormals
@arithmetic
def floor_mod(x: Array, y: Array) -> Array:
    """A zero result has the sign of `x`, where NumPy's has that of `y`."""
    rest = truncate_mod(x, y)
    return np.where((rest != 0) & ((rest < 0) != (y < 0)), rest + y, rest)


@kernel("DivNoNan", types=INEXACT, exact=True)
@arithmetic
def divide_no_nan(x: Array, y: Array) -> Array:
    return np.where(y == 0, 0, x / y)


@kernel("MulNoNan", types=INEXACT, exact=True)
@arithmetic
def multiply_no_nan(x: Array, y: Array) -> Array:
    return np.where(y == 0, 0, x * y)


@kernel("Pow", types=INEXACT | SIGNED)
@without_subnormals
@arithmetic
def power(x: Array, y: Array) -> Array:
    if x.dtype in WIDE_FLOATS and y.size == 1 and y.item() == 0.5:
        # NumPy would take the square root, which differs at -0 and at minus infinity.
        return np.power(np.where(np.isinf(x) | (x == 0), np.abs(x), x), y)
    return np.power(x, y)


@kernel("SquaredDifference", types=INEXACT | INDICES, exact=True)
def squared_difference(x: Array, y: Array) -> Array:
    difference = subtract(x, y)
    return multiply(np.conj(difference) if x.dtype in COMPLEX else difference, difference)


def _shift_count(y: Array) -> Array:
    return np.clip(y, 0, 8 * y.itemsize - 1)


@kernel("LeftShift", types=INTEGERS, exact=True)
def left_shift(x: Array, y: Array) -> Array:
    return x << _shift_count(y)


@kernel("RightShift", types=INTEGERS, exact=True)
def right_shift(x: Array, y: Array) -> Array:
    return x >> _shift_count(y)


@kernel("Equal", types=COMMON, exact=True)
@arithmetic
def equal(x: Array, y: Array, *, incompatible_shape_error: bool = True) -> Array:
    try:
        return np.equal(x, y)
    except ValueError:
        if incompatible_shape_error:
            raise
        return np.array(False)


@kernel("NotEqual", types=COMMON, exact=True)
def not_equal(x: Array, y: Array, *, incompatible_shape_error: bool = True) -> Array:
    return ~equal(x, y, incompatible_shape_error=incompatible_shape_error)


@kernel("AddN", types=NUMBERS, takes_handles=True)
def add_n(*values: Any) -> RuntimeValue:
    return reduce(_add_alike, values)


def _add_alike(x: Any, y: Any) -> Any:
    """Gradients add tensor lists too. An item that is not set counts as zero."""
    if x is None or y is None:
        return y if x is None else x
    if isinstance(x, TensorList):
        return replace(x, items=tuple(_add_alike(a, b) for a, b in zip(x.items, y.items, strict=True)))
    require_same_shape(x, y)
    return add(x, y)


@kernel("BiasAdd", "BiasAddV1", types=NUMBERS, exact=True)
def bias_add(x: Array, bias: Array, *, data_format: str = "NHWC") -> Array:
    axis = channel_axis(data_format, x.ndim)
    require(x.ndim >= 2 and bias.shape == (x.shape[axis],), f"bias {bias.shape} does not fit {x.shape}")
    return add(x, bias.reshape(bias.shape + (1,) * (x.ndim - 1 - axis)))


@kernel("ClipByValue", types=REALS - type_set("uint32 uint64"))
def clip_by_value(x: Array, low: Array, high: Array) -> Array:
    require({low.shape, high.shape} <= {(), x.shape}, "a bound must be a scalar or have the input's shape")
    return maximum(minimum(x, high), low)


@kernel("Select", exact=True)
def select(condition: Array, x: Array, y: Array) -> Array:
    """A vector condition picks whole rows."""
    require_same_shape(x, y)
    require(
        condition.shape in ((), x.shape[:1], x.shape), f"condition {condition.shape} does not fit {x.shape}"
    )
    return np.where(condition.reshape(condition.shape + (1,) * (x.ndim - condition.ndim)), x, y)


@kernel("SelectV2", exact=True)
def select_v2(condition: Array, x: Array, y: Array) -> Array:
    return np.where(condition, x, y)
