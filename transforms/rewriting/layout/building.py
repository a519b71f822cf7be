"""Adds the nodes that transpose tensors and their lists of sizes."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np
from xdsl.ir import Attribute, Operation, SSAValue

from tfg_dialect.dtypes import DType
from tfg_dialect.editing.building import make_node
from tfg_dialect.ir.node import NodeOp
from tfg_dialect.ir.tensor import Array, TensorAttr
from tfg_dialect.ir.traits import V1ControlFlow
from tfg_dialect.ir.types import Shape, dtype_of, shape_of, tensor_type
from tfg_dialect.ir.uses import apparent_dtype, producer
from tfg_dialect.semantics.analysis.hazards import Hazards
from tfg_dialect.semantics.analysis.manager import analyses_of
from tfg_dialect.transforms.rewriting.layout.permutations import Order, moves_only_unit_axes, permuted
from tfg_dialect.transforms.rewriting.layout.values import Values

__all__ = ["Builder", "permuted_type"]


def permuted_type(type_: Attribute, order: Order) -> Attribute:
    shape = shape_of(type_)
    if shape is None or not order:
        return type_
    return tensor_type(dtype_of(type_), permuted(shape, order) if len(shape) == len(order) else None)


class Builder:
    """New nodes have ranked types where the tensors that they come from do."""

    def __init__(self, values: Values) -> None:
        self._values, self._body = values, values.body
        self._before: Operation | None = None
        self._scope = self._device = ""
        self.replaced: list[Operation | None] = []
        """The nodes that may have lost their last user."""
        self.made: set[NodeOp] = set()

    def place(self, before: Operation | None, scope: str, device: str) -> None:
        """Says where the next nodes go, and how their names begin."""
        self._before, self._scope, self._device = before, scope, device

    def transposed(self, value: SSAValue, order: Order, *, may_reshape: bool = True) -> SSAValue:
        if not order:
            return value
        if self._values.constant(value) is not None:
            return self.changed_constant(value, lambda array: array.transpose(order))
        shape = self._values.shapes[value]
        if may_reshape and shape is not None and moves_only_unit_axes(order, shape):
            return self._reshaped(value, permuted(shape, order))
        inputs = [value, self._indices(order, "perm", value)]
        type_ = permuted_type(value.type, order) if dtype_of(value) else tensor_type(apparent_dtype(value))
        result = self._add("Transpose", inputs, {}, type_)
        self._values.shapes[result] = None if shape is None else permuted(shape, order)
        return result

    def with_unit_axes(self, value: SSAValue, axes: Sequence[int]) -> SSAValue:
        shape = list(self._values.shapes[value] or ())
        for axis in axes:
            shape.insert(axis, 1)
        if self._values.constant(value) is not None:
            return self.changed_constant(value, lambda array: np.expand_dims(array, tuple(axes)))
        return self._reshaped(value, tuple(shape))

    def with_entries_permuted(self, value: SSAValue, order: Order) -> SSAValue:
        """Sizes that are packed from scalars are packed anew, so that the known ones stay in sight."""
        values, node = self._values, producer(value)
        if values.constant(value) is not None:
            return self.changed_constant(value, lambda array: array[list(order)])
        is_packed = node is not None and node.op_type == "Pack" and node.attr("axis") == 0
        if node is None or not is_packed or not values.may_edit(node):
            return self.gathered(value, order)
        self.replaced.append(node)
        packed = self._add("Pack", [permuted(node.inputs, order)], {}, value.type, node.control_inputs)
        values.shapes[packed] = values.shapes[value]
        return packed

    def gathered(self, value: SSAValue, order: Order) -> SSAValue:
        inputs = [value, self._indices(order, "indices", value), self._indices(0, "axis", value)]
        result = self._add("GatherV2", inputs, {}, value.type)
        self._values.shapes[result] = self._values.shapes[value]
        return result

    def changed_constant(self, value: SSAValue, change: Callable[[Array], Any]) -> SSAValue:
        """A new constant that waits for what the old one does, or the old one if it is the same."""
        old = self._values.constant(value)
        assert old is not None
        if (new := TensorAttr.of(change(old.numpy()), old.dtype)) == old:
            return value
        self.replaced.append(producer(value))
        return self._constant(new, "Const", value, self._values.awaited_by(value))

    def copy(self, inputs: Sequence[SSAValue], types: Sequence[Attribute]) -> NodeOp:
        op_type = "Identity" if len(inputs) == 1 else "IdentityN"
        node = self._insert(make_node(self._body.op, op_type, [inputs], result_types=types), op_type)
        self._values.shapes.update(zip(node.outputs, (self._values.shapes[v] for v in inputs), strict=True))
        return node

    def _reshaped(self, value: SSAValue, shape: tuple[int | None, ...]) -> SSAValue:
        """`shape` differs from that of the value only in axes of size 1."""
        old = self._values.shapes[value]
        assert old is not None
        if shape == old:
            return value
        if None not in shape or (shape.count(None) == 1 and 0 not in shape):
            sizes = self._indices([-1 if size is None else size for size in shape], "shape", value)
            return self._add_shaped("Reshape", [value, sizes], {}, shape)
        # A Reshape can work out only one size.
        sizes = [size for size in old if size != 1]
        if units := [axis for axis, size in enumerate(old) if size == 1]:
            value = self._add_shaped("Squeeze", [value], {"squeeze_dims": units}, tuple(sizes))
        for axis in (axis for axis, size in enumerate(shape) if size == 1):
            sizes.insert(axis, 1)
            value = self._add_shaped(
                "ExpandDims", [value, self._indices(axis, "dim", value)], {}, tuple(sizes)
            )
        return value

    def _indices(self, numbers: Any, name: str, beside: SSAValue) -> SSAValue:
        controls = [] if self._hazards is None else self._hazards.frame_tokens(beside, self._body)
        sizes = np.asarray(numbers, np.int64)
        dtype = DType.INT32 if sizes.max(initial=0) < 2**31 else DType.INT64
        return self._constant(TensorAttr.of(sizes, dtype), name, beside, controls)

    @cached_property
    def _hazards(self) -> Hazards | None:
        has_flow = any(node.has_trait(V1ControlFlow) for node in self._body.nodes)
        return analyses_of(self._body.module).get(Hazards) if has_flow else None

    def _constant(
        self, tensor: TensorAttr, name: str, like: SSAValue, controls: Sequence[SSAValue]
    ) -> SSAValue:
        type_ = _type_like(like, tensor.dtype, tensor.shape)
        node = make_node(
            self._body.op, "Const", (), {"dtype": tensor.dtype, "value": tensor}, controls, [type_]
        )
        self._values.shapes[node.outputs[0]] = tensor.shape
        return self._insert(node, name).outputs[0]

    def _add_shaped(
        self, op_type: str, inputs: list[SSAValue], attrs: Mapping[str, Any], shape: Shape
    ) -> SSAValue:
        result = self._add(op_type, inputs, attrs, _type_like(inputs[0], apparent_dtype(inputs[0]), shape))
        self._values.shapes[result] = shape
        return result

    def _add(
        self,
        op_type: str,
        inputs: Sequence[Any],
        attrs: Mapping[str, Any],
        type_: Attribute,
        controls: Sequence[SSAValue] = (),
    ) -> SSAValue:
        return self._insert(
            make_node(self._body.op, op_type, inputs, attrs, controls, [type_]), op_type
        ).outputs[0]

    def _insert(self, node: NodeOp, name: str) -> NodeOp:
        node.node_name, node.device = self._body.fresh_name(f"{self._scope}/{name}"), self._device
        self.made.add(node)
        return self._body.insert(node, self._before)


def _type_like(value: SSAValue, dtype: DType | None, shape: Shape) -> Attribute:
    return tensor_type(dtype, None if shape_of(value) is None else shape)
