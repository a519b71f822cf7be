"""Every kernel, shape rule, gradient and decomposition, against TensorFlow's recorded answers."""

import json

import pytest
from support.commands import EXAMPLES
from support.op_cases.judging import faults
from support.op_cases.recording import FOLDER, TOPICS, answer_from, cases_of, digest_of, recorded
from support.op_cases.stand_ins import STAND_INS

from tfg_dialect.ir.own_ops import OWN_OPS
from tfg_dialect.ir.signatures import tensorflow_signature
from tfg_dialect.semantics.ops.core.computing import has_kernel
from tfg_dialect.semantics.ops.core.record_table import all_records
from tfg_dialect.semantics.ops.core.records import BUILT_IN

REFRESH = "run scripts/record_op_answers.py"


@pytest.mark.parametrize("topic", TOPICS)
def test_each_case_has_an_answer_and_each_answer_a_case(topic):
    cases, answers = cases_of(topic), recorded(topic)
    assert [steps[-1][0] for digest, steps in cases.items() if digest not in answers] == [], REFRESH
    assert answers.keys() - cases.keys() == set(), REFRESH


def test_each_answer_file_has_a_topic():
    assert sorted(file.stem for file in (FOLDER / "answers").iterdir()) == TOPICS


@pytest.mark.parametrize("topic", TOPICS)
def test_the_results_are_tensorflows(topic, monkeypatch):
    monkeypatch.chdir(EXAMPLES)
    answered = [(steps, recorded(topic).get(digest)) for digest, steps in cases_of(topic).items()]
    found = [fault for steps, text in answered if text for fault in faults(steps, answer_from(text))]
    assert not found, "\n".join(found)


@pytest.mark.parametrize("op", STAND_INS)
def test_an_op_that_tensorflows_cpu_lacks_gives_the_answer_of_its_stand_ins(op):
    alone, stand_ins = STAND_INS[op]
    answer = answer_from(recorded("layers")[digest_of(stand_ins)])
    last = {"is_built": True, "shapes": None, "outputs": answer["outputs"][-1:]}
    last["outputs"][0] += [None] * (len(tensorflow_signature(op).outputs) - len(last["outputs"][0]))
    assert faults([alone], last) == []


def test_each_part_of_each_record_has_a_case():
    computed, shaped, differentiated = set(), set(), set()
    for topic in TOPICS:
        for digest, steps in cases_of(topic).items():
            answer, ops = json.loads(recorded(topic).get(digest, "{}")), {op for op, _, _ in steps}
            if "outputs" in answer and all(map(has_kernel, ops)):
                computed |= ops
            if "outputs" in answer or "shapes" in answer:
                shaped |= ops
            if "gradients" in answer:
                differentiated |= ops
    all_records()
    uncovered = [
        f"the {part} of {name}"
        for name, record in BUILT_IN.items()
        for part, covered in (
            (record.kernel, computed),
            (record.decomposition, computed),
            (record.shape, shaped),
            (record.gradient, differentiated),
        )
        if part is not None
        and name not in covered
        and name not in STAND_INS
        and name not in OWN_OPS  # TensorFlow has no answer for these; see test_own_ops.py.
    ]
    assert uncovered == [], "add a case that TensorFlow runs to tests/support/op_cases/topics/"
