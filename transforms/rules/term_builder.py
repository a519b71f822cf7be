"""Adds the nodes of a rule's replacement."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
from xdsl.ir import SSAValue

from tfg_dialect.dtypes import DType
from tfg_dialect.errors import TfgError
from tfg_dialect.ir.lookup import find_signature
from tfg_dialect.ir.node import NodeOp
from tfg_dialect.ir.types import is_control
from tfg_dialect.ir.uses import apparent_dtype, producer
from tfg_dialect.transforms.rules.match import Match, output_of
from tfg_dialect.transforms.rules.terms import Term

__all__ = ["TermBuilder", "as_value"]


def as_value(part: SSAValue | NodeOp) -> SSAValue:
    return part.results[0] if isinstance(part, NodeOp) else part


class TermBuilder:
    """Builds each term once. `flowing` are the values and tokens that hold the root in its frame and branch."""

    def __init__(self, match: Match, flowing: list[SSAValue]) -> None:
        self._root, self._body, self._flowing = match.root, match.body, flowing
        self._root_count = len(match.outputs)
        self._built: dict[object, NodeOp] = {}
        self.made: set[NodeOp] = set()
        self.first_ops: list[NodeOp] = []
        """The new ops that use no other new op."""

    def value(self, expression: Any, number_type: DType | None) -> SSAValue:
        """`number_type` is what a Python number becomes. An array keeps its own type."""
        if isinstance(expression, SSAValue | NodeOp):
            return as_value(expression)
        if not isinstance(expression, Term):
            return self._constant(
                expression, None if isinstance(expression, np.ndarray | np.generic) else number_type
            )
        if expression.origin not in self._built:
            self._built[expression.origin] = self._node(expression)
        node = self._built[expression.origin]
        if (output := output_of(expression, node)) is None:
            name, position = expression.output or ("", 0)
            advice = "; return a value for each root" if self._root_count > len(node.outputs) else ""
            raise TfgError(
                f"{node.op_type} has no output {name}{f'[{position}]' if name else position}{advice}"
            )
        return output

    def _place(self, op_type: str) -> dict[str, Any]:
        root = self._root
        return {"name": f"{root.node_name}/{op_type}", "device": root.device, "before": root}

    def _constant(self, values: Any, dtype: DType | None) -> SSAValue:
        if dtype is not None and dtype.is_integer and np.any(np.asarray(values) % 1):
            raise TfgError(f"{values!r} cannot be represented as {dtype}; return None for such nodes")
        anchors = [
            value if is_control(value) else self._body.control_of(value) for value in self._flowing[:1]
        ]
        node = self._body.constant(values, dtype, controls=anchors, **self._place("Const"))
        self.made.add(node)
        return node.results[0]

    def _list(self, items: Sequence[Any]) -> _List:
        """Numbers get the type of the list's first tensor."""
        first = next((item for item in items if isinstance(item, SSAValue | NodeOp | Term)), None)
        dtype = None if first is None else apparent_dtype(self.value(first, None))
        return _List(self.value(item, dtype) for item in items)

    def _node(self, term: Term) -> NodeOp:
        if (op_type := term.op_to_build) is None:
            raise TfgError(f"a replacement cannot offer a choice of ops, as in {term!r}")
        inputs = list(term.operands)
        signature = find_signature(self._root, op_type)
        specs = signature.inputs if signature is not None and len(signature.inputs) == len(inputs) else ()

        for index, operand in enumerate(inputs):
            if _is_list_input(operand, is_expected=bool(specs) and specs[index].is_list):
                inputs[index] = self._list(operand)
            elif isinstance(operand, SSAValue | NodeOp | Term | np.ndarray | np.generic):
                inputs[index] = self.value(operand, None)
        bound = {
            s.type_attr: apparent_dtype(i)
            for s, i in zip(specs, inputs, strict=False)
            if isinstance(i, SSAValue)
        }
        for index, operand in enumerate(inputs):
            if not isinstance(operand, SSAValue | _List):
                inputs[index] = self._constant(
                    operand, (specs[index].dtype or bound.get(specs[index].type_attr)) if specs else None
                )
        node = self._body.add(op_type, inputs, term.attrs, **self._place(op_type))
        if not any(
            source in self.made and source.inputs for source in filter(None, map(producer, node.inputs))
        ):
            self.first_ops.append(node)
        self.made.add(node)
        return node


def _is_list_input(operand: Any, is_expected: bool) -> bool:
    """A list of Python numbers is one constant."""
    if not isinstance(operand, list | tuple):
        return False
    are_arrays = all(isinstance(item, np.ndarray) for item in operand)
    return (is_expected and are_arrays) or any(isinstance(item, SSAValue | NodeOp | Term) for item in operand)


class _List(list[SSAValue]):
    """A list input, as against a list of numbers."""
