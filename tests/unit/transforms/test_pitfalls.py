"""No pass falls into a pitfall, and the check names a pass that does. TensorFlow confirms the values elsewhere."""

from dataclasses import dataclass

import numpy as np
import pytest
from support.pitfalls import PITFALLS

import tfg_dialect as tfg


@pytest.mark.parametrize("name", PITFALLS)
def test_the_result_stays(name, tmp_path):
    for passes in PITFALLS[name]().pipelines:
        case = PITFALLS[name]()
        tfg.run_passes(case.g.module, passes)
        np.testing.assert_array_equal(case.run(tmp_path), case.expected, passes, strict=True)
    assert not any(tmp_path.iterdir()), "the interpreter keeps the files that a graph writes in memory"


@pytest.mark.parametrize("name", [name for name, build in PITFALLS.items() if build().mistake])
def test_the_check_names_a_careless_pass(name, tmp_path):
    case = PITFALLS[name]()

    @dataclass(frozen=True)
    class Careless(tfg.BodyPass):
        name = "careless"

        def run_on(self, body, effects):
            if body.is_graph:
                case.mistake(body)

    with pytest.raises(tfg.ResultChanged, match="careless changed 'out:0'"):
        tfg.check_passes(case.g.module, ["tfg-toposort", Careless()], case.feeds_in(tmp_path))
