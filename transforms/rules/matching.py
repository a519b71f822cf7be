"""Matches one root of a pattern against the graph, and refuses what would not be safe to rewrite."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple, TypeVar

import numpy as np
from xdsl.ir import Operation, SSAValue

from tfg_dialect.editing.body import Body
from tfg_dialect.ir.marks import cluster_marks
from tfg_dialect.ir.node import NodeOp
from tfg_dialect.ir.regions import LoopRegionOp
from tfg_dialect.ir.tensor import TensorAttr
from tfg_dialect.ir.traits import Elementwise
from tfg_dialect.ir.types import dtype_of
from tfg_dialect.ir.uses import producer
from tfg_dialect.semantics.analysis.algebra import is_commutative
from tfg_dialect.semantics.analysis.constants import constant_of
from tfg_dialect.semantics.analysis.effects import Effects
from tfg_dialect.transforms.rules.literals import are_equal, is_literal, overlooked_attribute
from tfg_dialect.transforms.rules.match import Match, output_of
from tfg_dialect.transforms.rules.patterns import Pattern
from tfg_dialect.transforms.rules.terms import Many, Term, Variable, like

__all__ = ["Matcher", "Partial", "may_match"]

_Item = TypeVar("_Item")


class Partial(NamedTuple):
    """What has matched so far. It is never changed, so that going back is free."""

    bound: Mapping[str, Any] = {}
    places: Mapping[object, NodeOp] = {}
    """The node for the origin of each term, and for each constant variable."""
    nodes: tuple[NodeOp, ...] = ()
    leaves: tuple[SSAValue, ...] = ()
    outputs: tuple[SSAValue, ...] = ()
    edges: tuple[tuple[NodeOp, int], ...] = ()
    """The inputs that the pattern looked through."""
    exclusive: tuple[NodeOp, ...] = ()


class Matcher:
    """`reason` says why the attempt that got furthest failed."""

    def __init__(self, pattern: Pattern, start: Match, commutes: bool, sees_roots: bool) -> None:
        self.pattern, self.start = pattern, start
        self._commutes, self._sees_roots = commutes, sees_roots
        self.reason, self._progress = "", -1

    def fail(self, found: Partial, reason: str) -> Iterator[Partial]:
        if (progress := len(found.nodes) + len(found.leaves)) > self._progress:
            self.reason, self._progress = reason, progress
        return iter(())

    def root(self, term: Term, node: NodeOp, found: Partial) -> Iterator[Partial]:
        """Every way in which `node` matches as a root."""
        for more in self._node(term, node, found, is_root=True):
            if (output := output_of(term, node)) is None:
                self.fail(more, f"{node.describe()} lacks the output that the pattern names")
            else:
                yield more._replace(outputs=(*more.outputs, output))

    def _node(self, term: Term, node: NodeOp, found: Partial, is_root: bool = False) -> Iterator[Partial]:
        if reason := _objection(term, node, self.start):
            return self.fail(found, f"{node.describe()} {reason}")
        bound = dict(found.bound)
        if term.label and bound.setdefault(term.label, node) is not node:
            return self.fail(found, f"'{term.label}' would have to match two different nodes")
        if term.op_label and bound.setdefault(term.op_label, own := like(node)) != own:
            return self.fail(
                found, f"'{term.op_label}' would have to match two different ops or sets of attributes"
            )
        if not term.takes_any_attributes(is_root and self._sees_roots) and (
            name := overlooked_attribute(term, node)
        ):
            return self.fail(
                found, f"{node.describe()} has {name} = {node.attr(name)!r}, which the pattern ignores"
            )
        for name, wanted in term.attrs.items():
            actual = node.attr(name)
            expected = bound.setdefault(wanted.name, actual) if isinstance(wanted, Variable) else wanted
            if not are_equal(actual, expected):
                return self.fail(found, f"{node.describe()} has {name} = {actual!r}, not {expected!r}")
        exclusive = (*found.exclusive, node) if term.is_exclusive else found.exclusive
        if found.places.get(term.origin) is node:
            return iter([found._replace(bound=bound, exclusive=exclusive)])
        places, nodes = {**found.places, term.origin: node}, (*found.nodes, node)
        return self._inputs(
            term, node, found._replace(bound=bound, places=places, nodes=nodes, exclusive=exclusive)
        )

    def _inputs(self, term: Term, node: NodeOp, found: Partial) -> Iterator[Partial]:
        inputs = [*enumerate(node.inputs)]
        may_swap = self._commutes and is_commutative(node) and len(term.operands) > 1
        for order in [inputs, inputs[::-1]] if may_swap else [inputs]:
            for more in self._operands(term.operands, node, order, found):
                if _number_may_broadcast(term, node, [value for _, value in order], self.start):
                    self.fail(more, f"the constant of {node.describe()} may broadcast the other operand")
                else:
                    yield more

    def _operands(
        self, patterns: Sequence[Any], user: NodeOp, inputs: Sequence[tuple[int, SSAValue]], found: Partial
    ) -> Iterator[Partial]:
        if not patterns:
            yield found
            return
        first, rest = patterns[0], patterns[1:]
        if not isinstance(first, Many):
            for more in self._input(first, user, inputs[0], found):
                yield from self._operands(rest, user, inputs[1:], more)
            return
        most = len(inputs) - _fewest_inputs(rest)
        least = first.at_least if any(isinstance(pattern, Many) for pattern in rest) else most
        for count in range(most, least - 1, -1):
            if rest and count < len(inputs) and not _may_be(rest[0], inputs[count][1], self.start.body):
                continue
            for more in self.items(
                first, inputs[:count], found, lambda item, empty: self._input(first.item, user, item, empty)
            ):
                yield from self._operands(rest, user, inputs[count:], more)

    def items(
        self,
        many: Many,
        items: Sequence[_Item],
        found: Partial,
        match_item: Callable[[_Item, Partial], Iterator[Partial]],
    ) -> Iterator[Partial]:
        """Matches all the items. Only the first may match in several ways, or the ways would multiply."""
        if not items:
            yield from self.gathered(many, [], found)
            return
        for first in match_item(items[0], self.for_item(many, found)):
            matched = [first]
            for item in items[1:]:
                if (more := next(match_item(item, self.for_item(many, matched[-1])), None)) is None:
                    break
                matched.append(more)
            else:
                yield from self.gathered(many, matched, found)

    def for_item(self, many: Many, found: Partial) -> Partial:
        """What one item of a list starts from: only what all items share."""
        own = self.pattern.item_names[many]
        return Partial({name: value for name, value in found.bound.items() if name not in own})

    def gathered(self, many: Many, items: Sequence[Partial], found: Partial) -> Iterator[Partial]:
        """Adds the matches of a list's items, with a list for each name that they do not share."""
        bound = {**found.bound, **(self.for_item(many, items[-1]).bound if items else {})}
        for name in self.pattern.item_names[many]:
            values = [item.bound.get(name) for item in items]
            if not _are_same_lists(bound.setdefault(name, values), values):
                return self.fail(found, f"'{name}' would have to match two different lists")

        joined = {
            field: tuple(part for partial in (found, *items) for part in getattr(partial, field))
            for field in ("nodes", "leaves", "outputs", "edges", "exclusive")
        }
        return iter([found._replace(bound=bound, **joined)])

    def _input(
        self, pattern: Any, user: NodeOp, operand: tuple[int, SSAValue], found: Partial
    ) -> Iterator[Partial]:
        index, value = operand
        pattern = _without_absent_ops(pattern, value)
        if isinstance(pattern, Variable) and not pattern.is_constant:
            if found.bound.get(pattern.name, value) is not value:
                yield from self.fail(found, f"'{pattern.name}' would have to match two different values")
            else:
                yield found._replace(
                    bound={**found.bound, pattern.name: value}, leaves=(*found.leaves, value)
                )
            return
        yield from self._source(pattern, value, found._replace(edges=(*found.edges, (user, index))))
        if isinstance(pattern, Term) and pattern.is_optional:
            yield from self._input(pattern.operands[0], user, operand, found)

    def _source(self, pattern: Any, value: SSAValue, found: Partial) -> Iterator[Partial]:
        node, body = producer(value), self.start.body
        if node is None or body.is_fed(value):
            return self.fail(found, f"{pattern!r} cannot match a function argument or a fed tensor")
        if not isinstance(pattern, Term):
            return self._constant(pattern, node, constant_of(value, body), found)
        if node.op_type in pattern.op_types and value is not output_of(pattern, node):
            return self.fail(found, f"another output of {node.describe()} is used")
        return self._node(pattern, node, found)

    def _constant(
        self, pattern: Any, node: NodeOp, tensor: TensorAttr | None, found: Partial
    ) -> Iterator[Partial]:
        if tensor is None or not tensor.is_readable:
            return self.fail(found, f"{node.describe()} is not a constant")
        found = found._replace(nodes=(*found.nodes, node))
        if not isinstance(pattern, Variable):
            if is_literal(tensor, pattern):
                return iter([found])
            return self.fail(found, f"{node.describe()} is not {pattern!r}")
        if pattern.name in found.bound and TensorAttr.of(found.bound[pattern.name]) != tensor:
            return self.fail(found, f"'{pattern.name}' would have to match two different constants")
        bound = {**found.bound, pattern.name: tensor.numpy()}
        return iter([found._replace(bound=bound, places={**found.places, pattern: node})])

    def finished(self, found: Partial) -> Match | None:
        """The match, unless a node that must go with the rewrite would have to stay."""
        start, edges, roots = self.start, set(found.edges), {producer(value) for value in found.outputs}
        for node in found.exclusive:
            if node in roots:
                continue
            uses = (use for result in node.results for use in result.uses)
            if _is_outside_a_loop_of(node, start.root):
                self.fail(found, f"{node.describe()} is outside the loop, where its work is done only once")
                return None
            if any((use.operation, use.index) not in edges for use in uses) or start.body.is_pinned(node):
                self.fail(found, f"{node.describe()} has another user")
                return None
        return Match(
            start.root, start.body, start.analyses, {**found.bound}, found.nodes, found.leaves, found.outputs
        )


