"""Finds what a model's lookup tables hold once it is loaded, by running its initializers in the interpreter."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Operation

from tfg_dialect.errors import TfgError, some_of
from tfg_dialect.ir.node import NodeOp
from tfg_dialect.ir.order import reachable
from tfg_dialect.ir.traits import ImmutableTable
from tfg_dialect.ir.uses import predecessors, users
from tfg_dialect.model.interface import EntryPoint, Interface, user_entry
from tfg_dialect.model.parts import model_of
from tfg_dialect.semantics.ops.kernel_support.tables import Table
from tfg_dialect.semantics.running.interpreter import Interpreter
from tfg_dialect.transforms.rewriting.checked_form.values import TableKey, table_key
from tfg_dialect.transforms.rewriting.freezing.entry_points import support_entries

__all__ = ["table_contents"]


def table_contents(
    module: ModuleOp, entry: EntryPoint, tables: Sequence[NodeOp], assets: Iterable[str]
) -> dict[TableKey, Table | str]:
    """For each of the nodes `tables`, the filled table or the reason why there is none.

    `assets` are files that may be read besides the model's own.
    """
    loader = _Loader(module, entry, [*assets])
    # Restoring reads every variable, so it is done only if a table may need it.
    if not all(node.has_trait(ImmutableTable) for node in tables) or not loader.load(restore=False):
        loader.load(restore=True)
    return {table_key(node): loader.content_of(node) for node in tables}


class _Loader:
    def __init__(self, module: ModuleOp, entry: EntryPoint, assets: Sequence[str]) -> None:
        self._module, self._entry, self._assets = module, entry, assets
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
        return self._table_of(node) or self._failure() or "no initializer fills it"

    def _table_of(self, node: NodeOp) -> Table | None:
        table = self._interpreter.state.find("table", *table_key(node))
        return table if isinstance(table, Table) and table.entries is not None else None

    def _failure(self) -> str:
        for error in self._failures.values():
            if "--asset" in str(error):  # That flag is for running a graph.
                file = str(error).partition(";")[0]
                return f"{file}; give it with -p 'tfg-to-checked-form{{assets=FILE}}'"
            return f"loading it fails: {error}"
        return ""

    def _why_not_restored(self) -> str:
        model = model_of(self._module)
        if model is None or model.checkpoint is None:
            return "it is mutable, and there is no checkpoint; see --checkpoint"
        return self._failure() or "it is mutable, and no saver restores it"

    def _run_unnamed_initializer(self, node: NodeOp) -> str:
        """A bare GraphDef has the nodes that fill a table, but does not say so. Gives a reason if that fails."""
        graph = self._interpreter.graph
        if (table := graph.find(node.node_name)) is None or table.op_type != node.op_type:
            return ""
        fillers = [u for u in users(table.results[0]) if isinstance(u, NodeOp) and not u.outputs]
        if len(fillers) > 1:
            running = reachable(list[Operation](map(graph.node, self._entry.roots)), predecessors)
            fillers = [filler for filler in fillers if filler in running] or fillers
        names = [filler.node_name for filler in fillers]
        if len(names) != 1:
            several = f"it has several initializers; choose one of {some_of(names)} with --targets"
            return (
                several if names else "the graph lacks its initializer; freeze the model with that node kept"
            )
        self._failures = self._interpreter.attempt(user_entry((), (), names), {}).failures
        reason, self._failures = self._failure(), {}
        return reason
