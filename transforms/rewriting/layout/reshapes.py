"""The moves of the ops that add, drop or join axes."""

from __future__ import annotations

import math
from collections.abc import Sequence

from tfg_dialect.ir.node import NodeOp
from tfg_dialect.transforms.rewriting.layout.moves import Move
from tfg_dialect.transforms.rewriting.layout.permutations import (
    Order,
    moves_only_unit_axes,
    order_of,
    without_axes,
)
from tfg_dialect.transforms.rewriting.layout.values import Values

__all__ = ["expand_dims_move", "reshape_move", "squeeze_move"]

_MAX_RANK = 5
_MOST_COPIED_WEIGHTS = 16384
"""Larger weights are not permuted if something else needs them as they are."""


def squeeze_move(node: NodeOp, order: Order, values: Values) -> Move | None:
    shape, rank = values.shapes[node.inputs[0]], len(order)
    if shape is None or len(shape) != rank:
        return None
    if stated := node.attr("squeeze_dims"):
        if not all(-rank <= axis < rank for axis in stated):
            return None
        axes = [axis % rank for axis in stated]
        return Move(
            {0: order}, {0: without_axes(order, axes)}, {"squeeze_dims": sorted(map(order.index, axes))}
        )
    return None if None in shape else Move({0: order}, {0: without_axes(order, _unit_axes(shape))})


def expand_dims_move(node: NodeOp, order: Order, values: Values) -> Move | None:
    axes = values.axes(node.inputs[1], len(order) + 1)
    if axes is None or len(axes) != 1 or len(order) >= _MAX_RANK:
        return None
    result = _with_unit_axes(order, axes, len(order) + 1, values)
    return Move({0: order}, {0: result}, constants={1: [result.index(axes[0])]})


def reshape_move(node: NodeOp, order: Order, values: Values) -> Move | None:
    """There are three cases, in none of which the Reshape cares where the elements are.

    1. It only adds and drops axes of size 1.
    2. The order only moves axes of size 1.
    3. It flattens each example for products with constant weights.
    """
    before, after = values.shapes[node.inputs[0]], values.shapes[node.outputs[0]]
    if before is None or (order and len(before) != len(order)):
        return None
    is_free = moves_only_unit_axes(order, before)
    if after is not None and len(after) <= _MAX_RANK and _differ_in_unit_axes(before, after):
        others = without_axes(order, _unit_axes(before))
        result = _with_unit_axes(others, _unit_axes(after), len(after), values)
        if result and values.shapes[node.inputs[1]] == (len(after),):
            return Move({0: order}, {0: result}, per_axis={1: result})
    if is_free:
        return Move({0: order}, {})
    if order[0] == 0 and None not in before[1:]:
        products = _products_after(node, math.prod(size or 0 for size in before[1:]), values)
        return Move({0: order}, {}, products=products) if products else None
    return None


def _unit_axes(shape: Sequence[int | None]) -> list[int]:
    return [axis for axis, size in enumerate(shape) if size == 1]


def _differ_in_unit_axes(before: Sequence[int | None], after: Sequence[int | None]) -> bool:
    """One unknown size is the same on both sides, since the number of elements is."""
    sizes, others = ([size for size in shape if size != 1] for shape in (before, after))
    return sizes == others and sizes.count(None) <= 1 and 0 not in sizes


def _with_unit_axes(order: Order, units: Sequence[int], rank: int, values: Values) -> Order:
    """An order of `rank` axes that is `order` without the `units`. The target's is best, since ops ask for it."""
    if without_axes(target := values.target(rank), units) == order:
        return target
    others = [axis for axis in range(rank) if axis not in units]
    moved = iter([others[axis] for axis in order] or others)
    return order_of(axis if axis in units else next(moved) for axis in range(rank))


def _products_after(node: NodeOp, features: int, values: Values) -> list[NodeOp]:
    """All users of the node, if each multiplies rows of so many `features` with weights that may be permuted."""
    products = list[NodeOp]()
    if not features or values.body.is_pinned(node):
        return []
    for use in node.outputs[0].uses:
        user = use.operation
        if not isinstance(user, NodeOp) or user.op_type not in ("MatMul", "_FusedMatMul") or use.index != 0:
            return []
        if user.parent is not node.parent or user.attr("transpose_a") or not values.may_edit(user):
            return []
        source = user.inputs[1]
        weights = values.constant(source)
        if weights is None or len(weights.shape) != 2 or weights.shape[user.attr("transpose_b")] != features:
            return []
        copies = [origin.outputs[0] for origin in values.origins(source)]
        is_shared = any(copy.has_more_than_one_use() or values.body.is_fetched(copy) for copy in copies)
        if is_shared and weights.size > _MOST_COPIED_WEIGHTS:
            return []
        products.append(user)
    return products