def may_match(term: Term, node: NodeOp | None, body: Body) -> bool:
    """Whether the right ops and constants are there, in any order. Most attempts end at this quick look."""
    if node is None or node.op_type not in term.op_types:
        return False
    inputs = node.inputs
    for operand in term.operands:
        if type(operand) is Variable and not operand.is_constant:
            continue
        if (
            term.op_label
            and _repeats_op(term, operand)
            and type(node) not in map(type, map(producer, inputs))
        ):
            return False
        if not isinstance(operand, Many) and not any(_may_be(operand, value, body) for value in inputs):
            return False
    return True


def _repeats_op(term: Term, operand: Any) -> bool:
    return isinstance(operand, Term) and operand.op_label == term.op_label and not operand.is_optional


def _may_be(operand: Any, value: SSAValue, body: Body) -> bool:
    node = producer(value)
    while isinstance(operand, Term):
        if node is not None and node.op_type in operand.op_types and may_match(operand, node, body):
            return True
        if not operand.is_optional:
            return False
        operand = operand.operands[0]
    if isinstance(operand, Variable):
        return not operand.is_constant or constant_of(value, body) is not None
    return isinstance(operand, Many) or is_literal(constant_of(value, body), operand)


def _without_absent_ops(pattern: Any, value: SSAValue) -> Any:
    """Skips the optional terms that `value` cannot come from."""
    node = producer(value)
    while (
        isinstance(pattern, Term) and pattern.is_optional and not (node and node.op_type in pattern.op_types)
    ):
        pattern = pattern.operands[0]
    return pattern


