"""The difference between two modules, as text."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable

from tfg_dialect.exporters.pictures.changes import Comparison
from tfg_dialect.exporters.pictures.diagram import printable
from tfg_dialect.tools.diff.difference import listed

__all__ = ["difference_text"]


_MARKS = {"changed": "~", "removed": "-", "added": "+", "renamed": "="}


def difference_text(comparisons: Iterable[Comparison], limit: int) -> str:
    """Counts by op for each body, then at most `limit` of its nodes for each kind of change."""
    lines: list[str] = []
    for comparison in (c for c in comparisons if c.differs):
        boxes, own = comparison.diagram.boxes, comparison.own
        if own is not None and own.kind != "changed":
            lines.append(f"{_MARKS[own.kind]} {comparison.diagram.title}, of {len(boxes)} nodes")
            continue
        lines += [comparison.diagram.title, *(f"  {detail}" for detail in (own.details if own else ()))]
        for kind, mark in _MARKS.items():
            names = [name for name, change in comparison.changes.items() if change.kind == kind]
            if counts := Counter(boxes[name].op_type for name in names):
                lines.append(
                    f"  {len(names)} {kind}: {listed(f'{n} {op}' for op, n in counts.most_common())}"
                )
            for name in names[:limit]:
                box = boxes[name]
                inputs = f"({listed(box.edges)})" if box.edges and kind in ("added", "removed") else ""
                lines.append(f"  {mark} {name} = {box.op_type}{inputs}")
                lines += (f"      {detail}" for detail in comparison.changes[name].details)
            if len(names) > limit > 0:
                lines.append(f"    and {len(names) - limit} more")
    return "".join(f"{printable(line)}\n" for line in lines)
