from __future__ import annotations

from collections.abc import Set
from dataclasses import dataclass

from xdsl.dialects.builtin import ModuleOp

from tfg_dialect.ir.interface import stated_interface
from tfg_dialect.ir.library import (
    gradients_of,
    registered_gradients_of,
    set_gradients,
    set_registered_gradients,
)
from tfg_dialect.ir.module import find_graph, functions_of
from tfg_dialect.semantics.calls import reachable_functions
from tfg_dialect.transforms.base import TfgPass

__all__ = ["TrimFunctions", "remove_functions"]


@dataclass(frozen=True)
class TrimFunctions(TfgPass):
    """Removes the functions that neither the graph nor a SavedModel's object graph needs.

    A function is needed if a needed node names it, as its op or in an attribute; if it is the
    gradient, or the forward or backward partner, of something needed; or if it implements the same
    `api_implements` as a needed function. A library without a graph is left whole.
    """

    name = "tfg-trim-functions"

    def run(self, module: ModuleOp) -> bool:
        if not functions_of(module) or (
            find_graph(module) is None and not stated_interface(module).functions
        ):
            return False
        unused = functions_of(module).keys() - reachable_functions(module)
        remove_functions(module, unused)
        return bool(unused)


def remove_functions(module: ModuleOp, names: Set[str]) -> None:
    """Removes functions, and the library's gradient entries that name them."""
    if not names:
        return
    gradients = [pair for pair in gradients_of(module) if names.isdisjoint(pair)]
    for name in names:
        functions_of(module)[name].detach()
    set_gradients(module, gradients)
    set_registered_gradients(module, (p for p in registered_gradients_of(module) if p[1] not in names))
