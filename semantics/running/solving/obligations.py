"""Proves claims about the current case, or finds the inputs that break them."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from tfg_dialect.ir.tensor import Array
from tfg_dialect.semantics.ops.smt_support.scalars import Scalar, is_signed
from tfg_dialect.semantics.ops.smt_support.sizes import Condition, all_of, negation, product_of
from tfg_dialect.semantics.ops.smt_support.z3_library import Term, z3
from tfg_dialect.semantics.running.solving.element_solver import solve_elements
from tfg_dialect.semantics.running.solving.inputs import Input, number_in, value_in
from tfg_dialect.semantics.running.solving.paths import Link, Path
from tfg_dialect.semantics.running.solving.queries import Satisfiability, is_impossible, solve_sizes
from tfg_dialect.semantics.running.solving.terms import unknowns_in

__all__ = ["Obligations", "Refuted"]

_SIZE_LIMITS = 2, 4, 16, 2**16
_MAX_ELEMENTS = 2**20


class Refuted(Exception):
    """Ends the search, with a value for each input that the graphs have used."""

    def __init__(self, values: dict[str, Array]) -> None:
        super().__init__()
        self.values = values


class Obligations:
    def __init__(self, path: Path, inputs: Mapping[str, Input]) -> None:
        self._path, self._inputs = path, inputs
        self.doubt: str | None = None
        """Why some claim is neither proved nor refuted. The search goes on, since another may be refuted."""

    def prove(self, claim: Scalar | Condition) -> None:
        """Raises `Refuted`, or notes a doubt, unless the claim is true throughout the current case."""
        path = self._path
        of_sizes, of_elements = path.condition, [fact.term for fact in path.facts]
        if isinstance(claim, Scalar):
            of_elements.append(z3.Not(claim.term))
        elif is_impossible(of_sizes := all_of([of_sizes, negation(claim)])):
            return
        formula = z3.And(of_elements)
        elements = solve_elements(formula)
        if elements.status is Satisfiability.IMPOSSIBLE or is_impossible(of_sizes):
            return
        if links := self._links_that_matter(formula):
            equations = (z3.BV2Int(x.term, is_signed(x.dtype)) == size for x, size in links)
            self._refute(all_of([of_sizes, formula, *equations]), None)
        elif elements.status is Satisfiability.SATISFIABLE:
            self._refute(of_sizes, elements.model)
        else:
            self.doubt = "z3 could not decide whether the elements are equal"

    def _links_that_matter(self, formula: Term) -> list[Link]:
        """An input's element that serves only as a size can take whatever value the size has."""
        links = self._path.links
        if not links:
            return []
        computed = [x.term for x, _ in links if x.term.num_args()]
        used = {unknown.get_id() for term in (formula, *computed) for unknown in unknowns_in(term)}
        return [link for link in links if link.element.term.num_args() or link.element.term.get_id() in used]

    def _refute(self, condition: Condition, elements: Term | None) -> None:
        """`elements` is a model of the elements, unless the condition covers them too."""
        if is_impossible(condition):
            return
        sizes = [size for x in self._inputs.values() for size in x.unknown_sizes]
        operands = [link.size for link in self._path.links]
        for limit in _SIZE_LIMITS:
            bounds = [size <= limit for size in sizes + operands] + [size >= -limit for size in operands]
            model = solve_sizes(all_of([condition, *bounds])).model
            if model is not None and self._fits_in_memory(model):
                raise Refuted(self._values(model, model if elements is None else elements))
        is_known = solve_sizes(condition).status is Satisfiability.SATISFIABLE
        self.doubt = (
            "the graphs may differ, but only for huge sizes"
            if is_known
            else "z3 could not decide a condition on the sizes"
        )

    def _fits_in_memory(self, model: Term) -> bool:
        shapes = ([number_in(model, size) for size in x.shape] for x in self._inputs.values())
        return all(product_of(shape) <= _MAX_ELEMENTS for shape in shapes)

    def _values(self, sizes: Term, elements: Term) -> dict[str, Array]:
        linked = {x.term.get_id(): size for x, size in self._path.links}
        found: dict[str, list[tuple[int, Any]]] = {name: [] for name in self._inputs}
        for read, x in self._path.reads:
            if (size := linked.get(x.term.get_id())) is not None:
                found[read.name].append((number_in(sizes, read.position), number_in(sizes, size)))
            elif elements[x.term] is not None:
                found[read.name].append((number_in(sizes, read.position), value_in(elements, x)))
        return {name: x.array(sizes, found[name]) for name, x in self._inputs.items()}
