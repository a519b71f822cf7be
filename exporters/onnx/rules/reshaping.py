"""Ops that return a tensor's shape, or change only its shape."""

from __future__ import annotations

from collections.abc import Sequence

from tfg_dialect.dtypes import DType
from tfg_dialect.exporters.onnx import building as ox
from tfg_dialect.exporters.onnx.table import ResultType, onnx_rule
from tfg_dialect.exporters.onnx.values import Value, op
from tfg_dialect.semantics.errors import Unsupported
from tfg_dialect.semantics.ops.geometry.axes import distinct_axes, positive_axis

__all__: list[str] = []


def _as_type(sizes: Value, dtype: DType) -> Value:
    narrowed = ox.cast(sizes, dtype)
    narrowed.elements = sizes.elements
    return narrowed


onnx_rule("Shape")(lambda x, *, out_type: _as_type(ox.shape_of(x), out_type))
onnx_rule("ShapeN")(lambda *inputs, out_type: [_as_type(ox.shape_of(x), out_type) for x in inputs])
onnx_rule("Size")(lambda x, *, out_type: ox.from_elements([ox.product(x.sizes)], out_type, is_scalar=True))
onnx_rule("Rank")(lambda x: ox.constant(x.rank, DType.INT32))
onnx_rule("Transpose")(lambda x, order: ox.transpose(x, distinct_axes(order.integers(), x.rank)))
onnx_rule("ExpandDims")(lambda x, axis: ox.unsqueeze(x, positive_axis(axis.integers()[0], x.rank + 1)))


@onnx_rule("Reshape")
def reshape(x: Value, shape: Value, *, result: ResultType) -> Value:
    stated = ox.elements_of(shape)
    if result.shape is not None:
        stated = [
            given if known is None else known for given, known in zip(stated, result.shape, strict=True)
        ]
    if {0, -1} <= {size for size in stated if isinstance(size, int)}:
        raise Unsupported("ONNX cannot reshape to a shape that contains both -1 and 0")
    return ox.reshape(x, stated)


@onnx_rule("Squeeze")
def squeeze(x: Value, *, squeeze_dims: Sequence[int]) -> Value:
    axes = squeeze_dims or [axis for axis in range(x.rank) if x.known_size(axis) == 1]
    return ox.squeeze(x, *{positive_axis(axis, x.rank) for axis in axes})


@onnx_rule("BroadcastTo")
def broadcast_to(x: Value, shape: Value) -> Value:
    return ox.broadcast_to(x, ox.elements_of(shape))


@onnx_rule("BroadcastArgs")
def broadcast_shapes(a: Value, b: Value) -> Value:
    length = max(a.known_size(0), b.known_size(0))
    a, b = (ox.pad(shape, [(length - shape.known_size(0), 0)], 1) for shape in (a, b))
    return ox.select(ox.equal(a, 1), b, a)


@onnx_rule("BroadcastGradientArgs")
def broadcast_axes(a: Value, b: Value) -> list[Value]:
    """Those of size 1 in each shape, unless the shapes are equal."""
    lengths = a.known_size(0), b.known_size(0)
    shapes = [ox.pad(shape, [(max(lengths) - shape.known_size(0), 0)], 1) for shape in (a, b)]
    if not max(lengths):
        return [a, b]
    differ = ox.any_of(~ox.equal(a, b), [0]) if lengths[0] == lengths[1] else ox.constant(True)
    return [ox.compress(ox.arange(max(lengths), a.dtype), ox.equal(shape, 1) & differ) for shape in shapes]


@onnx_rule("InvertPermutation")
def invert_permutation(order: Value) -> Value:
    return op.ScatterElements(order, ox.int64(order), ox.arange(order.size(0), order.dtype))
