from __future__ import annotations

from dataclasses import dataclass

from xdsl.dialects.builtin import ModuleOp

from tfg_dialect.forms.lifting import lifted_function, lower_function
from tfg_dialect.forms.plain_form import Form
from tfg_dialect.transforms.infrastructure.passes import TfgPass

__all__ = ["LowerFuncToGraph"]


@dataclass(frozen=True)
class LowerFuncToGraph(TfgPass):
    """Converts the function that `tfg-lift-graph-to-func` made back into a graph.

    The interface is restored too.
    """

    name = "tfg-lower-func-to-graph"
    forms = ~Form.PLAIN

    def run(self, module: ModuleOp) -> bool:
        if (function := lifted_function(module)) is not None:
            lower_function(function, module)
        return function is not None
