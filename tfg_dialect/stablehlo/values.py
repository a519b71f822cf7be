"""A tensor under construction, whose operators and indexing add ops to the current block."""

from __future__ import annotations

import math
from collections.abc import Generator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, TypeAlias

import numpy as np
from xdsl.ir import Block, Operation, Region, SSAValue

from tfg_dialect.dtypes import DType
from tfg_dialect.errors import TfgError
from tfg_dialect.ir.tensor import Array
from tfg_dialect.stablehlo.attributes import ComparisonDirectionAttr
from tfg_dialect.stablehlo.base import StableHloOp, static_type
from tfg_dialect.stablehlo.elementwise import BINARY, UNARY, CompareOp
from tfg_dialect.stablehlo.movement import BroadcastInDimOp, ReshapeOp, ReverseOp, SliceOp
from tfg_dialect.stablehlo.sources import ConstantOp

__all__ = [
    "NotConstant",
    "Operand",
    "Value",
    "binary",
    "broadcast_in_dim",
    "broadcast_to",
    "broadcast_together",
    "build",
    "building_in",
    "compare",
    "constant",
    "emit",
    "reshape",
    "reverse",
]

Operand: TypeAlias = "Value | Array | complex"
"""A number or an array stands for a constant of the type of the `Value` beside it."""

_BLOCK = ContextVar[Block]("block")


class NotConstant(TfgError):
    """A lowering needs the elements of `value`, which are known only when the graph runs."""

    def __init__(self, value: Value) -> None:
        super().__init__("a value must be a constant")
        self.value = value


class Value:
    """An SSA value `ssa` with a static `shape` and a `dtype`. `known` has its elements if it is a constant.

    Arithmetic, bitwise and ordering operators broadcast as NumPy's do, but have StableHLO's meaning: `/` and `%`
    truncate on integers. Indexing takes numbers, slices, None and `...`.
    """

    __array_ufunc__ = None  # Makes `array * value` call `__rmul__`.

    def __init__(self, ssa: SSAValue, known: Array | None = None) -> None:
        if (found := static_type(ssa.type)) is None:
            raise TypeError(f"{ssa.type} is not a StableHLO tensor with known sizes")
        self.ssa, self.known, self.type = ssa, known, found
        self.shape, self.dtype = found.shape, found.dtype
        self.rank, self.size = found.rank, math.prod(found.shape)

    def __repr__(self) -> str:
        return f"<Value: {self.type}>"

    def __bool__(self) -> bool:
        raise TypeError("a Value has no truth value before the graph runs; use hlo.select or hlo.cond")

    def constant(self) -> Array:
        """The elements. If they are not known yet, the node is reported as one that cannot be lowered."""
        if self.known is None:
            raise NotConstant(self)
        return self.known

    def integers(self) -> tuple[int, ...]:
        """The elements of a `constant`, in a flat tuple."""
        return tuple(self.constant().reshape(-1).tolist())

    def __add__(self, other: Operand) -> Value:
        return binary("add", self, other)

    def __radd__(self, other: Operand) -> Value:
        return binary("add", other, self)

    def __sub__(self, other: Operand) -> Value:
        return binary("subtract", self, other)

    def __rsub__(self, other: Operand) -> Value:
        return binary("subtract", other, self)

    def __mul__(self, other: Operand) -> Value:
        return binary("multiply", self, other)

    def __rmul__(self, other: Operand) -> Value:
        return binary("multiply", other, self)

    def __truediv__(self, other: Operand) -> Value:
        return binary("divide", self, other)

    def __rtruediv__(self, other: Operand) -> Value:
        return binary("divide", other, self)

    def __mod__(self, other: Operand) -> Value:
        return binary("remainder", self, other)

    def __and__(self, other: Operand) -> Value:
        return binary("and", self, other)

    def __or__(self, other: Operand) -> Value:
        return binary("or", self, other)

    def __xor__(self, other: Operand) -> Value:
        return binary("xor", self, other)

    def __neg__(self) -> Value:
        return build(UNARY["negate"], self)

    def __invert__(self) -> Value:
        return build(UNARY["not"], self)

    def __lt__(self, other: Operand) -> Value:
        return compare("LT", self, other)

    def __le__(self, other: Operand) -> Value:
        return compare("LE", self, other)

    def __gt__(self, other: Operand) -> Value:
        return compare("GT", self, other)

    def __ge__(self, other: Operand) -> Value:
        return compare("GE", self, other)

    def __getitem__(self, index: Any) -> Value:
        shape = np.broadcast_to(False, self.shape)[index].shape
        entries = [entry for entry in (index if isinstance(index, tuple) else (index,)) if entry is not None]
        gap = next((at for at, entry in enumerate(entries) if entry is ...), len(entries))
        before, after = entries[:gap], entries[gap + 1 :]
        entries = [*before, *[slice(None)] * (self.rank - len(before) - len(after)), *after]
        picks = [range(size)[entry] for size, entry in zip(self.shape, entries, strict=True)]
        ranges = [pick if isinstance(pick, range) else range(pick, pick + 1) for pick in picks]
        backward = [axis for axis, picked in enumerate(ranges) if picked.step < 0 and len(picked) > 1]
        ranges = [picked[:: 1 if picked.step > 0 else -1] or range(0) for picked in ranges]
        part = self
        if tuple(map(len, ranges)) != self.shape:
            part = build(
                SliceOp,
                self,
                start_indices=tuple(picked.start for picked in ranges),
                limit_indices=tuple(picked[-1] + 1 if picked else 0 for picked in ranges),
                strides=tuple(picked.step if len(picked) > 1 else 1 for picked in ranges),
            )
        return reshape(reverse(part, backward), shape)


