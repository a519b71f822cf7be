"""Powers, roots and logarithms."""

from __future__ import annotations

from tfg_dialect.semantics.errors import require
from tfg_dialect.stablehlo import building as hlo
from tfg_dialect.stablehlo.values import Value
from tfg_dialect.transforms.rewriting.stablehlo.table import lowering

__all__: list[str] = []

lowering("Exp")(lambda x: hlo.exponential(x))
lowering("Expm1")(lambda x: hlo.exponential_minus_one(x))
lowering("Log")(lambda x: hlo.log(x))
lowering("Log1p")(lambda x: hlo.log_plus_one(x))
lowering("Sqrt")(lambda x: hlo.sqrt(x))
lowering("Rsqrt")(lambda x: hlo.rsqrt(x))


@lowering("Pow")
def power(x: Value, y: Value) -> Value:
    return _integer_power(x, y) if x.dtype.is_integer else hlo.power(x, y)


def _integer_power(x: Value, y: Value) -> Value:
    """By repeated squaring. XLA's own power looks only at the low bits of the exponent."""

    def take_bit(total: Value, base: Value, exponent: Value) -> list[Value]:
        is_odd = hlo.equal(exponent & 1, 1)
        return [hlo.select(is_odd, total * base, total), base * base, hlo.shift_right_logical(exponent, 1)]

    def has_bits(_total: Value, _base: Value, exponent: Value) -> Value:
        return hlo.reduce(exponent > 0, range(exponent.rank), hlo.or_, False)

    state = hlo.broadcast_together(1, x, y)
    if y.known is None:
        return hlo.while_loop(has_bits, take_bit, state)[0]
    require(y.known.min() >= 0, "integers cannot be raised to a negative power")
    for _ in range(int(y.known.max()).bit_length()):
        state = take_bit(*state)
    return state[0]
