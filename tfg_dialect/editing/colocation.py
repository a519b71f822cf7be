"""Colocation: the `_class` attribute, whose `loc:@name` entries must name nodes that exist."""

from __future__ import annotations

from collections.abc import Iterable

from xdsl.dialects.builtin import ArrayAttr, StringAttr

from tfg_dialect.ir.node import NodeOp

__all__ = ["ColocationIndex", "colocated_with", "set_colocated_with"]

_CLASS = "_class"
_PREFIX = "loc:@"


def _entries(node: NodeOp) -> list[str]:
    listed = node.attributes.get(_CLASS)
    return (
        [item.data for item in listed if isinstance(item, StringAttr)]
        if isinstance(listed, ArrayAttr)
        else []
    )


def colocated_with(node: NodeOp) -> list[str]:
    """The names of the nodes that `node` must share a device with."""
    if _CLASS not in node.attributes:
        return []
    return [entry.removeprefix(_PREFIX) for entry in _entries(node) if entry.startswith(_PREFIX)]


def set_colocated_with(node: NodeOp, names: Iterable[str]) -> None:
    entries = [entry for entry in _entries(node) if not entry.startswith(_PREFIX)]
    entries += [_PREFIX + name for name in dict.fromkeys(names)]
    if entries:
        node.attributes[_CLASS] = ArrayAttr(map(StringAttr, entries))
    else:
        node.attributes.pop(_CLASS, None)


class ColocationIndex:
    """Finds the nodes that follow a given one, to keep their group together when it goes."""

    def __init__(self, nodes: Iterable[NodeOp]) -> None:
        self._followers: dict[str, list[NodeOp]] = {}
        for node in nodes:
            if _CLASS in node.attributes:
                self.add(node)

    def add(self, node: NodeOp) -> None:
        for name in colocated_with(node):
            self._followers.setdefault(name, []).append(node)

    def release(self, gone: NodeOp, heir: NodeOp | None = None) -> None:
        """The followers of an erased node follow its heir, or else the last of themselves."""
        name = gone.node_name
        followers = [node for node in self._followers.pop(name, ()) if node.parent is not None]
        if not followers:
            return
        leader = heir if heir is not None and heir.node_name else followers[-1]
        leader.device = leader.device or gone.device
        for node in followers:
            others = [other for other in colocated_with(node) if other != name]
            set_colocated_with(node, others if node is leader else [*others, leader.node_name])
            if node is not leader:
                self._followers.setdefault(leader.node_name, []).append(node)

    def join(self, node: NodeOp, names: Iterable[str]) -> None:
        """Colocates `node` with more nodes."""
        known = colocated_with(node)
        if added := [name for name in names if name not in known]:
            set_colocated_with(node, known + added)
            for name in added:
                self._followers.setdefault(name, []).append(node)
