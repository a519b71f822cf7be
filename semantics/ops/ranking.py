"""Ops that depend on the order of the elements in a row, such as NthElement."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from xdsl.ir import SSAValue

from tfg_dialect.dtypes import DType
from tfg_dialect.ir.tensor import Array
from tfg_dialect.semantics.errors import Unsupported, require
from tfg_dialect.semantics.ops.core.builders import Builder
from tfg_dialect.semantics.ops.core.records import define
from tfg_dialect.semantics.ops.geometry.axes import positive_axis
from tfg_dialect.semantics.ops.kernel_support.attribute_tests import always
from tfg_dialect.semantics.ops.kernel_support.exactness import has_no_ties
from tfg_dialect.semantics.ops.kernel_support.float_mode import widen
from tfg_dialect.semantics.ops.kernel_support.libraries import library
from tfg_dialect.semantics.ops.kernel_support.operands import scalar
from tfg_dialect.semantics.ops.kernel_support.type_sets import FLOATS, REALS
from tfg_dialect.semantics.ops.searching import top_k
from tfg_dialect.semantics.ops.shape_support.dims import Symbol, SymbolicShape
from tfg_dialect.semantics.ops.shape_support.tensor_info import TensorInfo

__all__: list[str] = []


def nth_element(x: Array, n: Array, *, reverse: bool) -> Array:
    rank = scalar(n)
    require(
        x.ndim and 0 <= rank < x.shape[-1],
        f"index {rank} is out of range for the last axis of shape {x.shape}",
    )
    if (x != x).any():
        raise Unsupported("the place of NaN among the values is not defined")
    place = x.shape[-1] - 1 - rank if reverse else rank
    return np.partition(widen(x), place)[..., place].astype(x.dtype)


def nth_element_shape(x: TensorInfo, n: TensorInfo) -> SymbolicShape:
    return x.shape and x.shape[:-1]


define("NthElement", kernel=nth_element, types=REALS, exact_if=has_no_ties, shape=nth_element_shape)


def top_k_v1(g: Builder, x: SSAValue, *, k: int, sorted: bool) -> Sequence[SSAValue]:
    require(k < 2**31, "k is too large")
    return list(g.node("TopKV2", x, g.constant(k), sorted=sorted).outputs)


# Old graphs have it, but TensorFlow no longer finds its kernel.
define("TopK", decomposition=top_k_v1, cpu_refuses=always)


def in_top_k_v1(g: Builder, predictions: SSAValue, targets: SSAValue, *, k: int, T: DType) -> SSAValue:
    return g.InTopKV2(predictions, targets, g.constant(np.clip(k, 0, 2**31 - 1), T))


define("InTopK", decomposition=in_top_k_v1)


def approximate_top_k(
    x: Array, *, k: int, reduction_dimension: int, is_max_k: bool, aggregate_to_topk: bool
) -> list[Array]:
    """It is exact here, as on TensorFlow's CPU."""
    if not aggregate_to_topk:
        raise Unsupported("results that are not aggregated are not implemented")
    axis, sign = positive_axis(reduction_dimension, x.ndim), x.dtype.type(1 if is_max_k else -1)
    values, indices = top_k(np.moveaxis(x * sign, axis, -1), np.array(k))
    return [np.moveaxis(values * sign, -1, axis), np.moveaxis(indices, -1, axis)]


def approximate_top_k_shape(
    x: TensorInfo, *, k: int, reduction_dimension: int, aggregate_to_topk: bool
) -> list[SymbolicShape]:
    if x.shape is None:
        return [None, None]
    axis = positive_axis(reduction_dimension, len(x.shape))
    return [(*x.shape[:axis], k if aggregate_to_topk else Symbol(), *x.shape[axis + 1 :])] * 2


define(
    "ApproxTopK",
    kernel=approximate_top_k,
    types=FLOATS,
    varies_by_runtime=always,
    shape=approximate_top_k_shape,
)


def isotonic_regression(x: Array, *, output_dtype: DType) -> list[Array]:
    """The nearest rows that never rise, and for each element the number of the level stretch that it is in."""
    require(x.ndim, "the input must have rank 1 or more")
    if not np.isfinite(x).all():
        raise Unsupported("a value is not finite")
    fitted, segments = np.empty(x.shape, output_dtype.numpy), np.empty(x.shape, np.int32)
    for index in np.ndindex(x.shape[:-1]) if x.size else ():
        fit = library("scipy.optimize").isotonic_regression(x[index].astype(np.float64), increasing=False)
        fitted[index], segments[index] = fit.x, np.repeat(np.arange(len(fit.weights)), np.diff(fit.blocks))
    return [fitted, segments]


def isotonic_shape(x: TensorInfo) -> list[SymbolicShape]:
    return [x.shape] * 2


define("IsotonicRegression", kernel=isotonic_regression, types=REALS, shape=isotonic_shape)
