"""The check names the pass that changes a result, and says what it could not run."""

from dataclasses import replace

import numpy as np
import pytest
from support.commands import ROOT, run
from support.flow_graphs import F32, graph, loop
from support.planted import planted

import tfg_dialect as tfg
from tfg_dialect.transforms.infrastructure.registry import PASSES


def test_the_check_names_a_pass_that_makes_a_loop_endless():
    class Endless(tfg.BodyPass):
        name = "endless"

        def run_on(self, body, effects):
            body.node("Less").operands = body.node("Less").inputs[::-1]
            body.node("Const_1").set_attr("value", np.int32(-1))

    body, x = graph()
    loop(body, x, 2, lambda value: body.add("Neg", [value]))
    with pytest.raises(tfg.ResultChanged, match=r"^endless changed .* more than \d+ steps"):
        tfg.check_passes(body.module, [Endless()])


def model():
    module = tfg.new_module()
    body = tfg.Body(tfg.graph_of(module))
    x = body.add("Placeholder", attrs={"dtype": F32, "shape": (None, 3)}, name="x")
    product = body.add(
        "MatMul", [x, body.constant(np.arange(9.0).reshape(3, 3) - 4, F32, name="w")], name="product"
    )
    relu = body.add("Relu", [body.add("Sub", [product, x], name="difference")], name="relu")
    total = body.add("Sum", [relu, body.constant(1)], {"keep_dims": True}, name="total")
    variable = body.add("VarHandleOp", attrs={"dtype": F32, "shape": None}, name="v")
    store = body.add("AssignVariableOp", [variable, x], name="store")
    guard = body.add("Assert", [body.add("Placeholder", attrs={"dtype": tfg.DType.BOOL, "shape": ()}), [x]])
    body.add("Identity", [total], name="out", controls=[store.control])
    body.add("NoOp", name="guarded", controls=[guard.control])
    return module


def swap_operands(body):
    body.node("difference").operands = body.node("difference").inputs[::-1]


def drop_relu(body):
    body.forward(body.node("relu"), body.node("relu").inputs)


def nudge_weights(body):
    body.node("w").set_attr("value", body.node("w").attr("value") * np.float32(1.01))


def drop_kept_dims(body):
    body.node("total").set_attr("keep_dims", False)


def transpose_input(body):
    body.node("product").set_attr("transpose_a", True)


def drop_store(body):
    body.node("out").operands = body.node("out").inputs


def drop_guard(body):
    body.node("guarded").operands = []


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (swap_operands, r"'out:0': .* by up to .*\n.*first tensor that differs is 'difference:0'"),
        (drop_relu, r"'out:0': .*\n.*first tensor that differs is 'total:0'"),
        (nudge_weights, r"'out:0': .*\n.*first tensor that differs is 'w:0': 8 of 9 .* by up to 0.04"),
        (drop_kept_dims, r"'out:0': it is float32\[2\], not float32\[2, 1\]"),
        (transpose_input, r"'out:0': it now fails: node 'product'"),
        (drop_store, r"'variable v': it is no longer written"),
        (drop_guard, r"'\^guarded': it no longer fails at node 'Assert'"),
    ],
)
def test_a_wrong_pass_is_named(edit, message):
    passes = [PASSES["tfg-cse"]()(), planted(edit), PASSES["tfg-toposort"]()()]
    with pytest.raises(tfg.ResultChanged, match=f"^{edit.__name__} changed {message}"):
        tfg.check_passes(model(), passes)


def test_right_passes_are_accepted():
    report = tfg.check_passes(model(), "tfg-shape-inference,tfg-constant-folding,tfg-cse,tfg-prune")
    assert (sorted(report.checked), report.unchecked) == (["^guarded", "out:0", "variable v"], {})


def test_given_inputs_are_used():
    tfg.check_passes(model(), [planted(swap_operands)], {"x": np.zeros((1, 3))})
    with pytest.raises(tfg.TfgError, match="input 'y'"):
        tfg.check_passes(model(), "tfg-cse", {"y": 1.0})


