"""Gives a rule its verdict: tests it, asks z3, and explains a counterexample."""

from __future__ import annotations

import copy
import warnings
from collections.abc import Iterable
from functools import cache
from importlib.util import find_spec
from random import Random

from tfg_dialect.dtypes import DType
from tfg_dialect.errors import natural_order, some_of, within
from tfg_dialect.transforms.proving.campaign import Campaign
from tfg_dialect.transforms.proving.cases.allowed import DTYPES
from tfg_dialect.transforms.proving.experiment import Failure
from tfg_dialect.transforms.proving.proofs import Proofs
from tfg_dialect.transforms.proving.shrinking import shrunk
from tfg_dialect.transforms.proving.tracing import lines_not_run
from tfg_dialect.transforms.proving.verdicts import Counterexample, Status, Verdict
from tfg_dialect.transforms.rules.claims import Claim
from tfg_dialect.transforms.rules.rule import Rule

__all__ = ["CASES", "prove"]

CASES = 150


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
            proofs.rule_out(dtypes, f"it also fires where the interpreter has no answer: {doubt}")
        if not find_spec("z3"):
            proofs.doubt = "proofs need z3; install it with: pip install 'tfg-opt[prove]'"
        elif failure is None:
            failure = next(filter(None, map(proofs.examine, campaign.compared.values())), None)
        if failure is not None:
            return _refutation(rule, failure, campaign, cases, random)
    if not campaign.count:
        notes = (f"{pattern!r}: {obstacle}" for pattern, obstacle in campaign.obstacles.items())
        return Verdict(rule.name, Status.NEVER_FIRED, "never fired", (*notes, *_unreached(rule, campaign)))
    return _approval(rule, campaign, proofs)


def _refutation(rule: Rule, failure: Failure, campaign: Campaign, cases: int, random: Random) -> Verdict:
    (experiment, (message, feeds)), advice = _worst(shrunk(failure, random), cases, random)
    after = None if experiment.fault else experiment.after
    example = Counterexample(experiment.before.module, after, feeds, message)
    summary = f"refuted for {_listed(experiment.case.data_types)} {experiment.context.description}".strip()
    changes = {key: new for key, new in advice._asdict().items() if new != getattr(rule.claim, key)}
    words = ", ".join(f"{key}={value}" for key, value in changes.items())
    notes = [f"the rule passes the tests if it declares {words}"] if words else []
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
        found = Campaign(weakened, cases, random).failure()
        return found and shrunk(found, random)

    if worst := failure_by(False, True):
        return failure if worst.experiment.fault else worst, stated
    if (worse := failure_by(False, stated.finite)) is None:
        return failure, stated._replace(exact=False)
    is_as_plain = worse.experiment.case.data_types == experiment.case.data_types
    claim = weakest if failure_by(stated.exact, True) else stated._replace(finite=True)
    return worse if is_as_plain else failure, claim


def _approval(rule: Rule, campaign: Campaign, proofs: Proofs) -> Verdict:
    idle = [f"{pattern!r} never fired: {obstacle}" for pattern, obstacle in campaign.obstacles.items()]
    idle += _unreached(rule, campaign)
    tested = {dtype for found in campaign.compared.values() for e in found for dtype in e.case.data_types}
    proved = tuple(dtype for dtype in DTYPES if dtype in proofs.dtypes and not idle)
    claim = ("" if rule.claim.exact else ", within rounding") + (
        ", on finite values" if rule.claim.finite else ""
    )
    notes: list[str] = []
    if proved:
        summary = f"proved for {_listed(proved)}{claim}"
        if proofs.ignores_zero_signs:
            summary += ", but for the signs of zeros that TensorFlow leaves open"
        notes.append(f"{_scope(rule, proofs)}; {campaign.count} cases fired")
        if rest := tested.difference(proved):
            notes.append(f"only tested for {_listed(rest)}" + (f": {proofs.doubt}" if proofs.doubt else ""))
    else:
        summary = f"tested on {campaign.count} cases that fired, for {_listed(tested)}{claim}"
        notes += [f"not proved: {proofs.doubt}"] if proofs.doubt else []
        if count := len(proofs.cases) + proofs.for_some_constants:
            notes.append(f"z3 proved {count} of its graphs for all inputs")
    if ops := some_of(sorted(campaign.inexact_ops)):
        notes.append(f"some results differ by rounding, since TensorFlow does not fix the last bits of {ops}")
    status = Status.PROVED if proved else Status.TESTED
    return Verdict(rule.name, status, summary, (*notes, *idle), campaign.count, proved)


def _scope(rule: Rule, proofs: Proofs) -> str:
    low, high = (bound(case.rank for case in proofs.cases) for bound in (min, max))
    limits = f"ranks {low} to {high}" if low < high else f"rank {low}"
    if any(pattern.item_names for pattern in rule.patterns):
        limits += f" and lists of up to {max(case.longest_list for case in proofs.cases)} items"
    count, general = len(proofs.cases), proofs.for_all_sizes
    return f"z3 proved {count} graphs of {limits} for all inputs, {general} of them for all sizes"


def _unreached(rule: Rule, campaign: Campaign) -> list[str]:
    """What a line does that never ran is neither proved nor tested."""
    lines = lines_not_run(rule, campaign.instructions) if campaign.instructions else []
    return [f"no case reached all of line {line} of its file" for line in lines]


def _listed(dtypes: Iterable[DType]) -> str:
    """With one word for each whole family."""
    rest, words = set(dtypes), list[str]()
    families = {
        "floats": {dtype for dtype in DTYPES if dtype.is_floating},
        "integers": {dtype for dtype in DTYPES if dtype.is_integer},
        "complex numbers": {dtype for dtype in DTYPES if dtype.is_complex},
    }
    for word, family in families.items():
        if family <= rest:
            words.append(word)
            rest -= family
    return ", ".join([*words, *sorted(map(str, rest), key=natural_order)])
