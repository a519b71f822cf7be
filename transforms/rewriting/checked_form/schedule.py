"""The order in which the ops of a block are traced."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable
from heapq import heappop, heappush

from xdsl.ir import Block, Operation, OpResult, SSAValue

from tfg_dialect.ir.base_ops import TfgOp
from tfg_dialect.ir.foreign import outer_values
from tfg_dialect.ir.order import reachable
from tfg_dialect.ir.uses import incoming
from tfg_dialect.xdsl_internals import ops_in

__all__ = ["schedule"]


def schedule(
    block: Block,
    roots: Iterable[Operation],
    writes: Callable[[Operation], bool],
    fed: Collection[SSAValue] = (),
) -> list[Operation]:
    """What `roots` need, each after its operands. Where the edges allow both, a read comes before a write.

    Ops on a cycle, and those after them, come last in the order of the block.
    """
    sources: dict[Operation, set[Operation]] = {}

    def sources_of(op: Operation) -> set[Operation]:
        values = incoming(op) if isinstance(op, TfgOp) else outer_values(op)
        sources[op] = {
            v.op for v in values if isinstance(v, OpResult) and v.op.parent is block and v not in fed
        }
        return sources[op]

    needed = reachable(roots, sources_of)
    ops = [op for op in ops_in(block) if op in needed]
    followers: dict[Operation, list[int]] = {op: [] for op in ops}
    ready: list[tuple[bool, int]] = []
    for position, op in enumerate(ops):
        for source in sources[op]:
            followers[source].append(position)
        if not sources[op]:
            heappush(ready, (writes(op), position))
    order: list[Operation] = []
    while ready:
        order.append(op := ops[heappop(ready)[1]])
        for position in followers[op]:
            sources[ops[position]].remove(op)
            if not sources[ops[position]]:
                heappush(ready, (writes(ops[position]), position))
    return order + [op for op in ops if sources[op]]
