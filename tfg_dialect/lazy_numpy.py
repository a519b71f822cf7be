"""NumPy, for the modules that every run loads. Converting a graph never uses it, and importing it is slow."""

from __future__ import annotations

from importlib import import_module
from typing import TYPE_CHECKING

__all__ = ["np"]


class _NumPyOnFirstUse:
    """Unlike a lazy module, this leaves `sys.modules` alone, which the rest of the program shares."""

    def __getattr__(self, name: str) -> object:
        if name.startswith("__"):  # Tools such as `inspect` probe every global of a module.
            raise AttributeError(name)
        found = vars(self)[name] = getattr(import_module("numpy"), name)
        return found


if TYPE_CHECKING:
    import numpy as np
else:
    np = _NumPyOnFirstUse()
