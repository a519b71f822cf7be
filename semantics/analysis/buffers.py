"""Which nodes touch a buffer that is written while a graph runs.

TensorFlow copies no tensor that it can pass on. So a write into a TF1 variable, or by an in-place op,
shows in every value that shares the buffer. For a node that takes or gives such a value it matters when
it runs and whether it copies, even if its op has no effects.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence

from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Operation, OpResult, SSAValue

from tfg_dialect.dtypes import DType
from tfg_dialect.ir.base_ops import GetResultOp
from tfg_dialect.ir.module import functions_of
from tfg_dialect.ir.node import NodeOp
from tfg_dialect.ir.ops import GraphOp
from tfg_dialect.ir.order import reachable
from tfg_dialect.ir.regions import nested_nodes
from tfg_dialect.ir.traits import (
    Check,
    MayGiveReference,
    ReadsState,
    Reinterprets,
    SharesBuffer,
    WritesInPlace,
    WritesVariable,
)
from tfg_dialect.ir.types import dtype_of
from tfg_dialect.ir.uses import predecessors, producer, users
from tfg_dialect.semantics.analysis.calls import referenced_names
from tfg_dialect.semantics.analysis.routes import routes_of

__all__ = ["is_reference", "nodes_on_written_buffers", "values_written_in_place", "writes_reference"]

_HOLDS_ANY_TYPE = (None, DType.VARIANT)
_STATE = "state"
"""Stands for all variables, queues and the like: one may keep a buffer that it is given, and give it out."""


def is_reference(value: SSAValue) -> bool:
    """Whether `value` is, or may be, a TF1 variable's buffer, which is read only when a user runs."""
    node = producer(value)
    if node is None or node.regions:
        return False
    signature = node.signature
    if signature is not None and not signature.has_references and not node.has_trait(MayGiveReference):
        return False
    slots = node.layout.outputs
    if slots is None or node.is_bundled:
        return signature is None or any(output.is_ref for output in signature.outputs)
    return isinstance(value, OpResult) and slots[value.index].is_ref


def writes_reference(node: NodeOp) -> bool:
    """Whether the node writes into the buffer of a TF1 variable."""
    return node.has_trait(WritesVariable) and node.signature is not None and node.signature.has_references


def values_written_in_place(module: ModuleOp) -> set[SSAValue]:
    """The values that come from the same allocation as the input of an in-place op."""
    nodes = nested_nodes(module)
    written = [value for node in nodes if node.has_trait(WritesInPlace) for value in node.inputs[:1]]
    if not written:
        return set()
    sharing = _Sharing(module, nodes)
    return set(_values(reachable(reachable(written, sharing.sources), sharing.targets)))


def nodes_on_written_buffers(module: ModuleOp) -> set[NodeOp]:
    """The nodes, in any function or region, whose results may depend on a write into a buffer."""
    nodes = nested_nodes(module)
    overwritten, snapshots = values_written_in_place(module), _nodes_before_variable_writes(nodes)
    found = {*filter(None, map(producer, overwritten)), *_readers(overwritten)}
    if references := [value for node in snapshots for value in node.inputs if is_reference(value)]:
        found |= _readers_before_writes(references, snapshots, _Sharing(module, nodes))
    return found


def _nodes_before_variable_writes(nodes: Sequence[NodeOp]) -> set[NodeOp]:
    """The nodes that a write into a TF1 variable waits for, or whose results may be kept until one.

    Any other node races with the writes or follows them, whether it copies or not.
    """
    if not any(map(writes_reference, nodes)):
        return set()
    ends = [node for node in nodes if writes_reference(node) or _may_keep_inputs(node)]
    found = reachable((source for node in ends for source in predecessors(node)), predecessors)
    return {op for op in found if isinstance(op, NodeOp)}


def _may_keep_inputs(node: NodeOp) -> bool:
    """A queue or a resource variable holds on to a tensor until a later run."""
    is_stateful = node.signature is None or node.signature.is_stateful
    return is_stateful and not node.has_trait(Check) and not node.has_trait(ReadsState)


