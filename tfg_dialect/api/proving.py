"""Finds the rules to prove, and writes a counterexample as a lit test."""

from __future__ import annotations

import os
import re
import shlex
from collections.abc import Iterator, Sequence
from pathlib import Path
from types import ModuleType

from xdsl.passes import ModulePass

from tfg_dialect.api.pipeline import parse_passes
from tfg_dialect.api.plugins import load_plugin
from tfg_dialect.api.saving import to_text
from tfg_dialect.errors import LOG, TfgError
from tfg_dialect.transforms.pipelines.optimize import Optimize
from tfg_dialect.transforms.proving.replaying import with_inputs
from tfg_dialect.transforms.proving.verdicts import Verdict
from tfg_dialect.transforms.rules import Rule, RulePass
from tfg_dialect.transforms.rules.finding import named_rules, rules_in, rules_of_pass

__all__ = ["lit_test", "rules_of", "rules_of_passes", "rules_of_plugin"]


def rules_of(source: str | os.PathLike[str] | ModuleType | ModulePass) -> list[Rule]:
    """The rules to prove, such as for the parameters of a test.

    Args:
        source: A `.py` file or a module, a pass, or the text of a pipeline such as "tfg-optimize". A pass
            gives the rules that its options can switch on, too.

    Raises:
        TfgError: It has no rules.
    """
    if isinstance(source, ModulePass):
        return rules_of_passes([source])
    if isinstance(source, str) and not source.endswith(".py"):
        return rules_of_passes(parse_passes(source))
    return rules_of_plugin(source)


def rules_of_plugin(source: str | os.PathLike[str] | ModuleType) -> list[Rule]:
    plugin = source if isinstance(source, ModuleType) else load_plugin(source)
    if not (rules := [*named_rules(rules_in(plugin)).values()]):
        raise TfgError(f"{plugin.__name__ if plugin is source else source}: it has no rules")
    return rules


def rules_of_passes(passes: Sequence[ModulePass]) -> list[Rule]:
    found = [[*_rules_of_pass(one)] for one in passes]
    for one, rules in zip(passes, found, strict=True):
        if not rules:
            raise TfgError(f"{one.name} is not made of rules; test it on a graph with tfg-opt --check")
    return [*named_rules(rule for rules in found for rule in rules).values()]


def _rules_of_pass(one: ModulePass) -> Iterator[Rule]:
    for step in one.steps() if isinstance(one, Optimize) else [one]:
        if isinstance(step, RulePass):
            yield from rules_of_pass(step)
            for pattern in step.active_rules():
                if not isinstance(pattern, Rule):
                    LOG.warning(
                        "%s: %s is not a declarative rule, so it is skipped",
                        step.name,
                        type(pattern).__name__,
                    )


def lit_test(
    verdict: Verdict, arguments: Sequence[str | os.PathLike[str]], folder: str | os.PathLike[str]
) -> str:
    """The text of a lit test that fails until the rule is mended.

    Args:
        verdict: That of a rule which was refuted.
        arguments: What `tfg-prove` needs to find the rule, such as `[Path("rules.py")]`. Paths are written
            relative to the test.
        folder: Where the test will be.
    """
    if verdict.counterexample is None:
        raise ValueError(f"{verdict.rule} was not refuted, so there is no counterexample")
    words = [
        _quoted(word) if isinstance(word, str) else f"%S/{_quoted(os.path.relpath(Path(word), folder))}"
        for word in (*arguments, "--rules", verdict.rule)
    ]
    # lit takes a word in capitals that is followed by a colon or a full stop for a command.
    lines = [re.sub(r"([A-Z]{3})([:.])", r"\1 \2", line) for line in str(verdict).splitlines()]
    comments = "".join(f"// {line}\n" for line in lines)
    module = to_text(with_inputs(verdict.counterexample))
    return f"// RUN: tfg-prove {' '.join(words)} --replay %s\n\n{comments}\n{module}"


def _quoted(word: str) -> str:
    if word.splitlines() != [word]:
        raise TfgError(f"{word!r} cannot be written on the RUN line of a lit test")
    return shlex.quote(word).replace("%", "%%")
