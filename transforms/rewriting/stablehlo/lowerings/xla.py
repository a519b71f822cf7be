"""The ops that stand for one of XLA's own."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from tfg_dialect.dtypes import DType
from tfg_dialect.semantics.errors import Unsupported, require
from tfg_dialect.semantics.ops.xla import parse_numbers
from tfg_dialect.stablehlo import building as hlo
from tfg_dialect.stablehlo.base import StaticType
from tfg_dialect.stablehlo.values import Value
from tfg_dialect.transforms.rewriting.stablehlo.lowerings.numerics import greatest, widened
from tfg_dialect.transforms.rewriting.stablehlo.table import lowering

__all__: list[str] = []


@lowering("XlaPad")
def pad(x: Value, fill: Value, before: Value, after: Value, between: Value) -> Value:
    return hlo.pad(x, [*zip(before.integers(), after.integers(), strict=True)], fill, between.integers())


@lowering("XlaDynamicSlice")
def dynamic_slice(x: Value, starts: Value, lengths: Value, *, result: StaticType) -> Value:
    return hlo.dynamic_slice(x, [starts[axis] for axis in range(x.rank)], result.shape)


@lowering("XlaDynamicUpdateSlice")
def dynamic_update_slice(x: Value, update: Value, starts: Value) -> Value:
    return hlo.dynamic_update_slice(x, update, [starts[axis] for axis in range(x.rank)])


@lowering("XlaGather")
def gather(x: Value, starts: Value, lengths: Value, *, dimension_numbers: str) -> Value:
    numbers = parse_numbers("Gather", dimension_numbers)
    if getattr(numbers, "operand_batching_dims", None):
        raise Unsupported("batching axes are not implemented")
    return hlo.gather(
        x,
        starts,
        lengths.integers(),
        offset_dims=numbers.offset_dims,
        collapsed_slice_dims=numbers.collapsed_slice_dims,
        start_index_map=numbers.start_index_map,
        index_vector_dim=numbers.index_vector_dim,
    )


def _ranks(keys: Value) -> Value:
    """Floats are ordered by their sign and magnitude, so that -0 comes before 0 and each NaN has a place."""
    if not keys.dtype.is_floating:
        return keys
    bits = hlo.bitcast_convert(keys, DType.from_numpy(np.dtype(f"i{keys.dtype.numpy.itemsize}")))
    return hlo.select(bits < 0, bits ^ greatest(bits.dtype), bits)


@lowering("XlaSort", "XlaKeyValueSort")
def sort(*tensors: Value) -> list[Value]:
    return hlo.sort(tensors, tensors[0].rank - 1, lambda a, b, *_: _ranks(a) < _ranks(b))


@lowering("XlaBroadcastHelper")
def align_ranks(x: Value, y: Value, axes: Value, *, results: Sequence[StaticType]) -> list[Value]:
    return [hlo.reshape(x, results[0].shape), hlo.reshape(y, results[1].shape)]


def _for_products(x: Value, result: StaticType) -> Value:
    """Narrow operands may be summed in a wider type."""
    return widened(hlo.convert(x, result.dtype))


@lowering("XlaDot", "XlaDotV2")
def dot(x: Value, y: Value, *, dimension_numbers: str, result: StaticType) -> Value:
    numbers = parse_numbers("Dot", dimension_numbers)
    summed = numbers.lhs_contracting_dimensions, numbers.rhs_contracting_dimensions
    batch = numbers.lhs_batch_dimensions, numbers.rhs_batch_dimensions
    return hlo.convert(
        hlo.dot_general(_for_products(x, result), _for_products(y, result), summed, batch), result.dtype
    )


def _layout(letters: str, first: int, second: int, spatial_axes: Sequence[int]) -> str:
    names = {first: letters[0], second: letters[1]} | {axis: str(i) for i, axis in enumerate(spatial_axes)}
    require(
        sorted(names) == [*range(len(spatial_axes) + 2)],
        "the dimension numbers must name each axis exactly once",
    )
    return "".join(names[axis] for axis in sorted(names))


@lowering("XlaConv", "XlaConvV2")
def convolve(
    x: Value,
    kernel: Value,
    strides: Value,
    padding: Value,
    input_dilations: Value,
    dilations: Value,
    groups: Value,
    *,
    dimension_numbers: str,
    batch_group_count: int = 1,
    result: StaticType,
) -> Value:
    n = parse_numbers("Convolution", dimension_numbers)
    layout = (
        _layout("bf", n.input_batch_dimension, n.input_feature_dimension, n.input_spatial_dimensions),
        _layout(
            "io",
            n.kernel_input_feature_dimension,
            n.kernel_output_feature_dimension,
            n.kernel_spatial_dimensions,
        ),
        _layout("bf", n.output_batch_dimension, n.output_feature_dimension, n.output_spatial_dimensions),
    )
    convolved = hlo.convolution(
        _for_products(x, result),
        _for_products(kernel, result),
        layout,
        padding.constant().tolist(),
        feature_group_count=groups.integers()[0],
        batch_group_count=batch_group_count,
        window_strides=strides.integers(),
        lhs_dilation=input_dilations.integers(),
        rhs_dilation=dilations.integers(),
    )
    return hlo.convert(convolved, result.dtype)
