"""Results that a meaning leaves open. A proof holds whatever they are, and a model that uses them may be false."""

from __future__ import annotations

from tfg_dialect.dtypes import DType
from tfg_dialect.semantics.ops.smt_support.scalars import Scalar, sort_of, variable, where
from tfg_dialect.semantics.ops.smt_support.z3_library import Term, z3

__all__ = ["is_platform_choice", "on_some_platforms", "uninterpreted", "unspecified_where"]

_PLATFORM = "platform: "


def uninterpreted(name: str, dtype: DType, *operands: Scalar) -> Scalar:
    """Nothing is known of it but that equal operands give equal results."""
    typed_name = f"{name}({', '.join(str(x.dtype) for x in operands)}) -> {dtype}"
    function = z3.Function(typed_name, *(sort_of(x.dtype) for x in operands), sort_of(dtype))
    return Scalar(dtype, function(*(x.term for x in operands)))


def unspecified_where(condition: Scalar, name: str, otherwise: Scalar, *operands: Scalar) -> Scalar:
    return where(condition, uninterpreted(name, otherwise.dtype, *operands), otherwise)


def on_some_platforms(behaviour: str, dtype: DType) -> Scalar:
    """A boolean that a proof may not rely on. It is false for the kernels here."""
    return variable(DType.BOOL, f"{_PLATFORM}{behaviour} ({dtype})")


def is_platform_choice(unknown: Term) -> bool:
    return unknown.decl().name().startswith(_PLATFORM)
