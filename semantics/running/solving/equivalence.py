"""Whether two graphs of pure ops give the same results for all inputs.

The proof goes in three steps, in each case that the sizes allow:

1. What the ops of the first graph require is assumed.
2. What the ops of the second graph require is proved.
3. The fetches are proved to have equal shapes, and equal elements at an arbitrary index.
"""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from functools import lru_cache

import numpy as np
from xdsl.dialects.builtin import ModuleOp

from tfg_dialect.dtypes import DType
from tfg_dialect.ir.tensor import Array
from tfg_dialect.ir.traits import Constant, Placeholder
from tfg_dialect.semantics.errors import Unsupported
from tfg_dialect.semantics.ops.core.meanings import apply_meaning
from tfg_dialect.semantics.ops.smt_support.conditions import CURRENT_CASE, ElementCheck
from tfg_dialect.semantics.ops.smt_support.conversions import parts_of
from tfg_dialect.semantics.ops.smt_support.floats import flushed
from tfg_dialect.semantics.ops.smt_support.scalars import Scalar, has_meaning
from tfg_dialect.semantics.ops.smt_support.sizes import (
    Condition,
    Index,
    are_equal,
    is_equal,
    is_within,
    negation,
)
from tfg_dialect.semantics.ops.smt_support.tensors import SymbolicTensor
from tfg_dialect.semantics.ops.smt_support.z3_library import z3
from tfg_dialect.semantics.running.solving.element_solver import solve_elements
from tfg_dialect.semantics.running.solving.encoding import DecodedNode, Graph
from tfg_dialect.semantics.running.solving.inputs import Input, assume_finite
from tfg_dialect.semantics.running.solving.obligations import Obligations, Refuted
from tfg_dialect.semantics.running.solving.paths import Path
from tfg_dialect.semantics.running.solving.queries import Satisfiability
from tfg_dialect.semantics.running.solving.verdicts import Candidate, Proof, Undecided

__all__ = ["Candidate", "Proof", "Undecided", "check_equivalence", "has_meaning"]


def check_equivalence(
    before: ModuleOp,
    after: ModuleOp,
    fetches: Sequence[str],
    *,
    example: Mapping[str, Array],
    free_constants: Collection[str] = (),
    finite: bool = False,
    signed_zeros: bool = True,
) -> Proof | Candidate | Undecided:
    """Whether `after` succeeds wherever `before` does, with the same shapes and elements in the fetches.

    Elements are the same if both are NaN, or if they are equal once subnormals are flushed as arithmetic
    does. No tensor is taken to have 2**31 elements or more.

    Args:
        before: A graph of Placeholders, Consts and pure ops. Control edges are ignored.
        after: Another such graph.
        fetches: Names such as "out:0", which both graphs have.
        example: A valid feed for each Placeholder. It gives the rank where none is declared.
        free_constants: Consts of `before` that stand for any tensor of their shape. A Const of `after` with
            the same name and value stands for the same tensor.
        finite: Assume that the inputs and all values of `before` are finite.
        signed_zeros: Whether 0.0 differs from -0.0.

    Raises:
        TfgError: z3 is not installed, or a fetch or a part of the example is missing.
    """
    try:
        graphs = Graph(before, fetches), Graph(after, fetches)
        return _Prover(*graphs, example, free_constants, finite, signed_zeros).verdict()
    except Unsupported as error:
        return Undecided(str(error))


