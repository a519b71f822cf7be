"""XLA's ops that combine elements with a scalar function. XLA does not specify the order, so they are not folded."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence

import numpy as np
from xdsl.ir import Attribute

from tfg_dialect.ir.tensor import Array
from tfg_dialect.proto.schemas import Proto
from tfg_dialect.semantics.errors import Unsupported, require
from tfg_dialect.semantics.ops.core.records import define
from tfg_dialect.semantics.ops.geometry.axes import distinct_axes
from tfg_dialect.semantics.ops.kernel_support.attribute_tests import always
from tfg_dialect.semantics.ops.kernel_support.callbacks import ScalarFunction
from tfg_dialect.semantics.ops.kernel_support.limits import limit_elements
from tfg_dialect.semantics.ops.kernel_support.operands import require_same_shape, vector
from tfg_dialect.semantics.ops.kernel_support.repeats import in_rounds
from tfg_dialect.semantics.ops.kernel_support.values import SessionState
from tfg_dialect.semantics.ops.shape_support.common_rules import all_alike, like_first_input
from tfg_dialect.semantics.ops.shape_support.dims import PartialShape, SymbolicShape, unknown_dims
from tfg_dialect.semantics.ops.shape_support.tensor_info import TensorInfo
from tfg_dialect.semantics.ops.xla import pad_and_dilate, parse_numbers

__all__: list[str] = []


def _axes(axes: Sequence[int], rank: int) -> tuple[int, ...]:
    require(min(axes, default=0) >= 0, "an axis is negative")
    return distinct_axes(axes, rank)


def _require_initial_value(x: Array, initial: Array) -> None:
    require(
        initial.ndim == 0 and initial.dtype == x.dtype, f"the initial value must be a scalar of {x.dtype}"
    )


def reduce(
    *inputs: Array, state: SessionState, dimensions_to_reduce: Sequence[int], reducer: Attribute
) -> list[Array]:
    """The inputs are the operands, and then their initial values."""
    operands, initials = inputs[: len(inputs) // 2], inputs[len(inputs) // 2 :]
    require_same_shape(*operands)
    for x, initial in zip(operands, initials, strict=True):
        _require_initial_value(x, initial)
    combine = ScalarFunction(state, reducer, [x.dtype for x in operands])
    shape = operands[0].shape
    axes = sorted(_axes(dimensions_to_reduce, len(shape)))
    kept = tuple(size for axis, size in enumerate(shape) if axis not in axes)
    count = math.prod(shape[axis] for axis in axes)
    rows = [
        np.concatenate(
            [
                np.broadcast_to(initial, (1, *kept)),
                np.moveaxis(x, axes, range(len(axes))).reshape(count, *kept),
            ]
        )
        for x, initial in zip(operands, initials, strict=True)
    ]
    # Combining neighbours halves the rows in each call, and keeps their order.
    while paired := len(rows[0]) // 2 * 2:
        halves = combine(*(x[:paired:2] for x in rows), *(x[1:paired:2] for x in rows))
        rows = [np.concatenate([half, x[paired:]]) for half, x in zip(halves, rows, strict=True)]
    return [x[0, ...] for x in rows]


def reduce_shape(*inputs: TensorInfo, dimensions_to_reduce: Sequence[int]) -> list[SymbolicShape]:
    operands = inputs[: len(inputs) // 2]
    if (shape := all_alike(*operands)) is not None:
        axes = _axes(dimensions_to_reduce, len(shape))
        shape = tuple(size for axis, size in enumerate(shape) if axis not in axes)
    return [shape] * len(operands)


define(
    "XlaReduce",
    "XlaVariadicReduce",
    "XlaVariadicReduceV2",
    kernel=reduce,
    cpu_refuses=always,
    shape=reduce_shape,
)


class _Windows:
    """The windows over an array that is padded with `fill`, also between its elements if it is `spread`."""

    def __init__(
        self,
        x: Array,
        fill: Array,
        window: Array,
        strides: Array,
        spread: Array,
        dilations: Array,
        padding: Array,
    ) -> None:
        settings = [*map(vector, (window, strides, spread, dilations))]
        require(
            all(len(values) == x.ndim and min(values, default=1) > 0 for values in settings),
            f"the window needs {x.ndim} positive sizes, strides and dilations",
        )
        require(padding.shape == (x.ndim, 2), f"expected {x.ndim} pairs of paddings")
        self._window, self._strides, gaps, self._dilations = settings
        margins = [(*pair, gap - 1) for pair, gap in zip(padding.tolist(), gaps, strict=True)]
        self._padded = pad_and_dilate(x, fill, margins)
        self.shape = tuple(
            map(_window_count, self._padded.shape, self._window, self._strides, self._dilations)
        )

    def __iter__(self) -> Iterator[Array]:
        """For each place in a window, the element that each window has there."""
        for place in np.ndindex(*self._window) if all(self.shape) else ():
            cuts = (
                slice(offset * dilation, offset * dilation + (count - 1) * stride + 1, stride)
                for offset, dilation, count, stride in zip(
                    place, self._dilations, self.shape, self._strides, strict=True
                )
            )
            yield self._padded[(*cuts, ...)]


def _window_count(length: int, window: int, stride: int, dilation: int) -> int:
    return max((length - (window - 1) * dilation - 1) // stride + 1, 0)


def reduce_window(
    x: Array, initial: Array, *geometry: Array, state: SessionState, computation: Attribute
) -> Array:
    _require_initial_value(x, initial)
    windows, combine = _Windows(x, initial, *geometry), ScalarFunction(state, computation, [x.dtype])
    result = np.broadcast_to(initial, windows.shape)
    for elements in windows:
        (result,) = combine(result, elements)
    return result


def reduce_window_shape(x: TensorInfo, initial: TensorInfo, *geometry: TensorInfo) -> PartialShape:
    if x.shape is None:
        return None
    *settings, padding = [operand.integers for operand in geometry]
    if padding is None or any(values is None for values in settings):
        return unknown_dims(len(x.shape))
    dims: list[int | None] = []
    for size, before, after, window, stride, spread, dilation in zip(
        x.shape, padding[::2], padding[1::2], *(values or () for values in settings), strict=True
    ):
        require(stride > 0, "a stride must be positive")
        if isinstance(size, int):
            length = before + after + size + (spread - 1) * max(size - 1, 0)
            dims.append(_window_count(length, window, stride, dilation))
        else:
            dims.append(None)
    return tuple(dims)


define("XlaReduceWindow", kernel=reduce_window, cpu_refuses=always, shape=reduce_window_shape)


def _combine_at(x: Array, positions: Array, updates: Array, combine: ScalarFunction) -> Array:
    """Combines each update with the element at its flat position, in their order. A negative one is skipped."""
    limit_elements(x.shape)
    result, is_inside = x.flatten(), positions >= 0
    positions, updates = positions[is_inside], updates[is_inside]
    for taken in in_rounds(positions):
        (result[positions[taken]],) = combine(result[positions[taken]], updates[taken])
    return result.reshape(x.shape)


def select_and_scatter(
    x: Array,
    window: Array,
    strides: Array,
    padding: Array,
    source: Array,
    initial: Array,
    *,
    state: SessionState,
    select: Attribute,
    scatter: Attribute,
) -> Array:
    """Among equal elements it goes by row-major order. XLA's own choice changes with the padding."""
    _require_initial_value(x, initial)
    limit_elements(x.shape)
    ones, keeps_first = np.ones(x.ndim, int), ScalarFunction(state, select, [bool])
    windows = _Windows(np.arange(x.size).reshape(x.shape), np.array(-1), window, strides, ones, ones, padding)
    require(source.shape == windows.shape, f"the source has shape {source.shape}, not {windows.shape}")
    flat, chosen = x.ravel(), np.full(windows.shape, -1)
    for positions in windows:
        is_contested = np.asarray((chosen >= 0) & (positions >= 0))
        is_kept = np.asarray(positions < 0)
        (is_kept[is_contested],) = keeps_first(flat[chosen[is_contested]], flat[positions[is_contested]])
        chosen = np.where(is_kept, chosen, positions)
    return _combine_at(
        np.broadcast_to(initial, x.shape), chosen, source, ScalarFunction(state, scatter, [x.dtype])
    )


