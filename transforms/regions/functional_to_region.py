from __future__ import annotations

from dataclasses import dataclass

from xdsl.dialects.builtin import ModuleOp

from tfg_dialect.editing.body import Body
from tfg_dialect.errors import within
from tfg_dialect.forms.plain_form import Form
from tfg_dialect.ir.module import find_graph
from tfg_dialect.ir.ops import BodyOp, FuncOp
from tfg_dialect.ir.regions import nested_nodes
from tfg_dialect.model.interface import stated_interface
from tfg_dialect.semantics.analysis.calls import CallGraph, referenced_names
from tfg_dialect.semantics.analysis.manager import analyses_of
from tfg_dialect.transforms.infrastructure.passes import TfgPass
from tfg_dialect.transforms.rewriting.functions.node_budget import max_nodes_option
from tfg_dialect.transforms.rewriting.regions.region_builder import RegionBuilder, functions_called

__all__ = ["FunctionalToRegion"]

_MAX_LEFT_OVER_LEVELS = 4
"""Each level of a nest would get a copy of all below it, which is quadratic in its depth."""


@dataclass(frozen=True)
class FunctionalToRegion(TfgPass):
    """Converts If, Case, While and For into ops that hold their bodies as regions.

    Each region is a copy of a function. The functions remain in the library until `tfg-trim-functions`
    removes them.

    An op is left unchanged if its predicate is not boolean, or if one of its functions is missing, generic,
    recursive, marked for compilation or has a gradient function. Inside a function that is no longer called,
    control flow is converted only if it is nested at most four levels deep.
    """

    name = "tfg-functional-to-region"
    forms = Form.REGIONS

    max_nodes: int = max_nodes_option()

    def run(self, module: ModuleOp) -> bool:
        builder, graph = RegionBuilder(module, self.max_nodes), find_graph(module)
        functions = analyses_of(module).get(CallGraph).callees_first()
        levels, called = _levels(functions, module), set(stated_interface(module).functions)
        for op in [*([graph] if graph else []), *reversed(functions)]:
            is_left_over = isinstance(op, FuncOp) and op in builder.copied and op.sym_name not in called
            if is_left_over and levels[op] > _MAX_LEFT_OVER_LEVELS:
                continue
            if not op.is_generic:
                with within(op.describe()):
                    builder.convert_within(Body(op))
            called.update(name for node in op.nodes for name in referenced_names(node))
        return builder.changed


def _levels(callees_first: list[FuncOp], module: ModuleOp) -> dict[BodyOp, int]:
    """How deep the new regions of each function would nest."""
    levels: dict[BodyOp, int] = {}
    for function in callees_first:
        calls = (call for node in nested_nodes(function) for call in functions_called(node, module))
        levels[function] = max((levels.get(call.function, 0) + 1 for call in calls if call), default=0)
    return levels
