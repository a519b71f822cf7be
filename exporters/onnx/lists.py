"""Tensor lists. A list is held as one tensor where possible, since ONNX's sequences are slow in most runtimes."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import reduce
from typing import Any, ClassVar, TypeAlias

from tfg_dialect.dtypes import DType
from tfg_dialect.exporters.onnx import building as ox
from tfg_dialect.exporters.onnx.schemas import ValueType, element_type_number
from tfg_dialect.exporters.onnx.values import Size, Value, op
from tfg_dialect.ir.types import Shape
from tfg_dialect.semantics.errors import Unsupported

__all__ = ["Listed", "Rows", "TensorList", "Unset", "call", "zeros_for"]

_UNSET_RANK = 9
"""In a sequence, an empty tensor of this rank stands for an item that was never set."""


def call(op_type: str, type_: ValueType, *inputs: Size, **attrs: Any) -> Value:
    """Adds an op on sequences, for which nothing infers the `type_`."""
    return ox.add_node(op_type, [*map(ox.as_value, inputs)], attrs, [type_])[0]


def zeros_for(shape: Shape, hints: Sequence[Value], dtype: DType) -> Value:
    """An item that was never set. What its `shape` leaves open comes from the `hints`, where -1 is any size."""
    if shape is None:
        raise Unsupported("the rank of a list's items is not known")
    stated = [ox.elements_of(hint) for hint in hints if hint.type.shape == (len(shape),)]
    sizes = [reduce(ox.greater_of, (hint[axis] for hint in stated), 0) for axis in range(len(shape))]
    return ox.full(
        [size if known is None else known for known, size in zip(shape, sizes, strict=True)], 0, dtype
    )


@dataclass(frozen=True, eq=False)
class Rows:
    """A list whose items are the rows of a tensor."""

    dtype: ClassVar = DType.VARIANT
    rows: Value

    @property
    def length(self) -> Size:
        return self.rows.size(0)

    def item(self, index: Size, shape: Shape, hint: Value) -> Value:
        return op.Gather(self.rows, ox.as_value(index))

    def stacked(self, shape: Shape, hint: Value) -> Value:
        return self.rows

    def listed(self) -> Listed:
        empty = Listed.empty(self.rows.dtype).sequence
        if self.rows.dtype.numpy.itemsize >= 4 and not self.rows.dtype.name.startswith("U"):
            return Listed(call("SplitToSequence", empty.type, self.rows, keepdims=0))
        # ONNX Runtime splits no other types.
        return Listed(empty).changed(
            self.length, lambda items, index: items.pushed(op.Gather(self.rows, index))
        )


@dataclass(frozen=True, eq=False)
class Unset:
    """A list of which no item is set. `declared` is the shape that it was made with."""

    dtype: ClassVar = DType.VARIANT
    length: Size
    item_dtype: DType
    declared: Value

    def item(self, index: Size, shape: Shape, hint: Value) -> Value:
        return zeros_for(shape, [self.declared, hint], self.item_dtype)

    def stacked(self, shape: Shape, hint: Value) -> Value:
        item = self.item(0, shape, hint)
        return ox.broadcast_to(item, [self.length, *item.sizes])

    def listed(self) -> Listed:
        if isinstance(self.length, int) and not self.length:
            return Listed.empty(self.item_dtype)
        return Rows(ox.full([self.length, *[0] * _UNSET_RANK], 0, self.item_dtype)).listed()


@dataclass(frozen=True, eq=False)
class Listed:
    """A list as a sequence, whose items may differ in shape."""

    dtype: ClassVar = DType.VARIANT
    sequence: Value

    @staticmethod
    def empty(dtype: DType) -> Listed:
        return Listed(call("SequenceEmpty", ValueType(dtype, None, True), dtype=element_type_number(dtype)))

    @property
    def length(self) -> Size:
        return call("SequenceLength", ValueType(DType.INT64, ()), self.sequence)

    def listed(self) -> Listed:
        return self

    def changed(self, count: Size, change: Callable[[Listed, Value], Listed]) -> Listed:
        """After `change(items, iteration)` has been applied `count` times."""
        return Listed(
            ox.loop(count, lambda i, items: [change(Listed(items), i).sequence], [self.sequence])[0]
        )

    def pushed(self, item: Value) -> Listed:
        return Listed(call("SequenceInsert", self.sequence.type, self.sequence, item))

    def popped(self) -> Listed:
        return Listed(call("SequenceErase", self.sequence.type, self.sequence))

    def with_item(self, index: Size, item: Value) -> Listed:
        without = call("SequenceErase", self.sequence.type, self.sequence, index)
        return Listed(call("SequenceInsert", without.type, without, item, index))

    def grown(self, length: Size) -> Listed:
        """With unset items at its end, if it is shorter than `length`."""
        unset = ox.full([0] * _UNSET_RANK, 0, self.sequence.dtype)
        return self.changed(length - self.length, lambda items, _: items.pushed(unset))

    def _read(self, index: Size, shape: Shape, otherwise: Callable[[], Value]) -> Value:
        item = call("SequenceAt", ValueType(self.sequence.dtype, None), self.sequence, index)
        is_unset = ox.equal(op.Size(op.Shape(item)), _UNSET_RANK)
        (found,) = ox.cond(is_unset, lambda: [otherwise()], lambda: [item])
        return found.with_shape(shape)

    def _zeros(self, shape: Shape, hint: Value) -> Value:
        """TensorFlow takes the sizes that nothing states from the items that are set."""
        zeros = zeros_for(shape, [hint], self.sequence.dtype)
        if shape is not None and None not in shape:
            return zeros

        def widen(index: Value, sizes: Value) -> list[Value]:
            return [op.Max(sizes, op.Shape(self._read(index, shape, lambda: zeros)))]

        (sizes,) = ox.loop(self.length, widen, [ox.shape_of(zeros)])
        return zeros_for(shape, [sizes.with_shape([zeros.rank])], zeros.dtype)

    def item(self, index: Size, shape: Shape, hint: Value) -> Value:
        return self._read(index, shape, lambda: self._zeros(shape, hint))

    def stacked(self, shape: Shape, hint: Value) -> Value:
        zeros = self._zeros(shape, hint)
        # A first row of zeros gives the result its shape also where the list is empty.
        first = Listed.empty(zeros.dtype).pushed(zeros)
        filled = first.changed(
            self.length, lambda items, i: items.pushed(self._read(i, shape, lambda: zeros))
        )
        type_ = ValueType(zeros.dtype, (None, *zeros.shape))
        return ox.slice_axis(
            call("ConcatFromSequence", type_, filled.sequence, axis=0, new_axis=1), 0, 1, None
        )


TensorList: TypeAlias = Rows | Unset | Listed
