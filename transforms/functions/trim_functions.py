from __future__ import annotations

from dataclasses import dataclass

from xdsl.dialects.builtin import ModuleOp

from tfg_dialect.forms.plain_form import Form
from tfg_dialect.ir.module import find_graph, functions_of
from tfg_dialect.model.interface import stated_interface
from tfg_dialect.semantics.analysis.calls import reachable_functions
from tfg_dialect.transforms.infrastructure.passes import TfgPass
from tfg_dialect.transforms.rewriting.functions.removal import remove_functions

__all__ = ["TrimFunctions"]


@dataclass(frozen=True)
class TrimFunctions(TfgPass):
    """Removes the functions that neither the graph nor a SavedModel's object graph needs.

    A function is needed in these cases:

    - A needed node names it, as its op or in an attribute.
    - It is the gradient of something that is needed, or its forward or backward partner.
    - It has the same `api_implements` as a needed function.

    Nothing is removed from a library that has no graph.
    """

    name = "tfg-trim-functions"
    forms = Form.REGIONS

    def run(self, module: ModuleOp) -> bool:
        if not functions_of(module) or (
            find_graph(module) is None and not stated_interface(module).functions
        ):
            return False
        unused = functions_of(module).keys() - reachable_functions(module)
        remove_functions(module, unused)
        return bool(unused)
