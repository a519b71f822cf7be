"""After the batch size has changed, each example still gets the result that it got before."""

import numpy as np
import pytest
from support.large_graphs import calls_made
from support.sketch import Sketch

import tfg_dialect as tfg


def reshaped(g, value, *sizes):
    return g.Reshape(value, g.body.constant([*sizes]))


def heads(g, x, size):
    merged = reshaped(
        g, g.Transpose(reshaped(g, x, size, 4, 2, 2), g.body.constant([0, 2, 1, 3])), size * 2, 4, 2
    )
    return reshaped(g, g.BatchMatMulV2(merged, merged, adj_y=True), size, -1)


def time_major(g, x, size):
    order = g.body.constant([1, 0, 2])
    rows = g.Softmax(reshaped(g, g.Transpose(x, order), 4 * size, 4))
    return g.Transpose(reshaped(g, rows, -1, size, 4), order)


def upsampled(g, x, size):
    sizes, kernel = g.body.constant([size, 8, 8, 1]), g.body.constant(np.ones((2, 2, 1, 1), np.float32))
    return g.Conv2DBackpropInput(
        sizes, kernel, reshaped(g, x, size, 4, 4, 1), strides=[1, 2, 2, 1], padding="SAME"
    )


@pytest.mark.parametrize("new", ["any", 12])
@pytest.mark.parametrize("old", [1, 4])
@pytest.mark.parametrize("build", [heads, time_major, upsampled])
def test_the_examples_stay_apart(build, old, new, caplog):
    g = Sketch()
    g.Identity(build(g, g.input("x", (old, 4, 4)), old), name="out")
    x = np.random.default_rng(0).normal(size=(12, 4, 4)).astype(np.float32)
    expected = [tfg.Interpreter(g.module).run({"x": part})["out"] for part in np.split(x, 12 // old)]
    tfg.run_passes(g.module, f"tfg-set-batch-size{{size={new}}}")
    assert not caplog.text
    np.testing.assert_allclose(tfg.Interpreter(g.module).run({"x": x})["out"], np.concatenate(expected), 1e-6)


def flattening(size=32):
    g = Sketch()
    g.Identity(reshaped(g, g.input("x", (size, 2, 3)), 32, 6), name="out")
    return g


def test_the_warning_on_a_failing_reshape_leads_to_a_pass_that_mends_it(caplog):
    module = flattening().module
    tfg.choose_interface(module, feeds=["x=1x2x3"], fetches=["out"])
    tfg.run_passes(module, "tfg-prune")
    assert "see tfg-set-batch-size" in caplog.text
    tfg.run_passes(module, "tfg-set-batch-size{size=1}")
    assert tfg.Interpreter(module).run({"x": np.ones((1, 2, 3), np.float32)})["out"].shape == (1, 6)


def test_an_input_that_takes_any_batch_gets_a_reshape_that_does():
    module = flattening(None).module
    tfg.run_passes(module, "tfg-set-batch-size")
    assert tfg.Interpreter(module).run({"x": np.ones((5, 2, 3), np.float32)})["out"].shape == (5, 6)


def test_only_the_named_inputs_change():
    g = Sketch()
    g.MatMul(g.input("x", (3, 3)), g.input("w", (3, 3)))
    tfg.run_passes(g.module, "tfg-set-batch-size{size=2 inputs=x}")
    assert [g.body.node(name).attr("shape") for name in "xw"] == [(2, 3), (3, 3)]


@pytest.mark.parametrize("option", ["size=0", "size=true", "size=large", "inputs=y"])
def test_a_bad_option_is_an_error(option):
    with pytest.raises(tfg.TfgError, match="tfg-set-batch-size: "):
        tfg.run_passes(flattening().module, f"tfg-set-batch-size{{{option}}}")


def test_four_times_the_reshapes_cost_about_four_times_as_much():
    def cost(count):
        g = Sketch()
        value = g.input("x", (4, 6))
        for _ in range(count):
            value = reshaped(g, reshaped(g, value, 8, 3), 4, 6)
        return calls_made(lambda: tfg.run_passes(g.module, "tfg-set-batch-size"))

    cost(2)  # Imports must not count.
    assert cost(200) < 5 * cost(50)


def listed(g, x):
    items = g.TensorListFromTensor(x, g.body.constant([3]))
    return g.TensorListGetItem(
        items, g.body.constant(3), g.body.constant([3]), element_dtype=tfg.DType.FLOAT32
    )


def sliced(g, x):
    return g.Slice(x, g.body.constant([0, 0]), g.body.constant([4, 2]))


@pytest.mark.parametrize("build", [listed, sliced])
def test_a_node_that_would_leave_out_new_examples_gets_a_warning(build, caplog):
    g = Sketch()
    build(g, g.input("x", (4, 3)))
    tfg.run_passes(g.module, "tfg-set-batch-size{size=6}")
    assert "it may still need the old batch size" in caplog.text
