from __future__ import annotations

from collections.abc import Hashable
from dataclasses import dataclass, field

from xdsl.dialects.builtin import ModuleOp

from tfg_dialect.editing.body import Body
from tfg_dialect.editing.copying import unconnected_copy
from tfg_dialect.forms.plain_form import Form
from tfg_dialect.ir.node import NodeOp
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
    """Replaces equal small constants with one that has no control inputs.

    Their control inputs move to their users. An Identity keeps them instead if a user is a call or
    a function's return, or if the interface names the constant. A constant that may be dead, or is
    in a TF1 loop, stays.
    """

    name = "tfg-dedupe-hoist-constant"
    forms = Form.REGIONS

    max_size: int = field(default=10, metadata={"help": "the most elements that a small constant has"})
    assume_strict_calls: bool = field(
        default=False, metadata={"help": "move control inputs to calls too, which may delay parts of them"}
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
        for nodes in groups.values():
            if len(nodes) > 1:
                top = _hoisted(nodes, body)
                for node in nodes:
                    if node is not top:
                        self._replace(node, top, body)

    def _replace(self, node: NodeOp, top: NodeOp, body: Body) -> None:
        readers = followers(node)
        if body.is_pinned(node) or (node.control_inputs and not all(map(self._takes_controls, readers))):
            body.replace(node, body.add("Identity", [top], before=node))
            return
        for reader in readers:
            if isinstance(reader, NodeOp):
                body.add_controls(reader, node.control_inputs)
        body.merge(node, top)

    def _takes_controls(self, user: object) -> bool:
        return isinstance(user, NodeOp) and (self.assume_strict_calls or not referenced_names(user))


def _hoisted(nodes: list[NodeOp], body: Body) -> NodeOp:
    if free := [node for node in nodes if not node.control_inputs]:
        return free[0]
    top = unconnected_copy(nodes[0])
    top.node_name = body.fresh_name(f"{nodes[0].node_name or 'Const'}/hoisted")
    return body.insert(top, nodes[0])
