"""Names such as `call/dense/MatMul`, for a node within a function that the graph calls."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping

from xdsl.dialects.builtin import ModuleOp

from tfg_dialect.ir.marks import asks_for_compilation
from tfg_dialect.ir.module import find_graph, functions_of
from tfg_dialect.ir.node import NodeOp
from tfg_dialect.ir.ops import BodyOp
from tfg_dialect.ir.traits import PartitionedCall
from tfg_dialect.semantics.analysis.calls import resolve_call

__all__ = ["InnerNames", "inline_to_reach"]

_Callees = Mapping[str, str | None]
"""For each node of a body, the function that inlining would put in its place."""


class InnerNames:
    """Knows the names of a module's nodes as they are now, also once the module has changed."""

    def __init__(self, module: ModuleOp) -> None:
        functions, graph = functions_of(module), find_graph(module)

        def callees(body: BodyOp) -> _Callees:
            return {node.node_name: callee(node) for node in body.nodes}

        def callee(node: NodeOp) -> str | None:
            call = (
                resolve_call(node) if node.has_trait(PartitionedCall) or node.op_type in functions else None
            )
            return (
                None
                if call is None or asks_for_compilation(node) or asks_for_compilation(call.function)
                else call.function.sym_name
            )

        self._graph = callees(graph) if graph else {}
        self._functions = {name: callees(function) for name, function in functions.items()}

    def has(self, name: str) -> bool:
        """Whether it names a node of the graph, or one that inlining would bring there."""
        return name in self._graph or self.is_inner(name)

    def is_inner(self, name: str) -> bool:
        pending = [] if name in self._graph else [(self._graph, name)]
        while pending:
            nodes, rest = pending.pop()
            if rest in nodes:
                return True
            pending += [(self._functions[f], tail) for head, tail in _splits(rest) if (f := nodes.get(head))]
        return False


def _splits(name: str) -> Iterator[tuple[str, str]]:
    return ((name[:at], name[at + 1 :]) for at, character in enumerate(name) if character == "/")


def inline_to_reach(module: ModuleOp, names: Iterable[str]) -> None:
    """Inlines the module's calls if one of the `names` is that of a node within them."""
    graph = find_graph(module)
    missing = {name for name in names if "/" in name}
    if missing and graph is not None:
        missing.difference_update(node.node_name for node in graph.nodes)
    if not missing or not any(map(InnerNames(module).is_inner, missing)):
        return
    # Few runs need these.
    from tfg_dialect.model.interface import interface_held_fixed
    from tfg_dialect.transforms.functions.inline import Inline
    from tfg_dialect.transforms.infrastructure.passes import run_step
    from tfg_dialect.transforms.rewriting.remarks import without_remarks

    with interface_held_fixed(module), without_remarks():
        run_step(Inline(aggressive=True), module)
