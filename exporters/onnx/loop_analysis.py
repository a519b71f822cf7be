"""Finds the trip count and the stacked results of a While, which ONNX's Loop supports directly."""

from __future__ import annotations

from xdsl.ir import SSAValue

from tfg_dialect.dtypes import DType
from tfg_dialect.ir.node import NodeOp
from tfg_dialect.ir.regions import RegionOp, block_of, data_arguments, terminator_of
from tfg_dialect.ir.traits import Constant
from tfg_dialect.ir.types import dtype_of, shape_of
from tfg_dialect.ir.uses import producer, users

__all__ = ["LoopAnalysis"]


def _made_by(value: SSAValue, *op_types: str) -> NodeOp | None:
    node = producer(value)
    return node if node is not None and node.op_type in op_types else None


def _is_number(value: SSAValue, number: int) -> bool:
    node = producer(value)
    return (
        node is not None and node.has_trait(Constant) and not shape_of(value) and node.attr("value") == number
    )


class LoopAnalysis:
    """The carried values go by their positions.

    - `counters` grow by one in each iteration.
    - `limits` has the values that the condition holds counters below. `has_other_tests` tells if it asks more.
    - `writes` has, for a list that the body uses only to put one item into, the node that does so.
    """

    def __init__(self, loop: RegionOp) -> None:
        self._loop, (self._test, body) = loop, loop.blocks
        self._arguments, following = data_arguments(body), terminator_of(body).values
        pairs = [*enumerate(zip(self._arguments, following, strict=True))]
        self.counters = {index for index, (before, after) in pairs if _is_next(before, after)}
        self.limits: list[tuple[int, SSAValue]] = []
        self.has_other_tests = False
        self._read_condition()
        self.writes = {
            index: node
            for index, (before, after) in pairs
            if (node := _made_by(after, "TensorListSetItem", "TensorListPushBack"))
            and node.inputs[0] is before
            and before.has_one_use()
            and after.has_one_use()
            and data_arguments(self._test)[index].has_one_use()
            and shape_of(node.inputs[-1]) is not None
        }

    def _read_condition(self) -> None:
        pending, arguments = [terminator_of(self._test).values[0]], data_arguments(self._test)
        while pending:
            test = pending.pop()
            if both := _made_by(test, "LogicalAnd"):
                pending += both.inputs
                continue
            less = _made_by(test, "Less")
            counter = next((i for i in self.counters if less and less.inputs[0] is arguments[i]), None)
            if less and counter is not None and block_of(less.inputs[1]) is not self._test:
                self.limits.append((counter, less.inputs[1]))
            else:
                self.has_other_tests = True

    def appends(self, index: int) -> bool:
        """Whether each iteration writes the next item of this list, and all items must have one shape."""
        node = self.writes[index]
        places = [self._arguments[i] for i in self.counters if _is_number(self._loop.inputs[i], 0)]
        if node.op_type == "TensorListSetItem" and node.inputs[1] not in places:
            return False
        readers = (user for user in users(self._loop.outputs[index]) if user.parent is self._loop.parent)
        is_stacked = any(isinstance(user, NodeOp) and user.op_type == "TensorListStack" for user in readers)
        return is_stacked or None not in (shape_of(node.inputs[-1]) or ())

    def overwrites(self, index: int) -> bool:
        """Whether each iteration writes the first item of this list."""
        node = self.writes[index]
        return node.op_type == "TensorListSetItem" and _is_number(node.inputs[1], 0)


def _is_next(before: SSAValue, after: SSAValue) -> bool:
    node = _made_by(after, "AddV2", "Add")
    if node is None or shape_of(before) != () or dtype_of(before) not in (DType.INT32, DType.INT64):
        return False
    return any(a is before and _is_number(b, 1) for a, b in (node.inputs, node.inputs[::-1]))
