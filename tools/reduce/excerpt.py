"""A part of a graph as a module of its own."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np
from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import SSAValue

from tfg_dialect.dtypes import DType
from tfg_dialect.editing.body import Body
from tfg_dialect.editing.colocation import colocated_with, set_colocated_with
from tfg_dialect.editing.copying import unconnected_copy
from tfg_dialect.errors import TfgError
from tfg_dialect.ir.attributes import ShapeAttr
from tfg_dialect.ir.edges import TensorId
from tfg_dialect.ir.module import graph_of
from tfg_dialect.ir.node import NodeOp
from tfg_dialect.ir.ops import GraphOp
from tfg_dialect.ir.order import forward_predecessors, post_order, reachable
from tfg_dialect.ir.traits import Constant, Placeholder, V1ControlFlow
from tfg_dialect.ir.types import dtype_of, is_control, tensor_type
from tfg_dialect.ir.uses import is_unused, producer
from tfg_dialect.model.interface import Interface, Port, set_interface, stated_interface, user_entry
from tfg_dialect.semantics.analysis.buffers import is_reference
from tfg_dialect.semantics.analysis.calls import reachable_functions
from tfg_dialect.semantics.analysis.hazards import Hazard, Hazards
from tfg_dialect.semantics.analysis.manager import analyses_of
from tfg_dialect.semantics.analysis.shapes import ShapeAnalysis
from tfg_dialect.semantics.running.interpreter import Interpreter, runnable_entries
from tfg_dialect.semantics.running.random_inputs import random_inputs
from tfg_dialect.transforms.rewriting.functions.standalone import copy_library

__all__ = ["Excerpts"]

_SPARE_STEPS = 5000
"""For loops and calls. Recorded values are only a help, and not worth a long run."""


def _is_source(node: NodeOp) -> bool:
    return (node.has_trait(Constant) or node.has_trait(Placeholder)) and not node.operands


class Excerpts:
    """Cuts parts out of one module, which is not changed."""

    def __init__(self, module: ModuleOp) -> None:
        self._module, self._graph = module, graph_of(module)
        self._shapes, self._hazards = analyses_of(module).get(ShapeAnalysis), analyses_of(module).get(Hazards)
        nodes = self._graph.nodes
        ends = [*filter(is_unused, nodes)]
        self._order = [
            op for op in post_order([*ends, *nodes], forward_predecessors) if isinstance(op, NodeOp)
        ]
        self.choices = [node for node in self._order if not _is_source(node) or is_unused(node)]
        """The nodes to choose from, with neighbours close together. Constants and inputs follow their users."""

    @cached_property
    def recorded(self) -> Mapping[SSAValue, Any]:
        """The arrays of one run on generated inputs, as far as it gets."""
        arrays: dict[SSAValue, Any] = {}

        def record(node: NodeOp, outputs: Any) -> None:
            pairs = zip(node.outputs, outputs, strict=False)
            arrays.update(pair for pair in pairs if isinstance(pair[1], np.ndarray))

        try:
            for entry in runnable_entries(self._module)[:1]:
                interpreter = Interpreter(self._module, max_steps=len(self._order) + _SPARE_STEPS)
                interpreter.initialize()
                interpreter.attempt(entry, random_inputs(interpreter, entry, unknown_size=2), record)
        except TfgError:
            pass
        return arrays

    def cut(self, chosen: Collection[NodeOp], values: Mapping[SSAValue, Any]) -> ModuleOp:
        """What the chosen nodes took from others becomes a constant if `values` has it, or else a placeholder."""
        kept = self._with_needs(chosen)
        module = ModuleOp([GraphOp(self._graph.version)])
        body = Body(graph_of(module))
        copies = {node: unconnected_copy(node) for node in self._order if node in kept}
        mapped: dict[SSAValue, SSAValue] = {
            old: new for n, copy in copies.items() for old, new in zip(n.results, copy.results, strict=True)
        }
        for copy in copies.values():
            body.insert(copy)
        for node, copy in copies.items():
            for value in node.inputs:
                if value not in mapped:
                    mapped[value] = self._stand_in(value, values, body)
            copy.connect([mapped[value] for value in node.operands if value in mapped])
            if group := colocated_with(copy):
                set_colocated_with(copy, filter(body.find, group))
        copy_library(self._module, module, reachable_functions(self._module, [body.op]))
        self._keep_interface(module, body)
        return module

    def _with_needs(self, chosen: Collection[NodeOp]) -> set[NodeOp]:
        """Nothing can stand in for a handle, or for an edge inside a TF1 loop or branch that stays."""
        has_flow = any(node.has_trait(V1ControlFlow) for node in chosen)

        def needs(node: NodeOp) -> Iterator[NodeOp]:
            for value in node.operands:
                if (source := producer(value)) is None:
                    continue
                is_handle = dtype_of(value) in (None, DType.RESOURCE, DType.VARIANT)
                is_bound = not is_control(value) and (_is_source(source) or is_handle or is_reference(value))
                if is_bound or (has_flow and self._hazards.behind(value) == Hazard.FLOW):
                    yield source

        return reachable(chosen, needs)

    def _stand_in(self, value: SSAValue, values: Mapping[SSAValue, Any], body: Body) -> SSAValue:
        place: dict[str, Any] = {
            "name": getattr(producer(value), "node_name", ""),
            "before": body.op.block.first_op,
        }
        if value in values:
            return body.constant(values[value], dtype_of(value), **place).results[0]
        shape = self._shapes.unless_fed(value).static_shape
        attrs = {"dtype": dtype_of(value), "shape": ShapeAttr.of(shape)}
        return body.add(
            "Placeholder", (), attrs, result_types=[tensor_type(dtype_of(value))], **place
        ).results[0]

    def _keep_interface(self, module: ModuleOp, body: Body) -> None:
        """It is stated only if it says more than the default, which fetches what nothing uses."""

        def remains(port: Port) -> bool:
            node = body.find(port.tensor.node)
            return node is not None and port.tensor.port < len(node.outputs) and not _is_source(node)

        entries = stated_interface(self._module).entries
        feeds = [replace(port, key="") for entry in entries for port in entry.feeds if remains(port)]
        ends = {node.node_name: node for node in body.nodes if is_unused(node)}
        inner = [p.tensor for e in entries for p in e.fetches if remains(p) and p.tensor.node not in ends]
        targets = [name for e in entries for name in e.targets if body.find(name) and name not in ends]
        if feeds or inner or targets:
            fetches = [
                *inner,
                *(TensorId(name, v.index) for name, node in ends.items() for v in node.outputs),
            ]
            targets += (name for name, node in ends.items() if not node.outputs)
            set_interface(module, Interface((user_entry(feeds, map(str, dict.fromkeys(fetches)), targets),)))
