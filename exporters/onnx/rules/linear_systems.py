"""Determinants, factors and solutions of linear systems. A singular matrix gives infinities or NaN, not an error."""

from __future__ import annotations

import math
from collections.abc import Sequence

from tfg_dialect.dtypes import DType
from tfg_dialect.exporters.onnx import building as ox
from tfg_dialect.exporters.onnx.rules.diagonals import is_on_diagonal
from tfg_dialect.exporters.onnx.table import onnx_rule
from tfg_dialect.exporters.onnx.values import Value, op

__all__: list[str] = []


def _line(x: Value, k: Value, axis: int) -> Value:
    """Row or column `k`, which keeps its `axis`."""
    return op.Gather(x, ox.unsqueeze(k, 0), axis=axis)


def _transposed(x: Value) -> Value:
    return ox.move_axis(x, -1, -2)


def _eliminate(system: Value) -> Sequence[Value]:
    """Gaussian elimination with partial pivoting. Gives the upper triangle, and the sign of the swaps as a matrix."""
    rows = ox.positions(system, -2)

    def clear_column(k: Value, rest: Value, sign: Value) -> list[Value]:
        best = op.ArgMax(ox.select(rows >= k, op.Abs(_line(rest, k, -1)), -1), axis=-2)
        order = ox.select(ox.equal(rows, k), best, ox.select(ox.equal(rows, best), k, rows))
        rest = op.GatherElements(rest, ox.broadcast_to(order, system.sizes), axis=-2)
        column = _line(rest, k, -1)
        pivot = _line(column, k, -2)
        factors = column / ox.select(ox.equal(pivot, 0), 1, pivot)
        return [
            ox.select(rows > k, rest - factors * _line(rest, k, -2), rest),
            ox.select(ox.equal(best, k), sign, -sign),
        ]

    return ox.loop(
        system.size(-2), clear_column, [system, ox.full([*system.sizes[:-2], 1, 1], 1, system.dtype)]
    )


def _substitute(matrix: Value, sides: Value, *, is_lower: bool) -> Value:
    """What lies in the other triangle has no effect."""
    size, rows = matrix.size(-1), ox.positions(matrix, -2)

    def solve_row(done: Value, solution: Value) -> list[Value]:
        k = done if is_lower else size - 1 - done
        column = _line(matrix, k, -1)
        solved = _line(solution, k, -2) / _line(column, k, -2)
        others = ox.select(rows > k if is_lower else rows < k, solution - column * solved, solution)
        return [ox.select(ox.equal(rows, k), solved, others)]

    return ox.loop(size, solve_row, [sides])[0]


def _factors_of_determinant(x: Value) -> tuple[Value, Value]:
    """A sign, and the pivots along the last axis."""
    triangle, sign = _eliminate(x)
    return ox.squeeze(sign, -2, -1), ox.reduce("Sum", ox.select(is_on_diagonal(x), triangle, 0), [-1])


@onnx_rule("MatrixDeterminant")
def determinant(x: Value) -> Value:
    """ONNX Runtime has no Det for float64."""
    if x.dtype != DType.FLOAT64:
        return op.Det(x)
    sign, pivots = _factors_of_determinant(x)
    return sign * ox.reduce("Prod", pivots, [-1])


@onnx_rule("LogMatrixDeterminant")
def log_determinant(x: Value) -> list[Value]:
    sign, pivots = _factors_of_determinant(x)
    return [sign * ox.reduce("Prod", op.Sign(pivots), [-1]), ox.reduce("Sum", op.Log(op.Abs(pivots)), [-1])]


@onnx_rule("MatrixSolve")
@ox.in_float32
def solve(matrix: Value, sides: Value, *, adjoint: bool) -> Value:
    size = matrix.size(-1)
    system, _ = _eliminate(ox.concatenate([_transposed(matrix) if adjoint else matrix, sides], -1))
    return _substitute(
        ox.slice_axis(system, -1, 0, size), ox.slice_axis(system, -1, size, None), is_lower=False
    )


@onnx_rule("MatrixInverse")
def inverse(x: Value, *, adjoint: bool) -> Value:
    return solve(x, ox.broadcast_to(ox.cast(is_on_diagonal(x), x.dtype), x.sizes), adjoint=adjoint)


@onnx_rule("MatrixTriangularSolve")
@ox.in_float32
def triangular_solve(matrix: Value, sides: Value, *, lower: bool, adjoint: bool) -> Value:
    batched = op.Expand(sides, ox.vector([*matrix.sizes[:-2], 1, 1])).with_shape(
        [None] * max(matrix.rank, sides.rank)
    )
    return _substitute(_transposed(matrix) if adjoint else matrix, batched, is_lower=lower != adjoint)


@onnx_rule("Cholesky")
@ox.in_float32
def cholesky(x: Value) -> Value:
    """It reads the lower triangle. Where a matrix is not positive definite, that is NaN."""
    columns = ox.positions(x, -1)

    def factor_column(k: Value, rest: Value, has_failed: Value) -> list[Value]:
        pivot = _line(_line(rest, k, -1), k, -2)
        column = _line(rest, k, -1) / op.Sqrt(pivot)
        rest = ox.select(columns > k, rest - column * _transposed(column), rest)
        return [ox.select(ox.equal(columns, k), column, rest), has_failed | (pivot <= 0)]

    factor, has_failed = ox.loop(
        x.size(-1), factor_column, [x, ox.full([*x.sizes[:-2], 1, 1], False, DType.BOOL)]
    )
    return op.Trilu(ox.select(has_failed, math.nan, factor), upper=0)
