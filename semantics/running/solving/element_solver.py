"""Decides formulas about single elements. They do not depend on shapes, so most answers come from the cache."""

from __future__ import annotations

import itertools
import math
import random
from collections.abc import Iterable, Iterator, Sequence
from functools import cache, lru_cache

from tfg_dialect.semantics.ops.smt_support.unspecified import is_platform_choice
from tfg_dialect.semantics.ops.smt_support.z3_library import Term, z3
from tfg_dialect.semantics.running.solving.queries import Answer, Formula, Satisfiability, solve_bits
from tfg_dialect.semantics.running.solving.terms import (
    is_open_result,
    subterms,
    unknowns_in,
    with_opaque_arithmetic,
    without_functions,
)

__all__ = ["solve_elements"]

_EDGE_TRIALS, _ORDINARY_TRIALS = 100, 24
_EFFORT_FOR_SHORTCUTS = 0.25


def solve_elements(formula: Term) -> Answer:
    """A model avoids the results that meanings leave open, if it can, since no kernel has to agree with them."""
    return _solve(Formula(formula))


@lru_cache(maxsize=4096)
def _solve(key: Formula) -> Answer:
    formula = z3.simplify(key.term)
    # Multiplying out settles the laws of wrapping integers, which are too hard as circuits.
    if z3.is_false(formula) or z3.is_false(z3.simplify(formula, som=True, bv_sort_ac=True)):
        return Answer(Satisfiability.IMPOSSIBLE)
    if (model := _try_values(formula)) is not None:
        return Answer(Satisfiability.SATISFIABLE, model)
    if (opaque := with_opaque_arithmetic(formula)) is not None:
        answer = solve_bits(without_functions(opaque), _EFFORT_FOR_SHORTCUTS)
        if answer.status is Satisfiability.IMPOSSIBLE:
            return answer
    answer = solve_bits(without_functions(formula))
    if answer.status is Satisfiability.SATISFIABLE and (wishes := [*_avoiding_open_results(key.term)]):
        better = solve_bits(without_functions(z3.And(formula, *wishes)), _EFFORT_FOR_SHORTCUTS)
        return better if better.status is Satisfiability.SATISFIABLE else answer
    return answer


def _avoiding_open_results(formula: Term) -> Iterator[Term]:
    yield from (z3.Not(unknown) for unknown in unknowns_in(formula) if is_platform_choice(unknown))
    for term in subterms(formula):
        if z3.is_app_of(term, z3.Z3_OP_ITE) and is_open_result(term.arg(1)):
            yield z3.Not(term.arg(0))


def _try_values(formula: Term) -> Term | None:
    """Most wrong rules fail on one of a few values, which are quicker to try than a divider is to solve."""
    unknowns = unknowns_in(formula)
    declarations = [x.decl() for x in unknowns]
    for values_of, count in ((_edge_values, _EDGE_TRIALS), (_ordinary_values, _ORDINARY_TRIALS)):
        choices = [[z3.BoolVal(False)] if is_platform_choice(x) else values_of(x.sort()) for x in unknowns]
        for values in _combinations(choices, count):
            model = z3.Model()
            for declaration, value in zip(declarations, values, strict=True):
                z3.Z3_add_const_interp(model.ctx.ref(), model.model, declaration.ast, value.ast)
            if z3.is_true(model.eval(formula)):
                return model
    return None


def _combinations(choices: Sequence[Sequence[Term]], most: int) -> Iterator[Sequence[Term]]:
    if math.prod(map(len, choices)) <= most:
        return itertools.product(*choices)
    generator = random.Random(0)
    return ([generator.choice(values) for values in choices] for _ in range(most))


def _values(sort: Term, numbers: Iterable[float]) -> list[Term]:
    if z3.is_fp_sort(sort):
        doubles = (z3.FPVal(float(number), z3.Float64()) for number in numbers)
        return [z3.simplify(z3.fpFPToFP(z3.RNE(), double, sort)) for double in doubles]
    if z3.is_bv_sort(sort):
        return [z3.BitVecVal(int(number), sort) for number in numbers]
    return [z3.BoolVal(False), z3.BoolVal(True)]


@cache
def _edge_values(sort: Term) -> list[Term]:
    """The plainest come first, since they make the best counterexamples."""
    if z3.is_fp_sort(sort):
        largest = (2 - 2.0 ** (1 - sort.sbits())) * 2.0 ** (2 ** (sort.ebits() - 1) - 1)
        return _values(sort, [1, -1, 0.0, -0.0, math.inf, -math.inf, math.nan, 0.1, -2.5, largest])
    half = 2 ** (sort.size() - 1) if z3.is_bv_sort(sort) else 0
    return _values(sort, [1, 0, -1, 2, -7, 100, half - 1, half])


@cache
def _ordinary_values(sort: Term) -> list[Term]:
    """These show differences in rounding."""
    return _values(sort, (2.3 * step * (-1) ** step for step in range(1, _ORDINARY_TRIALS + 1)))
