"""The bytes of each tensor, and the floating-point operations of each node and of a whole run."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Block, Operation, SSAValue

from tfg_dialect.editing.body import Body
from tfg_dialect.errors import TfgError
from tfg_dialect.ir.lookup import scope_of
from tfg_dialect.ir.module import graph_of
from tfg_dialect.ir.node import NodeOp, nodes_in
from tfg_dialect.ir.ops import FuncOp, GraphOp
from tfg_dialect.ir.order import forward_predecessors, post_order, reachable, topological_order
from tfg_dialect.ir.regions import ForRegionOp, IfRegionOp, RegionOp, WhileRegionOp
from tfg_dialect.ir.traits import Branching, Enter, Exit, If, While
from tfg_dialect.ir.types import dtype_of
from tfg_dialect.model.interface import MODEL_ROLES, interface_of
from tfg_dialect.semantics.analysis.branches import branches_of
from tfg_dialect.semantics.analysis.calls import referenced_names
from tfg_dialect.semantics.analysis.direct_calls import is_opaque
from tfg_dialect.semantics.analysis.liveness import entries_running
from tfg_dialect.semantics.analysis.manager import analyses_of
from tfg_dialect.semantics.analysis.ordering import nodes_run_by_a_call
from tfg_dialect.semantics.analysis.shape_contexts import Context
from tfg_dialect.semantics.analysis.shapes import ShapeAnalysis
from tfg_dialect.semantics.ops.core.flop_counting import count_flops
from tfg_dialect.semantics.ops.shape_support.flop_rules import NodeShapes
from tfg_dialect.semantics.ops.shape_support.symbols import (
    Polynomial,
    Size,
    Symbol,
    multiply,
    substitute,
    sum_of,
)
from tfg_dialect.semantics.ops.shape_support.tensor_info import UNKNOWN

__all__ = ["Costs", "FlopCount"]

_MAX_TERMS = 1000
"""Each level of branches that share a function doubles the terms. A node with more is left uncounted."""


@dataclass(frozen=True, repr=False)
class FlopCount:
    """`by_op` has the operations of each op that has any. The nodes in `uncounted` add an unknown number."""

    by_op: Mapping[str, Size] = field(default_factory=dict)
    uncounted: tuple[NodeOp, ...] = ()

    @property
    def counted(self) -> Size:
        """The sum of `by_op`. It is the whole count only if nothing is `uncounted`."""
        return sum_of(self.by_op.values())

    def __repr__(self) -> str:
        rest = f", and {len(self.uncounted)} uncounted nodes" if self.uncounted else ""
        return f"<FlopCount {self.counted!s:.100}{rest}>"


class Costs:
    """Sizes and FLOP counts for `module`, which are symbolic where its shapes are. None means unknown.

    In a function that the graph calls, they hold for those calls, and not for calls from outside.

    Args:
        input_shapes: Shapes for some inputs, as for a `ShapeAnalysis`.
    """

    def __init__(
        self, module: ModuleOp, input_shapes: Mapping[str, Sequence[int | None]] | None = None
    ) -> None:
        self._module = module
        self.shapes = (
            ShapeAnalysis(module, input_shapes) if input_shapes else analyses_of(module).get(ShapeAnalysis)
        )
        self._runs: dict[NodeOp, tuple[Size, ...]] = {}
        self._of_calls: dict[Context, FlopCount] = {}

    def __repr__(self) -> str:
        return f"<Costs from {self.shapes!r}>"

    def bytes(self, value: SSAValue) -> Size | None:
        """The memory that the elements of `value` take. It is unknown for strings, handles and lists."""
        holder = value.owner.parent_op() if isinstance(value.owner, Block) else value.owner
        body = holder if holder is None or isinstance(holder, FuncOp) else scope_of(holder)
        shapes = {context.infos.get(value, UNKNOWN).shape for context in self._contexts.get(body, ())}
        dtype, shape = dtype_of(value), shapes.pop() if len(shapes) == 1 else self.shapes.shape(value)
        if dtype is None or shape is None or not dtype.is_numeric:
            return None
        return multiply([dtype.numpy.itemsize, *shape])

    def flops(self, node: NodeOp) -> Size | None:
        """The operations of one run of `node`, with all that it calls. None if any part is unknown.

        For a node in a function it is None too if the count differs between calls.
        """
        contexts = self._contexts.get(scope_of(node), [])
        counts = [self._count_node(node, context) for context in contexts]
        numbers = {count.counted for count in counts}
        return numbers.pop() if len(numbers) == 1 and not any(count.uncounted for count in counts) else None

    def total(self) -> FlopCount:
        """The operations of all that the user's fetches and the signatures need, through calls.

        Branches and loop bodies are multiplied by their `runs`. Both sides of a TensorFlow 1 branch count, and
        the nodes of a TensorFlow 1 loop are uncounted; `tfg-functionalize` turns these into If and While.
        """
        graph, entries = graph_of(self._module), interface_of(self._module).entries
        needed = entries_running(Body(graph), (e for e in entries if e.role in MODEL_ROLES))
        (context,) = self._contexts[graph]
        return self._count_block(graph.block, filter(needed.__contains__, graph.nodes), context)

    def runs(self, node: NodeOp) -> tuple[Size, ...]:
        """How often each function or region of `node` runs when it runs once, in symbols that you can evaluate.

        It is `(n + 1, n)` for the condition and the body of a While, and `(b, 1 - b)` for an If. Each branch of a
        Case has a symbol of its own, and so has the body of a For.
        """
        if node not in self._runs:
            first = Symbol()
            if node.has_trait(While) or isinstance(node, WhileRegionOp):
                self._runs[node] = first + 1, first
            elif node.has_trait(If) or isinstance(node, IfRegionOp):
                self._runs[node] = first, 1 - first
            elif isinstance(node, ForRegionOp):
                self._runs[node] = (first,)
            elif node.has_trait(Branching) or isinstance(node, RegionOp):
                self._runs[node] = tuple(Symbol() for _ in node.regions or branches_of(node))
            else:
                raise TfgError(f"{node.describe()} is neither a branch nor a loop that can be counted")
        return self._runs[node]

    @property
    def control_flow(self) -> list[NodeOp]:
        """The branches and loops that the counts so far have met."""
        return list(self._runs)

    @cached_property
    def _contexts(self) -> dict[Operation | None, list[Context]]:
        """For each body, the calls that the graph leads to. Only if there are none, those from outside."""
        roots = [context for context in self.shapes.contexts if isinstance(context.body, GraphOp)]
        called = reachable(roots, lambda context: context.called)
        bodies = {context.body for context in called}
        found: dict[Operation | None, list[Context]] = {}
        for context in self.shapes.contexts:
            if context in called or context.body not in bodies:
                found.setdefault(context.body, []).append(context)
        return found

    def _count_callees(self, roots: Iterable[Context]) -> None:
        """Callees come first, so that nothing recurses. The shape analysis follows no recursive call."""
        known = self._of_calls
        unknown = (root for root in roots if root not in known)
        for context in post_order(unknown, lambda caller: (c for c in caller.called if c not in known)):
            function = context.body
            assert isinstance(function, FuncOp)
            running = nodes_run_by_a_call(function)
            nodes = [node for node in function.nodes if node in running]
            known[context] = self._count_block(function.block, nodes, context)

    def _count_block(self, block: Block, nodes: Iterable[NodeOp], context: Context) -> FlopCount:
        repeated = _in_loop_frames(block)
        counts = ((node, self._count_node(node, context)) for node in nodes)
        return _sum(
            FlopCount(uncounted=(node,)) if node in repeated and count.by_op else count
            for node, count in counts
        )

    def _count_node(self, node: NodeOp, context: Context) -> FlopCount:
        if node.regions:
            parts = [self._count_block(r.block, nodes_in(r.block), context) for r in node.regions]
        elif node in context.callees and node not in context.half_followed:
            sites = context.callees[node][:: -1 if node.has_trait(While) else 1]
            self._count_callees(site.callee for site in sites)
            parts = [_renamed(self._of_calls[site.callee], site.way_back) for site in sites]
        else:
            return _count_op(node, context)
        if node.regions or node.has_trait(While) or node.has_trait(Branching):
            parts = [_repeated(part, runs) for part, runs in zip(parts, self.runs(node), strict=True)]
        count = _sum(parts)
        if any(
            isinstance(size, Polynomial) and len(size.terms) > _MAX_TERMS for size in count.by_op.values()
        ):
            return FlopCount(uncounted=(node,))
        return count


def _count_op(node: NodeOp, context: Context) -> FlopCount:
    if is_opaque(node) or referenced_names(node):
        return FlopCount(uncounted=(node,))
    inputs, outputs = ([context.infos.get(v, UNKNOWN) for v in side] for side in (node.inputs, node.outputs))
    count = count_flops(node.op_type, node.signature, NodeShapes(inputs, outputs, node.attrs))
    if count is None:
        return FlopCount(uncounted=(node,))
    return FlopCount({node.op_type: count} if count else {})


def _sum(counts: Iterable[FlopCount]) -> FlopCount:
    sizes: defaultdict[str, list[Size]] = defaultdict(list)
    uncounted: dict[NodeOp, None] = {}
    for count in counts:
        uncounted.update(dict.fromkeys(count.uncounted))
        for op_type, size in count.by_op.items():
            sizes[op_type].append(size)
    return FlopCount({op_type: sum_of(listed) for op_type, listed in sizes.items()}, tuple(uncounted))


def _repeated(count: FlopCount, runs: Size) -> FlopCount:
    return FlopCount(
        {op_type: multiply([size, runs]) for op_type, size in count.by_op.items()}, count.uncounted
    )


def _renamed(count: FlopCount, way_back: Mapping[int, int]) -> FlopCount:
    outer = {Symbol((inner,)): Symbol((number,)) for inner, number in way_back.items()}
    return FlopCount(
        {op_type: substitute(size, outer) for op_type, size in count.by_op.items()}, count.uncounted
    )


def _in_loop_frames(block: Block) -> set[Operation]:
    """The nodes between the Enter and the Exit of a TensorFlow 1 loop."""
    if not any(node.has_trait(Enter) for node in nodes_in(block)):
        return set()
    depths: dict[Operation, int] = {}
    for op in topological_order(block):
        step = op.has_trait(Enter) - op.has_trait(Exit) if isinstance(op, NodeOp) else 0
        depths[op] = step + max((depths.get(source, 0) for source in forward_predecessors(op)), default=0)
    return {op for op, depth in depths.items() if depth > 0}
