"""Each ONNX rule, run in ONNX Runtime, against its kernel on the recorded cases."""

from collections import Counter

import pytest
from support.commands import EXAMPLES
from support.op_cases.onnx_differences import excuse
from support.op_cases.onnx_rules import DYNAMIC, compare_rules, recorded_calls

from tfg_dialect.exporters.onnx.schemas import OPSETS
from tfg_dialect.exporters.onnx.table import all_rules, complex_rules
from tfg_dialect.ir.op_traits import op_has_trait
from tfg_dialect.ir.own_ops import OWN_OPS
from tfg_dialect.ir.signatures import tensorflow_op_def
from tfg_dialect.ir.traits import Random
from tfg_dialect.semantics.ops.core.op_parts import Arguments

RULES = {(name, False): part for name, part in all_rules().items() if part is not complex_rules().get(name)}
RULES |= {(name, True): part for name, part in complex_rules().items()}
FAMILIES = {}
for (name, is_complex), part in RULES.items():
    # These have tests of their own, since they are random, have no recorded cases, or take lists.
    if not (op_has_trait(name, Random) or name in OWN_OPS or "TensorList" in name):
        FAMILIES.setdefault(part.function.__module__.rpartition(".")[2], set()).add((name, is_complex))
# Most of their recorded cases have bytes, formats or types that ONNX lacks. See test_data_dependent_rules.py.
del FAMILIES["strings"], FAMILIES["bitcasts"]


def calls_of(family):
    def key(call):
        return call.op, any(x.dtype.kind == "c" for x in (*call.inputs, *call.outputs))

    return [
        call for call in recorded_calls({op for op, _ in FAMILIES[family]}) if key(call) in FAMILIES[family]
    ]


@pytest.mark.parametrize("family", FAMILIES)
def test_onnx_runtime_gives_what_the_kernel_gives(family, monkeypatch):
    monkeypatch.chdir(EXAMPLES)
    calls = calls_of(family)
    faults, compared, declined = compare_rules(calls, excuse)
    print(len(compared), "compared; declined:", Counter(f"{call.op}: {reason}" for call, reason in declined))
    assert not faults, "\n".join(faults)
    covered = {call.op for call in compared if any(x.size for x in call.outputs)}
    assert {op for op, _ in FAMILIES[family]} == covered
    assert len(declined) <= len(compared) / 4

    # The other opsets take turns.
    for turn, opset in enumerate(OPSETS):
        faults += compare_rules(calls[turn :: len(OPSETS)], excuse, [DYNAMIC], opset)[0]
    assert not faults, "\n".join(faults)


def test_every_rule_fits_the_signature_of_its_op():
    misfits = (part.misfits(Arguments.of(tensorflow_op_def(name))) for (name, _), part in RULES.items())
    assert not [misfit for found in misfits for misfit in found]
