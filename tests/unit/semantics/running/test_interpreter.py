"""The interpreter's control flow, calls, memory and errors."""

import sys
import weakref

import numpy as np
import pytest
from support.commands import ROOT
from support.flow_graphs import F32, add_function, graph, loop
from support.programs import define
from support.sketch import Sketch

import tfg_dialect as tfg
from tfg_dialect.semantics.running.interpreter import main_entry


@pytest.mark.parametrize("returns_a_constant", [False, True])
def test_a_lowered_call_is_dead_only_if_all_of_it_is(returns_a_constant):
    g = Sketch()
    define(g.module, "f", [F32], lambda f, x: [f.Neg(x), f.constant(1, F32) if returns_a_constant else x])
    skipped, taken = g.Switch(g.input("x", ()), g.body.constant(True)).outputs
    marked = {"f": tfg.FuncAttr.of("f"), "Tout": [F32, F32], "_lower_as_multi_device_function": True}
    g.Merge([g.AddV2(*g.PartitionedCall([skipped], **marked).outputs), taken], name="out")
    if returns_a_constant:
        with pytest.raises(tfg.Unsupported, match="parts of it may run although an input is dead"):
            tfg.Interpreter(g.module).run({"x": 2}, ["out"])
    else:
        assert tfg.Interpreter(g.module).run({"x": 2}, ["out"]) == {"out": 2}


def test_nested_loops():
    body, x = graph()
    end = loop(body, x, 3, lambda v: loop(body, v, 2, lambda w: body.add("AddV2", [w, w])))
    body.add("Identity", [end], name="out")
    assert tfg.Interpreter(body.module).run({"x": 1}, ["out"]) == {"out": 64}
    with pytest.raises(tfg.Unsupported, match="more than 50 steps"):
        tfg.Interpreter(body.module, max_steps=50).run({"x": 1}, ["out"])


def test_calls_nest_deeper_than_pythons_stack():
    body, x = graph((2,))
    depth = sys.getrecursionlimit() + 100
    add_function(body.module, "f0", lambda f, a: f.add("Neg", [a]))
    for level in range(depth):
        add_function(body.module, f"f{level + 1}", lambda f, a, level=level: f.add(f"f{level}", [a]))
    out = body.add(f"f{depth}", [x], name="out")
    assert tfg.Interpreter(body.module).run({"x": [1, 2]})["out"].tolist() == [-1, -2]
    assert tfg.ShapeAnalysis(body.module).shape(out.outputs[0]) == (2,)
    with pytest.raises(tfg.Unsupported, match=r"^node 'out' .*: function 'f\d+': .* more than 9 deep$"):
        tfg.Interpreter(body.module, max_depth=9).run({"x": [1, 2]})


def test_a_gradient_comes_from_the_library():
    body, x = graph()
    add_function(body.module, "f", lambda f, a: f.add("Square", [a]))
    add_function(body.module, "g", lambda f, a: f.add("Neg", [a]))
    body.add("SymbolicGradient", [[x]], {"f": "f", "Tout": [F32]}, name="out")
    with pytest.raises(tfg.Unsupported, match="no gradient function for 'f'"):
        tfg.Interpreter(body.module).run({"x": 3})
    tfg.functions_of(body.module)["f"].gradient = "g"
    assert tfg.Interpreter(body.module).run({"x": 3}) == {"out": -3}


def test_values_are_freed_after_their_last_use():
    body, value = graph((4,))
    for _ in range(20):
        value = body.add("Neg", [value])
    seen, alive = [], []

    def watch(node, outputs):
        seen.append(weakref.ref(outputs[0]))
        alive.append(sum(reference() is not None for reference in seen))

    tfg.Interpreter(body.module).attempt(main_entry(body.module), {"x": np.ones(4)}, watch)
    assert max(alive) == 2


@pytest.mark.parametrize(
    ("feeds", "message"),
    [
        ({}, "'x' .* needs a value"),
        ({"x": [1]}, r"takes shape \[\], not \[1\]"),
        ({"x": "a"}, "takes float32"),
    ],
)
def test_bad_inputs(feeds, message):
    with pytest.raises(tfg.TfgError, match=message):
        tfg.Interpreter(graph()[0].module).run(feeds)


@pytest.mark.parametrize(
    ("op_type", "mean", "deviation", "bound"),
    [("RandomUniform", 0.5, 0.289, 1), ("RandomStandardNormal", 0, 1, 9), ("TruncatedNormal", 0, 0.88, 2)],
)
def test_random_ops_have_their_distributions(op_type, mean, deviation, bound):
    body, _ = graph()
    body.add(op_type, [body.constant([100, 100])], {"dtype": F32}, name="out")
    drawn = tfg.Interpreter(body.module).run({}, ["out"])["out"]
    assert (drawn.mean(), drawn.std()) == pytest.approx((mean, deviation), abs=0.03)
    assert np.abs(drawn).max() < bound


def test_a_restore_op_reads_only_the_models_checkpoint():
    body, _ = graph()
    prefix = bytes(ROOT / "examples/model/variables/variables")
    operands = [body.constant(np.array(text, object)) for text in (prefix, [b"w"], [b""])]
    body.add("RestoreV2", operands, {"dtypes": [F32]}, name="out")
    with pytest.raises(tfg.Unsupported, match="only the model's own checkpoint"):
        tfg.Interpreter(body.module).run({}, ["out"])
