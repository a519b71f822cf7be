"""Looking into z3's terms, and rewriting them into ones that are easier to decide."""

from __future__ import annotations

import itertools
from collections.abc import Callable

from tfg_dialect.semantics.ops.smt_support.z3_library import Term, z3

__all__ = ["is_open_result", "subterms", "unknowns_in", "with_opaque_arithmetic", "without_functions"]


def subterms(root: Term) -> list[Term]:
    """Each of them once, and after its own."""
    found: dict[int, Term] = {}

    def visit(term: Term) -> None:
        if (number := term.get_id()) not in found:
            for child in term.children():
                visit(child)
            found[number] = term

    visit(root)
    return [*found.values()]


def _is_uninterpreted(term: Term) -> bool:
    return term.decl().kind() == z3.Z3_OP_UNINTERPRETED


def is_open_result(term: Term) -> bool:
    """Whether it applies an uninterpreted function."""
    return term.num_args() > 0 and _is_uninterpreted(term)


def unknowns_in(root: Term) -> list[Term]:
    return [term for term in subterms(root) if not term.num_args() and _is_uninterpreted(term)]


def _rewritten(root: Term, rewrite: Callable[[Term, list[Term]], Term | None]) -> Term:
    """`rewrite` gets each term with its rewritten operands, and gives None to keep its function."""
    new: dict[int, Term] = {}
    for term in subterms(root):
        old = term.children()
        operands = [new[child.get_id()] for child in old]
        result = rewrite(term, operands) if old else None
        if result is None:
            is_unchanged = all(a.eq(b) for a, b in zip(old, operands, strict=True))
            result = term if is_unchanged else term.decl()(*operands)
        new[term.get_id()] = result
    return new[root.get_id()]


def without_functions(formula: Term) -> Term:
    """Ackermann's reduction: each application is an unknown, and equal operands give equal unknowns."""
    applications: list[tuple[Term, list[Term], Term]] = []

    def name_result(term: Term, operands: list[Term]) -> Term | None:
        if not is_open_result(term):
            return None
        applications.append((term.decl(), operands, z3.Const(f"result {len(applications)}", term.sort())))
        return applications[-1][2]

    reduced = _rewritten(formula, name_result)
    congruences = [
        z3.Implies(z3.And([a == b for a, b in zip(operands, others, strict=True)]), result == other_result)
        for (f, operands, result), (g, others, other_result) in itertools.combinations(applications, 2)
        if f.eq(g)
    ]
    return z3.And(reduced, *congruences)


def with_opaque_arithmetic(formula: Term) -> Term | None:
    """The formula with uninterpreted functions for float arithmetic, or None if it has no such arithmetic.

    The functions keep the laws of signs and of commutativity, which z3 cannot find in the circuit of a
    multiplier. If the result is impossible, so is the formula. All arithmetic rounds to nearest.
    """
    laws: list[Term] = []

    def opaque(name: str, *operands: Term, commutes: bool = False) -> Term:
        sort = operands[0].sort()
        function = z3.Function(f"{name} of {sort}", *[sort] * len(operands), sort)
        laws.append(function(*operands) == function(*operands[::-1]) if commutes else z3.BoolVal(True))
        return function(*operands)

    def by_magnitudes(name: str, x: Term, y: Term, commutes: bool) -> Term:
        size = opaque(name, z3.fpAbs(x), z3.fpAbs(y), commutes=commutes)
        signed = z3.If(z3.Xor(z3.fpIsNegative(x), z3.fpIsNegative(y)), -size, size)
        return z3.If(z3.Or(z3.fpIsNaN(x), z3.fpIsNaN(y)), z3.fpNaN(x.sort()), signed)

    rewrites: dict[int, Callable[..., Term]] = {
        z3.Z3_OP_FPA_ADD: lambda x, y: opaque("sum", x, y, commutes=True),
        z3.Z3_OP_FPA_SUB: lambda x, y: opaque("sum", x, -y, commutes=True),
        z3.Z3_OP_FPA_MUL: lambda x, y: by_magnitudes("product", x, y, commutes=True),
        z3.Z3_OP_FPA_DIV: lambda x, y: by_magnitudes("quotient", x, y, commutes=False),
        z3.Z3_OP_FPA_SQRT: lambda x: opaque("root", x),
    }

    def hide(term: Term, operands: list[Term]) -> Term | None:
        rewrite = rewrites.get(term.decl().kind())
        return None if rewrite is None else rewrite(*operands[1:])

    hidden = _rewritten(formula, hide)
    return z3.And(hidden, *laws) if laws else None
