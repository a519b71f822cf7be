"""Inverses and the solutions of linear systems. A singular matrix gives infinities or NaN, not an error."""

from __future__ import annotations

from tfg_dialect.dtypes import DType
from tfg_dialect.stablehlo import building as hlo
from tfg_dialect.stablehlo.values import Value
from tfg_dialect.transforms.rewriting.stablehlo.lowerings.numerics import conjugate, in_float32, sum_over
from tfg_dialect.transforms.rewriting.stablehlo.lowerings.reductions import first_maximum
from tfg_dialect.transforms.rewriting.stablehlo.table import lowering

__all__: list[str] = []


def _slice_at(x: Value, index: Value, axis: int) -> Value:
    starts = [index if i == axis else 0 for i in range(x.rank)]
    return hlo.dynamic_slice(x, starts, [1 if i == axis else size for i, size in enumerate(x.shape)])


def _eliminate_column(k: Value, system: Value) -> list[Value]:
    """Gives row `k` the largest pivot that is left, scales that to 1, and clears the column below it."""
    rows = hlo.iota((*system.shape[:2], 1), 1)
    best = first_maximum(hlo.select(rows >= k, hlo.abs(_slice_at(system, k, 2)), -1), 1)
    is_best = hlo.equal(rows, best[..., None])
    pivot_row = sum_over(hlo.select(is_best, system, 0), [1])[:, None]
    pivot_row /= _slice_at(pivot_row, k, 2)
    swapped = hlo.select(is_best, _slice_at(system, k, 1), system)
    cleared = hlo.select(rows > k, swapped - _slice_at(swapped, k, 2) * pivot_row, swapped)
    return [k + 1, hlo.select(hlo.equal(rows, k), pivot_row, cleared)]


@lowering("MatrixSolve")
@in_float32
def solve(matrix: Value, rhs: Value, *, adjoint: bool) -> Value:
    """Gaussian elimination with partial pivoting, for the whole batch at once."""
    size = matrix.shape[-1]
    matrix, sides = hlo.reshape(matrix, (-1, size, size)), hlo.reshape(rhs, (-1, *rhs.shape[-2:]))
    if adjoint:
        matrix = conjugate(hlo.transpose(matrix, (0, 2, 1)))
    start = [hlo.constant(0, DType.INT32), hlo.concatenate([matrix, sides], 2)]
    _, triangular = hlo.while_loop(lambda k, _: k < size, _eliminate_column, start)

    def substitute(k: Value, solution: Value) -> list[Value]:
        known = _slice_at(triangular, k, 2) * _slice_at(solution, k, 1)
        return [k - 1, hlo.select(hlo.iota(solution.shape, 1) < k, solution - known, solution)]

    start = [hlo.constant(size - 1, DType.INT32), triangular[..., size:]]
    return hlo.reshape(hlo.while_loop(lambda k, _: k > 0, substitute, start)[1], rhs.shape)


@lowering("MatrixInverse")
def inverse(x: Value, *, adjoint: bool) -> Value:
    is_diagonal = hlo.equal(hlo.iota(x.shape, x.rank - 2), hlo.iota(x.shape, x.rank - 1))
    return solve(x, hlo.select(is_diagonal, hlo.constant(1, x.dtype), 0), adjoint=adjoint)