define("XlaSelectAndScatter", kernel=select_and_scatter, cpu_refuses=always, shape=like_first_input)


def _scattered_positions(shape: Sequence[int], starts: Array, window: Sequence[int], numbers: Proto) -> Array:
    """Flat positions, by the axes of the indices and then of the window. A window that sticks out gets -1."""
    mapped = _axes(numbers.scatter_dims_to_operand_dims, len(shape))
    require(starts.shape[-1] == len(mapped), f"an index must have {len(mapped)} coordinates")
    strides = [math.prod(shape[axis + 1 :]) for axis in range(len(shape))]
    corners, fits = np.zeros(starts.shape[:-1], np.int64), np.ones(starts.shape[:-1], bool)
    for column, axis in enumerate(mapped):
        start = starts[..., column].astype(np.int64)
        fits &= (start >= 0) & (start <= shape[axis] - window[axis])
        corners += start * strides[axis]
    offsets = np.zeros(window, np.int64)
    for steps, stride in zip(np.indices(window, sparse=True), strides, strict=True):
        offsets += steps * stride
    by_window = (..., *[None] * len(window))
    return np.where(fits[by_window], corners[by_window] + offsets, -1)


def scatter(
    x: Array,
    indices: Array,
    updates: Array,
    *,
    state: SessionState,
    update_computation: Attribute,
    dimension_numbers: str,
) -> Array:
    numbers = parse_numbers("Scatter", dimension_numbers)
    if numbers.input_batching_dims:
        raise Unsupported("batching axes are not implemented")
    window_axes = _axes(numbers.update_window_dims, updates.ndim)
    inserted = _axes(numbers.inserted_window_dims, x.ndim)
    require(len(window_axes) + len(inserted) == x.ndim, f"a window must have {x.ndim} axes")
    lengths = iter([updates.shape[axis] for axis in window_axes])
    window = [1 if axis in inserted else next(lengths) for axis in range(x.ndim)]
    require(
        all(
            n <= size or axis in inserted for axis, (n, size) in enumerate(zip(window, x.shape, strict=True))
        ),
        f"window {window} does not fit {x.shape}",
    )
    along = numbers.index_vector_dim
    starts = indices[..., None] if along == indices.ndim else np.moveaxis(indices, along, -1)
    updates = np.moveaxis(updates, window_axes, range(-len(window_axes), 0))
    require(
        updates.shape[: updates.ndim - len(window_axes)] == starts.shape[:-1],
        "the updates do not fit the indices",
    )
    limit_elements([*filter(None, (*starts.shape[:-1], *window))])
    positions = _scattered_positions(x.shape, starts, window, numbers).reshape(updates.shape)
    return _combine_at(x, positions, updates, ScalarFunction(state, update_computation, [x.dtype]))


define("XlaScatter", kernel=scatter, cpu_refuses=always, shape=like_first_input)
