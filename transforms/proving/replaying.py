"""Keeps a counterexample in a module of its own, and judges a rule on such a module again."""

from __future__ import annotations

from xdsl.dialects.builtin import ModuleOp

from tfg_dialect.editing.body import Body
from tfg_dialect.errors import TfgError
from tfg_dialect.ir.module import graph_of
from tfg_dialect.ir.names import valid_node_name
from tfg_dialect.ir.traits import Constant
from tfg_dialect.model.interface import interface_of
from tfg_dialect.transforms.proving.experiment import RuleFault, apply_once
from tfg_dialect.transforms.proving.judge import Judge
from tfg_dialect.transforms.proving.verdicts import Counterexample, Status, Verdict
from tfg_dialect.transforms.rules.rule import Rule

__all__ = ["replay", "with_inputs"]

_INPUT_FOR = "_input_for"
"""Marks a Const that nothing uses, and whose value is to be fed as the tensor that it names."""


def with_inputs(example: Counterexample) -> ModuleOp:
    module = example.before.clone()
    body = Body(graph_of(module))
    for name, value in example.inputs.items():
        body.constant(value, name=f"input/{valid_node_name(name)}").set_attr(_INPUT_FOR, name)
    return module


def replay(rule: Rule, module: ModuleOp) -> Verdict:
    """A rule that no longer fires on its counterexample has been mended, as has one that keeps the result."""
    before = module.clone()
    body = Body(graph_of(before))
    marked = [node for node in body.nodes if node.has_trait(Constant) and node.attr(_INPUT_FOR)]
    feeds = {node.attr(_INPUT_FOR): node.attr("value") for node in marked}
    body.erase(marked)
    if missing := [str(t) for t in interface_of(before).fed if str(t) not in feeds]:
        raise TfgError(f"it has no value for '{missing[0]}'; give a file that tfg-prove --lit has written")
    after = before.clone()
    try:
        if refusal := apply_once(rule, after, set()):
            return Verdict(rule.name, Status.TESTED, f"it does not fire on this graph: {refusal}")
    except RuleFault as fault:
        return _refuted(rule, Counterexample(before, None, feeds, str(fault)))
    judge = Judge(before, after)
    if found := judge.difference(feeds, rule.claim):
        return _refuted(rule, Counterexample(before, after, found.feeds, found.message))
    if judge.has_compared:
        return Verdict(rule.name, Status.TESTED, "it preserves the results of this graph", cases=1)
    if judge.is_outside_claim:
        return Verdict(
            rule.name,
            Status.TESTED,
            "it declares finite=True, and this run has a NaN or an infinity",
        )
    raise TfgError(f"no result can be compared: {judge.obstacle or 'the graph fails on its inputs'}")


def _refuted(rule: Rule, example: Counterexample) -> Verdict:
    return Verdict(rule.name, Status.REFUTED, "refuted", counterexample=example)
