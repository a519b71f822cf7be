from __future__ import annotations

from dataclasses import dataclass

from xdsl.dialects.builtin import ModuleOp

from tfg_dialect.editing.body import Body
from tfg_dialect.errors import within
from tfg_dialect.forms.plain_form import Form
from tfg_dialect.ir.module import concrete_bodies
from tfg_dialect.transforms.infrastructure.passes import TfgPass
from tfg_dialect.transforms.rewriting.functions.node_budget import max_nodes_option
from tfg_dialect.transforms.rewriting.regions.region_builder import RegionBuilder

__all__ = ["FunctionalToRegion"]


@dataclass(frozen=True)
class FunctionalToRegion(TfgPass):
    """Turns If, Case, While and For into ops with regions, which hold copies of their functions.

    The functions stay in the library; `tfg-trim-functions` removes them. An op stays as it is if
    one of its functions is missing, generic, recursive, marked for compilation or has a gradient
    function, and if its predicate is not boolean.
    """

    name = "tfg-functional-to-region"
    forms = Form.REGIONS

    max_nodes: int = max_nodes_option()

    def run(self, module: ModuleOp) -> bool:
        builder = RegionBuilder(module, self.max_nodes)
        for op in concrete_bodies(module):
            with within(op.describe()):
                builder.convert_within(Body(op))
        return builder.changed
