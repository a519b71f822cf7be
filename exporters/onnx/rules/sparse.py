"""Sparse tensors, which ops take as their indices, values and shape."""

from __future__ import annotations

from tfg_dialect.dtypes import DType
from tfg_dialect.exporters.onnx import building as ox
from tfg_dialect.exporters.onnx.rules.rows import combine_rows, flat_numbers, for_rows, put_rows, sort_ids
from tfg_dialect.exporters.onnx.rules.scattering import scatter
from tfg_dialect.exporters.onnx.table import onnx_rule
from tfg_dialect.exporters.onnx.values import Value, op

__all__: list[str] = []


@onnx_rule("SparseToDense")
def to_dense(indices: Value, shape: Value, values: Value, default: Value) -> Value:
    sizes = ox.elements_of(shape) if indices.rank == 2 else [ox.int64(ox.pick(shape, 0))]
    points = indices if indices.rank == 2 else ox.reshape(indices, [-1, 1])
    if points.shape[1] is None:
        points = op.Identity(points).with_shape([None, len(sizes)])
    updates = values if values.rank else ox.broadcast_to(values, [points.size(0)])
    return scatter(ox.broadcast_to(default, sizes), points, updates)


@onnx_rule("SparseReshape")
def reshape(indices: Value, shape: Value, wanted: Value) -> list[Value]:
    old, stated = ox.elements_of(shape), ox.elements_of(wanted)
    if not stated:
        return [ox.full([indices.size(0), 0], 0, DType.INT64), wanted]
    # A size of zero leaves no indices, but must not be a divisor even then.
    others = op.Max(op.Abs(ox.as_value(ox.product(stated))), 1)
    new = ox.select(wanted < 0, ox.product(old) / others, wanted)
    divisors = [op.Max(ox.pick(new, axis), 1) for axis in range(len(stated))]
    numbers, columns = flat_numbers(indices, old), list[Value]()
    for divisor in divisors[:0:-1]:
        columns.append(numbers % divisor)
        numbers /= divisor
    moved = ox.stack([numbers, *columns[::-1]], 1)
    if len(old) == len(stated):  # If nothing changes, TensorFlow keeps even an index that is out of range.
        moved = ox.select(ox.any_of(~ox.equal(new, shape), [0]), moved, indices)
    return [moved, new]


@onnx_rule("SparseReorder")
def reorder(indices: Value, values: Value, shape: Value) -> list[Value]:
    """Sorts by one axis after the other, since a place in row-major order may be too large for int64."""
    for axis in reversed(range(shape.known_size(0))):
        _, order = sort_ids(ox.pick(indices, ..., axis))
        indices, values = op.Gather(indices, order), op.Gather(values, order)
    return [indices, values]


@onnx_rule("SparseFillEmptyRows")
def fill_empty_rows(indices: Value, values: Value, shape: Value, default: Value) -> list[Value]:
    """Also gives which rows were empty, and where each value went."""
    rows, height = ox.pick(indices, ..., 0), ox.pick(shape, 0)
    is_empty = put_rows(ox.full([height], True, DType.BOOL), rows, ox.full(rows.sizes, False, DType.BOOL))
    empty_rows = ox.reshape(op.NonZero(is_empty), [-1])
    added = ox.unsqueeze(empty_rows, 1) * ox.cast(ox.arange(indices.size(1)) < 1, DType.INT64)
    _, order = sort_ids(ox.concatenate([rows, empty_rows], 0))
    places = put_rows(order, order, ox.arange(order.size(0)))
    return [
        op.Gather(ox.concatenate([indices, added], 0), order),
        op.Gather(ox.concatenate([values, ox.broadcast_to(default, empty_rows.sizes)], 0), order),
        is_empty,
        ox.slice_axis(places, 0, 0, values.size(0)),
    ]


@onnx_rule("SparseTensorDenseMatMul")
def times_dense(
    indices: Value, values: Value, shape: Value, dense: Value, *, adjoint_a: bool, adjoint_b: bool
) -> Value:
    @ox.in_float32
    def summed(chosen: Value, factors: Value) -> Value:
        zeros = ox.full([ox.pick(shape, outer), chosen.size(1)], 0, chosen.dtype)
        return combine_rows("add", zeros, ox.pick(indices, ..., outer), chosen * for_rows(factors, chosen))

    outer = int(adjoint_a)
    dense = ox.transpose(dense, [1, 0]) if adjoint_b else dense
    return summed(op.Gather(dense, ox.pick(indices, ..., 1 - outer)), values)


@onnx_rule("SparseTensorDenseAdd")
def plus_dense(indices: Value, values: Value, shape: Value, dense: Value) -> Value:
    return scatter(dense, op.Identity(indices).with_shape([None, dense.rank]), values, "add")
