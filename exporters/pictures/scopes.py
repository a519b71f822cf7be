"""Folds the boxes of a diagram into a tree of scopes, as the HTML page shows them.

Scopes follow the slashes in names, with these exceptions:

1. Inputs and outputs stand at the top level, where they can be seen. Many of them form a group.
2. A weight stands beside its first user, whatever its name. Many weights of one user form a group.
3. The saver and the initializers form one group, and so do a function's many unused parameters.
4. A scope that holds nearly everything is left out, since it says nothing while it is folded.
5. A scope is split where the folded boxes would otherwise seem to form a cycle.
6. A scope with too many members to lay out is cut into stretches.
"""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass
from itertools import groupby
from typing import NamedTuple

from tfg_dialect.exporters.pictures.changes import Comparison
from tfg_dialect.exporters.pictures.convex_groups import convex_groups
from tfg_dialect.exporters.pictures.diagram import ARGUMENT, RESULT, BoxPart
from tfg_dialect.exporters.pictures.parts import has_trait
from tfg_dialect.ir.order import post_order
from tfg_dialect.ir.traits import NextIteration

__all__ = ["Leaf", "Scope", "scope_tree"]

_MAX_DEPTH = 30
_MAX_MEMBERS, _STRETCH = 300, 100
_FEW = 4
_MAX_ENDS = 8
_ENDS = (BoxPart.INPUT, BoxPart.OUTPUT)
_NEARLY_ALL = 0.8


@dataclass
class Leaf:
    label: str
    name: str


@dataclass
class Scope:
    label: str
    members: list[Scope | Leaf]
    """Each comes after those that it needs."""
    kind: str = "names"
    """`names` for a name scope, `stretch` for a cut of a long one, `input`, `output`, or `aside` for the rest."""


class _Step(NamedTuple):
    """The next part of a name. Nodes with equal steps form a scope."""

    text: str
    can_join_scope: bool


def scope_tree(comparison: Comparison) -> Scope:
    return _TreeBuilder(comparison).tree()


