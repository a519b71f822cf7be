"""`Value`, which is xDSL's `SSAValue` with the operators that `terms.py` gives it."""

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
