"""Matrix products and Einsum."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from tfg_dialect.semantics.errors import Unsupported
from tfg_dialect.semantics.ops.geometry.einsum import einsum_labels
from tfg_dialect.stablehlo import building as hlo
from tfg_dialect.stablehlo.base import StaticType
from tfg_dialect.stablehlo.values import Value
from tfg_dialect.transforms.rewriting.stablehlo.lowerings.numerics import conjugate, sum_over
from tfg_dialect.transforms.rewriting.stablehlo.table import lowering

__all__: list[str] = []


@lowering("MatMul")
def mat_mul(a: Value, b: Value, *, transpose_a: bool, transpose_b: bool) -> Value:
    return hlo.dot_general(a, b, ([0 if transpose_a else 1], [1 if transpose_b else 0]))


@lowering("BatchMatMul", "BatchMatMulV2", "BatchMatMulV3")
def batch_mat_mul(a: Value, b: Value, *, adj_x: bool, adj_y: bool, result: StaticType) -> Value:
    a, b = hlo.convert(a, result.dtype), hlo.convert(b, result.dtype)
    equation = f"...{'ki' if adj_x else 'ik'},...{'jk' if adj_y else 'kj'}->...ij"
    return einsum(conjugate(a) if adj_x else a, conjugate(b) if adj_y else b, equation=equation)


class _Labelled(NamedTuple):
    """A tensor with a letter for each axis."""

    value: Value
    labels: str

    def axes(self, labels: Sequence[str]) -> list[int]:
        return [self.labels.index(label) for label in labels]

    def size(self, label: str) -> int:
        return self.value.shape[self.labels.index(label)]

    def without(self, labels: Sequence[str]) -> str:
        return "".join(label for label in self.labels if label not in labels)

    def summed_over(self, labels: Sequence[str]) -> _Labelled:
        return _Labelled(sum_over(self.value, self.axes(labels)), self.without(labels))

    def diagonal(self) -> _Labelled:
        """Leaves one axis for each letter."""
        x, labels = self
        repeats = [axis for axis, label in enumerate(labels) if labels.index(label) != axis]
        for axis in repeats:
            is_on_diagonal = hlo.equal(hlo.iota(x.shape, axis), hlo.iota(x.shape, labels.index(labels[axis])))
            x = hlo.select(is_on_diagonal, x, 0)
        return _Labelled(sum_over(x, repeats), "".join(dict.fromkeys(labels)))

    def unstretched(self, other: _Labelled, batch: str) -> _Labelled:
        """Drops the axes that would be broadcast. The product then repeats nothing."""
        shared = [label for label in batch if label in self.labels and label in other.labels]
        kept = self.without([label for label in shared if self.size(label) == 1 != other.size(label)])
        return _Labelled(hlo.reshape(self.value, [*map(self.size, kept)]), kept)


def _product(a: _Labelled, b: _Labelled, result: str) -> _Labelled:
    a, b = a.summed_over(a.without(b.labels + result)), b.summed_over(b.without(a.labels + result))
    batch = "".join(label for label in result if label in a.labels and label in b.labels)
    summed = a.without(result)
    if batch + b.without(a.labels) + a.without(b.labels) == result:
        a, b = b, a  # This saves a transpose.
    value = hlo.dot_general(
        a.value, b.value, (a.axes(summed), b.axes(summed)), (a.axes(batch), b.axes(batch))
    )
    return _Labelled(value, batch + a.without(b.labels) + b.without(a.labels))


@lowering("Einsum")
def einsum(*operands: Value, equation: str) -> Value:
    terms, result, batch = einsum_labels(equation, [x.rank for x in operands])
    if len(set(result)) < len(result):
        raise Unsupported("a repeated label in the result is not implemented")
    a, *others = (_Labelled(x, term).diagonal() for x, term in zip(operands, terms, strict=True))
    for b in others:
        a = _product(a.unstretched(b, batch), b.unstretched(a, batch), result)
    total = a.summed_over(a.without(result))
    return hlo.transpose(total.value, total.axes(result))
