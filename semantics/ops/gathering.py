"""Ops that read elements or slices at given indices."""

from __future__ import annotations

import math

import numpy as np
from xdsl.ir import SSAValue

from tfg_dialect.ir.node import NodeOp
from tfg_dialect.ir.tensor import Array
from tfg_dialect.ir.types import dtype_of
from tfg_dialect.semantics.errors import Unsupported, require
from tfg_dialect.semantics.ops.core.builders import Backward, Gradients
from tfg_dialect.semantics.ops.core.records import define
from tfg_dialect.semantics.ops.geometry.axes import positive_axis
from tfg_dialect.semantics.ops.kernel_support.operands import require_in_range, scalar, zeros
from tfg_dialect.semantics.ops.shape_support.dims import (
    PartialShape,
    Symbol,
    SymbolicShape,
    merge_dims,
    unknown_dims,
)
from tfg_dialect.semantics.ops.shape_support.tensor_info import TensorInfo
from tfg_dialect.semantics.ops.smt_support.conditions import as_size, known_axis, require_each, require_that
from tfg_dialect.semantics.ops.smt_support.scalars import Scalar
from tfg_dialect.semantics.ops.smt_support.sizes import Condition, Index, Size, are_equal, is_within, replaced
from tfg_dialect.semantics.ops.smt_support.tensors import SymbolicTensor

__all__ = ["flat_rows", "gather", "gather_nd", "gather_nd_shape", "gather_shape", "require_strict"]


def gather(x: Array, indices: Array, axis: Array | None = None, *, batch_dims: int = 0) -> Array:
    along = positive_axis(0 if axis is None else scalar(axis), x.ndim)
    batch = batch_dims + indices.ndim if batch_dims < 0 else batch_dims
    require(
        0 <= batch <= min(along, indices.ndim) and x.shape[:batch] == indices.shape[:batch],
        f"{batch_dims} batch axes do not fit {x.shape} and {indices.shape}",
    )
    shape = x.shape[:along] + indices.shape[batch:] + x.shape[along + 1 :]
    if 0 in shape:
        return zeros(shape, x.dtype)
    require_in_range(indices, x.shape[along])
    if not batch:
        # Indexing reads a splat in place, where `take` would first expand it.
        return x[(*[slice(None)] * along, indices.ravel())].reshape(shape)
    count = math.prod(x.shape[:batch])
    rows = x.reshape(count, math.prod(x.shape[batch:along]), x.shape[along], -1)
    return np.take_along_axis(rows, indices.reshape(count, 1, -1, 1).astype(np.intp), 2).reshape(shape)


def gather_shape(
    x: TensorInfo, indices: TensorInfo, axis: TensorInfo | None = None, *, batch_dims: int = 0
) -> TensorInfo | SymbolicShape:
    if x.shape is None or indices.shape is None:
        return None
    batch = batch_dims + len(indices.shape) if batch_dims < 0 else batch_dims
    along = 0 if axis is None else axis.integer
    if along is None:
        return unknown_dims(len(x.shape) - 1 + len(indices.shape) - batch)
    along, array = positive_axis(along, len(x.shape)), x.array()
    if x.elements and array is not None and indices.integers and not batch:
        positions = np.array(indices.array(), np.int64)
        return TensorInfo.of_elements(array.take(positions, along))
    shared = map(merge_dims, x.shape[:batch], indices.shape)
    return (*shared, *x.shape[batch:along], *indices.shape[batch:], *x.shape[along + 1 :])


def gather_gradient(g: Backward, node: NodeOp, dy: SSAValue) -> Gradients:
    """Gathers the flat position of each element as the node does, and so serves any axis and batch."""
    x, *rest = node.inputs
    attrs = {"batch_dims": node.attr("batch_dims")} if node.op_type == "GatherV2" else {}
    size, shape = g.Size(x), g.Shape(x)
    positions = g.Reshape(g.Range(g.constant(0), size, g.constant(1)), shape)
    origins = g.node(node.op_type, positions, *rest, **attrs).outputs[0]
    return [g.Reshape(g.UnsortedSegmentSum(dy, origins, size), shape), *[None] * len(rest)]