def _fewest_inputs(patterns: Iterable[Any]) -> int:
    return sum(pattern.at_least if isinstance(pattern, Many) else 1 for pattern in patterns)


def _are_same_lists(first: Sequence[Any], second: Sequence[Any]) -> bool:
    def are_same(a: Any, b: Any) -> bool:
        return TensorAttr.of(a) == TensorAttr.of(b) if isinstance(a, np.ndarray) else a == b

    return first is second or (len(first) == len(second) and all(map(are_same, first, second)))


def _number_may_broadcast(term: Term, node: NodeOp, inputs: Sequence[SSAValue], match: Match) -> bool:
    """Whoever writes `Mul(x, 1)` does not mean ones that give the result another shape than that of x."""
    if not node.has_trait(Elementwise) or len(inputs) != 2 or len(term.operands) != 2:
        return False
    for pattern, value, other in zip(term.operands, inputs, reversed(inputs), strict=True):
        if not isinstance(pattern, Term | Variable | Many | list | tuple) and getattr(
            match.constant(value), "ndim", 0
        ):
            return match.shape(other) is None or match.shape(other) != match.shape(node.results[0])
    return False


def _is_outside_a_loop_of(node: NodeOp, root: NodeOp) -> bool:
    inner: Operation | None = root
    while inner is not None and inner.parent is not node.parent:
        if isinstance(inner := inner.parent_op(), LoopRegionOp):
            return True
    return False


def _objection(term: Term, node: NodeOp, match: Match) -> str:
    if node.op_type not in term.op_types:
        return f"is not a {' or '.join(term.op_types)}"
    count, fewest = len(node.inputs), _fewest_inputs(term.operands)
    if count < fewest or (count > fewest and not any(isinstance(part, Many) for part in term.operands)):
        return f"has {count} inputs, not {fewest}"
    if not match.analyses.get(Effects).is_pure(node):
        return "is not pure, or its signature is not known"
    if match.body.is_fed(node):
        return "is fed"
    if any(dtype_of(value) is None for value in node.outputs):
        return "has an output of unknown type"
    if node.device and node.device != match.root.device:
        return "is on another device"
    if cluster_marks(node) != cluster_marks(match.root):
        return "is in another XLA or TPU cluster"
    return ""
