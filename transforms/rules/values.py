"""`Value`, which is xDSL's `SSAValue` with the operators of terms."""

from typing import TYPE_CHECKING, Any, TypeAlias

from xdsl.ir import SSAValue

from tfg_dialect.transforms.rules.terms import Operators

__all__ = ["Value"]

if TYPE_CHECKING:

    class ValueWithOperators(SSAValue, Operators): ...

    # Uses of a `Value` are checked against the class, while `Any` lets a plain `SSAValue` be given for one.
    Value: TypeAlias = ValueWithOperators | Any
else:
    Value = SSAValue

# A rule's function gets the graph's own values, which it may compare with `is`, so they cannot be wrapped.
for _name, _operator in vars(Operators).items():
    if callable(_operator) or _name == "__array_ufunc__":
        setattr(SSAValue, _name, _operator)
