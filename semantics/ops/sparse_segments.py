"""Sums and means of selected rows, which are used to combine the embeddings of several ids."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np
from xdsl.ir import SSAValue

from tfg_dialect.ir.node import NodeOp
from tfg_dialect.ir.tensor import Array
from tfg_dialect.ir.types import dtype_of
from tfg_dialect.semantics.errors import require
from tfg_dialect.semantics.ops.core.builders import Backward, Builder, Gradients
from tfg_dialect.semantics.ops.core.records import define
from tfg_dialect.semantics.ops.kernel_support.float_mode import arithmetic
from tfg_dialect.semantics.ops.kernel_support.operands import require_in_range, require_same_shape, scalar
from tfg_dialect.semantics.ops.kernel_support.type_sets import FLOATS, REALS
from tfg_dialect.semantics.ops.segments import reduce_rows, segment_count, segment_shape, segment_sizes
from tfg_dialect.semantics.ops.shape_support.dims import PartialShape
from tfg_dialect.semantics.ops.shape_support.tensor_info import TensorInfo

__all__: list[str] = []


def _gathered(divisor: Callable[[Array], Array]) -> Callable[..., Array]:
    """Sums chosen rows, as an embedding of several ids does. `divisor` gets the size of each segment."""

    @arithmetic
    def reduce_segments(x: Array, indices: Array, ids: Array, count: Array | None = None) -> Array:
        require(x.ndim >= 1, "the tensor must have rows")
        require_in_range(indices, len(x))
        needed = segment_count(ids)
        require_same_shape(indices, ids)
        totals = reduce_rows(np.add, x[indices], ids, needed if count is None else scalar(count), 0)
        return (
            totals
            if divisor is np.ones_like
            else totals / divisor(segment_sizes(ids, totals).astype(x.dtype))
        )

    return reduce_segments


def _gathered_backward(divisor: Callable[[Array], Array]) -> Callable[..., Array]:
    @arithmetic
    def spread(dy: Array, indices: Array, ids: Array, count: Array) -> Array:
        require(dy.ndim >= 1 and ids.ndim == 1, "it needs a tensor with rows, and a vector of ids")
        require_same_shape(indices, ids)
        require_in_range(ids, len(dy))
        require_in_range(indices, scalar(count))
        shares = dy / divisor(segment_sizes(ids, dy).astype(dy.dtype))
        return reduce_rows(np.add, shares[ids], indices, scalar(count), 0)

    return spread


def _gathered_gradient(backward_op: str) -> Callable[..., Gradients]:
    def rule(g: Backward, node: NodeOp, dy: SSAValue) -> Gradients:
        x, indices, ids, *count = node.inputs
        rows = g.GatherV2(g.Shape(x), g.constant(0), g.constant(0))
        return [g.node(backward_op, dy, indices, ids, rows).outputs[0], None, None, *[None] * len(count)]

    return rule


def gathered_shape(
    x: TensorInfo, indices: TensorInfo, ids: TensorInfo, count: TensorInfo | None = None
) -> PartialShape:
    if count is None:
        return segment_shape(x, ids)
    return None if x.shape is None else (count.as_size(), *x.shape[1:])


define(
    "SparseSegmentSum",
    "SparseSegmentSumWithNumSegments",
    kernel=_gathered(np.ones_like),
    types=REALS,
    shape=gathered_shape,
    gradient=_gathered_gradient("SparseSegmentSumGrad"),
)
define("SparseSegmentSumGrad", kernel=_gathered_backward(np.ones_like), types=FLOATS, shape=gathered_shape)

define(
    "SparseSegmentMean",
    "SparseSegmentMeanWithNumSegments",
    kernel=_gathered(np.positive),
    types=FLOATS,
    shape=gathered_shape,
    gradient=_gathered_gradient("SparseSegmentMeanGrad"),
)
define("SparseSegmentMeanGrad", kernel=_gathered_backward(np.positive), types=FLOATS, shape=gathered_shape)

define(
    "SparseSegmentSqrtN",
    "SparseSegmentSqrtNWithNumSegments",
    kernel=_gathered(np.sqrt),
    types=FLOATS,
    shape=gathered_shape,
    gradient=_gathered_gradient("SparseSegmentSqrtNGrad"),
)
define("SparseSegmentSqrtNGrad", kernel=_gathered_backward(np.sqrt), types=FLOATS, shape=gathered_shape)


def _only_used_rows(backward_op: str) -> Callable[..., list[SSAValue]]:
    def formula(
        g: Builder, dy: SSAValue, indices: SSAValue, ids: SSAValue, count: SSAValue
    ) -> list[SSAValue]:
        dense, axis = g.node(backward_op, dy, indices, ids, count).outputs[0], g.constant(0)
        uses = g.UnsortedSegmentSum(g.OnesLike(indices), indices, count)
        rows = g.cast(g.Squeeze(g.Where(uses), squeeze_dims=[1]), dtype_of(indices))
        return [g.GatherV2(dense, rows, axis), rows]

    return formula


define("SparseSegmentSumGradV2", decomposition=_only_used_rows("SparseSegmentSumGrad"))
define("SparseSegmentMeanGradV2", decomposition=_only_used_rows("SparseSegmentMeanGrad"))
define("SparseSegmentSqrtNGradV2", decomposition=_only_used_rows("SparseSegmentSqrtNGrad"))
