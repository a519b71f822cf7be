"""Whether a loop runs at least once: as a value of the graph, or known in advance."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any

from xdsl.ir import Block, Operation, SSAValue

from tfg_dialect.editing.body import Body
from tfg_dialect.errors import OpBug, TfgError
from tfg_dialect.ir.node import NodeOp
from tfg_dialect.ir.order import post_order
from tfg_dialect.ir.regions import ForRegionOp, LoopRegionOp, terminator_of
from tfg_dialect.ir.traits import Elementwise, Identity
from tfg_dialect.ir.uses import followers, predecessors_in_block, producer
from tfg_dialect.semantics.analysis.constants import constant_of
from tfg_dialect.semantics.analysis.effects import Effects
from tfg_dialect.semantics.ops.core.computing import evaluate_exactly
from tfg_dialect.semantics.ops.core.faults import name_node

__all__ = ["condition_nodes", "entry_test", "needed_ops", "surely_runs"]

_MAX_EVALUATED = 64


def needed_ops(block: Block) -> list[Operation]:
    """The ops that a region's terminator waits for, sorted."""
    end: list[Operation] = [terminator_of(block)]
    # Captures are found from the values' side: a search of the regions would be repeated at each level.
    sources: dict[Operation, list[Operation]] = {op: [] for op in block.ops if op.regions}
    for op in block.ops if sources else ():
        for follower in filter(sources.__contains__, followers(op)):
            sources[follower].append(op)
    *needed, _ = post_order(end, lambda op: sources[op] if op.regions else predecessors_in_block(op))
    return needed


def condition_nodes(loop: LoopRegionOp, effects: Effects) -> list[NodeOp] | None:
    """What the predicate needs, sorted. None unless that can be run once more without a difference."""
    if isinstance(loop, ForRegionOp):
        return []
    needed = needed_ops(loop.blocks[0])
    nodes = [op for op in needed if isinstance(op, NodeOp)]
    is_repeatable = all(effects.is_pure(node) and not node.regions for node in nodes)
    return nodes if is_repeatable and len(nodes) == len(needed) else None


def entry_test(
    loop: LoopRegionOp,
    nodes: Sequence[NodeOp],
    body: Body,
    copy: Callable[..., None],
    gate: Sequence[SSAValue],
) -> SSAValue:
    """Adds the nodes that tell whether the body runs. `copy` copies `nodes` in front of the loop."""
    if isinstance(loop, ForRegionOp):
        start, limit, step = loop.inputs[:3]
        place: dict[str, Any] = {
            "name": f"{loop.node_name or loop.op_type}/runs",
            "before": loop,
            "controls": gate,
        }
        upwards = body.add("Greater", [step, body.add("ZerosLike", [step], **place)], **place)
        tests = [body.add("Less", [start, limit], **place), body.add("Greater", [start, limit], **place)]
        return body.add("Select", [upwards, *tests], **place).results[0]
    block = loop.blocks[0]
    values: dict[SSAValue, SSAValue] = dict(zip(loop.carried(block), loop.initial_values, strict=True))
    copy(nodes, values)
    predicate = terminator_of(block).values[0]
    return values.get(predicate, predicate)


def surely_runs(loop: LoopRegionOp, body: Body) -> bool:
    """Whether constants alone decide that the body runs."""
    initial: dict[SSAValue, SSAValue] = dict(
        zip(loop.carried(loop.blocks[0]), loop.initial_values, strict=True)
    )
    steps = 0

    def value_of(value: SSAValue) -> Any:
        nonlocal steps
        value, steps = initial.get(value, value), steps + 1
        node = producer(value)
        if steps > _MAX_EVALUATED or node is None or body.is_fed(value) or node.regions:
            raise TfgError("not a constant")
        if (tensor := constant_of(value, body)) is not None and tensor.size == 1:
            return tensor.numpy()
        results = None
        if node.has_trait(Identity) or node.has_trait(Elementwise):
            inputs = [*map(value_of, node.inputs)]
            try:
                results = evaluate_exactly(node.op_type, inputs, node.attrs, node.signature)
            except OpBug as bug:
                name_node(bug, node)
                raise
        if not results or results[0].size != 1:
            raise TfgError("not a constant")
        return results[0]

    with suppress(TfgError):
        if isinstance(loop, ForRegionOp):
            start, limit, step = (value_of(value).item() for value in loop.inputs[:3])
            return (limit - start) * step > 0
        return bool(value_of(terminator_of(loop.blocks[0]).values[0]).item())
    return False
