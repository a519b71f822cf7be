"""The order in which a plan has run, as a list that later runs follow without scheduling."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from xdsl.ir import SSAValue

from tfg_dialect.ir.edges import CONTROL_PORT
from tfg_dialect.semantics.running.dataflow import DEAD
from tfg_dialect.semantics.running.node_kernel import NodeKernel
from tfg_dialect.semantics.running.plan import Plan, Step

__all__ = ["Instruction", "Replay"]


class Instruction(NamedTuple):
    """Values live in numbered slots."""

    step: Step
    kernel: NodeKernel | None
    inputs: list[int]
    outputs: slice
    freed: list[int]
    """The slots that nothing reads after this step."""


class Replay:
    """Only for a plan without TF1 control flow, where every run takes the same steps."""

    def __init__(self, plan: Plan, order: Sequence[Step]) -> None:
        self.step_count = len(order)
        self.finished = {step.node for step in order}
        # Slot 0 stands for the inputs that a lowered node does not need.
        self._initial: list[Any] = [DEAD] * (1 + len(plan.given_edges))
        self._given = {value: slot for slot, value in enumerate(plan.given_edges, 1)}
        self._wanted = {value: self._given[value] for value in plan.wanted if value in self._given}
        inputs = {step: [0] * step.width for step in plan.steps.values()}
        for value, edges in plan.given_edges.items():
            for _, user, position in edges:
                inputs[user][position] = self._given[value]
        self.instructions: list[Instruction] = []
        for step in order:
            first, constant = len(self._initial), step.kernel and step.kernel.constant
            self._initial += [None] * len(step.outputs) if constant is None else constant
            for output, user, position in step.edges:
                if position != CONTROL_PORT:
                    inputs[user][position] = first + output
            self._wanted |= {step.outputs[index]: first + index for index in step.results}
            if constant is None:
                outputs = slice(first, len(self._initial))
                self.instructions.append(Instruction(step, step.kernel, inputs[step], outputs, []))
        self._free_after_last_use()

    def _free_after_last_use(self) -> None:
        needed = {0, *self._wanted.values(), *(i for i, x in enumerate(self._initial) if x is not None)}
        for _, _, inputs, outputs, freed in reversed(self.instructions):
            freed += {*inputs, *range(outputs.start, outputs.stop)} - needed
            needed.update(inputs)

    def start(self, given: Mapping[SSAValue, Any]) -> list[Any]:
        """The slots before the first instruction."""
        slots = self._initial.copy()
        for value, slot in self._given.items():
            slots[slot] = given[value]
        return slots

    def results(self, slots: Sequence[Any]) -> dict[SSAValue, Any]:
        return {value: slots[slot] for value, slot in self._wanted.items()}
