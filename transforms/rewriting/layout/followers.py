"""The moves of the ops that can follow their inputs into any layout."""

from __future__ import annotations

from collections.abc import Callable
from typing import TypeAlias

from tfg_dialect.ir.node import NodeOp
from tfg_dialect.ir.traits import (
    AddsBias,
    Elementwise,
    FillsLike,
    Forwards,
    KeepsPositions,
    Reduces,
    TakesEntryPerAxis,
    WorksAlongAxes,
)
from tfg_dialect.ir.types import dtype_of
from tfg_dialect.transforms.rewriting.layout import reshapes, slices
from tfg_dialect.transforms.rewriting.layout.data_formats import bias_move
from tfg_dialect.transforms.rewriting.layout.moves import Move
from tfg_dialect.transforms.rewriting.layout.permutations import Order, without_axes
from tfg_dialect.transforms.rewriting.layout.values import Values

__all__ = ["following_move"]

_Rule: TypeAlias = Callable[[NodeOp, Order, Values], Move | None]


def following_move(node: NodeOp, order: Order, values: Values) -> Move | None:
    """The move with which the node takes its main inputs in `order`, if it has one."""
    rule = _BY_OP.get(node.op_type) or next((r for trait, r in _BY_TRAIT if node.has_trait(trait)), None)
    if rule is None or not node.inputs or not values.may_edit(node):
        return None
    if not order and rule is not reshapes.reshape_move:
        return None
    if (move := rule(node, order, values)) is None:
        return None
    tensors = [(node.inputs[i], o) for i, o in move.inputs.items()]
    tensors += [(node.outputs[i], o) for i, o in move.outputs.items()]
    for value, its_order in tensors:
        dtype = dtype_of(value)
        if dtype is None or not dtype.is_numeric or (its_order and values.rank(value) != len(its_order)):
            return None
    return move


def _elementwise(node: NodeOp, order: Order, values: Values) -> Move | None:
    if len(node.outputs) != 1:
        return None
    move = Move({}, {0: order})
    for index, value in enumerate(node.inputs):
        shape = values.shapes[value]
        if shape is None or len(shape) > len(order):
            return None
        missing = range(len(order) - len(shape))
        if missing and all(size == 1 for size in shape):
            continue
        move.inputs[index] = without_axes(order, missing)
        # Broadcasting supplies the leading axes by itself.
        first = min(place for place, axis in enumerate(order) if axis not in missing)
        if units := tuple(place for place, axis in enumerate(order[first:]) if axis in missing):
            move.unit_axes[index] = units
    return move


def _entry_per_axis(node: NodeOp, order: Order, values: Values) -> Move | None:
    trait = node.get_trait(TakesEntryPerAxis)
    assert trait is not None
    shapes = [values.shapes[node.inputs[index]] for index in trait.inputs]
    if not all(shape and shape[0] == len(order) for shape in shapes):
        return None
    return Move({0: order}, {0: order}, per_axis=dict.fromkeys(trait.inputs, order))


def _along_axes(node: NodeOp, order: Order, values: Values) -> Move | None:
    trait = node.get_trait(WorksAlongAxes)
    assert trait is not None
    position = trait.axes % len(node.inputs)
    if (axes := values.axes(node.inputs[position], len(order))) is None:
        return None
    data = [i for i in range(len(node.inputs)) if i != position] if trait.data is None else [trait.data]
    outputs = dict.fromkeys(range(len(node.outputs)), order)
    return Move(dict.fromkeys(data, order), outputs, constants={position: [*map(order.index, axes)]})


def _reduction(node: NodeOp, order: Order, values: Values) -> Move | None:
    if (axes := values.axes(node.inputs[1], len(order))) is None:
        return None
    result = order if node.attr("keep_dims") else without_axes(order, axes)
    return Move({0: order}, {0: result}, constants={1: sorted(map(order.index, axes))})


def _shape(node: NodeOp, order: Order, values: Values) -> Move | None:
    """A Gather puts the sizes back in their order, so the node's name and token would mean something else."""
    return None if values.body.is_pinned(node) else Move({0: order}, {}, sizes=order)


def _count(node: NodeOp, order: Order, values: Values) -> Move:
    return Move({0: order}, {})


_BY_TRAIT: list[tuple[type, _Rule]] = [
    (Elementwise, _elementwise),
    (AddsBias, bias_move),
    (KeepsPositions, _elementwise),
    (FillsLike, _elementwise),
    (Forwards, _elementwise),
    (TakesEntryPerAxis, _entry_per_axis),
    (WorksAlongAxes, _along_axes),
    (Reduces, _reduction),
]
_BY_OP: dict[str, _Rule] = {
    "BatchToSpaceND": slices.blocks_move,
    "ExpandDims": reshapes.expand_dims_move,
    "Rank": _count,
    "Reshape": reshapes.reshape_move,
    "Shape": _shape,
    "Size": _count,
    "SpaceToBatchND": slices.blocks_move,
    "Squeeze": reshapes.squeeze_move,
    "StridedSlice": slices.strided_slice_move,
}
