from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
from xdsl.traits import OpTrait

from tfg_dialect.dtypes import DType
from tfg_dialect.forms.plain_form import Form
from tfg_dialect.ir.node import NodeOp
from tfg_dialect.ir.tensor import Array
from tfg_dialect.ir.traits import Idempotent, Involution
from tfg_dialect.ir.uses import users
from tfg_dialect.transforms.rules import (
    FLOATS,
    INTEGERS,
    Match,
    Rule,
    RulePass,
    Term,
    Value,
    any_op,
    const,
    op,
    rule,
    var,
    x,
    y,
)

__all__ = ["SimplifyArithmetic"]

c = const("c")
_REALS = FLOATS + INTEGERS


def _unless_broadcast(x: Value, match: Match) -> Value | None:
    """`x`, if the other operand does not give the result another shape."""
    other = next(match.constant(value) for value in match.root.inputs if value is not x)
    return x if (other is not None and other.ndim == 0) or match.keeps_shape(x) else None


def _has_a_variable(match: Match) -> bool:
    """Folding takes the nodes that have only constants, and flushes subnormal numbers as TensorFlow does."""
    return any(match.constant(value) is None for value in match.root.inputs)


@rule(x * 1, (op.RealDiv | op.Div)(x, 1), x - 0, x + -0.0, dtypes=_REALS, where=_has_a_variable)
def neutral_operand(x: Value, match: Match) -> Value | None:
    """For floats the neutral term of a sum is -0.0, since -0.0 + 0.0 is 0.0."""
    return _unless_broadcast(x, match)


@rule(
    x + 0,
    x // 1,
    op.LogicalAnd(x, True),
    op.LogicalOr(x, False),
    dtypes=(*INTEGERS, DType.BOOL),
    where=_has_a_variable,
)
def neutral_integer(x: Value, match: Match) -> Value | None:
    return _unless_broadcast(x, match)


def _applied_twice(trait: type[OpTrait]) -> Term:
    function = any_op(trait).named("function")
    return function(function(x).named("inner"))


@rule(_applied_twice(Involution))
def involution(x: Value) -> Value:
    return x


@rule(_applied_twice(Idempotent))
def idempotence(inner: NodeOp) -> NodeOp:
    return inner


@rule(op.AddN(x))
def sum_of_one(x: Value) -> Value:
    return x


@rule(x + op.Neg(y).exclusive(), dtypes=_REALS)
def add_negation(x: Value, y: Value) -> Term:
    return op.Sub(x, y)


@rule(x - op.Neg(y).exclusive(), dtypes=_REALS)
def subtract_negation(x: Value, y: Value) -> Term:
    return op.AddV2(x, y)


@rule(op.Neg(x).exclusive() * c, dtypes=FLOATS)
def negate_the_factor(x: Value, c: Array, match: Match) -> Term | None:
    """Keras's GELU has `erfc(-x * c)`, and LiteRT converts it only in that spelling."""
    is_gelu = any(isinstance(user, NodeOp) and user.op_type == "Erfc" for user in users(match.outputs[0]))
    return op.Mul(x, np.negative(c)) if c.size == 1 and not is_gelu else None


@rule(op.BiasAdd(x, 0, data_format=var("layout")), dtypes=_REALS, exact=False)
def zero_bias(x: Value) -> Value:
    return x


@rule(x + 0, dtypes=_REALS, exact=False)
def add_zero(x: Value, match: Match) -> Value | None:
    return _unless_broadcast(x, match) if _has_a_variable(match) else None


@rule(x * 0, dtypes=_REALS, where=_has_a_variable, exact=False, finite=True)
def multiply_by_zero(x: Value, match: Match) -> Term | None:
    return op.ZerosLike(x) if _unless_broadcast(x, match) else None


@rule(op.Reciprocal(op.Reciprocal(x)), dtypes=FLOATS, exact=False)
def double_reciprocal(x: Value) -> Value:
    return x


@rule(*(step(step(x, const("a")).exclusive(), c) for step in (op.AddV2, op.Mul)), dtypes=FLOATS, exact=False)
def gather_constants(x: Value, a: Array, c: Array, match: Match) -> Term | None:
    if (a.size > 1 and c.size > 1 and a.shape != c.shape) or max(a.size, c.size) > 65536:
        return None
    name = match.root.op_type
    with np.errstate(all="ignore"):
        return op[name](x, np.asarray(a * c if name == "Mul" else a + c))


_EXACT = (
    neutral_operand,
    neutral_integer,
    sum_of_one,
    add_negation,
    subtract_negation,
    negate_the_factor,
)
_FAST = (add_zero, multiply_by_zero, double_reciprocal, gather_constants)


@dataclass(frozen=True)
class SimplifyArithmetic(RulePass):
    """Applies arithmetic identities that do not change results.

    - `x * 1`, `x / 1` and `x - 0` become `x`, and so does `x + 0` for integers. This is not done if the
      constant broadcasts `x` to another shape.
    - Double negations cancel, and a repeated Relu or Abs is applied only once.
    - A negation is merged into the sum or product that uses it.

    There is one exception: on a CPU that flushes subnormal numbers to zero, a removed op would have flushed
    `x`.
    """

    name = "tfg-simplify-arithmetic"
    forms = Form.REGIONS

    fast_math: bool = field(
        default=False,
        metadata={
            "help": "Also simplify `x + 0`, `x * 0` and `1 / (1 / x)` for floats, and regroup constants. This can "
            "change rounding, a NaN or the sign of a zero."
        },
    )
    rounding: bool = field(
        default=False,
        metadata={"help": "Also remove a bias that is all zeros. This can change the sign of a zero."},
    )

    def active_rules(self) -> Sequence[Rule]:
        # A plugin may have given these traits to more ops since this file was loaded.
        by_trait = (
            involution.with_patterns([_applied_twice(Involution)]),
            idempotence.with_patterns([_applied_twice(Idempotent)]),
        )
        rounding = (zero_bias,) if self.rounding or self.fast_math else ()
        return by_trait + _EXACT + rounding + (_FAST if self.fast_math else ())
