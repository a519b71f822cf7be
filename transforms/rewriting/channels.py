"""Which weights of a convolution or a product each element of its result comes from."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping
from itertools import takewhile
from typing import NamedTuple, cast

import numpy as np
from xdsl.ir import SSAValue

from tfg_dialect.ir.node import NodeOp
from tfg_dialect.ir.tensor import Array
from tfg_dialect.ir.traits import AppliesWeights, HasDataFormat
from tfg_dialect.semantics.ops.shape_support.dims import Dim, SymbolicShape

__all__ = ["Channels", "channels_after", "channels_of"]

_ShapeOf = Callable[[SSAValue], SymbolicShape]


class Channels(NamedTuple):
    """The axes of a result along which each position has a slice of the weights to itself.

    Args:
        weight_axes: For each such axis, counted from the end, the axes of the weights that it runs through.
        weight_shape: The shape of the weights, with an axis split where the result splits it.
        rank: The result has at least so many axes.
        is_rank_exact: Whether it has no more.
    """

    weight_axes: Mapping[int, tuple[int, ...]]
    weight_shape: tuple[int, ...]
    rank: int
    is_rank_exact: bool = True

    def size(self, axis: int) -> int:
        return math.prod(self.weight_shape[own] for own in self.weight_axes[axis])

    def with_exact_rank(self, shape: SymbolicShape) -> Channels:
        return self if shape is None else self._replace(rank=len(shape), is_rank_exact=True)

    def fits(self, constant: Array) -> bool:
        """Whether it varies only along these axes, and broadcasts to the result without enlarging it."""
        return constant.ndim <= self.rank and all(
            size == 1 or (axis in self.weight_axes and size == self.size(axis))
            for axis, size in enumerate(constant.shape, -constant.ndim)
        )

    def along_weights(self, constant: Array) -> Array:
        """A constant that `fits`, arranged so that it broadcasts against the weights."""
        varying = [axis for axis in range(-constant.ndim, 0) if constant.shape[axis] != 1]
        covered = {own for axis in varying for own in self.weight_axes[axis]}
        order = sorted(range(len(varying)), key=lambda index: self.weight_axes[varying[index]])
        shape = [size if own in covered else 1 for own, size in enumerate(self.weight_shape)]
        return np.squeeze(constant).transpose(order).reshape(shape)

    def before_views(self, constant: Array, source: Channels) -> Array:
        """A constant that `fits`, for the result that this one is a view of. That has one axis of channels."""
        ((axis, unsplit),) = source.weight_axes.items()
        covered = range(unsplit[0], unsplit[-1] + 1 + len(self.weight_shape) - len(source.weight_shape))
        shape = [size if own in covered else 1 for own, size in enumerate(self.weight_shape)]
        return np.broadcast_to(self.along_weights(constant), shape).reshape(-1, *[1] * (-1 - axis))

    def moved(self, rank: int, places: Mapping[int, int]) -> Channels:
        """After an op that gives a result of this `rank`, and moves some axes whole to other `places`."""
        axes = {places[axis]: own for axis, own in self.weight_axes.items() if axis in places}
        return Channels(axes, self.weight_shape, rank)


def channels_of(node: NodeOp, position: int, shape: tuple[int, ...], shape_of: _ShapeOf) -> Channels | None:
    """For a node with `AppliesWeights` whose input at `position` has weights of this `shape`."""
    if (applies := node.get_trait(AppliesWeights)) is None:
        return None
    if applies.channel_axes:
        return _of_convolution(node, applies, shape, shape_of) if position == 1 else None
    if not applies.transposed_by:
        return _of_equation(node.attr("equation"), position, shape)
    if position != 1 or len(shape) < 2:
        return None
    columns = len(shape) - (2 if node.attr(applies.transposed_by) else 1)
    return Channels({-1: (columns,)}, shape, len(shape), is_rank_exact=False)


def channels_after(
    view: NodeOp, channels: Channels, shape_of: _ShapeOf, constant_of: Callable[[SSAValue], Array | None]
) -> Channels | None:
    """For a Reshape, a Squeeze, a BatchToSpaceND or a Transpose of a result that has these `channels`."""
    if view.op_type == "Reshape":
        shape = shape_of(view.results[0])
        return None if shape is None else _reshaped(channels, shape)
    if not channels.is_rank_exact:
        channels = channels.with_exact_rank(shape_of(view.inputs[0]))
    if not channels.is_rank_exact:
        return None
    axes = range(-channels.rank, 0)
    if view.op_type == "Squeeze":
        dropped = view.attr("squeeze_dims")
        sources = [axis for axis in axes if axis not in dropped and axis + len(axes) not in dropped]
        return channels.moved(len(sources), _places(sources)) if dropped else None
    if (operand := constant_of(view.inputs[1])) is None or operand.ndim != 1:
        return None
    if view.op_type == "BatchToSpaceND":
        return channels.moved(len(axes), {axis: axis for axis in axes[1 + len(operand) :]})
    sources = [axis - len(axes) for axis in operand.tolist()]
    return channels.moved(len(axes), _places(sources)) if sorted(sources) == [*axes] else None


def _reshaped(channels: Channels, shape: tuple[Dim, ...]) -> Channels:
    """The last axis may stay, or be split into the last few, as Keras does for the heads of attention."""
    if own := channels.weight_axes.get(-1):
        sizes: tuple[int, ...] = ()
        for size in takewhile(lambda size: isinstance(size, int), reversed(shape)):
            sizes = (cast(int, size), *sizes)
            if math.prod(sizes) == channels.size(-1):
                before, after = channels.weight_shape[: own[0]], channels.weight_shape[own[-1] + 1 :]
                axes = {index - len(sizes): (own[0] + index,) for index in range(len(sizes))}
                return Channels(axes, (*before, *sizes, *after), len(shape))
    return channels.moved(len(shape), {})


def _places(sources: list[int]) -> dict[int, int]:
    return {source: place for place, source in enumerate(sources, -len(sources))}


def _of_convolution(
    node: NodeOp, applies: AppliesWeights, shape: tuple[int, ...], shape_of: _ShapeOf
) -> Channels | None:
    data_format, rank = node.attr("data_format"), len(shape)
    if data_format not in ("NHWC", "NCHW", "NDHWC", "NCDHW") or len(data_format) != rank:
        return None
    axis = data_format.index("C") - rank
    found = Channels({axis: tuple(own % rank for own in applies.channel_axes)}, shape, rank)
    if (layout := node.get_trait(HasDataFormat)) is not None and layout.per_axis:
        # A transposed convolution is told its channels. If it has groups, they share the slices.
        result = shape_of(node.results[0])
        return found if result is not None and result[axis:][:1] == (found.size(axis),) else None
    return found


def _of_equation(equation: str, position: int, shape: tuple[int, ...]) -> Channels | None:
    operands, _, result = equation.partition("->")
    terms = operands.split(",")
    if len(terms) != 2 or len(labels := terms[position]) != len(shape) or not labels.isalpha():
        return None
    named, last = result.replace("...", ""), result.rpartition("...")[2]
    if len(set(labels)) != len(labels) or len(set(named)) != len(named):
        return None
    axes = {axis: (labels.index(c),) for axis, c in enumerate(last, -len(last)) if c in labels}
    return Channels(axes, shape, len(named), is_rank_exact=named == result)
