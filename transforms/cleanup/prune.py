from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Operation

from tfg_dialect.editing.body import Body
from tfg_dialect.errors import TfgError
from tfg_dialect.forms.plain_form import Form
from tfg_dialect.ir.attribute_kinds import declared_shape
from tfg_dialect.ir.marks import DO_NOT_REMOVE, cluster_of, cluster_served_by
from tfg_dialect.ir.node import NodeOp
from tfg_dialect.ir.order import reachable
from tfg_dialect.ir.traits import ClusterMetadata, IdentityN, Placeholder
from tfg_dialect.ir.uses import predecessors, predecessors_in_block, producer
from tfg_dialect.model.interface import Port
from tfg_dialect.semantics.analysis.hazards import Hazard, Hazards
from tfg_dialect.semantics.analysis.liveness import cutting_feeds, running_nodes
from tfg_dialect.semantics.analysis.manager import analyses_of
from tfg_dialect.transforms.infrastructure.passes import TfgPass, edit_every_block
from tfg_dialect.transforms.rewriting.placeholders import add_placeholder, fed_dtype
from tfg_dialect.transforms.rewriting.remarks import remark
from tfg_dialect.transforms.rewriting.stale_shapes import forget_shapes_after, warn_of_contradictions

__all__ = ["Prune"]


@dataclass(frozen=True)
class Prune(TfgPass):
    """Removes the nodes that the fetches and targets do not need.

    In the graph, the pass keeps the fetches, the targets and everything that they depend on, stopping at the
    feeds that you give. The remaining nodes keep their order.

    A node that is needed only for a fed output becomes a Placeholder with the same name. If the fed output is
    not the first, as in `z:1`, the node becomes an IdentityN of Placeholders, so the tensor keeps its name. A
    PlaceholderWithDefault keeps its default.

    If a feed states a new shape, its Placeholder gets that shape, and the shapes recorded on later nodes are
    removed. A warning names nodes that cannot succeed with the new shape.

    In a function or a region, the pass keeps what the results and control results need. It also keeps every
    write, check and other side effect, because TensorFlow runs those in some kinds of call.

    Nodes marked `_grappler_do_not_remove` are always kept, and so is the metadata of a TPU cluster that is
    kept.
    """

    name = "tfg-prune"
    forms = Form.REGIONS

    def run(self, module: ModuleOp) -> bool:
        reshaped: list[NodeOp] = []

        def prune(body: Body) -> None:
            needed = _cut_at_feeds(body, reshaped) if body.is_graph else _needed_in_block(body)
            body.erase(node for node in body.nodes if node not in needed)

        changed = edit_every_block(module, prune, innermost_first=True)
        if reshaped := [node for node in reshaped if node.parent is not None]:
            forget_shapes_after(reshaped, module)
            warn_of_contradictions(module)
        return changed


def _needed_in_block(body: Body) -> set[Operation]:
    hazards, end = analyses_of(body.module).get(Hazards), body.block.last_op
    assert end is not None
    used = reachable([end], predecessors_in_block)
    acting = [node for node in body.nodes if node not in used and hazards.of(node) >= Hazard.WRITE]
    needed = reachable([end, *acting], predecessors_in_block) if acting else used
    return needed | reachable(list[Operation](_wanted_by_runtime(body, needed)), predecessors_in_block)


def _wanted_by_runtime(body: Body, needed: set[Operation]) -> list[NodeOp]:
    """The other nodes that are marked to stay, or without which a cluster that stays cannot be compiled."""
    others = [node for node in body.nodes if node not in needed]
    served = {
        node: cluster
        for node in others
        if (cluster := cluster_of(node) if node.has_trait(ClusterMetadata) else cluster_served_by(node))
    }
    live = {cluster_of(op) for op in needed if isinstance(op, NodeOp)} if served else set[str]()
    return [node for node in others if DO_NOT_REMOVE in node.attributes or served.get(node) in live]


def _cut_at_feeds(body: Body, reshaped: list[NodeOp]) -> set[Operation]:
    """Returns the nodes that are needed afterwards, and adds those that got a feed's shape to `reshaped`."""
    feeds_of: dict[NodeOp, list[Port]] = {}
    for feed in cutting_feeds(body).values():
        node = body.node(feed.tensor.node)
        feeds_of.setdefault(node, []).append(feed)
        if (
            node.has_trait(Placeholder)
            and feed.shape not in (None, declared_shape(node))
            and feed.shape != ()
        ):
            node.set_attr("shape", feed.shape)
            reshaped.append(node)
            body.mark_modified(node)
    needed = running_nodes(body)
    kept = [node for node, feeds in feeds_of.items() if node not in needed and _must_stay(node, feeds, body)]
    if kept := [*kept, *_wanted_by_runtime(body, needed)]:
        needed = running_nodes(body, kept)
    idle = {node: feeds for node, feeds in feeds_of.items() if node not in needed}
    doomed = [node for node in body.nodes if node not in needed] if idle else []
    stand_ins = {node: _stand_in(node, feeds, body) for node, feeds in idle.items()}
    for node in doomed:  # They may use an output that a stand-in lacks, or be a control input of a fed node.
        for op in node.walk() if node.regions else [node]:
            op.operands = ()
    for node, stand_in in stand_ins.items():
        needed |= {body.replace(node, stand_in), *predecessors(stand_in)}
        if any(feed.shape is not None for feed in idle[node]):
            reshaped.append(stand_in)
    return needed


def _is_placeholder(node: NodeOp | None) -> bool:
    return node is not None and node.has_trait(Placeholder) and not node.operands


def _must_stay(node: NodeOp, feeds: Sequence[Port], body: Body) -> bool:
    """Whether a node that never runs is its own stand-in already, or cannot have one."""
    sources = [*map(producer, node.operands)] if node.has_trait(IdentityN) else [node]
    if all(map(_is_placeholder, sources)):
        return True
    try:
        for feed in feeds:
            fed_dtype(feed, body)
    except TfgError as reason:
        remark(node, f"not pruned, since its feed cannot become a Placeholder: {reason}")
        return True
    return False


def _stand_in(node: NodeOp, feeds: Sequence[Port], body: Body) -> NodeOp:
    placeholders = {
        feed.tensor.port: add_placeholder(feed, body, f"{node.node_name}/feed_{feed.tensor.port}", node)
        for feed in feeds
    }
    last = max(placeholders)
    if last == 0:
        return placeholders[0]
    inputs = [placeholders.get(port, placeholders[last]) for port in range(last + 1)]
    return body.add("IdentityN", [inputs], before=node)
