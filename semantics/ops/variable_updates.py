"""Ops that update part of a variable, in versions for reference variables and for resource variables."""

from __future__ import annotations

from collections.abc import Callable
from functools import wraps

import numpy as np

from tfg_dialect.ir.tensor import Array
from tfg_dialect.semantics.errors import Unsupported, require
from tfg_dialect.semantics.ops.core.records import define
from tfg_dialect.semantics.ops.gathering import require_strict
from tfg_dialect.semantics.ops.kernel_support.float_mode import arithmetic
from tfg_dialect.semantics.ops.kernel_support.operands import scalar
from tfg_dialect.semantics.ops.kernel_support.type_sets import INDICES, INTEGERS
from tfg_dialect.semantics.ops.kernel_support.values import Ref, Variable
from tfg_dialect.semantics.ops.scattering import scatter_at, scatter_rows
from tfg_dialect.semantics.ops.shape_support.common_rules import like_first_input, no_outputs, one_scalar
from tfg_dialect.semantics.ops.slicing import strided_update
from tfg_dialect.semantics.ops.variables import store, tensor_in

__all__: list[str] = []


def _scatter(combine: np.ufunc | None) -> Callable[..., Ref | None]:
    def scatter(handle: Variable | Ref, indices: Array, updates: Array) -> Ref | None:
        def rows(old: Array, new: Array) -> Array:
            return scatter_rows(old, indices, new, combine)

        old = tensor_in(handle, updates.dtype)
        require(old.ndim >= 1, "the variable must have rank 1 or more")
        if combine is np.divide and old.dtype in INTEGERS:
            raise Unsupported("dividing the rows of an integer variable is not implemented")
        # Only the op for resources refuses a float zero.
        require(combine is not np.divide or isinstance(handle, Ref) or updates.all(), "division by zero")
        return store(handle, (arithmetic(rows) if combine else rows)(old, updates))

    return scatter


define("ScatterUpdate", kernel=_scatter(None), takes_handles=True, takes_ref=True, shape=like_first_input)
define("ResourceScatterUpdate", kernel=_scatter(None), takes_handles=True, shape=no_outputs)
define("ScatterAdd", kernel=_scatter(np.add), takes_handles=True, takes_ref=True, shape=like_first_input)
define("ResourceScatterAdd", kernel=_scatter(np.add), takes_handles=True, shape=no_outputs)
define("ScatterSub", kernel=_scatter(np.subtract), takes_handles=True, takes_ref=True, shape=like_first_input)
define("ResourceScatterSub", kernel=_scatter(np.subtract), takes_handles=True, shape=no_outputs)
define("ScatterMul", kernel=_scatter(np.multiply), takes_handles=True, takes_ref=True, shape=like_first_input)
define("ResourceScatterMul", kernel=_scatter(np.multiply), takes_handles=True, shape=no_outputs)
define("ScatterDiv", kernel=_scatter(np.divide), takes_handles=True, takes_ref=True, shape=like_first_input)
define("ResourceScatterDiv", kernel=_scatter(np.divide), takes_handles=True, shape=no_outputs)
define("ScatterMax", kernel=_scatter(np.maximum), takes_handles=True, takes_ref=True, shape=like_first_input)
define("ResourceScatterMax", kernel=_scatter(np.maximum), takes_handles=True, shape=no_outputs)
define("ScatterMin", kernel=_scatter(np.minimum), takes_handles=True, takes_ref=True, shape=like_first_input)
define("ResourceScatterMin", kernel=_scatter(np.minimum), takes_handles=True, shape=no_outputs)


def _scatter_nd(combine: np.ufunc | None) -> Callable[..., Ref | None]:
    def scatter(
        handle: Variable | Ref, indices: Array, updates: Array, *, bad_indices_policy: str = ""
    ) -> Ref | None:
        require_strict(bad_indices_policy)
        if indices.ndim < 2:
            raise Unsupported("indices with fewer than two axes are not implemented")
        return store(handle, scatter_at(tensor_in(handle, updates.dtype), indices, updates, combine))

    return scatter


define(
    "ScatterNdUpdate", kernel=_scatter_nd(None), takes_handles=True, takes_ref=True, shape=like_first_input
)
define("ResourceScatterNdUpdate", kernel=_scatter_nd(None), takes_handles=True, shape=no_outputs)
define("ScatterNdAdd", kernel=_scatter_nd(np.add), takes_handles=True, takes_ref=True, shape=like_first_input)
define("ResourceScatterNdAdd", kernel=_scatter_nd(np.add), takes_handles=True, shape=no_outputs)
define(
    "ScatterNdSub",
    kernel=_scatter_nd(np.subtract),
    takes_handles=True,
    takes_ref=True,
    shape=like_first_input,
)
define("ResourceScatterNdSub", kernel=_scatter_nd(np.subtract), takes_handles=True, shape=no_outputs)
define(
    "ScatterNdMax", kernel=_scatter_nd(np.maximum), takes_handles=True, takes_ref=True, shape=like_first_input
)
define("ResourceScatterNdMax", kernel=_scatter_nd(np.maximum), takes_handles=True, shape=no_outputs)
define(
    "ScatterNdMin", kernel=_scatter_nd(np.minimum), takes_handles=True, takes_ref=True, shape=like_first_input
)
define("ResourceScatterNdMin", kernel=_scatter_nd(np.minimum), takes_handles=True, shape=no_outputs)


@wraps(strided_update)
def assign_slice(handle: Variable | Ref, *operands: Array, **masks: int) -> Ref | None:
    return store(handle, strided_update(tensor_in(handle, operands[-1].dtype), *operands, **masks))


define("StridedSliceAssign", kernel=assign_slice, takes_handles=True, takes_ref=True, shape=like_first_input)
define("ResourceStridedSliceAssign", kernel=assign_slice, takes_handles=True, shape=no_outputs)


def count_up_to(handle: Variable | Ref, *, limit: int) -> Array:
    old = tensor_in(handle)
    require(old.dtype in INDICES and scalar(old) < limit, f"the counter has reached {limit}")
    store(handle, np.asarray(old + 1))
    return old


define(
    "CountUpTo", "ResourceCountUpTo", kernel=count_up_to, takes_handles=True, takes_ref=True, shape=one_scalar
)
