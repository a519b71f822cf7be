"""Puts one copy of a loop's body for each iteration in the place of the loop."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Sequence
from typing import Any

import numpy as np
from xdsl.ir import SSAValue

from tfg_dialect.editing.body import Body
from tfg_dialect.editing.building import copy_op_for
from tfg_dialect.editing.colocation import colocated_with, set_colocated_with
from tfg_dialect.errors import TfgError
from tfg_dialect.ir.marks import LOWER_CALL
from tfg_dialect.ir.node import NodeOp
from tfg_dialect.ir.types import dtype_of
from tfg_dialect.ir.uses import predecessors
from tfg_dialect.semantics.analysis.calls import Call
from tfg_dialect.semantics.analysis.effects import Effects
from tfg_dialect.semantics.analysis.hazards import Hazard
from tfg_dialect.transforms.rewriting.functions.inliner import Inliner
from tfg_dialect.transforms.rewriting.functions.relocation import name_prefix
from tfg_dialect.transforms.rewriting.orphans import erase_orphans

__all__ = ["Iterations"]


class Iterations:
    """The loop first becomes a chain of calls, which the inliner then expands.

    The calls are lowered if the loop is, so each value waits for what it did before. See `ir/tokens.py`.
    """

    def __init__(self, loop: NodeOp, step: Call, body: Body, inliner: Inliner, effects: Effects) -> None:
        self._loop, self._step, self._body, self._inliner, self._effects = loop, step, body, inliner, effects
        self._hazards = inliner.hazards
        self._is_lowered = self._hazards.runtime.is_lowered(loop)
        self._has_effects = self._hazards.of(loop) > Hazard.NONE
        self._added: list[NodeOp] = []

    def unroll(self, indices: Sequence[int | None], tested: Collection[int]) -> None:
        """A `TfgError` says why it cannot be done.

        Args:
            indices: For each iteration the index of a For, or None.
            tested: The positions of the loop variables that the condition waits for.
        """
        loop, body = self._loop, self._body
        if self._is_lowered and Hazard.FLOW in map(self._hazards.behind, loop.operands):
            raise TfgError("it is in or after TF1 control flow; see tfg-functionalize")
        first = len(loop.inputs) - len(loop.outputs)
        values: Sequence[SSAValue] = loop.inputs[first:]
        awaited = [values[position] for position in tested] if self._is_lowered else loop.inputs
        gate: list[SSAValue] = [*loop.control_inputs, *self._tokens_of(awaited)]
        calls: list[NodeOp] = []
        is_ordered = self._has_effects or any(map(self._hazards.behind, loop.operands))
        for number, index in enumerate(indices):
            calls.append(call := self._call(number, index, values, [*gate, *self._window_before(calls)]))
            values, gate = call.outputs, [call.control] if is_ordered else []
            if self._is_lowered and is_ordered:
                gate += (body.control_of(values[position]) for position in sorted(tested))
        # It follows the values and the gate through the inlining.
        end = self._add(copy_op_for(len(values)), "end", [values] if values else [], controls=gate)
        copies = self._inline(calls)
        sources = [*predecessors(loop), *predecessors(end)]
        self._hand_over(end.inputs, end.control_inputs)
        body.erase([end])
        self._inliner.note_edited(body.op)
        erase_orphans(body, self._effects, [*sources, *self._added, *copies])

    def _window_before(self, calls: Sequence[NodeOp]) -> list[SSAValue]:
        """A lowered loop has at most `parallel_iterations` under way, and programs rely on that to order effects."""
        width = max(self._loop.attr("parallel_iterations", 1), 1)
        if not (self._is_lowered and self._has_effects) or len(calls) < width:
            return []
        return [*map(self._body.control_of, calls[-width].outputs)]

    def _tokens_of(self, values: Iterable[SSAValue]) -> list[SSAValue]:
        return self._hazards.tokens_for(values, self._body)

    def _add(self, op_type: str, name: str, *arguments: Any, **options: Any) -> NodeOp:
        name, loop = f"{name_prefix(self._loop)}/{name}", self._loop
        node = self._body.add(op_type, *arguments, name=name, device=loop.device, before=loop, **options)
        self._added.append(node)
        return node

    def _call(
        self, number: int, index: int | None, values: Sequence[SSAValue], gate: Sequence[SSAValue]
    ) -> NodeOp:
        attrs = {"f": self._loop.attribute("body"), "Tout": [*map(dtype_of, self._loop.outputs)]}
        if self._is_lowered:
            attrs[LOWER_CALL] = True
        if index is not None:
            constant = {"dtype": dtype_of(self._loop.inputs[0]), "value": np.array(index, np.int32)}
            values = [self._add("Const", f"{number}/index", (), constant, controls=gate).outputs[0], *values]
        call = self._add("StatefulPartitionedCall", str(number), [values], attrs, controls=gate)
        set_colocated_with(call, colocated_with(self._loop))
        return call

    def _inline(self, calls: Sequence[NodeOp]) -> list[NodeOp]:
        try:
            return [copy for call in calls for copy in self._inliner.inline(self._body, call, self._step)]
        except TfgError:
            # The calls are alike, so it is the first that fails, and nothing has been copied.
            anchors = [use.operation for call in calls for value in call.outputs for use in value.uses]
            self._body.erase(dict.fromkeys([*self._added, *(n for n in anchors if isinstance(n, NodeOp))]))
            raise

    def _hand_over(self, values: Sequence[SSAValue], gate: Sequence[SSAValue]) -> None:
        loop, body = self._loop, self._body
        for output, value in zip(loop.outputs, values, strict=True):
            if output.first_use is not None:
                passed = self._add("Identity", "output", [value], controls=gate).outputs[0] if gate else value
                body.redirect(output, passed)
        if any(map(body.is_fetched, loop.outputs)):
            body.replace(loop, self._add(copy_op_for(len(values)), "outputs", [values], controls=gate))
        elif body.is_pinned(loop) or loop.control.first_use is not None:
            body.replace(loop, self._add("NoOp", "done", controls=[*gate, *self._tokens_of(values)]))
        else:
            body.erase([loop])
