"""Takes functions out of the library."""

from __future__ import annotations

from collections.abc import Set

from xdsl.dialects.builtin import ModuleOp

from tfg_dialect.ir.library import (
    gradients_of,
    registered_gradients_of,
    set_gradients,
    set_registered_gradients,
)
from tfg_dialect.ir.module import functions_of

__all__ = ["remove_functions"]


def remove_functions(module: ModuleOp, names: Set[str]) -> None:
    """Removes functions, and the library's gradient entries that name them."""
    if not names:
        return
    gradients = [pair for pair in gradients_of(module) if names.isdisjoint(pair)]
    for name in names:
        functions_of(module)[name].detach()
    set_gradients(module, gradients)
    set_registered_gradients(module, (p for p in registered_gradients_of(module) if p[1] not in names))
