"""Assembles the nodes that rules have built into an ONNX IR model, without those that no output needs."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from importlib.metadata import version
from typing import Any, NamedTuple

import numpy as np

from tfg_dialect.dtypes import DType
from tfg_dialect.errors import TfgError
from tfg_dialect.exporters.onnx.schemas import ValueType, element_type_number, onnx_library
from tfg_dialect.exporters.onnx.values import Node, Scope, Value
from tfg_dialect.ir.names import NameScope
from tfg_dialect.ir.order import reachable
from tfg_dialect.ir.tensor import Array

__all__ = ["ML_DOMAIN", "End", "assemble"]

ML_DOMAIN = "ai.onnx.ml"
_DOMAIN_VERSIONS = {ML_DOMAIN: 2}
_MAX_DEPTH = 31
"""Protobuf reads messages to a depth of 100, and each branch or body takes three."""


class End(NamedTuple):
    """An input or an output of the model. An input with a `default` need not be fed."""

    name: str
    sizes: Sequence[int | str | None]
    default: Array | None = None


def assemble(main: Scope, inputs: Sequence[End], outputs: Sequence[End]) -> Any:
    """Gives an `onnx_ir.Model`. The ends are those of `main`, in its order."""
    return _Assembler(main, inputs, outputs).model


def _sources(item: Value | Node) -> Iterable[Value | Node]:
    if isinstance(item, Value):
        return [item.node] if item.node else []
    inner = (value for scope in item.attrs.values() if isinstance(scope, Scope) for value in scope.outputs)
    return [*(value for value in item.inputs if value is not None), *inner]


class _Assembler:
    def __init__(self, main: Scope, inputs: Sequence[End], outputs: Sequence[End]) -> None:
        self._ir = ir = onnx_library("onnx_ir")
        self._needed = reachable(list[Value | Node](main.outputs), _sources)
        self._value_names, self._node_names = NameScope(end.name for end in (*inputs, *outputs)), NameScope()
        self._values: dict[Value, Any] = {}
        self._initializers: list[Any] = []
        self._opsets = {"": main.opset}
        graph = self._graph(main, "main")
        for value, end in zip((*graph.inputs, *graph.outputs), (*inputs, *outputs), strict=True):
            value.name, value.shape = end.name, ir.Shape(end.sizes)
            if end.default is not None:
                value.const_value = self._tensor(end.default, end.name)
                self._initializers.append(value)
        for value in self._initializers:
            graph.register_initializer(value)
        graph.opset_imports.update(self._opsets)
        helper = onnx_library().helper
        self.model = ir.Model(
            graph,
            ir_version=helper.find_min_ir_version_for([helper.make_opsetid("", main.opset)]),
            producer_name="tfg-opt",
            producer_version=version("tfg-opt"),
        )

    def _graph(self, scope: Scope, name: str) -> Any:
        if scope.depth > _MAX_DEPTH:
            raise TfgError(
                f"branches and loops are nested more than {_MAX_DEPTH} deep, which no ONNX file can hold"
            )
        inputs = [self._define(value, f"{name}/argument") for value in scope.inputs]
        nodes = [self._node(node) for node in scope.nodes if node in self._needed]
        outputs: dict[Any, None] = {}
        for value in scope.outputs:
            found = self._value(value)
            # A graph's outputs must be its own nodes', and differ.
            if value.node is None or value.node.scope is not scope or found in outputs:
                copy = self._new_value(value.type, f"{name}/result")
                label = self._node_names.fresh(f"{name}/Identity")
                nodes.append(self._ir.node("Identity", [found], outputs=[copy], name=label))
                found = copy
            outputs[found] = None
        return self._ir.Graph(inputs, [*outputs], nodes=nodes, name=name)

    def _node(self, node: Node) -> Any:
        name = self._node_names.fresh(node.name or node.op_type)
        self._opsets.setdefault(node.domain, _DOMAIN_VERSIONS.get(node.domain, 1))
        inputs = [None if value is None else self._value(value) for value in node.inputs]
        attributes = self._attributes(node.attrs, name)
        outputs = [self._define(value, f"{name}:{index}") for index, value in enumerate(node.outputs)]
        return self._ir.node(node.op_type, inputs, attributes, domain=node.domain, outputs=outputs, name=name)

    def _attributes(self, attrs: Mapping[str, Any], name: str) -> dict[str, Any]:
        def converted(key: str, value: Any) -> Any:
            if isinstance(value, Scope):
                return self._graph(value, f"{name}/{key}")
            return self._tensor(value, "") if isinstance(value, np.ndarray) else value

        return {key: converted(key, value) for key, value in attrs.items()}

    def _value(self, value: Value) -> Any:
        if value not in self._values:
            stored = self._define(value, value.name or "constant")
            stored.const_value = self._tensor(value.constant(), stored.name)
            self._initializers.append(stored)
        return self._values[value]

    def _define(self, value: Value, name: str) -> Any:
        self._values[value] = self._new_value(value.type, name)
        return self._values[value]

    def _new_value(self, type_: ValueType, name: str) -> Any:
        ir = self._ir
        tensor = ir.TensorType(ir.DataType(element_type_number(type_.dtype)))
        return ir.Value(
            name=self._value_names.fresh(name),
            type=ir.SequenceType(tensor) if type_.is_sequence else tensor,
            shape=None if type_.shape is None or type_.is_sequence else ir.Shape(type_.shape),
        )

    def _tensor(self, array: Array, name: str) -> Any:
        if DType.from_numpy(array.dtype) == DType.STRING:
            return self._ir.StringTensor(
                array.reshape(-1).tolist(), shape=self._ir.Shape(array.shape), name=name
            )
        return self._ir.Tensor(array, name=name)
