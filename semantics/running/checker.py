"""Runs a graph before and after each pass, to name the pass that changes a result."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping
from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike
from xdsl.dialects.builtin import ModuleOp

from tfg_dialect.bulk import collector_running
from tfg_dialect.errors import ResultChanged, TfgError, some_of, within
from tfg_dialect.forms.checked_form import is_exported
from tfg_dialect.ir.edges import TensorId
from tfg_dialect.ir.module import describe_place
from tfg_dialect.ir.snapshot import snapshot
from tfg_dialect.ir.traits import Feedable
from tfg_dialect.ir.uses import comes_from
from tfg_dialect.model.interface import EntryPoint, stated_interface
from tfg_dialect.semantics.ops.kernel_support.values import SessionState
from tfg_dialect.semantics.running.checking.changes import Comparer
from tfg_dialect.semantics.running.checking.coverage import rewritten_nodes, untested_rewrites
from tfg_dialect.semantics.running.checking.deviations import Deviations
from tfg_dialect.semantics.running.checking.exports import (
    Export,
    ExportCheck,
    can_be_wrapped,
    exported_entries,
    graph_around_main,
)
from tfg_dialect.semantics.running.checking.graph_constants import GraphConstants
from tfg_dialect.semantics.running.checking.initializers import initialize_the_rest
from tfg_dialect.semantics.running.checking.interfaces import (
    entries_of,
    follow_entries,
    permuted_placeholders,
    placeholders_of,
)
from tfg_dialect.semantics.running.checking.report import CheckReport
from tfg_dialect.semantics.running.checking.rounding import noisy_results
from tfg_dialect.semantics.running.checking.steering import steer
from tfg_dialect.semantics.running.checking.trial_maker import TrialMaker
from tfg_dialect.semantics.running.checking.trials import Result, Trial
from tfg_dialect.semantics.running.checking.version import Version
from tfg_dialect.semantics.running.intended_changes import take_intended_change
from tfg_dialect.semantics.running.interpreter import Interpreter

__all__ = ["CheckReport", "Checker"]

_STEPS_PER_STEP, _SPARE_STEPS = 100, 20_000
"""A run that takes so much longer than before a pass is taken not to end."""


class Checker:
    """Make it before the passes run, with the interface held fixed, and call `compare` after each."""

    def __init__(
        self,
        module: ModuleOp,
        inputs: Mapping[str, ArrayLike] | None = None,
        seed: int = 0,
        tolerance: float | None = None,
        strict: bool = False,
        assets: Iterable[str | os.PathLike[str]] = (),
    ) -> None:
        self._watched, self._seed, self._strict = module, seed, strict
        self._is_wrapped = can_be_wrapped(module)
        self._export: ExportCheck | None = None
        self._module = module = graph_around_main(module) if self._is_wrapped else module
        self._comparer = Comparer(tolerance, signed_zeros=strict)
        self._report, self._checked, self._stand_ins = CheckReport(), dict[str, None](), set[str]()
        self._saved = SessionState()
        self._deviations: Deviations | None = None
        """Set while a pass that changes results on purpose is compared."""
        take_intended_change(self._watched)  # That of an earlier run.
        if entries := entries_of(module):
            self._restore(entries, assets)
        else:
            self._report.unchecked["the module"] = "it has no graph, or the graph has no fetches or targets"
        self._start(inputs or {})

    @property
    def report(self) -> CheckReport:
        report, functions = self._report, stated_interface(self._module).functions
        entered = self._version.coverage.entered if self._version else ()
        outside = {
            f"function '{name}'": "only the object graph calls it"
            for name in functions
            if name not in entered
        }
        fetches = (port for entry in self._entries.values() for port in entry.fetches)
        report = replace(
            report,
            checked=[name for name in self._checked if name not in report.unchecked],
            left_out=report.left_out | outside,
            input_sets=max(report.input_sets, self._telling_trials()),
            stand_ins=sorted(self._stand_ins),
            functions_not_run=len(outside),
            keys={port.tensor.with_port(): port.key for port in fetches if port.key},
        )
        return report if self._export is None else self._export.amended(report)

    def _telling_trials(self) -> int:
        return sum(result.can_tell for result in self._results.values())

    def _restore(self, entries: list[EntryPoint], assets: Iterable[str | os.PathLike[str]]) -> None:
        """Variables get their values once, beforehand, since a pass may prune the nodes that give them."""
        interpreter = Interpreter(self._module, seed=None)
        interpreter.allow_assets(assets)
        for error in interpreter.restore().values():
            self._report.unchecked["the checkpoint"] = str(error)
        initialize_the_rest(interpreter, entries, self._seed)
        self._saved = interpreter.state

    def _start(self, inputs: Mapping[str, ArrayLike]) -> None:
        """Chooses the trials, on the module as it is now."""
        self._entries, self._given = dict(enumerate(entries_of(self._module))), inputs
        self._open, self._snapshot = placeholders_of(self._module), snapshot(self._watched)
        self._permutations = permuted_placeholders(self._module)
        self._results: dict[Trial, Result] = {}
        self._makers: dict[int, TrialMaker] = {}
        self._version = version = (
            Version(self._module, self._entries, self._saved, {}) if self._entries else None
        )
        if version is None:
            return
        constants = GraphConstants.of(version.module, version.interpreter.state.assets.values())
        for number, entry in self._entries.items():
            maker = TrialMaker(
                version, number, self._given_to(entry, version.interpreter), constants, self._seed
            )
            self._makers[number], results = maker, maker.make(self._strict)
            starts = {maker.limited(trial): result for trial, result in results.items()}
            self._results |= results | steer(
                version, starts, maker.inputs, constants, finds_ties=self._strict
            )
        # These stay comparable when a pass renames the random nodes.
        drawing = {(t.entry, t.label): t for t, result in self._results.items() if result.stand_ins.log.draws}
        for twin in (replace(trial, shares_draws=True) for trial in drawing.values()):
            self._results[twin] = version.run(twin)
        self._account(version, {}, "")

    def _given_to(self, entry: EntryPoint, interpreter: Interpreter) -> dict[str, ArrayLike]:
        keys = {port.key for other in self._entries.values() for port in other.feeds}
        own = {port.key for port in entry.feeds}
        given = {name: array for name, array in self._given.items() if name in own or name not in keys}
        for name in given:
            _require_input(interpreter, name, entry)
        # A key that the entry point lacks is that of a signature which the fetches set aside.
        return {
            name if name in own else interpreter.fed_tensors(name, entry)[0].with_port(): array
            for name, array in given.items()
        }

    def _inputs_that_remain(self, redeclared: Iterable[str]) -> dict[str, ArrayLike]:
        ports = [port for entry in entries_of(self._module) for port in entry.feeds]
        keys, fed, is_open = {p.key for p in ports}, {p.tensor for p in ports}, placeholders_of(self._module)
        relaid = self._placeholders_in_another_layout().union(redeclared)
        relaid.update([port.key for port in ports if port.tensor.node in relaid])
        return {
            name: array
            for name, array in self._given.items()
            if name in keys or (tensor := TensorId.parse(name)) in fed or is_open.get(tensor.node)
            if name not in relaid and name.removesuffix(":0") not in relaid
        }

    def _placeholders_in_another_layout(self) -> set[str]:
        now = permuted_placeholders(self._module).items()
        return {name for name, axes in now if self._permutations.get(name, axes) != axes}

    @collector_running()
    def compare(self, pass_name: str, export: Export | None = None) -> None:
        """Raises `ResultChanged` if the module, or its `export`, does not compute what it did before the pass."""
        earlier, self._snapshot = self._snapshot, snapshot(self._watched)
        intended = take_intended_change(self._watched)
        if earlier == self._snapshot and export is None:
            return
        if self._version is not None and (self._export or self._is_wrapped or is_exported(self._watched)):
            self._export = self._export or self._export_check(self._version)
            self._export.compare(self._watched, pass_name, export)
            return
        before, followed = self._version, follow_entries(self._entries, entries_of(self._module))
        if (
            followed is None
            or intended.redeclared
            or self._has_bound_a_placeholder(followed[1])
            or self._placeholders_in_another_layout()
        ):
            reason = "it changes the interface; later passes are compared with its result"
            self._report.unchecked[pass_name] = reason
            self._report.input_sets = self.report.input_sets
            self._start(self._inputs_that_remain(intended.redeclared))
        elif before is not None:
            self._forget_entries_except(followed[0], pass_name)
            self._version = after = Version(self._module, followed[0], self._saved, followed[1])
            self._deviations = Deviations() if intended.changes_results else None
            self._compare_versions(before, after, pass_name)
            if self._deviations is not None and (measured := self._deviations.described()):
                self._report.deviations.append((pass_name, measured))
            before.interpreter.state.clear()  # The collector may take long to come to its variables.

    def _export_check(self, version: Version) -> ExportCheck:
        """An export holds one signature."""
        entries = self._entries if self._is_wrapped else exported_entries(version, self._watched)
        self._forget_entries_except(entries, "the export")
        trials = [trial for trial, result in self._results.items() if result.can_tell]
        return ExportCheck(version, trials, self._comparer, is_wrapped=self._is_wrapped)

    def _has_bound_a_placeholder(self, renamed: Mapping[str, str]) -> bool:
        """That changes the interface too, even if no entry point lists it among its feeds."""
        reused = {TensorId.parse(name).node for name in renamed}
        now = placeholders_of(self._module).items()
        return any(self._open.get(name) and not is_open and name not in reused for name, is_open in now)

    def _forget_entries_except(self, remaining: Mapping[int, EntryPoint], pass_name: str) -> None:
        """Freezing keeps one signature of several, which can still be compared."""
        for number in self._entries.keys() - remaining.keys():
            self._report.left_out[f"entry point '{self._entries.pop(number).name}'"] = (
                f"{pass_name} removed it"
            )
            gone = [self._results.pop(trial) for trial in [*self._results] if trial.entry == number]
            kept = {name for result in self._results.values() for name in result.values | result.failures}
            for name in {name for result in gone for name in result.values | result.failures} - kept:
                self._checked.pop(name, None)
                self._report.unchecked.pop(name, None)

    def _compare_versions(self, before: Version, after: Version, pass_name: str) -> None:
        expected, self._results = self._results, {}
        doubts: dict[Trial, str] = {}
        for trial, result in expected.items():
            self._results[trial] = self._repeat(before, after, trial, result, pass_name, doubts)
        rewritten = rewritten_nodes(before.coverage, after.coverage)
        untested = untested_rewrites(before.coverage, after.coverage)
        # The pass may have made branches of its own.
        if not after.renamed and not rewritten.isdisjoint(untested):
            for number, maker in self._makers.items():
                starts = {
                    maker.limited(t): result for t, result in self._results.items() if t.entry == number
                }
                for trial in steer(after, starts, maker.inputs, maker.constants):
                    expected[trial] = before.run(trial)
                    self._results[trial] = self._repeat(
                        before, after, trial, expected[trial], pass_name, doubts
                    )
            untested = untested_rewrites(before.coverage, after.coverage)
        self._report.rewritten_nodes_run += len(rewritten & after.coverage.ran)
        if places := [*map(describe_place, untested)]:
            self._report.unchecked[f"a branch that {pass_name} rewrote"] = (
                f"no input reached {some_of(places, 3)}"
            )
        self._account(after, expected, f"after {pass_name}: ", doubts)

    def _repeat(
        self,
        before: Version,
        after: Version,
        trial: Trial,
        expected: Result,
        pass_name: str,
        doubts: dict[Trial, str],
    ) -> Result:
        """Runs a trial after the pass. If it differs, but that proves nothing, `doubts` gets the reason."""
        if not expected.can_tell:
            return expected
        if expected.is_released:
            expected = before.run(trial, expected)
        steps = expected.steps * _STEPS_PER_STEP + _SPARE_STEPS
        limited = trial if expected.was_stopped else replace(trial, max_steps=steps, max_bytes=np.inf)
        try:
            found = after.run(limited, expected)
        except TfgError as error:
            raise ResultChanged(f"{pass_name} changed the graph's inputs: {error}") from None
        stand_ins, changes = found.stand_ins, self._comparer.changes(expected, found)
        if self._deviations is not None:
            self._deviations.measure(trial, expected, found)
            if self._comparer.tolerance is None or not trial.is_tame:
                changes = self._deviations.unintended(changes, trial, expected, found)
        if not expected.wrong_shapes:
            for place, how in found.wrong_shapes.items():
                changes.setdefault(f"the shape of {place}", how)
        if (lost := stand_ins.lost(only_with_effects=not changes)) and not (
            found.failures or expected.failures
        ):
            doubts[trial] = f"{lost} has no kernel, and the pass removed or changed it"
        elif changes and stand_ins.new_op:
            doubts[trial] = f"the pass added a {stand_ins.new_op}, which has no kernel"
        elif changes and stand_ins.is_renamed:
            # A mere renaming is left to the trials that share their draws. Those cannot see a merging.
            if len(stand_ins.log.draws) != len(expected.stand_ins.log.draws):
                doubts[trial] = "the pass renamed random ops, and changed how many numbers are drawn"
        elif changes:
            self._raise_unless_explained(before, after, limited, expected, found, changes, pass_name)
        stand_ins.forget_earlier()
        found.release_large_values()
        return found

    def _raise_unless_explained(
        self,
        before: Version,
        after: Version,
        trial: Trial,
        expected: Result,
        found: Result,
        changes: dict[str, str],
        pass_name: str,
    ) -> None:
        # A result that races with a write has no one right value.
        raced = (before.run(trial, expected, writes_first=first) for first in (True, False))
        changes = self._comparer.beyond_noise(changes, expected, found, raced)
        if changes and (tolerance := self._comparer.tolerance) != 0:
            noisy = noisy_results(before, after, trial, expected, None if trial.is_tame else tolerance)
            changes = self._comparer.beyond_noise(changes, expected, found, noisy)
        for name, how in changes.items():
            first_node, where = self._comparer.origin(before, after, trial, expected, name)
            if first_node is not None and self._comparer.is_racy(before, trial, expected, first_node):
                reason = (
                    f"after {pass_name}: it differs, but '{first_node}' races with a write into a variable"
                )
                self._report.unchecked.setdefault(name, reason)
                continue
            subject = f"'{name}'" if name in expected.values | expected.failures | found.values else name
            error = ResultChanged(
                f"{pass_name} changed {subject}: {how}{where}\n  inputs: {trial.describe()}"
            )
            error.first_node, error.inputs = first_node, dict(trial.feeds)
            raise error

    def _account(
        self, version: Version, expected: Mapping[Trial, Result], when: str, doubts: Mapping[Trial, str] = {}
    ) -> None:
        """A result is checked if at least one trial gave a telling value both before the pass and now."""
        reasons: dict[str, str] = {}
        compared: dict[str, None] = {}
        for trial, found in reversed(self._results.items()):
            before = expected.get(trial, found)
            self._stand_ins |= found.stand_ins.op_types
            reasons |= {name: str(error) for name, error in (found.failures | before.failures).items()}
            for name in before.values:
                if trial in doubts:
                    self._report.unchecked.setdefault(name, when + doubts[trial])
                elif name not in before.telling:
                    reasons.setdefault(name, "it is a resource, or all NaN on these inputs")
                elif name in found.values:
                    compared[name] = None
                else:
                    reasons.setdefault(name, "the run that writes it did not finish")
        self._checked |= compared
        unchecked = self._report.unchecked
        for name, reason in reasons.items():
            if name not in compared:
                unchecked.setdefault(name, when + reason)
        # Where stand-ins have taken the place of what it makes, nothing depends on it.
        for error in version.initializer_failures.values() if reasons.keys() - compared else ():
            unchecked.setdefault("the initializer", f"{when}{error}")
        if (mistake := version.shape_claims.wrongly_inferred) is not None:
            unchecked.setdefault("rewrites that rely on inferred shapes", when + mistake)


def _require_input(interpreter: Interpreter, name: str, entry: EntryPoint) -> None:
    """Passes look through any other tensor, so that feeding it would raise a false alarm."""
    with within(f"input '{name}'"):
        value = interpreter.fed_value(name, entry)
        if not interpreter.graph.is_fed(value) and not comes_from(value, Feedable):
            raise TfgError("it is not a placeholder, so it must also be listed as a feed")
