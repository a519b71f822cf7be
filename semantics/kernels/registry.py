"""The table of kernels, and the one way to run them."""

from __future__ import annotations

from collections import ChainMap
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np

from tfg_dialect.dtypes import DType
from tfg_dialect.errors import within
from tfg_dialect.semantics.attribute_binding import AttributeBinding
from tfg_dialect.semantics.errors import KernelError, Unsupported
from tfg_dialect.semantics.kernels.type_sets import TypeSet, require_type
from tfg_dialect.semantics.kernels.values import (
    Ref,
    Resource,
    RuntimeValue,
    SessionState,
    TensorList,
    dereference,
)

__all__ = ["evaluate", "has_kernel", "is_exact", "kernel", "kernel_names"]

_F = TypeVar("_F", bound=Callable[..., Any])


@dataclass(frozen=True)
class _Kernel:
    function: Callable[..., Any]
    binding: AttributeBinding
    types: TypeSet | None
    exact: bool
    takes_handles: bool
    takes_ref: bool


_KERNELS: dict[str, _Kernel] = {}


def kernel(
    *op_names: str,
    types: TypeSet | None = None,
    exact: bool = False,
    takes_handles: bool = False,
    takes_ref: bool = False,
) -> Callable[[_F], _F]:
    """Registers a function as the kernel of these ops, in place of any earlier one.

    Data inputs are positional. Keyword-only parameters get the attributes of their names, except
    `state` (the `SessionState`) and `node_name`. It returns one value, a list or tuple of them, or None.

    - `types`: the NumPy dtypes that the first input may have.
    - `exact`: float results have TensorFlow's very bits, not just its values within rounding.
    - `takes_handles`: inputs may be resources and tensor lists, not only arrays.
    - `takes_ref`: the first input is not dereferenced.
    """

    def register(function: _F) -> _F:
        entry = _Kernel(function, AttributeBinding(function), types, exact, takes_handles, takes_ref)
        _KERNELS.update(dict.fromkeys(op_names, entry))
        return function

    return register


def has_kernel(op_name: str) -> bool:
    return op_name in _KERNELS


def kernel_names() -> list[str]:
    return sorted(_KERNELS)


def is_exact(op_name: str, result_type: DType) -> bool:
    """Whether the op's results of this type have TensorFlow's bits, the sign and payload of a NaN aside."""
    entry = _KERNELS[op_name]
    if result_type.is_complex:
        # Complex arithmetic takes several roundings. The kernels that only move data take any type.
        return entry.exact and entry.types is None
    return entry.exact or not result_type.is_floating


def evaluate(
    op_name: str,
    inputs: Sequence[RuntimeValue],
    attrs: Mapping[str, Any],
    *,
    state: SessionState | None = None,
    node_name: str = "",
) -> list[RuntimeValue]:
    """Runs one op. Its outputs may be views of its inputs, so neither may be written to."""
    with within(op_name):
        entry = _KERNELS.get(op_name)
        if entry is None:
            raise Unsupported("there is no kernel for this op")
        if "state" in entry.binding.names and state is None:
            raise Unsupported("this op needs a session's state")
        arguments = _arguments(entry, inputs, attrs)
        try:
            keywords = entry.binding.pick(ChainMap({"state": state, "node_name": node_name}, attrs))  # pyright: ignore[reportArgumentType]
            with np.errstate(all="ignore"):
                results = entry.function(*arguments, **keywords)
        except (ValueError, IndexError) as error:
            raise KernelError(str(error)) from error
    if results is None:
        return []
    return [_as_value(result) for result in (results if isinstance(results, list | tuple) else [results])]


def _arguments(entry: _Kernel, inputs: Sequence[RuntimeValue], attrs: Mapping[str, Any]) -> list[Any]:
    kept = int(entry.takes_ref)
    arguments: list[Any] = [*inputs[:kept], *map(dereference, inputs[kept:])]
    if not entry.takes_handles and any(isinstance(x, Resource | TensorList) for x in arguments):
        raise Unsupported("resources and tensor lists are not implemented for this op")
    if entry.types is not None and isinstance(arguments[0], np.ndarray):
        # Quantized tensors are held as plain integers, so only the attribute tells.
        if isinstance(declared := attrs.get("T"), DType) and declared.is_quantized:
            raise Unsupported(f"arithmetic on {declared} is not implemented")
        require_type(arguments[0].dtype, entry.types)
    return arguments


def _as_value(result: Any) -> RuntimeValue:
    if isinstance(result, Resource | Ref | TensorList):
        return result
    # NumPy unwraps the scalar results of its operations.
    return np.asarray(result, object if isinstance(result, bytes) else None)
