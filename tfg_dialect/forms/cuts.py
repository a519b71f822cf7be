"""Finds the `--feeds` or `--fetches` that would cut an export's obstacles off the checked form."""

from __future__ import annotations

import shlex
from collections.abc import Callable, Iterable

from xdsl.ir import Operation, OpResult, SSAValue

from tfg_dialect.dtypes import DType
from tfg_dialect.forms.obstacles import Obstacles, type_text
from tfg_dialect.ir.node import NodeOp
from tfg_dialect.ir.ops import FuncOp
from tfg_dialect.ir.order import reachable
from tfg_dialect.ir.regions import nested_nodes
from tfg_dialect.ir.traits import Constant
from tfg_dialect.ir.types import dtype_of, is_control, shape_of
from tfg_dialect.ir.uses import holder_in, incoming, users

__all__ = ["ways_to_cut"]


def ways_to_cut(
    function: FuncOp, obstacles: Obstacles, has_name: Callable[[str], bool], *, is_permuted: bool
) -> list[str]:
    """A line for each way that leaves something to export. `has_name` tells the nodes that a user can name.

    With `is_permuted`, images may have another layout than in the graph, so their sizes are left open.
    """
    graph = _Graph(function, has_name)
    blocked = [
        holder_in(function.block, node)
        for node in nested_nodes(function)
        if node.node_name in obstacles.nodes
    ]
    depths = graph.depths()
    early = [op for op in blocked if 2 * depths[op] <= depths[function.return_op]]
    lines, most_kept = list[str](), 0
    # A node in the second half is likelier to be postprocessing, which is better left out than fed.
    for fed, late in ((blocked, []), (early, [*{*blocked}.difference(early)])):
        feeds = graph.feeds_after(reachable(fed, graph.sources) & reachable(fed, graph.followers))
        fetches = graph.fetches_before(reachable(late, graph.followers)) if late else []
        kept = graph.count_needed(fetches if late else function.return_op.values, feeds)
        if kept > most_kept and (feeds if fed else fetches):
            typed = [f"{_name(value)}={_type(value, is_permuted)}" for value in feeds]
            flags = {"--feeds": typed, "--fetches": [*map(_name, fetches)]}
            command = " ".join(
                f"{flag} {shlex.quote(','.join(names))}" for flag, names in flags.items() if names
            )
            lines.append(f"{'to keep more of the model' if lines else 'to cut these off'}, add {command}")
            most_kept = kept
    return lines


def _name(value: OpResult) -> str:
    assert isinstance(value.op, NodeOp)
    return f"{value.op.node_name}:{value.index}"


def _type(value: SSAValue, is_permuted: bool) -> str:
    shape = shape_of(value)
    return type_text(
        (None,) * len(shape) if shape and is_permuted and len(shape) > 2 else shape, dtype_of(value)
    )


class _Graph:
    """The nodes of the function's own block. One with regions stands for all that is in them."""

    def __init__(self, function: FuncOp, has_name: Callable[[str], bool]) -> None:
        self._block, self._end, self._has_name = function.block, function.return_op, has_name

    def _operands(self, op: Operation) -> list[OpResult]:
        values = (value for value in incoming(op) if isinstance(value, OpResult) and not is_control(value))
        return [value for value in values if not value.op.has_trait(Constant)]

    def _users(self, value: SSAValue) -> list[Operation]:
        return [holder_in(self._block, user) for user in users(value)]

    def sources(self, op: Operation) -> list[Operation]:
        return [value.op for value in self._operands(op)]

    def followers(self, op: Operation) -> list[Operation]:
        following = (user for value in op.results if not is_control(value) for user in self._users(value))
        return [user for user in following if user is not self._end]

    def depths(self) -> dict[Operation, int]:
        """For each op, the length of the longest path that leads to it."""
        depths: dict[Operation, int] = {}
        for op in self._block.ops:
            depths[op] = 1 + max(map(depths.__getitem__, self.sources(op)), default=0)
        return depths

    def _can_be_cut_at(self, value: OpResult) -> bool:
        dtype, node = dtype_of(value), value.op
        is_tensor = dtype not in (None, DType.VARIANT, DType.RESOURCE) and not dtype.is_complex  # pyright: ignore
        # The results of control flow may have changed their places.
        return is_tensor and isinstance(node, NodeOp) and not node.regions and self._has_name(node.node_name)

    def feeds_after(self, removed: set[Operation]) -> list[OpResult]:
        """The first tensors after the `removed` nodes that can be fed, or none if that leaves no way to an output."""
        feeds, removed = list[OpResult](), {*removed}
        for op in self._block.ops:
            used = [v for v in op.results if op in removed and not is_control(v) and v.first_use is not None]
            for value in used:
                if self._can_be_cut_at(value):
                    feeds.append(value)
                else:
                    removed.update(self._users(value))
        if self._end in removed:
            return []
        return [value for value in feeds if not removed.issuperset(self._users(value))]

    def fetches_before(self, removed: set[Operation]) -> list[OpResult]:
        """The last tensors before the `removed` nodes that can be fetched, and the outputs that do not need those."""
        fetches, removed = dict[OpResult, None](), {*removed, self._end}
        for op in reversed([*self._block.ops]):
            for value in self._operands(op) if op in removed else ():
                if self._can_be_cut_at(value):
                    fetches[value] = None
                else:
                    removed.add(value.op)
        return [value for value in reversed(fetches) if value.op not in removed]

    def count_needed(self, results: Iterable[SSAValue], feeds: Iterable[SSAValue]) -> int:
        fed = {*feeds}
        roots: list[Operation] = [
            value.op for value in results if isinstance(value, OpResult) and value not in fed
        ]
        return len(
            reachable(roots, lambda op: [value.op for value in self._operands(op) if value not in fed])
        )
