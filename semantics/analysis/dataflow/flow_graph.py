"""A module as one graph of values, in which calls, branches and loops are mere edges."""

from __future__ import annotations

from collections.abc import Callable, Iterable

from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Block, Operation, SSAValue

from tfg_dialect.errors import TfgError
from tfg_dialect.ir.edges import TensorId
from tfg_dialect.ir.module import find_graph, functions_of
from tfg_dialect.ir.node import NodeOp
from tfg_dialect.ir.ops import BodyOp, FuncOp, TerminatorOp
from tfg_dialect.ir.regions import nested_nodes
from tfg_dialect.ir.traits import Feedable, FunctionBoundary, Merge
from tfg_dialect.ir.types import is_control
from tfg_dialect.semantics.analysis.calls import Call, CallGraph
from tfg_dialect.semantics.analysis.direct_calls import is_opaque, open_functions
from tfg_dialect.semantics.analysis.instances import Instances
from tfg_dialect.semantics.analysis.manager import analyses_of
from tfg_dialect.semantics.analysis.routes import Routes, routes_of

__all__ = ["FlowGraph", "values_named"]

_MAX_INSTANCES = 1000
"""A generic function may call itself with ever new attributes."""


class FlowGraph:
    """A snapshot of the graph, the concrete functions, and the instances of generic ones that are called.

    A function is in it once, however many callers it has.
    """

    def __init__(self, module: ModuleOp, follows: Callable[[NodeOp], bool]) -> None:
        """A node that `follows` rejects counts as one that computes, even if it has routes."""
        self.values: set[SSAValue] = set()
        self.nodes: list[NodeOp] = []
        """The nodes that compute."""
        self.copies: list[tuple[SSAValue, SSAValue]] = []
        self.entering: list[SSAValue] = []
        """What a caller outside the graph may supply."""
        self.leaving: list[SSAValue] = []
        """What a function gives to such a caller."""
        self.made: list[SSAValue] = []
        """What comes from an op that no transfer function sees."""
        self.consumed: list[SSAValue] = []
        """What such an op looks at."""
        self._module, self._follows, self._instances = module, follows, Instances()
        self._routes: dict[NodeOp, Routes | None] = {}
        self._added: set[BodyOp] = set()

        if (graph := find_graph(module)) is not None:
            self._add_with_callees(graph)
        opened = open_functions(module, self._callee_count)
        callers_first = (
            analyses_of(module).get(CallGraph).callees_first()[::-1] if functions_of(module) else []
        )
        for function in callers_first:
            if not function.is_generic and (function.sym_name in opened or function not in self._added):
                self.entering += function.argument_values
                self.leaving += function.return_op.values
                self._add_with_callees(function)

    def _routes_of(self, node: NodeOp) -> Routes | None:
        if node not in self._routes:
            self._routes[node] = routes_of(node, self._module, self._instance)
        return self._routes[node]

    def _instance(self, call: Call) -> FuncOp:
        if call.function.is_generic and len(self._instances) >= _MAX_INSTANCES:
            raise TfgError("generic functions have too many instantiations")
        return self._instances.get(call)

    def _callee_count(self, node: NodeOp) -> int:
        routes = self._routes_of(node)
        return 0 if routes is None else len(routes.functions)

    def _add_with_callees(self, root: BodyOp) -> None:
        pending = [root]
        while pending:
            body = pending.pop()
            if body in self._added:
                continue
            self._added.add(body)
            inner = [region.block for node in nested_nodes(body) for region in node.regions]
            for block in [body.block, *inner]:
                pending += self._add_block(block)

    def _add_block(self, block: Block) -> list[FuncOp]:
        """Returns the functions that it calls."""
        callees: list[FuncOp] = []
        self.values.update(_data(block.args))
        for op in block.ops:
            if not isinstance(op, NodeOp):
                if not isinstance(op, TerminatorOp):
                    self._add_opaque(op)
                continue
            self.values.update(op.outputs)
            if op.has_trait(FunctionBoundary):
                self.entering += op.outputs
                self.leaving += op.inputs
                continue
            if op.has_trait(Feedable):
                self.entering += op.outputs
            if (routes := self._routes_of(op)) is not None:
                self._add_routes(op, routes)
                callees += routes.functions
            elif op.regions or is_opaque(op):
                self._add_opaque(op)
            elif op.inputs or not op.has_trait(Feedable):
                self.nodes.append(op)
        return callees

    def _add_routes(self, node: NodeOp, routes: Routes) -> None:
        # A transfer function waits for all inputs, which the Merge of a loop never has at first.
        if node.has_trait(Merge) or self._follows(node):
            self.copies += routes.copies
            self.made += routes.made
            self.consumed += routes.steering
            return
        self.nodes.append(node)
        if routes.functions or node.regions:
            inputs, outputs = set(node.inputs), set(node.outputs)
            self.entering += (target for _, target in routes.copies if target not in outputs)
            self.leaving += (source for source, _ in routes.copies if source not in inputs or node.regions)
            self.made += routes.made
            self.consumed += (value for value in routes.steering if value not in inputs)

    def _add_opaque(self, op: Operation) -> None:
        blocks = [region.block for region in op.regions]
        self.values.update(_data(op.results))
        self.made += _data([*op.results, *(argument for block in blocks for argument in block.args)])
        ends = [block.last_op for block in blocks if block.last_op is not None]
        self.consumed += _data(operand for user in [op, *ends] for operand in user.operands)


def _data(values: Iterable[SSAValue]) -> list[SSAValue]:
    return [value for value in values if not is_control(value)]


def values_named(module: ModuleOp, tensors: Iterable[TensorId]) -> list[SSAValue]:
    """The values of the graph that these feeds or fetches stand for."""
    graph, wanted = find_graph(module), set(tensors)
    names = {tensor.node for tensor in wanted}
    nodes = [node for node in graph.nodes if node.node_name in names] if graph and names else []
    return [value for node in nodes for value in node.outputs if (node.node_name, value.index) in wanted]
