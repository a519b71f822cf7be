"""Rounding that a graph amplifies is no change, and a wrong shape is one."""

import numpy as np
import pytest
from support.planted import planted, rewriting
from support.sketch import Sketch

import tfg_dialect as tfg
from tfg_dialect.rules import const, op, x
from tfg_dialect.semantics.ops.core.record_table import temporary_registrations


def amplifying():
    g = Sketch()
    g.Floor(
        g.Mul(g.RealDiv(g.input("x", (100, 100)), g.body.constant(3.0)), g.body.constant(1000.0)), name="out"
    )
    return g.module


def test_rounding_that_tips_a_floor_is_no_change():
    by_reciprocal = rewriting(op.RealDiv(x, const("c")), lambda x, c: op.Mul(x, 1 / c))
    assert tfg.check_passes(amplifying(), [by_reciprocal]).checked == ["out:0"]
    with pytest.raises(tfg.ResultChanged):
        tfg.check_passes(amplifying(), [by_reciprocal], tolerance=0)


def test_a_small_mistake_in_the_same_place_is_one():
    slightly_off = rewriting(op.RealDiv(x, const("c")), lambda x, c: op.Mul(x, np.float32(0.3333)))
    with pytest.raises(tfg.ResultChanged):
        tfg.check_passes(amplifying(), [slightly_off])


def negation():
    g = Sketch()
    g.Neg(g.input("x", (None, None)), name="out")
    return g


@pytest.mark.parametrize("shape", [(2, None), (None,)])
def test_a_pass_that_states_a_wrong_shape_is_named(shape):
    def state(body):
        body.node("out").set_attr("_output_shapes", [tfg.ShapeAttr.of(shape)])

    with pytest.raises(
        tfg.ResultChanged, match=r"^state changed the shape of output 0 of node 'out' \(Neg\)"
    ):
        tfg.check_passes(negation().module, [planted(state)])


def test_a_shape_that_was_wrong_before_is_not_held_against_a_pass():
    g = negation()
    g.body.node("out").set_attr("_output_shapes", [tfg.ShapeAttr.of((2, 3))])
    assert tfg.check_passes(g.module, "tfg-consolidate-attrs").checked == ["out:0"]


def test_a_wrong_shape_rule_is_found():
    with temporary_registrations():
        tfg.shape_rule("Neg")(lambda x: x.dims(2)[::-1])
        report = tfg.check_passes(negation().module, "tfg-cse")
        assert "has shape [2, 3], but shape inference gives [3, 2]" in str(report.unchecked)
        tfg.shape_rule("Neg")(lambda x: (2, 3))
        with pytest.raises(tfg.ResultChanged, match=r"^tfg-shape-inference changed the shape"):
            tfg.check_passes(negation().module, "tfg-shape-inference")
