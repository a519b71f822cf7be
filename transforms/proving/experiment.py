"""Applies a rule to one graph, and looks for inputs on which that changes a result."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from random import Random
from typing import NamedTuple

import numpy as np
from xdsl.dialects.builtin import ModuleOp

from tfg_dialect.dtypes import DType
from tfg_dialect.editing.body import Body
from tfg_dialect.editing.region_body import editors_within
from tfg_dialect.errors import TfgError, describe_failure
from tfg_dialect.ir.module import graph_of
from tfg_dialect.ir.tensor import Array
from tfg_dialect.ir.verifier.ops import verify_module
from tfg_dialect.model.interface import check_interface
from tfg_dialect.semantics.analysis.manager import holding_analyses
from tfg_dialect.semantics.running.checking.graph_constants import GraphConstants
from tfg_dialect.semantics.running.checking.input_kinds import EDGE_KINDS, USUAL_KINDS, Draw, InputKind
from tfg_dialect.transforms.proving.cases.case import ROOT, Case, LeafKind
from tfg_dialect.transforms.proving.contexts import PLAIN, Context, Scene
from tfg_dialect.transforms.proving.judge import Difference, Judge
from tfg_dialect.transforms.proving.tracing import Instruction, traced
from tfg_dialect.transforms.rules.rule import Rule

__all__ = ["KINDS", "Experiment", "Failure", "RuleFault", "apply_once"]

KINDS = (*USUAL_KINDS, *EDGE_KINDS)


class RuleFault(Exception):
    """The rule's code raised, or it made a graph that is not valid. In a pass, either is an error."""


def apply_once(rule: Rule, module: ModuleOp, instructions: set[Instruction]) -> str:
    """Applies the rule at the node named `ROOT`, and notes the instructions that run. Returns why it did not fire."""
    body = next((body for body in editors_within(Body(graph_of(module))) if body.find(ROOT)), None)
    if body is None:
        raise TfgError(f"the graph has no node '{ROOT}' to apply the rule at")
    root = body.node(ROOT)
    try:
        with holding_analyses(module), traced(rule, instructions):
            refusal = rule.attempt([p for p in rule.patterns if root.op_type in p.first.op_types], root, body)
    except Exception as error:
        cause = describe_failure(error)
        raise RuleFault(f"it fails: {cause}") from error
    if not refusal and (problem := _problem_of(module)):
        raise RuleFault(f"it makes an invalid graph: {problem}")
    return refusal


def _problem_of(module: ModuleOp) -> str:
    try:
        verify_module(module)
        check_interface(module)
    except TfgError as error:
        return str(error)
    return ""


class Experiment:
    """One case in one context, with the rule applied."""

    def __init__(self, rule: Rule, case: Case, context: Context = PLAIN) -> None:
        self.rule, self.case, self.context = rule, case, context
        self.after = context.scene(case).module
        self.fault = ""
        self.instructions: set[Instruction] = set()
        """Those of the rule's code that ran."""
        try:
            self.refusal = apply_once(rule, self.after, self.instructions)
            """Why the rule did not fire. Empty if it did."""
        except RuleFault as fault:
            # A kernel may accept what its signature does not, and that is not the rule's fault.
            problem = _problem_of(self.before.module)
            self.refusal, self.fault = (
                problem and f"the graph is invalid: {problem}",
                "" if problem else str(fault),
            )

    @cached_property
    def before(self) -> Scene:
        return self.context.scene(self.case)

    @cached_property
    def judge(self) -> Judge:
        drawn = [leaf.value for leaf in self.case.leaves if leaf.is_constant and leaf.kind is LeafKind.DATA]
        return Judge(self.before.module, self.after, drawn)

    def difference(self, trials: Iterable[Mapping[str, Array]]) -> Difference | None:
        """The first that one of these feeds shows."""
        if self.refusal:
            return None
        if self.fault:
            return Difference(self.fault, self.before.feeds)
        return next(filter(None, (self.judge.difference(feeds, self.rule.claim) for feeds in trials)), None)

    def trials(self, kinds: Sequence[InputKind], random: Random) -> Iterator[Mapping[str, Array]]:
        """Feeds of each of these kinds, at times mixed with another or equal for all inputs."""
        scene = self.before
        for name in ["", *scene.switches]:
            yield {**scene.feeds, **({name: np.array(False)} if name else {})}
        if not scene.data:
            return
        numbers, generator = (
            _numbers_in(scene.module, self.after),
            np.random.default_rng(random.getrandbits(32)),
        )
        for kind in kinds:
            feeds, manner = dict(scene.feeds), random.choice(["alike", "alike", "mixed", "equal"])
            drawn: dict[object, Array] = {}
            for name in scene.data:
                dtype, shape = DType.from_numpy(feeds[name].dtype), feeds[name].shape
                own = random.choice(KINDS) if manner == "mixed" and drawn else kind
                if manner != "equal" or (dtype, shape) not in drawn:
                    drawn[dtype, shape] = own.make(Draw(generator, dtype, shape, numbers))
                feeds[name] = drawn[dtype, shape]
            yield feeds


class Failure(NamedTuple):
    experiment: Experiment
    difference: Difference


def _numbers_in(*modules: ModuleOp) -> GraphConstants:
    found = [GraphConstants.of(module, ()) for module in modules]
    return GraphConstants(
        tuple(number for constants in found for number in constants.floats),
        tuple(number for constants in found for number in constants.integers),
    )
