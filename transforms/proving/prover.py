"""Gives a rule its verdict: tests it, asks z3, and explains a counterexample."""

from __future__ import annotations

import copy
import warnings
from functools import cache
from importlib.util import find_spec
from random import Random

from tfg_dialect.errors import within
from tfg_dialect.transforms.proving.approval import approval, listed_types, unreached_code
from tfg_dialect.transforms.proving.campaign import Campaign
from tfg_dialect.transforms.proving.experiment import Failure
from tfg_dialect.transforms.proving.proofs import Proofs
from tfg_dialect.transforms.proving.shrinking import shrunk
from tfg_dialect.transforms.proving.verdicts import Counterexample, Status, Verdict
from tfg_dialect.transforms.rules.claims import Claim
from tfg_dialect.transforms.rules.rule import Rule

__all__ = ["CASES", "prove"]

CASES = 150
_FEWER_CASES_FOR_ADVICE = 3


def prove(rule: Rule, *, cases: int = CASES, seed: int = 0) -> Verdict:
    """Judges a rule on small graphs that are built from its patterns. In a test, write `assert prove(rule)`.

    Args:
        rule: What `@rule` has made.
        cases: On how many drawn graphs the rule is to fire. Those that vary their ops and types come on top.
        seed: Another seed draws other graphs and inputs.

    Raises:
        OpBug: A kernel, shape rule or decomposition is faulty.
    """
    if not isinstance(rule, Rule):
        raise TypeError(
            f"prove takes one rule, not a {type(rule).__name__}; rules_of lists those of a file or pass"
        )
    random, proofs = Random(seed), Proofs()
    with within(f"rule {rule.name}"), warnings.catch_warnings(action="ignore", category=RuntimeWarning):
        campaign = Campaign(rule, cases, random)
        failure = campaign.failure()
        for doubt, dtypes in campaign.unrunnable.items():
            proofs.rule_out(dtypes, f"it also fires on graphs that the interpreter cannot run: {doubt}")
        if not find_spec("z3"):
            proofs.doubt = "proofs need z3; install it with: pip install 'tfg-opt[prove]'"
        elif failure is None:
            failure = next(filter(None, map(proofs.examine, campaign.compared.values())), None)
        if failure is not None:
            return _refutation(rule, failure, campaign, cases, random)
    if not campaign.count:
        notes = (f"{pattern!r}: {obstacle}" for pattern, obstacle in campaign.obstacles.items())
        return Verdict(
            rule.name, Status.NEVER_FIRED, "never fired", (*notes, *unreached_code(rule, campaign))
        )
    return approval(rule, campaign, proofs)


def _refutation(rule: Rule, failure: Failure, campaign: Campaign, cases: int, random: Random) -> Verdict:
    (experiment, (message, feeds, is_in_floats)), advice = _worst(shrunk(failure, random), cases, random)
    after = None if experiment.fault else experiment.after
    example = Counterexample(experiment.before.module, after, feeds, message)
    summary = (
        f"refuted for {listed_types(experiment.case.data_types)} {experiment.context.description}".strip()
    )
    changes = {key: new for key, new in advice._asdict().items() if new != getattr(rule.claim, key)}
    words = ", ".join(f"{key}={value}" for key, value in changes.items())
    # An index or a truth value that rounding changes is off by a whole step, which few rules can afford.
    is_sound_advice = words and (is_in_floats or "exact" not in changes)
    notes = [f"the rule passes the tests if it declares {words}"] if is_sound_advice else []
    return Verdict(rule.name, Status.REFUTED, summary, tuple(notes), campaign.count, (), example)


def _worst(failure: Failure, cases: int, random: Random) -> tuple[Failure, Claim]:
    """Prefers a failure that no claim excuses, such as a wrong shape, then a NaN, and then a last bit.

    Also returns the strongest claim by which the rule passes the tests, or its own if there is none.
    """
    experiment, stated = failure.experiment, failure.experiment.rule.claim
    weakest = stated._replace(exact=False, finite=True)
    if experiment.fault or experiment.judge.difference(failure.difference.feeds, weakest):
        return failure, stated

    @cache
    def failure_by(exact: bool, finite: bool) -> Failure | None:
        if (exact, finite) == (stated.exact, stated.finite):
            return failure
        weakened = copy.copy(experiment.rule)
        weakened.claim = stated._replace(exact=exact, finite=finite)
        found = Campaign(weakened, -(-cases // _FEWER_CASES_FOR_ADVICE), random).failure()
        return found and shrunk(found, random)

    if worst := failure_by(False, True):
        return failure if worst.experiment.fault else worst, stated
    if (worse := failure_by(False, stated.finite)) is None:
        return failure, stated._replace(exact=False)
    is_as_plain = worse.experiment.case.data_types == experiment.case.data_types
    claim = weakest if failure_by(stated.exact, True) else stated._replace(finite=True)
    return worse if is_as_plain else failure, claim
