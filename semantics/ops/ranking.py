"""Ops about the order of the elements in a row."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from xdsl.ir import SSAValue

from tfg_dialect.dtypes import DType
from tfg_dialect.ir.tensor import Array
from tfg_dialect.semantics.errors import Unsupported, require
from tfg_dialect.semantics.ops.core.builders import Builder
from tfg_dialect.semantics.ops.core.records import define
from tfg_dialect.semantics.ops.kernel_support.exactness import has_no_ties
from tfg_dialect.semantics.ops.kernel_support.float_mode import widen
from tfg_dialect.semantics.ops.kernel_support.operands import scalar
from tfg_dialect.semantics.ops.kernel_support.type_sets import REALS
from tfg_dialect.semantics.ops.kernel_support.variation import always
from tfg_dialect.semantics.ops.shape_support.dims import SymbolicShape
from tfg_dialect.semantics.ops.shape_support.tensor_info import TensorInfo

__all__: list[str] = []


def nth_element(x: Array, n: Array, *, reverse: bool) -> Array:
    rank = scalar(n)
    require(x.ndim and 0 <= rank < x.shape[-1], f"shape {x.shape} has no element {rank}")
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
