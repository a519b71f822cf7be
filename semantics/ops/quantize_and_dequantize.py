"""Floats that are rounded to levels symmetric around zero, as TensorRT and similar runtimes will round them."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple, TypeVar

import numpy as np
from xdsl.ir import SSAValue

from tfg_dialect.ir.node import NodeOp
from tfg_dialect.ir.tensor import Array
from tfg_dialect.semantics.errors import require
from tfg_dialect.semantics.ops.core.builders import Backward, Gradients
from tfg_dialect.semantics.ops.core.records import define
from tfg_dialect.semantics.ops.fake_quantization import gradients_shape
from tfg_dialect.semantics.ops.kernel_support.float_mode import arithmetic
from tfg_dialect.semantics.ops.kernel_support.operands import require_same_shape, scalar
from tfg_dialect.semantics.ops.kernel_support.quantized_ranges import along_axis
from tfg_dialect.semantics.ops.kernel_support.type_sets import WIDE_FLOATS
from tfg_dialect.semantics.ops.shape_support.common_rules import like_first_input

__all__ = ["SymmetricGrid", "code_limits", "other_versions", "round_trip", "symmetric_grid"]

_T = TypeVar("_T")


class SymmetricGrid(NamedTuple):
    low: Array
    high: Array
    step: Array
    inverse_step: Array


def code_limits(num_bits: int, signed_input: bool, narrow_range: bool) -> tuple[int, int]:
    require(0 < num_bits < 63 - signed_input, f"cannot quantize to {num_bits} bits")
    count = 2 ** (num_bits - signed_input)
    return narrow_range - count if signed_input else 0, count - 1


def symmetric_grid(
    low: Array, high: Array, first_code: int, last_code: int, dtype: np.dtype[Any]
) -> SymmetricGrid:
    """The levels are symmetric around zero, and as fine as they can be while they cover the range."""
    first, last, unbounded = dtype.type(first_code), dtype.type(last_code), np.finfo(dtype).max
    from_low = np.where(first * low > 0, first / low, unbounded)
    from_high = np.where(last * high > 0, last / high, unbounded)
    is_low_tight = from_low < from_high
    step = np.where(is_low_tight, low / first, high / last)
    ends = np.where(is_low_tight, low, first * step), np.where(is_low_tight, last * step, high)
    return SymmetricGrid(*ends, step, np.where(is_low_tight, from_low, from_high))


@arithmetic
def round_trip(
    x: Array,
    least: Array,
    most: Array,
    *,
    signed_input: bool,
    num_bits: int,
    range_given: bool,
    round_mode: str = "HALF_TO_EVEN",
    narrow_range: bool = False,
    axis: int = -1,
) -> Array:
    require(-1 <= axis < x.ndim, f"shape {x.shape} has no axis {axis}")
    if range_given:
        low, high = along_axis(least, x, axis), along_axis(most, x, axis)
        require((low <= high).all(), "the minimum of the range is greater than its maximum")
    else:
        others = tuple(i for i in range(x.ndim) if i != axis)
        low, high = (
            x.min(others, keepdims=True, initial=np.inf),
            x.max(others, keepdims=True, initial=-np.inf),
        )
    grid = symmetric_grid(low, high, *code_limits(num_bits, signed_input, narrow_range), x.dtype)
    if range_given:
        x = np.maximum(np.minimum(x, grid.high), grid.low)
    levels = x * grid.inverse_step
    return (np.floor(levels + 0.5) if round_mode == "HALF_UP" else np.rint(levels)) * grid.step


def other_versions(
    round_trip: Callable[..., _T], constant: Callable[[float, Any], _T], integer: Callable[[_T], int]
) -> tuple[Callable[..., _T], Callable[..., _T]]:
    """Versions 1 and 3 of the op, from the `round_trip` of version 2, for the kernel or for an export.

    `constant` makes a scalar of a given element type, and `integer` reads one.
    """

    def with_fixed_range(
        x: Any, *, signed_input: bool, num_bits: int, range_given: bool, input_min: float, input_max: float
    ) -> _T:
        ends = constant(input_min, x.dtype), constant(input_max, x.dtype)
        return round_trip(x, *ends, signed_input=signed_input, num_bits=num_bits, range_given=range_given)

    def with_bits_as_input(
        x: _T,
        low: _T,
        high: _T,
        bits: _T,
        *,
        signed_input: bool,
        range_given: bool,
        narrow_range: bool,
        axis: int,
    ) -> _T:
        return round_trip(
            x,
            low,
            high,
            signed_input=signed_input,
            num_bits=integer(bits),
            range_given=range_given,
            narrow_range=narrow_range,
            axis=axis,
        )

    # The exports tell their own rules from a plugin's by the module.
    with_fixed_range.__module__ = with_bits_as_input.__module__ = round_trip.__module__
    return with_fixed_range, with_bits_as_input


round_trip_v1, round_trip_v3 = other_versions(round_trip, np.array, scalar)


def _has_range_for_each_slice(attrs: Mapping[str, Any]) -> bool:
    """TensorFlow 2.22 asks for a vector and for a scalar at once, though it documents this use."""
    return attrs.get("range_given") is True and isinstance(axis := attrs.get("axis"), int) and axis != -1


def clipped_gradient(g: Backward, node: NodeOp, dy: SSAValue) -> Gradients:
    return g.node("QuantizeAndDequantizeV4Grad", dy, *node.inputs, axis=node.attr("axis")).outputs


def straight_through(g: Backward, node: NodeOp, dy: SSAValue) -> Gradients:
    return [dy, *[None] * (len(node.inputs) - 1)]


define(
    "QuantizeAndDequantizeV2",
    kernel=round_trip,
    cpu_refuses=_has_range_for_each_slice,
    types=WIDE_FLOATS,
    shape=like_first_input,
    gradient=straight_through,
)
define(
    "QuantizeAndDequantizeV3",
    kernel=round_trip_v3,
    types=WIDE_FLOATS,
    shape=like_first_input,
    gradient=straight_through,
)
define("QuantizeAndDequantize", kernel=round_trip_v1, types=WIDE_FLOATS, shape=like_first_input)
define(
    "QuantizeAndDequantizeV4",
    kernel=round_trip,
    cpu_refuses=_has_range_for_each_slice,
    types=WIDE_FLOATS,
    shape=like_first_input,
    gradient=clipped_gradient,
)


@arithmetic
def round_trip_gradients(dy: Array, x: Array, least: Array, most: Array, *, axis: int) -> tuple[Array, ...]:
    require_same_shape(dy, x)
    is_inside = (x >= along_axis(least, x, axis)) & (x <= along_axis(most, x, axis))
    return dy * is_inside, np.zeros_like(least), np.zeros_like(most)


define("QuantizeAndDequantizeV4Grad", kernel=round_trip_gradients, types=WIDE_FLOATS, shape=gradients_shape)
