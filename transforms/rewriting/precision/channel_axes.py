"""Which values are the weights of a layer, and which of their axes tell its output channels apart."""

from __future__ import annotations

import math
from collections import defaultdict, deque
from collections.abc import Iterator, Sequence
from contextlib import suppress

from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import SSAValue

from tfg_dialect.errors import TfgError
from tfg_dialect.ir.module import concrete_bodies
from tfg_dialect.ir.node import NodeOp
from tfg_dialect.ir.regions import nested_nodes
from tfg_dialect.ir.traits import AppliesWeights, Elementwise, MovesData, SimulatesQuantization, TakesWeights
from tfg_dialect.ir.uses import producer
from tfg_dialect.ir.verifier.malformed import is_malformed
from tfg_dialect.semantics.analysis.routes import routes_of
from tfg_dialect.semantics.analysis.shapes import ShapeAnalysis
from tfg_dialect.semantics.ops.geometry.einsum import einsum_labels

__all__ = ["Axes", "channel_axes"]

Axes = tuple[int, ...]
"""Counted from the end, so that they mean something where the rank is not known."""
_Found = Iterator[tuple[SSAValue, Axes]]


def channel_axes(module: ModuleOp, shapes: ShapeAnalysis) -> dict[SSAValue, Axes]:
    """Goes back from each layer through calls, loops, reshapes and the like. The nearest layer decides."""
    sources = defaultdict[SSAValue, list[SSAValue]](list)
    pending = deque[tuple[SSAValue, Axes]]()
    for body in concrete_bodies(module):
        for node in nested_nodes(body):
            if (routes := routes_of(node, module)) is not None:
                for source, target in routes.copies:
                    sources[target].append(source)
            elif not is_malformed(node):
                pending += _weights_of(node, shapes)
    found: dict[SSAValue, Axes] = {}
    while pending:
        value, axes = pending.popleft()
        if value not in found:
            found[value] = axes
            pending += ((source, axes) for source in sources.get(value, ()))
            pending += _computed_from(value, axes, shapes)
    return found


def _weights_of(node: NodeOp, shapes: ShapeAnalysis) -> _Found:
    if (taken := node.get_trait(TakesWeights)) is not None:
        yield from ((node.inputs[position], taken.channel_axes) for position in taken.inputs)
    elif (applied := node.get_trait(AppliesWeights)) is not None:
        if applied.channel_axes:
            yield node.inputs[1], applied.channel_axes
        elif applied.transposed_by:
            yield node.inputs[1], (-2 if node.attr(applied.transposed_by) else -1,)
            is_first_transposed = node.attr("transpose_a") or node.attr("adj_x")
            yield node.inputs[0], (-1 if is_first_transposed else -2,)
        else:
            yield from _einsum_weights(node, shapes)
    elif node.op_type in ("Gather", "GatherV2"):
        table, _, *given_axis = node.inputs
        rank, axis = shapes.info(table).rank or 0, shapes.info(given_axis[0]).integer if given_axis else 0
        if rank > 1 and axis is not None:
            yield table, (axis % rank - rank,)


def _einsum_weights(node: NodeOp, shapes: ShapeAnalysis) -> _Found:
    """The channels are the axes of an operand that the result has too."""
    equation = node.attr("equation")
    terms = equation.partition("->")[0].split(",")
    if len(terms) != len(node.inputs) or len(terms) != 2:
        return
    pairs = zip(node.inputs, terms, strict=True)
    ranks = [shapes.info(value).rank or len(term.replace("...", "")) for value, term in pairs]
    with suppress(TfgError):
        operands, result, _ = einsum_labels(equation, ranks)
        for value, labels in zip(node.inputs, operands, strict=True):
            yield value, tuple(axis - len(labels) for axis, label in enumerate(labels) if label in result)


def _computed_from(value: SSAValue, axes: Axes, shapes: ShapeAnalysis) -> _Found:
    node, shape = producer(value), _sizes(value, shapes)
    if node is None or shape is None or is_malformed(node) or min(axes, default=0) < -len(shape):
        return
    if node.has_trait(Elementwise) or node.has_trait(SimulatesQuantization):
        # What is added to an activation is no weight, so any other operand must be smaller, as a scale is.
        whole = [source for source in node.inputs if _sizes(source, shapes) == shape]
        yield from ((source, axes) for source in whole if len(whole) == 1)
    elif node.op_type == "Transpose":
        if order := shapes.info(node.inputs[1]).integers:
            yield node.inputs[0], tuple(order[axis] % len(shape) - len(shape) for axis in axes)
    elif node.op_type in ("Reshape", "ExpandDims", "Squeeze"):
        if (before := _sizes(node.inputs[0], shapes)) is not None:
            yield node.inputs[0], _before_reshape(axes, shape, before)
    elif node.has_trait(MovesData):  # A part of a kernel, or several that are joined.
        yield from ((source, axes) for source in node.inputs if shapes.info(source).rank == len(shape))


def _sizes(value: SSAValue, shapes: ShapeAnalysis) -> tuple[int, ...] | None:
    shape = shapes.info(value).static_shape
    sizes = tuple(size for size in shape or () if size is not None)
    return sizes if sizes == shape else None


def _before_reshape(axes: Axes, after: Sequence[int], before: Sequence[int]) -> Axes:
    """The axes of `before` whose strides overlap with those of the `axes` of `after`."""

    def span(sizes: Sequence[int], axis: int) -> tuple[int, int]:
        return math.prod(sizes[axis:][1:]), math.prod(sizes[axis:])

    def overlaps(axis: int) -> bool:
        low, high = span(before, axis)
        return any(max(low, start) < min(high, end) for start, end in (span(after, other) for other in axes))

    return tuple(filter(overlaps, range(-len(before), 0)))
