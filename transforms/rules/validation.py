"""Reports the mistakes that are easy to make in a rule's pattern and in what it returns."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Any

from xdsl.ir import SSAValue

from tfg_dialect.dtypes import DType
from tfg_dialect.errors import LOG, TfgError, did_you_mean
from tfg_dialect.ir.node import NodeOp
from tfg_dialect.ir.plugin_ops import PLUGIN_OPS
from tfg_dialect.ir.signatures import tensorflow_op_def, tensorflow_op_names
from tfg_dialect.ir.types import dtype_of
from tfg_dialect.proto.schemas import Proto
from tfg_dialect.transforms.rules.match import Match
from tfg_dialect.transforms.rules.terms import Many, Op, Term, Variable, leaves_of, names_in, parts_of

__all__ = ["check_names", "check_pattern", "check_roots", "replacements_in"]


def check_roots(pattern: Any) -> None:
    roots = pattern if isinstance(pattern, tuple) else (pattern,)
    for root in roots or [None]:
        term = root.item if isinstance(root, Many) else root
        while isinstance(term, Term) and term.is_optional and term.operands:
            if not isinstance(term.operands[0], Term):
                raise TypeError(f"the root {term!r} cannot be optional, since no op would be left to match")
            term = term.operands[0]
        if not isinstance(term, Term):
            raise TypeError("a rule needs patterns that start with an op, as in @rule(Neg(Neg(x)))")


def check_pattern(rule_name: str, pattern: Any) -> None:
    """A pattern with a mistake in it would just never match."""
    check_roots(pattern)
    for part in parts_of(pattern):
        for problem in _problems_of(part, rule_name) if isinstance(part, Term) else ():
            raise TypeError(f"rule {rule_name}: {problem}")
    shared: set[object] = set()
    for index, root in enumerate(pattern if isinstance(pattern, tuple) else (pattern,)):
        parts = {
            part.origin if isinstance(part, Term) else part.name
            for part in parts_of(root)
            if isinstance(part, Term | Variable)
        }
        if index and shared.isdisjoint(parts):
            raise TypeError(
                f"rule {rule_name}: {root!r} must share a variable or a term with a root before it"
            )
        if not index and isinstance(root, Many) and parts.isdisjoint(root.same):
            raise TypeError(f"rule {rule_name}: say which value the nodes of {root!r} share, as in same=x")
        shared |= parts


def _problems_of(term: Term, rule_name: str) -> Iterable[str]:
    for operand in term.operands:
        if isinstance(operand, Term | Variable | Many):
            continue
        are_numbers = all(isinstance(leaf, int | float | complex | bytes) for leaf in leaves_of(operand))
        is_literal = are_numbers and not any(isinstance(part, Term) for part in parts_of(operand))
        if not is_literal:
            yield f"{operand!r} is not an op, a variable or a number; pass a list's items one by one, or use many()"
    if term.is_optional and (not term.operands or not isinstance(term.operands[0], Term | Variable)):
        yield f"{term!r} needs a term or a variable as its first operand, to stand in its place"
    op_defs = []
    for op_type in term.op_types:
        if (op_def := tensorflow_op_def(op_type) or PLUGIN_OPS.get(op_type, (None, None))[0]) is not None:
            op_defs.append(op_def)
        elif hint := did_you_mean(op_type, tensorflow_op_names()):
            LOG.warning("rule %s: TensorFlow has no op '%s'%s", rule_name, op_type, hint)
    # A choice such as `any_op(Elementwise)` has ops of several arities.
    fitting = [op_def for op_def in op_defs if _takes(op_def, term.operands)]
    if op_defs and not fitting:
        count = "a list" if any(isinstance(part, Many) for part in term.operands) else len(term.operands)
        yield f"{op_defs[0].name} has {len(op_defs[0].input_arg)} inputs, not {count}"
    for op_def in fitting:
        attrs, outputs = [attr.name for attr in op_def.attr], [arg.name for arg in op_def.output_arg]
        named = [("attribute", name, attrs) for name in term.attrs if not name.startswith("_")]
        if term.output and term.output[0]:
            named.append(("output", term.output[0], outputs))
        for kind, name, known in named:
            if name not in known:
                yield f"{op_def.name} has no {kind} '{name}'{did_you_mean(name, known)}"


def _takes(op_def: Proto, operands: Sequence[Any]) -> bool:
    if any(arg.number_attr or arg.type_list_attr for arg in op_def.input_arg):
        return True
    return len(operands) == len(op_def.input_arg) and not any(isinstance(part, Many) for part in operands)


def check_names(rule_name: str, pattern: Any, names: Iterable[str]) -> None:
    known = {"match", *names_in(pattern)}
    for name in names:
        if name not in known:
            raise TypeError(f"rule {rule_name}: {pattern!r} has no '{name}'{did_you_mean(name, known)}")


def replacements_in(returned: Any, match: Match) -> Sequence[Any]:
    """One for each of the match's outputs. A single term stands for its first so many outputs."""
    for part in leaves_of(returned):
        if isinstance(part, Variable | Many):
            raise TfgError(f"it returned the pattern's '{part}', not a value; make '{part}' a parameter")
        if isinstance(part, Op):
            raise TfgError(f"it returned the op {'|'.join(part.op_types)} without inputs")
    replacements = _one_for_each(returned, len(match.outputs))
    for old, new in zip(match.outputs, replacements, strict=True):
        if new is None:
            raise TfgError("it returned None for a root; to keep one, return its own value")
        if isinstance(new, bool) and dtype_of(old) is not DType.BOOL:
            raise TfgError(f"it returned {new}; return None to decline")
    return replacements


def _one_for_each(returned: Any, count: int) -> Sequence[Any]:
    if count > 1 and isinstance(returned, Term) and returned.output is None:
        return [returned.result(position) for position in range(count)]
    items = returned if isinstance(returned, list | tuple) else [returned]
    if count == 1 and not any(isinstance(item, SSAValue | NodeOp | Term) for item in items):
        return [returned]  # A list of numbers is one constant.
    if len(items) != count:
        given = "one value" if len(items) == 1 else f"{len(items)} values"
        advice = "1 root; to replace more, give a tuple of terms" if count == 1 else f"{count} roots"
        raise TfgError(f"it returned {given}, but the pattern has {advice}")
    return items
