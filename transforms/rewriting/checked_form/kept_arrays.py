"""TF1's tensor arrays that cannot become tensors. Each is a resource that holds an ordinary tensor list."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from tfg_dialect.dtypes import DType
from tfg_dialect.ir.node import NodeOp, node_class
from tfg_dialect.ir.types import Shape
from tfg_dialect.semantics.ops.shape_support.dims import Element
from tfg_dialect.semantics.ops.shape_support.static_shapes import shape_operand
from tfg_dialect.semantics.ops.tensor_lists import merge_element_shapes
from tfg_dialect.transforms.rewriting.checked_form.trace import Step, Tensor, are_same
from tfg_dialect.transforms.rewriting.checked_form.tracer import Tracer
from tfg_dialect.transforms.rewriting.checked_form.values import Resource

__all__ = ["KeptArray"]


@dataclass(eq=False)
class KeptArray(Resource):
    dtype: DType
    declared: Shape
    first_size: Tensor
    grows: bool

    @staticmethod
    def create(t: Tracer, node: NodeOp, size: Tensor) -> KeptArray:
        dtype, declared = node.attr("dtype"), node.attr("element_shape")
        items = t.g.TensorListReserve(_as_operand(t, declared), size, element_dtype=dtype)
        return KeptArray(items, False, dtype, declared, size, node.attr("dynamic_size"))

    def size(self, t: Tracer) -> Tensor:
        return t.g.TensorListLength(t.read(self)) if self.grows else self.first_size

    def item(self, t: Tracer, index: Tensor) -> Tensor:
        return t.g.TensorListGetItem(t.read(self), index, self._hint(t), element_dtype=self.dtype)

    def gathered(self, t: Tracer, indices: Tensor, hint: Shape) -> Tensor:
        if self._is_size(t, _range_length(t, indices)):
            return t.g.TensorListStack(t.read(self), self._hint(t, hint), element_dtype=self.dtype)
        return t.g.TensorListGather(t.read(self), indices, self._hint(t, hint), element_dtype=self.dtype)

    def joined(self, t: Tracer, row_shape: Shape) -> list[Tensor]:
        """The items along their first axis, and the length of each."""
        hint = self._hint(t, None if row_shape is None else (None, *row_shape))
        inputs = t.read(self), hint, t.g.constant([], DType.INT64)
        return [*t.g.outputs("TensorListConcatV2", *inputs, element_dtype=self.dtype)]

    def with_item(self, t: Tracer, index: Tensor, item: Tensor) -> Tensor:
        return t.g.TensorListSetItem(t.read(self), index, item, resize_if_index_out_of_bounds=self.grows)

    def with_rows(self, t: Tracer, indices: Tensor, rows: Tensor) -> Tensor:
        count = _range_length(t, indices)
        starts_empty = t.read(self) is self.initial and self.grows and self.first_size.info.integer == 0
        if count is not None and (starts_empty or self._is_size(t, count)):
            return t.g.TensorListFromTensor(rows, self._hint(t))
        return t.g.TensorListScatterIntoExistingList(t.read(self), rows, indices)

    def with_parts(self, t: Tracer, joined: Tensor, lengths: Tensor) -> Tensor:
        """A split writes every item."""
        return t.g.TensorListSplit(joined, self._hint(t), lengths)

    def _hint(self, t: Tracer, stated: Shape = None) -> Tensor:
        return _as_operand(t, merge_element_shapes(self.declared, stated))

    def _is_size(self, t: Tracer, count: Tensor | None) -> bool:
        if count is None:
            return False
        items: Tensor = t.read(self)
        if (source := _source(count, node_class("TensorListLength"))) and source.inputs[0] is items:
            return True
        if self.grows and items is not self.initial:
            return _value(count) is not None and _value(count) == (
                items.info.handle and items.info.handle.length
            )
        is_equal = _value(count) is not None and _value(count) == _value(self.first_size)
        return is_equal or are_same(count, self.first_size)


def _as_operand(t: Tracer, shape: Shape) -> Tensor:
    return t.g.constant(shape_operand(shape))


def _value(scalar: Tensor) -> Element:
    return scalar.info.elements[0] if scalar.info.elements else None


def _source(tensor: Tensor, op_class: type[NodeOp]) -> Step | None:
    step = tensor.needs[0] if tensor.needs else None
    return step if isinstance(step, Step) and isinstance(step.model, op_class) else None


def _range_length(t: Tracer, indices: Tensor) -> Tensor | None:
    """`n`, if the indices are known to count from 0 to `n - 1`."""
    if indices.constant is not None:
        known = indices.constant.numpy()
        return t.g.constant(known.size) if np.array_equal(known, np.arange(known.size)) else None
    if (step := _source(indices, node_class("Range"))) is None:
        return None
    start, limit, delta = step.inputs
    return limit if (start.info.integer, delta.info.integer) == (0, 1) else None
