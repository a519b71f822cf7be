"""Ops that join tensors, split them or repeat them."""

from __future__ import annotations

from tfg_dialect.exporters.onnx import building as ox
from tfg_dialect.exporters.onnx.table import onnx_rule
from tfg_dialect.exporters.onnx.values import Value, op
from tfg_dialect.semantics.ops.geometry.axes import positive_axis

__all__: list[str] = []


def _axis(axis: Value, x: Value) -> int:
    return positive_axis(axis.integers()[0], x.rank)


onnx_rule("ConcatV2")(lambda *inputs: ox.concatenate(inputs[:-1], _axis(inputs[-1], inputs[0])))
onnx_rule("Concat")(lambda axis, *parts: ox.concatenate(parts, _axis(axis, parts[0])))
onnx_rule("Pack")(lambda *parts, axis: ox.stack(parts, positive_axis(axis, parts[0].rank + 1)))
onnx_rule("Split")(lambda axis, x, *, num_split: ox.split(x, num_split, _axis(axis, x)))


@onnx_rule("Unpack")
def unpack(x: Value, *, num: int, axis: int) -> list[Value]:
    if x.elements is not None:
        return [ox.pick(x, index) for index in range(num)]
    return [ox.squeeze(part, axis) for part in ox.split(x, [1] * num, axis)] if num else []


@onnx_rule("SplitV")
def split_by_sizes(x: Value, sizes: Value, axis: Value) -> list[Value]:
    """A size of -1 stands for the rest."""
    stated, along = ox.elements_of(sizes), _axis(axis, x)
    rest = x.size(along) - sum(ox.greater_of(size, 0) for size in stated)
    parts = [(rest if n < 0 else n) if isinstance(n, int) else ox.select(n < 0, rest, n) for n in stated]
    return ox.split(x, parts, along)


@onnx_rule("Tile")
def tile(x: Value, multiples: Value) -> Value:
    counts = ox.elements_of(multiples)
    if not counts:
        return x
    return op.Tile(x, ox.vector(counts)).with_shape([None] * x.rank)
