"""The table of gradient rules, and what a rule builds its nodes with."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, TypeAlias, TypeVar

from xdsl.ir import SSAValue

from tfg_dialect.dtypes import DType
from tfg_dialect.editing.body import Body
from tfg_dialect.errors import TfgError
from tfg_dialect.ir.node import NodeOp
from tfg_dialect.ir.types import dtype_of

__all__ = ["RULES", "Backward", "Gradients", "gradient_rule"]

Gradients: TypeAlias = Sequence[SSAValue | None]
"""One for each input of a node. None where nothing flows back."""

RULES: dict[str, Callable[..., Gradients]] = {}
_Rule = TypeVar("_Rule", bound=Callable[..., Gradients])


def gradient_rule(*op_types: str) -> Callable[[_Rule], _Rule]:
    """Registers `rule(g: Backward, node: NodeOp, *dy: SSAValue)` for ops, in place of any rule before.

    It gets the gradient of each of the node's outputs, and returns one for each input, or None for it.
    """

    def register(rule: _Rule) -> _Rule:
        RULES.update(dict.fromkeys(op_types, rule))
        return rule

    return register


class Backward:
    """Adds the nodes of one gradient: `g.Mul(dy, 2)` is the output of a new Mul.

    A Python number gets the type of the first input that is a value. Keywords are attributes.
    """

    def __init__(self, body: Body, scope: str) -> None:
        self._body, self._scope = body, scope

    def __getattr__(self, op_type: str) -> Callable[..., SSAValue]:
        if not op_type[:1].isupper():
            raise AttributeError(op_type)
        return partial(self._first_output, op_type)

    def _first_output(self, op_type: str, /, *inputs: Any, **attrs: Any) -> SSAValue:
        return self.node(op_type, *inputs, **attrs).outputs[0]

    def node(self, op_type: str, /, *inputs: Any, **attrs: Any) -> NodeOp:
        """Adds a node. A list of values is a list input."""
        dtype = next((dtype_of(value) for value in inputs if isinstance(value, SSAValue)), None)
        values = [
            self.constant(value, dtype) if isinstance(value, int | float) else value for value in inputs
        ]
        return self._body.add(op_type, values, attrs, name=f"{self._scope}/{op_type}")

    def constant(self, values: Any, dtype: DType | None = DType.INT32) -> SSAValue:
        return self._body.constant(values, dtype, name=f"{self._scope}/Const").outputs[0]

    def cast(self, value: SSAValue, dtype: DType | None) -> SSAValue:
        if dtype is None:
            raise TfgError("the type of a value is not known")
        return value if dtype_of(value) == dtype else self.Cast(value, DstT=dtype)

    def unbroadcast(self, inputs: Sequence[SSAValue], gradients: Sequence[SSAValue]) -> list[SSAValue]:
        """Sums the gradients of two inputs over the axes along which each was broadcast."""
        shapes = [self.Shape(value) for value in inputs]
        axes = self.node("BroadcastGradientArgs", *shapes).outputs
        return [
            self.Reshape(self.Sum(gradient, summed), shape)
            for gradient, summed, shape in zip(gradients, axes, shapes, strict=True)
        ]
