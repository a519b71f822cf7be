"""Writes the verdict on a rule that was not refuted: what was proved or tested, and what was not."""

from __future__ import annotations

from collections.abc import Iterable
from contextlib import suppress

from tfg_dialect.dtypes import DType
from tfg_dialect.errors import TfgError, natural_order, some_of
from tfg_dialect.transforms.proving.campaign import Campaign
from tfg_dialect.transforms.proving.cases.allowed import DTYPES
from tfg_dialect.transforms.proving.cases.case import LeafKind
from tfg_dialect.transforms.proving.experiment import RuleFault, apply_once
from tfg_dialect.transforms.proving.proofs import Proofs
from tfg_dialect.transforms.proving.tracing import lines_not_run
from tfg_dialect.transforms.proving.verdicts import Status, Verdict
from tfg_dialect.transforms.rules.rule import Rule

__all__ = ["approval", "listed_types", "unreached_code"]

_MAX_REPEATS = 24


def approval(rule: Rule, campaign: Campaign, proofs: Proofs) -> Verdict:
    idle = [f"{pattern!r} never fired: {obstacle}" for pattern, obstacle in campaign.obstacles.items()]
    idle += unreached_code(rule, campaign)
    tested = {dtype for found in campaign.compared.values() for e in found for dtype in e.case.data_types}
    proved = tuple(dtype for dtype in DTYPES if dtype in proofs.dtypes and not idle)
    claim = ("" if rule.claim.exact else ", within rounding") + (
        ", on finite values" if rule.claim.finite else ""
    )
    notes: list[str] = []
    if proved:
        summary = f"proved for {listed_types(proved)}{claim}, {_bounds(rule, proofs)}"
        if proofs.ignores_zero_signs:
            summary += ", except for the signs of zeros that TensorFlow leaves unspecified"
        notes.append(
            f"z3 proved {len(proofs.cases)} graphs for all inputs, {proofs.for_all_sizes} of them for all sizes; "
            f"{campaign.count} cases fired"
        )
        if rest := tested.difference(proved):
            notes.append(
                f"only tested for {listed_types(rest)}" + (f": {proofs.doubt}" if proofs.doubt else "")
            )
    else:
        summary = f"tested on {campaign.count} cases that fired, for {listed_types(tested)}{claim}"
        if proofs.doubt:
            notes.append(f"not proved: {proofs.doubt}")
        if count := len(proofs.cases) + proofs.for_some_constants:
            notes.append(f"z3 proved {count} of its graphs for all inputs")
    if ops := some_of(sorted(campaign.inexact_ops)):
        notes.append(f"some results differ by rounding, since TensorFlow does not fix the last bits of {ops}")
    status = Status.PROVED if proved else Status.TESTED
    return Verdict(
        rule.name, status, summary, (*notes, *idle, *_never_settles(rule, campaign)), campaign.count, proved
    )


def _bounds(rule: Rule, proofs: Proofs) -> str:
    """What was not arbitrary in the proofs."""
    low, high = (bound(case.rank for case in proofs.cases) for bound in (min, max))
    bounds = [f"at ranks {low} to {high}" if low < high else f"at rank {low}"]
    if any(pattern.item_names for pattern in rule.patterns):
        bounds.append(f"with lists of up to {max(case.longest_list for case in proofs.cases)} items")
    reads_indices = any(
        leaf.kind is LeafKind.INDEX and leaf.name in case.pattern.constant_names
        for case in proofs.cases
        for leaf in case.leaves
    )
    tried = {"sizes": proofs.for_all_sizes < len(proofs.cases), "index constants": reads_indices}
    if words := " and ".join(word for word, is_so in tried.items() if is_so):
        bounds.append(f"for the {words} that were tried")
    return ", ".join(bounds)


def _never_settles(rule: Rule, campaign: Campaign) -> list[str]:
    """The rule may be right all the same, so this is only a note."""
    for experiment in (experiments[0] for experiments in campaign.compared.values() if experiments):
        module = experiment.after.clone()
        with suppress(TfgError, RuleFault):
            if not any(apply_once(rule, module, set()) for _ in range(_MAX_REPEATS)):
                return ["it matches its own result again and again, so a pass would never converge"]
    return []


def unreached_code(rule: Rule, campaign: Campaign) -> list[str]:
    """What a line does that never ran is neither proved nor tested."""
    lines = lines_not_run(rule, campaign.instructions) if campaign.instructions else []
    return [f"no test case ran all of line {line} of the rule's file" for line in lines]


def listed_types(dtypes: Iterable[DType]) -> str:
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
