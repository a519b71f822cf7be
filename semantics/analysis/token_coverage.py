"""Whether the token of a lowered node waits for all the side effects in its functions."""

from __future__ import annotations

from xdsl.dialects.builtin import ModuleOp

from tfg_dialect.ir.module import functions_of
from tfg_dialect.ir.node import NodeOp
from tfg_dialect.ir.ops import FuncOp
from tfg_dialect.ir.order import post_order
from tfg_dialect.ir.tokens import asks_for_lowering
from tfg_dialect.ir.traits import Random, While
from tfg_dialect.ir.uses import is_unused
from tfg_dialect.semantics.analysis.calls import referenced_names
from tfg_dialect.semantics.analysis.hazards import Hazard, Hazards
from tfg_dialect.semantics.analysis.ordering import finished_before

__all__ = ["TokenCoverage"]

_Callee = tuple[FuncOp, bool]
"""A function, and whether the token of its caller waits for its results too, as that of a While does."""


class TokenCoverage:
    """It holds for what `tf.function` writes, which lists every side effect among the control results."""

    def __init__(self, module: ModuleOp, hazards: Hazards) -> None:
        self._functions, self._hazards = functions_of(module), hazards
        self._covered: dict[_Callee, bool] = {}

    def covers_effects(self, node: NodeOp) -> bool:
        if self._hazards.of(node) == Hazard.NONE:
            return True
        callees = self._callees(node)
        for callee in post_order([c for c in callees if c not in self._covered], self._unvisited):
            self._covered[callee] = self._is_covered(*callee)
        return bool(callees) and all(map(self._covered.__getitem__, callees))

    def _callees(self, node: NodeOp) -> list[_Callee]:
        names = (name for name in referenced_names(node) if name in self._functions)
        return [(self._functions[name], node.has_trait(While)) for name in names]

    def _unvisited(self, callee: _Callee) -> list[_Callee]:
        self._covered[callee] = False  # Holds within a recursive function.
        lowered = filter(asks_for_lowering, callee[0].nodes)
        return [inner for node in lowered for inner in self._callees(node) if inner not in self._covered]

    def _is_covered(self, function: FuncOp, with_results: bool) -> bool:
        end = function.return_op
        finished = finished_before(end.operands if with_results else end.controls)
        return all(
            node in finished and (not asks_for_lowering(node) or self.covers_effects(node))
            for node in function.nodes
            if self._matters(node)
        )

    def _matters(self, node: NodeOp) -> bool:
        hazard = Hazard.NONE if node.has_trait(Random) else self._hazards.of(node)
        return hazard > Hazard.READ or (hazard == Hazard.READ and not is_unused(node))
