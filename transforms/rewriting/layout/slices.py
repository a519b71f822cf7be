"""The moves of StridedSlice, SpaceToBatchND and BatchToSpaceND, whose inputs may leave axes out."""

from __future__ import annotations

from tfg_dialect.ir.node import NodeOp
from tfg_dialect.transforms.rewriting.layout.moves import Move
from tfg_dialect.transforms.rewriting.layout.permutations import Order, permuted, without_axes
from tfg_dialect.transforms.rewriting.layout.values import Values

__all__ = ["blocks_move", "strided_slice_move"]

_WHOLE_AXIS_BITS = {"begin_mask": 1, "end_mask": 1, "shrink_axis_mask": 0}
_WHOLE_AXIS_ENTRIES = {1: 0, 2: 0, 3: 1}
"""The begin, the end and the stride, by the positions of those inputs."""


def strided_slice_move(node: NodeOp, order: Order, values: Values) -> Move | None:
    shapes = {values.shapes[value] for value in node.inputs[1:]}
    shape = shapes.pop()
    if shapes or shape is None or len(shape) != 1 or shape[0] is None or node.attr("new_axis_mask"):
        return None
    if (entries := _entry_of_each_axis(shape[0], node.attr("ellipsis_mask"), len(order))) is None:
        return None
    dropped = [
        axis for axis, i in enumerate(entries) if i is not None and node.attr("shrink_axis_mask") >> i & 1
    ]
    move = Move({0: order}, {0: without_axes(order, dropped)}, {"ellipsis_mask": 0})
    for name, whole in _WHOLE_AXIS_BITS.items():
        bits = [whole if i is None else node.attr(name) >> i & 1 for i in permuted(entries, order)]
        move.attributes[name] = sum(bit << axis for axis, bit in enumerate(bits))
    for index, whole in _WHOLE_AXIS_ENTRIES.items():
        if None not in entries and shape[0] == len(order):
            move.per_axis[index] = order
        elif (numbers := values.integers(node.inputs[index])) is not None:
            move.constants[index] = [whole if i is None else numbers[i] for i in permuted(entries, order)]
        else:
            return None
    return move


def _entry_of_each_axis(count: int, ellipsis_mask: int, rank: int) -> list[int | None] | None:
    """Which of the `count` entries slices it. An axis that is taken whole has None."""
    ellipses = [i for i in range(count) if ellipsis_mask >> i & 1]
    if len(ellipses) > 1 or count - len(ellipses) > rank:
        return None
    gap = ellipses[0] if ellipses else count
    return [*range(gap), *[None] * (rank - count + len(ellipses)), *range(gap + 1, count)]


def blocks_move(node: NodeOp, order: Order, values: Values) -> Move | None:
    """The channels get a block of size 1, which lets them stand ahead of the axes that are split."""
    block, margins = (values.integers(value) for value in node.inputs[1:])
    if block is None or margins is None or order[0] != 0:
        return None
    if not 0 < len(block) < len(order) or len(margins) != 2 * len(block):
        return None
    whole = (1, 0, 0)
    rows = [whole, *zip(block, margins[::2], margins[1::2], strict=True)]
    rows += [whole] * (len(order) - len(rows))
    split = [axis for axis in order if rows[axis][0] != 1]
    if split != sorted(split):  # The batch would be in another order.
        return None
    rows = list(permuted(rows, order)[1:])
    while len(rows) > 1 and rows[-1] == whole:
        rows.pop()
    return Move({0: order}, {0: order}, constants={1: [r[0] for r in rows], 2: [r[1:] for r in rows]})
