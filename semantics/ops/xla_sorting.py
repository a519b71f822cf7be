"""XLA's sort by a comparison function."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from xdsl.ir import Attribute

from tfg_dialect.ir.tensor import Array
from tfg_dialect.semantics.errors import Unsupported
from tfg_dialect.semantics.ops.core.records import define
from tfg_dialect.semantics.ops.geometry.axes import positive_axis
from tfg_dialect.semantics.ops.kernel_support.attribute_tests import always
from tfg_dialect.semantics.ops.kernel_support.callbacks import ScalarFunction
from tfg_dialect.semantics.ops.kernel_support.operands import require_same_shape, scalar
from tfg_dialect.semantics.ops.kernel_support.values import SessionState
from tfg_dialect.semantics.ops.shape_support.common_rules import all_alike
from tfg_dialect.semantics.ops.shape_support.dims import SymbolicShape
from tfg_dialect.semantics.ops.shape_support.tensor_info import TensorInfo

__all__: list[str] = []


def _merged_order(operands: Sequence[Array], width: int, precedes: ScalarFunction) -> Array:
    """The order that merges each two sorted runs of `width` elements along the last axis.

    Every element finds its place in the other run by bisection, all of them in the same calls.
    """
    shape = operands[0].shape
    places = np.arange(shape[-1])
    is_left, pair_start = places // width % 2 == 0, places // (2 * width) * 2 * width
    other_start = np.minimum(pair_start + is_left * width, shape[-1])
    low = np.broadcast_to(other_start, shape)
    high = np.broadcast_to(np.minimum(other_start + width, shape[-1]), shape)
    while (is_open := low < high).any():
        middle = np.where(is_open, (low + high) // 2, places)
        arguments: list[Array] = []
        for x in operands:
            other = np.take_along_axis(x, middle, -1)
            arguments += np.where(is_left, other, x), np.where(is_left, x, other)
        # Asking whether the right element precedes the left one keeps equal elements in their order.
        is_other_first = precedes(*arguments)[0] == is_left
        low = np.where(is_open & is_other_first, middle + 1, low)
        high = np.where(is_open & ~is_other_first, middle, high)
    order = np.full(shape, -1)
    np.put_along_axis(order, pair_start + places % width + low - other_start, places, -1)
    if (order < 0).any():
        raise Unsupported("its function does not order these elements, so the result is not defined")
    return order


def sort(*inputs: Array, state: SessionState, comparator: Attribute) -> list[Array]:
    """A stable merge sort. The last input is the axis."""
    *operands, dimension = inputs
    require_same_shape(*operands)
    axis = positive_axis(scalar(dimension), operands[0].ndim)
    precedes, width = ScalarFunction(state, comparator, [bool]), 1
    operands = [np.moveaxis(x, axis, -1) for x in operands]
    while width < operands[0].shape[-1]:
        order = _merged_order(operands, width, precedes)
        operands, width = [np.take_along_axis(x, order, -1) for x in operands], 2 * width
    return [np.moveaxis(x, -1, axis) for x in operands]


def sort_shape(*inputs: TensorInfo) -> list[SymbolicShape]:
    return [all_alike(*inputs[:-1])] * len(inputs[:-1])


define("XlaVariadicSort", kernel=sort, exact=True, cpu_refuses=always, shape=sort_shape)
