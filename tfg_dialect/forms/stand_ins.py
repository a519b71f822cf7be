"""Lets a node of an unknown op stand in for a foreign op, so that code which knows only nodes can work around it."""

from __future__ import annotations

from collections.abc import Sequence

from xdsl.dialects.builtin import IntegerAttr, UnrealizedConversionCastOp, i64
from xdsl.ir import Attribute, Block, Operation, SSAValue

from tfg_dialect.editing.building import copy_op_for, make_node
from tfg_dialect.ir.foreign import foreign_name, outer_values
from tfg_dialect.ir.node import NodeOp, node_class
from tfg_dialect.ir.types import CONTROL, OPAQUE, dtype_of, is_control
from tfg_dialect.ir.uses import redirect_uses

__all__ = ["STANDS_FOR", "ForeignOp", "foreign_text"]

STANDS_FOR = "_foreign_op"
"""The attribute of a stand-in. Its number tells the op, and stays when a pass copies the node.

In a copy of the module that is only looked at or run, it holds the text of the op instead.
"""


class ForeignOp:
    """A foreign op that is out of its block. `stand_in` is there instead, and takes its captures as operands."""

    def __init__(self, op: Operation, number: int) -> None:
        assert op.parent is not None
        self.op, outer = op, outer_values(op)
        # The op must not count as a user meanwhile, so it uses the arguments of a block of its own.
        self._slots = Block(arg_types=[value.type for value in outer]).args
        slot_for = dict(zip(outer, self._slots, strict=True))
        for inner in op.walk():
            inner.operands = [slot_for.get(value, value) for value in inner.operands]
        self._tokens = [*filter(is_control, outer)]
        types = [result.type for result in op.results if not is_control(result)]
        if types == [OPAQUE]:  # One opaque result would be taken for a bundle of outputs.
            types.append(OPAQUE)
        node = node_class(foreign_name(op))([*types, CONTROL], {STANDS_FOR: IntegerAttr(number, i64)})
        node.connect([*(value for value in outer if not is_control(value)), *self._tokens])
        op.parent.insert_op_before(node, op)
        outputs = iter(node.outputs)
        for result in op.results:
            redirect_uses(result, node.control if is_control(result) else next(outputs))
        op.detach()
        self.stand_in = node

    def replace(self, node: NodeOp, *, keeps_name: bool = False) -> None:
        """Puts the op in the place of `stand_in`, or a clone in that of a copy. The copies must come first.

        With `keeps_name`, a node of the same name gives the op's results.
        """
        inputs, controls = [*node.inputs], [*node.control_inputs]
        tokens = controls
        if self._tokens:
            if len(controls) != len(self._tokens):
                tokens = [_add(node, "NoOp", [], controls).control] * len(self._tokens)
            controls = []
        elif controls and any(map(_is_tensor, inputs)):
            # The op takes no token, so one of its operands waits instead.
            index = next(index for index, value in enumerate(inputs) if _is_tensor(value))
            inputs[index], controls = _copy(node, inputs[index], controls), []
        op = self._placed(node, inputs, tokens)
        outputs = [result for result in op.results if not is_control(result)]
        outputs = [
            _cast(node, _copy(node, new, controls) if controls and _is_tensor(new) else new, old.type)
            for new, old in zip(outputs, node.outputs, strict=False)
        ]
        for old, new in zip(node.outputs, outputs, strict=False):
            redirect_uses(old, new)
        if node.control.first_use is not None:
            redirect_uses(node.control, _token_after(node, op, outputs))
        if keeps_name:
            values = [*filter(_is_tensor, outputs)]
            _add(node, copy_op_for(len(values)), [values] if values else []).node_name = node.node_name
        node.detach()
        node.drop_all_references()

    def _placed(self, node: NodeOp, inputs: Sequence[SSAValue], tokens: Sequence[SSAValue]) -> Operation:
        assert node.parent is not None
        data, waits = iter(inputs), iter(tokens)
        values: dict[SSAValue, SSAValue] = {
            slot: next(waits) if is_control(slot) else next(data) for slot in self._slots
        }
        if not isinstance(self.op, UnrealizedConversionCastOp):
            values = {slot: _cast(node, value, slot.type) for slot, value in values.items()}
        op = self.op if node is self.stand_in else self.op.clone()
        for inner in op.walk():
            inner.operands = [values.get(value, value) for value in inner.operands]
        node.parent.insert_op_before(op, node)
        return op


def _is_tensor(value: SSAValue) -> bool:
    return value.type == OPAQUE or (dtype_of(value) is not None and value.type.name.endswith("tensor"))


def _add(
    place: NodeOp,
    op_type: str,
    inputs: Sequence[Sequence[SSAValue]],
    controls: Sequence[SSAValue] = (),
) -> NodeOp:
    assert place.parent is not None
    types = [value.type for group in inputs for value in group]
    node = make_node(place, op_type, inputs, controls=controls, result_types=types)
    place.parent.insert_op_before(node, place)
    return node


def _copy(place: NodeOp, value: SSAValue, controls: Sequence[SSAValue] = ()) -> SSAValue:
    return _add(place, "Identity", [[value]], controls).outputs[0]


def _cast(place: NodeOp, value: SSAValue, type_: Attribute) -> SSAValue:
    if value.type == type_:
        return value
    assert place.parent is not None
    place.parent.insert_op_before(cast := UnrealizedConversionCastOp.get([value], [type_]), place)
    return cast.results[0]


def _token_after(node: NodeOp, op: Operation, outputs: Sequence[SSAValue]) -> SSAValue:
    """A token that waits for `op`. Nothing can wait for an op without results, so then only for its operands."""
    if (own := next(filter(is_control, op.results), None)) is not None:
        return own
    if not outputs:
        return _add(
            node, "NoOp", [], [*node.control_inputs, *(_token_of(node, v) for v in node.inputs)]
        ).control
    return _token_of(node, next(filter(_is_tensor, outputs), outputs[0]))


def _token_of(place: NodeOp, value: SSAValue) -> SSAValue:
    if _is_tensor(value) and value.type != OPAQUE:
        return _add(place, "Identity", [[value]]).control
    return _cast(place, value, CONTROL)


def foreign_text(op: Operation) -> str:
    """Equal for ops that differ at most in the names of their values."""
    outer = outer_values(op)
    slots = Block(arg_types=[value.type for value in outer]).args
    copy = op.clone(dict(zip(outer, slots, strict=True)), clone_name_hints=False)
    return str(copy)
