"""Resource variables and reference variables."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from tfg_dialect.dtypes import DType
from tfg_dialect.ir.types import fits
from tfg_dialect.semantics.analysis.handle_flows import ANONYMOUS
from tfg_dialect.semantics.errors import KernelError, require
from tfg_dialect.semantics.kernels.binary import add, subtract
from tfg_dialect.semantics.kernels.float_mode import arithmetic
from tfg_dialect.semantics.kernels.indexing import gather, scatter_rows
from tfg_dialect.semantics.kernels.operands import require_same_shape
from tfg_dialect.semantics.kernels.registry import kernel
from tfg_dialect.semantics.kernels.type_sets import NUMBERS, require_type
from tfg_dialect.semantics.kernels.values import (
    Array,
    PartialShape,
    Ref,
    RuntimeValue,
    SessionState,
    Variable,
)

__all__: list[str] = []


@kernel("VarHandleOp", exact=True)
def variable_handle(
    *, state: SessionState, node_name: str, container: str = "", shared_name: str = ""
) -> Variable:
    if shared_name == ANONYMOUS:
        return Variable(node_name)
    name = shared_name or node_name
    return state.resource("variable", container, name, lambda: Variable(name))


@kernel("VariableV2", "Variable", exact=True)
def variable_ref(
    *,
    state: SessionState,
    node_name: str,
    container: str = "",
    shared_name: str = "",
    shape: PartialShape = None,
) -> Ref:
    name = shared_name or node_name
    return Ref(state.resource("ref", container, name, lambda: Variable(name, None, shape)))


def _variable(handle: RuntimeValue) -> Variable:
    variable = handle.variable if isinstance(handle, Ref) else handle
    if not isinstance(variable, Variable):
        raise KernelError("the input is not a variable")
    return variable


@kernel("ReadVariableOp", exact=True, takes_handles=True)
def read(handle: Variable, *, dtype: DType) -> RuntimeValue:
    value = _variable(handle).read()
    require(
        not isinstance(value, np.ndarray) or value.dtype == dtype.numpy, f"the variable does not hold {dtype}"
    )
    return value


@kernel("VarIsInitializedOp", "IsVariableInitialized", exact=True, takes_handles=True, takes_ref=True)
def is_initialized(handle: Variable | Ref) -> Array:
    return np.array(_variable(handle).value is not None)


@kernel("VariableShape", exact=True, takes_handles=True)
def variable_shape(handle: Variable, *, out_type: DType = DType.INT32) -> Array:
    return np.array(np.shape(_variable(handle).read()), out_type.numpy)


@kernel("DisableCopyOnRead", exact=True, takes_handles=True)
def disable_copy_on_read(handle: Variable) -> None:
    """Reads never copy here."""


@kernel("ResourceGather", exact=True, takes_handles=True)
def resource_gather(handle: Variable, indices: Array, *, batch_dims: int = 0) -> Array:
    batch = batch_dims + indices.ndim if batch_dims < 0 else batch_dims
    return gather(_variable(handle).read(), indices, np.array(batch), batch_dims=batch)


def _store(handle: Variable | Ref, value: RuntimeValue) -> Ref | None:
    """An update of a reference variable gives the reference back; that of a resource has no output."""
    _variable(handle).value = value
    return handle if isinstance(handle, Ref) else None


@kernel("AssignVariableOp", "Assign", exact=True, takes_handles=True, takes_ref=True)
def assign(handle: Variable | Ref, value: Array, *, validate_shape: bool = False) -> Ref | None:
    old = _variable(handle).value
    if isinstance(old, np.ndarray):
        require(old.dtype == value.dtype, f"cannot assign {value.dtype} to a variable of {old.dtype}")
        if validate_shape:
            require_same_shape(old, value)
    elif validate_shape and isinstance(handle, Ref):
        declared = handle.variable.declared_shape
        require(fits(value.shape, declared), f"shape {value.shape} is not {declared}")
    return _store(handle, value)


def _update(combine: Callable[[Array, Array], Array]) -> Callable[..., Ref | None]:
    def update(handle: Variable | Ref, value: Array) -> Ref | None:
        old = _variable(handle).read()
        require_type(value.dtype, NUMBERS)
        require_same_shape(old, value)
        return _store(handle, combine(old, value))

    return update


def _scatter(combine: np.ufunc | None) -> Callable[..., Ref | None]:
    def scatter(handle: Variable | Ref, indices: Array, updates: Array) -> Ref | None:
        def rows(old: Array, new: Array) -> Array:
            return scatter_rows(old, indices, new, combine)

        old = _variable(handle).read()
        require(old.ndim >= 1, "the variable must have an axis")
        return _store(handle, (arithmetic(rows) if combine else rows)(old, updates))

    return scatter


for _names, _function in {
    ("AssignAddVariableOp", "AssignAdd"): _update(add),
    ("AssignSubVariableOp", "AssignSub"): _update(subtract),
    ("ResourceScatterUpdate", "ScatterUpdate"): _scatter(None),
    ("ResourceScatterAdd", "ScatterAdd"): _scatter(np.add),
    ("ResourceScatterSub", "ScatterSub"): _scatter(np.subtract),
}.items():
    kernel(*_names, takes_handles=True, takes_ref=True)(_function)


@kernel("ResourceApplyGradientDescent", "ApplyGradientDescent", takes_handles=True, takes_ref=True)
def gradient_descent(handle: Variable | Ref, rate: Array, gradient: Array) -> Ref | None:
    require(rate.ndim == 0, "the learning rate must be a scalar")
    return _update(subtract)(handle, arithmetic(np.multiply)(gradient, rate))
