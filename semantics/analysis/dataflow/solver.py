"""Finds the fixed point of equations between facts. It knows nothing of TensorFlow."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from heapq import heappop, heappush
from typing import Generic, NamedTuple, Protocol, TypeVar

from tfg_dialect.ir.order import post_order, strong_components

__all__ = ["Equation", "Lattice", "Unsettled", "solve"]

_Key = TypeVar("_Key", bound=Hashable)
_Fact = TypeVar("_Fact")


class Lattice(Protocol[_Fact]):
    widening_delay: int
    max_rounds: int

    def join(self, a: _Fact, b: _Fact) -> _Fact: ...

    def widen(self, old: _Fact, new: _Fact) -> _Fact: ...


class Equation(NamedTuple, Generic[_Key]):
    """The facts of `targets` depend on those of `sources`. `subject` is for the caller's use."""

    sources: Sequence[_Key]
    targets: Sequence[_Key]
    subject: object = None


class Unsettled(Exception):
    """The fact of a key still grew after `max_rounds` rounds. The arguments are the key and the fact."""


def solve(
    equations: Sequence[Equation[_Key]],
    evaluate: Callable[[Equation[_Key]], Sequence[_Fact] | None],
    facts: dict[_Key, _Fact],
    lattice: Lattice[_Fact],
) -> None:
    """Grows `facts` until they satisfy all equations.

    `evaluate` reads `facts`, and gives one for each target, or None if it cannot tell yet. An equation outside
    of cycles is evaluated once. Each cycle settles before anything after it is looked at.
    """
    readers: defaultdict[_Key, list[int]] = defaultdict(list)
    for index, equation in enumerate(equations):
        for source in equation.sources:
            readers[source].append(index)
    for component in _components(equations, readers):
        _settle([equations[index] for index in component], evaluate, facts, lattice)


def _components(equations: Sequence[Equation[_Key]], readers: dict[_Key, list[int]]) -> Iterable[list[int]]:
    """The indices of equations that depend on each other, with sources before their readers."""
    # Keys are vertices too, or a key with many writers and many readers would need an edge for each pair.
    numbers = {key: number for number, key in enumerate(readers, len(equations))}
    successors: dict[int, Sequence[int]] = {
        index: [numbers[key] for key in equation.targets if key in numbers]
        for index, equation in enumerate(equations)
    }
    successors.update((numbers[key], indices) for key, indices in readers.items())
    components = strong_components(successors)
    entered = _entries(components, successors)
    for component in components:
        if len(component) > 1:
            component = _in_flow_order(component, entered, successors)
        if indices := [vertex for vertex in component if vertex < len(equations)]:
            yield indices


def _entries(components: Sequence[list[int]], successors: dict[int, Sequence[int]]) -> set[int]:
    """The vertices of cycles that have an edge from outside their component."""
    homes = {vertex: number for number, found in enumerate(components) if len(found) > 1 for vertex in found}
    if not homes:
        return set()
    edges = ((source, target) for source, targets in successors.items() for target in targets)
    return {target for source, target in edges if target in homes and homes[target] != homes.get(source)}


def _in_flow_order(
    component: list[int], entered: set[int], successors: dict[int, Sequence[int]]
) -> list[int]:
    """Starting at the keys through which facts enter makes the back edges those of the program's loops."""
    inside = set(component)
    roots = [*sorted(entered & inside, reverse=True), *sorted(component)]
    return post_order(roots, lambda vertex: filter(inside.__contains__, successors[vertex]))[::-1]


def _settle(
    equations: Sequence[Equation[_Key]],
    evaluate: Callable[[Equation[_Key]], Sequence[_Fact] | None],
    facts: dict[_Key, _Fact],
    lattice: Lattice[_Fact],
) -> None:
    """Goes round one component. A round visits, in order, the equations whose sources have changed."""
    readers: defaultdict[_Key, list[int]] = defaultdict(list)
    for position, equation in enumerate(equations):
        for source in equation.sources:
            readers[source].append(position)
    pending = [(0, position) for position in range(len(equations))]
    queued = set(range(len(equations)))
    growth, last_grown = Counter[_Key](), dict[_Key, int]()
    while pending:
        round_, position = heappop(pending)
        queued.remove(position)
        equation = equations[position]
        if (found := evaluate(equation)) is None:
            continue
        for key, fact in zip(equation.targets, found, strict=True):
            users = readers.get(key, ())
            if key in facts:
                old = facts[key]
                if (fact := lattice.join(old, fact)) is old or fact == old:
                    continue
                if users and users[0] <= position:  # Every cycle has such a back edge.
                    growth[key] += last_grown.get(key) != round_
                    last_grown[key] = round_
                    if growth[key] > lattice.max_rounds:
                        raise Unsettled(key, fact)
                    if growth[key] > lattice.widening_delay:
                        fact = lattice.join(fact, lattice.widen(old, fact))
            facts[key] = fact
            for user in users:
                if user not in queued:
                    queued.add(user)
                    heappush(pending, (round_ + (user <= position), user))