def _readers_before_writes(references: list[SSAValue], before: set[NodeOp], sharing: _Sharing) -> set[NodeOp]:
    """A function or region that gets such a buffer counts as a whole, since the write may follow its call."""

    def is_exposed(op: Operation) -> bool:
        return op in before or not isinstance(op.parent_op(), GraphOp)

    def onwards(item: Hashable) -> Iterable[Hashable]:
        return sharing.targets(item, through=is_exposed)

    return set(filter(is_exposed, _readers(_values(reachable(list[Hashable](references), onwards)))))


def _values(items: Iterable[Hashable]) -> list[SSAValue]:
    return [item for item in items if isinstance(item, SSAValue)]


def _readers(values: Iterable[SSAValue]) -> Iterator[NodeOp]:
    return (user for value in values for user in users(value) if isinstance(user, NodeOp))


class _Sharing:
    """A graph with an edge from each value to those that may use its buffer.

    An edge leads through a hub, such as a node and a type, so that a wide node has no more edges than values.
    """

    def __init__(self, module: ModuleOp, nodes: Sequence[NodeOp]) -> None:
        self._module, self._functions = module, functions_of(module)
        self._targets: defaultdict[Hashable, list[tuple[Hashable, Operation]]] = defaultdict(list)
        self._sources: defaultdict[Hashable, list[Hashable]] = defaultdict(list)
        for node in nodes:
            self._add(node)

    def sources(self, item: Hashable) -> Iterable[Hashable]:
        return self._sources.get(item, ())

    def targets(
        self, item: Hashable, through: Callable[[Operation], bool] = lambda op: True
    ) -> list[Hashable]:
        return [target for target, op in self._targets.get(item, ()) if through(op)]

    def _add(self, node: NodeOp) -> None:
        if (routes := routes_of(node, self._module)) is not None:
            self._connect(node, routes.copies)
            return
        inputs, outputs = [*node.inputs], [*node.outputs]
        picks = [pick for value in outputs[:1] for pick in users(value) if type(pick) is GetResultOp]
        outputs += (pick.results[0] for pick in picks)
        functions = [self._functions[name] for name in referenced_names(node) if name in self._functions]
        if functions:
            arguments = [value for function in functions for value in function.argument_values]
            results = [value for function in functions for value in function.return_op.values]
            self._link(node, node, [*inputs, *results], [*arguments, *outputs])
        elif node.signature is None or node.has_trait(Reinterprets):
            self._link(node, node, inputs, outputs, any_type=True)
        elif node.has_trait(SharesBuffer) or DType.VARIANT in map(dtype_of, [*inputs, *outputs]):
            self._link(node, node, inputs, outputs)
        elif node.signature.is_stateful or any(
            dtype_of(v) == DType.RESOURCE or is_reference(v) for v in inputs
        ):
            tensors = [value for value in inputs if dtype_of(value) != DType.RESOURCE]
            self._link(node, _STATE, tensors, outputs)

    def _link(
        self,
        node: NodeOp,
        hub: Hashable,
        sources: Sequence[SSAValue],
        targets: Sequence[SSAValue],
        *,
        any_type: bool = False,
    ) -> None:
        """Each of `targets` may share the buffer of each of `sources` that has its type."""
        any_type |= hub is node and any(dtype_of(value) in _HOLDS_ANY_TYPE for value in [*sources, *targets])

        def hub_for(value: SSAValue) -> Hashable:
            dtype = dtype_of(value)
            return hub, None if any_type or dtype is None else dtype.base

        self._connect(node, [(value, hub_for(value)) for value in sources])
        self._connect(node, [(hub_for(value), value) for value in targets])

    def _connect(self, node: NodeOp, edges: Iterable[tuple[Hashable, Hashable]]) -> None:
        for source, target in edges:
            self._targets[source].append((target, node))
            self._sources[target].append(source)
