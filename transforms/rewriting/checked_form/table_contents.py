"""Finds what a model's lookup tables hold once it is loaded, by running its initializers in the interpreter."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping, Sequence

from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Operation

from tfg_dialect.errors import TfgError, some_of
from tfg_dialect.ir.module import functions_of
from tfg_dialect.ir.node import NodeOp
from tfg_dialect.ir.order import reachable
from tfg_dialect.ir.regions import nested_nodes
from tfg_dialect.ir.traits import FillsTable, ImmutableTable, Placeholder
from tfg_dialect.ir.uses import predecessors, users
from tfg_dialect.model.interface import EntryPoint, Interface, user_entry
from tfg_dialect.model.parts import model_of
from tfg_dialect.semantics.analysis.calls import reachable_functions, referenced_names
from tfg_dialect.semantics.errors import MissingAsset
from tfg_dialect.semantics.ops.kernel_support.tables import Table
from tfg_dialect.semantics.running.interpreter import Interpreter
from tfg_dialect.transforms.rewriting.checked_form.values import TableKey, table_key
from tfg_dialect.transforms.rewriting.freezing.entry_points import support_entries

__all__ = ["table_contents"]

_GIVE = "give it with -p 'tfg-to-checked-form{{assets={}}}'"


def table_contents(
    module: ModuleOp, entry: EntryPoint, tables: Sequence[NodeOp], assets: Iterable[str]
) -> dict[TableKey, Table | str]:
    """For each of the nodes `tables`, the filled table or the reason why there is none.

    `assets` are files that may be read besides the model's own. `NAME=FILE` also feeds the path to a placeholder.
    """
    loader = _Loader(module, entry, [*assets])
    # Restoring reads every variable, so it is done only if a table may need it.
    if not all(node.has_trait(ImmutableTable) for node in tables) or not loader.load(restore=False):
        loader.load(restore=True)
    return {table_key(node): loader.content_of(node) for node in tables}


class _Loader:
    def __init__(self, module: ModuleOp, entry: EntryPoint, assets: Sequence[str]) -> None:
        self._module, self._entry = module, entry
        self._assets = [asset.partition("=")[2] or asset for asset in assets]
        self._paths = dict(asset.split("=", 1) for asset in assets if "=" in asset)
        self._failures: dict[str, TfgError] = {}

    def load(self, *, restore: bool) -> bool:
        """Starts a new session, and returns whether nothing failed."""
        self._interpreter = interpreter = Interpreter(self._module, seed=None)
        interpreter.graph.interface = Interface((self._entry, *support_entries(self._module, [self._entry])))
        interpreter.allow_assets(self._assets)
        self._failures = interpreter.initialize() if restore else interpreter.run_initializers()
        return not self._failures

    def content_of(self, node: NodeOp) -> Table | str:
        table = self._table_of(node)
        if not node.has_trait(ImmutableTable):
            return table if table is not None and not self._failures else self._why_not_restored()
        if table is None and not self._failures and (reason := self._run_unnamed_initializer(node)):
            return reason
        return self._table_of(node) or _reason_from(self._failures) or "no initializer fills it"

    def _table_of(self, node: NodeOp) -> Table | None:
        table = self._interpreter.state.find("table", *table_key(node))
        return table if isinstance(table, Table) and table.entries is not None else None

    def _why_not_restored(self) -> str:
        model = model_of(self._module)
        if model is None or model.checkpoint is None:
            return "it is mutable, and there is no checkpoint; see --checkpoint"
        return _reason_from(self._failures) or "it is mutable, and no saver restores it"

    def _run_unnamed_initializer(self, node: NodeOp) -> str:
        """A bare GraphDef has the nodes that fill a table, but does not say so. Gives a reason if that fails."""
        graph = self._interpreter.graph
        if (table := graph.find(node.node_name)) is None or table.op_type != node.op_type:
            return ""
        fillers = [user for user in dict.fromkeys(users(table.results[0])) if self._fills_table(user)]
        if len(fillers) > 1:
            running = reachable(list[Operation](map(graph.node, self._entry.roots)), predecessors)
            fillers = [filler for filler in fillers if filler in running] or fillers
        names = [filler.node_name for filler in fillers if isinstance(filler, NodeOp)]
        if not names:
            return "the graph lacks its initializer; freeze the model with that node kept"
        if len(names) > 1:
            return f"it has several initializers; choose one of {some_of(names)} with --targets"
        needed = reachable(fillers, predecessors)
        inputs = sorted(op.node_name for op in needed if isinstance(op, NodeOp) and op.has_trait(Placeholder))
        for name in inputs:
            if name not in self._paths:
                return "its initializer needs an input; if that is a path, " + _GIVE.format(f'"{name}=FILE"')
        feeds = {name: os.fsencode(self._paths[name]) for name in inputs}
        return _reason_from(self._interpreter.attempt(user_entry((), (), names), feeds).failures)

    def _fills_table(self, op: Operation) -> bool:
        """TF2 does that in a function."""
        functions = functions_of(self._module)
        named = [name for name in referenced_names(op) if name in functions] if isinstance(op, NodeOp) else []
        called = {*named, *reachable_functions(self._module, [functions[name] for name in named])}
        inner = (node for name in called if name in functions for node in nested_nodes(functions[name]))
        return any(node.has_trait(FillsTable) for node in (op, *inner))


def _reason_from(failures: Mapping[str, TfgError]) -> str:
    for error in failures.values():
        if isinstance(error, MissingAsset):  # Its own remedy, --asset, is for running a graph.
            return f"{str(error).rpartition(';')[0]}; {_GIVE.format('FILE')}"
        return f"loading it fails: {error}"
    return ""
