"""Follows the entry points of a module through a pass, which may drop some or rename their tensors."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from xdsl.dialects.builtin import ModuleOp

from tfg_dialect.forms.checked_form import PLACEHOLDER_PERMUTATION
from tfg_dialect.ir.module import find_graph
from tfg_dialect.ir.traits import Feedable
from tfg_dialect.model.interface import EntryPoint, Port, stated_interface
from tfg_dialect.model.meta_graph_interface import UNCONSUMED
from tfg_dialect.semantics.running.interpreter import runnable_entries

__all__ = ["entries_of", "follow_entries", "permuted_placeholders", "placeholders_of"]


def entries_of(module: ModuleOp) -> list[EntryPoint]:
    """A checkpoint's MetaGraph has no signature. What passes keep of it is what nothing consumes."""
    if find_graph(module) is None:
        return []
    return runnable_entries(module) or [e for e in stated_interface(module).entries if e.name == UNCONSUMED]


def placeholders_of(module: ModuleOp) -> dict[str, bool]:
    """For each node of the graph, whether it may be fed without being among the feeds."""
    graph = find_graph(module)
    return {node.node_name: node.has_trait(Feedable) for node in graph.nodes} if graph else {}


def permuted_placeholders(module: ModuleOp) -> dict[str, tuple[int, ...]]:
    """For each placeholder, how `tfg-layout` has permuted its axes. That is empty for most."""
    graph = find_graph(module)
    placeholders = [node for node in graph.nodes if node.has_trait(Feedable)] if graph else []
    return {node.node_name: node.attr(PLACEHOLDER_PERMUTATION, ()) for node in placeholders}


def follow_entries(
    first: Mapping[int, EntryPoint], present: Sequence[EntryPoint]
) -> tuple[dict[int, EntryPoint], dict[str, str]] | None:
    """Those of `first` that remain, and the new names of their tensors. None if one is new or has changed."""
    remaining: dict[int, EntryPoint] = {}
    renamed: dict[str, str] = {}
    for entry in present:
        alike = [n for n, old in first.items() if n not in remaining and _is_same(old, entry)]
        if not alike:
            return None
        number = min(alike, key=lambda n: first[n].name != entry.name)
        remaining[number] = entry
        for old, new in zip(_ports(first[number]), _ports(entry), strict=True):
            if old.tensor != new.tensor:
                renamed[old.tensor.with_port()] = new.tensor.with_port()
    return (remaining, renamed) if remaining or not first else None


def _ports(entry: EntryPoint) -> list[Port]:
    return [*entry.feeds, *entry.fetches]


def _is_same(old: EntryPoint, new: EntryPoint) -> bool:
    """A caller that goes by a signature's keys does not notice a tensor's new name."""
    if (len(old.feeds), len(old.fetches), old.targets) != (len(new.feeds), len(new.fetches), new.targets):
        return False
    pairs = zip(_ports(old), _ports(new), strict=True)
    return all(a.tensor == b.tensor or (a.key and a.key == b.key and old.name == new.name) for a, b in pairs)
