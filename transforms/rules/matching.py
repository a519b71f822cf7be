"""Matches a pattern against the graph, and refuses what would not be safe to rewrite."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from xdsl.ir import Operation, SSAValue

from tfg_dialect.dtypes import DType
from tfg_dialect.editing.body import Body
from tfg_dialect.ir.marks import cluster_marks
from tfg_dialect.ir.node import NodeOp
from tfg_dialect.ir.python_values import to_python
from tfg_dialect.ir.regions import LoopRegionOp
from tfg_dialect.ir.tensor import Array, TensorAttr
from tfg_dialect.ir.traits import Elementwise
from tfg_dialect.ir.types import dtype_of
from tfg_dialect.ir.uses import producer
from tfg_dialect.semantics.analysis.algebra import is_commutative
from tfg_dialect.semantics.analysis.constants import constant_of, lasting_constant_of
from tfg_dialect.semantics.analysis.effects import Effects
from tfg_dialect.semantics.analysis.manager import Analyses
from tfg_dialect.semantics.analysis.shapes import ShapeAnalysis
from tfg_dialect.transforms.rules.terms import Term, Variable

__all__ = ["Match", "Matcher", "may_match", "output_of"]


@dataclass(frozen=True)
class Match:
    """What a rule gets as its parameter `match`."""

    root: NodeOp
    body: Body
    analyses: Analyses = field(repr=False)
    bound: dict[str, Any] = field(default_factory=dict)
    nodes: tuple[NodeOp, ...] = ()
    """The nodes that the pattern's ops and constants matched."""
    leaves: tuple[SSAValue, ...] = ()
    """The values that its variables matched."""

    @property
    def dtype(self) -> DType:
        """That of the root's first output."""
        return dtype_of(self.root.results[0]) or DType.INVALID

    def shape(self, value: SSAValue) -> tuple[Any, ...] | None:
        """Numbers, and symbols that are equal for equal unknown sizes. None if the rank is unknown."""
        return self.analyses.get(ShapeAnalysis).shape(value)

    def keeps_shape(self, value: SSAValue) -> bool:
        """Whether the root's first output is sure to have the shape of `value`."""
        return self.shape(value) is not None and self.shape(value) == self.shape(self.root.results[0])

    def constant(self, value: SSAValue) -> Array | None:
        tensor = lasting_constant_of(value, self.body, self.analyses.get(Effects))
        return tensor.numpy() if tensor is not None and tensor.is_readable else None


class Matcher:
    """`reason` says why the attempt that got furthest failed."""

    def __init__(self, commutes: bool, sees_root: bool) -> None:
        self._commutes, self._sees_root = commutes, sees_root
        self.reason, self._progress = "", -1

    def _fail(self, match: Match, reason: str) -> Iterator[Match]:
        if (progress := len(match.nodes) + len(match.leaves)) > self._progress:
            self.reason, self._progress = reason, progress
        return iter(())

    def node(self, term: Term, node: NodeOp, match: Match) -> Iterator[Match]:
        """Every way in which `node` matches."""
        if reason := _objection(term, node, match):
            return self._fail(match, f"{node.describe()} {reason}")
        if term.label and match.bound.get(term.label, node) is not node:
            return self._fail(match, f"'{term.label}' would be two different nodes")
        is_seen = bool(term.label) or (self._sees_root and node is match.root)
        if not is_seen and (name := _overlooked_attribute(term, node)):
            return self._fail(
                match, f"{node.describe()} has {name} = {node.attr(name)!r}, which the pattern ignores"
            )
        bound = {**match.bound, term.label: node} if term.label else dict(match.bound)
        for name, wanted in term.attrs.items():
            actual = node.attr(name)
            expected = bound.setdefault(wanted.name, actual) if isinstance(wanted, Variable) else wanted
            if not _are_equal(actual, expected):
                return self._fail(match, f"{node.describe()} has {name} = {actual!r}, not {expected!r}")
        match = replace(match, bound=bound, nodes=(*match.nodes, node))
        orders = (
            [node.inputs, node.inputs[::-1]] if self._commutes and is_commutative(node) else [node.inputs]
        )
        return (found for inputs in orders for found in self._inputs(term, node, inputs, match))

    def _inputs(self, term: Term, node: NodeOp, inputs: Sequence[SSAValue], match: Match) -> Iterator[Match]:
        for found in self._operands(term.operands, inputs, match):
            if _number_may_broadcast(term, node, inputs, found):
                self._fail(found, f"the constant of {node.describe()} may broadcast the other operand")
            else:
                yield found

    def _operands(self, patterns: Sequence[Any], values: Sequence[SSAValue], match: Match) -> Iterator[Match]:
        if not patterns:
            yield match
            return
        for found in self._value(patterns[0], values[0], match):
            yield from self._operands(patterns[1:], values[1:], found)

    def _value(self, pattern: Any, value: SSAValue, match: Match) -> Iterator[Match]:
        if isinstance(pattern, Variable) and not pattern.is_constant:
            if match.bound.get(pattern.name, value) is not value:
                return self._fail(match, f"'{pattern.name}' would be two different values")
            return iter(
                [replace(match, bound={**match.bound, pattern.name: value}, leaves=(*match.leaves, value))]
            )
        node = producer(value)
        if node is None or match.body.is_fed(value):
            return self._fail(match, f"{pattern!r} would look through an argument or a feed")
        if not isinstance(pattern, Term):
            return self._constant(pattern, node, constant_of(value, match.body), match)
        if node.op_type in pattern.op_types and value is not output_of(pattern, node):
            return self._fail(match, f"another output of {node.describe()} is used")
        return self.node(pattern, node, match)

    def _constant(
        self, pattern: Any, node: NodeOp, tensor: TensorAttr | None, match: Match
    ) -> Iterator[Match]:
        if tensor is None or not tensor.is_readable:
            return self._fail(match, f"{node.describe()} is no constant")
        match = replace(match, nodes=(*match.nodes, node))
        if not isinstance(pattern, Variable):
            if _is_filled_with(tensor, pattern):
                return iter([match])
            return self._fail(match, f"{node.describe()} is not {pattern!r} throughout")
        if pattern.name in match.bound and TensorAttr.of(match.bound[pattern.name]) != tensor:
            return self._fail(match, f"'{pattern.name}' would be two different constants")
        return iter([replace(match, bound={**match.bound, pattern.name: tensor.numpy()})])


