"""What is known of the shape of every value of a module, through calls, branches and loops."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial, reduce
from heapq import heappop, heappush

from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Block, SSAValue

from tfg_dialect.errors import OpBug, TfgError, within
from tfg_dialect.ir.attribute_kinds import declared_shape
from tfg_dialect.ir.base_ops import GetResultOp
from tfg_dialect.ir.edges import TensorId
from tfg_dialect.ir.module import find_graph
from tfg_dialect.ir.node import NodeOp
from tfg_dialect.ir.ops import BodyOp, FuncOp, GraphOp
from tfg_dialect.ir.order import reachable, topological_order
from tfg_dialect.ir.regions import LoopRegionOp, RegionOp, data_arguments, nested_nodes, terminator_of
from tfg_dialect.ir.tensor import TensorAttr
from tfg_dialect.ir.traits import (
    Branching,
    Constant,
    Feedable,
    Merge,
    NextIteration,
    Placeholder,
    V1ControlFlow,
    Variable,
    While,
)
from tfg_dialect.ir.uses import holder_in, predecessors
from tfg_dialect.ir.verifier.malformed import is_malformed
from tfg_dialect.model.interface import Role, stated_interface
from tfg_dialect.semantics.analysis.buffers import values_written_in_place
from tfg_dialect.semantics.analysis.calls import Call, CallGraph
from tfg_dialect.semantics.analysis.direct_calls import direct_calls, open_functions
from tfg_dialect.semantics.analysis.input_shapes import inputs_named, sizes_for
from tfg_dialect.semantics.analysis.instances import Instances
from tfg_dialect.semantics.analysis.manager import analyses_of
from tfg_dialect.semantics.analysis.shape_contexts import CallSite, Context, joined_infos
from tfg_dialect.semantics.analysis.shape_memory import shape_memory_of
from tfg_dialect.semantics.analysis.variable_shapes import VariableShapes
from tfg_dialect.semantics.errors import ShapeError
from tfg_dialect.semantics.ops.core.faults import check_output_count, name_node
from tfg_dialect.semantics.ops.core.inference import has_shape_rule, infer
from tfg_dialect.semantics.ops.core.op_parts import PartKind
from tfg_dialect.semantics.ops.shape_support.dims import Symbol, SymbolicShape
from tfg_dialect.semantics.ops.shape_support.lattice import join, merge
from tfg_dialect.semantics.ops.shape_support.renaming import into_call, out_of_call
from tfg_dialect.semantics.ops.shape_support.tensor_info import SCALAR, UNKNOWN, TensorInfo
from tfg_dialect.trampoline import Task, complete

__all__ = ["ShapeAnalysis"]

# Past so many different calls of one function, the values of its arguments are ignored, and then their shapes.
_CALLS_WITH_VALUES, _CALLS_WITH_SHAPES = 16, 32
_MAX_LOOP_ROUNDS = 12


class ShapeAnalysis:
    """A snapshot, which stays true of the values that remain under edits that keep what they hold.

    It trusts the shapes of placeholders, of the user's feeds and of the variables that no assignment
    may reshape, but neither result types nor `_output_shapes`. Inside a function it gives what holds for all its
    callers. Symbols can be compared only between values of one body, in one iteration of a loop.

    Args:
        module: What to analyze. It is not changed.
        input_shapes: Shapes for some placeholders and feeds, by their names or a signature's keys. The answers then
            hold only for runs with such inputs.
    """

    def __init__(
        self, module: ModuleOp, input_shapes: Mapping[str, Sequence[int | None]] | None = None
    ) -> None:
        self._module, self._instances = module, Instances()
        self._contexts: dict[Hashable, Context] = {}
        self._counts = Counter[str]()
        self._orders: dict[Block, list[NodeOp]] = {}
        self._unfed: dict[SSAValue, TensorInfo] = {}
        self._feeds: dict[str, dict[int, TensorInfo]] = {}
        for entry in stated_interface(module).entries:
            for port in entry.feeds:
                self._note_feed(
                    port.tensor, TensorInfo.of_shape(port.shape if entry.role == Role.USER else None)
                )
        self._given = inputs_named(module, input_shapes or {})
        self._is_always_fed = all(entry.role == Role.USER for entry in stated_interface(module).entries)
        self._variables, self._overwritten = VariableShapes(module), values_written_in_place(module)
        self._memory = shape_memory_of(analyses_of(module))
        self._run_once: Block | None = None
        """The graph, unless it has TF1 loops. Elsewhere a node needs new symbols for each call and iteration."""
        self.contradictions: dict[NodeOp, str] = {}
        """The nodes that cannot succeed on inputs of the shapes that reach them, and why."""
        contexts = self._analyze()
        while self._variables.learn(self._unfollowed(contexts)):
            contexts = self._analyze()
        self.contexts = contexts
        """Each body once for each kind of call that reaches it."""
        for context in contexts:
            self.contradictions |= context.contradictions
        self._infos = joined_infos(contexts)

    def __repr__(self) -> str:
        ranked = sum(info.shape is not None for info in self._infos.values())
        return f"<ShapeAnalysis of {len(self._infos)} values, {ranked} with a known rank>"

    def info(self, value: SSAValue) -> TensorInfo:
        """All that is known of `value`."""
        return self._infos.get(value, UNKNOWN)

    def shape(self, value: SSAValue) -> SymbolicShape:
        """The sizes of `value` as numbers and symbols, or None if the rank is unknown."""
        return self.info(value).shape

    def same_shape(self, a: SSAValue, b: SSAValue) -> bool:
        """Whether `a` and `b`, two values of one body, are sure to have the same shape."""
        return a is b or (self.shape(a) is not None and self.shape(a) == self.shape(b))

    def symbol_values(self, input_shapes: Mapping[str, Sequence[int]]) -> dict[Symbol, int]:
        """The numbers that `input_shapes`, by the names of inputs, give to their symbols. Use them to `evaluate`."""
        return sizes_for(inputs_named(self._module, input_shapes), self.shape)

    def unless_fed(self, value: SSAValue) -> TensorInfo:
        """What holds of a value in the runs that do not feed it."""
        return self._unfed.get(value) or self.info(value)

    def note_equal(self, new: SSAValue, old: SSAValue) -> None:
        """Tells the analysis that `new`, a value which was made after it, holds the same as `old`."""
        if old in self._infos:
            self._infos.setdefault(new, self._infos[old])

    def _note_feed(self, tensor: TensorId, info: TensorInfo) -> None:
        ports = self._feeds.setdefault(tensor.node, {})
        ports[tensor.port] = join(ports.get(tensor.port, info), info)

    def _analyze(self) -> list[Context]:
        """The contexts that can occur. Those of the early rounds of a loop are not among them."""
        self._contexts.clear()
        self._counts.clear()
        call_graph = analyses_of(self._module).get(CallGraph)
        self._recursive = call_graph.recursive()
        opened = open_functions(self._module) | self._recursive
        live: set[Context] = set()
        reached: set[BodyOp] = set()

        def keep(root: Context) -> None:
            found = reachable([root], lambda c: (x for x in c.called if x not in live))
            live.update(found)
            reached.update(context.body for context in found)

        roots: list[Context] = []
        if (graph := find_graph(self._module)) is not None:
            roots.append(Context(graph))
            complete(self._sweep(roots[0], graph.block))
            keep(roots[0])
        self._called = set(live)
        for function in reversed(call_graph.callees_first()):
            if not function.is_generic and (function.sym_name in opened or function not in reached):
                unknown = (UNKNOWN,) * len(function.argument_values)
                keep(complete(self._context(function, function.sym_name, unknown)))
        return [*roots, *(context for context in self._contexts.values() if context in live)]

    def _unfollowed(
        self, contexts: Sequence[Context]
    ) -> Iterator[tuple[NodeOp, Mapping[SSAValue, TensorInfo], bool]]:
        for context in contexts:
            for node in nested_nodes(context.body):
                if node not in context.callees or node in context.half_followed:
                    yield node, context.infos, context in self._called

    def _context(self, function: FuncOp, key: Hashable, arguments: tuple[TensorInfo, ...]) -> Task[Context]:
        if (key, arguments) not in self._contexts:
            self._counts[function.sym_name] += 1
            context = Context(function, dict(zip(function.argument_values, arguments, strict=True)))
            self._contexts[key, arguments] = context
            yield self._sweep(context, function.block)
            context.results = [context.infos.get(value, UNKNOWN) for value in function.return_op.values]
        return self._contexts[key, arguments]

    def _sweep(self, context: Context, block: Block) -> Task[None]:
        """Visits the nodes in order, and again those that the back edge of a TF1 loop tells more."""
        if block not in self._orders:
            self._orders[block] = [op for op in topological_order(block) if isinstance(op, NodeOp)]
        order, infos = self._orders[block], context.infos
        has_loops = any(node.has_trait(NextIteration) for node in order)
        positions = {node: index for index, node in enumerate(order)} if has_loops else {}
        feeds = self._feeds if isinstance(block.parent_op(), GraphOp) else {}
        if isinstance(block.parent_op(), GraphOp) and not has_loops:
            self._run_once = block
        widened: dict[NodeOp, set[Symbol]] = {}
        rounds = Counter[NodeOp]()
        pending, queued = list(range(len(order))), set(positions.values())
        while pending:
            index = heappop(pending)
            node = order[index]
            if node.has_trait(Merge):
                rounds[node] += 1
                found = _merged(node, infos, widened.setdefault(node, set()), rounds[node])
            elif has_shape_rule(node.op_type) or node.has_trait(V1ControlFlow):
                found = self._by_rule(node, context)
            elif isinstance(node, RegionOp):
                found = yield from self._through_regions(node, context)
            else:
                found = yield from self._through_calls(node, context)
            outputs = node.outputs
            found = found if len(found) == len(outputs) else [UNKNOWN] * len(outputs)
            if feeds and node.node_name in feeds:
                found = self._with_feeds(node, found, context)
            if self._given and not self._given.keys().isdisjoint(outputs):
                found = [self._with_given(value, info) for value, info in zip(outputs, found, strict=True)]
            if self._overwritten and not self._overwritten.isdisjoint(outputs):
                found = [replace(info, elements=None) for info in found]
            queued.discard(index)
            for value, info in zip(outputs, found, strict=True):
                if has_loops and infos.get(value) != info:
                    for user in (positions.get(holder_in(block, use.operation)) for use in value.uses):  # pyright: ignore
                        if user is not None and user not in queued:
                            queued.add(user)
                            heappush(pending, user)
                infos[value] = info

    def _with_feeds(self, node: NodeOp, found: list[TensorInfo], context: Context) -> list[TensorInfo]:
        found = [*found]
        for port, fed in self._feeds[node.node_name].items():
            if 0 <= port < len(found):
                self._unfed[node.results[port]] = found[port]
                if not node.has_trait(Feedable):
                    # Only the user's entry point is sure to supply its feeds.
                    found[port] = fed if self._is_always_fed else join(found[port], fed)
                elif not node.has_trait(Placeholder):
                    if self._is_always_fed:  # Its default is never used.
                        found[port] = TensorInfo.of_shape(declared_shape(node))
                else:
                    try:
                        found[port] = merge(found[port], fed)
                    except ShapeError as error:
                        context.contradictions[node] = f"the feed's shape does not fit: {error}"
        return found

    def _with_given(self, value: SSAValue, info: TensorInfo) -> TensorInfo:
        if value not in self._given:
            return info
        name, shape = self._given[value]
        with within(f"input '{name}'"):
            return merge(info, TensorInfo.of_shape(shape))

    def _is_opaque(self, node: NodeOp) -> bool:
        if is_malformed(node):
            return True
        return any(type(op) is GetResultOp and op.position is None for op in predecessors(node))

    def _by_rule(self, node: NodeOp, context: Context) -> list[TensorInfo]:
        op_type, inputs = node.op_type, [context.infos.get(value, UNKNOWN) for value in node.inputs]
        if self._is_opaque(node):
            return []
        if node.has_trait(V1ControlFlow):
            return inputs[:1] * len(node.outputs)
        if node.has_trait(Constant):
            tensor = node.attributes.get("value")
            if isinstance(tensor, TensorAttr) and not (tensor.size <= 2**12 and tensor.is_readable):
                return [TensorInfo(tensor.shape)] if min(tensor.shape, default=0) >= 0 else []
        context.contradictions.pop(node, None)
        try:
            if node.parent is self._run_once:
                found = self._memory.infer(node, inputs)
            else:
                found = infer(op_type, inputs, node.attrs, node.signature)
            if len(found) != len(node.results) - 1:
                check_output_count(node, len(found), PartKind.SHAPE_RULE)
            return [self._variables.trusted(node, found[0])] if node.has_trait(Variable) else found
        except ShapeError as error:
            context.contradictions[node] = str(error).removeprefix(f"{op_type}: ")
        except OpBug as bug:
            name_node(bug, node, with_function=True)
            raise
        except TfgError:
            pass  # An attribute that cannot be read, or that only a call would bind.
        return []

    def _through_regions(self, op: RegionOp, context: Context) -> Task[list[TensorInfo]]:
        """A region shares the context of its op, and so sees the values and symbols that it captures."""
        infos = context.infos

        def visit(block: Block, carried: Sequence[TensorInfo] = ()) -> Task[list[TensorInfo]]:
            if isinstance(op, LoopRegionOp):
                arguments = [SCALAR, *carried] if op.leading else carried  # A For passes its index first.
                infos.update(zip(data_arguments(block), arguments, strict=True))
            yield self._sweep(context, block)
            return [infos.get(value, UNKNOWN) for value in terminator_of(block).values]

        if not isinstance(op, LoopRegionOp):
            alternatives: list[list[TensorInfo]] = []
            for block in op.blocks:
                alternatives.append((yield from visit(block)))
            return [reduce(join, column) for column in zip(*alternatives, strict=True)]
        # Equality ignores `constant`, so that losing it in a later round would not be noticed.
        carried = [replace(infos.get(value, UNKNOWN), constant=None) for value in op.initial_values]
        context.loop_visits[op] += 1
        rounds = _MAX_LOOP_ROUNDS if context.loop_visits[op] <= _CALLS_WITH_SHAPES else 0
        carried = yield from _loop_invariant(carried, partial(visit, op.body_block), rounds)
        for condition in op.blocks[:-1]:
            yield from visit(condition, carried)
        return carried

    def _through_calls(self, node: NodeOp, context: Context) -> Task[list[TensorInfo]]:
        calls = direct_calls(node, self._module)
        if not calls:
            return []
        inputs = [context.infos.get(value, UNKNOWN) for value in node.inputs]
        used = context.callees[node] = []
        if node.has_trait(While):
            condition, body = calls

            def iterate(carried: list[TensorInfo]) -> Task[list[TensorInfo]]:
                used.clear()
                return self._call(body, carried, len(carried), used)

            inputs = yield from _loop_invariant(inputs, iterate, _MAX_LOOP_ROUNDS)
            yield from self._call(condition, inputs, 1, used)
            context.half_followed.update([node] if len(used) < len(calls) else [])
            return inputs
        arguments = inputs[1:] if node.has_trait(Branching) else inputs
        alternatives: list[list[TensorInfo]] = []
        for call in calls:
            alternatives.append((yield from self._call(call, arguments, len(node.outputs), used)))
        context.half_followed.update([node] if len(used) < len(calls) else [])
        return [reduce(join, column) for column in zip(*alternatives, strict=True)]

    def _call(
        self, call: Call, arguments: Sequence[TensorInfo], count: int, used: list[CallSite]
    ) -> Task[list[TensorInfo]]:
        name, nothing = call.function.sym_name, [UNKNOWN] * count
        try:
            if name in self._recursive or (
                call.function.is_generic and self._counts[name] > _CALLS_WITH_SHAPES
            ):
                return nothing
            function, key = self._instances.get(call), self._instances.key(call)
        except TfgError:
            return nothing
        unknown = (UNKNOWN,) * len(function.argument_values)
        inner, way_back = into_call(arguments if len(arguments) == len(unknown) else unknown)
        if (key, inner) not in self._contexts and self._counts[name] >= _CALLS_WITH_VALUES:
            inner, way_back = into_call(
                [replace(info, elements=None) for info in out_of_call(inner, way_back)]
            )
            if (key, inner) not in self._contexts and self._counts[name] >= _CALLS_WITH_SHAPES:
                inner, way_back = unknown, {}
        callee: Context = yield from self._context(function, key, inner)
        used.append(CallSite(callee, way_back))
        if callee.results is None or len(callee.results) != count:
            return nothing
        return out_of_call(callee.results, way_back)


def _loop_invariant(
    initial: list[TensorInfo], iterate: Callable[[list[TensorInfo]], Task[list[TensorInfo]]], rounds: int
) -> Task[list[TensorInfo]]:
    """What holds of the carried values in every iteration. The last call of `iterate` is on just that."""
    carried, widened = initial, [set[Symbol]() for _ in initial]
    for _ in range(rounds):
        results = yield from iterate(carried)
        before, carried = carried, list(map(join, carried, results, widened))
        if carried == before:
            return carried
    unknown = [UNKNOWN] * len(carried)
    yield from iterate(unknown)
    return unknown


def _merged(
    node: NodeOp, infos: dict[SSAValue, TensorInfo], widened: set[Symbol], rounds: int
) -> list[TensorInfo]:
    """A back edge that has not been visited yet is left out. What was said of a loop's value only widens."""
    sources = [(infos.get(value), value.owner) for value in node.inputs]
    back = [isinstance(op, NodeOp) and op.has_trait(NextIteration) for _, op in sources]
    known = [info or UNKNOWN for (info, _), is_back in zip(sources, back, strict=True) if info or not is_back]
    if not any(back):
        return [reduce(join, known) if known else UNKNOWN, SCALAR]
    if not known or not node.outputs or rounds > _MAX_LOOP_ROUNDS:
        return [UNKNOWN, SCALAR]
    # Equality ignores `constant`, so that losing it in a later round would not be passed on.
    start = infos.get(node.outputs[0], replace(known[0], constant=None))
    return [reduce(lambda a, b: join(a, b, widened), known, start), SCALAR]
