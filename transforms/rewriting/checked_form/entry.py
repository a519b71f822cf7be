"""Chooses the entry point that the checked form represents, and the order of its arguments and results."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace

from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Operation, SSAValue

from tfg_dialect.editing.body import Body
from tfg_dialect.errors import TfgError
from tfg_dialect.ir.edges import TensorId
from tfg_dialect.ir.module import graph_of
from tfg_dialect.ir.node import NodeOp
from tfg_dialect.ir.order import reachable
from tfg_dialect.ir.tensor import TensorAttr
from tfg_dialect.ir.traits import AssignsVariable, Feedable, Placeholder, Variable
from tfg_dialect.ir.uses import incoming, predecessors, producer
from tfg_dialect.model.interface import EntryPoint, Port, Role
from tfg_dialect.semantics.analysis.constants import constant_of, source_across_flow
from tfg_dialect.semantics.analysis.handle_flows import variable_identity
from tfg_dialect.transforms.rewriting.checked_form.schedule import schedule
from tfg_dialect.transforms.rewriting.freezing.entry_points import serving_entries

__all__ = ["fed_values", "initial_values", "ops_run_by", "sole_entry"]


def sole_entry(module: ModuleOp) -> EntryPoint:
    """The signature or the user's entry point, with every input that it needs.

    A signature's inputs and outputs are sorted by their keys. The user's keep their order, and are followed by the
    other placeholders, sorted by their names.
    """
    entries = serving_entries(module)
    signatures = [entry for entry in entries if entry.role == Role.SIGNATURE]
    if len(signatures) > 1:
        raise TfgError(
            f"an export holds one signature; choose one of {', '.join(e.name for e in signatures)}"
        )
    feeds: dict[TensorId, Port] = {}
    for entry in entries:
        for port in _in_order(entry, entry.feeds):
            known = feeds.get(port.tensor, Port(port.tensor))
            shape = known.shape if port.shape is None else port.shape
            dtype = port.dtype if entry.role == Role.USER and not (signatures and known.key) else None
            feeds[port.tensor] = Port(port.tensor, known.key or port.key, dtype, shape)
    fetches = [replace(port, dtype=None) for entry in entries for port in _in_order(entry, entry.fetches)]
    targets = [name for entry in entries for name in entry.targets]
    variables = [port for entry in entries for port in entry.variables]
    entry = EntryPoint(
        "user", Role.USER, (*feeds.values(),), (*fetches,), (*targets,), variables=(*variables,)
    )
    graph = Body(graph_of(module))
    return replace(entry, feeds=(*_feeds_after_cuts(graph, entry), *_open_placeholders(graph, entry)))


def _feeds_after_cuts(graph: Body, entry: EntryPoint) -> Sequence[Port]:
    """Where the user feeds a tensor within the graph, a signature's input that only led there is gone."""
    if all(graph.node(port.tensor.node).has_trait(Feedable) for port in entry.feeds if not port.key):
        return entry.feeds
    used = {value for op in ops_run_by(graph, entry, writes=lambda _: False) for value in incoming(op)}
    used.update(graph.value(port.tensor) for port in entry.fetches)
    return [port for port in entry.feeds if not port.key or graph.value(port.tensor) in used]


def _in_order(entry: EntryPoint, ports: Sequence[Port]) -> Sequence[Port]:
    return sorted(ports, key=lambda port: port.key) if entry.role == Role.SIGNATURE else ports


def fed_values(graph: Body, entry: EntryPoint) -> set[SSAValue]:
    return {graph.value(port.tensor) for port in entry.feeds}


def ops_run_by(graph: Body, entry: EntryPoint, writes: Callable[[Operation], bool]) -> list[Operation]:
    """What the fetches and targets need besides the feeds, in the order of `schedule`."""
    fed = fed_values(graph, entry)
    fetched = (port.tensor.node for port in entry.fetches if graph.value(port.tensor) not in fed)
    return schedule(graph.block, map(graph.node, [*fetched, *entry.targets]), writes, fed)


def _open_placeholders(graph: Body, entry: EntryPoint) -> list[Port]:
    fed, running = fed_values(graph, entry), ops_run_by(graph, entry, writes=lambda _: False)
    nodes = (op for op in running if isinstance(op, NodeOp) and op.has_trait(Placeholder))
    return [Port(TensorId(name)) for name in sorted(n.node_name for n in nodes if n.results[0] not in fed)]


def initial_values(graph: Body, initializers: Iterable[EntryPoint]) -> dict[object, TensorAttr]:
    """By `variable_identity`, the constants that the initializers assign, if they do nothing else to a variable."""
    roots = [graph.node(name) for entry in initializers for name in entry.roots]
    values: dict[object, TensorAttr | None] = {}
    for node in reachable(list[Operation](roots), predecessors):
        variable = producer(node.inputs[0]) if isinstance(node, NodeOp) and node.inputs else None
        if variable is not None and variable.has_trait(Variable) and node.has_trait(AssignsVariable):
            identity, value = (
                variable_identity(variable),
                constant_of(source_across_flow(node.operands[1], graph), graph),
            )
            values[identity] = value if values.get(identity, value) == value else None
    return {identity: value for identity, value in values.items() if value is not None}
