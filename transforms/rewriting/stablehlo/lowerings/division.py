"""Quotients and remainders. StableHLO has no errors, so an integer division by zero gives some number."""

from __future__ import annotations

from tfg_dialect.stablehlo import building as hlo
from tfg_dialect.stablehlo.elementwise import kind_of
from tfg_dialect.stablehlo.values import Value
from tfg_dialect.transforms.rewriting.stablehlo.table import lowering

__all__: list[str] = []

lowering("Div", "RealDiv")(lambda x, y: x / y)
lowering("DivNoNan")(lambda x, y: hlo.select(hlo.equal(y, 0), 0, x / y))
lowering("Reciprocal", "Inv")(lambda x: 1 / x)
lowering("Mod", "TruncateMod")(lambda x, y: x % y)


@lowering("TruncateDiv")
def truncate_divide(x: Value, y: Value) -> Value:
    quotient = x / y
    if x.dtype.is_integer:
        return quotient
    return hlo.select(quotient < 0, hlo.ceil(quotient), hlo.floor(quotient))


def _was_rounded_up(rest: Value, y: Value) -> Value:
    """Whether the truncated quotient that leaves this remainder is more than the floored one."""
    return hlo.not_equal(rest, 0) & ((rest < 0) ^ (y < 0))


@lowering("FloorDiv")
def floor_divide(x: Value, y: Value) -> Value:
    quotient = x / y
    if x.dtype.is_floating:
        return hlo.floor(quotient)
    if kind_of(x.dtype) == "u":
        return quotient
    return hlo.select(_was_rounded_up(x % y, y), quotient - 1, quotient)


@lowering("FloorMod")
def floor_mod(x: Value, y: Value) -> Value:
    rest = x % y
    return rest if kind_of(x.dtype) == "u" else hlo.select(_was_rounded_up(rest, y), rest + y, rest)
