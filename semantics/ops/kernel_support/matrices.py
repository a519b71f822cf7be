"""Batches of matrices, which lie in the last two axes."""

from __future__ import annotations

import numpy as np

from tfg_dialect.ir.tensor import Array
from tfg_dialect.semantics.errors import require
from tfg_dialect.semantics.ops.kernel_support.type_sets import COMPLEX, WIDE_FLOATS

__all__ = ["FACTORABLE", "adjoint_of", "require_matrices", "require_square"]

FACTORABLE = WIDE_FLOATS | COMPLEX


def require_matrices(*values: Array) -> None:
    for x in values:
        require(x.ndim >= 2, f"shape {x.shape} has fewer than two axes")


def require_square(x: Array) -> None:
    require(x.ndim >= 2 and x.shape[-1] == x.shape[-2], f"the matrices of shape {x.shape} are not square")


def adjoint_of(x: Array) -> Array:
    return np.conj(x.mT)
