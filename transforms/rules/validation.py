"""Reports the slips that are easy to make in a rule's pattern and in what it returns."""

from __future__ import annotations

from typing import Any

from xdsl.ir import SSAValue

from tfg_dialect.dtypes import DType
from tfg_dialect.errors import LOG, TfgError, did_you_mean
from tfg_dialect.ir.node import NodeOp
from tfg_dialect.ir.plugin_ops import PLUGIN_OPS
from tfg_dialect.ir.signatures import tensorflow_op_def, tensorflow_op_names
from tfg_dialect.transforms.rules.matching import Match
from tfg_dialect.transforms.rules.terms import Op, Term, Variable, leaves_of

__all__ = ["check_pattern", "check_replacement"]


def check_pattern(rule_name: str, term: Term) -> None:
    """A pattern with a slip in it would just never match."""
    for op_type in term.op_types:
        op_def = tensorflow_op_def(op_type) or PLUGIN_OPS.get(op_type, (None, None))[0]
        if op_def is None:
            if hint := did_you_mean(op_type, tensorflow_op_names()):
                LOG.warning("rule %s: TensorFlow has no op '%s'%s", rule_name, op_type, hint)
            continue
        count, takes_list = (
            len(op_def.input_arg),
            any(a.number_attr or a.type_list_attr for a in op_def.input_arg),
        )
        if len(term.operands) != count and not takes_list:
            raise TypeError(f"rule {rule_name}: {op_type} has {count} inputs, not {len(term.operands)}")
        attrs, outputs = [attr.name for attr in op_def.attr], [arg.name for arg in op_def.output_arg]
        named = [("attribute", name, attrs) for name in term.attrs if not name.startswith("_")]
        named += [("output", term.output[0], outputs)] if term.output else []
        for kind, name, known in named:
            if name not in known:
                raise TypeError(
                    f"rule {rule_name}: {op_type} has no {kind} '{name}'{did_you_mean(name, known)}"
                )
    for operand in term.operands:
        if isinstance(operand, Term):
            check_pattern(rule_name, operand)
        elif not isinstance(operand, Variable | int | float | complex | bytes):
            raise TypeError(
                f"rule {rule_name}: {operand!r} is no op, variable or number; give a list's items flat"
            )


def check_replacement(replacement: Any, match: Match) -> None:
    if isinstance(replacement, bool) and match.dtype is not DType.BOOL:
        raise TfgError(f"it returned {replacement}; return None to decline")
    for part in leaves_of(replacement):
        if isinstance(part, Variable):
            raise TfgError(f"it returned the pattern's '{part}', not a value; make '{part}' a parameter")
        if isinstance(part, Op):
            raise TfgError(f"it returned the op {'|'.join(part.op_types)} without inputs")
    if isinstance(replacement, list | tuple) and any(
        isinstance(item, SSAValue | NodeOp | Term) for item in replacement
    ):
        raise TfgError(
            f"it returned a {type(replacement).__name__}, but a rule replaces one output by one value; "
            "for another output, write a rule whose pattern ends in .result(name)"
        )
