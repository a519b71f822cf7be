"""Nodes that TensorFlow would refuse: an error if a pass makes one, a warning if the input has one."""

from dataclasses import dataclass

import numpy as np
import pytest
from support.commands import run
from support.sketch import Sketch

import tfg_dialect as tfg
from tfg_dialect import DType
from tfg_dialect.exporters.graphdef.graph import to_graph_def
from tfg_dialect.rules import RulePass, op, rule, x, y

STRIDES = {"strides": [1, 1, 1, 1]}
FAULTS = {
    "input 'y' is int32, but attribute 'T' makes it float32": lambda g, f, i: g.AddV2(f, i),
    "input 'x' is int32, but attribute 'T' makes it float32": lambda g, f, i: g.Neg(i, T=DType.FLOAT32),
    "input 'inputs:1' is int32, but attribute 'T' makes it float32": lambda g, f, i: g.AddN([f, i]),
    "input 'input:0' is float32, but attribute 'T' makes it int32": lambda g, f, i: g.IdentityN(
        [f], T=[DType.INT32]
    ),
    "input 'x' is float32, but must be bool": lambda g, f, i: g.LogicalNot(f),
    "input 'ref' must be a reference to a variable": lambda g, f, i: g.Assign(f, f),
    "attribute 'T' is int32, but must be one of bfloat16, float16, float32": lambda g, f, i: g.Sqrt(i),
    "attribute 'dtype' has the type float32_ref": lambda g, f, i: g.Placeholder(dtype=DType.FLOAT32.ref),
    "attribute 'alpha' is a placeholder": lambda g, f, i: g.LeakyRelu(f, alpha=tfg.PlaceholderAttr("a")),
    "attribute 'strides' is missing": lambda g, f, i: g.Conv2D(f, f, padding="SAME"),
    "attribute 'padding' is 'same', but must be one of 'SAME', 'VALID'": lambda g, f, i: g.Conv2D(
        f, f, padding="same", **STRIDES
    ),
    "attribute 'ksize' has 2 items, but needs at least 4": lambda g, f, i: g.MaxPool(
        f, ksize=[2, 2], padding="SAME", **STRIDES
    ),
    "attribute 'N' is 1, but must be at least 2": lambda g, f, i: g.ConcatV2([f], i),
    "MatMul has no attribute 'transpose_c'; did you mean": lambda g, f, i: g.MatMul(f, f, transpose_c=True),
    "its value is int32, but its result is float32": lambda g, f, i: g.Const(
        dtype=DType.FLOAT32, value=np.int32([1])
    ),
}
each_fault = pytest.mark.parametrize("message", FAULTS)


def inputs():
    g = Sketch()
    return g, g.input("f"), g.input("i", dtype=DType.INT32)


def faulty(message):
    g, f, i = inputs()
    g.body.rename(FAULTS[message](g, f, i), "bad")
    return g.module


@each_fault
def test_the_verifier_names_the_node_and_the_fault(message):
    with pytest.raises(tfg.TfgError, match="node 'bad'") as caught:
        tfg.verify(faulty(message))
    assert message in str(caught.value)


@each_fault
@pytest.mark.parametrize("form", ["proto", "text", "generic"])
def test_input_opens_with_a_warning_and_comes_back_unchanged(message, form, caplog):
    source = faulty(message)
    text = tfg.to_text(source, generic=form == "generic")
    module = tfg.from_proto(to_graph_def(source)) if form == "proto" else tfg.parse(text)
    tfg.run_passes(module, "tfg-optimize")
    tfg.verify(module.clone())
    assert [message in warning for warning in caplog.messages] == [True]
    nodes = [{node.name: node for node in tfg.to_graph_def(m).node}["bad"] for m in (source, module)]
    assert nodes[0] == nodes[1]
    if form != "proto":
        assert tfg.to_text(tfg.parse(text), generic=form == "generic") == text


@each_fault
def test_a_pass_that_makes_one_fails_even_if_the_input_has_the_same(message):
    @dataclass(frozen=True)
    class Careless(tfg.BodyPass):
        name = "careless"

        def run_on(self, body, effects):
            g = Sketch()
            g.body = body
            body.rename(FAULTS[message](g, body.node("f"), body.node("i")), "worse")

    with pytest.raises(tfg.TfgError, match="after careless: node 'worse'") as caught:
        tfg.run_passes(faulty(message), [Careless()])
    assert message in str(caught.value)


