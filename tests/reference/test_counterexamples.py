"""TensorFlow agrees with the prover: on its counterexamples, and on the graphs that it builds for built-in rules."""

from random import Random

from support import known_mistakes
from support.sessions import tensorflow_answers

import tfg_dialect as tfg
from tfg_dialect.proving import prove, rules_of
from tfg_dialect.semantics.running.comparison import difference
from tfg_dialect.transforms.proving.campaign import Campaign


def answers_before_and_after(reference, pairs):
    jobs = [
        (tfg.to_bytes(module), {f"{name}:0": value for name, value in feeds.items()}, ["out:0"])
        for *modules, feeds in pairs
        for module in modules
    ]
    answers = [a if isinstance(a, str) else a[0][0] for a in tensorflow_answers(reference, jobs)]
    return [*zip(answers[::2], answers[1::2], strict=True)]


def test_each_counterexample_is_one_in_tensorflow(reference):
    rules = rules_of(known_mistakes)
    examples = [prove(rule, cases=8).counterexample for rule in rules]
    answers = answers_before_and_after(reference, [(e.before, e.after, e.inputs) for e in examples])
    assert [rule.name for rule, pair in zip(rules, answers, strict=True) if not difference(*pair, 0)] == []
    assert not any(isinstance(answer, str) for pair in answers for answer in pair)


def test_the_built_in_rules_keep_the_results_of_their_cases(reference):
    """One case for each combination of ops and types."""
    cases = {}
    for rule in rules_of("tfg-optimize,tfg-remapper"):
        campaign = Campaign(rule, 8, Random(0))
        assert campaign.failure() is None
        for experiment in (e for experiments in campaign.compared.values() for e in experiments):
            if experiment.case.is_telling:
                cases.setdefault((rule.name, experiment.case.op_types, experiment.case.dtypes), experiment)
    answers = answers_before_and_after(
        reference, [(e.before.module, e.after, e.before.feeds) for e in cases.values()]
    )
    faults = {
        key: old if isinstance(old, str) else new if isinstance(new, str) else difference(old, new)
        for key, (old, new) in zip(cases, answers, strict=True)
    }
    assert len(cases) > 300
    assert {key: fault for key, fault in faults.items() if fault} == {}
