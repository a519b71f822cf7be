"""Which nodes of the graph run when its entry points do."""

from __future__ import annotations

from collections.abc import Collection, Iterable

from xdsl.ir import Operation

from tfg_dialect.editing.body import Body
from tfg_dialect.ir.edges import TensorId
from tfg_dialect.ir.node import NodeOp
from tfg_dialect.ir.order import reachable
from tfg_dialect.ir.traits import OptionalInput
from tfg_dialect.ir.uses import predecessors, producer
from tfg_dialect.model.interface import EntryPoint, Port, Role
from tfg_dialect.xdsl_internals import operands_of

__all__ = ["cutting_feeds", "running_nodes"]

_CUT_ROLES = (Role.USER, Role.SIGNATURE)


def cutting_feeds(body: Body) -> dict[TensorId, Port]:
    """The feeds that are sure to be supplied: the user's. A model's own, such as file names, are optional."""
    entries = (entry for entry in body.interface.entries if entry.role == Role.USER)
    return {feed.tensor: feed for entry in entries for feed in entry.feeds}


def running_nodes(body: Body, also: Iterable[NodeOp] = ()) -> set[Operation]:
    """What the interface, and the nodes in `also`, need. The user's feeds hide what lies behind them."""
    feeds = cutting_feeds(body)
    # An optional input is a cut only where it is supplied, so its default stays.
    cuts = {tensor for tensor in feeds if not body.node(tensor.node).has_trait(OptionalInput)}
    hidden = {value for tensor in cuts for value in body.node(tensor.node).outputs[tensor.port :][:1]}

    def visible_predecessors(op: Operation) -> Iterable[Operation]:
        return filter(None, (producer(value) for value in operands_of(op) if value not in hidden))

    cut_roots, whole_roots = [*also], list[NodeOp]()
    for entry in body.interface.entries:
        if entry.role in _CUT_ROLES:
            cut_roots += _roots(entry, body, cuts)
        else:
            whole_roots += _roots(entry, body, ())
    return reachable(cut_roots, visible_predecessors) | reachable(whole_roots, predecessors)


def _roots(entry: EntryPoint, body: Body, cuts: Collection[TensorId]) -> list[NodeOp]:
    tensors = (port.tensor for port in entry.feeds + entry.fetches if port.tensor not in cuts)
    return [*map(body.node, [*(tensor.node for tensor in tensors), *entry.targets])]
