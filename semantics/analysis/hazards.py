"""Whether the users of a value must keep waiting for it, because of a side effect or because it may be dead."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from enum import IntEnum
from functools import cached_property

from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Operation, SSAValue

from tfg_dialect.editing.body import Body
from tfg_dialect.ir.module import functions_of
from tfg_dialect.ir.node import RESULT_TYPES, NodeOp
from tfg_dialect.ir.order import post_order
from tfg_dialect.ir.regions import nested_nodes
from tfg_dialect.ir.signatures import AttrSpec
from tfg_dialect.ir.traits import (
    Check,
    ImmutableTable,
    ReadsState,
    ResourceVariable,
    RunsFunctions,
    V1ControlFlow,
)
from tfg_dialect.ir.uses import incoming, predecessors
from tfg_dialect.semantics.analysis.calls import referenced_names
from tfg_dialect.semantics.analysis.effects import Effects
from tfg_dialect.semantics.analysis.lowered_arguments import LoweredArguments
from tfg_dialect.semantics.analysis.manager import analyses_of
from tfg_dialect.semantics.analysis.runtime import Runtime

__all__ = ["Hazard", "Hazards"]


class Hazard(IntEnum):
    """Each level includes those before it."""

    NONE = 0
    READ = 1
    """Reads state: its order matters only against writes."""
    WRITE = 2
    """Has any other side effect."""
    FLOW = 3
    """May be dead, or in the frame of a TF1 loop."""


class Hazards:
    """Says for the nodes of `module` whether their order matters, and whether they may be dead.

    It remembers its answers, which stay right under edits that keep what a graph computes.
    """

    def __init__(self, module: ModuleOp) -> None:
        self._effects, self._functions = analyses_of(module).get(Effects), functions_of(module)
        self.runtime = analyses_of(module).get(Runtime)
        self._of_functions: dict[str, Hazard] = {}
        self._behind: dict[Operation, Hazard] = {}
        self._module = module

    def __repr__(self) -> str:
        return f"<Hazards of a module with {len(self._functions)} functions>"

    def of(self, node: NodeOp) -> Hazard:
        """That of running the node, with the functions that it calls. At most `WRITE`."""
        if node.regions:
            return max(
                (self.of(inner) for inner in nested_nodes(node) if not inner.regions), default=Hazard.NONE
            )
        names = referenced_names(node)
        if names and (node.has_trait(RunsFunctions) or names[0] == node.op_type):
            return max(map(self._of_function, names))
        if node.has_trait(Check):  # It must still run when nothing needs its result.
            return Hazard.WRITE
        if node.has_trait(ReadsState):
            return Hazard.READ
        if not names:
            gives_handle = node.has_trait(ResourceVariable) or node.has_trait(ImmutableTable)
            return Hazard.NONE if gives_handle or not self._effects.acts_itself(node) else Hazard.WRITE
        if not self._effects.has_side_effects(node):
            return max(map(self._of_function, names))
        return Hazard.WRITE

    def _of_function(self, name: str) -> Hazard:
        known, functions = self._of_functions, self._functions

        def unvisited_callees(caller: str) -> list[str]:
            known[caller] = Hazard.WRITE  # Stands for a missing function, and within a recursive one.
            nodes = functions[caller].nodes if caller in functions else []
            return [callee for node in nodes for callee in referenced_names(node) if callee not in known]

        if name not in known:
            for found in post_order([name], unvisited_callees):
                function = functions.get(found)
                if function is not None and not (
                    function.is_generic and _takes_functions(function.signature.attrs)
                ):
                    known[found] = max(map(self.of, function.nodes), default=Hazard.NONE)
        return known[name]

    def must_still_await(self, node: NodeOp, value: SSAValue) -> bool:
        """Whether a node that stops taking `value` needs a control edge in its place.

        A lowered node never waited for an input that it did not use, and must not start to.
        """
        return self.behind(value) > Hazard.NONE and not self.runtime.is_lowered(node)

    def tokens_for(self, dropped: Iterable[SSAValue], body: Body) -> list[SSAValue]:
        """What a node of `body` must wait for in place of the inputs that it has `dropped`."""
        return [body.control_of(value) for value in dropped if self.behind(value) > Hazard.NONE]

    def frame_tokens(self, beside: SSAValue, body: Body) -> list[SSAValue]:
        """What a new constant of `body` must wait for, to be in the TF1 frame and branch of the value `beside` it."""
        return [body.control_of(beside)] if self.behind(beside) == Hazard.FLOW else []

    def behind(self, value: SSAValue) -> Hazard:
        """The greatest among the nodes that `value` waits for, in its body or in a caller that is lowered."""
        if not isinstance(value, RESULT_TYPES):
            return self._behind_arguments.get(value, Hazard.NONE)
        known = self._behind
        if value.op in known:
            return known[value.op]
        sources: dict[Operation, list[Operation]] = {}

        def unvisited(op: Operation) -> list[Operation]:
            if _is_flow(op):
                return []
            sources[op] = predecessors(op)
            return [source for source in sources[op] if source not in known]

        for op in post_order([value.op], unvisited):
            hazard = (
                Hazard.FLOW if op not in sources else self.of(op) if isinstance(op, NodeOp) else Hazard.NONE
            )
            for source in sources.get(op, ()):
                hazard = max(hazard, known.get(source, Hazard.FLOW))
            if hazard < Hazard.WRITE and len(sources[op]) != len(operands := incoming(op)):
                arguments = (operand for operand in operands if not isinstance(operand, RESULT_TYPES))
                hazard = max(hazard, *map(self.behind, arguments))
            known[op] = hazard
        return known[value.op]

    @cached_property
    def _behind_arguments(self) -> dict[SSAValue, Hazard]:
        """An argument that may be dead counts as `WRITE`: it must be waited for, but is in no other frame."""
        nodes, found = nested_nodes(self._module), dict[SSAValue, Hazard]()
        if arguments := LoweredArguments(self._module, nodes):
            own = {node: Hazard.WRITE if _is_flow(node) else self.of(node) for node in nodes}
            for least in Hazard.READ, Hazard.WRITE:
                found |= dict.fromkeys(arguments.following(n for n in nodes if own[n] >= least), least)
        return found


def _is_flow(op: Operation) -> bool:
    return isinstance(op, NodeOp) and op.has_trait(V1ControlFlow)


def _takes_functions(attrs: Mapping[str, AttrSpec]) -> bool:
    return any("func" in spec.kind for spec in attrs.values())
