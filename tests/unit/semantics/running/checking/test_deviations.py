"""How the check treats a pass that says that it changes results on purpose."""

from dataclasses import dataclass

import numpy as np
import pytest
from support.sketch import Sketch

import tfg_dialect as tfg
from tfg_dialect.semantics.running.intended_changes import note_changed_results

X = {"x": np.float32([3, 4])}


@dataclass(frozen=True)
class SetConstant(tfg.TfgPass):
    name = "set-constant"
    node: str
    value: float | int
    is_intended: bool = True

    def run(self, module):
        body = tfg.Body(tfg.graph_of(module))
        body.replace(body.node(self.node), body.constant(self.value))
        if self.is_intended:
            note_changed_results(module)
        return True


def scaled():
    g = Sketch()
    product = g.Mul(g.input("x", (2,)), g.body.constant(1.0, name="scale"))
    g.ExpandDims(product, g.body.constant(0, name="axis"), name="out")
    return g.module


def test_the_error_is_measured():
    report = tfg.check_passes(scaled(), [SetConstant("scale", 1.25)], X)
    assert report.summary().startswith(
        "set-constant changes out:0 by up to 1 (relative RMS error 25%); 1 result"
    )


def test_a_new_failure_is_still_a_difference():
    with pytest.raises(tfg.ResultChanged, match="it now fails"):
        tfg.check_passes(scaled(), [SetConstant("axis", 5)], X)


def test_the_next_pass_is_held_to_the_new_results():
    with pytest.raises(tfg.ResultChanged):
        tfg.check_passes(scaled(), [SetConstant("scale", 1.25), SetConstant("scale", 1.0, False)], X)


def test_a_run_without_the_check_excuses_no_later_pass():
    tfg.run_passes(module := scaled(), [SetConstant("scale", 1.25)])
    with pytest.raises(tfg.ResultChanged):
        tfg.check_passes(module, [SetConstant("scale", 1.0, False)], X)
