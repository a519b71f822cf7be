"""The rules that a plugin or a pass holds."""

from __future__ import annotations

import inspect
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import fields, replace
from types import ModuleType

from tfg_dialect.errors import TfgError, did_you_mean
from tfg_dialect.ir.names import NameScope
from tfg_dialect.transforms.rules.rule import Rule, RulePass

__all__ = ["named_rules", "pick_rules", "rules_in", "rules_of_pass"]


def rules_in(plugin: ModuleType) -> Iterator[Rule]:
    """Those at its top level, also in lists, and those of its passes that need no option."""
    for name, found in vars(plugin).items():
        if isinstance(found, Rule) and found.name == "<lambda>":
            found.name = name
        yield from (r for r in (found if isinstance(found, list | tuple) else [found]) if isinstance(r, Rule))
    for found in vars(plugin).values():
        if inspect.isclass(found) and issubclass(found, RulePass) and found.__module__ == plugin.__name__:
            yield from (rule for rule in found.rules if isinstance(rule, Rule))
            if not found.required_fields():
                yield from rules_of_pass(found())


def rules_of_pass(rule_pass: RulePass) -> Iterator[Rule]:
    """Those that it applies, and those that one of its switches would add."""
    switches = [field.name for field in fields(rule_pass) if getattr(rule_pass, field.name) is False]
    for variant in [rule_pass, *(replace(rule_pass, **{name: True}) for name in switches)]:
        yield from (rule for rule in variant.active_rules() if isinstance(rule, Rule))


def named_rules(rules: Iterable[Rule]) -> dict[str, Rule]:
    """Each once, though `with_patterns` may have copied it. Equal names get a number."""
    distinct = {(rule.function, rule.where, repr(rule.patterns), repr(rule.claim)): rule for rule in rules}
    names = NameScope()
    return {names.fresh(rule.name): rule for rule in distinct.values()}


def pick_rules(rules: dict[str, Rule], names: Sequence[str]) -> dict[str, Rule]:
    """The named ones, or without names, all."""
    for name in names:
        if name not in rules:
            raise TfgError(f"there is no rule '{name}'{did_you_mean(name, rules)}")
    return {name: rules[name] for name in names} or rules
