"""Decides which node runs next, with TensorFlow's rules for dead values, Merge and loop frames."""

from __future__ import annotations

from collections import deque
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from xdsl.ir import SSAValue

from tfg_dialect.ir.attribute_kinds import frame_name_of
from tfg_dialect.ir.edges import CONTROL_PORT
from tfg_dialect.ir.node import NodeOp
from tfg_dialect.ir.traits import Enter, Exit, NextIteration, Trigger
from tfg_dialect.semantics.errors import KernelError
from tfg_dialect.semantics.running.plan import Edge, Plan, Step

__all__ = ["DEAD", "Dataflow", "Firing"]

DEAD: Any = object()
"""The value on the side of a Switch that was not taken, and of all that depends on it.

It also fills the places of what a lowered node does not need or give.
"""


@dataclass(slots=True)
class _Inbox:
    """The inputs of a step that have arrived. It is their only holder, so they are freed once it has run."""

    values: list[Any]
    missing_data: int
    missing_controls: int
    has_dead_input: bool = False
    has_dead_control: bool = False
    has_live_value: bool = False
    has_fired: bool = False


@dataclass(eq=False, slots=True)
class _Frame:
    """One execution of a TF1 loop, or the body itself."""

    parent: _Frame | None = None
    key: tuple[int, str] = (0, "")
    """The parent's iteration, and the frame's name."""
    missing_enters: int = 0
    busy: int = 0
    """Firings and child frames that have not ended."""
    iterations: int = 1
    inboxes: dict[tuple[Step, int], _Inbox] = field(default_factory=dict)
    children: dict[tuple[int, str], _Frame] = field(default_factory=dict)
    invariants: list[tuple[Step, Sequence[Any] | None]] = field(default_factory=list)
    exits: dict[Step, bool] = field(default_factory=dict)
    """Whether each Exit that ran has been live."""


class Firing(NamedTuple):
    """A node that is ready. Its `inputs` are None if it is dead; those of a Merge or a lowered node may be `DEAD`."""

    step: Step
    inputs: list[Any] | None
    frame: _Frame
    iteration: int


class Dataflow:
    """Iterate over it, and `finish` each firing.

    A write into a buffer comes as late as it can, so that the order of the nodes does not matter. If
    `writes_first` is given, all writes come as early or as late as they can, which shows the results of a race.
    """

    def __init__(self, plan: Plan, given: Mapping[SSAValue, Any], writes_first: bool | None = None) -> None:
        self._plan = plan
        self._put_off = None if writes_first is None else plan.deferred_steps(writes_first)
        self._root = root = _Frame(busy=len(plan.starts))
        self._ready = [Firing(step, [DEAD] * step.width, root, 0) for step in reversed(plan.starts)]
        self._deferred = deque[Firing]()
        self.values: dict[SSAValue, Any] = {value: given[value] for value in plan.wanted if value in given}
        """Those that the plan wants, as they become known."""
        self.finished: set[NodeOp] = set()
        for value, edges in plan.given_edges.items():
            self._send(edges, [given[value]], root, 0)

    def __iter__(self) -> Iterator[Firing]:
        put_off = self._put_off
        while self._ready or self._deferred:
            if not self._ready:
                yield self._deferred.popleft()
                continue
            firing = self._ready.pop()
            if firing.step.writes_buffer if put_off is None else firing.step in put_off:
                self._deferred.append(firing)
            else:
                yield firing

    def finish(self, firing: Firing, outputs: Sequence[Any] | None) -> None:
        """Hands on the outputs of a node, or None if it is dead."""
        step, _, frame, iteration = firing
        node = step.node
        self.finished.add(step.node)
        if node.has_trait(Enter):
            self._enter(step, outputs, frame, iteration)
        elif node.has_trait(Exit):
            if frame.parent is None:
                raise KernelError("it is not inside a loop")
            frame.exits[step] = frame.exits.get(step, False) or outputs is not None
            if outputs is not None:
                self._publish(step, outputs, frame.parent, frame.key[0])
        elif not node.has_trait(NextIteration):
            self._publish(step, outputs, frame, iteration)
        elif outputs is not None:
            if iteration + 1 == frame.iterations:
                frame.iterations += 1
                for invariant, values in frame.invariants:
                    self._publish(invariant, values, frame, iteration + 1)
            self._publish(step, outputs, frame, iteration + 1)
        frame.busy -= 1
        self._close(frame)

    def _enter(self, step: Step, outputs: Sequence[Any] | None, frame: _Frame, iteration: int) -> None:
        key = iteration, frame_name_of(step.node)
        if key not in frame.children:
            frame.children[key] = _Frame(frame, key, self._plan.enter_counts[key[1]])
            frame.busy += 1
        child, is_invariant = frame.children[key], step.node.attr("is_constant")
        child.missing_enters -= 1
        if is_invariant:
            child.invariants.append((step, outputs))
        for number in range(child.iterations if is_invariant else 1):
            self._publish(step, outputs, child, number)
        self._close(child)

    def _close(self, frame: _Frame) -> None:
        """Only when a loop has ended is it known which of its Exits are dead."""
        while frame.parent is not None and not frame.busy and not frame.missing_enters:
            for step, was_live in frame.exits.items():
                if not was_live:
                    self._publish(step, None, frame.parent, frame.key[0])
            del frame.parent.children[frame.key]
            frame = frame.parent
            frame.busy -= 1

    def _publish(self, step: Step, outputs: Sequence[Any] | None, frame: _Frame, iteration: int) -> None:
        if frame is self._root:
            for index in step.results:
                self.values[step.outputs[index]] = DEAD if outputs is None else outputs[index]
        self._send(reversed(step.edges), outputs, frame, iteration)

    def _send(
        self, edges: Iterable[Edge], outputs: Sequence[Any] | None, frame: _Frame, iteration: int
    ) -> None:
        inboxes = frame.inboxes
        for output, step, position in edges:
            key = step, iteration
            if (inbox := inboxes.get(key)) is None:
                expected = step.data_count
                if step.is_merge and step.back_edges:
                    expected = step.back_edges if iteration else expected - step.back_edges
                inbox = inboxes[key] = _Inbox([DEAD] * step.width, expected, step.control_count)
            if position == CONTROL_PORT:
                inbox.missing_controls -= 1
                inbox.has_dead_control |= outputs is None
            else:
                inbox.missing_data -= 1
                if outputs is None or outputs[output] is DEAD:
                    inbox.has_dead_input = True
                elif not (step.is_merge and inbox.has_live_value):
                    inbox.values[position], inbox.has_live_value = outputs[output], True
            if inbox.missing_controls:
                continue
            if inbox.missing_data <= 0:
                del inboxes[key]
            elif not (step.is_merge and inbox.has_live_value):
                continue
            if not inbox.has_fired:
                inbox.has_fired = True
                frame.busy += 1
                inputs = None if _is_dead(step, inbox) else inbox.values
                self._ready.append(Firing(step, inputs, frame, iteration))


def _is_dead(step: Step, inbox: _Inbox) -> bool:
    """A Merge ignores whether its control inputs are dead, and so does a ControlTrigger."""
    if step.is_merge:
        return not inbox.has_live_value
    is_dead = inbox.has_dead_control or (inbox.has_dead_input and step.part is None)
    return is_dead and not step.node.has_trait(Trigger)
