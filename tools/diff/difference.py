"""What differs between two modules. Nodes pair up by name, and the rest by what they compute."""

from __future__ import annotations

import re
from collections import deque
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping
from dataclasses import replace

from xdsl.ir import Attribute

from tfg_dialect.exporters.pictures.changes import Change, Comparison
from tfg_dialect.exporters.pictures.diagram import (
    CONTROL_EDGE,
    ENTRY_PREFIX,
    Box,
    Diagram,
    Edge,
    attribute_text,
)
from tfg_dialect.tools.diff.tensor_change import tensor_change

__all__ = ["compare", "listed"]

_LISTED = 6


def compare(old: list[Diagram], new: list[Diagram], ignore_names: bool = False) -> list[Comparison]:
    before, after = ({o.function: o for o in side} for side in (old, new))
    partners = _pair_up_bodies(before, after)
    comparisons = [
        _compare_bodies(before[partners[name]], diagram, ignore_names)
        if name in partners
        else _whole(diagram, "added")
        for name, diagram in after.items()
    ]
    paired = set(partners.values())
    return comparisons + [
        _whole(diagram, "removed") for name, diagram in before.items() if name not in paired
    ]


def _pair_up_bodies(
    before: Mapping[str | None, Diagram], after: Mapping[str | None, Diagram]
) -> dict[str | None, str | None]:
    """The old name for each new one that has a partner.

    Tracing numbers its functions anew each time, so those pair up without their numbers if need be. A function that
    a pass has renamed pairs up with the one that the same node called before.
    """
    partners = {name: name for name in after if name in before}
    spare = _grouped((name for name in before if name not in after), _unnumbered)
    for name in after:
        if name not in partners and spare.get(_unnumbered(name)):
            partners[name] = spare[_unnumbered(name)].popleft()
    unpaired, pending = before.keys() - partners.values(), deque(partners)
    while pending and unpaired:
        name = pending.popleft()
        for was, now in _callee_pairs(before[partners[name]], after[name]):
            if was in unpaired and now in after and now not in partners:
                unpaired.remove(was)
                partners[now] = was
                pending.append(now)
    return partners


def _callee_pairs(old: Diagram, new: Diagram) -> Iterator[tuple[str, str]]:
    for name, box in new.boxes.items():
        if box.callees and name in old.boxes:
            sides = (sorted(b.callees, key=lambda callee: callee.attribute) for b in (old.boxes[name], box))
            yield from (
                (a.function, b.function) for a, b in zip(*sides, strict=False) if a.attribute == b.attribute
            )


def _unnumbered(name: str | None) -> str | None:
    return name and re.sub(r"_\d+", "", name)


def _grouped(names: Iterable[str | None], key: Callable[..., Hashable]) -> dict[Hashable, deque[str]]:
    groups: dict[Hashable, deque[str]] = {}
    for name in filter(None, names):
        groups.setdefault(key(name), deque()).append(name)
    return groups


def _whole(diagram: Diagram, kind: str) -> Comparison:
    return Comparison(diagram, dict.fromkeys(diagram.boxes, Change(kind)), Change(kind))


def _content(box: Box, rename: Mapping[str, str]) -> Hashable:
    """`rename` gives the old names of sources. One that it lacks is new, so the box is like no old one."""
    edges = [(rename.get(edge.source), edge.port) for edge in box.edges]
    data = tuple(edge for edge in edges if edge[1] != CONTROL_EDGE)
    return box.op_type, data, frozenset(edges), frozenset({**box.defaults, **box.attributes}.items())


def _pair_up(old: Diagram, new: Diagram) -> dict[str, str]:
    """The old name for each new one that has a partner."""
    partners = {name: name for name in new.boxes if name in old.boxes}
    same = {name: name for name in old.boxes}
    spare = _grouped(
        (name for name in old.boxes if name not in partners), lambda n: _content(old.boxes[n], same)
    )
    for name, box in new.boxes.items():
        if spare and name not in partners and (candidates := spare.get(_content(box, partners))):
            partners[name] = candidates.popleft()
    return partners


def _compare_bodies(old: Diagram, new: Diagram, ignore_names: bool) -> Comparison:
    new_names = {before: after for after, before in _pair_up(old, new).items()}
    result = Comparison(replace(new, boxes=dict(new.boxes)), own=_own_change(old, new, ignore_names))
    for name, box in old.boxes.items():
        box = replace(box, edges=[e._replace(source=new_names.get(e.source, e.source)) for e in box.edges])
        if name not in new_names:
            result.diagram.boxes[name], result.changes[name] = box, Change("removed")
        elif details := list(_box_changes(box, new.boxes[new_names[name]])):
            result.changes[new_names[name]] = Change("changed", details)
            result.old_edges[new_names[name]] = box.edges
        elif new_names[name] != name and not ignore_names:
            result.changes[new_names[name]] = Change("renamed", [f"was '{name}'"])
    paired = set(new_names.values())
    result.changes |= {name: Change("added") for name in new.boxes if name not in paired}
    return result


def _own_change(old: Diagram, new: Diagram, ignore_names: bool) -> Change | None:
    sides = [old.attributes, new.attributes]
    # A GraphDef states no interface, which does not make it another graph.
    if not all(any(key.startswith(ENTRY_PREFIX) for key in side) for side in sides):
        sides = [{key: a for key, a in side.items() if not key.startswith(ENTRY_PREFIX)} for side in sides]
    details = [f"was '{old.function}'"] if old.function != new.function and not ignore_names else []
    details += _attribute_changes(*sides)
    return Change("changed", details) if details else None


def _box_changes(old: Box, new: Box) -> Iterator[str]:
    if old.op_type != new.op_type:
        yield f"op: {old.op_type} -> {new.op_type}"
    before, after = ([*map(str, box.data_edges)] for box in (old, new))
    if len(before) != len(after):
        yield f"inputs: {listed(before)} -> {listed(after)}"
    else:
        yield from (
            f"input {i}: {a} -> {b}" for i, (a, b) in enumerate(zip(before, after, strict=True)) if a != b
        )
    waited, waits = ({str(e) for e in box.edges if e.port == CONTROL_EDGE} for box in (old, new))
    for verb, edges in [("loses", waited - waits), ("gains", waits - waited)]:
        if edges:
            yield f"{verb} {listed(sorted(edges))}"
    if old.op_type == new.op_type:
        yield from _attribute_changes({**old.defaults, **old.attributes}, {**new.defaults, **new.attributes})
    else:
        yield from _attribute_changes(old.attributes, new.attributes)


def listed(items: Iterable[str | Edge]) -> str:
    """The first few, and a count of the rest."""
    texts = list(map(str, items))
    rest = f" and {len(texts) - _LISTED} more" if len(texts) > _LISTED else ""
    return ", ".join(texts[:_LISTED]) + rest or "none"


def _attribute_changes(old: Mapping[str, Attribute], new: Mapping[str, Attribute]) -> Iterator[str]:
    for key in sorted(old.keys() | new.keys()):
        before, after = old.get(key), new.get(key)
        if before != after:
            was, now = ("none" if side is None else attribute_text(side) for side in (before, after))
            change = f"{was} -> {now}" if was != now else f"differs beyond what is shown of {was}"
            yield f"{key}: {tensor_change(before, after) or change}"
