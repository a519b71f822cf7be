"""Which branches no input can influence."""

from __future__ import annotations

from functools import cached_property

from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import SSAValue

from tfg_dialect.ir.node import NodeOp
from tfg_dialect.ir.traits import Branching, Switch
from tfg_dialect.semantics.analysis.branches import selector_position
from tfg_dialect.semantics.analysis.dataflow.analyses import ForwardAnalysis
from tfg_dialect.semantics.analysis.effects import Effects
from tfg_dialect.semantics.analysis.shapes import ShapeAnalysis

__all__ = ["FixedPredicates"]

_Origin = SSAValue | str


class _FixedValues(ForwardAnalysis[_Origin]):
    """The fact of a value that is the same in every run is the output that it is a copy of."""

    top = "varies"

    def __init__(self, module: ModuleOp, shapes: ShapeAnalysis) -> None:
        self._shapes, self._effects = shapes, Effects(module)
        super().__init__(module)

    def join(self, a: _Origin, b: _Origin) -> _Origin:
        return a if a is b else self.top

    def transfer(self, node: NodeOp, /, *facts: _Origin) -> list[_Origin]:
        is_fixed = self.top not in facts and self._effects.is_pure(node)
        return [
            v if is_fixed or self._shapes.info(v).integers is not None else self.top for v in node.outputs
        ]


class FixedPredicates:
    def __init__(self, module: ModuleOp, shapes: ShapeAnalysis) -> None:
        self._module, self._shapes = module, shapes

    @cached_property
    def _values(self) -> _FixedValues:
        return _FixedValues(self._module, self._shapes)

    def decide(self, node: NodeOp) -> bool:
        """Whether the node is an If, a Case or a Switch whose predicate follows from constants and known sizes."""
        if not (node.has_trait(Branching) or node.has_trait(Switch)):
            return False
        predicate = node.inputs[selector_position(node)]
        return self._shapes.info(predicate).integers is not None or isinstance(
            self._values[predicate], SSAValue
        )
