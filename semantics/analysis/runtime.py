"""How TensorFlow runs each node of a module when its own optimizers are off: lowered, whole, or compiled."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cached_property

from xdsl.dialects.builtin import ModuleOp

from tfg_dialect.ir.marks import asks_for_compilation, is_marked
from tfg_dialect.ir.module import bodies_of, body_of, functions_of
from tfg_dialect.ir.node import NodeOp
from tfg_dialect.ir.ops import FuncOp
from tfg_dialect.ir.order import reachable
from tfg_dialect.ir.regions import RegionOp, nested_nodes
from tfg_dialect.ir.tokens import asks_for_lowering
from tfg_dialect.ir.traits import PartitionedCall
from tfg_dialect.semantics.analysis.calls import referenced_names

__all__ = ["Runtime"]


class Runtime:
    """A snapshot of how the functions are called. A function that is added later counts as a graph does."""

    def __init__(self, module: ModuleOp) -> None:
        self._module, self._functions = module, functions_of(module)

    def is_compiled(self, subject: NodeOp | FuncOp) -> bool:
        """Whether XLA may compile it: it is marked for that, or something that holds or calls it is."""
        if isinstance(subject, NodeOp) and any(map(asks_for_compilation, _with_holders(subject))):
            return True
        body = subject if isinstance(subject, FuncOp) else body_of(subject)
        return isinstance(body, FuncOp) and (asks_for_compilation(body) or body.sym_name in self._compiled)

    def is_lowered(self, node: NodeOp) -> bool:
        """Whether TensorFlow always replaces the node with the nodes of its functions. See `ir/tokens.py`.

        It lowers only the graph and the functions of partitioned calls, with what they bring in.
        """
        if not self.is_lowered_in_graph(node):
            return False
        body = body_of(node)
        return not (isinstance(body, FuncOp) and body.sym_name in self._unlowered)

    def is_lowered_in_graph(self, node: NodeOp) -> bool:
        """Like `is_lowered`, for a node that is in the graph or that lowering has brought there."""
        return self._lowers_in_place(node) and not self.is_compiled(node)

    def _lowers_in_place(self, node: NodeOp) -> bool:
        if not all(map(asks_for_lowering, _with_holders(node))):
            return False
        callees = () if node.regions else self._callees(node)
        return not any(is_marked(self._functions[name], "_noinline") for name in callees)

    def _callees(self, node: NodeOp) -> list[str]:
        return [name for name in referenced_names(node) if name in self._functions]

    @cached_property
    def _sites(self) -> dict[str | None, list[tuple[NodeOp, list[str]]]]:
        """The nodes that name functions, by the name of the function that they are in."""
        return {
            body.sym_name if isinstance(body, FuncOp) else None: [
                (node, names)
                for node in nested_nodes(body)
                if not node.regions and (names := self._callees(node))
            ]
            for body in bodies_of(self._module)
        }

    @cached_property
    def _compiled(self) -> set[str]:
        marked = [name for name, function in self._functions.items() if asks_for_compilation(function)]
        for sites in self._sites.values():
            for node, names in sites:
                marked += names if any(map(asks_for_compilation, _with_holders(node))) else ()
        return reachable(marked, lambda name: (n for _, names in self._sites.get(name, ()) for n in names))

    @cached_property
    def _unlowered(self) -> set[str]:
        """The functions that may run on one device as they are, with no pass over them."""

        def callees_without_passes(name: str | None) -> Iterator[tuple[NodeOp, str]]:
            for node, names in self._sites.get(name, ()):
                if not node.has_trait(PartitionedCall):
                    yield from ((node, callee) for callee in names)

        sites = (site for name in self._sites for site in callees_without_passes(name))
        roots = [callee for node, callee in sites if not self._lowers_in_place(node)]
        return reachable(roots, lambda name: (callee for _, callee in callees_without_passes(name)))


def _with_holders(node: NodeOp) -> Iterator[NodeOp]:
    """The node, and the ops whose regions it is in."""
    yield node
    holder = node.parent_op()
    while isinstance(holder, RegionOp):
        yield holder
        holder = holder.parent_op()
