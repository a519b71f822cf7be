"""Counts the edits of a module, so that a cached analysis can tell when it is out of date."""

from __future__ import annotations

from weakref import WeakKeyDictionary

from xdsl.dialects.builtin import ModuleOp

__all__ = ["Revision", "revision_of"]


class Revision:
    number: int = 0

    def note_edit(self) -> None:
        self.number += 1


_REVISIONS: WeakKeyDictionary[ModuleOp, Revision] = WeakKeyDictionary()


def revision_of(module: ModuleOp | None) -> Revision:
    """Its number goes up with each edit through an editor, `set_attr` or `set_interface`, and to a function."""
    return Revision() if module is None else _REVISIONS.setdefault(module, Revision())
