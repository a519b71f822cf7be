"""Rules, and the pass that applies a set of them."""

from __future__ import annotations

import inspect
import logging
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

from xdsl.dialects.builtin import ModuleOp
from xdsl.pattern_rewriter import RewritePattern

from tfg_dialect.editing.body import Body
from tfg_dialect.errors import TRACE, TfgError
from tfg_dialect.forms.plain_form import Form
from tfg_dialect.ir.module import concrete_bodies, located
from tfg_dialect.ir.node import NodeOp
from tfg_dialect.semantics.analysis.manager import analyses_of, holding_analyses
from tfg_dialect.transforms.infrastructure.passes import TfgPass, edit_each_body
from tfg_dialect.transforms.infrastructure.patterns import NodePattern, apply_patterns
from tfg_dialect.transforms.infrastructure.skipping import is_skipped
from tfg_dialect.transforms.rules.claims import Claim, DTypes
from tfg_dialect.transforms.rules.match import Match
from tfg_dialect.transforms.rules.matching import Matcher, may_match
from tfg_dialect.transforms.rules.patterns import Pattern, PatternLike
from tfg_dialect.transforms.rules.replacing import put_in_place
from tfg_dialect.transforms.rules.roots import find_matches
from tfg_dialect.transforms.rules.terms import Term
from tfg_dialect.transforms.rules.validation import check_names, check_pattern, check_roots, replacements_in

__all__ = ["Rule", "RulePass", "rule"]


def rule(
    *patterns: PatternLike,
    commute: bool = True,
    dtypes: DTypes | None = None,
    where: Callable[..., Any] | None = None,
    exact: bool = True,
    finite: bool = False,
) -> Callable[[Callable[..., Any]], Rule]:
    """Makes a rule of a function, which is called when one of the patterns matches.

    Its parameters are named after the pattern's variables and labels, or `match`. It returns a value, an
    expression of ops or an array, and one of those for each root if there are several; or None to decline.

    Args:
        patterns: Each is a term, or a tuple of terms that are replaced together, or `many` of a term.
        commute: Whether the operands of a commutative op are tried in both orders.
        dtypes: The types to which the rule applies: those of the root's attribute `T`, or in a dictionary,
            those of the variables that it names.
        where: A condition, whose parameters are named as the function's are.
        exact: If False, the rule claims to hold only within rounding. `tfg-prove` judges it by that.
        finite: If True, it claims to hold only where no NaN or infinity goes in or comes up.
    """
    for pattern in patterns or [None]:
        check_roots(pattern)
    claim = Claim.of(dtypes, exact, finite)
    return lambda function: Rule(patterns, function, commute, where=where, claim=claim)


class _Callback:
    """A function whose parameters get what a pattern has matched."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self.function, self.parameters = function, inspect.signature(function).parameters
        self.required = [name for name, p in self.parameters.items() if p.default is p.empty]

    def __call__(self, match: Match) -> Any:
        # What an optional node would have bound is None, unless the parameter has a default.
        given = {**dict.fromkeys(self.required), **match.bound, "match": match}
        return self.function(**{name: given[name] for name in self.parameters if name in given})


class Rule(NodePattern):
    """What `@rule` makes: a pattern for `RulePass.rules` or `apply_patterns`.

    Args:
        patterns: As for `@rule`.
        function: Gives the replacement.
        commute: Whether the operands of a commutative op are tried in both orders.
        where: A condition.
        claim: Its types, and how closely it holds.
    """

    def __init__(
        self,
        patterns: Sequence[PatternLike],
        function: Callable[..., Any],
        commute: bool,
        *,
        where: Callable[..., Any] | None = None,
        claim: Claim = Claim(),  # noqa: B008
    ) -> None:
        self.name, self.__doc__ = function.__name__, function.__doc__
        self.function, self.where, self.claim, self.commute = function, where, claim, commute
        self._replace, self._accepts = _Callback(function), where and _Callback(where)
        callbacks = [*filter(None, (self._replace, self._accepts))]
        self.sees_roots = any("match" in callback.parameters for callback in callbacks)
        """Whether its code can look at the roots, which then match with any attributes."""
        for written in patterns:
            check_pattern(self.name, written)
            check_names(self.name, written, [name for callback in callbacks for name in callback.required])
        check_names(self.name, tuple(patterns), filter(None, claim.dtypes))
        self.patterns = [pattern for written in patterns for pattern in Pattern.all_of(written)]
        self.op_types = {op_type for pattern in self.patterns for op_type in pattern.first.op_types}

    def with_patterns(self, patterns: Sequence[PatternLike]) -> Rule:
        """The same function, called when one of these `patterns` matches."""
        return Rule(patterns, self.function, self.commute, where=self.where, claim=self.claim)

    def rewrite(self, node: NodeOp, body: Body) -> None:
        """Applies the rule once through `body`, if it matches with its first root at `node`."""
        patterns = [pattern for pattern in self.patterns if node.op_type in pattern.first.op_types]
        if not TRACE.isEnabledFor(logging.DEBUG):
            patterns = [pattern for pattern in patterns if may_match(pattern.first, node, body)]
        if patterns:
            described, reason = located(node), self.attempt(patterns, node, body)
            if reason:
                TRACE.debug("%s left %s: %s", self.name, described, reason)
            else:
                TRACE.debug("%s rewrote %s", self.name, described)

    def attempt(self, patterns: Sequence[Pattern], node: NodeOp, body: Body) -> str:
        """Like `rewrite` at `node` of `body`, with some of its `patterns`. Returns why it did not fire, if so."""
        start, refusal, mismatch = Match(node, body, analyses_of(body.module)), "", ""
        for pattern in patterns:
            matcher = Matcher(pattern, start, self.commute, self.sees_roots)
            for match in find_matches(matcher):
                if not (refusal := self._apply(match)):
                    return ""
            mismatch = mismatch or matcher.reason
        return refusal or mismatch or "the pattern does not match"

    def _apply(self, match: Match) -> str:
        if objection := self.claim.objection(match):
            return objection
        holds = self._accepts(match) if self._accepts else True
        if isinstance(holds, Term):
            raise TfgError(
                f"its condition returned the node {holds!r}; to read a constant, match it with const(name)"
            )
        if not holds:
            return "the rule's condition does not hold"
        if (returned := self._replace(match)) is None:
            return "the rule's function declined"
        return put_in_place(match, replacements_in(returned, match))

    def __repr__(self) -> str:
        others = f" and {len(self.patterns) - 1} more" if len(self.patterns) > 1 else ""
        return f"<Rule {self.name}: {self.patterns[0]!r}{others}>"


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
        """Applies the rules to `module` until none matches, and returns whether any did."""
        rules = [rule for rule in self.active_rules() if not is_skipped(rule)]
        with holding_analyses(module):
            return edit_each_body(concrete_bodies(module), lambda body: apply_patterns(body, rules))
