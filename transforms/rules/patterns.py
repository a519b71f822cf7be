"""One pattern of a rule, with all its roots."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from itertools import product
from typing import Any, TypeAlias

from tfg_dialect.transforms.rules.terms import Many, Term, Variable, names_in, parts_of

__all__ = ["Pattern", "PatternLike"]

PatternLike: TypeAlias = Term | Many | tuple[Term | Many, ...]


class Pattern:
    """The outputs that a rule replaces together. A `Many` among them stands for all the nodes that match."""

    def __init__(self, roots: tuple[Term | Many, ...]) -> None:
        self.roots = roots
        self.names = names_in(roots)
        first = roots[0].item if isinstance(roots[0], Many) else roots[0]
        assert isinstance(first, Term)
        self.first = first
        """Matching starts at this term."""
        parts = [*parts_of(roots)]
        self.constant_names = {part.name for part in parts if isinstance(part, Variable) and part.is_constant}
        shared = names_in(roots, into_lists=False) | {p.op_label for p in parts if isinstance(p, Term)}
        self.item_names: dict[Many, set[str]] = {}
        """For each list, the names that get a value for each item."""
        lists = [part for part in parts if isinstance(part, Many)]
        shared.update(*(many.same for many in lists))
        for many in lists:
            self.item_names[many] = names_in(many.item) - shared

    @classmethod
    def all_of(cls, written: PatternLike) -> Iterator[Pattern]:
        """A pattern with an optional root stands for one with it and one without."""
        roots = written if isinstance(written, tuple) else (written,)
        return map(cls, product(*map(_with_and_without, roots)))

    @property
    def has_one_root(self) -> bool:
        return len(self.roots) == 1 and isinstance(self.roots[0], Term)

    def __repr__(self) -> str:
        return repr(self.roots[0] if len(self.roots) == 1 else self.roots)


def _with_and_without(root: Any) -> list[Any]:
    if isinstance(root, Many):
        return [replace(root, item=item) for item in _with_and_without(root.item)]
    if not root.is_optional:
        return [root]
    return [replace(root, is_optional=False), *_with_and_without(root.operands[0])]
