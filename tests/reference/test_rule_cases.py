"""The rules' lit cases give the same results in TensorFlow before and after their pass."""

from support.rule_cases import rule_cases
from support.sessions import tensorflow_answers

import tfg_dialect as tfg
from tfg_dialect.semantics.running.comparison import difference


def test_each_case_keeps_its_result(reference):
    cases, jobs = list(rule_cases()), []
    for case in cases:
        module = tfg.parse(case.text)
        for passes in ("", case.passes):
            tfg.run_passes(module, passes)
            jobs.append((tfg.to_bytes(module), case.feeds(), ["out:0"]))
    answers, faults = tensorflow_answers(reference, jobs), []
    assert cases
    assert [answer for answer in answers if isinstance(answer, str)] == []
    for case, ([before], _), ([after], _) in zip(cases, answers[::2], answers[1::2], strict=True):
        if how := difference(before, after, case.tolerance):
            faults.append(f"{case}: {how}")
    assert not faults
