"""Lets a pipeline leave out the steps and rules that its user has named, however deep they are nested."""

from __future__ import annotations

from collections.abc import Generator, Iterable
from contextlib import contextmanager
from contextvars import ContextVar

__all__ = ["is_skipped", "skipping"]

_SKIPPED = ContextVar[frozenset[str]]("skipped", default=frozenset())


@contextmanager
def skipping(names: Iterable[str]) -> Generator[None]:
    token = _SKIPPED.set(_SKIPPED.get().union(names))
    try:
        yield
    finally:
        _SKIPPED.reset(token)


def is_skipped(step_or_rule: object) -> bool:
    return getattr(step_or_rule, "name", None) in _SKIPPED.get()
