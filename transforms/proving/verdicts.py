"""What the prover says of a rule."""

from __future__ import annotations

import sys
from collections.abc import Mapping
from dataclasses import dataclass
from enum import StrEnum

import numpy as np
from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import SSAValue

from tfg_dialect.dtypes import DType
from tfg_dialect.errors import some_of
from tfg_dialect.ir.edges import CONTROL_PORT, TensorId
from tfg_dialect.ir.module import graph_of
from tfg_dialect.ir.regions import nested_nodes
from tfg_dialect.ir.tensor import Array
from tfg_dialect.ir.traits import Constant, Placeholder
from tfg_dialect.ir.types import is_control
from tfg_dialect.ir.uses import producer
from tfg_dialect.semantics.ops.shape_support.static_shapes import shape_text
from tfg_dialect.transforms.rules.terms import like

__all__ = ["Counterexample", "Status", "Verdict", "array_text"]

_MAX_SHOWN_ELEMENTS = 24


class Status(StrEnum):
    """The four verdicts."""

    PROVED = "proved"
    TESTED = "tested"
    NEVER_FIRED = "never fired"
    REFUTED = "refuted"


@dataclass(frozen=True, repr=False)
class Counterexample:
    """A small graph and its inputs, on which the interpreter has confirmed that a rule is wrong.

    Args:
        before: The graph, in which the rule matches at the node named "root".
        after: What the rule made of it. None if the rule failed.
        inputs: The feeds, by name.
        message: What differs.
    """

    before: ModuleOp
    after: ModuleOp | None
    inputs: Mapping[str, Array]
    message: str

    def __str__(self) -> str:
        stated = {
            n.node_name: n.attr("shape") for n in graph_of(self.before).nodes if n.has_trait(Placeholder)
        }
        lines = [
            f"input   {name} = {array_text(x)}{_declared(stated.get(name, x.shape), x)}"
            for name, x in self.inputs.items()
        ]
        for title, module in ("before", self.before), ("after", self.after):
            nodes = _node_lines(module) if module is not None else []
            lines += (f"{'' if index else title:8}{line}" for index, line in enumerate(nodes))
        return "\n".join([*lines, f"result  {self.message}"])

    def __repr__(self) -> str:
        return f"<Counterexample: {self.message}>"


@dataclass(frozen=True, repr=False)
class Verdict:
    """What the prover found. It is true if the rule was proved or tested.

    Args:
        rule: The rule's name.
        status: Which of the four verdicts it is. It equals its text, such as "never fired".
        summary: The verdict in one line.
        notes: Its scope, and what kept it from being a better one.
        cases: The number of graphs on which the rule fired and was compared.
        proved_for: The types for which z3 has proved it.
        counterexample: That of a rule that is refuted.
    """

    rule: str
    status: Status
    summary: str
    notes: tuple[str, ...] = ()
    cases: int = 0
    proved_for: tuple[DType, ...] = ()
    counterexample: Counterexample | None = None

    def __bool__(self) -> bool:
        return self.status in (Status.PROVED, Status.TESTED)

    def __str__(self) -> str:
        details = [*str(self.counterexample or "").splitlines(), *self.notes]
        return "\n  ".join([f"{self.rule}: {self.summary}", *details])

    def __repr__(self) -> str:
        cause = f": {self.counterexample.message}" if self.counterexample else ""
        return f"<Verdict on {self.rule}: {self.summary}{cause}>"


def array_text(x: Array) -> str:
    return f"{DType.from_numpy(x.dtype)}{list(x.shape) if x.ndim else ''} {_elements_text(x)}"


def _elements_text(x: Array) -> str:
    """Shrinking leaves a large input mostly zero, so its other elements are the ones to show."""
    if x.size <= _MAX_SHOWN_ELEMENTS:
        return " ".join(np.array2string(x, sys.maxsize, separator=", ", formatter={"all": str}).split())
    others = [f"{x[tuple(index)]!s} at {index}" for index in np.argwhere(x).tolist()]
    if len(others) == x.size:
        return some_of([*map(str, x.flat)])
    return f"zeros except for {some_of(others, 4)}" if others else "zeros"


def _declared(shape: tuple[int | None, ...] | None, x: Array) -> str:
    if shape is None:
        return ", declared with an unknown rank"
    return "" if shape == x.shape else f", declared as {shape_text(shape)}"


def _node_lines(module: ModuleOp) -> list[str]:
    lines: list[str] = []
    for node in nested_nodes(module):
        if node.has_trait(Placeholder):
            continue
        waits = [_edge(token) for token in node.control_inputs]
        if node.has_trait(Constant):
            text = " ".join([array_text(node.attr("value")), *waits])
        else:
            attrs = [f"{name}={_attribute_text(value)}" for name, value in like(node).attrs.items()]
            text = f"{node.op_type}({', '.join([*map(_edge, node.inputs), *waits, *attrs])})"
        lines.append(f"{node.node_name} = {text}")
    return lines


def _attribute_text(value: object) -> str:
    return str(value) if isinstance(value, DType) else repr(value)


def _edge(value: SSAValue) -> str:
    node = producer(value)
    name = node.node_name if node is not None else "argument"
    return str(TensorId(name, CONTROL_PORT if is_control(value) else getattr(value, "index", 0)))