def gather_smt(
    x: SymbolicTensor, indices: SymbolicTensor, axis: SymbolicTensor | None = None, *, batch_dims: int = 0
) -> SymbolicTensor:
    along = known_axis(0 if axis is None else axis.scalar(), x.rank)
    batch = batch_dims + indices.rank if batch_dims < 0 else batch_dims
    require(
        0 <= batch <= min(along, indices.rank),
        f"batch_dims is {batch_dims}, which is out of range for the axis or the indices",
    )
    require_that(are_equal(x.shape[:batch], indices.shape[:batch]))
    shape, end = replaced(x.shape, along, *indices.shape[batch:]), along + indices.rank - batch

    def position(index: Index) -> Size:
        return as_size(indices.at(index[:batch] + index[along:end]))

    def is_valid(index: Index) -> Condition:
        return is_within([position(index)], [x.shape[along]])

    def at(index: Index) -> Scalar:
        return x.at((*index[:along], position(index), *index[end:]))

    return SymbolicTensor(x.dtype, shape, require_each(shape, is_valid, at))


define(
    "GatherV2",
    "Gather",
    kernel=gather,
    exact=True,
    shape=gather_shape,
    gradient=gather_gradient,
    smt=gather_smt,
)


def require_strict(bad_indices_policy: str) -> None:
    if bad_indices_policy == "IGNORE":
        raise Unsupported("ignoring bad indices is not implemented")


def flat_rows(indices: Array, shape: tuple[int, ...]) -> tuple[Array, int, tuple[int, ...]]:
    """Reads the last axis as coordinates. Gives their flat numbers, the count of rows, and a row's shape."""
    require(
        indices.ndim >= 1 and indices.shape[-1] <= len(shape), f"indices {indices.shape} do not fit {shape}"
    )
    depth = indices.shape[-1]
    numbers = np.zeros(indices.shape[:-1], np.int64)
    for axis, length in enumerate(shape[:depth]):
        require_in_range(indices[..., axis], length)
        numbers = numbers * length + indices[..., axis]
    return np.asarray(numbers), math.prod(shape[:depth]), shape[depth:]


def gather_nd(x: Array, indices: Array, *, bad_indices_policy: str = "") -> Array:
    require_strict(bad_indices_policy)
    require(x.ndim >= 1, "the input must have rank 1 or more")
    numbers, count, row = flat_rows(indices, x.shape)
    require(x.size or not numbers.size, "cannot gather from an empty tensor")
    return x.reshape(count, *row)[numbers.ravel()].reshape(numbers.shape + row)


def gather_nd_shape(x: TensorInfo, indices: TensorInfo) -> SymbolicShape:
    if x.shape is None or indices.shape is None or isinstance(depth := indices.shape[-1], Symbol):
        return None
    return indices.shape[:-1] + x.shape[depth:]


def gather_nd_gradient(g: Backward, node: NodeOp, dy: SSAValue) -> Gradients:
    x, indices = node.inputs
    return [g.ScatterNd(indices, dy, g.cast(g.Shape(x), dtype_of(indices))), None]


define("GatherNd", kernel=gather_nd, exact=True, shape=gather_nd_shape, gradient=gather_nd_gradient)


def dynamic_partition(x: Array, partitions: Array, *, num_partitions: int) -> list[Array]:
    require(
        x.shape[: partitions.ndim] == partitions.shape, f"partitions {partitions.shape} do not fit {x.shape}"
    )
    require_in_range(partitions, num_partitions)
    return [x[partitions == number] for number in range(num_partitions)]


def dynamic_partition_shape(
    x: TensorInfo, partitions: TensorInfo, *, num_partitions: int
) -> list[PartialShape]:
    known = x.shape is not None and partitions.rank is not None
    return [(None, *(x.shape or ())[partitions.rank :]) if known else None] * num_partitions


def dynamic_partition_gradient(g: Backward, node: NodeOp, *dy: SSAValue) -> Gradients:
    x, partitions = node.inputs
    numbers = g.Reshape(g.Range(g.constant(0), g.Size(partitions), g.constant(1)), g.Shape(partitions))
    origins = g.node("DynamicPartition", numbers, partitions, num_partitions=len(dy)).outputs
    return [g.Reshape(g.DynamicStitch(list(origins), list(dy)), g.Shape(x)), None]


define(
    "DynamicPartition",
    kernel=dynamic_partition,
    exact=True,
    shape=dynamic_partition_shape,
    gradient=dynamic_partition_gradient,
)