class _Prover(Path):
    """The case that meanings talk to. What they require is assumed in one graph and proved in the other."""

    def __init__(
        self,
        before: Graph,
        after: Graph,
        example: Mapping[str, Array],
        free_constants: Collection[str],
        finite: bool,
        signed_zeros: bool,
    ) -> None:
        super().__init__()
        self._before, self._after, self._finite, self._signed_zeros = before, after, finite, signed_zeros
        self._feeds = {name: np.asarray(value) for name, value in example.items()}
        self._constants = {
            name: node.attr("value")
            for name, node in before.nodes.items()
            if name in free_constants and node.has_trait(Constant)
        }
        self._inputs, self._input_keys = self._find_inputs()
        self._obligations = Obligations(self, self._inputs)
        self._is_assuming = True
        self._checks: list[ElementCheck] = []
        self._outputs: dict[tuple[object, ...], Sequence[SymbolicTensor]] = {}
        self._can_succeed = self._has_elements = self._has_possible_elements = False

    def _find_inputs(self) -> tuple[dict[str, Input], dict[str, str]]:
        inputs: dict[str, Input] = {}
        keys: dict[str, str] = {}
        for step in self._before.steps + self._after.steps:
            node, name = step.node, step.node.node_name
            if node.has_trait(Placeholder) and keys.get(name, step.key) != step.key:
                raise Unsupported(f"{node.describe()} differs between the graphs")
            if node.has_trait(Constant) and not _is_same_array(
                step.attrs.get("value"), self._constants.get(name)
            ):
                continue
            if name not in inputs and (found := self._before.input_for(step, self._feeds, self._constants)):
                inputs[name], keys[name] = found, step.key
        return inputs, keys

    def verdict(self) -> Proof | Candidate | Undecided:
        token = CURRENT_CASE.set(self)
        try:
            for x in self._inputs.values():
                self.assume(x.bounds)
            self.for_each_case(self._compare_graphs)
        except Refuted as refuted:
            feeds, constants = (
                {name: refuted.values.get(name, value) for name, value in given.items()}
                for given in (self._feeds, self._constants)
            )
            return Candidate(feeds, constants)
        finally:
            CURRENT_CASE.reset(token)
        if self._obligations.doubt:
            return Undecided(self._obligations.doubt)
        if not self._can_succeed:
            return Undecided("the first graph fails for every input")
        if self._has_elements and not self._has_possible_elements:
            return Undecided("no elements were found that meet the assumptions")
        return Proof()

    def require(self, condition: Condition) -> None:
        if not self._is_assuming:
            self._obligations.prove(condition)
        self.assume(condition)

    def require_each(self, check: ElementCheck) -> None:
        if self._is_assuming:
            self._checks.append(check)
        else:
            self.for_each_case(lambda: self._prove_check(check))

    def _compare_graphs(self) -> None:
        self._is_assuming, self._checks, self._outputs = True, [], {}
        try:
            expected = self._before.encode(self._apply)
        except ValueError:
            return
        if not self.allows(True):
            return
        self._is_assuming, self._can_succeed = False, True
        try:
            found = self._after.encode(self._apply)
        except ValueError:
            self._obligations.prove(False)
            return
        for old, new in zip(expected, found, strict=True):
            is_alike = old.dtype is new.dtype and are_equal(old.shape, new.shape)
            self.require(is_alike)
            if is_alike is not False:
                self.for_each_case(lambda old=old, new=new: self._compare_elements(old, new))

    def _apply(self, step: DecodedNode, operands: list[SymbolicTensor]) -> Sequence[SymbolicTensor]:
        """What both graphs compute in the same way is encoded once, and so needs no proof."""
        node = step.node
        is_input = self._input_keys.get(node.node_name) == step.key
        key = (node.node_name,) if is_input else (step.key, *operands)
        if key not in self._outputs:
            if is_input:
                outputs = [self._inputs[node.node_name].tensor(self)]
            else:
                outputs = apply_meaning(node.op_type, operands, step.attrs, node.signature)
            if self._finite and (is_input or self._is_assuming):
                outputs = [assume_finite(self, x) for x in outputs]
            self._outputs[key] = outputs
        return self._outputs[key]

    def _any_index(self, shape: Index) -> Index | None:
        """An arbitrary index within the shape, or None if it is empty."""
        index = tuple(z3.Int(f"index {axis}") for axis in range(len(shape)))
        self.assume(is_within(index, shape))
        return index if self.allows(True) else None

    def _prove_check(self, check: ElementCheck) -> None:
        """The checks of the first graph hold at every index. They are used at the one that broadcasts to this."""
        if (index := self._any_index(check.shape)) is None:
            return
        for known in self._checks:
            aligned = ((0,) * len(known.shape) + index)[len(index) :]
            if self.holds(is_within(aligned, known.shape)):
                self.assume(known.test(aligned))
        self._obligations.prove(check.test(index))

    def _compare_elements(self, old: SymbolicTensor, new: SymbolicTensor) -> None:
        if old.flat and new.flat:
            self.assume(negation(old.is_empty))
            if (index := self._any_index((old.size,))) is None:
                return
            x, y = old.flat(*index), new.flat(*index)
        else:
            if (index := self._any_index(old.shape)) is None:
                return
            x, y = old.at(index), new.at(index)
        self._note_whether_possible()
        if x.integer is not None and y.integer is not None:
            self._obligations.prove(is_equal(x.integer, y.integer))
        elif x is not y:
            self._obligations.prove(_is_same_element(x, y, self._signed_zeros))

    def _note_whether_possible(self) -> None:
        """Assumptions that contradict each other, such as that `x / 0` is finite, would prove anything."""
        self._has_elements = True
        if not self._has_possible_elements:
            facts = [fact.term for fact in self.facts]
            self._has_possible_elements = (
                not facts or solve_elements(z3.And(facts)).status is Satisfiability.SATISFIABLE
            )


def _is_same_array(a: Array | None, b: Array | None) -> bool:
    return (
        a is not None and b is not None and (a.dtype, a.shape, a.tobytes()) == (b.dtype, b.shape, b.tobytes())
    )


@lru_cache(maxsize=4096)
def _is_same_element(x: Scalar, y: Scalar, signed_zeros: bool) -> Scalar:
    claims = []
    for a, b in zip(map(flushed, parts_of(x)), map(flushed, parts_of(y)), strict=True):
        # z3's `==` is identity: it holds between NaNs, and not between the two zeros.
        is_identical = a.term == b.term
        claims.append(is_identical if signed_zeros else z3.Or(is_identical, a.equals(b).term))
    return Scalar(DType.BOOL, z3.And(claims))
