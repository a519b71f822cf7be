"""Inverses, determinants and the solutions of linear systems."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np
from xdsl.ir import SSAValue

from tfg_dialect.ir.node import NodeOp
from tfg_dialect.ir.tensor import Array
from tfg_dialect.semantics.errors import Unsupported, require
from tfg_dialect.semantics.ops.core.builders import Backward, Gradients
from tfg_dialect.semantics.ops.core.records import define
from tfg_dialect.semantics.ops.kernel_support.float_mode import arithmetic
from tfg_dialect.semantics.ops.kernel_support.libraries import library
from tfg_dialect.semantics.ops.kernel_support.matrices import (
    FACTORABLE,
    adjoint_of,
    require_matrices,
    require_square,
)
from tfg_dialect.semantics.ops.kernel_support.operands import scalar, zeros
from tfg_dialect.semantics.ops.kernel_support.type_sets import type_set
from tfg_dialect.semantics.ops.shape_support.dims import SymbolicShape, broadcast, merge_dims, merge_shapes
from tfg_dialect.semantics.ops.shape_support.matrix_dims import matrix_dims, square_matrices
from tfg_dialect.semantics.ops.shape_support.tensor_info import TensorInfo

__all__: list[str] = []


@arithmetic
def inverse(x: Array, *, adjoint: bool) -> Array:
    require_square(x)
    return np.linalg.inv(adjoint_of(x) if adjoint else x)


def inverse_gradient(g: Backward, node: NodeOp, dy: SSAValue) -> Gradients:
    y, adjoint = node.outputs[0], node.attr("adjoint")
    inner = g.BatchMatMulV2(dy, y, adj_x=adjoint, adj_y=not adjoint)
    return [g.Neg(g.BatchMatMulV2(y, inner, adj_x=not adjoint))]


define(
    "MatrixInverse",
    kernel=inverse,
    types=FACTORABLE | type_set("float16"),
    shape=square_matrices,
    gradient=inverse_gradient,
)


@arithmetic
def determinant(x: Array) -> Array:
    require_square(x)
    return np.linalg.det(x)


def determinant_shape(x: TensorInfo) -> SymbolicShape:
    shape = square_matrices(x)
    return shape and shape[:-2]


@arithmetic
def log_determinant(x: Array) -> tuple[Array, Array]:
    require_square(x)
    sign, logarithm = np.linalg.slogdet(x)
    return sign, logarithm.astype(x.dtype)


def log_determinant_shape(x: TensorInfo) -> list[SymbolicShape]:
    return [determinant_shape(x)] * 2


define("MatrixDeterminant", kernel=determinant, types=FACTORABLE, shape=determinant_shape)
define("LogMatrixDeterminant", kernel=log_determinant, types=FACTORABLE, shape=log_determinant_shape)


def _require_system(matrix: Array, rhs: Array) -> None:
    require_matrices(matrix, rhs)
    require(
        matrix.shape[:-1] == rhs.shape[:-1], f"the right-hand side {rhs.shape} does not fit {matrix.shape}"
    )


@arithmetic
def solve(matrix: Array, rhs: Array, *, adjoint: bool) -> Array:
    require_square(matrix)
    _require_system(matrix, rhs)
    return np.linalg.solve(adjoint_of(matrix) if adjoint else matrix, rhs) if rhs.size else rhs


def _solution_shape(
    matrix: SymbolicShape, rhs: SymbolicShape, join: Callable[..., SymbolicShape]
) -> SymbolicShape:
    if matrix is None or rhs is None:
        return None
    (batch, rows, columns), (rhs_batch, rhs_rows, count) = matrix_dims(matrix), matrix_dims(rhs)
    equations = merge_dims(rows, rhs_rows)
    return (*(join(batch, rhs_batch) or ()), equations if columns == rows else columns, count)


def solve_shape(matrix: TensorInfo, rhs: TensorInfo) -> SymbolicShape:
    return _solution_shape(square_matrices(matrix), rhs.shape, merge_shapes)


def solve_gradient(g: Backward, node: NodeOp, dy: SSAValue) -> Gradients:
    y, adjoint = node.outputs[0], node.attr("adjoint")
    by_rhs = g.MatrixSolve(node.inputs[0], dy, adjoint=not adjoint)
    return [g.Neg(g.BatchMatMulV2(*((y, by_rhs) if adjoint else (by_rhs, y)), adj_y=True)), by_rhs]


define("MatrixSolve", kernel=solve, types=FACTORABLE, shape=solve_shape, gradient=solve_gradient)


@arithmetic
def triangular_solve(matrix: Array, rhs: Array, *, lower: bool, adjoint: bool) -> Array:
    """By substitution, for the whole batch at once. A zero on the diagonal is no error, unlike in SciPy."""
    require_square(matrix)
    require_matrices(rhs)
    size = matrix.shape[-1]
    require(rhs.shape[-2] == size, f"the right-hand side {rhs.shape} does not fit {matrix.shape}")
    matrix = adjoint_of(matrix) if adjoint else matrix
    order = slice(None, None, 1 if lower != adjoint else -1)
    matrix, rhs = matrix[..., order, order], rhs[..., order, :]
    solution = zeros((*np.broadcast_shapes(matrix.shape[:-2], rhs.shape[:-2]), *rhs.shape[-2:]), rhs.dtype)
    for i in range(size if solution.size else 0):
        row = slice(i, i + 1)
        known = matrix[..., row, :i] @ solution[..., :i, :]
        solution[..., row, :] = (rhs[..., row, :] - known) / matrix[..., row, row]
    return solution[..., order, :]


def triangular_solve_shape(matrix: TensorInfo, rhs: TensorInfo) -> SymbolicShape:
    return _solution_shape(square_matrices(matrix), rhs.shape, broadcast)


define("MatrixTriangularSolve", kernel=triangular_solve, types=FACTORABLE, shape=triangular_solve_shape)


def banded_triangular_solve(bands: Array, rhs: Array, *, lower: bool, adjoint: bool) -> Array:
    require_matrices(bands)
    count, size = bands.shape[-2:]
    require(0 < count <= size, f"a matrix of size {size} cannot have {count} bands")
    matrix = zeros((*bands.shape[:-2], size, size), bands.dtype)
    for band in range(count):
        offset = band if lower else band + 1 - count
        columns = np.arange(max(-offset, 0), size - max(offset, 0))
        matrix[..., columns + offset, columns] = bands[..., band, columns + offset]
    return triangular_solve(matrix, rhs, lower=lower, adjoint=adjoint)


def banded_solve_shape(bands: TensorInfo, rhs: TensorInfo) -> SymbolicShape:
    return _solution_shape(bands.shape and (*bands.shape[:-2], *bands.shape[-1:] * 2), rhs.shape, broadcast)


define("BandedTriangularSolve", kernel=banded_triangular_solve, types=FACTORABLE, shape=banded_solve_shape)


@arithmetic
def least_squares(matrix: Array, rhs: Array, regularizer: Array, *, fast: bool) -> Array:
    """The fast way solves the normal equations. The other ignores the regularizer, and takes any rank."""
    _require_system(matrix, rhs)
    require(scalar(regularizer) >= 0, "the regularizer is negative")
    if not matrix.size or not rhs.size:
        return zeros((*matrix.shape[:-2], matrix.shape[-1], rhs.shape[-1]), rhs.dtype)
    if not np.isfinite(matrix).all():
        raise Unsupported("the matrix is not finite")
    if not fast:
        return np.linalg.pinv(matrix, min(matrix.shape[-2:]) * np.finfo(matrix.dtype).eps) @ rhs
    transposed, is_tall = adjoint_of(matrix), matrix.shape[-2] >= matrix.shape[-1]
    gram = transposed @ matrix if is_tall else matrix @ transposed
    gram += scalar(regularizer) * np.eye(gram.shape[-1], dtype=gram.dtype)
    return np.linalg.solve(gram, transposed @ rhs) if is_tall else transposed @ np.linalg.solve(gram, rhs)


def least_squares_shape(matrix: TensorInfo, rhs: TensorInfo, regularizer: TensorInfo) -> SymbolicShape:
    return _solution_shape(matrix.shape, rhs.shape, merge_shapes)


define("MatrixSolveLs", kernel=least_squares, types=FACTORABLE, shape=least_squares_shape)


@arithmetic
def tridiagonal_product(above: Array, middle: Array, below: Array, rhs: Array) -> Array:
    require_matrices(rhs)
    shape = *rhs.shape[:-2], 1, rhs.shape[-2]
    require(above.shape == middle.shape == below.shape == shape, f"the diagonals must have shape {shape}")
    result = middle.mT * rhs
    result[..., :-1, :] += above.mT[..., :-1, :] * rhs[..., 1:, :]
    result[..., 1:, :] += below.mT[..., 1:, :] * rhs[..., :-1, :]
    return result


@arithmetic
def tridiagonal_solve(diagonals: Array, rhs: Array) -> Array:
    require_matrices(rhs)
    shape = *rhs.shape[:-2], 3, rhs.shape[-2]
    require(diagonals.shape == shape, f"the diagonals must have shape {shape}")
    solution = np.empty_like(rhs)
    for at in np.ndindex(rhs.shape[:-2]) if rhs.size else ():
        above, middle, below = diagonals[at]
        bands = np.stack([np.roll(above, 1), middle, np.roll(below, -1)])
        try:
            solution[at] = library("scipy.linalg").solve_banded((1, 1), bands, rhs[at], check_finite=False)
        except np.linalg.LinAlgError:
            raise Unsupported("the matrix is singular") from None
    return solution


def like_last_input(*inputs: TensorInfo) -> SymbolicShape:
    return inputs[-1].shape


define("TridiagonalMatMul", kernel=tridiagonal_product, types=FACTORABLE, shape=like_last_input)
define("TridiagonalSolve", kernel=tridiagonal_solve, types=FACTORABLE, shape=like_last_input)
