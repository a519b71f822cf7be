"""Searches for a small module that fails as a given one does."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import partial

from xdsl.dialects.builtin import ModuleOp
from xdsl.utils.exceptions import DiagnosticException

from tfg_dialect.dialect import new_context
from tfg_dialect.editing.body import Body
from tfg_dialect.errors import TfgError
from tfg_dialect.forms.plain_form import plain_view
from tfg_dialect.ir.foreign import refuse_foreign_ops
from tfg_dialect.ir.module import bodies_of, find_graph, functions_of, graph_of
from tfg_dialect.ir.names import NameScope
from tfg_dialect.ir.node import NodeOp
from tfg_dialect.model.interface import check_interface
from tfg_dialect.model.parts import MODEL
from tfg_dialect.semantics.analysis.manager import analyses_of
from tfg_dialect.semantics.analysis.shapes import ShapeAnalysis
from tfg_dialect.tools.reduce.edits import Edit, edits_for
from tfg_dialect.tools.reduce.excerpt import Excerpts
from tfg_dialect.transforms.functions.inline import Inline
from tfg_dialect.transforms.infrastructure.passes import TfgPass
from tfg_dialect.transforms.pipelines.freeze import Freeze
from tfg_dialect.transforms.rewriting.functions.standalone import function_to_graph

__all__ = ["Reducer"]

_FEW_NODES = 50
"""Edits are tried one node at a time, which pays only once most of the graph is gone."""


def _size(module: ModuleOp) -> tuple[int, int]:
    """The nodes that compute something, then all of them."""
    nodes = [node for body in bodies_of(module) for node in body.nodes]
    return sum(bool(node.operands) for node in nodes), len(nodes)


class Reducer:
    """`fails` must not change the module that it gets. `best` is always valid and failing, even after an interrupt."""

    def __init__(self, module: ModuleOp, fails: Callable[[ModuleOp], bool]) -> None:
        refuse_foreign_ops(module, "reduced")
        self.best, self.trials, self._fails = module, 0, fails
        self._contradictions = len(analyses_of(module).get(ShapeAnalysis).contradictions)

    def run(self) -> None:
        if (plain := plain_view(self.best)) is not self.best and not self._try(lambda: plain):
            raise TfgError(
                "only the plain form of a module can be reduced, and in that form it no longer fails; "
                "start the pipeline with a conversion such as tfg-functional-to-region"
            )
        if MODEL in self.best.attributes:
            self._try(partial(self._after, Freeze()))
        while True:
            before = self.best
            if find_graph(self.best) is not None:
                self._drop_nodes()
            if functions_of(self.best):
                self._open_functions()
            elif find_graph(self.best) is None:
                return
            if find_graph(self.best) is not None and len(graph_of(self.best).nodes) <= _FEW_NODES:
                for edit in list(edits_for(Body(graph_of(self.best)))):
                    self._try(partial(self._edited, edit))
            if self.best is before:
                return

    def _try(self, make: Callable[[], ModuleOp | None]) -> bool:
        try:
            if (candidate := make()) is None:
                return False
            candidate.verify()
            check_interface(candidate)
            if len(analyses_of(candidate).get(ShapeAnalysis).contradictions) > self._contradictions:
                return False
        except DiagnosticException:
            return False
        self.trials += 1
        if is_failing := self._fails(candidate):
            self.best = candidate
        return is_failing

    def _after(self, step: TfgPass) -> ModuleOp:
        step.apply(new_context(), copy := self.best.clone())
        return copy

    def _edited(self, edit: Edit) -> ModuleOp | None:
        edit(body := Body(graph_of(copy := self.best.clone())))
        return copy if body.changed else None

    def _if_fewer_functions(self, make: Callable[[], ModuleOp]) -> ModuleOp | None:
        candidate = make()
        return candidate if len(functions_of(candidate)) < len(functions_of(self.best)) else None

    def _open_functions(self) -> None:
        """Only the graph is cut, so functions must become part of it, or take its place."""

        def inlined() -> ModuleOp:
            excerpts = Excerpts(self._after(Inline()))
            return excerpts.cut(excerpts.choices, {})

        functions = sorted(functions_of(self.best).values(), key=lambda function: len(function.nodes))
        for make in [inlined, *(partial(function_to_graph, function) for function in functions)]:
            if self._try(partial(self._if_fewer_functions, make)):
                return

    def _drop_nodes(self) -> None:
        """Delta debugging: keep one stretch of the nodes or drop one, with ever shorter stretches."""
        nodes = graph_of(self.best).nodes
        names = NameScope(node.node_name for node in nodes)
        for node in nodes:
            node.node_name = node.node_name or names.fresh(node.op_type.lstrip("_"))
        excerpts = Excerpts(self.best)
        chosen, parts = excerpts.choices, 2
        self._try(partial(self._if_smaller, excerpts, chosen, False))
        while len(chosen) > 1:
            for selection, is_stretch in _selections(chosen, parts):
                # Some faults show only on the values that really arrive.
                if any(
                    self._try(partial(self._if_smaller, excerpts, selection, real)) for real in (False, True)
                ):
                    chosen, parts = selection, 2 if is_stretch else max(parts - 1, 2)
                    break
            else:
                if parts >= len(chosen):
                    return
                parts = min(2 * parts, len(chosen))

    def _if_smaller(self, excerpts: Excerpts, chosen: list[NodeOp], with_values: bool) -> ModuleOp | None:
        if with_values and not excerpts.recorded:
            return None
        candidate = excerpts.cut(chosen, excerpts.recorded if with_values else {})
        sheds_model = MODEL in self.best.attributes
        return candidate if _size(candidate) < _size(self.best) or sheds_model else None


def _selections(nodes: list[NodeOp], parts: int) -> Iterator[tuple[list[NodeOp], bool]]:
    """Each stretch alone, and then all but each."""
    bounds = [(len(nodes) * i // parts, len(nodes) * (i + 1) // parts) for i in range(parts)]
    for start, end in bounds:
        yield nodes[start:end], True
    for start, end in reversed(bounds) if parts > 2 else ():
        yield nodes[:start] + nodes[end:], False
