"""Runs a graph before and after each pass, to name the pass that changes a result."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from xdsl.dialects.builtin import ModuleOp

from tfg_dialect.errors import ResultChanged, TfgError, within
from tfg_dialect.ir.edges import TensorId
from tfg_dialect.ir.module import find_graph
from tfg_dialect.ir.node import NodeOp
from tfg_dialect.ir.order import reachable
from tfg_dialect.ir.traits import Check, Constant, Feedable, Merge
from tfg_dialect.ir.uses import comes_from, predecessors
from tfg_dialect.model.interface import EntryPoint, stated_interface
from tfg_dialect.semantics.errors import Unsupported
from tfg_dialect.semantics.ops.kernel_support.values import SessionState
from tfg_dialect.semantics.running.comparison import difference, is_telling
from tfg_dialect.semantics.running.dataflow import DEAD
from tfg_dialect.semantics.running.executor import Observer, failed_node
from tfg_dialect.semantics.running.interpreter import MAX_STEPS, Interpreter, Outcome, runnable_entries
from tfg_dialect.semantics.running.random_inputs import random_inputs

__all__ = ["CheckReport", "Checker"]

_UNKNOWN_SIZES = 2, 3
"""One trial for each. Neither is 1, which broadcasts and so hides a wrong shape."""
_MAX_RECORDED_BYTES = 2**28
_MAX_LONE_TARGETS = 16
_STEPS_PER_STEP, _SPARE_STEPS = 100, 20_000
"""A run that takes so much longer than at the start is taken not to end."""


@dataclass
class CheckReport:
    """`checked` has the results that were compared after every pass, and `unchecked` why others were not."""

    checked: list[str] = field(default_factory=list)
    unchecked: dict[str, str] = field(default_factory=dict)


@dataclass
class _Trial:
    entry: EntryPoint
    feeds: Mapping[str, ArrayLike]
    expected: Outcome = field(default_factory=Outcome)
    inner: dict[str, Sequence[Any]] = field(default_factory=dict)
    """The first outputs of the graph's nodes, to find where a difference starts."""
    room: int = _MAX_RECORDED_BYTES
    max_steps: int = MAX_STEPS

    @property
    def can_tell(self) -> bool:
        return bool(self.expected.values) or any(map(_is_failed_check, self.expected.failures.values()))

    def record(self, node: NodeOp, outputs: Sequence[Any]) -> None:
        if node.node_name not in self.inner:
            self.room -= 0 if node.has_trait(Constant) else sum(getattr(x, "nbytes", 0) for x in outputs)
            if self.room >= 0:
                self.inner[node.node_name] = outputs


