"""Factorizations and functions of matrices."""

from __future__ import annotations

from collections.abc import Callable, Sequence

import numpy as np

from tfg_dialect.dtypes import DType
from tfg_dialect.ir.tensor import Array
from tfg_dialect.semantics.errors import Unsupported, require
from tfg_dialect.semantics.ops.core.records import define
from tfg_dialect.semantics.ops.kernel_support.attribute_tests import always
from tfg_dialect.semantics.ops.kernel_support.float_mode import arithmetic
from tfg_dialect.semantics.ops.kernel_support.libraries import library
from tfg_dialect.semantics.ops.kernel_support.limits import limit_elements
from tfg_dialect.semantics.ops.kernel_support.matrices import (
    FACTORABLE,
    adjoint_of,
    require_matrices,
    require_square,
)
from tfg_dialect.semantics.ops.kernel_support.operands import zeros
from tfg_dialect.semantics.ops.kernel_support.type_sets import COMPLEX, type_set
from tfg_dialect.semantics.ops.shape_support.dims import SymbolicShape
from tfg_dialect.semantics.ops.shape_support.matrix_dims import matrix_dims, smaller, square_matrices
from tfg_dialect.semantics.ops.shape_support.tensor_info import TensorInfo

__all__: list[str] = []


def _of_finite_matrices(factor: Callable[[Array], Sequence[Array]], x: Array) -> tuple[Array, ...]:
    """The factors of any other matrix are NaN. LAPACK's iterations would fail on it, or never end."""
    is_finite = np.asarray(np.isfinite(x).all((-2, -1)))
    factors = tuple(factor(np.where(is_finite[..., None, None], x, 0)))
    for values in factors:
        values[~is_finite] = np.nan
    return factors


def _matrix_by_matrix(function: Callable[[Array], Array], x: Array) -> Array:
    result = np.empty_like(x)
    for at in np.ndindex(x.shape[:-2]) if x.size else ():
        result[at] = function(x[at])
    return result


def _cholesky_or_nan(x: Array) -> Array:
    try:
        return np.linalg.cholesky(x)
    except np.linalg.LinAlgError:
        filler = 0 if np.iscomplexobj(x) else np.nan  # In C++, the NaN of a complex type is 0.
        return np.tril(np.full_like(x, filler)) if x.ndim == 2 else _matrix_by_matrix(_cholesky_or_nan, x)


@arithmetic
def cholesky(x: Array) -> Array:
    require_square(x)
    return _cholesky_or_nan(x)


define("Cholesky", kernel=cholesky, types=FACTORABLE, shape=square_matrices)


@arithmetic
def lu(x: Array, *, output_idx_type: DType) -> tuple[Array, Array]:
    """Both triangles share one matrix. The second result is the order into which the rows were put."""
    require_square(x)
    if not x.size:
        return x, zeros(x.shape[:-1], output_idx_type.numpy)
    places, lower, upper = library("scipy.linalg").lu(x, p_indices=True, check_finite=False)
    require(np.diagonal(upper, 0, -2, -1).all(), "the matrix is singular")
    return np.tril(lower, -1) + upper, np.argsort(places).reshape(x.shape[:-1]).astype(output_idx_type.numpy)


def lu_shape(x: TensorInfo) -> list[SymbolicShape]:
    shape = square_matrices(x)
    return [shape, shape and shape[:-1]]


define("Lu", kernel=lu, types=FACTORABLE, varies_by_runtime=always, shape=lu_shape)


@arithmetic
def qr(x: Array, *, full_matrices: bool) -> tuple[Array, ...]:
    require_matrices(x)
    limit_elements((*x.shape[:-1], x.shape[-2] if full_matrices else 1))
    return tuple(np.linalg.qr(x, "complete" if full_matrices else "reduced"))


def qr_shape(x: TensorInfo, *, full_matrices: bool) -> list[SymbolicShape]:
    if x.shape is None:
        return [None, None]
    batch, rows, columns = matrix_dims(x.shape)
    inner = rows if full_matrices else smaller(rows, columns)
    return [(*batch, rows, inner), (*batch, inner, columns)]


# Any basis vector may be negated, so these factorizations do not fold.
define("Qr", kernel=qr, types=FACTORABLE | type_set("float16"), varies_by_runtime=always, shape=qr_shape)


def _unused(x: Array) -> Array:
    return np.zeros((), x.dtype)


@arithmetic
def svd(x: Array, *, compute_uv: bool, full_matrices: bool) -> tuple[Array, ...]:
    require_matrices(x)
    if not compute_uv:
        (values,) = _of_finite_matrices(lambda finite: [np.linalg.svdvals(finite)], x)
        return values.astype(x.dtype), _unused(x), _unused(x)
    left, values, right = _of_finite_matrices(lambda finite: np.linalg.svd(finite, full_matrices), x)
    return values.astype(x.dtype), left, adjoint_of(right)


def svd_shape(x: TensorInfo, *, compute_uv: bool, full_matrices: bool) -> list[SymbolicShape]:
    if x.shape is None:
        return [None] * 3
    batch, rows, columns = matrix_dims(x.shape)
    rank = smaller(rows, columns)
    bases = [
        (*batch, size, size if full_matrices else rank) if compute_uv else None for size in (rows, columns)
    ]
    return [(*batch, rank), *bases]


define("Svd", kernel=svd, types=FACTORABLE, sized_by_values=True, varies_by_runtime=always, shape=svd_shape)


@arithmetic
def self_adjoint_eig(x: Array, *, compute_v: bool) -> tuple[Array, Array]:
    require_square(x)
    if not np.isfinite(lower := np.tril(x)).all():
        raise Unsupported("the matrix is not finite")
    values, vectors = np.linalg.eigh(lower)
    return values.astype(x.dtype), vectors if compute_v else _unused(x)


@arithmetic
def eig(x: Array, *, compute_v: bool, Tout: DType) -> tuple[Array, Array]:
    """The eigenvalues are in the order of their magnitudes. For a real matrix, TensorFlow has no fixed order."""
    require_square(x)
    values, vectors = (factor.astype(Tout.numpy) for factor in np.linalg.eig(x))
    order = np.argsort(np.abs(values), kind="stable")
    vectors = np.take_along_axis(vectors, order[..., None, :], -1) if compute_v else _unused(values)
    return np.take_along_axis(values, order, -1), vectors


def eig_shape(x: TensorInfo, *, compute_v: bool) -> list[SymbolicShape]:
    shape = square_matrices(x)
    return [shape and shape[:-1], shape if compute_v else None]


define(
    "SelfAdjointEigV2", kernel=self_adjoint_eig, types=FACTORABLE, varies_by_runtime=always, shape=eig_shape
)
define("Eig", kernel=eig, types=FACTORABLE, varies_by_runtime=always, shape=eig_shape)


def _matrix_function(name: str) -> Callable[[Array], Array]:
    def of_one(x: Array) -> Array:
        if not np.isfinite(x).all() or np.linalg.matrix_rank(x) < len(x):
            raise Unsupported("the matrix is singular or not finite")
        result = getattr(library("scipy.linalg"), name)(x.astype(np.result_type(x, np.float64)))
        if np.iscomplexobj(result) and not np.iscomplexobj(x):
            raise Unsupported("the result is not real")
        return result

    @arithmetic
    def kernel(x: Array) -> Array:
        require_square(x)
        return _matrix_by_matrix(of_one, x)

    return kernel


define("MatrixSquareRoot", kernel=_matrix_function("sqrtm"), types=FACTORABLE, shape=square_matrices)
define("MatrixLogarithm", kernel=_matrix_function("logm"), types=COMPLEX, shape=square_matrices)