def may_match(term: Term, node: NodeOp | None, body: Body) -> bool:
    """Whether the right ops and constants are there, in any order. Most attempts end at this quick look."""
    if node is None or node.op_type not in term.op_types:
        return False
    inputs = node.inputs
    for operand in term.operands:
        if isinstance(operand, Term):
            is_there = any(may_match(operand, producer(value), body) for value in inputs)
        elif isinstance(operand, Variable):
            is_there = not operand.is_constant or any(constant_of(v, body) is not None for v in inputs)
        else:
            is_there = any(_is_filled_with(constant_of(value, body), operand) for value in inputs)
        if not is_there:
            return False
    return True


def output_of(term: Term, node: NodeOp) -> SSAValue | None:
    indices = (
        [0] if term.output is None else node.layout.output_indices.get(term.output[0], [])[term.output[1] :]
    )
    return node.results[indices[0]] if indices and node.outputs else None


def _is_filled_with(tensor: TensorAttr | None, number: Any) -> bool:
    without_repeats = None if tensor is None else tensor.data.without_repeats
    if without_repeats is None or len(without_repeats) != 1:
        return False
    return _is_number(without_repeats[0], number) and _is_negative(without_repeats[0]) == _is_negative(number)


def _is_number(element: Any, number: Any) -> bool:
    """A pattern's 0.1 stands for the nearest number of the constant's type, as it does in a replacement."""
    if (
        isinstance(number, float)
        and not isinstance(element, bytes)
        and DType.from_numpy(element.dtype).is_floating
    ):
        with np.errstate(over="ignore"):
            rounded = element.dtype.type(number)
        return bool(element == rounded and np.isclose(float(rounded), number, rtol=0.01, atol=0))
    return bool(element == number)


def _are_equal(actual: Any, expected: Any) -> bool:
    """Float attributes have 32 bits, so a pattern's 0.2 stands for the nearest of those."""
    if isinstance(actual, tuple) and isinstance(expected, list | tuple):
        return len(actual) == len(expected) and all(map(_are_equal, actual, expected))
    if isinstance(actual, float) and isinstance(expected, int | float):
        return bool(np.float32(actual) == np.float32(expected))
    return np.array_equal(np.asarray(actual, object), np.asarray(expected, object))


def _overlooked_attribute(term: Term, node: NodeOp) -> str | None:
    """Whoever writes `MatMul(x, y)` does not mean one that transposes."""
    signature = node.signature
    for name, default in signature.defaults.items() if signature else ():
        is_free = name in term.attrs or (signature is not None and name in signature.layout_attrs)
        if not is_free and not _are_equal(node.attr(name), to_python(default)):
            return name
    return None


def _number_may_broadcast(term: Term, node: NodeOp, inputs: Sequence[SSAValue], match: Match) -> bool:
    """Whoever writes `Mul(x, 1)` does not mean ones that give the result another shape than that of x."""
    if not node.has_trait(Elementwise) or len(inputs) != 2:
        return False
    for pattern, value, other in zip(term.operands, inputs, reversed(inputs), strict=True):
        if not isinstance(pattern, Term | Variable) and getattr(match.constant(value), "ndim", 0):
            return match.shape(other) is None or match.shape(other) != match.shape(node.results[0])
    return False


def _is_negative(number: Any) -> bool:
    """Tells -0.0 from 0.0."""
    return not isinstance(number, bytes | str) and bool(np.signbit(complex(number).real))


def _is_outside_a_loop_of(node: NodeOp, root: NodeOp) -> bool:
    inner: Operation | None = root
    while inner is not None and inner.parent is not node.parent:
        if isinstance(inner := inner.parent_op(), LoopRegionOp):
            return True
    return False


def _objection(term: Term, node: NodeOp, match: Match) -> str:
    if node.op_type not in term.op_types:
        return f"is not a {' or '.join(term.op_types)}"
    if len(node.inputs) != len(term.operands):
        return f"has {len(node.inputs)} inputs, not {len(term.operands)}"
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
    if term.is_exclusive and node is not match.root:
        if _is_outside_a_loop_of(node, match.root):
            return "is outside the loop, where its work is done only once"
        uses = [use for result in node.results for use, _ in zip(result.uses, range(2), strict=False)]
        return "has another user" if len(uses) > 1 or match.body.is_pinned(node) else ""
    return ""
