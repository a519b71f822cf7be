"""Turns the nodes of a graph into symbolic tensors."""

from __future__ import annotations

from collections.abc import Callable, Collection, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import OpResult, SSAValue

from tfg_dialect.dtypes import DType
from tfg_dialect.errors import TfgError
from tfg_dialect.ir.edges import TensorId
from tfg_dialect.ir.module import graph_of
from tfg_dialect.ir.node import NodeOp
from tfg_dialect.ir.order import post_order
from tfg_dialect.ir.tensor import Array
from tfg_dialect.ir.traits import Constant, Placeholder
from tfg_dialect.semantics.errors import Unsupported
from tfg_dialect.semantics.ops.core.meanings import attribute_key
from tfg_dialect.semantics.ops.smt_support.tensors import SymbolicTensor
from tfg_dialect.semantics.running.solving.inputs import Input

__all__ = ["DecodedNode", "Graph"]


class DecodedNode(NamedTuple):
    """A node, with its attributes decoded once for all cases."""

    node: NodeOp
    attrs: Mapping[str, Any]
    key: str
    """Equal for nodes that compute the same from the same operands."""


class Graph:
    """The nodes that some fetches need. Control edges are ignored."""

    def __init__(self, module: ModuleOp, fetches: Sequence[str]) -> None:
        self.nodes = {node.node_name: node for node in graph_of(module).nodes}
        self._fetched = [self._value_named(fetch) for fetch in fetches]
        needed = post_order(map(_node_of, self._fetched), lambda node: map(_node_of, node.inputs))
        self.steps = [_step(node) for node in needed]

    def _value_named(self, fetch: str) -> SSAValue:
        name, index = TensorId.parse(fetch)
        if name not in self.nodes or not 0 <= index < len(self.nodes[name].outputs):
            raise TfgError(f"the graph has no value '{fetch}'")
        return self.nodes[name].outputs[index]

    def input_for(
        self, step: DecodedNode, example: Mapping[str, Array], free: Collection[str]
    ) -> Input | None:
        """The unknown tensor that a node stands for, if it is a Placeholder or one of the free constants."""
        name, attrs = step.node.node_name, step.attrs
        if step.node.has_trait(Placeholder):
            if name not in example:
                raise TfgError(f"the example has no value for {step.node.describe()}")
            return Input(
                name, attrs.get("dtype", DType.INVALID), attrs.get("shape"), np.asarray(example[name])
            )
        if name in free and step.node.has_trait(Constant):
            return Input(name, attrs["dtype"], attrs["value"].shape, attrs["value"])
        return None

    def encode(
        self, apply: Callable[[DecodedNode, list[SymbolicTensor]], Sequence[SymbolicTensor]]
    ) -> list[SymbolicTensor]:
        """The fetched tensors. `apply` gives the outputs of each node from its inputs."""
        tensors: dict[SSAValue, SymbolicTensor] = {}
        for step in self.steps:
            if not all(value in tensors for value in step.node.inputs):
                raise Unsupported("the graph has a cycle")
            outputs = apply(step, [tensors[value] for value in step.node.inputs])
            if len(outputs) != len(step.node.outputs):
                raise Unsupported(f"{step.node.describe()} has the wrong number of outputs")
            tensors.update(zip(step.node.outputs, outputs, strict=True))
        return [tensors[value] for value in self._fetched]


def _node_of(value: SSAValue) -> NodeOp:
    if not isinstance(value, OpResult) or not isinstance(value.op, NodeOp):
        raise Unsupported("an op with regions has no SMT meaning")
    return value.op


def _step(node: NodeOp) -> DecodedNode:
    try:
        attrs = dict(node.attrs)
    except (TfgError, ValueError) as error:
        raise Unsupported(f"{node.describe()}: {error}") from None
    return DecodedNode(node, attrs, node.op_type + attribute_key(attrs))
