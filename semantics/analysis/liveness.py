"""Which nodes of the graph run when its entry points do."""

from __future__ import annotations

from collections.abc import Collection, Iterable
from functools import partial

from xdsl.ir import Operation, OpResult

from tfg_dialect.editing.body import Body
from tfg_dialect.ir.edges import TensorId
from tfg_dialect.ir.node import NodeOp
from tfg_dialect.ir.order import reachable
from tfg_dialect.ir.traits import OptionalInput
from tfg_dialect.ir.uses import incoming, predecessors, producer
from tfg_dialect.model.interface import MODEL_ROLES, EntryPoint, Port, Role

__all__ = ["cutting_feeds", "entries_running", "running_nodes"]


def cutting_feeds(body: Body) -> dict[TensorId, Port]:
    """The feeds that are sure to be supplied: the user's. A model's own, such as file names, are optional."""
    entries = (entry for entry in body.interface.entries if entry.role == Role.USER)
    return {feed.tensor: feed for entry in entries for feed in entry.feeds}


def running_nodes(body: Body, also: Iterable[NodeOp] = ()) -> set[Operation]:
    """What the interface, and the nodes in `also`, need of the graph that `body` edits.

    The user's feeds hide what lies behind them.
    """
    feeds = cutting_feeds(body)
    # An optional input is a cut only where it is supplied, so its default stays.
    cuts = {tensor for tensor in feeds if not body.node(tensor.node).has_trait(OptionalInput)}
    hidden = {
        value for tensor in cuts for value in body.node(tensor.node).outputs if value.index == tensor.port
    }

    def visible_predecessors(op: Operation) -> Iterable[Operation]:
        return filter(None, (producer(value) for value in incoming(op) if value not in hidden))

    cut_roots, whole_roots = [*also], list[NodeOp]()
    for entry in body.interface.entries:
        if entry.role in MODEL_ROLES:
            cut_roots += _roots(entry, body, cuts)
        else:
            whole_roots += _roots(entry, body, ())
    return reachable(cut_roots, visible_predecessors) | reachable(whole_roots, predecessors)


def _roots(entry: EntryPoint, body: Body, cuts: Collection[TensorId]) -> list[NodeOp]:
    tensors = (port.tensor for port in entry.feeds + entry.fetches if port.tensor not in cuts)
    return [*map(body.node, [*(tensor.node for tensor in tensors), *entry.targets])]


def entries_running(body: Body, entries: Iterable[EntryPoint]) -> dict[Operation, int]:
    """For each node of the graph, a bit for each entry point that runs it."""
    needs: dict[Operation, int] = {}
    for index, entry in enumerate(entries):
        fed = {
            v
            for port in entry.feeds
            for v in body.node(port.tensor.node).outputs
            if v.index == port.tensor.port
        }
        for op in reachable(list[Operation](map(body.node, entry.roots)), partial(_unfed_sources, fed)):
            needs[op] = needs.get(op, 0) | 1 << index
    return needs


def _unfed_sources(fed: set[OpResult], op: Operation) -> list[NodeOp]:
    return [*filter(None, (producer(value) for value in incoming(op) if value not in fed))]
