"""The moves of the ops that have a `data_format`."""

from __future__ import annotations

from tfg_dialect.ir.node import NodeOp
from tfg_dialect.ir.traits import AddsBias, HasDataFormat
from tfg_dialect.transforms.rewriting.layout.moves import Move
from tfg_dialect.transforms.rewriting.layout.permutations import Order, permuted
from tfg_dialect.transforms.rewriting.layout.values import Values

__all__ = ["bias_move", "required_move"]

_CHANNELS_FIRST = {"NHWC": "NCHW", "NDHWC": "NCDHW"}
_CHANNELS_LAST = {first: last for last, first in _CHANNELS_FIRST.items()}
_ENTRIES_PER_AXIS = {"strides": 1, "ksize": 1, "dilations": 1, "explicit_paddings": 2}
_RESERVE_SPACE = 5
"""This output of a batch norm is for its gradient, which must then have the same format."""


def required_move(node: NodeOp, values: Values) -> Move | None:
    """The move to the target layout, for a node that states the other one."""
    if node.has_trait(AddsBias):
        # Every runtime takes a bias along the last axis, so no Transposes are spent on leaving that form.
        rank = None if values.channels_first or not node.inputs else values.rank(node.inputs[0])
        return bias_move(node, values.target(rank), values) if rank and rank > 2 else None
    if not node.has_trait(HasDataFormat) or (trait := node.get_trait(HasDataFormat)) is None:
        return None
    new_format = (_CHANNELS_FIRST if values.channels_first else _CHANNELS_LAST).get(node.attr("data_format"))
    if new_format is None or not values.may_edit(node):
        return None
    if any(output.first_use for output in node.outputs[_RESERVE_SPACE:]):
        return None
    if values.channels_first and _pools_channels(node, trait, values):
        return None
    order = values.target(len(new_format))
    move = Move({trait.image: order}, {0: order}, {"data_format": new_format})
    fits = (
        values.rank(node.inputs[trait.image]) in (None, len(order))
        and _permute_attributes(node, order, move)
        and _permute_other_inputs(node, trait, order, move, values)
    )
    return move if fits else None


def _pools_channels(node: NodeOp, trait: HasDataFormat, values: Values) -> bool:
    """Whether it may. TensorFlow does that only with the channels last."""
    slots = node.layout.inputs or ()
    windows = [values.integers(node.inputs[i]) for i in trait.per_axis if slots[i].name == "ksize"]
    return any(not window or window[-1] != 1 for window in windows or [node.attr("ksize", (1,))])


def _permute_attributes(node: NodeOp, order: Order, move: Move) -> bool:
    for name, width in _ENTRIES_PER_AXIS.items():
        entries = node.attr(name) if name in node.attributes else ()
        if not entries:
            continue
        if len(entries) != width * len(order):
            return False
        rows = [entries[start : start + width] for start in range(0, len(entries), width)]
        move.attributes[name] = [entry for row in permuted(rows, order) for entry in row]
    return True


def _permute_other_inputs(
    node: NodeOp, trait: HasDataFormat, order: Order, move: Move, values: Values
) -> bool:
    for index in trait.per_axis:
        shape = values.shapes[node.inputs[index]]
        if shape == (len(order),):
            move.per_axis[index] = order
        elif shape != (2,):  # A transposed convolution may be given only the height and the width.
            return False
    for index in range(len(node.inputs))[trait.extras :] if trait.extras else ():
        rank = values.rank(node.inputs[index])
        if rank == len(order):
            move.inputs[index] = order
        elif rank != 1:
            return False
    return True


def bias_move(node: NodeOp, order: Order, values: Values) -> Move | None:
    """The channels must keep their place, or end up where the target has them."""
    if values.rank(node.inputs[0]) != len(order) or not values.may_edit(node):
        return None
    last = len(order) - 1
    channels = 1 if node.attr("data_format") == "NCHW" else last
    if order[channels] == channels:
        return Move({0: order}, {0: order})
    if order[1 if values.channels_first else last] != channels:
        return None
    return Move({0: order}, {0: order}, {"data_format": "NCHW" if values.channels_first else "NHWC"})
