"""Ops that write elements or slices at given indices."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np
from xdsl.ir import SSAValue

from tfg_dialect.ir.node import NodeOp
from tfg_dialect.ir.tensor import Array
from tfg_dialect.semantics.errors import Unsupported, require
from tfg_dialect.semantics.ops.core.builders import Backward, Gradients
from tfg_dialect.semantics.ops.core.records import define
from tfg_dialect.semantics.ops.gathering import flat_rows, require_strict
from tfg_dialect.semantics.ops.kernel_support.float_mode import arithmetic
from tfg_dialect.semantics.ops.kernel_support.operands import require_in_range, sizes, zeros
from tfg_dialect.semantics.ops.kernel_support.type_sets import BOOL, NUMBERS, REALS
from tfg_dialect.semantics.ops.shape_support.common_rules import like_first_input
from tfg_dialect.semantics.ops.shape_support.dims import PartialShape, SymbolicShape, merge_shapes
from tfg_dialect.semantics.ops.shape_support.tensor_info import TensorInfo

__all__ = ["scatter_add", "scatter_at", "scatter_rows"]


def scatter_rows(x: Array, indices: Array, updates: Array, combine: np.ufunc | None) -> Array:
    """A copy of `x` whose rows are combined with the updates or, without `combine`, replaced by the last."""
    require(
        updates.shape in ((), indices.shape + x.shape[1:]), f"updates {updates.shape} do not fit the indices"
    )
    require_in_range(indices, len(x))
    result = x.copy()
    if combine is None:
        result[indices.ravel()] = updates.reshape(indices.size, *x.shape[1:]) if updates.ndim else updates
    elif combine in (np.maximum, np.minimum) and (np.isnan(x).any() or np.isnan(updates).any()):
        raise Unsupported("a minimum or maximum with a NaN depends on its position in the tensor")
    else:
        combine.at(result, indices, updates)
    return result


def _update_rows(combine: np.ufunc | None) -> Callable[[Array, Array, Array], Array]:
    """The interpreter writes the result into the buffer of `x`. A row's number wraps around."""

    def update(x: Array, rows: Array, updates: Array) -> Array:
        require(
            x.ndim >= 1 and rows.ndim == 1, "it needs a tensor of rank 1 or more, and a vector of row indices"
        )
        require(updates.shape == rows.shape + x.shape[1:], f"updates {updates.shape} do not fit the rows")
        return scatter_rows(x, rows % len(x), updates, combine) if x.size and updates.size else x

    return update


define("InplaceUpdate", kernel=_update_rows(None), exact=True, shape=like_first_input)
define("InplaceAdd", kernel=_update_rows(np.add), types=NUMBERS, shape=like_first_input)
define("InplaceSub", kernel=_update_rows(np.subtract), types=NUMBERS, shape=like_first_input)


def scatter_at(x: Array, indices: Array, updates: Array, combine: np.ufunc | None) -> Array:
    """Like `scatter_rows`, for indices whose last axis has coordinates."""

    def scatter(old: Array, new: Array) -> Array:
        return scatter_rows(old.reshape(count, *row), numbers, new, combine).reshape(x.shape)

    require(x.ndim >= 1, "the output must have rank 1 or more")
    numbers, count, row = flat_rows(indices, x.shape)
    require(updates.shape == numbers.shape + row, f"updates {updates.shape} do not fit the indices")
    return (arithmetic(scatter) if combine else scatter)(x, updates)


def _tensor_scatter(combine: np.ufunc | None) -> Callable[..., Array]:
    def kernel(x: Array, indices: Array, updates: Array, *, bad_indices_policy: str = "") -> Array:
        require_strict(bad_indices_policy)
        return scatter_at(x, indices, updates, combine)

    return kernel


scatter_add = _tensor_scatter(np.add)


def scatter_update_gradient(g: Backward, node: NodeOp, dy: SSAValue) -> Gradients:
    _, indices, updates = node.inputs
    return [g.TensorScatterUpdate(dy, indices, g.ZerosLike(updates)), None, g.GatherNd(dy, indices)]


define(
    "TensorScatterUpdate",
    kernel=_tensor_scatter(None),
    exact=True,
    shape=like_first_input,
    gradient=scatter_update_gradient,
)


def scatter_add_gradient(g: Backward, node: NodeOp, dy: SSAValue) -> Gradients:
    return [dy, None, g.GatherNd(dy, node.inputs[1])]


