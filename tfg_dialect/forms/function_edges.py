"""Translates edge names between a function and the graph of its body."""

from __future__ import annotations

from collections.abc import Mapping

from xdsl.ir import Attribute

from tfg_dialect.errors import TfgError, did_you_mean
from tfg_dialect.forms.instantiation import instantiate
from tfg_dialect.ir.edges import CONTROL_PORT, FunctionEdge, TensorId
from tfg_dialect.ir.ops import FuncOp

__all__ = ["FunctionEdges"]


class FunctionEdges:
    """A function spells an edge `name[:output][:position]`, and a graph `name[:position]`.

    `attributes` instantiate a generic function. In the graph, its list `xs` is `xs_0`, `xs_1` and so on.
    """

    def __init__(self, function: FuncOp, attributes: Mapping[str, Attribute] | None = None) -> None:
        instance = instantiate(function, attributes or {}) if function.is_generic else function
        signature = function.signature
        self._tensors: dict[tuple[str, str], list[TensorId]] = {
            (arg.name, ""): [] for arg in signature.inputs
        }
        self._edges: dict[TensorId, FunctionEdge] = {}
        lists = {arg.name for arg in signature.inputs if arg.is_list}
        for slot, argument in zip(
            signature.layout(attributes or {}).inputs or (), instance.arguments, strict=True
        ):
            self._add(
                FunctionEdge(slot.name, "", slot.position if slot.name in lists else None),
                TensorId(argument.name),
            )
        for node in instance.nodes:
            if node.signature is not None and (slots := node.layout.outputs) is not None:
                self._tensors |= {(node.node_name, arg.name): [] for arg in node.signature.outputs}
                for port, slot in enumerate(slots):
                    self._add(
                        FunctionEdge(node.node_name, slot.name, slot.position), TensorId(node.node_name, port)
                    )

    def __repr__(self) -> str:
        return f"<FunctionEdges for {len(self._edges)} tensors>"

    def _add(self, edge: FunctionEdge, tensor: TensorId) -> None:
        self._tensors[edge.name, edge.output].append(tensor)
        self._edges[tensor] = edge

    def to_graph(self, edge: str) -> list[str]:
        """The graph's edges for an `edge` of the function, which may be a whole list."""
        if edge.startswith("^"):
            members = self._tensors.get((edge[1:], ""))
            return [edge] if members is None else [f"^{member.node}" for member in members]
        name, output, position = FunctionEdge.parse(edge)
        if (tensors := self._tensors.get((name, output))) is None:
            known = [str(FunctionEdge(*key)) for key in self._tensors]
            raise TfgError(f"'{edge}' is neither an argument nor a known output{did_you_mean(edge, known)}")
        if position is not None and position >= len(tensors):
            raise TfgError(
                f"'{FunctionEdge(name, output)}' has {len(tensors)} tensors, so no position {position}"
            )
        return [str(tensor) for tensor in (tensors if position is None else [tensors[position]])]

    def to_function(self, edge: str) -> str:
        """The function's edge for one of the graph."""
        tensor = TensorId.parse(edge)
        if tensor.port == CONTROL_PORT:
            return f"^{self._edges.get(TensorId(tensor.node), FunctionEdge(tensor.node)).name}"
        if tensor not in self._edges:
            raise TfgError(
                f"'{edge}' is neither an argument nor a known output{did_you_mean(edge, map(str, self._edges))}"
            )
        return str(self._edges[tensor])
