"""The entry points that a picture lists, and whose inputs and outputs it marks."""

from __future__ import annotations

from collections.abc import Container, Iterable, Sequence
from dataclasses import replace

from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Operation

from tfg_dialect.ir.edges import TensorId
from tfg_dialect.ir.module import graph_of
from tfg_dialect.ir.node import NodeOp
from tfg_dialect.ir.order import reachable
from tfg_dialect.ir.uses import is_unused, predecessors
from tfg_dialect.model.interface import (
    DEFAULT_SIGNATURE,
    MODEL_ROLES,
    EntryPoint,
    Port,
    Role,
    stated_interface,
)
from tfg_dialect.model.likely_ends import likely_inputs, likely_outputs

__all__ = ["runs_the_model", "shown_entries"]

_GUESSED = ""
"""The name of an entry point that the file does not state."""
_FEW_GUESSES = 3


def runs_the_model(entry: EntryPoint) -> bool:
    return entry.role in MODEL_ROLES and bool(entry.roots)


def shown_entries(module: ModuleOp) -> list[EntryPoint]:
    """The main one comes first. What the user has left unsaid of it is guessed."""
    entries = sorted(stated_interface(module).entries, key=_rank)
    nodes = graph_of(module).nodes
    if entries and runs_the_model(entries[0]):
        return [_with_needed_inputs(entry, nodes) if entry.role == Role.USER else entry for entry in entries]
    feeds = [feed for entry in entries if entry.role == Role.USER for feed in entry.feeds]
    outputs = _likely_outputs(nodes) or [TensorId(n.node_name) for n in nodes if n.outputs and is_unused(n)]
    guess = EntryPoint(
        _GUESSED, Role.USER, tuple(feeds or map(Port, likely_inputs(nodes))), tuple(map(Port, outputs))
    )
    return [guess, *(entry for entry in entries if entry.role != Role.USER)]


def _names_before(roots: Iterable[Operation], fed: Container[str] = ()) -> set[str]:
    def sources(op: Operation) -> Iterable[Operation]:
        return () if isinstance(op, NodeOp) and op.node_name in fed else predecessors(op)

    return {op.node_name for op in reachable(roots, sources) if isinstance(op, NodeOp)}


def _with_needed_inputs(entry: EntryPoint, nodes: Sequence[NodeOp]) -> EntryPoint:
    """A placeholder is an input even if `--feeds` does not name it."""
    fed, roots = {feed.tensor.node for feed in entry.feeds}, set(entry.roots)
    needed = _names_before((node for node in nodes if node.node_name in roots), fed) - fed
    return replace(entry, feeds=(*entry.feeds, *(Port(t) for t in likely_inputs(nodes) if t.node in needed)))


def _likely_outputs(nodes: Sequence[NodeOp]) -> list[TensorId]:
    """Among many guesses, those from which another is computed are mostly wrong."""
    guesses = likely_outputs(nodes)
    if len(guesses) <= _FEW_GUESSES:
        return guesses
    names = {guess.node for guess in guesses}
    earlier = _names_before(source for n in nodes if n.node_name in names for source in predecessors(n))
    return [guess for guess in guesses if guess.node not in earlier]


def _rank(entry: EntryPoint) -> tuple[bool, ...]:
    return (
        not runs_the_model(entry),
        entry.role != Role.USER,
        not entry.is_chosen,
        entry.name != DEFAULT_SIGNATURE,
    )
