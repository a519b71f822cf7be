"""Builds what is hoisted out of a loop."""

from __future__ import annotations

from collections.abc import Sequence

from xdsl.ir import Block, SSAValue

from tfg_dialect.editing.body import Body
from tfg_dialect.editing.colocation import set_colocated_with
from tfg_dialect.editing.copying import unconnected_copy
from tfg_dialect.editing.region_body import RegionBody
from tfg_dialect.ir.marks import LOWER_CONTROL_FLOW
from tfg_dialect.ir.node import NodeOp
from tfg_dialect.ir.regions import IfRegionOp, LoopRegionOp, YieldOp, block_of, terminator_of
from tfg_dialect.ir.traits import Constant, Identity
from tfg_dialect.ir.types import dtype_of, is_control, tensor_type
from tfg_dialect.semantics.analysis.hazards import Hazard, Hazards
from tfg_dialect.transforms.rewriting.functions.relocation import name_prefix, place

__all__ = ["Preheader", "is_free"]


def is_free(node: NodeOp) -> bool:
    """Such a node costs nothing, so it leaves a loop only as an input of another."""
    return node.has_trait(Constant) or node.has_trait(Identity)


class Preheader:
    """The place in front of a loop. What is put there starts no earlier than the loop, and is dead if that is."""

    def __init__(self, loop: LoopRegionOp, shown: NodeOp, body: Body, hazards: Hazards) -> None:
        self._loop, self._body, self._prefix = loop, body, name_prefix(shown)
        # A lowered loop starts without its other inputs, so waiting for them would run more than it did.
        least = Hazard.FLOW if hazards.runtime.is_lowered(loop) else Hazard.READ
        risky = [v for v in [*loop.inputs, *loop.captures] if hazards.behind(v) >= least]
        tokens = [*loop.control_inputs, *(v if is_control(v) else body.control_of(v) for v in risky)]
        self.gate: list[SSAValue] = []
        if tokens:
            self.gate.append(
                body.add("NoOp", name=f"{self._prefix}/ready", controls=tokens, before=loop).control
            )

    def copy(
        self, nodes: Sequence[NodeOp], values: dict[SSAValue, SSAValue], target: Body | None = None
    ) -> None:
        """`values` gains the results. Control inputs from inside the loop have no effects behind them, and go."""
        editor = target or self._body
        for node in nodes:
            copy = unconnected_copy(node)
            captured = [token for token in node.control_inputs if block_of(token) is not node.parent]
            copy.connect(
                [*(values.get(v, v) for v in node.inputs), *captured, *([] if target else self.gate)]
            )
            copy.node_name = editor.fresh_name(f"{self._prefix}/{node.node_name or node.op_type}")
            place(copy, self._loop.device)
            set_colocated_with(copy, ())
            editor.insert(copy, None if target else self._loop)
            values.update(zip(node.outputs, copy.outputs, strict=True))

    def guarded(
        self, nodes: Sequence[NodeOp], values: dict[SSAValue, SSAValue], predicate: SSAValue
    ) -> tuple[IfRegionOp, dict[SSAValue, SSAValue]]:
        """An If that runs copies of `nodes`, or else gives empty tensors that nothing reads; and its results."""
        costly = {node for node in nodes if not is_free(node)}
        wanted = [
            value
            for node in nodes
            for value in node.outputs
            if node in costly and any(use.operation not in costly for use in value.uses)
        ]
        dtypes = [dtype_of(value) for value in wanted]
        blocks = [Block([YieldOp()]), Block([YieldOp()])]
        guard = IfRegionOp.of([predicate, *self.gate], [*map(tensor_type, dtypes)], blocks)
        guard.node_name, guard.device = self._body.fresh_name(f"{self._prefix}/invariants"), self._loop.device
        guard.set_attr(LOWER_CONTROL_FLOW, True)
        self._body.insert(guard, self._loop)
        taken, skipped = (RegionBody(block, self._body) for block in blocks)
        self.copy(nodes, values, taken)
        terminator_of(blocks[0]).operands = [values[value] for value in wanted]
        terminator_of(blocks[1]).operands = [
            skipped.constant([], d, name="unused").results[0] for d in dtypes
        ]
        return guard, dict(zip(wanted, guard.outputs, strict=True))
