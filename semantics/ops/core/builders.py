"""What gradient rules and decompositions build their nodes with."""

from __future__ import annotations

import difflib
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, TypeAlias

from xdsl.ir import SSAValue

from tfg_dialect.dtypes import DType
from tfg_dialect.editing.body import Body
from tfg_dialect.errors import TfgError, did_you_mean
from tfg_dialect.ir.module import find_signature
from tfg_dialect.ir.node import NodeOp
from tfg_dialect.ir.signatures import tensorflow_op_names
from tfg_dialect.ir.types import dtype_of

__all__ = ["Backward", "Builder", "Gradients", "chain_rule", "no_gradient"]

Gradients: TypeAlias = Sequence[SSAValue | None]
"""One for each input of a node. None where nothing flows back."""


class Builder:
    """Adds nodes to `body`, with names under `scope`: `g.Mul(x, 2)` is the output of a new Mul.

    A Python number gets the type of the first input that is a value. Keywords are attributes.
    """

    def __init__(self, body: Body, scope: str) -> None:
        self._body, self._scope = body, scope

    def __repr__(self) -> str:
        return f"<{type(self).__name__} for '{self._scope}' in {self._body.op.describe()}>"

    def __getattr__(self, op_type: str) -> Callable[..., SSAValue]:
        if not op_type[:1].isupper():
            raise AttributeError(op_type)
        # A name that resembles none of TensorFlow's may be a custom op whose signature was not supplied.
        is_unknown = find_signature(self._body.op, op_type) is None
        if is_unknown and (close := difflib.get_close_matches(op_type, tensorflow_op_names(), cutoff=0.8)):
            raise AttributeError(f"there is no op '{op_type}'{did_you_mean(op_type, close)}")
        return partial(self._first_output, op_type)

    def _first_output(self, op_type: str, /, *inputs: Any, **attrs: Any) -> SSAValue:
        return self.node(op_type, *inputs, **attrs).outputs[0]

    def node(self, op_type: str, /, *inputs: Any, **attrs: Any) -> NodeOp:
        """Adds a node of `op_type` with the attributes `attrs`. A list among `inputs` is a list input."""
        dtype = next((dtype_of(value) for value in inputs if isinstance(value, SSAValue)), None)
        values = [
            self.constant(value, dtype) if isinstance(value, int | float) else value for value in inputs
        ]
        return self._body.add(op_type, values, attrs, name=f"{self._scope}/{op_type}")

    def constant(self, values: Any, dtype: DType | None = DType.INT32) -> SSAValue:
        """Adds a Const that holds `values` as `dtype`."""
        return self._body.constant(values, dtype, name=f"{self._scope}/Const").outputs[0]

    def cast(self, value: SSAValue, dtype: DType | None) -> SSAValue:
        """Adds a Cast of `value` to `dtype`, unless it has this type already."""
        if dtype is None:
            raise TfgError("the type of a value is not known")
        return value if dtype_of(value) == dtype else self.Cast(value, DstT=dtype)


class Backward(Builder):
    """Adds the nodes of one gradient."""

    def unbroadcast(self, inputs: Sequence[SSAValue], gradients: Sequence[SSAValue]) -> list[SSAValue]:
        """Sums the gradients of two inputs over the axes along which each was broadcast."""
        shapes = [self.Shape(value) for value in inputs]
        axes = self.node("BroadcastGradientArgs", *shapes).outputs
        return [
            self.Reshape(self.Sum(gradient, summed), shape)
            for gradient, summed, shape in zip(gradients, axes, shapes, strict=True)
        ]


def chain_rule(
    formula: Callable[[Backward, SSAValue, SSAValue, SSAValue], SSAValue],
) -> Callable[..., Gradients]:
    """The gradient rule of `y = op(x)`, from a function of `g`, `x`, `y` and `dy`."""

    def rule(g: Backward, node: NodeOp, dy: SSAValue) -> Gradients:
        return [formula(g, node.inputs[0], node.outputs[0], dy)]

    return rule


def no_gradient(g: Backward, node: NodeOp, *dy: SSAValue) -> Gradients:
    """The gradient rule of an op through which nothing flows back."""
    return [None] * len(node.inputs)
