"""Runs a module's graph as a session does: by the names of feeds, fetches and targets."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from numpy.typing import ArrayLike
from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import SSAValue

from tfg_dialect.editing.body import Body
from tfg_dialect.errors import TfgError, within
from tfg_dialect.forms.plain_form import forms_of, plain_view
from tfg_dialect.ir import traits
from tfg_dialect.ir.edges import CONTROL_PORT, TensorId
from tfg_dialect.ir.module import graph_of
from tfg_dialect.ir.node import NodeOp
from tfg_dialect.ir.order import reachable
from tfg_dialect.ir.types import Shape
from tfg_dialect.ir.uses import producer
from tfg_dialect.model.files import asset_paths
from tfg_dialect.model.interface import (
    DEFAULT_SIGNATURE,
    MODEL_ROLES,
    EntryPoint,
    Port,
    Role,
    interface_of,
    set_interface,
    user_entry,
)
from tfg_dialect.model.keys import Keys, nothing_to_run
from tfg_dialect.model.parts import model_of
from tfg_dialect.semantics.analysis.liveness import cutting_feeds
from tfg_dialect.semantics.analysis.saved_values import SavedValues
from tfg_dialect.semantics.errors import KernelError
from tfg_dialect.semantics.ops.core.computing import has_kernel
from tfg_dialect.semantics.ops.kernel_support.values import Ref, SessionState, Variable, dereference
from tfg_dialect.semantics.running.dataflow import DEAD
from tfg_dialect.semantics.running.executor import Executor, Observer
from tfg_dialect.semantics.running.feeding import as_input
from tfg_dialect.semantics.running.plan import Plan

__all__ = ["MAX_DEPTH", "MAX_STEPS", "Interpreter", "Outcome", "main_entry", "runnable_entries"]

MAX_STEPS = 2_000_000
MAX_DEPTH = 10_000


def runnable_entries(module: ModuleOp) -> list[EntryPoint]:
    """The user's entry point and the signatures, each with the feeds that the user added to all."""
    interface = interface_of(module)
    added = [feed for e in interface.entries if e.role == Role.USER and not e.roots for feed in e.feeds]
    return [
        EntryPoint(entry.name, entry.role, (*entry.feeds, *added), entry.fetches, entry.targets)
        for entry in interface.entries
        if entry.roots and entry.role in MODEL_ROLES
    ]


def main_entry(module: ModuleOp) -> EntryPoint:
    """The entry point to run if none is named."""
    entries = runnable_entries(module)
    preferred = [e for e in entries if e.role == Role.USER or e.name == DEFAULT_SIGNATURE] or entries
    if not preferred:
        raise nothing_to_run(module)
    if len(preferred) > 1 and preferred is entries:
        raise TfgError(f"choose one of the signatures {', '.join(entry.name for entry in entries)}")
    return preferred[0]


@dataclass
class Outcome:
    """Fetches are spelled `node:0`, and targets `^node`. A target that ran has the value None."""

    values: dict[str, Any] = field(default_factory=dict)
    failures: dict[str, TfgError] = field(default_factory=dict)
    steps: int = 0


