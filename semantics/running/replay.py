"""The order in which a plan has run, as a list that later runs follow without scheduling."""

from __future__ import annotations

from collections.abc import Sequence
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

    def __init__(self, plan: Plan, order: Sequence[Step], results: Sequence[SSAValue]) -> None:
        self.step_count = len(order)
        self.finished = {step.node for step in order}
        # Slot 0 stands for the inputs and results of a lowered node that are not needed.
        self._initial: list[Any] = [DEAD] * (1 + len(plan.given_edges))
        given = {value: slot for slot, value in enumerate(plan.given_edges, 1)}
        wanted = {value: given[value] for value in plan.wanted if value in given}
        inputs = {step: [0] * step.width for step in plan.steps.values()}
        for value, edges in plan.given_edges.items():
            for _, user, position in edges:
                inputs[user][position] = given[value]
        self.instructions: list[Instruction] = []
        for step in order:
            outputs = self._add(step, inputs[step])
            for output, user, position in step.edges:
                if position != CONTROL_PORT:
                    inputs[user][position] = outputs[output]
            wanted |= {step.outputs[index]: outputs[index] for index in step.results}
        self.results = [wanted.get(value, 0) for value in results]
        """The slots of those that were asked for."""
        self._free_after_last_use()

    def _add(self, step: Step, inputs: list[int]) -> Sequence[int]:
        """The slots of a step's outputs. A copy and a constant need no instruction."""
        first, kernel = len(self._initial), step.kernel
        if kernel is not None and kernel.is_copy:
            return inputs
        if kernel is not None and kernel.constant is not None:
            self._initial += kernel.constant
        else:
            self._initial += [None] * len(step.outputs)
            self.instructions.append(Instruction(step, kernel, inputs, slice(first, len(self._initial)), []))
        return range(first, len(self._initial))

    def _free_after_last_use(self) -> None:
        needed = {0, *self.results, *(i for i, x in enumerate(self._initial) if x is not None)}
        for _, _, inputs, outputs, freed in reversed(self.instructions):
            freed += {*inputs, *range(outputs.start, outputs.stop)} - needed
            needed.update(inputs)

    def start(self, given: Sequence[Any]) -> list[Any]:
        """The slots before the first instruction."""
        slots = self._initial.copy()
        slots[1 : 1 + len(given)] = given
        return slots
