"""Which branches no input can influence."""

from __future__ import annotations

from xdsl.ir import SSAValue

from tfg_dialect.editing.body import Body
from tfg_dialect.ir.node import NodeOp
from tfg_dialect.ir.order import post_order
from tfg_dialect.ir.traits import Branching, Enter, Forwards, Switch
from tfg_dialect.ir.uses import producer
from tfg_dialect.semantics.analysis.effects import Effects
from tfg_dialect.semantics.analysis.shapes import ShapeAnalysis

__all__ = ["FixedPredicates"]


class FixedPredicates:
    def __init__(self, graph: Body, shapes: ShapeAnalysis) -> None:
        self._graph, self._shapes, self._effects = graph, shapes, Effects(graph.module)
        self._is_fixed: dict[SSAValue, bool] = {}

    def decide(self, node: NodeOp) -> bool:
        """Whether the node is an If, a Case or a Switch whose predicate follows from constants and known sizes."""
        if not (node.has_trait(Branching) or node.has_trait(Switch)):
            return False
        predicate = node.inputs[node.has_trait(Switch)]
        for value in post_order([predicate], lambda v: () if v in self._is_fixed else self._sources(v) or ()):
            if value not in self._is_fixed:
                sources = self._sources(value)
                self._is_fixed[value] = sources is not None and all(self._is_fixed.get(v) for v in sources)
        return self._is_fixed[predicate]

    def _sources(self, value: SSAValue) -> tuple[SSAValue, ...] | None:
        """What alone determines a value. None if an input or some state may."""
        if self._shapes.info(value).integers is not None:
            return ()
        node = producer(value)
        if node is None or self._graph.is_fed(value):
            return None
        if node.has_trait(Switch) or node.has_trait(Enter):
            return node.inputs[:1]
        return node.inputs if node.has_trait(Forwards) or self._effects.is_pure(node) else None