class _TreeBuilder:
    def __init__(self, comparison: Comparison) -> None:
        self._boxes = boxes = comparison.diagram.boxes
        sources = {
            name: [edge.source for edge in (*box.edges, *comparison.lost_edges(name))]
            for name, box in boxes.items()
        }
        back_edges = {name for name, box in boxes.items() if has_trait(box, NextIteration)}
        self._order = post_order(boxes, lambda name: (s for s in sources[name] if s not in back_edges))
        position = {name: index for index, name in enumerate(self._order)}
        self._sources = {n: [s for s in sources[n] if position[s] < position[n]] for n in boxes}
        self._users: dict[str, list[str]] = {name: [] for name in boxes}
        for name in self._order:
            for source in sources[name]:
                self._users[source].append(name)
        self._weights: dict[str, list[str]] = {}
        """The weights that stand beside each box."""
        self._paths: dict[str, list[str]] = {}

    def tree(self) -> Scope:
        idle = self._idle_parameters()
        placed = self._attach_weights([name for name in self._order if name not in idle])
        model = [name for name in placed if not self._boxes[name].is_setup]
        setup = [name for name in placed if self._boxes[name].is_setup]
        self._paths = {name: self._path(name) for name in [*placed, *idle]}
        for part in _ENDS:
            ends = [name for name in model if self._boxes[name].part == part]
            if len(ends) > _MAX_ENDS:
                self._paths |= {name: [f"{part}s", name] for name in ends}
        while self._skip_dominant_scope(model):
            pass
        members = self._members(model, 0)
        for label, names in [("saver and setup", setup), ("unused or unchanged parameters", [*idle])]:
            if names:
                members.append(Scope(label, self._members(names, 0), "aside"))
        return Scope("", members)

    def _is_end(self, name: str) -> bool:
        return self._boxes[name].part in _ENDS

    def _path(self, name: str) -> list[str]:
        if self._boxes[name].op_type in (ARGUMENT, RESULT) or self._is_end(name):
            return [name]
        return name.split("/", _MAX_DEPTH)

    def _idle_parameters(self) -> dict[str, None]:
        """The results that only return an argument, and the arguments that no node uses. A loop has many."""
        boxes = self._boxes

        def is_idle(name: str) -> bool:
            if boxes[name].op_type == ARGUMENT:
                return all(boxes[user].op_type == RESULT for user in self._users[name])
            sources = [boxes[source].op_type for source in self._sources[name]]
            return boxes[name].op_type == RESULT and sources == [ARGUMENT]

        idle = [*filter(is_idle, self._order)]
        return dict.fromkeys(idle) if len(idle) >= _FEW else {}

    def _attach_weights(self, names: list[str]) -> list[str]:
        """Returns the names that are left to place."""
        hosts: dict[str, str] = {}
        for name in reversed(names):
            box = self._boxes[name]
            if box.part == BoxPart.WEIGHT and (users := self._users[name]):
                user = min(users, key=lambda u: (self._boxes[u].is_setup, self._boxes[u].op_type == RESULT))
                if self._boxes[user].is_setup == box.is_setup and name in self._sources[user]:
                    hosts[name] = hosts.get(user, user)
        for name in reversed(hosts):
            self._weights.setdefault(hosts[name], []).append(name)
        return [name for name in names if name not in hosts]

    def _skip_dominant_scope(self, names: list[str]) -> bool:
        inner = [self._paths[n] for n in names if not self._is_end(n)]
        for scope, count in Counter(path[0] for path in inner if len(path) > 1).most_common(1):
            if count >= _NEARLY_ALL * len(inner) and count > _FEW:
                for path in inner:
                    if path[0] == scope and len(path) > 1:
                        path[:2] = ["/".join(path[:2])]
                return True
        return False

    def _members(self, names: list[str], depth: int) -> list[Scope | Leaf]:
        """`names` have the first `depth` steps of their paths in common."""

        def step(name: str) -> _Step:
            path = self._paths[name]
            if depth == len(path):  # The node has the name of the scope that it is in.
                return _Step(name, can_join_scope=False)
            return _Step(path[depth], can_join_scope=not self._is_end(name))

        groups = convex_groups(names, self._sources, step)
        totals, seen = Counter(step(group[0]) for group in groups), Counter[_Step]()
        members: list[Scope | Leaf] = []
        for group in groups:
            key = step(group[0])
            seen[key] += 1
            label = key.text if self._is_end(group[0]) else _last_step(key.text)
            if len(group) == 1 and len(self._paths[group[0]]) <= depth + 1:
                members += self._with_weights(group[0], label)
                continue
            kind = self._boxes[group[0]].part if self._is_end(group[0]) else "names"
            member = _without_needless_scope(Scope(label, self._members(group, depth + 1), kind))
            if totals[key] > 1 and isinstance(member, Scope):
                member.label += f" ({seen[key]} of {totals[key]})"
            members.append(member)
        return self._in_stretches(members)

    def _with_weights(self, name: str, label: str) -> list[Scope | Leaf]:
        names = self._weights.get(name, [])
        weights = self._in_stretches([Leaf("/".join(n.split("/")[-2:]), n) for n in names])
        if len(names) > _FEW:
            weights = [Scope(f"{len(names)} constants and variables", weights, "aside")]
        members = [*weights, Leaf(label, name)]
        # TensorFlow names the constants that it makes for an op after that op, such as `strided_slice/stack`.
        are_its_own = len(names) > 1 and all(weight.startswith(f"{name}/") for weight in names)
        return [Scope(label, members)] if are_its_own and not self._is_end(name) else members

    def _in_stretches(self, members: list[Scope | Leaf]) -> list[Scope | Leaf]:
        """Inputs and outputs stay outside the stretches."""

        def is_end(member: Scope | Leaf) -> bool:
            return self._is_end(member.name) if isinstance(member, Leaf) else member.kind in _ENDS

        can_keep_out = sum(map(is_end, members)) <= 2 * _MAX_ENDS
        while len(members) > _MAX_MEMBERS:
            runs = [(end, [*run]) for end, run in groupby(members, lambda m: can_keep_out and is_end(m))]
            members = []
            for end, run in runs:
                if end or len(run) <= _FEW:
                    members += run
                else:
                    members += [_stretch(run[i : i + _STRETCH]) for i in range(0, len(run), _STRETCH)]
        return members


def _last_step(path: str) -> str:
    return path.rpartition("/")[2] or path or "/"


def _without_needless_scope(scope: Scope) -> Scope | Leaf:
    if len(scope.members) > 1:
        return scope
    (only,) = scope.members
    if only.label != scope.label and scope.kind == "names":
        only.label = f"{scope.label}/{only.label}"
    return only


def _stretch(members: list[Scope | Leaf]) -> Scope:
    first, last = members[0].label.partition(" … ")[0], members[-1].label.rpartition(" … ")[2]
    return Scope(f"{first} … {last}", members, "stretch")
