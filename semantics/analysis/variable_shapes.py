"""Which variables can be trusted to keep the shape that they declare. No kernel enforces it."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Mapping
from dataclasses import replace

from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import SSAValue

from tfg_dialect.dtypes import DType
from tfg_dialect.ir.node import NodeOp
from tfg_dialect.ir.regions import nested_nodes
from tfg_dialect.ir.traits import (
    AssignsVariable,
    Copy,
    ReadsState,
    ReferenceVariable,
    ResourceVariable,
    Restores,
    V1ControlFlow,
    Variable,
    WritesVariable,
)
from tfg_dialect.ir.types import dtype_of
from tfg_dialect.ir.uses import producer
from tfg_dialect.semantics.analysis.handle_flows import variable_identity
from tfg_dialect.semantics.ops.core.inference import has_shape_rule
from tfg_dialect.semantics.ops.shape_support.lattice import join_partial
from tfg_dialect.semantics.ops.shape_support.tensor_info import UNKNOWN, TensorInfo

__all__ = ["VariableShapes"]

_MAX_ROUNDS = 2
_MAX_COPIES = 8


class VariableShapes:
    """Starts by trusting every variable, and learns from each round of the shape analysis which not to."""

    def __init__(self, module: ModuleOp) -> None:
        self._changing: set[Hashable] = set()
        self._resources_change = self._references_change = False
        self._rounds = 0
        declared: dict[Hashable, object] = {}
        for node in nested_nodes(module):
            if node.has_trait(Variable):
                variable, shape = variable_identity(node), node.attributes.get("shape")
                if declared.setdefault(variable, shape) != shape:
                    self._changing.add(variable)
            elif node.has_trait(AssignsVariable) and node.signature and node.signature.has_references:
                self._references_change |= node.attr("validate_shape") is False
        self._has_resources = bool(declared)

    def trusted(self, node: NodeOp, declared: TensorInfo) -> TensorInfo:
        """What holds of the output of a node that stands for a variable."""
        variable = variable_identity(node)
        if node.has_trait(ReferenceVariable):
            return UNKNOWN if self._references_change or variable in self._changing else declared
        if not node.has_trait(ResourceVariable) or declared.handle is None:
            return declared
        shape = None if self._resources_change or variable in self._changing else declared.handle.shape
        return replace(declared, handle=replace(declared.handle, shape=shape, variable=variable))

    def learn(self, uses: Iterable[tuple[NodeOp, Mapping[SSAValue, TensorInfo], bool]]) -> bool:
        """Returns whether the analysis relied on too much, and must start again.

        Each use is a node that was not followed into a function, what is known of the values of its
        body, and whether the graph calls that body.
        """
        if not self._has_resources or self._resources_change:
            return False
        known = len(self._changing)
        for node, infos, is_called in uses:
            if node.has_trait(AssignsVariable):
                self._note_assignment(node, infos, is_called)
            elif not _keeps_shapes(node):
                handles = [infos.get(v, UNKNOWN).handle for v in node.inputs if dtype_of(v) is DType.RESOURCE]
                # A handle that a branch chose may be that of any variable.
                self._resources_change |= is_called and any(h and h.variable is None for h in handles)
                self._changing.update(h.variable for h in handles if h and h.variable and h.shape is not None)
        if len(self._changing) > known:
            self._rounds += 1
            self._resources_change |= self._rounds > _MAX_ROUNDS
        return self._resources_change or len(self._changing) > known

    def _note_assignment(self, node: NodeOp, infos: Mapping[SSAValue, TensorInfo], is_called: bool) -> None:
        if len(node.inputs) != 2 or (node.signature and node.signature.has_references):
            return
        target, value = node.inputs
        handle = infos.get(target, UNKNOWN).handle
        if _is_restored(value):
            return
        if handle is None or handle.variable is None:
            self._resources_change |= is_called
        elif join_partial(handle.shape, infos.get(value, UNKNOWN).static_shape) != handle.shape:
            self._changing.add(handle.variable)


def _keeps_shapes(node: NodeOp) -> bool:
    """Whether it is known what the node does with a variable that it is given."""
    is_known = has_shape_rule(node.op_type) or bool(node.regions)
    return is_known or any(map(node.has_trait, (ReadsState, WritesVariable, V1ControlFlow)))


def _is_restored(value: SSAValue) -> bool:
    """A checkpoint is taken to fit the model that it was saved from."""
    for _ in range(_MAX_COPIES):
        node = producer(value)
        if node is None or not node.has_trait(Copy) or len(node.inputs) != 1:
            return node is not None and node.has_trait(Restores)
        value = node.inputs[0]
    return False
