"""Matrix products and Einsum."""

from __future__ import annotations

from typing import NamedTuple

from tfg_dialect.exporters.onnx import building as ox
from tfg_dialect.exporters.onnx.rules.linear_quantization import arranged_weights, as_factor_of
from tfg_dialect.exporters.onnx.table import ResultType, onnx_rule
from tfg_dialect.exporters.onnx.values import Size, Value, op
from tfg_dialect.semantics.errors import Unsupported
from tfg_dialect.semantics.ops.geometry.einsum import einsum_labels

__all__ = ["matrix_transpose"]


def matrix_transpose(x: Value) -> Value:
    return ox.move_axis(x, -1, -2)


@onnx_rule("MatMul")
def mat_mul(a: Value, b: Value, *, transpose_a: bool, transpose_b: bool) -> Value:
    b = arranged_weights(b, matrix_transpose, b.rank - 2) if transpose_b else b
    return op.MatMul(matrix_transpose(a) if transpose_a else a, as_factor_of(a, b))


@onnx_rule("BatchMatMul", "BatchMatMulV2", "BatchMatMulV3")
def batch_mat_mul(a: Value, b: Value, *, adj_x: bool, adj_y: bool, result: ResultType) -> Value:
    return mat_mul(ox.cast(a, result.dtype), ox.cast(b, result.dtype), transpose_a=adj_x, transpose_b=adj_y)


class _Labelled(NamedTuple):
    """A tensor with a letter for each axis."""

    value: Value
    labels: str

    def among(self, others: str) -> str:
        return "".join(label for label in self.labels if label in others)

    def without(self, others: str) -> str:
        return "".join(label for label in self.labels if label not in others)

    def sizes(self, labels: str) -> list[Size]:
        return [self.value.size(self.labels.index(label)) for label in labels]

    def summed_to(self, kept: str) -> _Labelled:
        axes = [*map(self.labels.index, self.without(kept))]
        return _Labelled(ox.reduce("Sum", self.value, axes), self.among(kept))

    def ordered(self, labels: str) -> Value:
        return ox.transpose(self.value, [*map(self.labels.index, labels)])

    def grouped(self, leading: str, *groups: str) -> Value:
        """With an axis for each of the `leading` labels, and then one for each group."""
        ordered = self.ordered(leading + "".join(groups))
        if all(len(group) == 1 for group in groups):
            return ordered
        return ox.reshape(
            ordered, [*self.sizes(leading), *(ox.product(self.sizes(group)) for group in groups)]
        )

    def diagonal(self) -> _Labelled:
        """Leaves one axis for each letter."""
        x, labels = self
        repeats = [axis for axis, label in enumerate(labels) if labels.index(label) != axis]
        for axis in repeats:
            first = labels.index(labels[axis])
            x = ox.select(ox.equal(ox.positions(x, axis), ox.positions(x, first)), x, 0)
        return _Labelled(ox.reduce("Sum", x, repeats), "".join(dict.fromkeys(labels)))


def _product(a: _Labelled, b: _Labelled, result: str) -> _Labelled:
    """As a MatMul, which runtimes compute much faster than an Einsum."""
    a, b = a.summed_to(b.labels + result), b.summed_to(a.labels + result)
    batch = "".join(label for label in result if label in a.labels and label in b.labels)
    if batch + b.without(a.labels) + a.without(b.labels) == result and b.value.known is None:
        a, b = b, a  # This saves a transpose.
    summed, rows, columns = a.without(result), a.without(b.labels), b.without(a.labels)
    left = a.grouped(batch, rows, summed) if batch or not rows else a.grouped(rows, summed)
    product = op.MatMul(left, as_factor_of(left, b.grouped(batch, summed, columns)))
    if len(columns) != 1 or not rows or (batch and len(rows) > 1):
        leading = [product.size(axis) for axis in range(len(batch))]
        product = ox.reshape(product, [*leading, *a.sizes(rows), *b.sizes(columns)])
    return _Labelled(product, batch + rows + columns)


@onnx_rule("Einsum")
def einsum(*operands: Value, equation: str) -> Value:
    terms, result, _ = einsum_labels(equation, [x.rank for x in operands])
    if len(set(result)) < len(result):
        raise Unsupported("a repeated label in the result is not implemented")
    a, *others = (_Labelled(x, term).diagonal() for x, term in zip(operands, terms, strict=True))
    for b in others:
        a = _product(a, b, result)
    return a.summed_to(result).ordered(result)
