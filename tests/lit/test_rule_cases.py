"""Each built-in rule has a lit case in which it fires and one in which it declines, and the labels are true."""

import logging
import pkgutil
from importlib import import_module

import pytest
from support.rule_cases import rule_cases

import tfg_dialect as tfg
from tfg_dialect import transforms
from tfg_dialect.rules import Rule

CASES = list(rule_cases())


def built_in_rules():
    found = pkgutil.walk_packages(transforms.__path__, f"{transforms.__name__}.")
    modules = [import_module(module.name) for module in found]
    return {value for module in modules for value in vars(module).values() if isinstance(value, Rule)}


def test_each_rule_has_both_kinds_of_case():
    names = [rule.name for rule in built_in_rules()]
    assert names and len(set(names)) == len(names), "a label needs a name that only one rule has"
    wanted = {(name, outcome) for name in names for outcome in ("fires", "declines")}
    assert {(case.rule, case.outcome) for case in CASES} == wanted


@pytest.mark.parametrize("case", CASES, ids=str)
def test_the_rule_does_what_the_label_says(case, caplog):
    with caplog.at_level(logging.DEBUG, "tfg_dialect.rules"):
        tfg.run_passes(tfg.parse(case.text), case.passes)
    verbs = {message.split()[1] for message in caplog.messages if message.startswith(f"{case.rule} ")}
    if case.outcome == "fires":
        assert "rewrote" in verbs
    else:
        assert verbs == {"left"}, "the rule must be tried, and never fire"


@pytest.mark.parametrize("case", CASES, ids=str)
def test_the_case_keeps_its_result(case):
    report = tfg.check_passes(tfg.parse(case.text), case.passes, tolerance=case.tolerance)
    assert "out:0" in report.checked
