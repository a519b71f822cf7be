"""Case analysis on sizes and indices, by running the same code again for each answer to its questions."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from tfg_dialect.dtypes import DType
from tfg_dialect.semantics.errors import Unsupported
from tfg_dialect.semantics.ops.smt_support.scalars import Scalar, variable
from tfg_dialect.semantics.ops.smt_support.sizes import (
    Condition,
    Index,
    Size,
    all_of,
    are_equal,
    is_equal,
    is_identical,
    negation,
    ravel,
)
from tfg_dialect.semantics.ops.smt_support.z3_library import z3
from tfg_dialect.semantics.running.solving.queries import is_impossible

__all__ = ["Link", "Path", "Read"]

_MAX_CASES = 1000


@dataclass(frozen=True, eq=False)
class Read:
    """An element of an input. Either its index or its position is given."""

    name: str
    shape: Index
    index: Index | None
    flat_position: Size = None

    @property
    def position(self) -> Size:
        return self.flat_position if self.index is None else ravel(self.index, self.shape)

    def coincides_with(self, other: Read) -> Condition:
        if self.index is not None and other.index is not None:
            return are_equal(self.index, other.index)
        return is_equal(self.position, other.position)


class Link(NamedTuple):
    """An integer element and a size that are equal. z3 is slow with both at once, so it is told only if need be."""

    element: Scalar
    size: Size


class Path:
    """What is known in the current case.

    Sizes and indices are kept apart from elements. Two reads of an input are one unknown in the case where
    their indices are equal, and two in the other. So no formula about elements mentions an index.
    """

    def __init__(self) -> None:
        self.condition: Condition = True
        """On sizes and indices."""
        self.facts: tuple[Scalar, ...] = ()
        """Booleans that are true of elements."""
        self.reads: tuple[tuple[Read, Scalar], ...] = ()
        self.links: tuple[Link, ...] = ()
        self._answers: list[bool] = []
        self._asked = 0
        self._waiting: list[list[bool]] = []
        self._case_count = 0

    def for_each_case(self, run: Callable[[], None]) -> None:
        """Calls `run` until each possible answer to `holds` has been given. Calls may be nested."""
        known = self.condition, self.facts, self.reads, self.links
        outer = self._answers, self._asked, self._waiting
        self._waiting = [[]]
        try:
            while self._waiting:
                self._case_count += 1
                if self._case_count > _MAX_CASES:
                    raise Unsupported(f"there are more than {_MAX_CASES} cases")
                self._answers, self._asked = self._waiting.pop(), 0
                run()
                self.condition, self.facts, self.reads, self.links = known
        finally:
            self._answers, self._asked, self._waiting = outer

    def holds(self, condition: Condition) -> bool:
        if isinstance(condition, bool):
            return condition
        if self._asked == len(self._answers):
            may_hold = self.allows(condition)
            if may_hold and self.allows(negation(condition)):
                self._waiting.append([*self._answers, False])
            self._answers.append(may_hold)
        answer = self._answers[self._asked]
        self._asked += 1
        self.assume(condition if answer else negation(condition))
        return answer

    def allows(self, condition: Condition) -> bool:
        """False only if the condition is proved to be impossible here."""
        return not is_impossible(all_of([self.condition, condition]))

    def assume(self, fact: Scalar | Condition) -> None:
        if not isinstance(fact, Scalar):
            self.condition = all_of([self.condition, fact])
        elif not any(fact.term.eq(known.term) for known in self.facts):
            self.facts += (fact,)

    def read(self, dtype: DType, read: Read) -> Scalar:
        for earlier, element in self.reads:
            if earlier.name == read.name and self.holds(read.coincides_with(earlier)):
                return element
        # Numbered and not named, so that other graphs come to the same formula.
        element = variable(dtype, f"element {len(self.reads)}")
        self.reads += ((read, element),)
        return element

    def as_size(self, x: Scalar) -> Size:
        for link in self.links:
            if link.element.dtype is x.dtype and link.element.term.eq(x.term):
                return link.size
        if z3.is_bv_value(value := z3.simplify(x.term)):
            return value.as_signed_long() if x.dtype.numpy.kind == "i" else value.as_long()
        size, limits = z3.Int(f"integer {len(self.links)}"), np.iinfo(x.dtype.numpy)
        self.assume(all_of([size >= limits.min, size <= limits.max]))
        self.links += (Link(x, size),)
        return size

    def as_scalar(self, dtype: DType, size: Size) -> Scalar:
        for link in self.links:
            if link.element.dtype is dtype and is_identical(link.size, size):
                return link.element
        element = Scalar(dtype, variable(dtype, f"size {len(self.links)}").term, integer=size)
        self.links += (Link(element, size),)
        return element
