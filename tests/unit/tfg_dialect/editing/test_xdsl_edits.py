"""Edits through xDSL's own tools keep names, and every editor's index, right."""

import pytest
from support.commands import run
from support.sketch import Sketch
from xdsl.pattern_rewriter import PatternRewriteWalker, RewritePattern
from xdsl.rewriter import InsertPoint, Rewriter

import tfg_dialect as tfg


@pytest.fixture
def g():
    g = Sketch()
    inner = g.Neg(g.input("x"), name="inner", device="/CPU:0")
    g.Neg(inner, name="out", device="/CPU:0", _class=["loc:@inner"])
    tfg.choose_interface(g.module, fetches=["out"])
    return g


def like(node, op_type):
    attributes = {"T": node.attribute("T")}
    return tfg.node_class(op_type).create(
        operands=node.operands, result_types=node.result_types, attributes=attributes
    )


class NegToAbs(RewritePattern):
    def match_and_rewrite(self, op, rewriter):
        if op.name == "tfg.Neg":
            rewriter.replace(op, like(op, "Abs"))


@pytest.mark.parametrize("has_editor", [True, False])
@pytest.mark.parametrize("tool", ["rewriter", "walker"])
def test_a_new_node_gets_the_name_device_and_colocation_of_the_one_that_it_replaces(g, tool, has_editor):
    module = g.module if has_editor else g.module.clone()
    if tool == "walker":
        PatternRewriteWalker(NegToAbs()).rewrite_module(module)
    else:
        for node in tfg.graph_of(module).nodes[1:]:
            Rewriter.replace_op(node, like(node, "Abs"))
    tfg.verify(module)
    out = (g.body if has_editor else tfg.Body(tfg.graph_of(module))).node("out")
    assert (out.op_type, out.device, out.attr("_class")) == ("Abs", "/CPU:0", ("loc:@inner",))
    assert tfg.producer(out.inputs[0]).node_name == "inner"


def test_an_identity_keeps_a_fetched_name_that_existing_values_replace(g):
    x = g.body.node("x")
    Rewriter.replace_op(g.body.node("out"), [], x.results)
    tfg.verify(g.module)
    assert g.lines() == {"x": "Placeholder", "inner": "Neg x", "out": "Identity x"}


def test_a_name_that_nothing_fetches_goes_and_no_colocation_names_it(g):
    Rewriter.replace_op(g.body.node("inner"), [], g.body.node("x").results)
    assert g.lines() == {"x": "Placeholder", "out": "Neg x"}
    assert g.body.find("inner") is None and g.body.node("out").attr("_class") is None


def test_a_fed_node_that_is_bypassed_is_reported(g):
    tfg.choose_interface(g.module, feeds=["inner"], fetches=["out"])
    Rewriter.replace_op(g.body.node("inner"), [], g.body.node("x").results)
    with pytest.raises(tfg.TfgError, match="feed 'inner': there is no node"):
        tfg.verify(g.module)


def test_the_index_follows_inserting_erasing_and_renaming(g):
    out = g.body.node("out")
    new = like(out, "Abs")
    new.node_name = "new"
    Rewriter.insert_op(new, InsertPoint.after(out))
    assert g.body.find("new") is new and g.body.fresh_name("new") != "new"
    new.node_name = "renamed"
    assert (g.body.find("new"), g.body.find("renamed")) == (None, new)
    Rewriter.erase_op(new)
    assert g.body.find("renamed") is None


def test_a_clone_takes_the_place_of_its_original(g):
    out = g.body.node("out")
    Rewriter.replace_op(out, clone := out.clone())
    assert g.body.node("out") is clone
    tfg.verify(g.module)


def test_two_editors_of_one_graph_give_different_names(g):
    other, x = tfg.Body(tfg.graph_of(g.module)), g.body.node("x")
    added = [body.add("Neg", [x]) for body in (other, g.body, other)]
    assert [node.node_name for node in added] == ["Neg", "Neg_1", "Neg_2"]
    assert g.body.node("Neg_2") is added[2]


NEG_TO_ABS = """
pdl.pattern : benefit(1) {
  %value = pdl.operand
  %T = pdl.attribute
  %type = pdl.type
  %token = pdl.type
  %neg = pdl.operation "tfg.Neg"(%value : !pdl.value) {"T" = %T} -> (%type, %token : !pdl.type, !pdl.type)
  pdl.rewrite %neg {
    %abs = pdl.operation "tfg.Abs"(%value : !pdl.value) {"T" = %T} -> (%type, %token : !pdl.type, !pdl.type)
    pdl.replace %neg with %abs
  }
}
"""


def test_pdl_keeps_names_in_python_and_on_the_command_line(g, tmp_path):
    (patterns := tmp_path / "patterns.mlir").write_text(NEG_TO_ABS)
    pipeline = f'apply-pdl{{pdl_file="{patterns}"}},tfg-prune'
    from_command = run("tfg-opt", g.saved(tmp_path / "graph.mlir"), "-p", pipeline).stdout
    tfg.run_passes(g.module, pipeline)
    assert g.lines() == {"x": "Placeholder", "inner": "Abs x", "out": "Abs inner"}
    assert g.body.node("out").op_type == "Abs"
    assert from_command == tfg.to_text(g.module)
