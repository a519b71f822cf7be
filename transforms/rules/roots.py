"""Finds the other roots of a pattern, among the users of what its first root has matched."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import Any

from xdsl.ir import SSAValue

from tfg_dialect.ir.node import NodeOp
from tfg_dialect.ir.uses import producer
from tfg_dialect.transforms.rules.match import Match
from tfg_dialect.transforms.rules.matching import Matcher, Partial
from tfg_dialect.transforms.rules.merging import objection_to_merging
from tfg_dialect.transforms.rules.terms import Many, Term, Variable

__all__ = ["MAX_CANDIDATES", "find_matches"]

MAX_CANDIDATES = 256
"""So many users of a value are looked at, and so many nodes tried as roots, or the cost would not be linear."""
_MAX_REFUSALS = 8
"""The steps of an unrolled loop share their weights, and none of them can join another."""


def find_matches(matcher: Matcher) -> Iterator[Match]:
    """Every way in which the pattern matches, with its first root at the matcher's start."""
    pattern = matcher.pattern
    if pattern.has_one_root:
        found = matcher.root(pattern.first, matcher.start.root, Partial())
    else:
        found = _RootSearch(matcher).roots(pattern.roots, Partial())
    return filter(None, map(matcher.finished, found))


class _RootSearch:
    def __init__(self, matcher: Matcher) -> None:
        self._matcher, self._start, self._tries = matcher, matcher.start, 0

    def roots(self, roots: Sequence[Term | Many], found: Partial) -> Iterator[Partial]:
        if not roots:
            yield found
            return
        root = roots[0]
        for more in self._siblings(root, found) if isinstance(root, Many) else self._root(root, found):
            yield from self.roots(roots[1:], more)

    def _root(self, term: Term, found: Partial) -> Iterator[Partial]:
        if term.origin in found.places:  # Another output of a node, or a node that another root uses.
            if (node := found.places[term.origin]).parent is self._start.root.parent:
                yield from self._matcher.root(term, node, found)
            else:
                self._matcher.fail(found, f"{node.describe()} is outside the region")
            return
        for node in self._candidates(term, found):
            yield from self._matcher.root(term, node, found)

    def _candidates(self, term: Term, found: Partial) -> Iterator[NodeOp]:
        if not found.outputs:
            yield self._start.root
            return
        taken, is_found = {producer(value) for value in found.outputs}, False
        for node in _nodes_for(term, found):
            if node not in taken and node.parent is self._start.root.parent and self._tries < MAX_CANDIDATES:
                self._tries, is_found = self._tries + 1, True
                yield node
        if not is_found:
            self._matcher.fail(found, f"there is no other node for {term!r}")

    def _siblings(self, many: Many, found: Partial) -> Iterator[Partial]:
        """All the nodes that match. One that cannot be merged with the first is left out."""
        matcher, term = self._matcher, many.item
        assert isinstance(term, Term)
        for node in self._candidates(term, found):
            for first in matcher.root(term, node, matcher.for_item(many, found)):
                items, shared = [first], matcher.for_item(many, first)
                places = {**found.places, **{key: first.places[key] for key in _constants(first, shared)}}
                known = shared._replace(places=places, outputs=(*found.outputs, *first.outputs))
                items += self._joining(term, first, shared, self._candidates(term, known))
                if len(items) >= max(many.at_least, 1):
                    yield from matcher.gathered(many, items, found)
                    return
                matcher.fail(first, f"only {len(items)} nodes match {many!r}")

    def _joining(
        self, term: Term, first: Partial, shared: Partial, nodes: Iterable[NodeOp]
    ) -> Iterator[Partial]:
        refusals = 0
        for node in nodes:
            if (item := next(self._matcher.root(term, node, shared), None)) is None:
                continue
            if self._may_join(first, item):
                yield item
            elif (refusals := refusals + 1) == _MAX_REFUSALS:
                return

    def _may_join(self, first: Partial, item: Partial) -> bool:
        nodes, outputs = first.nodes + item.nodes, first.outputs + item.outputs
        is_alone = self._matcher.finished(item) is not None
        return is_alone and not objection_to_merging(self._start, nodes, outputs)


def _constants(found: Partial, shared: Partial) -> list[Variable]:
    return [key for key in found.places if isinstance(key, Variable) and key.name in shared.bound]


def _nodes_for(term: Term, found: Partial) -> list[NodeOp]:
    """The nodes of the term's op that use something which has matched already, in the order they were added."""
    for operand in term.operands:
        if values := _values_for(operand, found):
            uses = [use for value in values for use in islice(value.uses, MAX_CANDIDATES)]
            users = dict.fromkeys(use.operation for use in reversed(uses))
            return [user for user in users if isinstance(user, NodeOp) and user.op_type in term.op_types]
    return []


def _values_for(pattern: Any, found: Partial) -> list[SSAValue]:
    if isinstance(pattern, Many):
        return _values_for(pattern.item, found)
    if isinstance(pattern, Variable):
        if pattern in found.places:
            return [*found.places[pattern].outputs]
        bound = found.bound.get(pattern.name)
        return [v for v in (bound if isinstance(bound, list) else [bound]) if isinstance(v, SSAValue)]
    if not isinstance(pattern, Term):
        return []
    nodes = [found.places[pattern.origin]] if pattern.origin in found.places else _nodes_for(pattern, found)
    values: list[SSAValue] = [value for node in nodes[:MAX_CANDIDATES] for value in node.outputs]
    return values + _values_for(pattern.operands[0], found) if pattern.is_optional else values
