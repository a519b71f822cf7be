"""Ops that pass their input on, check it, or describe its shape."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from tfg_dialect.dtypes import DType
from tfg_dialect.ir.types import fits
from tfg_dialect.semantics.errors import KernelError, require
from tfg_dialect.semantics.geometry.axes import positive_axis
from tfg_dialect.semantics.kernels.operands import scalar, vector
from tfg_dialect.semantics.kernels.registry import kernel
from tfg_dialect.semantics.kernels.type_sets import BOOL, FLOATS, INDICES, NUMBERS
from tfg_dialect.semantics.kernels.values import Array, PartialShape, Ref, RuntimeValue

__all__: list[str] = []


@kernel(
    "Identity",
    "IdentityN",
    "StopGradient",
    "PreventGradient",
    "PlaceholderWithDefault",
    "DeepCopy",
    exact=True,
    takes_handles=True,
)
def identity(*values: RuntimeValue) -> Sequence[RuntimeValue]:
    return values


@kernel("Snapshot", types=NUMBERS | BOOL, exact=True)
def snapshot(x: Array) -> Array:
    return x


@kernel("RefIdentity", exact=True, takes_ref=True)
def ref_identity(ref: Ref) -> Ref:
    return ref


@kernel("NoOp", exact=True)
def no_op() -> None:
    """It exists for its control edges."""


@kernel("Const", exact=True)
def const(*, value: Array) -> Array:
    return value


@kernel("EnsureShape", exact=True)
def ensure_shape(x: Array, *, shape: PartialShape) -> Array:
    require(fits(x.shape, shape), f"shape {x.shape} is not {shape}")
    return x


@kernel("CheckNumerics", types=FLOATS, exact=True)
def check_numerics(x: Array, *, message: str) -> Array:
    require(np.isfinite(x).all(), f"{message}: the tensor has a NaN or an infinity")
    return x


@kernel("Assert", exact=True)
def assert_true(condition: Array, *data: Array, summarize: int = 3) -> None:
    if not scalar(condition):
        shown = (str(x.ravel()[: summarize if summarize >= 0 else None].tolist()) for x in data)
        raise KernelError(f"assertion failed: {' '.join(shown)}")


def _shape_of(value: RuntimeValue) -> tuple[int, ...]:
    return value.shape if isinstance(value, np.ndarray) else ()


def _counted(counts: Any, out_type: DType) -> Array:
    counts = np.array(counts, np.int64)
    require(counts.max(initial=0) <= np.iinfo(out_type.numpy).max, f"a size does not fit {out_type}")
    return counts.astype(out_type.numpy)


@kernel("Shape", "ShapeN", exact=True, takes_handles=True)
def shapes(*values: RuntimeValue, out_type: DType = DType.INT32) -> list[Array]:
    return [_counted(_shape_of(value), out_type) for value in values]


@kernel("Size", exact=True, takes_handles=True)
def size(value: RuntimeValue, *, out_type: DType = DType.INT32) -> Array:
    return _counted(math.prod(_shape_of(value)), out_type)


@kernel("Rank", exact=True, takes_handles=True)
def rank(value: RuntimeValue) -> Array:
    return np.array(len(_shape_of(value)), np.int32)


@kernel("BroadcastArgs", types=INDICES, exact=True)
def broadcast_args(a: Array, b: Array) -> Array:
    return np.array(np.broadcast_shapes(vector(a), vector(b)), a.dtype)


@kernel("BroadcastGradientArgs", types=INDICES, exact=True)
def broadcast_gradient_args(a: Array, b: Array) -> list[Array]:
    """For each shape, the axes to sum a gradient over: those of length one, unless the shapes are equal."""
    rank = len(broadcast_args(a, b))
    padded = [np.pad(shape, (rank - len(shape), 0), constant_values=1) for shape in (a, b)]
    differ = not np.array_equal(a, b)
    return [np.flatnonzero((shape == 1) & differ).astype(a.dtype) for shape in padded]


@kernel("ConcatOffset", exact=True)
def concat_offset(axis: Array, *shapes: Array) -> list[Array]:
    table = np.stack(shapes)
    require(table.ndim == 2, "the shapes must be vectors")
    along = positive_axis(scalar(axis), table.shape[1])
    require(not np.delete(table - table[0], along, 1).any(), "the shapes differ on another axis")
    offsets = np.zeros_like(table)
    offsets[1:, along] = np.cumsum(table[:-1, along])
    return list(offsets)
