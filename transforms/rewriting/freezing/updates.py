"""Takes the updates of variables out of a graph, such as those of a batch norm's moving statistics."""

from __future__ import annotations

from collections.abc import Collection

from xdsl.ir import SSAValue

from tfg_dialect.editing.body import Body
from tfg_dialect.ir.node import NodeOp
from tfg_dialect.ir.order import forward_predecessors, post_order
from tfg_dialect.ir.traits import AssignsVariable, NextIteration, ReferenceTwin, Variable, WritesVariable
from tfg_dialect.ir.uses import producer
from tfg_dialect.semantics.analysis.effects import is_reference
from tfg_dialect.semantics.analysis.hazards import Hazards
from tfg_dialect.semantics.analysis.manager import analyses_of

__all__ = ["drop_updates"]


def drop_updates(body: Body, among: Collection[NodeOp]) -> None:
    """The target may also be a constant, which TensorFlow's own freezer leaves in the place of a variable.

    An update whose result is used still computes it. One that has no plain op for that stays.
    """
    nodes = [
        op
        for op in post_order([node for node in body.nodes if node in among], forward_predecessors)
        if isinstance(op, NodeOp) and op in among
    ]
    hazards, temporary = analyses_of(body.module).get(Hazards), _on_temporaries(nodes)
    updates = [n for n in nodes if n.has_trait(WritesVariable) and n.inputs and n not in temporary]
    # Editing discards the analysis, so it is asked beforehand.
    ordering = {node: [bool(hazards.behind(value)) for value in node.inputs] for node in updates}
    twins = [node for node in nodes if node.has_trait(ReferenceTwin) and node.inputs]
    for node in updates:
        waits = [value for value, matters in zip(node.inputs, ordering[node], strict=True) if matters]
        if (stand_in := _stand_in(node, waits, body)) is not None:
            body.replace(node, stand_in)
    # A loop's back edge comes last, but must match the Merge that it leads to.
    for node in sorted(twins, key=lambda node: node.has_trait(NextIteration)):
        twin = node.get_trait(ReferenceTwin)
        if twin is not None and not all(map(is_reference, node.inputs)):
            inputs = [node.inputs] if "N" in node.attributes else node.inputs
            body.replace(node, body.add(twin.plain, inputs, node.explicit_attributes, before=node))


def _on_temporaries(nodes: list[NodeOp]) -> set[NodeOp | None]:
    """The nodes that work on a buffer of this run's own, as `tf.math.accumulate_n` makes."""
    found: set[NodeOp | None] = set()
    for node in nodes:
        if node.inputs:
            is_on_one = is_reference(node.inputs[0]) and producer(node.inputs[0]) in found
        else:
            is_on_one = not node.has_trait(Variable) and any(map(is_reference, node.outputs))
        if is_on_one:
            found.add(node)
    return found


def _stand_in(update: NodeOp, waits: list[SSAValue], body: Body) -> NodeOp | None:
    inputs = update.inputs
    is_read = any(value.first_use is not None or body.is_fetched(value) for value in update.outputs)
    if not is_read:
        return body.add("NoOp", controls=[*map(body.control_of, waits)], before=update)
    if update.has_trait(AssignsVariable):
        controls = [body.control_of(value) for value in waits if value is not inputs[-1]]
        return body.add("Identity", inputs[-1:], controls=controls, before=update)
    match update.op_type:
        case "AssignAdd":
            return body.add("Add", inputs, before=update)
        case "AssignSub":
            return body.add("Sub", inputs, before=update)
        case _:
            return None