def test_the_error_names_the_rule_that_forgot_a_cast():
    @rule(op.AddV2(x, op.Cast(y)))
    def drop_cast(x, y):
        return op.AddV2(x, y)

    @rule(op.Abs(x))
    def innocent(x):
        return op.Neg(x)

    @dataclass(frozen=True)
    class DropCasts(RulePass):
        name = "drop-casts"
        rules = (innocent, drop_cast)

    g, f, i = inputs()
    g.Abs(g.AddV2(f, g.Cast(i, DstT=DType.FLOAT32), name="sum"))
    with pytest.raises(
        tfg.TfgError, match=r"after drop-casts: node 'sum' .* is int32.*\n  written by: drop_cast$"
    ):
        tfg.run_passes(g.module, [DropCasts()])


def test_a_node_without_its_type_attribute_is_still_checked_and_rewritten(caplog):
    g, f, i = inputs()
    nodes = [g.Neg(g.Neg(f), name="out"), g.Sqrt(i, name="root"), g.Sqrt(i, name="twin")]
    g.AddV2(nodes[1], nodes[2], name="sum")
    for node in nodes:
        del node.attributes["T"]
    module = tfg.parse(tfg.to_text(g.module))
    assert "attribute 'T' is missing; attribute 'T' is int32" in caplog.text
    tfg.run_passes(module, "tfg-simplify-arithmetic,tfg-cse")
    ops = {node.node_name: node.op_type for node in tfg.graph_of(module).nodes}
    assert (ops["out"], ops["root"], ops["twin"]) == ("Identity", "Sqrt", "Sqrt")


def test_an_unknown_attribute_excuses_no_other_fault():
    module = tfg.parse(tfg.to_text(faulty("MatMul has no attribute 'transpose_c'; did you mean")))
    tfg.Body(tfg.graph_of(module)).node("bad").set_attr("transpose_d", True)
    with pytest.raises(tfg.TfgError, match="no attribute 'transpose_d'"):
        tfg.verify(module)


def test_many_faults_get_few_warnings(caplog):
    g, _, i = inputs()
    for _ in range(25):
        g.Sqrt(i)
    tfg.parse(tfg.to_text(g.module))
    assert len(caplog.messages) == 11 and caplog.messages[-1].startswith("15 more nodes")


def test_stock_xdsl_opt_opens_such_text(tmp_path):
    (path := tmp_path / "old.mlir").write_text(tfg.to_text(faulty("attribute 'strides' is missing")))
    done = run("xdsl-opt", path, "-p", "tfg-cse")
    assert 'name("bad")' in done.stdout and "malformed" not in done.stdout


def without_strides():
    module = tfg.parse(tfg.to_text(faulty("attribute 'strides' is missing")))
    body = tfg.Body(tfg.graph_of(module))
    return module, body, body.node("bad")


def test_a_repaired_node_is_like_any_other():
    module, _, node = without_strides()
    assert not tfg.Effects(module).is_pure(node)
    node.set_attr("strides", [1, 1, 1, 1])
    assert tfg.Effects(module).is_pure(node)


def test_a_known_fault_excuses_no_other():
    module, body, node = without_strides()
    node.operands = [body.value("f"), body.value("i")]
    with pytest.raises(tfg.TfgError, match="input 'filter' is int32"):
        tfg.verify(module)
    node.operands = [body.value("f")] * 5
    with pytest.raises(tfg.TfgError, match="it has 5 data inputs"):
        tfg.verify(module)


def test_no_pass_is_blamed_for_a_direct_edit_before_it(caplog):
    g, f, i = inputs()
    node = g.Neg(f)
    tfg.verify(g.module)
    node.operands = i.outputs
    tfg.run_passes(g.module, "tfg-toposort")
    assert "input 'x' is int32" in caplog.text


def test_saving_warns_of_an_unknown_attribute_and_refuses_a_wrong_type(tmp_path, caplog):
    tfg.save(faulty("MatMul has no attribute 'transpose_c'; did you mean"), tmp_path / "unknown.pb")
    assert "transpose_c" in caplog.text
    with pytest.raises(tfg.TfgError, match="'strides' is missing"):
        tfg.save(faulty("attribute 'strides' is missing"), tmp_path / "refused.pb")


def test_a_pass_may_use_a_value_whose_type_the_input_does_not_state():
    g, f, _ = inputs()
    switch = g.Switch(f, g.input("p", (), DType.BOOL))
    graph_def = to_graph_def(g.module)
    del graph_def.node[-1].attr["T"]
    body = tfg.Body(tfg.graph_of(module := tfg.from_proto(graph_def)))
    assert body.control_of(body.node(switch.node_name).outputs[1]).owner.attr("T") is None
    tfg.verify(module)


def test_a_conditional_with_a_faulty_node_is_not_converted():
    g, f, _ = inputs()
    switch = g.Switch(f, g.input("p", (), DType.BOOL))
    g.Merge([g.Neg(switch.outputs[0]), g.Neg(switch.outputs[1], T=DType.INT32)], name="out")
    tfg.run_passes(g.module, "tfg-functionalize")
    assert g.body.node("out").op_type == "Merge"
