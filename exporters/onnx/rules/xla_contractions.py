"""XLA's general products and convolutions. Narrow operands are summed in the type of the result."""

from __future__ import annotations

from string import ascii_letters

from tfg_dialect.exporters.onnx import building as ox
from tfg_dialect.exporters.onnx.rules.contractions import einsum
from tfg_dialect.exporters.onnx.rules.xla_movement import dimension_numbers_of, pad_and_dilate
from tfg_dialect.exporters.onnx.table import ResultType, onnx_rule
from tfg_dialect.exporters.onnx.values import Value, op
from tfg_dialect.semantics.errors import Unsupported

__all__: list[str] = []


@onnx_rule("XlaDot", "XlaDotV2")
def dot(x: Value, y: Value, *, dimension_numbers: str, result: ResultType) -> Value:
    """The result has the batch axes, then the free axes of each operand."""
    n = dimension_numbers_of("Dot", dimension_numbers)
    left, right = ascii_letters[: x.rank], [*ascii_letters[x.rank : x.rank + y.rank]]
    shared = [*n.lhs_batch_dimensions, *n.lhs_contracting_dimensions]
    for ours, theirs in zip(shared, [*n.rhs_batch_dimensions, *n.rhs_contracting_dimensions], strict=True):
        right[theirs] = left[ours]
    free = (label for label in (*left, *right) if (label in left) != (label in right))
    kept = "".join([*(left[axis] for axis in n.lhs_batch_dimensions), *free])
    return einsum(
        ox.cast(x, result.dtype), ox.cast(y, result.dtype), equation=f"{left},{''.join(right)}->{kept}"
    )


@onnx_rule("XlaConv", "XlaConvV2")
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
    result: ResultType,
) -> Value:
    if batch_group_count != 1:
        raise Unsupported(f"batch_group_count is {batch_group_count}, but only 1 is implemented")
    n = dimension_numbers_of("Convolution", dimension_numbers)
    if not n.input_spatial_dimensions:
        raise Unsupported("ONNX has no convolution without a spatial axis")
    image = ox.transpose(
        ox.cast(x, result.dtype),
        [n.input_batch_dimension, n.input_feature_dimension, *n.input_spatial_dimensions],
    )
    weights = ox.transpose(
        ox.cast(kernel, result.dtype),
        [n.kernel_output_feature_dimension, n.kernel_input_feature_dimension, *n.kernel_spatial_dimensions],
    )
    amounts, gaps = padding.integers(), [step - 1 for step in input_dilations.integers()]
    before, after = amounts[::2], amounts[1::2]
    if min(amounts) < 0 or any(gaps):
        image = pad_and_dilate(image, [(0, 0), (0, 0), *zip(before, after, strict=True)], [0, 0, *gaps])
        before = after = [0] * len(gaps)
    convolved = op.Conv(
        image,
        weights,
        pads=[*before, *after],
        strides=strides.integers(),
        dilations=dilations.integers(),
        group=groups.integers()[0],
    )
    places = [n.output_batch_dimension, n.output_feature_dimension, *n.output_spatial_dimensions]
    return ox.transpose(convolved, [*map(places.index, range(len(places)))])
