"""Resource variables and reference variables."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from xdsl.ir import SSAValue

from tfg_dialect.dtypes import DType
from tfg_dialect.ir.attribute_kinds import ANONYMOUS
from tfg_dialect.ir.node import NodeOp
from tfg_dialect.ir.tensor import Array
from tfg_dialect.ir.types import Shape, dtype_of, fits
from tfg_dialect.semantics.errors import KernelError, Unsupported, require
from tfg_dialect.semantics.ops.arithmetic import add, subtract
from tfg_dialect.semantics.ops.core.builders import Backward, Gradients, no_gradient
from tfg_dialect.semantics.ops.core.records import define
from tfg_dialect.semantics.ops.forwarding import identity_gradient
from tfg_dialect.semantics.ops.gathering import gather, gather_nd, gather_nd_shape, gather_shape
from tfg_dialect.semantics.ops.kernel_support.operands import require_same_shape
from tfg_dialect.semantics.ops.kernel_support.type_sets import NUMBERS, require_type
from tfg_dialect.semantics.ops.kernel_support.values import (
    Ref,
    Resource,
    RuntimeValue,
    SessionState,
    Variable,
)
from tfg_dialect.semantics.ops.shape_support.common_rules import (
    as_declared,
    like_first_input,
    no_outputs,
    one_scalar,
    shapes_as_values,
)
from tfg_dialect.semantics.ops.shape_support.dims import (
    PartialShape,
    SymbolicShape,
    merge_shapes,
    unknown_dims,
)
from tfg_dialect.semantics.ops.shape_support.tensor_info import Handle, TensorInfo

__all__ = ["store", "tensor_in"]


def variable_handle(
    *, state: SessionState, node_name: str, container: str = "", shared_name: str = ""
) -> Variable:
    if shared_name == ANONYMOUS:
        return Variable(node_name)
    return state.resource("variable", container, shared_name, lambda: Variable(shared_name or node_name))


def variable_handle_shape(*, dtype: DType, shape: PartialShape) -> TensorInfo:
    return TensorInfo((), handle=Handle(dtype, shape))


define("VarHandleOp", kernel=variable_handle, exact=True, shape=variable_handle_shape)


def variable_ref(
    *,
    state: SessionState,
    node_name: str,
    container: str = "",
    shared_name: str = "",
    shape: Shape = None,
) -> Ref:
    name = shared_name or node_name
    return Ref(state.resource("ref", container, name, lambda: Variable(name, None, shape)))


define("VariableV2", kernel=variable_ref, exact=True, shape=as_declared)


def legacy_variable_shape(*, shape: PartialShape) -> PartialShape:
    """This op writes an unknown shape as a scalar one."""
    return shape or None


define("Variable", kernel=variable_ref, exact=True, shape=legacy_variable_shape)


def temporary_variable(*, state: SessionState, node_name: str, shape: Shape, var_name: str = "") -> Ref:
    name = var_name or node_name
    return Ref(state.resource("temporary", "", name, lambda: Variable(name, None, shape)))


define("TemporaryVariable", kernel=temporary_variable, exact=True, shape=as_declared)


def destroy_temporary_variable(value: Array, *, state: SessionState, var_name: str) -> Array:
    require(
        state.remove("temporary", "", var_name) is not None, f"there is no temporary variable {var_name!r}"
    )
    return value


define("DestroyTemporaryVariable", kernel=destroy_temporary_variable, exact=True, shape=like_first_input)


def _variable(handle: RuntimeValue) -> Variable:
    variable = handle.variable if isinstance(handle, Ref) else handle
    if not isinstance(variable, Variable):
        raise KernelError("the input is not a variable")
    return variable


def tensor_in(handle: RuntimeValue, dtype: np.dtype[Any] | None = None) -> Array:
    """A variable may also hold a tensor list, or numbers of another type than the node states."""
    value = _variable(handle).read()
    require(isinstance(value, np.ndarray), "the variable does not hold a tensor")
    require(dtype is None or value.dtype == dtype, f"the variable holds {value.dtype}, not {dtype}")
    return value


def read(handle: Variable, *, dtype: DType) -> RuntimeValue:
    value = _variable(handle).read()
    require(
        not isinstance(value, np.ndarray) or value.dtype == dtype.numpy, f"the variable does not hold {dtype}"
    )
    return value


def read_shape(variable: TensorInfo) -> TensorInfo:
    return TensorInfo.of_shape(variable.handle.shape if variable.handle else None)


define(
    "ReadVariableOp",
    kernel=read,
    exact=True,
    takes_handles=True,
    shape=read_shape,
    gradient=identity_gradient,
)


def is_initialized(handle: Variable | Ref) -> Array:
    return np.array(_variable(handle).value is not None)


define(
    "VarIsInitializedOp",
    "IsVariableInitialized",
    kernel=is_initialized,
    exact=True,
    takes_handles=True,
    takes_ref=True,
    shape=one_scalar,
)


def variable_shape(handle: Variable, *, out_type: DType = DType.INT32) -> Array:
    return np.array(np.shape(_variable(handle).read()), out_type.numpy)


def variable_shape_as_value(variable: TensorInfo) -> TensorInfo:
    return shapes_as_values(read_shape(variable))[0]


define(
    "VariableShape",
    kernel=variable_shape,
    exact=True,
    takes_handles=True,
    shape=variable_shape_as_value,
    gradient=no_gradient,
)


def disable_copy_on_read(handle: Variable) -> None:
    """Reads never copy here."""


define("DisableCopyOnRead", kernel=disable_copy_on_read, exact=True, takes_handles=True, shape=no_outputs)


def resource_gather(handle: Variable, indices: Array, *, batch_dims: int = 0) -> Array:
    batch = batch_dims + indices.ndim if batch_dims < 0 else batch_dims
    return gather(tensor_in(handle), indices, np.array(batch), batch_dims=batch)


def resource_gather_shape(
    variable: TensorInfo, indices: TensorInfo, *, batch_dims: int = 0
) -> TensorInfo | SymbolicShape:
    batch = batch_dims + (indices.rank or 0) if batch_dims < 0 else batch_dims
    if batch > 0 and indices.shape is not None:  # Its kernel does not compare the sizes of the two batches.
        indices = TensorInfo((*unknown_dims(batch), *indices.shape[batch:]))
    return gather_shape(read_shape(variable), indices, TensorInfo.of_elements(batch), batch_dims=batch)


def resource_gather_gradient(g: Backward, node: NodeOp, dy: SSAValue) -> Gradients:
    handle, indices = node.inputs
    if node.attr("batch_dims"):
        raise Unsupported("there is no gradient rule for a gather with batch_dims")
    rows = g.GatherV2(g.VariableShape(handle), g.constant(0), g.constant(0))
    return [g.UnsortedSegmentSum(dy, indices, rows), None]


define(
    "ResourceGather",
    kernel=resource_gather,
    exact=True,
    takes_handles=True,
    shape=resource_gather_shape,
    gradient=resource_gather_gradient,
)


def store(handle: Variable | Ref, value: RuntimeValue) -> Ref | None:
    """An update of a reference variable gives the reference back; that of a resource has no output."""
    variable = _variable(handle)
    variable.value = value
    variable.writes += 1
    return handle if isinstance(handle, Ref) else None


def assign(handle: Variable | Ref, value: Array, *, validate_shape: bool = False) -> Ref | None:
    old = _variable(handle).value
    if isinstance(old, np.ndarray):
        require(old.dtype == value.dtype, f"cannot assign {value.dtype} to a variable of {old.dtype}")
        if validate_shape:
            require_same_shape(old, value)
    elif validate_shape and isinstance(handle, Ref):
        declared = handle.variable.declared_shape
        require(
            fits(value.shape, declared), f"shape {value.shape} does not match the variable's shape {declared}"
        )
    return store(handle, value)


define("AssignVariableOp", kernel=assign, exact=True, takes_handles=True, takes_ref=True, shape=no_outputs)


def assign_shape(ref: TensorInfo, value: TensorInfo, *, validate_shape: bool = True) -> SymbolicShape:
    return merge_shapes(ref.shape, value.shape) if validate_shape else value.shape


define("Assign", kernel=assign, exact=True, takes_handles=True, takes_ref=True, shape=assign_shape)


def _update(combine: Callable[[Array, Array], Array]) -> Callable[..., Ref | None]:
    def update(handle: Variable | Ref, value: Array) -> Ref | None:
        require_type(value.dtype, NUMBERS)
        old = tensor_in(handle, value.dtype)
        require_same_shape(old, value)
        return store(handle, combine(old, value))

    return update


define("AssignAddVariableOp", kernel=_update(add), takes_handles=True, takes_ref=True, shape=no_outputs)
define("AssignSubVariableOp", kernel=_update(subtract), takes_handles=True, takes_ref=True, shape=no_outputs)
define("AssignAdd", kernel=_update(add), takes_handles=True, takes_ref=True, shape=assign_shape)
define("AssignSub", kernel=_update(subtract), takes_handles=True, takes_ref=True, shape=assign_shape)


def resource_gather_nd(handle: Variable, indices: Array) -> Array:
    return gather_nd(tensor_in(handle), indices)


def resource_gather_nd_shape(variable: TensorInfo, indices: TensorInfo) -> SymbolicShape:
    return gather_nd_shape(read_shape(variable), indices)


def resource_gather_nd_gradient(g: Backward, node: NodeOp, dy: SSAValue) -> Gradients:
    handle, indices = node.inputs
    return [g.ScatterNd(indices, dy, g.VariableShape(handle, out_type=dtype_of(indices))), None]


define(
    "ResourceGatherNd",
    kernel=resource_gather_nd,
    exact=True,
    takes_handles=True,
    shape=resource_gather_nd_shape,
    gradient=resource_gather_nd_gradient,
)


def read_several(*handles: Variable, dtypes: Sequence[DType]) -> list[RuntimeValue]:
    return [read(handle, dtype=dtype) for handle, dtype in zip(handles, dtypes, strict=True)]


def read_several_shape(*variables: TensorInfo) -> list[TensorInfo]:
    return [*map(read_shape, variables)]


define("_ReadVariablesOp", kernel=read_several, exact=True, takes_handles=True, shape=read_several_shape)


def destroy(handle: Resource, *, ignore_lookup_error: bool = True) -> None:
    if not isinstance(handle, Variable):
        raise Unsupported("destroying a resource other than a variable is not implemented")
    require(ignore_lookup_error or handle.value is not None, "the variable does not exist")
    handle.value = None
    handle.writes += 1


define("DestroyResourceOp", kernel=destroy, exact=True, takes_handles=True, shape=no_outputs)
