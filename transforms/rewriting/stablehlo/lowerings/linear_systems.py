"""Inverses, factors and the solutions of linear systems. A singular matrix gives infinities or NaN, not an error."""

from __future__ import annotations

import math

import numpy as np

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


@lowering("MatrixTriangularSolve")
@in_float32
def triangular_solve(matrix: Value, rhs: Value, *, lower: bool, adjoint: bool) -> Value:
    """By substitution, for the whole batch at once. What lies in the other triangle has no effect."""
    shape = (*np.broadcast_shapes(matrix.shape[:-2], rhs.shape[:-2]), *rhs.shape[-2:])
    size, down, across = shape[-2], matrix.rank - 2, matrix.rank - 1
    if adjoint:
        matrix = conjugate(hlo.transpose(matrix, (*range(down), across, down)))
    is_forward = lower != adjoint

    def substitute(done: Value, solution: Value) -> list[Value]:
        k, rows = done if is_forward else size - 1 - done, hlo.iota((size, 1))
        column = _slice_at(matrix, k, across)
        solved = _slice_at(solution, k, solution.rank - 2) / _slice_at(column, k, down)
        others = hlo.select(rows > k if is_forward else rows < k, solution - column * solved, solution)
        return [done + 1, hlo.select(hlo.equal(rows, k), solved, others)]

    start = [hlo.constant(0, DType.INT32), hlo.broadcast_to(rhs, shape)]
    return hlo.while_loop(lambda done, _: done < size, substitute, start)[1]


@lowering("Cholesky")
@in_float32
def cholesky(x: Value) -> Value:
    """It reads the lower triangle. Where a matrix is not positive definite, that is NaN, or 0 if complex."""
    size = x.shape[-1]
    matrices = hlo.reshape(x, (-1, size, size))
    rows, columns = hlo.iota((size, size), 0), hlo.iota((size, size), 1)

    def factor_column(k: Value, has_failed: Value, rest: Value) -> list[Value]:
        column = _slice_at(rest, k, 2)
        pivot = _slice_at(column, k, 1)
        pivot = hlo.real(pivot) if x.dtype.is_complex else pivot
        root = hlo.convert(hlo.sqrt(pivot), x.dtype)
        column = hlo.select(hlo.equal(rows[:, :1], k), root, column / root)
        rest = hlo.select(columns > k, rest - column * conjugate(hlo.transpose(column, (0, 2, 1))), rest)
        return [k + 1, has_failed | (pivot <= 0), hlo.select(hlo.equal(columns, k), column, rest)]

    start = [hlo.constant(0, DType.INT32), hlo.full((matrices.shape[0], 1, 1), False, DType.BOOL), matrices]
    _, has_failed, factor = hlo.while_loop(lambda k, *_: k < size, factor_column, start)
    factor = hlo.select(has_failed, 0 if x.dtype.is_complex else math.nan, factor)
    return hlo.reshape(hlo.select(rows >= columns, factor, 0), x.shape)
