"""Which nodes refer to the same variable, and where its handle is passed."""

from __future__ import annotations

from collections.abc import Hashable
from dataclasses import dataclass, field
from typing import NamedTuple

from xdsl.dialects.builtin import ArrayAttr, ModuleOp
from xdsl.ir import Operation, SSAValue, Use

from tfg_dialect.dtypes import DType
from tfg_dialect.ir.attribute_kinds import ANONYMOUS, DEFAULT_CONTAINER, attr_of_kind
from tfg_dialect.ir.node import NodeOp
from tfg_dialect.ir.ops import FuncOp, ReturnOp
from tfg_dialect.ir.traits import (
    BatchesCalls,
    Branching,
    Forwards,
    FrameEdge,
    Freezable,
    Merge,
    ResourceVariable,
    Switch,
    While,
    WritesVariable,
)
from tfg_dialect.ir.types import dtype_of
from tfg_dialect.ir.verifier.malformed import is_malformed
from tfg_dialect.semantics.analysis.buffers import is_reference
from tfg_dialect.semantics.analysis.calls import CallGraph, resolve_call, resolve_reference
from tfg_dialect.semantics.analysis.manager import analyses_of
from tfg_dialect.xdsl_internals import operands_of

__all__ = ["Callee", "Flow", "HandleFlows", "Obstacle", "callees_of", "variable_identity"]


def variable_identity(node: NodeOp) -> Hashable:
    """Equal for the nodes that stand for the same variable."""
    name, container = (attr_of_kind(node, key, "string") for key in ("shared_name", "container"))
    container = container or DEFAULT_CONTAINER
    if node.has_trait(ResourceVariable):  # To a handle, an empty name is a name like any other.
        return node if name in (None, ANONYMOUS) else (True, container, name)
    return (False, container, name) if (name := name or node.node_name) else node


class Callee(NamedTuple):
    """A function that a node runs. `key` and `position` say which attribute names it, if one does."""

    function: FuncOp
    key: str
    position: int | None
    first_input: int
    """The node's input that becomes the function's first argument."""


def callees_of(node: NodeOp, module: ModuleOp) -> list[Callee] | None:
    """For a call, BatchFunction, If, Case or While. None for other nodes, and if a function is missing or unfit."""
    if (call := resolve_call(node)) is not None:
        callees = [Callee(call.function, "" if call.function.sym_name == node.op_type else "f", None, 0)]
    elif node.has_trait(BatchesCalls):
        call = resolve_reference(module, node.attributes.get("f"))
        callees = [] if call is None else [Callee(call.function, "f", None, 0)]
    elif node.has_trait(Branching) or node.has_trait(While):
        callees = []
        for key in ("cond", "body", "then_branch", "else_branch", "branches"):
            given = node.attributes.get(key, ArrayAttr(()))
            for position, reference in enumerate(given) if isinstance(given, ArrayAttr) else [(None, given)]:
                if (call := resolve_reference(module, reference)) is None:
                    return None
                callees.append(Callee(call.function, key, position, int(not node.has_trait(While))))
    else:
        return None
    count = len(node.inputs)
    fits = (
        not c.function.is_generic and len(c.function.block.args) == 2 * (count - c.first_input)
        for c in callees
    )
    return callees if callees and all(fits) else None


class Obstacle(NamedTuple):
    """A node that does more with a variable than read it."""

    node: NodeOp
    verb: str


@dataclass
class Flow:
    """All that happens to one handle, or reference, within a body and the functions that it calls."""

    values: dict[SSAValue, None] = field(default_factory=dict)
    """The values of the body that are the handle."""
    returned: set[int] = field(default_factory=set)
    obstacle: Obstacle | None = None

    def block(self, obstacle: Obstacle | None) -> None:
        """A write is the most telling reason, so it replaces any other."""
        if obstacle and (self.obstacle is None or (obstacle.verb == "written" != self.obstacle.verb)):
            self.obstacle = obstacle


class HandleFlows:
    """Follows handles through calls, branches, loops, Identity, Switch and Enter."""

    def __init__(self, module: ModuleOp, functions: set[str]) -> None:
        """`functions` are those that the handles can reach."""
        self._module = module
        self._callees: dict[NodeOp, list[Callee] | None] = {}
        self._of_arguments: dict[SSAValue, Flow] = {}
        for function in analyses_of(module).get(CallGraph).callees_first():
            for value in function.argument_values if function.sym_name in functions else ():
                if dtype_of(value) == DType.RESOURCE:
                    self._of_arguments[value] = self.of(value)

    def callees(self, node: NodeOp) -> list[Callee] | None:
        if node not in self._callees:
            self._callees[node] = callees_of(node, self._module)
        return self._callees[node]

    def of(self, origin: SSAValue, among: set[Operation] | None = None) -> Flow:
        """If `among` is given, only those ops of the body count."""
        flow, pending, merges = Flow({origin: None}), [origin], list[NodeOp]()
        for value in pending:
            for use in value.uses:
                user = use.operation
                if isinstance(user, ReturnOp):
                    flow.returned.add(use.index)
                elif isinstance(user, NodeOp) and (among is None or user in among):
                    if user.has_trait(Merge) and _takes_handle(user, use):
                        merges.append(user)
                    for result in self._onward(user, use, flow):
                        if result not in flow.values:
                            flow.values[result] = None
                            pending.append(result)
        for merge in merges:
            if not all(value in flow.values for value in merge.inputs):
                flow.block(Obstacle(merge, "chosen at run time"))
        return flow

    def _onward(self, node: NodeOp, use: Use, flow: Flow) -> list[SSAValue]:
        """The results of `node` that are the handle too."""
        layout = node.layout
        has_unknown_lists = (layout.inputs is None or layout.outputs is None) and node.signature
        if has_unknown_lists or is_malformed(node):
            flow.block(Obstacle(node, "used"))
            return []
        if not _takes_handle(node, use) or node.has_trait(Freezable):
            return []
        if node.has_trait(FrameEdge) or node.has_trait(Merge):
            return [node.results[0]]
        if node.has_trait(Switch):
            return [*node.outputs]
        if node.has_trait(Forwards):
            return [node.results[use.index]]
        if (callees := self.callees(node)) is not None:
            return self._through_functions(node, use.index, callees, flow)
        flow.block(Obstacle(node, "written" if node.has_trait(WritesVariable) else "used"))
        return []

    def _through_functions(
        self, node: NodeOp, index: int, callees: list[Callee], flow: Flow
    ) -> list[SSAValue]:
        returned: list[set[int]] = [{index}] if node.has_trait(While) else []
        for callee in callees:
            inner = self._of_arguments.get(callee.function.block.args[2 * (index - callee.first_input)])
            if inner is None:
                flow.block(Obstacle(node, "passed to a recursive function"))
                return []
            flow.block(inner.obstacle)
            returned += [] if callee.key == "cond" else [inner.returned]
        if (
            any(results != returned[0] for results in returned)
            or max(returned[0], default=-1) >= len(node.results) - 1
        ):
            flow.block(Obstacle(node, "chosen at run time"))
            return []
        return [node.results[result] for result in sorted(returned[0])]


def _takes_handle(node: NodeOp, use: Use) -> bool:
    """An op that does not ask for a reference gets the variable's value instead."""
    value = operands_of(node)[use.index]
    if dtype_of(value) == DType.RESOURCE or not is_reference(value):
        return True
    slots = node.layout.inputs
    return slots is None or use.index >= len(slots) or slots[use.index].is_ref
