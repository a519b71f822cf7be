"""The functions with which rules build ONNX nodes, such as `ox.reshape` and `ox.select`."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import wraps
from typing import Any

import numpy as np

from tfg_dialect.dtypes import DType
from tfg_dialect.exporters.onnx.control_flow import cond, loop
from tfg_dialect.exporters.onnx.movement import (
    broadcast_to,
    channels_first,
    channels_last,
    concatenate,
    move_axis,
    pad,
    pick,
    reshape,
    reverse,
    slice_axis,
    split,
    squeeze,
    stack,
    transpose,
    unsqueeze,
)
from tfg_dialect.exporters.onnx.schemas import schema_of
from tfg_dialect.exporters.onnx.sizes import (
    are_known,
    as_value,
    elements_of,
    from_elements,
    greater_of,
    int64,
    lesser_of,
    product,
    shape_of,
    vector,
)
from tfg_dialect.exporters.onnx.values import (
    Operand,
    Size,
    Value,
    add_node,
    cast,
    constant,
    current_scope,
    op,
)

__all__ = [
    "add_node",
    "any_of",
    "arange",
    "are_known",
    "as_value",
    "broadcast_to",
    "cast",
    "channels_first",
    "channels_last",
    "compress",
    "concatenate",
    "cond",
    "constant",
    "elements_of",
    "equal",
    "from_elements",
    "full",
    "greater_of",
    "in_float32",
    "int64",
    "lesser_of",
    "loop",
    "move_axis",
    "opset",
    "pad",
    "pick",
    "positions",
    "product",
    "reduce",
    "reshape",
    "reverse",
    "select",
    "shape_of",
    "slice_axis",
    "split",
    "squeeze",
    "stack",
    "transpose",
    "unsqueeze",
    "vector",
]

_HALVES = DType.FLOAT16, DType.BFLOAT16
_MAX_STORED_RANGE = 1024


def opset() -> int:
    """The version of ONNX's ops that the file uses."""
    return current_scope().opset


def full(sizes: Sequence[Size], element: Any, dtype: DType) -> Value:
    """A tensor of these `sizes` and this `dtype`, all of whose elements are `element`."""
    return broadcast_to(constant(b"" if dtype == DType.STRING and not element else element, dtype), sizes)


def arange(length: Size, dtype: DType = DType.INT64) -> Value:
    """The numbers from 0 to before `length`, as `dtype`."""
    if isinstance(length, int) and length <= _MAX_STORED_RANGE:
        return constant(np.arange(length), dtype)
    return cast(op.Range(0, as_value(length), 1), dtype)


def equal(x: Value, y: Operand) -> Value:
    """Where `x` equals `y`."""
    return op.Equal(x, y)


def select(condition: Value, x: Operand, y: Operand) -> Value:
    """`x` where the `condition` holds, and else `y`. One of the two must be a `Value`."""
    dtype = next(operand.dtype for operand in (x, y) if isinstance(operand, Value))
    if dtype == DType.UINT64:  # It has no kernel, and no wider type.
        signed = (cast(v if isinstance(v, Value) else constant(v, dtype), DType.INT64) for v in (x, y))
        return cast(op.Where(condition, *signed), dtype)
    return op.Where(condition, x, y)


def reduce(kind: str, x: Value, axes: Sequence[int], *, keep_dims: bool = False) -> Value:
    """Combines the elements of `x` along its `axes`. The `kind` is Sum, Mean, Prod, Max, Min or another of ONNX's."""
    if not axes:
        return x
    op_type, axes = f"Reduce{kind}", sorted({axis % x.rank for axis in axes})
    if "axes" in schema_of(op_type, opset()).attributes:
        return getattr(op, op_type)(x, axes=axes, keepdims=int(keep_dims))
    return getattr(op, op_type)(x, axes, keepdims=int(keep_dims))


def any_of(flags: Value, axes: Sequence[int], *, keep_dims: bool = False) -> Value:
    """Whether any of the `flags` along some `axes` holds."""
    return reduce("Max", cast(flags, DType.INT32), axes, keep_dims=keep_dims) > 0 if axes else flags


def positions(x: Value, axis: int) -> Value:
    """The numbers of the places along an `axis` of `x`, in a shape that broadcasts against it."""
    return unsqueeze(arange(x.size(axis)), *range(1, x.rank - axis % x.rank))


def compress(x: Value, flags: Value) -> Value:
    """The rows of `x` whose `flags` hold."""
    return op.Gather(x, reshape(op.NonZero(flags), [-1]))


def in_float32(rule: Callable[..., Value]) -> Callable[..., Value]:
    """Makes a `rule` of several steps compute 16-bit floats in 32 bits, and round once."""

    @wraps(rule)
    def widened(*inputs: Value, **attrs: Any) -> Value:
        result = rule(*(cast(x, DType.FLOAT32) if x.dtype in _HALVES else x for x in inputs), **attrs)
        is_widened = inputs[0].dtype in _HALVES and result.dtype == DType.FLOAT32
        return cast(result, inputs[0].dtype) if is_widened else result

    return widened
