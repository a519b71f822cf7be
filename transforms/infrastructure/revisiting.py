"""Keeps a pipeline that repeats its steps from going over the graphs and functions that have not changed."""

from __future__ import annotations

from collections.abc import Collection, Generator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field

from tfg_dialect.ir.ops import BodyOp

__all__ = ["Visit", "current_visit", "visiting"]


@dataclass(frozen=True)
class Visit:
    """One run of a step that edits each body by itself. `edit_each_body` heeds it and fills it in."""

    settled: Collection[BodyOp] = ()
    """The bodies to leave out."""
    seen: set[BodyOp] = field(default_factory=set)
    changed: set[BodyOp] = field(default_factory=set)


_VISIT = ContextVar[Visit | None]("visit", default=None)


@contextmanager
def visiting(visit: Visit | None) -> Generator[None]:
    token = _VISIT.set(visit)
    try:
        yield
    finally:
        _VISIT.reset(token)


def current_visit() -> Visit:
    return _VISIT.get() or Visit()
