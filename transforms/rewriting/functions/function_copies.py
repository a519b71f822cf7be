"""Gives a node its own edited copy of a function, so that other callers see no change."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Hashable, Iterator

from xdsl.dialects.builtin import ModuleOp

from tfg_dialect.editing.body import Body
from tfg_dialect.errors import TfgError
from tfg_dialect.ir.attributes import FuncAttr
from tfg_dialect.ir.module import bodies_of, functions_of
from tfg_dialect.ir.node import NodeOp
from tfg_dialect.ir.ops import BodyOp, FuncOp
from tfg_dialect.ir.verifier.malformed import is_malformed
from tfg_dialect.model.interface import stated_interface
from tfg_dialect.semantics.analysis.calls import reachable_functions, referenced_names
from tfg_dialect.transforms.rewriting.functions.parameters import add_copy
from tfg_dialect.transforms.rewriting.functions.removal import remove_functions

__all__ = ["FunctionCopies"]

MAX_COPIED_NODES = 2_000_000


class FunctionCopies:
    """Equal edits of one function share a copy, named with `infix` and a number."""

    def __init__(self, module: ModuleOp, infix: str) -> None:
        self._module, self._infix = module, infix
        self._needed_before = reachable_functions(module)
        self._copies: dict[Hashable, FuncOp] = {}
        self._counts: Counter[str] = Counter()
        self._copied_nodes = 0

    def visit_nodes(self, visit: Callable[[NodeOp, Body], None]) -> bool:
        """Visits those of the copies too, then removes what the copies superseded. Returns whether anything changed."""
        changed = False
        for body in map(Body, self.bodies()):
            for node in body.nodes:
                if not is_malformed(node):
                    visit(node, body)
            changed |= body.changed
        self.remove_superseded()
        return changed

    def bodies(self) -> Iterator[BodyOp]:
        """The concrete bodies, callers first. A function that lost its callers to copies is left out."""
        module, functions = self._module, functions_of(self._module)
        everything = bodies_of(module)
        called = {name for op in everything for node in op.nodes for name in referenced_names(node)}
        called -= set(stated_interface(module).functions)
        pending = [op for op in everything if not (isinstance(op, FuncOp) and op.sym_name in called)]
        seen = set(pending)
        for op in pending:
            if not op.is_generic:
                yield op
            for name in (name for node in op.nodes for name in referenced_names(node)):
                if name in functions and functions[name] not in seen:
                    seen.add(functions[name])
                    pending.append(functions[name])

    def edited(
        self, reference: FuncAttr, function: FuncOp, key: Hashable, edit: Callable[[FuncOp], None]
    ) -> FuncAttr:
        """A reference to the copy of `function` that `edit` has changed. `key` tells edits apart."""
        if (function, key) not in self._copies:
            self._copied_nodes += len(function.block.ops)
            if self._copied_nodes > MAX_COPIED_NODES:
                raise TfgError(f"the copies of functions would have more than {MAX_COPIED_NODES} nodes")
            name = function.sym_name
            copy = add_copy(self._module, function, f"{name}{self._infix}{self._counts[name]}")
            self._counts[name] += 1
            edit(copy)
            self._copies[function, key] = copy
        return FuncAttr.of(self._copies[function, key].sym_name, reference.attributes)

    def remove_superseded(self) -> None:
        """Removes the functions that the graph needed before and needs no more, unless another one calls them."""
        if self._copies:
            dropped = self._needed_before - reachable_functions(self._module)
            others = [
                function for name, function in functions_of(self._module).items() if name not in dropped
            ]
            remove_functions(self._module, dropped - reachable_functions(self._module, others))
