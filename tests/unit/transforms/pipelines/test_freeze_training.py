"""tfg-freeze on what training leaves in a graph: updates, branches and input pipelines."""

import logging

import numpy as np
import pytest
from support.checkpoint_writer import write_checkpoint
from support.commands import run
from support.flow_graphs import loop
from support.sketch import Sketch
from support.stored_models import MODELS, X, answer, assert_frozen, assert_gives, op_types, results, rewritten

import tfg_dialect as tfg

F32 = tfg.DType.FLOAT32
MEAN = np.array([1, 2], np.float32)
DROP = "tfg-freeze{drop-updates=true}"
BRANCHES = [
    ("training_branch/model.meta", {"fetches": ["y"]}, "serving_default/y"),
    ("signatures", {"signature": "normalize"}, "normalize/normal"),
]


@pytest.mark.parametrize(("name", "options", "key"), BRANCHES)
def test_a_write_in_a_dead_branch_does_not_count(name, options, key, caplog):
    caplog.set_level(logging.INFO)
    module = rewritten(name, "tfg-bind{training=false},tfg-freeze", **options)
    assert_frozen(module)
    assert_gives(module, answer(name, key))
    assert not caplog.text


@pytest.mark.parametrize("flag", [False, True])
@pytest.mark.parametrize("carrier", ["loop", "branch"])
def test_a_flag_decides_inside_other_tf1_control_flow(carrier, flag):
    g = Sketch()
    x, training = g.input("x", []).outputs[0], g.input("training", [], tfg.DType.BOOL)

    def guarded(value, predicate):
        plain, trained = g.Switch(value, predicate).outputs
        return g.Merge([g.Neg(plain), g.Square(trained)]).outputs[0]

    if carrier == "loop":
        result = loop(
            g.body, x, 3, lambda v: guarded(v, g.Enter(training, frame_name="frame", is_constant=True))
        )
    else:
        outer = g.Greater(x, g.ZerosLike(x))
        skipped, taken = g.Switch(x, outer).outputs
        result = g.Merge([skipped, guarded(taken, g.Identity(g.Switch(training, outer).outputs[1]))])
    g.Identity(result, name="y")
    tfg.choose_interface(g.module, fetches=["y"])
    expected = {value: results(g.module, {"x": value, "training": flag}) for value in (2.0, -3.0)}
    tfg.run_passes(g.module, f"tfg-bind{{training={str(flag).lower()}}},tfg-constant-folding")
    assert op_types(g.module) & {"Neg", "Square"} == {"Square" if flag else "Neg"}
    assert {value: results(g.module, {"x": value}) for value in expected} == expected


@pytest.mark.parametrize(("name", "options", "key"), BRANCHES)
def test_a_write_that_may_run_does(name, options, key):
    with pytest.raises(tfg.TfgError, match=r"is written by .* first set '\w*training' with tfg-bind"):
        rewritten(name, "tfg-freeze", **options)
    with pytest.raises(tfg.TfgError, match=r"is written by .*drop-updates=true}$"):
        rewritten(name, "tfg-bind{training=true},tfg-freeze", **options)


@pytest.mark.parametrize(("name", "options", "key"), BRANCHES)
def test_updates_can_be_dropped(name, options, key):
    module = rewritten(name, DROP, **options)
    assert_frozen(module)
    assert_gives(module, answer(name, key), {"x": X, "training": False})


def test_an_update_of_a_constant_gets_a_warning_that_leads_to_a_valid_graph(tmp_path):
    source, output = MODELS / "training_branch/frozen.pb", tmp_path / "out.pb"
    assert DROP in run("tfg-opt", source, "-p", "tfg-optimize", "-o", output).stderr
    run("tfg-opt", source, "-p", DROP, "-o", output)
    assert run("tfg-opt", output).stderr == ""
    module = tfg.load(output, fetches=["y"])
    assert op_types(module).isdisjoint({"AssignSub", "RefSwitch"})
    assert_gives(module, answer("training_branch"))
    assert_gives(module, X - (MEAN + X.mean(0)) / 2, {"x": X, "training": True})


@pytest.mark.parametrize(("op", "expected"), [("Assign", 2), ("AssignAdd", 7), ("AssignSub", 3)])
def test_a_dropped_update_still_gives_its_result(op, expected):
    g = Sketch()
    update = getattr(g, op)(g.body.constant(np.float32(5)), g.input("x", ()))
    g.Identity(update, name="value")
    g.Neg(g.body.node("x"), name="after", after=[update])
    tfg.run_passes(g.module, DROP)
    assert results(g.module, {"x": 2}) == {"value": expected, "after": -2}


def test_what_a_dropped_update_waited_for_still_runs():
    g = Sketch()
    x = g.input("x", ())
    checked = g.CheckNumerics(x, message="bad")
    g.Neg(x, name="y", after=[g.AssignAdd(g.body.constant(np.float32(5)), checked)])
    tfg.run_passes(g.module, DROP)
    assert "AssignAdd" not in op_types(g.module)
    with pytest.raises(tfg.KernelError, match="CheckNumerics"):
        results(g.module, {"x": np.nan})


def test_a_sum_in_a_temporary_variable_is_no_update():
    g = Sketch()
    x = g.input("x", ())
    start = g.Assign(g.TemporaryVariable(dtype=F32, shape=(), var_name="t"), x)
    g.DestroyTemporaryVariable(start, var_name="t", name="y", after=[g.AssignAdd(start, x)])
    tfg.run_passes(g.module, DROP)
    assert {"Assign", "AssignAdd"} <= op_types(g.module)


def test_an_update_whose_result_has_no_plain_op_stays_an_error(tmp_path):
    g = Sketch()
    g.CountUpTo(g.VariableV2(name="n", dtype=tfg.DType.INT32, shape=()), limit=3, name="y")
    write_checkpoint(tmp_path / "c", {"n": np.array(0, np.int32)})
    with pytest.raises(tfg.TfgError, match="variable 'n' is written"):
        rewritten(g.saved(tmp_path / "g.pb"), DROP, checkpoint=tmp_path / "c")


@pytest.mark.parametrize(
    ("fetch", "feed", "shape"), [("y", "IteratorGetNext:1", (None, 2)), ("z", "batch:0", (2, 2))]
)
def test_an_input_pipeline_can_be_fed(fetch, feed, shape, caplog):
    caplog.set_level(logging.INFO)
    rewritten("pipeline/model.meta", "tfg-freeze,tfg-optimize", fetches=[fetch])
    assert f"add --feeds {feed}\n" in caplog.text
    caplog.clear()
    module = rewritten("pipeline/model.meta", "tfg-freeze,tfg-optimize", fetches=[fetch], feeds=[feed])
    assert not caplog.text
    assert [n.attr("shape") for n in tfg.graph_of(module).nodes if n.op_type == "Placeholder"] == [shape]
    assert_gives(module, answer("pipeline"), {feed: X})


def test_a_queue_of_a_bare_graph_states_the_shape():
    g = Sketch()
    queue = g.FIFOQueueV2(component_types=[F32], shapes=[(4, 3)])
    g.Neg(g.QueueDequeueManyV2(queue, g.body.constant(np.int32(8)), component_types=[F32], name="x"))
    tfg.choose_interface(g.module, feeds=["x"])
    tfg.run_passes(g.module, "tfg-prune")
    assert tfg.Body(tfg.graph_of(g.module)).node("x").attr("shape") == (None, 4, 3)
