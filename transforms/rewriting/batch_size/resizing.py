"""Gives a node a shape operand with another batch size."""

from __future__ import annotations

from typing import Any

import numpy as np
from xdsl.ir import SSAValue

from tfg_dialect.dtypes import DType
from tfg_dialect.editing.body import Body
from tfg_dialect.ir.node import NodeOp
from tfg_dialect.ir.types import dtype_of
from tfg_dialect.ir.uses import producer
from tfg_dialect.semantics.analysis.effects import Effects
from tfg_dialect.semantics.analysis.hazards import Hazards
from tfg_dialect.semantics.analysis.manager import analyses_of
from tfg_dialect.transforms.rewriting.batch_size.tracking import WrittenSize
from tfg_dialect.transforms.rewriting.orphans import erase_orphans
from tfg_dialect.xdsl_internals import set_operand

__all__ = ["resize"]


def resize(node: NodeOp, written: WrittenSize, size: int | None, body: Body) -> None:
    """`size` is None for any size."""
    old = node.inputs[written.operand]
    set_operand(node, written.operand, _ShapeBuilder(node, written, body).shape_for(size))
    body.mark_modified(node)
    erase_orphans(body, analyses_of(body.module).get(Effects), [producer(old)])


class _ShapeBuilder:
    def __init__(self, node: NodeOp, written: WrittenSize, body: Body) -> None:
        self._node, self._written, self._body = node, written, body
        self._old = node.inputs[written.operand]
        self._dtype = dtype_of(self._old) or DType.INT32
        self._place: dict[str, Any] = {
            "name": f"{node.node_name}/shape",
            "device": node.device,
            "before": node,
        }
        self._controls = analyses_of(body.module).get(Hazards).tokens_for([self._old], body)

    def shape_for(self, size: int | None) -> SSAValue:
        axis, factor, _ = self._written.target
        sizes = [*self._written.sizes]
        may_infer = self._node.op_type == "Reshape" and all(length and length > 0 for length in sizes)
        if size is None and not may_infer:
            return self._with_element(self._measured())
        sizes[axis] = -1 if size is None else size * factor
        return self._with_element(self._constant(sizes[axis])) if None in sizes else self._constant(sizes)

    def _constant(self, values: Any, dtype: DType | None = None) -> SSAValue:
        dtype = dtype or self._dtype
        return self._body.constant(np.array(values), dtype, controls=self._controls, **self._place).outputs[0]

    def _add(self, op_type: str, *inputs: SSAValue, **attrs: Any) -> SSAValue:
        return self._body.add(op_type, inputs, attrs, **self._place).outputs[0]

    def _measured(self) -> SSAValue:
        source, target = self._written.source, self._written.target
        shape = self._add("Shape", self._node.inputs[self._written.data], out_type=self._dtype)
        length = self._add("Slice", shape, self._constant([source.axis]), self._constant([1]))
        if source.factor == target.factor:
            return length
        batch = self._add("FloorDiv", length, self._constant(source.factor))
        return self._add("Mul", batch, self._constant(target.factor))

    def _with_element(self, element: SSAValue) -> SSAValue:
        is_batch = np.arange(len(self._written.sizes)) == self._written.target.axis
        return self._add("SelectV2", self._constant(is_batch, DType.BOOL), element, self._old)