@contextmanager
def building_in(block: Block) -> Generator[None]:
    token = _BLOCK.set(block)
    try:
        yield
    finally:
        _BLOCK.reset(token)


def emit(op: Operation) -> list[Value]:
    """Adds `op`, which may be of any dialect, and gives its results."""
    _BLOCK.get().add_op(op)
    return [*map(Value, op.results)]


def build(
    op_class: type[StableHloOp], *operands: Value, regions: Sequence[Region] = (), **settings: Any
) -> Value:
    """Adds an op with one result."""
    return emit(op_class.of([operand.ssa for operand in operands], regions, **settings))[0]


def constant(values: Any, dtype: DType | None = None) -> Value:
    """A constant of `values`, as `dtype` if that is given. A broadcast array is stored as its one element."""
    with np.errstate(all="ignore"):
        array = np.asarray(values, None if dtype is None else dtype.numpy)
    is_splat = array.size > 1 and not any(array.strides)
    value = build(ConstantOp, value=array[(0,) * array.ndim + (...,)] if is_splat else array)
    return Value(broadcast_to(value, array.shape).ssa, array)


def broadcast_in_dim(x: Value, shape: Sequence[int], axes: Sequence[int]) -> Value:
    """Repeats `x` to fill `shape`. `axes` says where each of its axes goes."""
    if x.shape == tuple(shape) and sorted(axes) == [*axes]:
        return x
    return build(BroadcastInDimOp, x, shape=tuple(shape), broadcast_dimensions=tuple(axes))


def broadcast_to(x: Value, shape: Sequence[int]) -> Value:
    """Repeats `x` to fill `shape`, as NumPy does."""
    return broadcast_in_dim(x, shape, range(len(shape) - x.rank, len(shape)))


def broadcast_together(*operands: Operand) -> list[Value]:
    """The `operands` as values of one shape."""
    dtype = next((operand.dtype for operand in operands if isinstance(operand, Value)), None)
    values = [operand if isinstance(operand, Value) else constant(operand, dtype) for operand in operands]
    shape = np.broadcast_shapes(*(value.shape for value in values))
    return [broadcast_to(value, shape) for value in values]


def reshape(x: Value, shape: Sequence[int]) -> Value:
    """The elements of `x` in another `shape`, in which one size may be -1."""
    shape = np.broadcast_to(False, x.shape).reshape(shape).shape
    return x if shape == x.shape else build(ReshapeOp, x, shape=shape)


def reverse(x: Value, axes: Sequence[int]) -> Value:
    """`x` backwards along `axes`."""
    return build(ReverseOp, x, dimensions=tuple(sorted(axes))) if axes else x


def binary(name: str, x: Operand, y: Operand) -> Value:
    if (
        name in ("divide", "remainder")
        and isinstance(y, Value)
        and y.dtype.is_integer
        and y.known is not None
    ):
        # The result is unspecified, but XLA crashes when it folds this, even in a branch that is never taken.
        y = y if y.known.all() else constant(np.where(y.known == 0, 1, y.known), y.dtype)
    return build(BINARY[name], *broadcast_together(x, y))


def compare(direction: str, x: Operand, y: Operand) -> Value:
    """Compares `x` with `y`. The `direction` is EQ, NE, LT, LE, GT or GE."""
    return build(
        CompareOp, *broadcast_together(x, y), comparison_direction=ComparisonDirectionAttr(direction)
    )
