"""Converts a module to the forms that a pass understands, and back."""

from __future__ import annotations

import sys
from collections.abc import Generator
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext

from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Operation

from tfg_dialect.editing.body import Body
from tfg_dialect.errors import within
from tfg_dialect.forms.consolidation import consolidate, restate_attributes
from tfg_dialect.forms.lifting import lift_graph, lifted_function, lower_function
from tfg_dialect.forms.outlining import CAPTURED, OUTLINED_FROM, Outliner
from tfg_dialect.forms.plain_form import Form, forms_of, tag_calls, untag_calls
from tfg_dialect.ir.module import bodies_of, functions_of
from tfg_dialect.ir.node import NodeOp
from tfg_dialect.ir.ops import FuncOp
from tfg_dialect.ir.regions import RegionOp
from tfg_dialect.ir.snapshot import snapshot
from tfg_dialect.ir.uses import incoming, producer, redirect_uses, users
from tfg_dialect.model.interface import interface_held_fixed, stated_interface
from tfg_dialect.semantics.analysis.calls import reachable_functions
from tfg_dialect.semantics.analysis.manager import analyses_of
from tfg_dialect.transforms.infrastructure.foreign_ops import foreign_ops_hidden
from tfg_dialect.transforms.rewriting.regions.region_builder import RegionBuilder, functions_called

__all__ = ["only_in_forms"]


@contextmanager
def only_in_forms(module: ModuleOp, understood: Form) -> Generator[None]:
    """Takes the module out of the other forms, and puts it back afterwards."""
    present = forms_of(module)
    unknown = present & ~understood
    lifted = None if Form.LIFTED in understood else lifted_function(module)
    if not unknown and lifted is None:
        yield
        return
    analyses = analyses_of(module)
    with ExitStack() as afterwards:
        afterwards.callback(analyses.invalidate)
        if lifted is not None:
            lower_function(lifted, module)
            afterwards.callback(lift_graph, module)
        if Form.REGIONS in unknown or Form.MIXED in unknown:
            afterwards.enter_context(interface_held_fixed(module))
        if Form.MIXED in unknown:
            afterwards.enter_context(foreign_ops_hidden(module))
        if Form.MIXED in understood and unknown:
            afterwards.enter_context(_converted_around_foreign_ops(module, unknown))
        else:
            _convert(module, unknown, afterwards)
        analyses.invalidate()
        yield


def _convert(module: ModuleOp, unknown: Form, afterwards: ExitStack) -> None:
    if Form.TAGGED_CALLS in unknown:
        untag_calls(module)
        afterwards.callback(tag_calls, module)
    if Form.CONSOLIDATED in unknown:
        restate_attributes(module)
        afterwards.callback(consolidate, module)
    if Form.REGIONS in unknown:
        afterwards.enter_context(_regions_as_functions(module))


@contextmanager
def _converted_around_foreign_ops(module: ModuleOp, unknown: Form) -> Generator[None]:
    """The conversions know only nodes, even where the pass knows more, or adds the first foreign op."""

    def hidden() -> AbstractContextManager[None]:
        return foreign_ops_hidden(module) if Form.MIXED in forms_of(module) else nullcontext()

    back = ExitStack()
    try:
        with hidden():
            _convert(module, unknown, back)
        yield
    finally:
        with hidden():
            analyses_of(module).invalidate()
            back.close()


@contextmanager
def _regions_as_functions(module: ModuleOp) -> Generator[None]:
    """An op whose functions were not edited comes back as the very object that it was."""
    set_aside: list[_SetAside] = []
    before: list[object] = []
    try:
        for op in bodies_of(module):
            body = Body(op)
            with within(op.describe()):
                for node in body.nodes:
                    if isinstance(node, RegionOp):
                        set_aside.append(_SetAside(node, body))
        before = [item.state() for item in set_aside]
        yield
    finally:
        for item in [item for item, state in zip(set_aside, before, strict=False) if item.state() == state]:
            item.put_back()
        _rebuild_regions(module)


class _SetAside:
    """An op with regions that is out of its body, while an op that calls functions stands in for it."""

    def __init__(self, op: RegionOp, body: Body) -> None:
        self._op, copy = op, op.clone()
        awaited = [*dict.fromkeys(incoming(op))]
        _swap(op, copy)
        self._operands = {inner: [*inner.operands] for inner in op.walk()}
        for inner in self._operands:
            inner.operands = ()
        outliner = Outliner(temporary=True)
        self._stand_in = outliner.outline(copy, body)
        self._functions = outliner.functions
        # What the op used may itself be set aside or rebuilt meanwhile. The stand-in's operands follow that.
        positions = {value: index for index, value in enumerate(self._stand_in.operands)}
        self._positions = {value: positions.get(value) for value in awaited}

    def state(self) -> object:
        added_results = self._stand_in.outputs[len(self._op.outputs) :]
        parts: list[Operation] = [self._stand_in, *self._functions]
        return [(part.parent, snapshot(part)) for part in parts], [*map(users, added_results)]

    def put_back(self) -> None:
        operands = self._stand_in.operands
        current = {old: operands[index] for old, index in self._positions.items() if index is not None}
        # A captured token that came with an argument is that of the node which now gives the argument.
        for old, new in [*current.items()]:
            if (before := producer(old)) is not None and (after := producer(new)) is not None:
                current.setdefault(before.control, after.control)
        for inner, values in self._operands.items():
            inner.operands = [current.get(value, value) for value in values]
        _swap(self._stand_in, self._op)
        self._stand_in.drop_all_references()


def _swap(old: NodeOp, new: NodeOp) -> None:
    """Unlike `Body.replace`, this leaves both ops as they are."""
    assert old.parent is not None
    old.parent.insert_op_before(new, old)
    for before, after in [*zip(old.outputs, new.outputs, strict=False), (old.control, new.control)]:
        redirect_uses(before, after)
    old.detach()


def _rebuild_regions(module: ModuleOp) -> None:
    """The outlined functions that are still called become regions, and so do copies that the pass made of them."""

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