def test_what_cannot_run_is_reported_and_the_rest_is_checked():
    module = model()
    body = tfg.Body(tfg.graph_of(module))
    body.add("Reshape", [body.constant([1.0]), body.constant([2])], name="broken")
    body.add("Sqrt", [body.constant(-1.0)], name="nan")
    report = tfg.check_passes(module, "tfg-cse")
    assert "(Reshape): cannot reshape" in report.unchecked["broken:0"]
    assert "NaN" in report.unchecked["nan:0"]
    with pytest.raises(tfg.ResultChanged):
        tfg.check_passes(module, [planted(drop_relu)])


def test_the_command_fails_and_writes_nothing(tmp_path):
    program = """
import sys, dataclasses, tfg_dialect as tfg
from tfg_dialect.tools.tfg_opt import main
from tfg_dialect.transforms.infrastructure.registry import PASSES

@dataclasses.dataclass(frozen=True)
class Wrong(tfg.BodyPass):
    name = "wrong"
    def run_on(self, body, effects):
        body.forward(body.node("gate"), body.node("gate").inputs)

PASSES["wrong"] = lambda: Wrong
main(sys.argv[1:])
"""
    words = [ROOT / "examples/dense.pbtxt", "--check", "-p", "tfg-cse,wrong", "-o", tmp_path / "out.pb"]
    done = run("python", "-c", program, *words, check=False)
    assert done.returncode == 1
    assert "wrong changed 'loss:0'" in done.stderr
    assert not (tmp_path / "out.pb").exists()


def test_a_placeholder_may_go_with_its_last_use():
    body = tfg.Body(tfg.graph_of(tfg.new_module()))
    body.add("Shape", [body.add("Placeholder", attrs={"dtype": F32, "shape": (2,)})], name="out")
    assert tfg.check_passes(body.module, "tfg-constant-folding,tfg-prune").checked == ["out:0"]
    assert len(body.nodes) == 1


def test_an_input_must_be_one_that_passes_respect():
    with pytest.raises(tfg.TfgError, match="must also be listed as a feed"):
        tfg.check_passes(model(), "tfg-cse", {"relu": [[1.0]]})


def test_a_bound_placeholder_is_no_longer_fed():
    module = tfg.load(ROOT / "examples/loop.mlir")
    report = tfg.check_passes(module, "tfg-bind{n=7},tfg-propagate-const,tfg-optimize", {"n": 1})
    assert list(report.unchecked) == ["tfg-bind"]
    assert "y:0" in report.checked


def test_given_inputs_outlast_a_change_of_the_interface():
    module = model()
    tfg.choose_interface(module, feeds=["x", "Placeholder"], fetches=["out"])
    passes = [PASSES["tfg-bind"]()(("Placeholder=true",)), planted(swap_operands)]
    assert "out:0" in tfg.check_passes(module, passes, {"x": np.zeros((1, 3))}).checked


@pytest.mark.parametrize("interface", [{}, {"fetches": ["y"]}])
def test_saved_variables_outlast_the_restore_op(interface):
    module = tfg.load(ROOT / "examples/model", **interface)
    report = tfg.check_passes(module, "tfg-prune,tfg-cse")
    assert (report.checked, report.unchecked) == (["y:0"], {})


def test_the_signature_that_freezing_keeps_is_compared():
    def model_with_two_signatures():
        module = tfg.load(ROOT / "examples/model")
        interface = tfg.interface_of(module)
        (served,) = (entry for entry in interface.entries if entry.role == tfg.Role.SIGNATURE)
        other = replace(served, name="other", fetches=(tfg.Port(tfg.TensorId("MatMul")),))
        tfg.set_interface(module, replace(interface, entries=(*interface.entries, other)))
        return module

    class WrongFreeze(PASSES["tfg-freeze"]()):
        def run(self, module):
            super().run(module)
            nudge_weights(tfg.Body(tfg.graph_of(module)))
            return True

    report = tfg.check_passes(model_with_two_signatures(), "tfg-freeze")
    assert (report.checked, report.unchecked) == (["y:0"], {})
    assert report.left_out == {"entry point 'other'": "tfg-freeze removed it"}
    with pytest.raises(tfg.ResultChanged, match="tfg-freeze changed 'y:0'"):
        tfg.check_passes(model_with_two_signatures(), [WrongFreeze()])
