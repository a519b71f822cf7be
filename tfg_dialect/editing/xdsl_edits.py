"""Keeps a node's name alive when xDSL's `Rewriter`, a plain pattern or PDL replaces the node."""

from __future__ import annotations

from collections.abc import Sequence

from xdsl.dialects.builtin import UnknownLoc
from xdsl.ir import Block, SSAValue

from tfg_dialect.editing.block_index import index_of
from tfg_dialect.editing.building import copy_op_for, make_node
from tfg_dialect.editing.colocation import colocated_with
from tfg_dialect.ir import hooks
from tfg_dialect.ir.lookup import module_of
from tfg_dialect.ir.marks import join_cluster
from tfg_dialect.ir.node import NodeOp
from tfg_dialect.ir.ops import GraphOp
from tfg_dialect.ir.revision import revision_of
from tfg_dialect.ir.tokens import token_means_outputs
from tfg_dialect.ir.types import is_control
from tfg_dialect.ir.uses import producer
from tfg_dialect.model.interface import stated_roots

__all__: list[str] = []


@hooks.node_replaced.implementation
def _pass_on_name(old: NodeOp, block: Block, replacements: dict[int, SSAValue]) -> None:
    """A nameless node in the place of `old` gets its name. Otherwise an Identity does, if the name is fetched."""
    index, holder = index_of(block), block.parent_op()
    revision_of(holder and module_of(holder)).note_edit()
    if not old.node_name or old.node_name in index.nodes:
        return
    values = [replacements[value.index] for value in old.outputs if value.index in replacements]
    token = replacements.get(old.control.index)
    heir = None
    if len(values) == len(old.outputs):
        heir = _nameless_source(values, token, block) or _stand_in(old, values, token, block)
    if heir is None:
        index.colocation.release(old, next(filter(None, map(index.nodes.get, colocated_with(old))), None))
        return
    heir.node_name, heir.device = old.node_name, heir.device or old.device
    join_cluster(heir, old)
    if colocated_with(old):
        index.colocation.join(heir, colocated_with(old))
    if isinstance(heir.location, UnknownLoc):
        heir.location = old.location


def _nameless_source(values: Sequence[SSAValue], token: SSAValue | None, block: Block) -> NodeOp | None:
    first = values[0] if values else token
    node = None if first is None else producer(first)
    if node is None or node.node_name or node.parent is not block:
        return None
    return node if node.outputs[: len(values)] == (*values,) else None


def _stand_in(old: NodeOp, values: Sequence[SSAValue], token: SSAValue | None, block: Block) -> NodeOp | None:
    """A fed node gets none: its users no longer see the feed, which the verifier then reports."""
    graph = block.parent_op()
    module = module_of(graph) if isinstance(graph, GraphOp) else None
    if graph is None or module is None or old.node_name not in stated_roots(module):
        return None
    strict = [source for source in map(producer, values) if source and token_means_outputs(source)]
    is_implied = token is None or not is_control(token) or producer(token) in strict
    controls = [] if token is None or is_implied else [token]
    node = make_node(graph, copy_op_for(len(values)), [values] if values else [], controls=controls)
    block.add_op(node)
    return node
