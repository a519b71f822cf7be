"""The base classes of dataflow analyses. docs/analyses.md introduces them."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, Generic, TypeVar, cast

import numpy as np
from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Block, SSAValue

from tfg_dialect.errors import TfgError
from tfg_dialect.ir.module import concrete_bodies, describe_place
from tfg_dialect.ir.node import NodeOp
from tfg_dialect.ir.ops import BodyOp, FuncOp
from tfg_dialect.ir.regions import nested_nodes
from tfg_dialect.ir.uses import producer
from tfg_dialect.model.interface import interface_of, stated_interface
from tfg_dialect.semantics.analysis.buffers import values_written_in_place
from tfg_dialect.semantics.analysis.dataflow.flow_graph import FlowGraph, values_named
from tfg_dialect.semantics.analysis.dataflow.solver import Equation, Unsettled, solve

__all__ = ["BackwardAnalysis", "DataflowAnalysis", "ForwardAnalysis"]

_Fact = TypeVar("_Fact")


class DataflowAnalysis(ABC, Generic[_Fact]):
    """What both directions share. Making one solves it for `module`; `analysis[value]` then gives a fact.

    A fact is any immutable object but None. Facts are compared with `==`. Inside a function, a fact holds for
    all calls, and inside a loop for all iterations.
    """

    top: _Fact
    """The fact that holds of any value."""
    bottom: _Fact = cast(Any, None)
    """The fact of a value that nothing reaches."""
    widening_delay = 10
    """In so many rounds of a cycle a fact may grow before `widen` is applied to it."""
    max_rounds = 1000
    """A fact that still grows after so many rounds is an error."""

    def __init__(self, module: ModuleOp) -> None:
        self.module = module
        graph = FlowGraph(module, self.follows)
        self._values = graph.values
        self._facts: dict[SSAValue, _Fact] = {}
        for value, fact in self._initial_facts(graph):
            self._facts[value] = self.join(self._facts[value], fact) if value in self._facts else fact
        try:
            solve(list(self._equations(graph)), self._evaluate, self._facts, self)
        except Unsettled as error:
            value, fact = error.args
            raise TfgError(
                f"{type(self).__name__} does not converge: after {self.max_rounds} rounds, the fact of "
                f"{_describe(value)} has grown to {fact!s:.80}; `widen` must reach a limit, and "
                "equal facts must compare equal"
            ) from None

    @abstractmethod
    def join(self, a: _Fact, b: _Fact) -> _Fact:
        """The most precise fact that covers both `a` and `b`."""

    @abstractmethod
    def transfer(self, node: NodeOp, /, *facts: _Fact) -> _Fact | list[_Fact] | None:
        """Carries `facts` across a `node` that computes: from its inputs to its outputs, or the other way.

        Returns:
            One fact for all the values on the other side, a list with one for each, or None for `top`.
        """

    def widen(self, old: _Fact, new: _Fact) -> _Fact:
        """Guesses the limit of a fact that keeps growing in a cycle, last from `old` to `new`.

        The guess must cover `new`. By default it is `top`.
        """
        return self.top

    def boundary(self, value: SSAValue) -> _Fact:
        """The fact of a `value` that comes from outside or, backward, that leaves. By default it is `top`."""
        return self.top

    def follows(self, node: NodeOp) -> bool:
        """Return False to get a `node` in `transfer` that only passes values on, such as a StopGradient."""
        return True

    def __getitem__(self, value: SSAValue) -> _Fact:
        """The fact of `value`. It is `top` for a token, in a generic function, and for a newer value."""
        return self._facts.get(value, self.bottom) if value in self._values else self.top

    def __repr__(self) -> str:
        return f"<{type(self).__name__} of {len(self._values)} values>"

    def to_text(self) -> str:
        """A line for each output whose fact is not `top`, such as `body/add:0: (0, 1)`."""
        facts: list[tuple[str, _Fact]] = []
        for body in concrete_bodies(self.module):
            prefix = f"{body.sym_name}/" if isinstance(body, FuncOp) else ""
            for node in nested_nodes(body):
                known = (value for value in node.outputs if self[value] != self.top)
                facts += ((f"{prefix}{node.node_name}:{value.index}", self[value]) for value in known)
        with np.printoptions(legacy="1.25"):  # A number in a tuple then prints without its type.
            return "\n".join(f"{name}: {fact}" for name, fact in facts)

    @abstractmethod
    def _initial_facts(self, graph: FlowGraph) -> Iterable[tuple[SSAValue, _Fact]]: ...

    @abstractmethod
    def _equations(self, graph: FlowGraph) -> Iterable[Equation[SSAValue]]: ...

    @abstractmethod
    def _evaluate(self, equation: Equation[SSAValue]) -> Sequence[_Fact] | None: ...

    def _transferred(self, node: NodeOp, facts: Sequence[_Fact], count: int) -> list[_Fact]:
        try:
            found = self.transfer(node, *facts)
        except Exception as error:
            error.add_note(f"in {type(self).__name__}.transfer, for {node.describe()}")
            raise
        listed = cast(list[_Fact | None], found if isinstance(found, list) else [found] * count)
        if len(listed) != count:
            raise TfgError(
                f"{type(self).__name__}.transfer returned {len(listed)} facts for {node.describe()}, not {count}"
            )
        return [self.top if fact is None else fact for fact in listed]


class ForwardAnalysis(DataflowAnalysis[_Fact]):
    """Finds what holds of each value of `module`, from the facts of each node's inputs.

    A subclass gives `top`, `join` and `transfer`. `transfer` is called only once every input has a fact.
    Feeds, placeholders and the arguments of functions with unknown callers get their facts from `boundary`.
    """

    def _initial_facts(self, graph: FlowGraph) -> Iterator[tuple[SSAValue, _Fact]]:
        fed = values_named(self.module, stated_interface(self.module).fed)
        yield from ((value, self.boundary(value)) for value in dict.fromkeys([*graph.entering, *fed]))
        yield from ((value, self.top) for value in [*graph.made, *values_written_in_place(self.module)])

    def _equations(self, graph: FlowGraph) -> Iterator[Equation[SSAValue]]:
        yield from (Equation(node.inputs, node.outputs, node) for node in graph.nodes if node.outputs)
        yield from (Equation((source,), (target,)) for source, target in graph.copies)

    def _evaluate(self, equation: Equation[SSAValue]) -> Sequence[_Fact] | None:
        if not all(map(self._facts.__contains__, equation.sources)):
            return None
        facts, node = [self._facts[value] for value in equation.sources], equation.subject
        return self._transferred(node, facts, len(equation.targets)) if isinstance(node, NodeOp) else facts


class BackwardAnalysis(DataflowAnalysis[_Fact]):
    """Finds what is asked of each value of `module`, from the facts of each node's outputs.

    A subclass gives `bottom`, `top`, `join` and `transfer`. `transfer` sees every node that computes, even if
    nothing uses it, since it may have effects. Fetches, and the results of functions with unknown callers, get
    their facts from `boundary`. The predicates of branches and loops get `top`.
    """

    def _initial_facts(self, graph: FlowGraph) -> Iterator[tuple[SSAValue, _Fact]]:
        if self.bottom is None:
            raise TfgError(f"{type(self).__name__} needs a `bottom`: the fact of a value that nothing uses")
        entries = interface_of(self.module).entries
        fetched = values_named(self.module, (port.tensor for entry in entries for port in entry.fetches))
        yield from ((value, self.boundary(value)) for value in dict.fromkeys([*graph.leaving, *fetched]))
        yield from ((value, self.top) for value in graph.consumed)

    def _equations(self, graph: FlowGraph) -> Iterator[Equation[SSAValue]]:
        yield from (Equation(node.outputs, node.inputs, node) for node in graph.nodes if node.inputs)
        yield from (Equation((target,), (source,)) for source, target in graph.copies)

    def _evaluate(self, equation: Equation[SSAValue]) -> Sequence[_Fact]:
        facts, node = [self._facts.get(value, self.bottom) for value in equation.sources], equation.subject
        return self._transferred(node, facts, len(equation.targets)) if isinstance(node, NodeOp) else facts


def _describe(value: SSAValue) -> str:
    if isinstance(value.owner, Block):
        holder = value.owner.parent_op()
        return f"an argument of {holder.describe()}" if isinstance(holder, NodeOp | BodyOp) else "an argument"
    node = producer(value)
    return f"an output of {describe_place(node)}" if node else "a value"
