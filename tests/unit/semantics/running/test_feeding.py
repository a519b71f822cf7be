"""The shape of a feed overrides that of its placeholder."""

import numpy as np
import pytest
from support.sketch import Sketch

import tfg_dialect as tfg


def fed_as(feed):
    g = Sketch()
    g.Neg(g.input("x", (32, 3)), name="y")
    tfg.choose_interface(g.module, feeds=[feed], fetches=["y"])
    return g.module


@pytest.mark.parametrize("feed", ["x=5x3", "x=?x3", "x=5x?", "x=5x3x2"])
def test_the_check_uses_the_shape_of_the_feed(feed):
    assert tfg.check_passes(fed_as(feed), "tfg-optimize").checked == ["y:0"]


def test_a_given_input_must_fit_the_feed():
    assert tfg.check_passes(fed_as("x=?x3"), "tfg-optimize", {"x": np.ones((5, 3))}).checked == ["y:0"]
    with pytest.raises(tfg.TfgError, match=r"takes shape \[5, 3\], not \[32, 3\]"):
        tfg.Interpreter(fed_as("x=5x3")).run({"x": np.ones((32, 3))})
    with pytest.raises(tfg.TfgError, match=r"takes shape \[32, 3\], not \[5, 3\]"):
        tfg.Interpreter(fed_as("x")).run({"x": np.ones((5, 3))})
