"""Functions that add StableHLO ops to the current block. Lowerings know this module as `hlo`.

Each has the meaning of the op of its name. Elementwise ones broadcast their operands, and take Python numbers.
One that would change nothing, such as a transpose by the identity, adds no op.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np
from xdsl.ir import Block, Region

from tfg_dialect.dtypes import DType
from tfg_dialect.ir.tensor import Array
from tfg_dialect.stablehlo import attributes, contractions, elementwise, movement, regions, sources
from tfg_dialect.stablehlo.base import StaticType
from tfg_dialect.stablehlo.values import (
    Operand,
    Value,
    binary,
    broadcast_in_dim,
    broadcast_to,
    broadcast_together,
    build,
    building_in,
    compare,
    constant,
    emit,
    reshape,
    reverse,
)

# fmt: off
__all__ = [
    "abs", "add", "and_", "atan2", "bitcast_convert", "broadcast_in_dim", "broadcast_to", "broadcast_together", "cbrt",
    "ceil", "clamp", "compare", "complex", "concatenate", "cond", "constant", "convert", "convolution", "cosine",
    "count_leading_zeros", "divide", "dot_general", "dynamic_slice", "dynamic_update_slice", "emit", "equal",
    "exponential", "exponential_minus_one", "fft", "floor", "full", "gather", "imag", "iota", "is_finite", "log",
    "log_plus_one", "logistic", "maximum", "minimum", "multiply", "not_equal", "or_", "pad", "popcnt", "power", "real",
    "reduce", "reduce_together", "reduce_window", "reshape", "reverse", "rng", "round_nearest_afz",
    "round_nearest_even", "rsqrt", "scatter", "select", "select_and_scatter", "shift_left", "shift_right_arithmetic",
    "shift_right_logical", "sign", "sine", "sort", "sqrt", "take", "tan", "tanh", "transpose", "while_loop",
]
# fmt: on

_Axes = Sequence[int]
_Pads = Sequence[Sequence[int]]
"""For each axis, how many elements are added before and after."""
_Combine = Callable[[Value, Value], Value]


def _unary(name: str) -> Callable[[Value], Value]:
    return partial(build, elementwise.UNARY[name])


def _binary(name: str) -> Callable[[Operand, Operand], Value]:
    return partial(binary, name)


abs, sign, real, imag, is_finite = map(_unary, ("abs", "sign", "real", "imag", "is_finite"))
ceil, floor, popcnt, count_leading_zeros = map(_unary, ("ceil", "floor", "popcnt", "count_leading_zeros"))
round_nearest_afz, round_nearest_even = map(_unary, ("round_nearest_afz", "round_nearest_even"))
sqrt, rsqrt, cbrt, logistic = map(_unary, ("sqrt", "rsqrt", "cbrt", "logistic"))
sine, cosine, tan, tanh = map(_unary, ("sine", "cosine", "tan", "tanh"))
exponential, exponential_minus_one = map(_unary, ("exponential", "exponential_minus_one"))
log, log_plus_one = map(_unary, ("log", "log_plus_one"))
add, multiply, divide, power = map(_binary, ("add", "multiply", "divide", "power"))
maximum, minimum, and_, or_ = map(_binary, ("maximum", "minimum", "and", "or"))
atan2, complex, shift_left = map(_binary, ("atan2", "complex", "shift_left"))
shift_right_arithmetic, shift_right_logical = map(_binary, ("shift_right_arithmetic", "shift_right_logical"))
equal, not_equal = partial(compare, "EQ"), partial(compare, "NE")


def select(predicate: Value, on_true: Operand, on_false: Operand) -> Value:
    """One of the two choices must be a `Value`."""
    choices = broadcast_together(on_true, on_false)
    operands = broadcast_together(predicate, *choices) if predicate.shape else [predicate, *choices]
    return build(elementwise.SelectOp, *operands)


def clamp(low: Operand, x: Value, high: Operand) -> Value:
    return build(elementwise.ClampOp, *broadcast_together(low, x, high))


def convert(x: Value, dtype: DType) -> Value:
    return x if x.dtype == dtype else build(elementwise.ConvertOp, x, dtype=dtype)


def bitcast_convert(x: Value, dtype: DType) -> Value:
    return x if x.dtype == dtype else build(elementwise.BitcastConvertOp, x, dtype=dtype)


def full(shape: _Axes, element: Any, dtype: DType) -> Value:
    return constant(np.broadcast_to(np.asarray(element, dtype.numpy), tuple(shape)))


def iota(shape: _Axes, axis: int = 0, dtype: DType = DType.INT32) -> Value:
    return build(sources.IotaOp, shape=tuple(shape), dtype=dtype, iota_dimension=axis)


def rng(distribution: str, a: Value, b: Value, shape: _Axes) -> Value:
    kind, sizes = attributes.RngDistributionAttr(distribution), constant(shape, DType.INT64)
    return build(sources.RngOp, a, b, sizes, shape=tuple(shape), rng_distribution=kind)


def transpose(x: Value, permutation: _Axes) -> Value:
    if [*permutation] == [*range(x.rank)]:
        return x
    return build(movement.TransposeOp, x, permutation=tuple(permutation))


def concatenate(parts: Sequence[Value], axis: int) -> Value:
    parts = [part for part in parts if part.shape[axis]] or parts[:1]
    return (
        parts[0] if len(parts) == 1 else build(movement.ConcatenateOp, *parts, dimension=axis % parts[0].rank)
    )


def _scalar(element: Operand, dtype: DType) -> Value:
    return element if isinstance(element, Value) else constant(element, dtype)


def pad(x: Value, pads: _Pads, element: Operand = 0, interior: _Axes | None = None) -> Value:
    """Negative `pads` take elements away."""
    low, high = (tuple(int(pair[side]) for pair in pads) for side in (0, 1))
    gaps = (0,) * x.rank if interior is None else tuple(interior)
    if not any((*low, *high, *gaps)):
        return x
    filler = _scalar(element, x.dtype)
    return build(
        movement.PadOp, x, filler, edge_padding_low=low, edge_padding_high=high, interior_padding=gaps
    )


def _starts(starts: Sequence[Value | int]) -> list[Value]:
    dtype = next((start.dtype for start in starts if isinstance(start, Value)), DType.INT32)
    return [_scalar(start, dtype) for start in starts]


def dynamic_slice(x: Value, starts: Sequence[Value | int], sizes: _Axes) -> Value:
    return build(movement.DynamicSliceOp, x, *_starts(starts), slice_sizes=tuple(sizes))


def dynamic_update_slice(x: Value, update: Value, starts: Sequence[Value | int]) -> Value:
    return build(movement.DynamicUpdateSliceOp, x, update, *_starts(starts))


def gather(x: Value, indices: Value, slice_sizes: _Axes, **dimensions: Any) -> Value:
    """`dimensions` are the fields of `#stablehlo.gather`. An index runs along the last axis by default."""
    numbers = attributes.GatherDimensions(index_vector_dim=indices.rank - 1)._replace(**_tupled(dimensions))
    settings = {"dimension_numbers": attributes.GatherAttr(numbers), "slice_sizes": tuple(slice_sizes)}
    return build(movement.GatherOp, x, indices, **settings)


def _tupled(settings: dict[str, Any]) -> dict[str, Any]:
    return {key: v if isinstance(v, int) else tuple(v) for key, v in settings.items() if v is not None}


def take(x: Value, indices: Value, axis: int = 0) -> Value:
    """The slices of `x` at `indices` along `axis`, as in NumPy. An index out of range gives the nearest slice."""
    return gather(
        x,
        indices[..., None],
        (*x.shape[:axis], 1, *x.shape[axis + 1 :]),
        offset_dims=[*range(axis), *range(axis + indices.rank, x.rank + indices.rank - 1)],
        collapsed_slice_dims=[axis],
        start_index_map=[axis],
    )


def dot_general(
    x: Value, y: Value, summed: tuple[_Axes, _Axes], batch: tuple[_Axes, _Axes] = ((), ())
) -> Value:
    numbers = attributes.DotDimensions(*map(tuple, (*batch, *summed)))
    return build(contractions.DotGeneralOp, x, y, dot_dimension_numbers=attributes.DotAttr(numbers))


def _padding(pads: _Pads | None) -> dict[str, Array]:
    return {} if pads is None else {"padding": np.array(pads, np.int64).reshape(-1, 2)}


def convolution(
    x: Value,
    kernel: Value,
    layout: tuple[str, str, str],
    pads: _Pads | None = None,
    *,
    feature_group_count: int = 1,
    batch_group_count: int = 1,
    **window: _Axes | None,
) -> Value:
    """`layout` is such as `("b01f", "01io", "b01f")`. `window` may have `window_strides` and the two dilations."""
    return build(
        contractions.ConvolutionOp,
        x,
        kernel,
        dimension_numbers=attributes.ConvAttr(attributes.ConvLayout(*layout)),
        feature_group_count=feature_group_count,
        batch_group_count=batch_group_count,
        **_padding(pads),
        **_tupled(window),
    )


def fft(x: Value, kind: str, lengths: _Axes) -> Value:
    return build(contractions.FftOp, x, fft_type=attributes.FftTypeAttr(kind), fft_length=tuple(lengths))


def _region(function: Callable[..., Value | Sequence[Value]], types: Sequence[StaticType] = ()) -> Region:
    block = Block(arg_types=[type_.attribute for type_ in types])
    with building_in(block):
        returned = function(*map(Value, block.args))
    values = [returned] if isinstance(returned, Value) else returned
    block.add_op(regions.ReturnOp.create(operands=[value.ssa for value in values]))
    return Region(block)


def _on_two_scalars(function: _Combine, x: Value) -> Region:
    return _region(function, [x.type.scalar] * 2)


def reduce(x: Value, axes: _Axes, combine: _Combine, start: Operand) -> Value:
    """`combine`, like the other functions on scalars here, must use no `Value` from outside."""
    return reduce_together([x], axes, combine, [start])[0]


def reduce_together(
    tensors: Sequence[Value], axes: _Axes, combine: Callable[..., Any], starts: Sequence[Operand]
) -> list[Value]:
    """`combine` takes a scalar of each tensor and then another of each, and returns one of each."""
    operands = [*tensors, *(_scalar(start, x.dtype) for x, start in zip(tensors, starts, strict=True))]
    body = _region(combine, [x.type.scalar for x in tensors] * 2)
    return emit(regions.ReduceOp.of([x.ssa for x in operands], [body], dimensions=tuple(sorted(axes))))


def reduce_window(
    x: Value,
    sizes: _Axes,
    combine: _Combine,
    start: Operand,
    pads: _Pads | None = None,
    **window: _Axes | None,
) -> Value:
    """`window` may have `window_strides`, `base_dilations` and `window_dilations`."""
    settings = {"window_dimensions": tuple(sizes), **_padding(pads), **_tupled(window)}
    body = _on_two_scalars(combine, x)
    return build(regions.ReduceWindowOp, x, _scalar(start, x.dtype), regions=[body], **settings)


def select_and_scatter(
    x: Value, source: Value, sizes: _Axes, strides: _Axes, pads: _Pads, keeps_first: _Combine
) -> Value:
    """Adds each element of `source` at the place in its window of `x` that `keeps_first` prefers."""
    settings = {"window_dimensions": tuple(sizes), "window_strides": tuple(strides), **_padding(pads)}
    bodies = [_on_two_scalars(keeps_first, x), _on_two_scalars(add, x)]
    return build(regions.SelectAndScatterOp, x, source, constant(0, x.dtype), regions=bodies, **settings)


def scatter(x: Value, indices: Value, updates: Value, combine: _Combine, **dimensions: Any) -> Value:
    """`dimensions` are the fields of `#stablehlo.scatter`. An index runs along the last axis by default."""
    numbers = attributes.ScatterDimensions(index_vector_dim=indices.rank - 1)._replace(**_tupled(dimensions))
    stated, body = attributes.ScatterAttr(numbers), _on_two_scalars(combine, x)
    return build(regions.ScatterOp, x, indices, updates, regions=[body], scatter_dimension_numbers=stated)


def sort(tensors: Sequence[Value], axis: int, comes_first: Callable[..., Value]) -> list[Value]:
    """A stable sort. `comes_first` takes two scalars of the first tensor, then two of the second, and so on."""
    body = _region(comes_first, [x.type.scalar for x in tensors for _ in range(2)])
    return emit(regions.SortOp.of([x.ssa for x in tensors], [body], dimension=axis, is_stable=True))


def cond(predicate: Value, on_true: Callable[[], Any], on_false: Callable[[], Any]) -> list[Value]:
    """Each function returns a value or a list of them."""
    branches = [_region(on_true), _region(on_false)]
    end = branches[0].block.last_op
    results = [Value(operand).type for operand in (end.operands if end else ())]
    return emit(regions.IfOp.of([predicate.ssa], branches, results=results))


def while_loop(
    goes_on: Callable[..., Value], step: Callable[..., Any], initial: Sequence[Value]
) -> list[Value]:
    """Both functions take the carried values, and `step` returns the next ones."""
    types = [x.type for x in initial]
    return emit(regions.WhileOp.of([x.ssa for x in initial], [_region(goes_on, types), _region(step, types)]))
