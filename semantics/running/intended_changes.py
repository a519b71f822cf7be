"""How a pass tells the check that it has changed results or inputs on purpose."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, field
from weakref import WeakKeyDictionary

from xdsl.dialects.builtin import ModuleOp

__all__ = ["IntendedChange", "note_changed_results", "note_redeclared", "take_intended_change"]


@dataclass
class IntendedChange:
    changes_results: bool = False
    redeclared: set[str] = field(default_factory=set)
    """The names of the fed and fetched nodes that have another type or shape."""


_NOTED: WeakKeyDictionary[ModuleOp, IntendedChange] = WeakKeyDictionary()


def note_changed_results(module: ModuleOp) -> None:
    """The check then measures how far the results have moved, and does not fail for it."""
    _NOTED.setdefault(module, IntendedChange()).changes_results = True


def note_redeclared(module: ModuleOp, node_names: Iterable[str]) -> None:
    """The check then starts again with new inputs."""
    _NOTED.setdefault(module, IntendedChange()).redeclared.update(node_names)


def take_intended_change(module: ModuleOp) -> IntendedChange:
    """All that was noted since the last call."""
    return _NOTED.pop(module, IntendedChange())