class Checker:
    """Make it before the passes run, with the interface held fixed, and call `compare` after each."""

    def __init__(
        self,
        module: ModuleOp,
        inputs: Mapping[str, ArrayLike] | None = None,
        seed: int = 0,
        tolerance: float | None = None,
    ) -> None:
        self._module, self._seed, self._tolerance = module, seed, tolerance
        self._first_node: str | None = None
        self._checked: dict[str, None] = {}
        self._unchecked: dict[str, str] = {}
        if find_graph(module) is None or not runnable_entries(module):
            self._unchecked["the module"] = "it has no graph with something to fetch or run"
        for name in stated_interface(module).functions:
            self._unchecked[f"function '{name}'"] = "it is called from outside the graph"
        self._saved = self._restored_state()
        self._start(inputs or {})

    @property
    def report(self) -> CheckReport:
        return CheckReport([name for name in self._checked if name not in self._unchecked], self._unchecked)

    def _entries(self) -> list[EntryPoint]:
        return [] if find_graph(self._module) is None else runnable_entries(self._module)

    def _restored_state(self) -> SessionState:
        """The checkpoint is read once, beforehand, since a pass may prune the restore op."""
        if not self._entries():
            return SessionState()
        interpreter = Interpreter(self._module)
        for error in interpreter.restore().values():
            self._unchecked["the checkpoint"] = str(error)
        return interpreter.state

    def _placeholders(self) -> dict[str, bool]:
        """For each node of the graph, whether it may be fed without being among the feeds."""
        graph = find_graph(self._module)
        return {node.node_name: node.has_trait(Feedable) for node in graph.nodes} if graph else {}

    def _has_new_interface(self) -> bool:
        """Binding a placeholder changes it too, even if no entry point lists that among its feeds."""
        is_bound = (self._open.get(name) and not is_open for name, is_open in self._placeholders().items())
        return _ends(self._entries()) != self._ends or any(is_bound)

    def _forget_removed_entries(self, pass_name: str) -> None:
        """Freezing keeps one signature of several, which can still be compared."""
        remaining = _ends(self._entries())
        if not remaining or remaining == self._ends or not all(ends in self._ends for ends in remaining):
            return
        removed = {t.entry.name for t in self._trials if _ends([t.entry])[0] not in remaining}
        self._unchecked |= {f"entry point '{name}'": f"{pass_name} removed it" for name in sorted(removed)}
        self._trials = [trial for trial in self._trials if trial.entry.name not in removed]
        self._ends, self._checked = remaining, {}

    def _inputs_that_remain(self) -> dict[str, ArrayLike]:
        ports = [port for entry in self._entries() for port in entry.feeds]
        keys, fed, is_open = {p.key for p in ports}, {p.tensor for p in ports}, self._placeholders()
        return {
            name: array
            for name, array in self._given.items()
            if name in keys or (tensor := TensorId.parse(name)) in fed or is_open.get(tensor.node)
        }

    def _start(self, inputs: Mapping[str, ArrayLike]) -> None:
        entries = self._entries()
        self._ends, self._trials, self._given = _ends(entries), list[_Trial](), inputs
        self._open = self._placeholders()
        keys = {port.key for entry in entries for port in entry.feeds}
        for entry in entries:
            own = {port.key for port in entry.feeds}
            given = {name: array for name, array in inputs.items() if name in own or name not in keys}
            interpreter = Interpreter(self._module)
            for name in given:
                _require_input(interpreter, name, entry)
            # A key that the entry point lacks is that of a signature which the fetches set aside.
            given = {
                name if name in own else interpreter.fed_tensors(name, entry)[0].with_port(): array
                for name, array in given.items()
            }
            for number, size in enumerate(_UNKNOWN_SIZES):
                drawn = random_inputs(interpreter, entry, given, self._seed + number, size)
                if drawn or not number:
                    self._trials.append(_Trial(entry, {**drawn, **given}))
        for trial in self._trials:
            trial.expected = self._run(trial, trial.record)
            trial.max_steps = max(trial.expected.steps, 1) * _STEPS_PER_STEP + _SPARE_STEPS
        self._account([trial.expected for trial in self._trials], "")

    def _run(self, trial: _Trial, observer: Observer | None = None) -> Outcome:
        """The variables and files that the run writes count among its results."""
        interpreter = Interpreter(self._module, max_steps=trial.max_steps, seed=None)
        # A placeholder that the interface does not name may go once nothing needs it.
        keys = {port.key for port in trial.entry.feeds}
        feeds = {
            n: x
            for n, x in trial.feeds.items()
            if n in keys or interpreter.graph.find(TensorId.parse(n).node)
        }
        interpreter.state.copy_variables_from(self._saved)
        interpreter.run_initializers()  # What needs an initializer that failed fails in its turn.
        before, outcome = interpreter.state.write_counts(), Outcome()
        for entry in _runs_of(trial.entry):
            found = interpreter.attempt(entry, feeds, observer)
            outcome.values |= found.values
            outcome.failures |= found.failures
            outcome.steps += found.steps
        after = interpreter.state.write_counts()
        for name, value in interpreter.state.variables().items():
            if after[name] != before.get(name, 0):
                outcome.values[f"variable {name}"] = value
        for path, contents in interpreter.state.files.items():
            outcome.values[f"file {os.fsdecode(path)}"] = np.array(contents, object)
        return outcome

    def compare(self, pass_name: str) -> None:
        """Raises `ResultChanged` if the module no longer computes what it did at the start."""
        self._forget_removed_entries(pass_name)
        if self._has_new_interface():
            self._unchecked[pass_name] = "it changes the interface; later passes are compared with its result"
            self._start(self._inputs_that_remain())
            return
        outcomes: list[Outcome] = []
        for trial in self._trials:
            try:
                outcomes.append(found := self._run(trial) if trial.can_tell else trial.expected)
            except TfgError as error:
                raise ResultChanged(f"{pass_name} changed the graph's inputs: {error}") from None
            if (change := self._first_change(trial, found)) is not None:
                error = ResultChanged(f"{pass_name} changed {change}")
                error.first_node = self._first_node
                raise error
        self._account(outcomes, f"after {pass_name}: ")

    def _first_change(self, trial: _Trial, found: Outcome) -> str | None:
        for name, expected in trial.expected.values.items():
            if name in found.values:
                if (how := difference(expected, found.values[name], self._tolerance)) is not None:
                    return f"'{name}': {how}{self._origin(trial, name)}"
            elif name not in found.failures:
                if not found.failures and not trial.expected.failures:
                    return f"'{name}': it is no longer written"
            elif type(found.failures[name]) is not Unsupported:
                return f"'{name}': it now fails: {found.failures[name]}"
        for name, error in trial.expected.failures.items():
            if _is_failed_check(error) and name in found.values:
                return f"'{name}': it no longer fails at {error}"
        if not found.failures and not trial.expected.failures:
            return next(
                (f"'{n}': it is now written" for n in found.values if n not in trial.expected.values), None
            )
        return None

    def _origin(self, trial: _Trial, result: str) -> str:
        """Names the first tensor to differ among those that the result depends on."""
        graph = Interpreter(self._module).graph
        end = graph.find(TensorId.parse(result).node)
        pending = set(graph.nodes) if end is None else reachable([end], predecessors)
        first: list[str] = []

        def watch(node: NodeOp, outputs: Sequence[Any]) -> None:
            if first or node not in pending:
                return
            pending.remove(node)
            # A Merge that loses dead inputs rightly numbers the rest anew.
            earlier = trial.inner.get(node.node_name, ())[: 1 if node.has_trait(Merge) else None]
            for port, (a, b) in enumerate(zip(earlier, outputs, strict=False)):
                is_tensor = isinstance(a, np.ndarray) and b is not DEAD
                if is_tensor and (how := difference(a, b, self._tolerance)) is not None:
                    self._first_node = node.node_name
                    first.append(f"\n  the first tensor that differs is '{node.node_name}:{port}': {how}")
                    return

        self._run(trial, watch)
        return "".join(first)

    def _account(self, outcomes: Sequence[Outcome], when: str) -> None:
        """A result is checked if at least one trial gave a telling value both at the start and now."""
        reasons: dict[str, str] = {}
        compared: dict[str, None] = {}
        for trial, found in zip(self._trials, outcomes, strict=True):
            reasons |= {
                name: str(error) for name, error in (found.failures | trial.expected.failures).items()
            }
            for name, value in trial.expected.values.items():
                if not is_telling(value):
                    reasons.setdefault(name, "it is a resource, or all NaN on these inputs")
                elif name in found.values:
                    compared[name] = None
                else:
                    reasons.setdefault(name, "the run that writes it did not end")
        self._checked |= compared
        for name, reason in reasons.items():
            if name not in compared:
                self._unchecked.setdefault(name, when + reason)


def _runs_of(entry: EntryPoint) -> list[EntryPoint]:
    """Each target runs alone, and then the fetches. In one run, a fetch would hide what a target has lost."""
    groups = (
        [(name,) for name in entry.targets] if len(entry.targets) <= _MAX_LONE_TARGETS else [entry.targets]
    )
    runs = [replace(entry, fetches=(), targets=group) for group in groups]
    return [*runs, replace(entry, targets=())] if entry.fetches else runs


def _is_failed_check(error: TfgError) -> bool:
    node = failed_node(error)
    return node is not None and node.has_trait(Check) and not isinstance(error, Unsupported)


def _require_input(interpreter: Interpreter, name: str, entry: EntryPoint) -> None:
    """Passes look through any other tensor, so that feeding it would raise a false alarm."""
    with within(f"input '{name}'"):
        value = interpreter.fed_value(name, entry)
        if not interpreter.graph.is_fed(value) and not comes_from(value, Feedable):
            raise TfgError("it is no placeholder, so name it among the feeds too")


def _ends(entries: Sequence[EntryPoint]) -> list[object]:
    return [([p.tensor for p in e.feeds], [p.tensor for p in e.fetches], e.targets) for e in entries]
