"""The shape that a reshape asks for, where one size may be left to be worked out."""

from __future__ import annotations

import itertools
from collections.abc import Sequence

from tfg_dialect.semantics.ops.smt_support.conditions import require_that
from tfg_dialect.semantics.ops.smt_support.sizes import (
    Index,
    Size,
    all_of,
    any_of,
    choose,
    is_equal,
    negation,
    product_of,
    quotient,
    remainder,
)
from tfg_dialect.semantics.ops.smt_support.tensors import SymbolicTensor

__all__ = ["completed_shape"]


def _product_without_zeros(sizes: Sequence[Size]) -> Size:
    return product_of(choose(is_equal(size, 0), 1, size) for size in sizes)


def completed_shape(x: SymbolicTensor, dims: Sequence[Size]) -> Index:
    """`dims` with a size in place of a -1. The op fails unless the elements of `x` fit.

    It makes no cases: two reshapes by one unknown shape then have the same terms, which z3 need not multiply.
    """
    are_missing = [is_equal(dim, -1) for dim in dims]
    given = [choose(is_missing, 1, dim) for is_missing, dim in zip(are_missing, dims, strict=True)]
    count, has_zero = product_of(given), any_of(is_equal(dim, 0) for dim in dims)
    require_that(*(dim >= -1 for dim in dims))
    require_that(*(negation(all_of(pair)) for pair in itertools.combinations(are_missing, 2)))
    fills_whole = choose(any_of(are_missing), is_equal(remainder(x.size, count), 0), is_equal(x.size, count))
    require_that(choose(has_zero, is_equal(x.size, 0), fills_whole))
    # Beside a zero, TensorFlow leaves the zeros of both shapes out of the division.
    beside_zero = quotient(_product_without_zeros(x.shape), _product_without_zeros(given))
    inferred = choose(has_zero, beside_zero, quotient(x.size, count))
    return tuple(choose(is_missing, inferred, dim) for is_missing, dim in zip(are_missing, dims, strict=True))
