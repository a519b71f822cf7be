"""NumPy kernels with the semantics of TensorFlow's CPU kernels."""

from __future__ import annotations

from tfg_dialect.semantics.errors import KernelError, Unsupported

# Importing a family registers its kernels.
from tfg_dialect.semantics.kernels import (  # noqa: F401
    activations,
    binary,
    casts,
    contractions,
    convolutions,
    creation,
    error_function,
    forwarding,
    fused,
    images,
    indexing,
    layout,
    lookup_tables,
    normalization,
    pooling,
    reductions,
    searching,
    stacks,
    strings,
    tensor_arrays,
    tensor_lists,
    unary,
    variables,
)
from tfg_dialect.semantics.kernels.registry import evaluate, has_kernel, is_exact, kernel, kernel_names
from tfg_dialect.semantics.kernels.values import (
    Ref,
    Resource,
    RuntimeValue,
    SessionState,
    TensorList,
    Variable,
    dereference,
)

__all__ = [
    "KernelError",
    "Ref",
    "Resource",
    "RuntimeValue",
    "SessionState",
    "TensorList",
    "Unsupported",
    "Variable",
    "dereference",
    "evaluate",
    "has_kernel",
    "is_exact",
    "kernel",
    "kernel_names",
]
