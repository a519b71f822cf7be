"""The ops that the tracer carries out itself, against TensorFlow's answers to the recorded cases."""

import numpy as np
from support.exports import Export, assert_checked_form
from support.op_cases.graphs import graph_of_case
from support.op_cases.judging import describe_case, differences
from support.op_cases.recording import TOPICS, answer_from, cases_of, recorded

import tfg_dialect as tfg
from tfg_dialect.ir.regions import REGION_CLASSES, nested_nodes
from tfg_dialect.transforms.rewriting.checked_form.rule_files import RULES

# test_control_flow.py has graphs for these.
CONTROL_FLOW = {
    "BatchFunction",
    "FakeParam",
    "XlaIf",
    *REGION_CLASSES,
    *(c.op_type for c in REGION_CLASSES.values()),
}

# A case fills its tables as it runs, so test_tables.py has graphs for these.
ON_TABLES = {name for name in RULES if "Table" in name}

ALSO_PLAIN = {"AddN", "ZerosLike", "ToBool", "FusedBatchNormV3", "Minimum", "Equal", "NotEqual"}


def test_the_checked_form_gives_tensorflows_answers():
    faults, carried_out, refused = [], set(), []
    for topic in TOPICS:
        for digest, steps in cases_of(topic).items():
            ops, text = {op for op, _, _ in steps}, recorded(topic)[digest]
            if ops.isdisjoint(RULES.keys() - ALSO_PLAIN - ON_TABLES) or '"outputs"' not in text:
                continue
            if "Initialized" in steps[-1][0] and not answer_from(text)["outputs"][-1][0]:
                continue  # A variable is an argument, so it always has a value.
            module, feeds, expected = graph_of_case(steps, answer_from(text))
            try:
                tfg.run_passes(module, "tfg-to-checked-form{optimize=false}")
            except tfg.TfgError as error:
                refused.append(str(error))
                continue
            assert_checked_form(module)
            carried_out |= ops - {node.op_type for node in nested_nodes(module)}
            for name, got in Export(module).run(feeds).items():
                if got.shape != expected[name].shape or np.any(differences(got, expected[name], exact=False)):
                    faults.append(f"{describe_case(steps)}: {name} is {got}, not {expected[name]}")
    assert not faults, "\n".join(faults)
    assert RULES.keys() - carried_out - CONTROL_FLOW - ON_TABLES - ALSO_PLAIN == set(), refused
