"""Puts the steps of a node's decomposition in its place, with all the ordering that the node had."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import cached_property

from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import SSAValue

from tfg_dialect.editing.body import Body
from tfg_dialect.editing.building import make_node
from tfg_dialect.errors import OpBug
from tfg_dialect.ir.node import NodeOp
from tfg_dialect.ir.regions import block_of
from tfg_dialect.ir.types import dtype_of
from tfg_dialect.ir.uses import predecessors, producer
from tfg_dialect.ir.verifier.malformed import is_malformed
from tfg_dialect.semantics.analysis.effects import Effects
from tfg_dialect.semantics.analysis.hazards import Hazard, Hazards
from tfg_dialect.semantics.analysis.manager import analyses_of
from tfg_dialect.semantics.errors import Unsupported
from tfg_dialect.semantics.ops.core.expansion import Expansion, ExpansionStep, expansion_of
from tfg_dialect.semantics.ops.core.faults import name_node
from tfg_dialect.semantics.ops.core.record_table import record_of
from tfg_dialect.semantics.ops.core.records import OpRecord
from tfg_dialect.transforms.rewriting.orphans import erase_orphans

__all__ = ["Decomposer"]

_PLACEMENT = "_class", "_Xla", "_xla_", "_tpu_replicate", "_replication_info"
"""How the names start of the attributes that say where a node runs, and so hold for its steps too."""


class Decomposer:
    """Decomposes the ops that `expands` accepts, also where they turn up as steps."""

    def __init__(self, module: ModuleOp, expands: Callable[[OpRecord], bool]) -> None:
        self._module, self._expands = module, expands

    @cached_property
    def _effects(self) -> Effects:
        return analyses_of(self._module).get(Effects)

    @cached_property
    def _hazards(self) -> Hazards:
        return analyses_of(self._module).get(Hazards)

    def wants(self, node: NodeOp) -> bool:
        record = record_of(node.op_type)
        return record is not None and record.decomposition is not None and self._expands(record)

    def decompose(self, node: NodeOp, body: Body) -> None:
        """For a node that it `wants`. A `TfgError` says why that stays, and then nothing has changed."""
        expansion, sources = self._expansion(node), predecessors(node)
        # What a region captures is ready, and live, before the region runs.
        hazards = {
            value: self._hazards.behind(value) for value in node.inputs if block_of(value) is node.parent
        }
        steps = _Steps(node, body, [value for value, hazard in hazards.items() if hazard == Hazard.FLOW])
        results = expansion.run(node.inputs, steps.add)

        # The node's outputs waited for all its inputs. A result that ignores one must still wait for it.
        ignored = [
            value
            for value, hazard in hazards.items()
            if hazard > Hazard.NONE and not all(value in steps.awaited(result) for result in results)
        ]
        controls = [*map(body.control_of, ignored)]
        if steps.last is not None and [*steps.last.outputs] == results:
            body.add_controls(steps.last, controls)
            body.replace(node, steps.last)
        else:
            body.forward(node, results, controls)
        erase_orphans(body, self._effects, sources)

    def _expansion(self, node: NodeOp) -> Expansion:
        if is_malformed(node) or node.is_bundled:
            raise Unsupported("it does not match a known signature")
        if not self._effects.is_pure(node):
            raise Unsupported("it has side effects, or reads a buffer that may change between its steps")
        if "_kernel" in node.attributes:
            raise Unsupported("its attribute '_kernel' selects a particular kernel")
        record = record_of(node.op_type, node.signature)
        assert record is not None
        dtypes = [*map(dtype_of, node.inputs)]
        try:
            expansion = expansion_of(record, node.signature, dtypes, node.attrs, self._expands)
        except OpBug as bug:
            name_node(bug, node)
            raise
        for step in expansion.steps:
            if self._effects.has_side_effects(make_node(node, step.op_type, (), step.attributes)):
                raise Unsupported(f"its decomposition has a {step.op_type}, which has side effects")
        return expansion


class _Steps:
    """Adds the steps of one node. `flowing` are its inputs that may be dead, or in a loop's frame."""

    def __init__(self, node: NodeOp, body: Body, flowing: Sequence[SSAValue]) -> None:
        self._node, self._body, self._flowing = node, body, flowing
        self._placement = {k: v for k, v in node.explicit_attributes.items() if k.startswith(_PLACEMENT)}
        self._awaited: dict[NodeOp | None, set[SSAValue]] = {}
        self.last: NodeOp | None = None

    def awaited(self, value: SSAValue) -> set[SSAValue]:
        """The operands of the node that an input, or a step's output, is ready only after."""
        return self._awaited.get(producer(value), {value})

    def add(self, step: ExpansionStep, inputs: list[SSAValue]) -> Sequence[SSAValue]:
        node, body = self._node, self._body
        awaited = set[SSAValue]().union(*map(self.awaited, inputs))
        if inputs or not self._flowing:
            # No step may run where the node would not have: it could fail in a branch that is not taken.
            gates = [value for value in self._flowing if value not in awaited]
            tokens = [token for token in node.control_inputs if token not in awaited]
        else:
            # A constant cannot fail. It only needs something that puts it in the right frame.
            gates, tokens = [self._flowing[0]], []
        self.last = body.add(
            step.op_type,
            inputs,
            {**self._placement, **step.attributes},
            name=f"{node.node_name}/{step.op_type}".lstrip("/"),
            controls=[*tokens, *map(body.control_of, gates)],
            device=node.device,
            before=node,
        )
        self._awaited[self.last] = awaited.union(gates, tokens)
        return self.last.outputs
