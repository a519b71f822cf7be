"""Ops that return a tensor's shape, size or rank, and ops that compute with shapes."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from tfg_dialect.dtypes import DType
from tfg_dialect.ir.tensor import Array
from tfg_dialect.semantics.errors import Unsupported, require
from tfg_dialect.semantics.ops.core.builders import no_gradient
from tfg_dialect.semantics.ops.core.records import define
from tfg_dialect.semantics.ops.geometry.axes import positive_axis
from tfg_dialect.semantics.ops.kernel_support.float_mode import widen
from tfg_dialect.semantics.ops.kernel_support.operands import scalar, vector
from tfg_dialect.semantics.ops.kernel_support.type_sets import INDICES, type_set
from tfg_dialect.semantics.ops.kernel_support.values import RuntimeValue
from tfg_dialect.semantics.ops.shape_support.common_rules import (
    like_first_input,
    one_scalar,
    shapes_as_values,
)
from tfg_dialect.semantics.ops.shape_support.dims import (
    PartialShape,
    Symbol,
    SymbolicShape,
    broadcast,
    merge_shapes,
    product,
)
from tfg_dialect.semantics.ops.shape_support.elements import held_by
from tfg_dialect.semantics.ops.shape_support.tensor_info import TensorInfo
from tfg_dialect.semantics.ops.smt_support.conditions import as_scalar
from tfg_dialect.semantics.ops.smt_support.scalars import constant
from tfg_dialect.semantics.ops.smt_support.tensors import SymbolicTensor, filled, listed

__all__: list[str] = []


def _counted(counts: Any, out_type: DType) -> Array:
    counts = np.array(counts, np.int64)
    require(counts.max(initial=0) <= np.iinfo(out_type.numpy).max, f"a size does not fit {out_type}")
    return counts.astype(out_type.numpy)


def _shape_of(value: RuntimeValue) -> tuple[int, ...]:
    return value.shape if isinstance(value, np.ndarray) else ()


def shapes(*values: RuntimeValue, out_type: DType = DType.INT32) -> list[Array]:
    return [_counted(_shape_of(value), out_type) for value in values]


def shapes_smt(*values: SymbolicTensor, out_type: DType) -> list[SymbolicTensor]:
    return [listed(out_type, (x.rank,), [as_scalar(out_type, length) for length in x.shape]) for x in values]


define(
    "Shape",
    kernel=shapes,
    exact=True,
    takes_handles=True,
    shape=shapes_as_values,
    gradient=no_gradient,
    smt=shapes_smt,
)
define("ShapeN", kernel=shapes, exact=True, takes_handles=True, shape=shapes_as_values, smt=shapes_smt)


def size(value: RuntimeValue, *, out_type: DType = DType.INT32) -> Array:
    return _counted(math.prod(_shape_of(value)), out_type)


def size_shape(x: TensorInfo, *, out_type: DType = DType.INT32) -> TensorInfo:
    return TensorInfo.of_elements(Symbol() if x.shape is None else held_by(out_type, product(x.shape)))


define(
    "Size",
    kernel=size,
    exact=True,
    takes_handles=True,
    shape=size_shape,
    gradient=no_gradient,
    smt=lambda x, *, out_type: filled((), as_scalar(out_type, x.size)),
)


def rank(value: RuntimeValue) -> Array:
    return np.array(len(_shape_of(value)), np.int32)


def rank_shape(x: TensorInfo) -> TensorInfo:
    return TensorInfo.of_elements(x.rank)


define(
    "Rank",
    kernel=rank,
    exact=True,
    takes_handles=True,
    shape=rank_shape,
    gradient=no_gradient,
    smt=lambda x: filled((), constant(DType.INT32, x.rank)),
)


def broadcast_args(a: Array, b: Array) -> Array:
    return np.array(np.broadcast_shapes(vector(a), vector(b)), a.dtype)


def broadcast_args_shape(a: TensorInfo, b: TensorInfo) -> TensorInfo:
    return shapes_as_values(TensorInfo(broadcast(a.as_shape(), b.as_shape())))[0]


define("BroadcastArgs", kernel=broadcast_args, types=INDICES, exact=True, shape=broadcast_args_shape)


def broadcast_gradient_args(a: Array, b: Array) -> list[Array]:
    """For each shape, the axes to sum a gradient over: those of length one, unless the shapes are equal."""
    rank = len(broadcast_args(a, b))
    padded = [np.pad(shape, (rank - len(shape), 0), constant_values=1) for shape in (a, b)]
    differ = not np.array_equal(a, b)
    return [np.flatnonzero((shape == 1) & differ).astype(a.dtype) for shape in padded]


def broadcast_gradient_args_shape(a: TensorInfo, b: TensorInfo) -> list[PartialShape]:
    return [(None,), (None,)]


define(
    "BroadcastGradientArgs",
    kernel=broadcast_gradient_args,
    types=INDICES,
    exact=True,
    shape=broadcast_gradient_args_shape,
)


def concat_offset(axis: Array, *shapes: Array) -> list[Array]:
    table = np.stack(shapes)
    require(table.ndim == 2, "the shapes must be vectors")
    along = positive_axis(scalar(axis), table.shape[1])
    require(not np.delete(table - table[0], along, 1).any(), "the shapes differ on another axis")
    offsets = np.zeros_like(table)
    offsets[1:, along] = np.cumsum(table[:-1, along])
    return list(offsets)


def concat_offset_shape(axis: TensorInfo, *inputs: TensorInfo) -> list[SymbolicShape]:
    return [merge_shapes(*(x.dims(1) for x in inputs))] * len(inputs)


define("ConcatOffset", kernel=concat_offset, exact=True, shape=concat_offset_shape)


def unravel_index(numbers: Array, shape: Array) -> Array:
    require(
        numbers.ndim <= 1 and numbers.size and min(vector(shape), default=0) > 0,
        "it needs numbers and positive sizes",
    )
    require(math.prod(vector(shape)) <= np.iinfo(shape.dtype).max, f"shape {shape} has too many elements")
    require(numbers.max() < math.prod(vector(shape)), f"a number is outside shape {shape}")
    if numbers.min() < 0:
        raise Unsupported("a negative number is not implemented")
    return np.array(np.unravel_index(numbers, vector(shape)), numbers.dtype)


def unravel_index_shape(numbers: TensorInfo, shape: TensorInfo) -> PartialShape:
    return None if numbers.shape is None else shape.dims(1) + numbers.shape


define("UnravelIndex", kernel=unravel_index, types=INDICES, shape=unravel_index_shape)


def permute_by_format(x: Array, *, src_format: str = "NHWC", dst_format: str = "NCHW") -> Array:
    """It has a row for each axis, or only for each spatial one."""
    is_valid = len(src_format) in (4, 5) and sorted(set(src_format)) == sorted(src_format) == sorted(
        dst_format
    )
    require(is_valid, f"{dst_format!r} is not a permutation of {src_format!r}")
    require(x.ndim == 1 or x.shape[1:] == (2,), "expected a vector, or a matrix of pairs")
    source = [axis for axis in src_format if len(x) == len(src_format) or axis in "DHW"]
    require(len(x) == len(source), f"{len(x)} rows do not fit {src_format}")
    return x[[source.index(axis) for axis in dst_format if axis in source]]


define("DataFormatVecPermute", kernel=permute_by_format, types=INDICES, shape=like_first_input)

_CONDITIONS = type_set("float32 float64 int8 int16 int32 int64 uint8 bool string")


def to_bool(x: Array) -> Array:
    """As a condition: a scalar counts by its value, and any other tensor by having elements."""
    require(x.ndim or x.dtype in _CONDITIONS, f"{x.dtype} cannot be a condition")
    return np.array(bool(x.size if x.ndim else widen(x).item()))


define("ToBool", kernel=to_bool, shape=one_scalar)
