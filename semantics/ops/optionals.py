"""Ops on optional values, which an If uses to pass intermediate results to its gradient."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from tfg_dialect.dtypes import DType
from tfg_dialect.ir.tensor import Array
from tfg_dialect.ir.types import Shape, fits
from tfg_dialect.semantics.errors import require
from tfg_dialect.semantics.ops.core.records import define
from tfg_dialect.semantics.ops.kernel_support.values import TensorList
from tfg_dialect.semantics.ops.shape_support.common_rules import one_scalar
from tfg_dialect.semantics.ops.shape_support.dims import PartialShape
from tfg_dialect.semantics.ops.shape_support.tensor_info import TensorInfo

__all__: list[str] = []


def from_value(*components: Any) -> TensorList:
    return TensorList(DType.VARIANT, None, components)


define(
    "OptionalFromValue", "OptionalNone", kernel=from_value, exact=True, takes_handles=True, shape=one_scalar
)


def has_value(optional: TensorList) -> Array:
    return np.array(bool(optional.items))


define("OptionalHasValue", kernel=has_value, takes_handles=True, shape=one_scalar)


def get_value(
    optional: TensorList, *, output_types: Sequence[DType], output_shapes: Sequence[Shape]
) -> list[Any]:
    require(optional.items, "the optional has no value")
    require(
        len(optional.items) == len(output_types) == len(output_shapes),
        f"the optional has {len(optional.items)} components, which does not match the outputs",
    )
    for item, dtype, shape in zip(optional.items, output_types, output_shapes, strict=True):
        if isinstance(item, np.ndarray):
            require(
                item.dtype == dtype.numpy and fits(item.shape, shape),
                f"a component is not {dtype} of shape {shape}",
            )
    return list(optional.items)


def get_value_shape(
    optional: TensorInfo, *, output_types: Sequence[DType], output_shapes: Sequence[PartialShape]
) -> list[PartialShape]:
    require(len(output_shapes) == len(output_types), "it needs one shape for each output")
    return list(output_shapes)


define("OptionalGetValue", kernel=get_value, exact=True, takes_handles=True, shape=get_value_shape)
