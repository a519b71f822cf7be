"""The prover on all built-in rules, and on those that are known to be wrong."""

from functools import cache

import pytest
from support.wrong_rules import WRONG_RULES

from tfg_dialect.proving import Status, prove, rules_of
from tfg_dialect.rules import RulePass
from tfg_dialect.transforms.infrastructure.registry import PASSES

RULE_PASSES = [found() for found in (load() for load in PASSES.values()) if issubclass(found, RulePass)]
BUILT_IN = [rule for one in RULE_PASSES if one.name != "tfg-apply-rules" for rule in rules_of(one)]
verdict_on = cache(prove)


@pytest.mark.parametrize("rule", BUILT_IN, ids=lambda rule: rule.name)
def test_a_built_in_rule_holds(rule):
    verdict = verdict_on(rule)
    assert verdict, str(verdict)
    assert not [note for note in verdict.notes if "never fired" in note or "no case reached" in note]


def test_most_are_proved():
    assert sum(verdict_on(rule).status is Status.PROVED for rule in BUILT_IN) >= 19


@pytest.mark.parametrize("rule", [wrong.rule for wrong in WRONG_RULES.values()], ids=lambda rule: rule.name)
def test_a_wrong_rule_is_refuted(rule):
    assert prove(rule, cases=20).status is Status.REFUTED
