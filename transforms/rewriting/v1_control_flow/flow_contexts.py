"""When each value of a body with Switch and Merge is live."""

from __future__ import annotations

from collections.abc import Hashable
from functools import cached_property
from typing import NamedTuple

from xdsl.ir import Operation, OpResult, SSAValue

from tfg_dialect.editing.body import Body
from tfg_dialect.ir.node import NodeOp
from tfg_dialect.ir.order import topological_order
from tfg_dialect.ir.tokens import asks_for_lowering
from tfg_dialect.ir.traits import Exit, Identity, Merge, NextIteration, Switch, SwitchN, Trigger
from tfg_dialect.ir.types import is_control
from tfg_dialect.ir.uses import producer
from tfg_dialect.semantics.analysis.buffers import is_reference
from tfg_dialect.semantics.analysis.deadness import Deadness
from tfg_dialect.xdsl_internals import operands_of

__all__ = ["Choice", "Context", "FlowContexts", "is_loop_merge"]

_MAX_CHOICES = 128


class Choice(NamedTuple):
    """The Switches of one `key` took `port`. A choice whose key is no Switch's stands for something unknown."""

    key: Hashable
    port: int


Context = frozenset[Choice]
"""A value is live when all these choices were made."""
_ALWAYS: Context = frozenset()


def is_loop_merge(node: NodeOp) -> bool:
    sources = filter(None, map(producer, node.inputs))
    return node.has_trait(Merge) and any(source.has_trait(NextIteration) for source in sources)


class FlowContexts:
    """A snapshot."""

    def __init__(self, body: Body) -> None:
        self._body = body
        self._of_op: dict[Operation, Context] = {}
        self._origins: dict[SSAValue, SSAValue] = {}
        self.key_of: dict[NodeOp, Hashable] = {}
        """For each Switch, and for each Merge that joins the sides of one key: what is equal for the same choice."""
        self.ports_of: dict[NodeOp, list[int]] = {}
        """For such a Merge, the port that each of its inputs comes from."""
        self.order = topological_order(body.block)
        for op in self.order:
            self._of_op[op] = self._visit(op)

    def of_node(self, op: Operation) -> Context:
        return self._of_op.get(op, _ALWAYS)

    def of(self, value: SSAValue) -> Context:
        if not isinstance(value, OpResult):
            return _ALWAYS
        context, node = self.of_node(value.op), value.op
        if not isinstance(node, NodeOp) or is_control(value):
            return context
        if (context or node.has_trait(Switch)) and self._body.is_fed(value):
            return frozenset([Choice(("fed", value), 0)])
        if node.has_trait(Switch) and node in self.key_of:
            return context | {Choice(self.key_of[node], value.index)}
        return context

    def ignores_a_choice(self, node: NodeOp) -> bool:
        """Whether parts of the node may run although a choice of its context was not made."""
        return asks_for_lowering(node) and not all(
            self._deadness.stops_whole(node, lambda value, choice=choice: choice in self.of(value))
            for choice in self.of_node(node)
        )

    @cached_property
    def _deadness(self) -> Deadness:
        return Deadness(self._body.module)

    def origin(self, predicate: SSAValue) -> SSAValue:
        """The predicate behind any Identity."""
        return self._origins.get(predicate, predicate)

    def _visit(self, op: Operation) -> Context:
        if isinstance(op, NodeOp) and op.has_trait(Merge):
            return self._visit_merge(op)
        if isinstance(op, NodeOp) and op.has_trait(Trigger):
            return _ALWAYS
        distinct = {context for context in map(self.of, operands_of(op)) if context}
        context = distinct.pop() if len(distinct) == 1 else _ALWAYS.union(*distinct)
        if len(context) > _MAX_CHOICES:
            context = frozenset([Choice(("unknown", op), 0)])
        if not isinstance(op, NodeOp) or not op.inputs:
            return context
        if op.has_trait(Identity) and not self._body.is_fed(op) and not is_reference(op.inputs[0]):
            self._origins[op.results[0]] = self.origin(op.inputs[0])
        elif op.has_trait(Switch) and len(op.inputs) == 2:
            key = self.origin(op.inputs[1]), op.has_trait(SwitchN), len(op.outputs)
            is_decided = any(choice.key == key for choice in context)
            self.key_of[op] = op if is_decided or is_reference(op.inputs[1]) else key
        elif op.has_trait(Exit) and (switch := producer(op.inputs[0])) is not None and switch in self.key_of:
            return context - {Choice(self.key_of[switch], 0)}
        return context

    def _visit_merge(self, merge: NodeOp) -> Context:
        contexts = [*map(self.of, merge.inputs)]
        if is_loop_merge(merge):
            sources = zip(map(producer, merge.inputs), contexts, strict=True)
            return _ALWAYS.union(*(c for node, c in sources if not node or not node.has_trait(NextIteration)))
        common = _ALWAYS.union(*contexts[:1]).intersection(*contexts)
        own = [context - common for context in contexts]
        choices = [choice for context in own for choice in context]
        ports, keys = [choice.port for choice in choices], {choice.key for choice in choices}
        if len(keys) == 1 and all(len(context) == 1 for context in own):
            key = keys.pop()
            count = len(key.outputs) if isinstance(key, NodeOp) else key[-1]  # pyright: ignore[reportIndexIssue]
            is_complete = isinstance(count, int) and sorted(ports) == [*range(count)]
            if is_complete and all(self.of(token) <= common for token in merge.control_inputs):
                self.key_of[merge], self.ports_of[merge] = key, ports
                return common
        # It is live if any input is, which no set of choices says.
        return common | {Choice(("unknown", merge), 0)}
