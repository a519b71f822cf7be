"""z3, from the extra `prove`, which loads when a formula is first built."""

from __future__ import annotations

import importlib
from typing import Any, TypeAlias

from tfg_dialect.errors import TfgError

__all__ = ["Term", "z3"]

Term: TypeAlias = Any
"""An expression of z3."""


class _LazyZ3:
    def __getattr__(self, name: str) -> Any:
        if name.startswith("__"):  # Tools that inspect a module's members must not load it.
            raise AttributeError(name)
        try:
            module = importlib.import_module("z3")
        except ImportError:
            raise TfgError("proving needs z3; install it with: pip install 'tfg-opt[prove]'") from None
        setattr(self, name, member := getattr(module, name))
        return member


z3 = _LazyZ3()
