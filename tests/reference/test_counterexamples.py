"""TensorFlow agrees with the prover: on its counterexamples, and on the graphs that it builds for built-in rules."""

from itertools import islice
from random import Random

from support import known_mistakes
from support.reference import IS_FULL
from support.sessions import tensorflow_answers

import tfg_dialect as tfg
from tfg_dialect.ir.signatures import tensorflow_signature
from tfg_dialect.proving import prove, rules_of
from tfg_dialect.rules import many, op, rule, var
from tfg_dialect.semantics.running.comparison import difference
from tfg_dialect.transforms.proving.campaign import Campaign
from tfg_dialect.transforms.proving.cases.hints import Hints
from tfg_dialect.transforms.proving.contexts import PLAIN
from tfg_dialect.transforms.proving.search import Search


def answers_for(reference, runs):
    """For each module and its feeds, the result or the text of an error."""
    jobs = [(tfg.to_bytes(m), {f"{name}:0": x for name, x in feeds.items()}, ["out:0"]) for m, feeds in runs]
    return [a if isinstance(a, str) else a[0][0] for a in tensorflow_answers(reference, jobs)]


def answers_before_and_after(reference, pairs):
    answers = answers_for(reference, [(module, feeds) for *modules, feeds in pairs for module in modules])
    return [*zip(answers[::2], answers[1::2], strict=True)]


def test_each_counterexample_is_one_in_tensorflow(reference):
    rules = rules_of(known_mistakes)
    examples = [prove(wrong, cases=8).counterexample for wrong in rules]
    answers = answers_before_and_after(reference, [(e.before, e.after, e.inputs) for e in examples])
    assert [wrong.name for wrong, pair in zip(rules, answers, strict=True) if not difference(*pair, 0)] == []
    assert not any(isinstance(answer, str) for pair in answers for answer in pair)


def test_the_built_in_rules_keep_the_results_of_their_cases(reference):
    """One case for each combination of ops and types."""
    cases = {}
    for built_in in rules_of("tfg-optimize,tfg-remapper" if IS_FULL else "tfg-simplify-arithmetic"):
        campaign = Campaign(built_in, 8, Random(0))
        assert campaign.failure() is None
        for experiment in (e for experiments in campaign.compared.values() for e in experiments):
            if experiment.case.is_telling:
                cases.setdefault(
                    (built_in.name, experiment.case.op_types, experiment.case.dtypes), experiment
                )
    answers = answers_before_and_after(
        reference, [(e.before.module, e.after, e.before.feeds) for e in cases.values()]
    )
    faults = {
        key: old if isinstance(old, str) else new if isinstance(new, str) else difference(old, new)
        for key, (old, new) in zip(cases, answers, strict=True)
    }
    assert len(cases) > 100
    assert {key: fault for key, fault in faults.items() if fault} == {}


def test_the_graphs_for_common_ops_have_ranks_that_tensorflow_imports(reference):
    names = (
        "Reshape Fill Range ConcatV2 Concat Split SplitV ReverseV2 Sum All Tile Slice ExpandDims GatherV2 Pad"
    )
    jobs = []
    for name in names.split():
        inputs = (many(a.name) if a.is_list else var(a.name) for a in tensorflow_signature(name).inputs)
        idle = rule(op[name](*inputs))(lambda: None)
        for case in islice(Search(idle, idle.patterns[0], Hints(), Random(0)).cases(10), 16):
            scene = PLAIN.scene(case)
            jobs.append((scene.module, scene.feeds))
    refusals = [answer for answer in answers_for(reference, jobs) if isinstance(answer, str)]
    assert len(jobs) > 200 and [refusal for refusal in refusals if " rank " in refusal] == []
