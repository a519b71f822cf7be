"""Ops whose value comes from an attribute or from outside the graph."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from tfg_dialect.dtypes import DType
from tfg_dialect.ir.tensor import Array
from tfg_dialect.ir.types import Shape
from tfg_dialect.semantics.errors import require
from tfg_dialect.semantics.ops.core.records import define
from tfg_dialect.semantics.ops.forwarding import identity
from tfg_dialect.semantics.ops.kernel_support.operands import zeros
from tfg_dialect.semantics.ops.kernel_support.values import Resource, RuntimeValue, TensorList
from tfg_dialect.semantics.ops.shape_support.common_rules import as_declared, one_scalar
from tfg_dialect.semantics.ops.shape_support.dims import PartialShape
from tfg_dialect.semantics.ops.shape_support.lattice import join_partial
from tfg_dialect.semantics.ops.shape_support.tensor_info import TensorInfo
from tfg_dialect.semantics.ops.smt_support.tensors import known_tensor

__all__: list[str] = []


def const(*, value: Array) -> Array:
    return value


def const_shape(*, value: Array) -> TensorInfo:
    return TensorInfo.of_constant(value)


define(
    "Const",
    "HostConst",
    kernel=const,
    exact=True,
    shape=const_shape,
    smt=lambda *, value, dtype: known_tensor(dtype, value),
)
define("Placeholder", shape=as_declared)


def default_shape(default: TensorInfo, *, shape: PartialShape = None) -> PartialShape:
    """A feed is held to the declared shape, but the default is not."""
    return join_partial(shape, default.static_shape)


define("PlaceholderWithDefault", kernel=identity, exact=True, takes_handles=True, shape=default_shape)


def next_element_shape(
    iterator: TensorInfo, *, output_types: Sequence[DType], output_shapes: Sequence[PartialShape]
) -> list[PartialShape]:
    require(len(output_shapes) == len(output_types), "it needs one shape for each output")
    return list(output_shapes)


define("IteratorGetNext", "IteratorGetNextSync", shape=next_element_shape)


def fake_parameter(*, dtype: DType, shape: Shape) -> RuntimeValue:
    """A branch gives this for an output that only the other branch computes."""
    if dtype is DType.VARIANT:
        return TensorList(dtype, None)
    if dtype is DType.RESOURCE:
        return Resource()
    return zeros([size or 0 for size in shape or ()], dtype.numpy)


define("FakeParam", kernel=fake_parameter, shape=as_declared)


def device_index(*, device_names: Sequence[str]) -> Array:
    """The interpreter is a CPU."""
    return np.array([*device_names, "CPU"].index("CPU"), np.int32)


define("DeviceIndex", kernel=device_index, shape=one_scalar)
