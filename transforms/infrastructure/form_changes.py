"""Lets a pass that knows only the plain form work on any module."""

from __future__ import annotations

import sys
from collections.abc import Generator
from contextlib import ExitStack, contextmanager

from xdsl.dialects.builtin import ModuleOp

from tfg_dialect.editing.body import Body
from tfg_dialect.forms.consolidation import consolidate, restate_attributes
from tfg_dialect.forms.lifting import lift_graph, lifted_function, lower_function
from tfg_dialect.forms.outlining import CAPTURED, OUTLINED_FROM, Outliner
from tfg_dialect.forms.plain_form import Form, forms_of, tag_calls, untag_calls
from tfg_dialect.ir.module import bodies_of, functions_of
from tfg_dialect.ir.node import NodeOp
from tfg_dialect.ir.ops import FuncOp
from tfg_dialect.model.interface import interface_held_fixed, stated_interface
from tfg_dialect.semantics.analysis.calls import reachable_functions
from tfg_dialect.transforms.rewriting.regions.region_builder import RegionBuilder, functions_called

__all__ = ["only_in_forms"]


@contextmanager
def only_in_forms(module: ModuleOp, understood: Form) -> Generator[None]:
    """Takes the module out of the other forms, and puts it back afterwards."""
    foreign = forms_of(module) & ~understood
    with ExitStack() as afterwards:
        if Form.LIFTED not in understood and (function := lifted_function(module)) is not None:
            lower_function(function, module)
            afterwards.callback(lift_graph, module)
        if Form.TAGGED_CALLS in foreign:
            untag_calls(module)
            afterwards.callback(tag_calls, module)
        if Form.CONSOLIDATED in foreign:
            restate_attributes(module)
            afterwards.callback(consolidate, module)
        if Form.REGIONS in foreign:
            afterwards.enter_context(interface_held_fixed(module))
            afterwards.callback(_restore_regions, module)
            Outliner(temporary=True).outline_all(module)
        yield


def _restore_regions(module: ModuleOp) -> None:
    """Copies that the pass made of the outlined functions, or of their callers, become regions too."""

    def was_region(node: NodeOp) -> bool:
        return any(
            call and OUTLINED_FROM in call.function.attributes for call in functions_called(node, module)
        )

    outlined = {name: f for name, f in functions_of(module).items() if OUTLINED_FROM in f.attributes}
    hosts = [
        body for body in bodies_of(module) if not isinstance(body, FuncOp) or body.sym_name not in outlined
    ]
    builder = RegionBuilder(module, sys.maxsize)
    for host in hosts:
        builder.convert_within(Body(host), was_region)
    needed = reachable_functions(module, hosts) | {*stated_interface(module).functions}
    for name, function in outlined.items():
        if name not in needed:
            function.detach()
            continue
        del function.attributes[OUTLINED_FROM]
        arguments = [
            a._replace(attributes={k: v for k, v in a.attributes.items() if k != CAPTURED})
            for a in function.arguments
        ]
        function.set_parameters(arguments, function.returns)
