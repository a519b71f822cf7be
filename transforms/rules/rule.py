"""Rules, and the pass that applies a set of them."""

from __future__ import annotations

import inspect
import logging
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

from xdsl.dialects.builtin import ModuleOp
from xdsl.pattern_rewriter import RewritePattern

from tfg_dialect.editing.body import Body
from tfg_dialect.errors import TRACE, did_you_mean
from tfg_dialect.forms.plain_form import Form
from tfg_dialect.ir.module import concrete_bodies
from tfg_dialect.ir.node import NodeOp
from tfg_dialect.semantics.analysis.manager import analyses_of, holding_analyses
from tfg_dialect.transforms.infrastructure.passes import TfgPass, edit_each_body
from tfg_dialect.transforms.infrastructure.patterns import NodePattern, apply_patterns
from tfg_dialect.transforms.rewriting.remarks import located
from tfg_dialect.transforms.rules.matching import Match, Matcher, may_match, output_of
from tfg_dialect.transforms.rules.replacing import put_in_place
from tfg_dialect.transforms.rules.terms import Term, Variable
from tfg_dialect.transforms.rules.validation import check_pattern, check_replacement

__all__ = ["Rule", "RulePass", "rule"]


def rule(*patterns: Term, commute: bool = True) -> Callable[[Callable[..., Any]], Rule]:
    """Makes a rule of a function, which is called when one of the patterns matches.

    Its parameters are named after the pattern's variables and labels, or `match`. It returns a
    value, an expression of `op`s or an array; or None to decline.
    """
    if not patterns or not all(isinstance(pattern, Term) for pattern in patterns):
        raise TypeError("a rule needs patterns that start with an op, as in @rule(Neg(Neg(x)))")
    return lambda function: Rule(patterns, function, commute)


def _names_in(pattern: Any) -> Iterator[str]:
    if isinstance(pattern, Variable):
        yield pattern.name
    elif isinstance(pattern, Term):
        yield pattern.label
        for part in [*pattern.operands, *pattern.attrs.values()]:
            yield from _names_in(part)


class Rule(NodePattern):
    """What `@rule` makes: a pattern for `RulePass.rules` or `apply_patterns`."""

    def __init__(self, patterns: Sequence[Term], function: Callable[..., Any], commute: bool) -> None:
        self._patterns, self._function, self._commute = patterns, function, commute
        self.name, self.__doc__ = function.__name__, function.__doc__
        self.op_types = {op_type for pattern in patterns for op_type in pattern.op_types}
        self._parameters = inspect.signature(function).parameters
        for pattern in patterns:
            check_pattern(self.name, pattern)
            known = {"match", *_names_in(pattern)}
            for name, parameter in self._parameters.items():
                if name not in known and parameter.default is parameter.empty:
                    raise TypeError(
                        f"rule {self.name}: {pattern!r} has no '{name}'{did_you_mean(name, known)}"
                    )

    def with_patterns(self, patterns: Sequence[Term]) -> Rule:
        """The same function, called when one of these patterns matches."""
        return Rule(patterns, self._function, self._commute)

    def rewrite(self, node: NodeOp, body: Body) -> None:
        patterns = [pattern for pattern in self._patterns if node.op_type in pattern.op_types]
        if not TRACE.isEnabledFor(logging.DEBUG):
            patterns = [pattern for pattern in patterns if may_match(pattern, node, body)]
        if not patterns:
            return
        matcher, reason = Matcher(self._commute, sees_root="match" in self._parameters), ""
        described = located(node)
        for pattern in patterns:
            for match in matcher.node(pattern, node, Match(node, body, analyses_of(body.module))):
                given = {**match.bound, "match": match}
                replacement = self._function(
                    **{name: given[name] for name in self._parameters if name in given}
                )
                check_replacement(replacement, match)
                if replacement is None or (old := output_of(pattern, node)) is None:
                    reason = "the rule's function declined"
                elif put_in_place(match, old, replacement):
                    TRACE.debug("%s rewrote %s", self.name, described)
                    return
                else:
                    reason = "the node would have to stay"
        TRACE.debug("%s left %s: %s", self.name, described, reason or matcher.reason)


@dataclass(frozen=True)
class RulePass(TfgPass):
    """Applies `rules`, which may include plain patterns, to the graph, each concrete function and their regions."""

    rules: ClassVar[Sequence[NodePattern | RewritePattern]] = ()

    def active_rules(self) -> Sequence[NodePattern | RewritePattern]:
        """Override this if the pass's options choose among its rules."""
        return self.rules

    def understood_forms(self) -> Form:
        """Rules work inside regions. Code of the pass's own is trusted to only if the pass says so."""
        has_own_code = inspect.unwrap(type(self).run) is not RulePass.run or not all(
            isinstance(r, Rule) for r in self.active_rules()
        )
        return self.forms if has_own_code else self.forms | Form.REGIONS

    def run(self, module: ModuleOp) -> bool:
        rules = self.active_rules()
        with holding_analyses(module):
            return edit_each_body(concrete_bodies(module), lambda body: apply_patterns(body, rules))