define(
    "TensorScatterAdd",
    "ScatterNdNonAliasingAdd",
    kernel=scatter_add,
    types=NUMBERS | BOOL,
    shape=like_first_input,
    gradient=scatter_add_gradient,
)


def scatter_sub_gradient(g: Backward, node: NodeOp, dy: SSAValue) -> Gradients:
    return [dy, None, g.Neg(g.GatherNd(dy, node.inputs[1]))]


define(
    "TensorScatterSub",
    kernel=_tensor_scatter(np.subtract),
    types=NUMBERS,
    shape=like_first_input,
    gradient=scatter_sub_gradient,
)
define("TensorScatterMax", kernel=_tensor_scatter(np.maximum), types=REALS, shape=like_first_input)
define("TensorScatterMin", kernel=_tensor_scatter(np.minimum), types=REALS, shape=like_first_input)


def scatter_nd(indices: Array, updates: Array, shape: Array, *, bad_indices_policy: str = "") -> Array:
    return scatter_add(
        zeros(sizes(shape), updates.dtype), indices, updates, bad_indices_policy=bad_indices_policy
    )


def scatter_nd_shape(indices: TensorInfo, updates: TensorInfo, shape: TensorInfo) -> SymbolicShape:
    return shape.as_shape()


def scatter_nd_gradient(g: Backward, node: NodeOp, dy: SSAValue) -> Gradients:
    return [None, g.GatherNd(dy, node.inputs[0]), None]


define(
    "ScatterNd", kernel=scatter_nd, sized_by_values=True, shape=scatter_nd_shape, gradient=scatter_nd_gradient
)


def sparse_to_dense(
    indices: Array, shape: Array, values: Array, default: Array, *, validate_indices: bool = True
) -> Array:
    require(
        indices.ndim <= 2 and default.ndim == 0, "expected at most a matrix of indices, and a scalar default"
    )
    points = indices if indices.ndim == 2 else indices.reshape(-1, 1)
    require(shape.shape == points.shape[1:], f"shape {shape} does not fit the indices")
    dense = np.full(sizes(shape), default, values.dtype)
    numbers, _, _ = flat_rows(points, dense.shape)
    require(not validate_indices or (np.diff(numbers) > 0).all(), "the indices repeat or are out of order")
    return scatter_rows(dense.ravel(), numbers, values, None).reshape(dense.shape)


def sparse_to_dense_shape(indices: TensorInfo, shape: TensorInfo, *_: TensorInfo) -> SymbolicShape:
    return shape.as_shape()


define("SparseToDense", kernel=sparse_to_dense, exact=True, sized_by_values=True, shape=sparse_to_dense_shape)


def dynamic_stitch(*operands: Array) -> Array:
    all_indices, all_data = operands[: len(operands) // 2], operands[len(operands) // 2 :]
    count = max(int(indices.max(initial=-1)) for indices in all_indices) + 1
    result = zeros((count, *all_data[0].shape[all_indices[0].ndim :]), all_data[0].dtype)
    for indices, data in zip(all_indices, all_data, strict=True):
        require(data.shape == indices.shape + result.shape[1:], f"data {data.shape} does not fit its indices")
        result = scatter_rows(result, indices, data, None)
    return result


def dynamic_stitch_shape(*inputs: TensorInfo) -> PartialShape:
    pieces = list(zip(inputs[: len(inputs) // 2], inputs[len(inputs) // 2 :], strict=True))
    row = merge_shapes(
        *(x.shape[at.rank :] for at, x in pieces if x.shape is not None and at.rank is not None)
    )
    known = all(at.integers is not None for at, _ in pieces)
    count = max((i for at, _ in pieces for i in at.integers or ()), default=-1) + 1 if known else None
    return None if row is None else (count, *row)


def dynamic_stitch_gradient(g: Backward, node: NodeOp, dy: SSAValue) -> Gradients:
    all_indices = node.inputs[: len(node.inputs) // 2]
    return [*[None] * len(all_indices), *(g.GatherV2(dy, indices, g.constant(0)) for indices in all_indices)]


define(
    "DynamicStitch",
    "ParallelDynamicStitch",
    kernel=dynamic_stitch,
    exact=True,
    shape=dynamic_stitch_shape,
    gradient=dynamic_stitch_gradient,
)