class Interpreter:
    """Runs the graph of `module`.

    Variables and tables keep their values from one run to the next. Make a new one after an edit.
    A run may execute `max_steps` nodes, and its calls may nest `max_depth` deep.
    `seed` is that of random ops, which are `Unsupported` if it is None.
    """

    def __init__(
        self,
        module: ModuleOp,
        *,
        max_steps: int = MAX_STEPS,
        max_depth: int = MAX_DEPTH,
        seed: int | None = 0,
    ) -> None:
        self.module = module
        plain = module
        if forms_of(module):
            # Outlining may give a loop more results, which must not join a default interface.
            interface = interface_of(module)
            set_interface(plain := plain_view(module), interface)
        self.graph = Body(graph_of(plain))
        self.state = SessionState(seed)
        self.executor = Executor(plain, self.state, max_steps, max_depth)
        self._plans: dict[tuple[Any, ...], Plan] = {}

    def __repr__(self) -> str:
        return f"<Interpreter for a graph of {len(self.graph.nodes)} nodes>"

    def run(
        self,
        feeds: Mapping[str, ArrayLike] | None = None,
        fetches: Sequence[str] | None = None,
        targets: Sequence[str] = (),
    ) -> dict[str, Any]:
        """The fetched arrays, by their names as given. `feeds` has an array for the name of each input.

        Without fetches or targets it runs the module's interface. A signature's keys serve as names.
        """
        fetches = [fetches] if isinstance(fetches, str) else fetches
        targets = [targets] if isinstance(targets, str) else targets
        if fetches is None and not targets:
            entry = main_entry(self.module)
            names = {port.key or str(port.tensor): port.tensor for port in entry.fetches}
        else:
            entry, names = self._entry_for(fetches or (), targets)
        values = self.run_entry(entry, feeds or {})
        return {name: values[tensor.with_port()] for name, tensor in names.items()}

    def run_entry(self, entry: EntryPoint, feeds: Mapping[str, ArrayLike]) -> dict[str, Any]:
        """Runs `entry` on `feeds`, and gives the values of an `Outcome`. It stops at the first failure."""
        outcome = self._execute(entry, feeds, None, keep_going=False)
        for failure in outcome.failures.values():
            raise failure
        return outcome.values

    def _entry_for(
        self, fetches: Sequence[str], targets: Sequence[str]
    ) -> tuple[EntryPoint, dict[str, TensorId]]:
        """The entry point, and the tensor for each name of a result. A composite's parts go by their own keys."""
        entry = user_entry((), fetches, targets)
        spelled = [name for name in fetches if not name.startswith("^")]
        if all(map(self.graph.find, entry.roots)):
            return entry, {name: TensorId.parse(name) for name in spelled}
        entry = self._keys.resolve(entry)
        names = {name: t for name in spelled if self.graph.find((t := TensorId.parse(name)).node)}
        return entry, names | {port.key: port.tensor for port in entry.fetches if port.key}

    def attempt(
        self, entry: EntryPoint, feeds: Mapping[str, ArrayLike], observer: Observer | None = None
    ) -> Outcome:
        """Runs as much of `entry` on `feeds` as can be run.

        `observer` is called with each node of the graph that runs, and its outputs.
        """
        return self._execute(entry, feeds, observer, keep_going=True)

    def initialize(self) -> dict[str, TfgError]:
        """Does what TensorFlow's loader does before the first run, and returns the failures."""
        return self.restore() | self.run_initializers()

    def restore(self) -> dict[str, TfgError]:
        """Gives the variables their values in the model's checkpoint, if it has one."""
        if (model := model_of(self.module)) is None or model.checkpoint is None:
            return {}
        saver, saved = model.meta_graph.saver_def, SavedValues(model, self.graph)
        names = saver.restore_op_name, saver.filename_tensor_name
        restore, prefix = (self.graph.find(TensorId.parse(name).node) if name else None for name in names)
        variables = [node for node in self.graph.nodes if node.has_trait(traits.Variable)]
        # The savers of TensorFlow before 0.12 read with ops that have no kernel here.
        readers = (op for op in saved.restoring if isinstance(op, NodeOp) and op.has_trait(traits.Restores))
        if restore is None or prefix is None or not all(has_kernel(op.op_type) for op in readers):
            return self._read_variables(variables, saved)
        self.state.checkpoint = model.checkpoint
        feeds = self._asset_feeds() | {saver.filename_tensor_name: os.fsencode(model.checkpoint)}
        failures = self.attempt(user_entry((), (), [restore.node_name]), feeds).failures
        return failures or self._read_variables([v for v in variables if not saved.is_restored(v)], saved)

    def variables_of(self, nodes: Sequence[NodeOp]) -> dict[NodeOp, Variable]:
        """The variable behind each of these nodes, except those that fail."""
        handles: dict[NodeOp, Sequence[Any]] = {}
        self.attempt(user_entry((), (), [node.node_name for node in nodes]), {}, handles.__setitem__)
        found = {node: handles[node][0] for node in nodes if node in handles}
        return {
            node: handle.variable if isinstance(handle, Ref) else handle for node, handle in found.items()
        }

    def _read_variables(self, variables: list[NodeOp], saved: SavedValues) -> dict[str, TfgError]:
        """Finds their values as freezing does. One that has none is left to an initializer."""
        failures: dict[str, TfgError] = {}
        for node, variable in self.variables_of(variables).items():
            try:
                if saved.can_read(node):
                    variable.value = saved.read(node).numpy()
            except TfgError as error:
                failures.setdefault("checkpoint", error)
        return failures

    def run_initializers(self) -> dict[str, TfgError]:
        """Runs the model's initializers, such as those of tables, and returns the failures."""
        entries = (entry for entry in self.graph.interface.entries if entry.role == Role.INITIALIZER)
        outcomes = [self.attempt(entry, self._asset_feeds()) for entry in entries]
        return {name: error for outcome in outcomes for name, error in outcome.failures.items()}

    def allow_assets(self, files: Iterable[str | os.PathLike[str]]) -> None:
        """Lets the graph read these files, under any path that ends in their names."""
        self.state.assets |= {Path(file).name: Path(file) for file in files}

    def _asset_feeds(self) -> dict[str, Any]:
        """A loader feeds the paths of a SavedModel's assets while it restores and initializes."""
        model = model_of(self.module)
        paths = asset_paths(model) if model is not None and model.folder is not None else {}
        self.state.assets |= {str(path): path for path in paths.values()}
        return {t.with_port(): os.fsencode(path) for t, path in paths.items() if self.graph.find(t.node)}

    @cached_property
    def _keys(self) -> Keys:
        return Keys(self.graph.module)

    def fed_tensors(self, name: str, entry: EntryPoint) -> list[TensorId]:
        """What a tensor's name or a key stands for. The entry point's own keys come first."""
        tensor = next((port.tensor for port in entry.feeds if port.key == name), TensorId.parse(name))
        if tensor.port == CONTROL_PORT:
            raise TfgError("a control edge has no value")
        if self.graph.find(tensor.node):
            return [tensor]
        feeds = self._keys.resolve(replace(entry, feeds=(Port(tensor),))).feeds
        if len({port.key for port in feeds}) > 1:
            raise TfgError(
                f"it consists of several tensors; give each: {', '.join(port.key for port in feeds)}"
            )
        return [port.tensor for port in feeds]

    def fed_value(self, name: str, entry: EntryPoint) -> SSAValue:
        """The value that is fed under `name`, which may be a key of `entry`."""
        return self.graph.value(self.fed_tensors(name, entry)[0])

    def fed_shape(self, value: SSAValue) -> Shape:
        """The shape that the user states for a fed `value`."""
        return self._fed_shapes.get(value)

    @cached_property
    def _fed_shapes(self) -> dict[SSAValue, Shape]:
        # A tf2xla config says "scalar" where it says nothing, so that overrides no shape.
        return {
            value: feed.shape
            for tensor, feed in cutting_feeds(self.graph).items()
            for value in self.graph.node(tensor.node).outputs
            if feed.shape and value.index == tensor.port
        }

    def plan(self, entry: EntryPoint, given: Iterable[SSAValue]) -> Plan:
        """The nodes that `entry` needs when the values in `given` are fed."""
        key = (given := tuple(given)), entry.fetches, entry.targets
        if key not in self._plans:
            wanted = [self.graph.value(port.tensor) for port in entry.fetches]
            self._plans[key] = self.executor.plan(given, wanted, [*map(self.graph.node, entry.targets)])
        return self._plans[key]

    def _execute(
        self, entry: EntryPoint, feeds: Mapping[str, ArrayLike], observer: Observer | None, keep_going: bool
    ) -> Outcome:
        given: dict[SSAValue, Any] = {}
        for name, array in feeds.items():
            with within(f"input '{name}'"):
                for value in map(self.graph.value, self.fed_tensors(name, entry)):
                    given[value] = as_input(array, value, self.fed_shape(value))
        plan = self.plan(entry, given)
        execution = self.executor.execute(plan, given, observer, keep_going)
        causes: dict[NodeOp | None, TfgError] = {}

        def unexplained_users(node: NodeOp) -> list[NodeOp]:
            return [user for user in plan.users_of(node) if user not in causes]

        for failed, error in execution.failures.items():
            causes |= dict.fromkeys(reachable([failed], unexplained_users), error)
        outcome = Outcome(steps=self.executor.steps)
        for port, value in zip(entry.fetches, plan.wanted, strict=True):
            name = port.tensor.with_port()
            try:
                if value not in given and producer(value) in causes:
                    outcome.failures[name] = causes[producer(value)]
                elif value not in execution.values:
                    raise KernelError(f"'{name}' is never computed: it is inside a loop, or in a cycle")
                elif execution.values[value] is DEAD:
                    raise KernelError(f"'{name}' is dead: it is on a branch that was not taken")
                else:
                    outcome.values[name] = self.executor.memory.handed_out(
                        dereference(execution.values[value])
                    )
            except KernelError as error:
                outcome.failures[name] = error.with_traceback(None)  # It would keep all values alive.
        for node in map(self.graph.node, entry.targets):
            name = f"^{node.node_name}"
            if node in causes:
                outcome.failures[name] = causes[node]
            elif node in plan.steps and node not in execution.finished:
                outcome.failures[name] = KernelError(f"{node.describe()} never gets all its inputs")
            else:
                outcome.values[name] = None
        return outcome
