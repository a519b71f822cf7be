"""What a rule says of itself: where it applies, and how closely it holds."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from xdsl.ir import SSAValue

from tfg_dialect.dtypes import DType
from tfg_dialect.errors import did_you_mean
from tfg_dialect.ir.node import NodeOp
from tfg_dialect.ir.types import dtype_of
from tfg_dialect.transforms.rules.match import Match

__all__ = ["FLOATS", "INTEGERS", "Claim", "DTypes"]

FLOATS = tuple(dtype for dtype in DType if dtype.is_floating and not dtype.is_ref)
INTEGERS = tuple(dtype for dtype in DType if dtype.is_integer and not dtype.is_ref)

_Types: TypeAlias = DType | str | Iterable[DType | str]
DTypes: TypeAlias = _Types | Mapping[str, _Types]


class Claim(NamedTuple):
    """`@rule` explains the fields."""

    dtypes: Mapping[str, frozenset[DType]] = {}
    """By the names of variables. The empty name stands for the type that the pattern computes on."""
    exact: bool = True
    finite: bool = False

    @classmethod
    def of(cls, dtypes: DTypes | None, exact: bool, finite: bool) -> Claim:
        by_name: Mapping[Any, Any] = (
            {} if dtypes is None else dtypes if isinstance(dtypes, dict) else {"": dtypes}
        )
        return cls({str(name): _type_set(types) for name, types in by_name.items()}, exact, finite)

    def objection(self, match: Match) -> str:
        """Why the match's types are not among the rule's. Empty if they are."""
        for name, allowed in self.dtypes.items():
            for dtype in _types_of(match.bound.get(name)) if name else [_working_type(match)]:
                if dtype not in allowed:
                    return f"the rule is not for {f'{name} of type ' if name else ''}{dtype}"
        return ""


def _type_set(types: Any) -> frozenset[DType]:
    is_single = isinstance(types, DType | str | type | np.dtype)
    return frozenset(map(_dtype, [types] if is_single else types))


def _dtype(written: Any) -> DType:
    if isinstance(written, DType):
        return written
    if not isinstance(written, str):
        return DType.from_numpy(np.dtype(written))
    by_name = {str(dtype): dtype for dtype in DType}
    if str(written) not in by_name:
        raise TypeError(f"there is no type '{written}'{did_you_mean(str(written), by_name)}")
    return by_name[str(written)]


def _types_of(bound: Any) -> list[DType | None]:
    if isinstance(bound, list):
        return [dtype for item in bound for dtype in _types_of(item)]
    if isinstance(bound, np.ndarray):
        return [DType.from_numpy(bound.dtype)]
    if isinstance(bound, NodeOp):
        return [dtype_of(bound.results[0])]
    return [dtype_of(bound)] if isinstance(bound, SSAValue) else []


def _working_type(match: Match) -> DType:
    """`T` of the root or, since a LogicalNot has no type attribute, of the first node that has one."""
    for node in match.nodes:
        names = (
            [n for n, spec in node.signature.attrs.items() if spec.kind == "type"] if node.signature else []
        )
        if names:
            return node.attr("T" if "T" in names else names[0])
    return match.dtype
