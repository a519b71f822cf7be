from __future__ import annotations

from dataclasses import dataclass

from xdsl.ir import Block, Operation

from tfg_dialect.editing.body import Body
from tfg_dialect.editing.colocation import colocated_with
from tfg_dialect.editing.copying import copy_ops
from tfg_dialect.editing.region_body import RegionBody
from tfg_dialect.forms.plain_form import Form
from tfg_dialect.ir.marks import cluster_marks
from tfg_dialect.ir.node import NodeOp
from tfg_dialect.ir.order import topological_order
from tfg_dialect.ir.regions import CaseRegionOp, IfRegionOp
from tfg_dialect.ir.traits import Check
from tfg_dialect.ir.types import dtype_of
from tfg_dialect.semantics.analysis.effects import Effects
from tfg_dialect.transforms.infrastructure.passes import BodyPass

__all__ = ["SinkIntoBranches"]


@dataclass(frozen=True)
class SinkIntoBranches(BodyPass):
    """Moves a pure node into the only branch that uses it.

    The node then runs only when that branch is taken. The pass works on IfRegion and CaseRegion ops, and
    never moves a node into a loop.

    A node is not moved if it has regions, is a check such as CheckNumerics, is colocated with another node,
    is in an XLA or TPU cluster, or is named by the interface.
    """

    name = "tfg-cf-sink"
    forms = Form.REGIONS

    def run_on(self, body: Body, effects: Effects) -> None:
        editors = [body]
        for editor in editors:
            inner = {r.block: RegionBody(r.block, editor) for node in editor.nodes for r in node.regions}
            editors += inner.values()
            for node in reversed(topological_order(editor.block)) if inner else ():
                if (
                    isinstance(node, NodeOp)
                    and (branch := _only_branch(node))
                    and _may_move(node, editor, effects)
                ):
                    _move(node, editor, inner[branch])
                    body.changed = True


def _only_branch(node: NodeOp) -> Block | None:
    """The region beside `node` that holds all its users, if that is a branch."""

    def region_beside(user: Operation | None) -> Block | None:
        block = None
        while user is not None and user.parent is not node.parent:
            block, user = user.parent, user.parent_op()
        return block if isinstance(user, IfRegionOp | CaseRegionOp) else None

    blocks = {region_beside(use.operation) for result in node.results for use in result.uses}
    return blocks.pop() if len(blocks) == 1 else None


def _may_move(node: NodeOp, body: Body, effects: Effects) -> bool:
    if node.regions or node.has_trait(Check) or colocated_with(node) or body.is_pinned(node):
        return False
    if cluster_marks(node):
        return False
    return effects.is_pure(node) and all(map(dtype_of, [*node.inputs, *node.outputs]))


def _move(node: NodeOp, source: Body, target: Body) -> None:
    (copy,) = copy_ops([node], {value: value for value in node.operands})
    assert isinstance(copy, NodeOp)
    copy.node_name = target.fresh_name(node.node_name or node.op_type)
    target.insert(copy, target.block.first_op)
    for old, new in zip(node.results, copy.results, strict=True):
        source.redirect(old, new)
    source.erase([node])
