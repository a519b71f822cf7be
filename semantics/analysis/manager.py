"""Computes the analyses of a module on demand, and caches each until it becomes invalid."""

from __future__ import annotations

from collections.abc import Callable, Collection, Generator
from contextlib import contextmanager
from typing import Any, TypeVar

from xdsl.dialects.builtin import ModuleOp

from tfg_dialect.ir.revision import revision_of

__all__ = ["Analyses", "analyses_of", "caching_analyses", "holding_analyses"]

_Analysis = TypeVar("_Analysis")


class Analyses:
    """An analysis is any class that is made from a module, such as `Effects` or `ShapeAnalysis`.

    All are dropped at the next edit: one through a `Body`, `set_attr` or `set_interface`, or to the list of
    functions. After any other kind of edit, call `invalidate`.
    """

    def __init__(self, module: ModuleOp) -> None:
        self._module, self._revision = module, revision_of(module)
        self._cached: dict[object, Any] = {}
        self._cached_at = self._revision.number
        self._holders = 0
        self._preserved: frozenset[object] = frozenset()

    def __repr__(self) -> str:
        names = [getattr(analysis, "__name__", "?") for analysis in self._cached]
        return f"<Analyses with {', '.join(names) or 'nothing'} cached>"

    def get(self, analysis: Callable[[ModuleOp], _Analysis]) -> _Analysis:
        """The cached result of `analysis`, which is usually a class, or else a new one."""
        self._drop_if_edited()
        if analysis not in self._cached:
            self._cached[analysis] = analysis(self._module)
        return self._cached[analysis]

    def cached(self, analysis: Callable[[ModuleOp], _Analysis]) -> _Analysis | None:
        """Like `get`, but computes nothing: None unless `analysis` is cached."""
        self._drop_if_edited()
        return self._cached.get(analysis)

    def invalidate(self) -> None:
        """Drops all cached results."""
        self._cached.clear()

    @contextmanager
    def held(self) -> Generator[None]:
        """For many small edits that keep what each value holds: the analyses are not dropped until the end."""
        self._drop_if_edited()
        self._holders += 1
        try:
            yield
        finally:
            self._holders -= 1

    @contextmanager
    def preserving(self, analyses: Collection[object]) -> Generator[None]:
        """For edits that make no difference to these analyses, which then are not dropped."""
        self._drop_if_edited()
        before, self._preserved = self._preserved, self._preserved.union(analyses)
        try:
            yield
            self._drop_if_edited()
        finally:
            self._preserved = before

    def _drop_if_edited(self) -> None:
        if self._cached_at != self._revision.number and not self._holders:
            self._cached = {kind: found for kind, found in self._cached.items() if kind in self._preserved}
            self._cached_at = self._revision.number


_MANAGERS: dict[ModuleOp, Analyses] = {}


def analyses_of(module: ModuleOp) -> Analyses:
    """While passes run on the module, all get the same manager. At other times each call gives a new one."""
    return _MANAGERS.get(module) or Analyses(module)


@contextmanager
def caching_analyses(module: ModuleOp) -> Generator[Analyses]:
    """Outside of this nothing is shared, since a program may edit a module in ways that nothing observes."""
    is_outermost = module not in _MANAGERS
    try:
        yield _MANAGERS.setdefault(module, analyses_of(module))
    finally:
        if is_outermost:
            del _MANAGERS[module]


@contextmanager
def holding_analyses(module: ModuleOp) -> Generator[Analyses]:
    with caching_analyses(module) as analyses, analyses.held():
        yield analyses
