"""Orders and walks over the edges of a body. None of them recurses."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from typing import TypeVar

from xdsl.ir import Block, BlockArgument, Operation

from tfg_dialect.ir.node import NodeOp
from tfg_dialect.ir.traits import NextIteration
from tfg_dialect.ir.uses import predecessors
from tfg_dialect.xdsl_internals import operands_of, ops_in

__all__ = [
    "cyclic",
    "forward_predecessors",
    "is_plainly_sorted",
    "post_order",
    "reachable",
    "strong_components",
    "topological_order",
]

_T = TypeVar("_T", bound=Hashable)


def reachable(roots: Iterable[_T], successors: Callable[[_T], Iterable[_T]]) -> set[_T]:
    found = set(roots)
    pending = list(found)
    while pending:
        for successor in successors(pending.pop()):
            if successor not in found:
                found.add(successor)
                pending.append(successor)
    return found


def post_order(roots: Iterable[_T], successors: Callable[[_T], Iterable[_T]]) -> list[_T]:
    """Everything reachable, each after its successors except where they lead back to it."""
    order: list[_T] = []
    seen: set[_T] = set()
    for root in roots:
        if root in seen:
            continue
        seen.add(root)
        path = [(root, iter(successors(root)))]
        while path:
            for successor in path[-1][1]:
                if successor not in seen:
                    seen.add(successor)
                    path.append((successor, iter(successors(successor))))
                    break
            else:
                order.append(path.pop()[0])
    return order


def strong_components(successors: Mapping[_T, Sequence[_T]]) -> list[list[_T]]:
    """The groups whose members all lead to each other, sources first. Every successor must be a key too."""
    sources: dict[_T, list[_T]] = {item: [] for item in successors}
    for item, targets in successors.items():
        for target in targets:
            sources[target].append(item)
    components: list[list[_T]] = []
    assigned: set[_T] = set()
    # Kosaraju's algorithm: in this order, the sources that are left form a strong component.
    for item in reversed(post_order(successors, successors.__getitem__)):
        if item not in assigned:
            assigned.add(item)
            components.append(component := [item])
            for member in component:
                for source in sources[member]:
                    if source not in assigned:
                        assigned.add(source)
                        component.append(source)
    return components


def cyclic(successors: Mapping[_T, Sequence[_T]]) -> set[_T]:
    """What lies on a cycle. Every successor must be a key too."""
    components = strong_components(successors)
    return {item for found in components for item in found if len(found) > 1 or item in successors[item]}


def forward_predecessors(op: Operation) -> list[Operation]:
    """The predecessors in the same block, without the back edges of TF1 loops."""
    return [
        source
        for source in predecessors(op)
        if source.parent is op.parent and not (isinstance(source, NodeOp) and source.has_trait(NextIteration))
    ]


def topological_order(block: Block) -> list[Operation]:
    """Each op after its `forward_predecessors`. A sorted block keeps its order."""
    ops = ops_in(block)
    return ops if is_plainly_sorted(ops) else post_order(ops, forward_predecessors)


def is_plainly_sorted(ops: Sequence[Operation]) -> bool:
    """Most blocks are, and this check is several times quicker than the search. It gives up at a region."""
    earlier: set[Operation] = set()
    for op in ops:
        for operand in operands_of(op):
            if type(operand) is not BlockArgument and operand.owner not in earlier:
                return False
        if op.regions:
            return False
        earlier.add(op)
    return True
