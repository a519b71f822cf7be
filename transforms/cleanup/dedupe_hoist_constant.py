from __future__ import annotations

from collections.abc import Hashable
from dataclasses import dataclass, field

from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import SSAValue

from tfg_dialect.editing.body import MAX_MOVED_CONTROLS, Body
from tfg_dialect.editing.copying import unconnected_copy
from tfg_dialect.forms.plain_form import Form
from tfg_dialect.ir.node import NodeOp
from tfg_dialect.ir.order import topological_order
from tfg_dialect.ir.traits import Constant
from tfg_dialect.ir.uses import followers
from tfg_dialect.semantics.analysis.calls import referenced_names
from tfg_dialect.semantics.analysis.constants import constant_of
from tfg_dialect.semantics.analysis.effects import Effects
from tfg_dialect.semantics.analysis.hazards import Hazard, Hazards
from tfg_dialect.semantics.analysis.manager import analyses_of
from tfg_dialect.transforms.infrastructure.passes import TfgPass, edit_every_block
from tfg_dialect.transforms.rewriting.node_keys import NodeKeys

__all__ = ["DedupeHoistConstant"]


@dataclass(frozen=True)
class DedupeHoistConstant(TfgPass):
    """Replaces equal small constants with a single constant that has no control inputs.

    The control inputs of each replaced constant move to its users. They move to a new Identity node instead
    if there are many of them, if a user is a call, a control-flow op or a function's return, or if the
    interface names the constant. A constant that may be dead, or that is in a TF1 loop, is left unchanged.
    """

    name = "tfg-dedupe-hoist-constant"
    forms = Form.REGIONS

    max_size: int = field(
        default=10, metadata={"help": "Merge only constants with at most this many elements."}
    )
    assume_strict_calls: bool = field(
        default=False,
        metadata={"help": "Also move control inputs to calls. This may delay parts of the called function."},
    )

    def run(self, module: ModuleOp) -> bool:
        return edit_every_block(module, self._deduplicate)

    def _deduplicate(self, body: Body) -> None:
        analyses = analyses_of(body.module)
        keys, effects, hazards = NodeKeys(), analyses.get(Effects), analyses.get(Hazards)
        groups: dict[Hashable, list[NodeOp]] = {}
        for node in body.nodes:
            tensor = constant_of(node.results[0], body) if node.has_trait(Constant) else None
            is_small = tensor is not None and tensor.size <= self.max_size and effects.is_pure(node)
            if is_small and hazards.behind(node.control) < Hazard.FLOW:
                groups.setdefault(keys.computation(node), []).append(node)
        # Each reader gets all its new edges at once, since adding one copies those that it has.
        moved: dict[NodeOp, list[SSAValue]] = {}
        tops: dict[NodeOp, NodeOp] = {}
        for nodes in groups.values():
            if len(nodes) > 1:
                tops |= dict.fromkeys(nodes, _hoisted(nodes, body))
        for node in topological_order(body.block) if tops else ():
            if isinstance(node, NodeOp) and (top := tops.get(node, node)) is not node:
                body.add_controls(node, moved.pop(node, ()))
                self._replace(node, top, body, moved)
        for reader, tokens in moved.items():
            body.add_controls(reader, tokens)

    def _replace(self, node: NodeOp, top: NodeOp, body: Body, moved: dict[NodeOp, list[SSAValue]]) -> None:
        readers, tokens = followers(node), node.control_inputs
        can_move = len(tokens) <= MAX_MOVED_CONTROLS and all(map(self._takes_controls, readers))
        if body.is_pinned(node) or (tokens and not can_move):
            body.replace(node, body.add("Identity", [top], before=node))
            return
        for reader in readers:
            if isinstance(reader, NodeOp):
                moved.setdefault(reader, []).extend(tokens)
        body.merge(node, top)

    def _takes_controls(self, user: object) -> bool:
        if not isinstance(user, NodeOp):
            return False
        return self.assume_strict_calls or not (user.regions or referenced_names(user))


def _hoisted(nodes: list[NodeOp], body: Body) -> NodeOp:
    if free := [node for node in nodes if not node.control_inputs]:
        return free[0]
    top = unconnected_copy(nodes[0])
    top.node_name = body.fresh_name(f"{nodes[0].node_name or 'Const'}/hoisted")
    return body.insert(top, nodes[0])
