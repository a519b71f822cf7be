"""The marks that a picture puts on what differs between two modules."""

from __future__ import annotations

from dataclasses import dataclass, field

from tfg_dialect.exporters.pictures.diagram import Diagram, Edge

__all__ = ["Change", "Comparison"]


@dataclass
class Change:
    kind: str
    """`added`, `removed`, `changed` or `renamed`."""
    details: list[str] = field(default_factory=list)


@dataclass
class Comparison:
    """The new graph or function with the removed boxes put back in, and what happened to each box."""

    diagram: Diagram
    changes: dict[str, Change] = field(default_factory=dict)
    own: Change | None = None
    """What happened to the graph or function itself."""
    old_edges: dict[str, list[Edge]] = field(default_factory=dict)
    """The edges that each changed box had before."""

    @property
    def differs(self) -> bool:
        return bool(self.changes or self.own)

    def lost_edges(self, name: str) -> list[Edge]:
        """The edges that the box had before and no longer has."""
        return (
            _without(self.old_edges[name], self.diagram.boxes[name].edges) if name in self.old_edges else []
        )

    def gained_edges(self, name: str) -> list[Edge]:
        """The edges that a changed box did not have before."""
        return (
            _without(self.diagram.boxes[name].edges, self.old_edges[name]) if name in self.old_edges else []
        )


def _without(edges: list[Edge], others: list[Edge]) -> list[Edge]:
    """An edge is the same even if the shape on its label has changed."""
    known = {(edge.source, edge.port) for edge in others}
    return [edge for edge in edges if (edge.source, edge.port) not in known]
