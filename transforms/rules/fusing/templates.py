"""One pattern for the traces that have the same wiring. What differs among them becomes a variable."""

from __future__ import annotations

from collections.abc import Hashable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from xdsl.ir import SSAValue

from tfg_dialect.errors import TfgError
from tfg_dialect.ir.node import NodeOp
from tfg_dialect.ir.op_traits import op_has_trait
from tfg_dialect.ir.tensor import TensorAttr
from tfg_dialect.ir.traits import Constant
from tfg_dialect.semantics.ops.core.expansion import ExpansionStep
from tfg_dialect.transforms.rules.fusing.traces import Trace
from tfg_dialect.transforms.rules.literals import is_literal
from tfg_dialect.transforms.rules.match import Match
from tfg_dialect.transforms.rules.terms import Term, Variable, const, parts_of, var

__all__ = ["Hole", "Template", "is_constant", "key_of"]

_SUMS = (var("x") + var("y")).op_types


class Hole(NamedTuple):
    """A constant, or an attribute of a step, that the pattern leaves open. It has a value in each trace."""

    variable: Variable
    values: Sequence[Any]


def is_constant(step: ExpansionStep) -> bool:
    return op_has_trait(step.op_type, Constant)


def key_of(value: Any) -> Hashable:
    """Is equal for values with the same type, shape and bits."""
    if isinstance(value, np.ndarray):
        return value.dtype, value.shape, repr(value.tolist()) if value.dtype == object else value.tobytes()
    return repr(value)


class Template:
    """Raises a `TfgError` if the traces give no pattern. `name` tells its labels from those of the others."""

    def __init__(self, name: str, traces: Sequence[Trace]) -> None:
        self._name, self.traces = name, traces
        self.holes: dict[Hashable, Hole] = {}
        expansion = traces[0].expansion
        self._inputs: list[Any] = [var(f"x{index}") for index in range(traces[0].input_count)]
        self._terms: list[Any] = []
        results: list[Any] = expansion.run(self._inputs, self._add_step)
        for problem in self._problems(results):
            raise TfgError(problem)
        # Matching starts at the last step, from which most of the others can be reached.
        self.positions = sorted(range(len(results)), key=lambda position: -expansion.results[position])
        """For each root, the output of the op that takes its place."""
        self.roots: tuple[Term, ...] = tuple(results[position] for position in self.positions)
        self.size = len([term for term in self._terms if isinstance(term, Term)])

    def has_matched(self, match: Match) -> bool:
        return self.roots[0].label in match.bound

    def inputs_in(self, match: Match) -> list[SSAValue]:
        return [match.bound[variable.name] for variable in self._inputs]

    def nodes_in(self, match: Match) -> list[NodeOp | None]:
        """The node of each step, and None for a constant."""
        return [match.bound[term.label] if isinstance(term, Term) else None for term in self._terms]

    def _add_step(self, step: ExpansionStep, operands: list[Any]) -> list[Any]:
        index = len(self._terms)
        steps = [trace.expansion.steps[index] for trace in self.traces]
        if is_constant(step):
            self._terms.append(self._constant([other.attrs["value"] for other in steps]))
            return [self._terms[-1]]
        attrs: dict[str, Any] = {}
        for name, spec in step.signature.attrs.items():
            values = [other.attrs[name] for other in steps]
            if len({*map(key_of, values)}) == 1:
                attrs[name] = values[0]
            elif name not in step.signature.layout_attrs or "type" not in spec.kind:
                attrs[name] = self._hole(values, is_constant=False)
        op_types = _SUMS if step.op_type in _SUMS else (step.op_type,)
        # A step that something else uses would stay, and so be computed twice.
        term = Term(op_types, tuple(operands), attrs).named(f"{self._name}_step{index}").exclusive()
        self._terms.append(term)
        return [term.result(position) if position else term for position in range(step.output_count)]

    def _constant(self, values: Sequence[np.ndarray]) -> Any:
        """A number if it is always the same one, which makes the search quick."""
        widest = max(values, key=lambda value: np.real(value).itemsize)
        if all(value.ndim == 0 and value.dtype != object for value in values):
            number = np.real(widest).item()
            if all(is_literal(TensorAttr.of(value), number) for value in values):
                return number
        return self._hole(values, is_constant=True)

    def _hole(self, values: Sequence[Any], is_constant: bool) -> Variable:
        """Those that are equal in every trace share a variable."""
        variable = const(f"c{len(self.holes)}") if is_constant else var(f"a{len(self.holes)}")
        return self.holes.setdefault((is_constant, *map(key_of, values)), Hole(variable, values)).variable

    def _problems(self, results: Sequence[Any]) -> Iterator[str]:
        if not results or not all(isinstance(result, Term) for result in results):
            yield "each output of its decomposition must be computed by an op, and not be an input or a constant"
        if len(set(self.traces[0].expansion.results)) < len(results):
            yield "two of its outputs are the same value"
        parts = [*parts_of(results)]
        for index, variable in enumerate(self._inputs):
            if variable not in parts:
                yield f"its decomposition does not use input {index}"
        origins = {part.origin for part in parts if isinstance(part, Term)}
        for term, step in zip(self._terms, self.traces[0].expansion.steps, strict=True):
            if isinstance(term, Term) and (step.signature.is_stateful or term.origin not in origins):
                yield f"its {step.op_type} has side effects, so no rule can match it"
