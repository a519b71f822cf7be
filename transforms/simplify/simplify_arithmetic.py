from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
from xdsl.traits import OpTrait

from tfg_dialect.dtypes import DType
from tfg_dialect.forms.plain_form import Form
from tfg_dialect.ir.node import NodeOp
from tfg_dialect.ir.op_traits import ops_with_trait
from tfg_dialect.ir.tensor import Array
from tfg_dialect.ir.traits import Idempotent, Involution
from tfg_dialect.transforms.rules import Match, Rule, RulePass, Term, Value, const, op, rule, x, y

__all__ = ["SimplifyArithmetic"]

Add, c = op.Add | op.AddV2, const("c")


def _unless_broadcast(x: Value, match: Match) -> Value | None:
    """`x`, if the other operand does not give the result another shape."""
    other = next(match.constant(value) for value in match.root.inputs if value is not x)
    return x if (other is not None and other.ndim == 0) or match.keeps_shape(x) else None


def _is_real(match: Match) -> bool:
    return match.dtype.is_floating or match.dtype.is_integer


@rule(op.Mul(x, 1), (op.RealDiv | op.Div)(x, 1), op.Sub(x, 0), Add(x, -0.0))
def neutral_operand(x: Value, match: Match) -> Value | None:
    """For floats the neutral term of a sum is -0.0, since -0.0 + 0.0 is 0.0."""
    return _unless_broadcast(x, match) if _is_real(match) and not _are_all_constant(match) else None


@rule(Add(x, 0), op.FloorDiv(x, 1), op.LogicalAnd(x, True), op.LogicalOr(x, False))
def neutral_integer(x: Value, match: Match) -> Value | None:
    is_discrete = match.dtype.is_integer or match.dtype == DType.BOOL
    return _unless_broadcast(x, match) if is_discrete and not _are_all_constant(match) else None


def _are_all_constant(match: Match) -> bool:
    """Folding takes those, and flushes subnormal numbers as TensorFlow does."""
    return all(match.constant(value) is not None for value in match.root.inputs)


def _applied_twice(trait: type[OpTrait]) -> list[Term]:
    return [op[name](op[name](x).named("inner")) for name in ops_with_trait(trait)]


def _is_same_function(inner: NodeOp, outer: NodeOp) -> bool:
    signature = inner.signature
    settings = signature.attrs.keys() - signature.layout_attrs if signature else ()
    return all(inner.attribute(name) == outer.attribute(name) for name in settings)


@rule(*_applied_twice(Involution))
def involution(x: Value, inner: NodeOp, match: Match) -> Value | None:
    return x if _is_same_function(inner, match.root) else None


@rule(*_applied_twice(Idempotent))
def idempotence(inner: NodeOp, match: Match) -> NodeOp | None:
    return inner if _is_same_function(inner, match.root) else None


@rule(op.AddN(x))
def sum_of_one(x: Value) -> Value:
    return x


@rule(Add(x, op.Neg(y).exclusive()))
def add_negation(x: Value, y: Value, match: Match) -> Term | None:
    return op.Sub(x, y) if _is_real(match) else None


@rule(op.Sub(x, op.Neg(y).exclusive()))
def subtract_negation(x: Value, y: Value, match: Match) -> Term | None:
    return op.AddV2(x, y) if _is_real(match) else None


@rule(op.Mul(op.Neg(x).exclusive(), c))
def negate_the_factor(x: Value, c: Array, match: Match) -> Term | None:
    return op.Mul(x, np.negative(c)) if match.dtype.is_floating and c.size == 1 else None


@rule(Add(x, 0), op.BiasAdd(x, 0))
def add_zero(x: Value, match: Match) -> Value | None:
    if match.root.op_type == "BiasAdd":
        return x
    return _unless_broadcast(x, match) if _is_real(match) and not _are_all_constant(match) else None


@rule(op.Mul(x, 0))
def multiply_by_zero(x: Value, match: Match) -> Term | None:
    is_plain = _is_real(match) and not _are_all_constant(match) and _unless_broadcast(x, match)
    return op.ZerosLike(x) if is_plain else None


@rule(op.Reciprocal(op.Reciprocal(x)))
def double_reciprocal(x: Value, match: Match) -> Value | None:
    return x if match.dtype.is_floating else None


@rule(*(step(step(x, const("a")).exclusive(), c) for step in (op.AddV2, op.Mul)))
def gather_constants(x: Value, a: Array, c: Array, match: Match) -> Term | None:
    if (
        not match.dtype.is_floating
        or (a.size > 1 and c.size > 1 and a.shape != c.shape)
        or max(a.size, c.size) > 65536
    ):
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
    """Applies arithmetic identities that keep every result.

    x*1, x/1, x-0, and for integers x+0, become x unless the constant broadcasts it. Double negations
    cancel, a repeated Relu or Abs goes, and a negation merges into the sum or product that uses it.
    (A CPU that flushes subnormal inputs to zero would have done so in the op that is removed.)
    """

    name = "tfg-simplify-arithmetic"
    forms = Form.REGIONS

    fast_math: bool = field(
        default=False,
        metadata={
            "help": "also x+0, x*0, 1/(1/x) and reassociation, which can change a NaN, a zero's sign or rounding"
        },
    )

    def active_rules(self) -> Sequence[Rule]:
        # A plugin may have given these traits to more ops since this file was loaded.
        by_trait = (
            involution.with_patterns(_applied_twice(Involution)),
            idempotence.with_patterns(_applied_twice(Idempotent)),
        )
        return by_trait + _EXACT + (_FAST if self.fast_math else ())
