"""Products with sparse matrices. An index out of range is no error, as it is in TensorFlow."""

from __future__ import annotations

from tfg_dialect.stablehlo import building as hlo
from tfg_dialect.stablehlo.base import StaticType
from tfg_dialect.stablehlo.values import Value
from tfg_dialect.transforms.rewriting.stablehlo.lowerings.numerics import conjugate, widened
from tfg_dialect.transforms.rewriting.stablehlo.table import lowering

__all__: list[str] = []


@lowering("SparseTensorDenseMatMul")
def times_dense(
    indices: Value,
    values: Value,
    _shape: Value,
    dense: Value,
    *,
    adjoint_a: bool,
    adjoint_b: bool,
    result: StaticType,
) -> Value:
    if not (values.size and dense.size):
        return hlo.full(result.shape, 0, result.dtype)
    rows, columns = indices[:, int(adjoint_a)], indices[:, int(not adjoint_a)]
    factors = widened(conjugate(values) if adjoint_a else values)
    right = conjugate(hlo.transpose(dense, (1, 0))) if adjoint_b else dense
    sums = hlo.scatter(
        hlo.full(result.shape, 0, factors.dtype),
        rows[:, None],
        factors[:, None] * widened(hlo.take(right, columns)),
        hlo.add,
        update_window_dims=[1],
        inserted_window_dims=[0],
        scatter_dims_to_operand_dims=[0],
    )
    return hlo.convert(sums, result.dtype)
