from __future__ import annotations

from dataclasses import dataclass, field

from xdsl.dialects.builtin import ModuleOp

from tfg_dialect.forms.plain_form import Form
from tfg_dialect.ir.module import functions_of
from tfg_dialect.transforms.functions.inline import Inline
from tfg_dialect.transforms.functions.inline_symbolic_gradient import InlineSymbolicGradient
from tfg_dialect.transforms.functions.instantiate import Instantiate
from tfg_dialect.transforms.functions.specialize import Specialize, Specializer
from tfg_dialect.transforms.functions.trim_functions import TrimFunctions
from tfg_dialect.transforms.infrastructure.passes import TfgPass, run_step
from tfg_dialect.transforms.infrastructure.skipping import is_skipped
from tfg_dialect.transforms.rewriting.functions.call_sites import live_bodies
from tfg_dialect.transforms.rewriting.functions.nested_inlining import aggressive_option
from tfg_dialect.transforms.rewriting.functions.node_budget import max_nodes_option
from tfg_dialect.transforms.rewriting.remarks import remarks_once

__all__ = ["OptimizeFunctions"]


@dataclass(frozen=True)
class OptimizeFunctions(TfgPass):
    """Inlines, specializes and removes functions until nothing changes.

    The pass first inlines gradients and calls. It then specializes the calls that remain, instantiates any
    remaining generic functions, such as branches, and removes the functions that are no longer needed.
    """

    name = "tfg-optimize-functions"
    forms = Form.PLAIN
    step_names = (
        InlineSymbolicGradient.name,
        Inline.name,
        Specialize.name,
        Instantiate.name,
        TrimFunctions.name,
    )

    inline: bool = field(default=True, metadata={"help": "Inline calls."})
    inline_gradients: bool = field(default=True, metadata={"help": "Inline SymbolicGradient nodes."})
    specialize: bool = field(
        default=True, metadata={"help": "Specialize and instantiate the functions that are not inlined."}
    )
    trim: bool = field(default=True, metadata={"help": "Remove the functions that nothing needs."})
    aggressive: bool = aggressive_option()
    max_nodes: int = max_nodes_option()

    def run(self, module: ModuleOp) -> bool:
        changed = False
        with remarks_once():
            while True:
                changed |= self.trim and run_step(TrimFunctions(), module, convert=False)
                if not (self._inline(module) or self._specialize(module)):
                    return changed
                changed = True

    def _inline(self, module: ModuleOp) -> bool:
        limits = self.aggressive, self.max_nodes
        changed = self.inline_gradients and run_step(InlineSymbolicGradient(*limits), module, convert=False)
        return (self.inline and run_step(Inline(*limits), module, convert=False)) or changed

    def _specialize(self, module: ModuleOp) -> bool:
        if not (self.specialize and functions_of(module)):
            return False
        specializer, changed = Specializer(module, self.max_nodes), False
        for op in () if is_skipped(Specialize) else live_bodies(module, specializer.calls):
            # The inliner has not seen the calls of a generic body yet.
            if not (self.inline and op in specializer.from_generic):
                changed |= specializer.run_on(op)
        return changed or run_step(Instantiate(self.max_nodes), module, convert=False)
