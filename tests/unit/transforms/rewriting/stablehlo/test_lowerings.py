"""Each lowering, run in XLA, against its kernel on the recorded cases."""

from collections import Counter

import pytest
from support.commands import EXAMPLES
from support.op_cases.lowering import compare_lowerings

from tfg_dialect.ir.op_traits import op_has_trait
from tfg_dialect.ir.traits import Random
from tfg_dialect.transforms.rewriting.stablehlo.table import all_lowerings

FAMILIES = {}
for name, part in all_lowerings().items():
    if not op_has_trait(name, Random):
        FAMILIES.setdefault(part.function.__module__.rpartition(".")[2], set()).add(name)


@pytest.mark.parametrize("family", FAMILIES)
def test_xla_gives_what_the_kernel_gives(family, monkeypatch):
    monkeypatch.chdir(EXAMPLES)
    faults, compared, declined = compare_lowerings(FAMILIES[family])
    print(len(compared), "compared; declined:", Counter(f"{call.op}: {reason}" for call, reason in declined))
    assert not faults, "\n".join(faults)
    assert FAMILIES[family] == {call.op for call in compared if any(x.size for x in call.outputs)}
    assert len(declined) <= len(compared) / 4
