"""Matrix products and Einsum."""

from __future__ import annotations

import math

import numpy as np

from tfg_dialect.dtypes import DType
from tfg_dialect.semantics.errors import Unsupported, require
from tfg_dialect.semantics.geometry.einsum import einsum_labels
from tfg_dialect.semantics.kernels.float_mode import arithmetic
from tfg_dialect.semantics.kernels.registry import kernel
from tfg_dialect.semantics.kernels.type_sets import INDICES, INEXACT, NUMBERS, type_set
from tfg_dialect.semantics.kernels.values import Array

__all__: list[str] = []


def _product(a: Array, b: Array) -> Array:
    require(min(a.ndim, b.ndim) >= 2, "the operands must have two axes or more")
    if b.ndim == 2:
        # One large product is faster than a batch of small ones.
        rows = a.reshape(math.prod(a.shape[:-1]), a.shape[-1])
        return (rows @ b).reshape(*a.shape[:-1], b.shape[1])
    # NumPy falls back from BLAS to a slow loop on strided operands.
    return np.ascontiguousarray(a) @ np.ascontiguousarray(b)


@kernel("MatMul", types=INEXACT | INDICES)
@arithmetic
def mat_mul(a: Array, b: Array, *, transpose_a: bool = False, transpose_b: bool = False) -> Array:
    require(a.ndim == b.ndim == 2, f"expected matrices, not {a.shape} and {b.shape}")
    return _product(a.T if transpose_a else a, b.T if transpose_b else b)


@kernel("BatchMatMulV2", types=INEXACT | INDICES | type_set("int16"))
@arithmetic
def batch_mat_mul_v2(a: Array, b: Array, *, adj_x: bool = False, adj_y: bool = False) -> Array:
    return _product(a.mT.conj() if adj_x else a, b.mT.conj() if adj_y else b)


@kernel("BatchMatMul", types=INEXACT | INDICES)
def batch_mat_mul(a: Array, b: Array, *, adj_x: bool = False, adj_y: bool = False) -> Array:
    require(a.shape[:-2] == b.shape[:-2], f"the batches of {a.shape} and {b.shape} differ")
    return batch_mat_mul_v2(a, b, adj_x=adj_x, adj_y=adj_y)


@kernel("BatchMatMulV3", types=NUMBERS)
def batch_mat_mul_v3(a: Array, b: Array, *, Tout: DType, adj_x: bool = False, adj_y: bool = False) -> Array:
    return batch_mat_mul_v2(
        a.astype(Tout.numpy, copy=False), b.astype(Tout.numpy, copy=False), adj_x=adj_x, adj_y=adj_y
    )


@kernel("Einsum", types=INEXACT | INDICES)
@arithmetic
def einsum(*operands: Array, equation: str) -> Array:
    labels, result, batch = einsum_labels(equation, [x.ndim for x in operands])
    if len(set(result)) < len(result):
        raise Unsupported("a repeated label in the result is not implemented")
    lengths: dict[str, int] = {}
    for term, x in zip(labels, operands, strict=True):
        for label, length in zip(term, x.shape, strict=True):
            # NumPy would broadcast named axes too.
            require(label in batch or lengths.setdefault(label, length) == length, f"axes {label!r} differ")
    if len(operands) == 1:
        return np.einsum(f"{labels[0]}->{result}", operands[0])
    return _contract(operands[0], labels[0], operands[1], labels[1], result)


def _contract(a: Array, left: str, b: Array, right: str, result: str) -> Array:
    """Arranges the operands as one batch of matrix products."""
    shared = "".join(c for c in result if c in left and c in right)
    rows = "".join(c for c in result if c not in right)
    columns = "".join(c for c in result if c not in left)
    summed = "".join(c for c in dict.fromkeys(left) if c in right and c not in result)
    a, b = (
        np.einsum(f"{left}->{shared}{rows}{summed}", a),
        np.einsum(f"{right}->{shared}{summed}{columns}", b),
    )
    n = len(shared)
    row_shape, column_shape = a.shape[n : n + len(rows)], b.shape[n + len(summed) :]
    depth = math.prod(a.shape[n + len(rows) :])
    product = _product(
        a.reshape(*a.shape[:n], math.prod(row_shape), depth),
        b.reshape(*b.shape[:n], depth, math.prod(column_shape)),
    )
    product = product.reshape(product.shape[:n] + row_shape + column_shape)
    return np.einsum(f"{shared}{rows}{columns}->{result}", product)
