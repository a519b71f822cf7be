"""A copy of the module as one pass left it, on which trials run."""

from __future__ import annotations

import os
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
from xdsl.dialects.builtin import ModuleOp

from tfg_dialect.forms.plain_form import Form, forms_of
from tfg_dialect.ir.edges import TensorId
from tfg_dialect.ir.node import NodeOp
from tfg_dialect.ir.traits import Placeholder
from tfg_dialect.ir.uses import producer
from tfg_dialect.model.interface import EntryPoint
from tfg_dialect.semantics.analysis.shapes import ShapeAnalysis
from tfg_dialect.semantics.ops.kernel_support.values import Resource, SessionState
from tfg_dialect.semantics.running.checking.coverage import Coverage
from tfg_dialect.semantics.running.checking.fixed_predicates import FixedPredicates
from tfg_dialect.semantics.running.checking.probe import NodeRoles, OutputHook, TrialProbe
from tfg_dialect.semantics.running.checking.real_shapes import ShapeClaims
from tfg_dialect.semantics.running.checking.stand_ins import StandIns
from tfg_dialect.semantics.running.checking.trials import Result, Trial
from tfg_dialect.semantics.running.feeding import as_input
from tfg_dialect.semantics.running.interpreter import Interpreter

__all__ = ["Version"]

_MAX_LONE_TARGETS = 16


def _interpreter_on_copy(module: ModuleOp) -> Interpreter:
    """An interpreter already works on a copy of a module that is not in the plain form."""
    return Interpreter(module if forms_of(module) else module.clone(), seed=None)


class Version:
    """`entries` are by their positions at the start. `renamed` has the present names of feeds and fetches.

    Trials and results use the names that the tensors had at the start.
    """

    def __init__(
        self,
        module: ModuleOp,
        entries: Mapping[int, EntryPoint],
        saved: SessionState,
        renamed: Mapping[str, str],
    ) -> None:
        self.interpreter, self.entries, self.renamed = _interpreter_on_copy(module), entries, renamed
        self.module = self.interpreter.graph.module
        shapes, self._roles = ShapeAnalysis(self.module), NodeRoles()
        self.shape_claims = ShapeClaims(self.module, shapes)
        fixed = FixedPredicates(self.interpreter.graph.module, shapes)
        self.coverage = Coverage(self.module, fixed, is_outlined=Form.REGIONS in forms_of(module))
        self.interpreter.state.copy_variables_from(saved)
        self.interpreter.state.generator = np.random.default_rng(0)
        self.initializer_failures = self.interpreter.run_initializers()
        self.interpreter.state.generator = None
        self._initial = SessionState()
        self._initial.copy_variables_from(self.interpreter.state)

    @property
    def has_compared(self) -> bool:
        """Whether any trial has run a comparison."""
        return self._roles.has_comparisons

    def run(
        self,
        trial: Trial,
        earlier: Result | None = None,
        hook: OutputHook | None = None,
        *,
        steers: bool = False,
        writes_first: bool | None = None,
        keeps_values: bool = False,
    ) -> Result:
        """`earlier` is the result before the pass, whose stand-ins this run repeats.

        Only such a run, or one that `keeps_values`, is sure to keep large values.
        """
        interpreter, state, entry = self.interpreter, self.interpreter.state, self.entries[trial.entry]
        state.clear()
        state.copy_variables_from(self._initial)
        result = Result(StandIns(trial.seed, trial.kind, trial.shares_draws, earlier and earlier.stand_ins))
        probe = TrialProbe(result, state, self._roles, self.coverage, trial.max_bytes, hook)
        probe.measures_comparisons, probe.writes_first = steers, writes_first
        interpreter.executor.probe, interpreter.executor.max_steps = probe, trial.max_steps
        feeds, writes = self._feeds(trial, entry), state.write_counts()
        fed_shapes, values = self._fed_shapes(feeds, entry), dict[str, Any]()
        for part in [entry] if trial.is_one_run else _runs_of(entry):
            result.stand_ins.start_run()
            probe.shapes |= fed_shapes
            found = interpreter.attempt(part, feeds)
            values |= self._by_first_names(found.values)
            result.failures |= self._by_first_names(found.failures)
            result.steps += found.steps
            result.progress += len({node for node, _ in probe.shapes})
            if hook is None:
                result.wrong_shapes |= self.shape_claims.compare(probe.shapes)
            probe.shapes.clear()
        result.set_values(values | self._written(writes, probe.updated))
        if earlier is None and not keeps_values:
            result.release_large_values()
        return result

    @property
    def initial_variables(self) -> Mapping[str, Any]:
        return self._initial.variables()

    def inputs_of(self, trial: Trial) -> dict[str, Any]:
        """The arrays that a run feeds, by the present names of their tensors."""
        entry, interpreter = self.entries[trial.entry], self.interpreter
        return {
            tensor.with_port(): as_input(array, interpreter.graph.value(tensor), np.shape(array))
            for name, array in self._feeds(trial, entry).items()
            for tensor in interpreter.fed_tensors(name, entry)
        }

    def _feeds(self, trial: Trial, entry: EntryPoint) -> dict[str, Any]:
        """A placeholder that the interface does not name may go once nothing needs it."""
        keys, graph = {port.key for port in entry.feeds}, self.interpreter.graph
        feeds = {self.renamed.get(name, name): array for name, array in trial.feeds.items()}
        return {name: x for name, x in feeds.items() if name in keys or graph.find(TensorId.parse(name).node)}

    def _fed_shapes(self, feeds: Mapping[str, Any], entry: EntryPoint) -> dict[tuple[NodeOp, Any], None]:
        """A placeholder does not run, but the symbols of a shape start there."""
        nodes = {producer(self.interpreter.fed_value(name, entry)): x for name, x in feeds.items()}
        return {
            (n, (np.shape(x),)): None for n, x in nodes.items() if n is not None and n.has_trait(Placeholder)
        }

    def _by_first_names(self, found: dict[str, Any]) -> dict[str, Any]:
        moved = {old: found[new] for old, new in self.renamed.items() if new in found}
        return moved | {name: value for name, value in found.items() if name not in self.renamed.values()}

    def _written(self, writes_before: Mapping[str, int], updated: set[Resource]) -> dict[str, Any]:
        state = self.interpreter.state
        writes = state.write_counts()
        written: dict[str, Any] = {
            f"variable {name}": value
            for name, value in state.variables().items()
            if writes[name] != writes_before.get(name, 0)
        }
        for path, contents in state.files.items():
            if self._initial.files.get(path) is not contents:
                written[f"file {os.fsdecode(path)}"] = np.array(contents, object)
        for name, resource in state.resources().items() if updated else ():
            if resource in updated and (arrays := resource.contents()) is not None:
                written[name] = arrays
        return written


def _runs_of(entry: EntryPoint) -> list[EntryPoint]:
    """Each target runs alone, and then the fetches. In one run, a fetch would hide what a target has lost."""
    groups = (
        [(name,) for name in entry.targets] if len(entry.targets) <= _MAX_LONE_TARGETS else [entry.targets]
    )
    runs = [replace(entry, fetches=(), targets=group) for group in groups]
    return [*runs, replace(entry, targets=())] if entry.fetches else runs
