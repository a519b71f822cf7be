from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Operation, SSAValue

from tfg_dialect.editing.body import MAX_MOVED_CONTROLS, Body
from tfg_dialect.forms.plain_form import Form
from tfg_dialect.ir.marks import cluster_marks
from tfg_dialect.ir.node import NODE_FIELDS, NodeOp
from tfg_dialect.ir.order import topological_order
from tfg_dialect.ir.regions import nested_nodes
from tfg_dialect.ir.tokens import asks_for_lowering
from tfg_dialect.ir.traits import Copy, DoesNothing, Merge, SymbolicGradient, TrainingMarker, Variable
from tfg_dialect.ir.uses import producer, users
from tfg_dialect.model.interface import stated_interface
from tfg_dialect.semantics.analysis.effects import Effects
from tfg_dialect.semantics.analysis.hazards import Hazards
from tfg_dialect.semantics.analysis.manager import analyses_of
from tfg_dialect.transforms.infrastructure.passes import TfgPass, edit_every_block
from tfg_dialect.xdsl_internals import operands_of

__all__ = ["RemoveIdentities"]

_HARMLESS = NODE_FIELDS | {
    "T",
    "message",
    "_output_shapes",
    "_class",
    "_has_manual_control_dependencies",
    "_acd_function_control_output",
}


@dataclass(frozen=True)
class RemoveIdentities(TfgPass):
    """Removes Identity, IdentityN and NoOp nodes, and moves their control edges to their users.

    Such a node is kept in these cases:

    - It is fed, reads a reference variable, changes the device, or has attributes for another tool.
    - Moving its control edges would multiply them.
    - Another node waits for it, and its input comes from a Switch, a call or lowered control flow. A control
      edge directly from one of those would mean something else.

    A fetched Identity is removed only if its producer can take over its name. StopGradient and the markers of
    custom gradients are removed only if the module cannot be trained, which means that it has no variables,
    no object graph and no SymbolicGradient.
    """

    name = "tfg-remove-identities"
    forms = Form.REGIONS

    def run(self, module: ModuleOp) -> bool:
        may_train = bool(stated_interface(module).functions) or any(
            node.has_trait(Variable) or node.has_trait(SymbolicGradient) for node in nested_nodes(module)
        )
        removable = (Copy, DoesNothing) if may_train else (Copy, DoesNothing, TrainingMarker)
        harmless = _HARMLESS if may_train else _HARMLESS | {"_gradient_op_type"}

        def remove_from(body: Body) -> None:
            analyses = analyses_of(module)
            for node in topological_order(body.block):
                if (
                    isinstance(node, NodeOp)
                    and any(map(node.has_trait, removable))
                    and node.attributes.keys() <= harmless
                ):
                    _remove(node, body, analyses.get(Effects), analyses.get(Hazards))

        return edit_every_block(module, remove_from, generic=False)


def _remove(node: NodeOp, body: Body, effects: Effects, hazards: Hazards) -> None:
    sources = [*map(producer, node.inputs)]
    if node in sources or body.is_fed(node) or not effects.is_pure(node):
        return
    if node.device and any(source is None or source.device != node.device for source in sources):
        return
    if body.is_pinned(node):
        _give_name_to_producer(node, body, effects)
        return
    waiting = users(node.control)
    readers = [user for output in node.outputs for user in users(output)]
    # Each output of an IdentityN waits for all its inputs.
    is_barrier = len(sources) > 1
    if (waiting or is_barrier) and not all(map(body.has_own_token, node.inputs)):
        return
    input_tokens = [body.control_of(value) for value in node.inputs] if waiting or is_barrier else []
    for_readers = [
        *node.control_inputs,
        *(input_tokens if is_barrier and any(map(hazards.behind, node.inputs)) else ()),
    ]
    for_waiting = [*node.control_inputs, *input_tokens]
    if len(for_waiting) != 1 and not all(isinstance(user, NodeOp) for user in waiting):
        return
    if any(map(_is_wide, waiting)) or not (
        _can_take(readers, for_readers) and _can_take(waiting, for_waiting)
    ):
        return
    # All of a lowered node would wait, where only the part that uses this input did.
    if for_readers and any(isinstance(user, NodeOp) and asks_for_lowering(user) for user in readers):
        return
    for user in readers if for_readers else ():
        assert isinstance(user, NodeOp)
        body.add_controls(user, for_readers)
    if len(for_waiting) == 1:
        body.redirect(node.control, for_waiting[0])
    for user in users(node.control):
        assert isinstance(user, NodeOp)
        kept = [token for token in user.control_inputs if token is not node.control]
        user.operands = [*user.inputs, *dict.fromkeys([*kept, *for_waiting])]
    for output, value in zip(node.outputs, node.inputs, strict=True):
        body.redirect(output, value)
    body.erase([node])


def _can_take(receivers: Sequence[Operation], tokens: Sequence[SSAValue]) -> bool:
    """A Merge ignores the deadness of control inputs, and a return cannot wait on behalf of a result."""
    if not tokens or not receivers:
        return True
    if len(tokens) > MAX_MOVED_CONTROLS or len(receivers) * len(tokens) > len(receivers) + len(tokens):
        return False
    return all(isinstance(op, NodeOp) and not op.has_trait(Merge) and not _is_wide(op) for op in receivers)


def _is_wide(op: Operation) -> bool:
    """Changing the number of operands copies them all, which would be quadratic for such a node."""
    return len(operands_of(op)) >= 1000


def _give_name_to_producer(node: NodeOp, body: Body, effects: Effects) -> None:
    source = producer(node.operands[0]) if len(node.operands) == len(node.outputs) == 1 else None
    if source is None or not body.is_graph or len(source.outputs) != 1 or source.device != node.device:
        return
    keeps_order = node.control.first_use is None or body.has_own_token(node.operands[0])
    if keeps_order and not body.is_pinned(source) and effects.is_pure(source) and not cluster_marks(source):
        body.merge(node, source)
