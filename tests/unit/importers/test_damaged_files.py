"""A damaged file is refused with a message, or goes through the passes and comes back whole."""

import random
import re

import pytest
from support.commands import ROOT
from support.example_model import edit
from support.protos import float_node, message, placeholder

import tfg_dialect as tfg

SAMPLES = ["dense.pbtxt", "functions.mlir", "loop.mlir"]
ODD_WORDS = ["", "-1", "99999999999999999999", "1e999", "0x", '""', "x"]


def opens(path):
    try:
        module = tfg.load(path)
    except tfg.TfgError:
        return False
    text = tfg.to_text(module)
    assert tfg.to_text(tfg.parse(text)) == text
    could_be_exported = can_export(module)
    tfg.run_passes(module, "tfg-optimize")
    assert can_export(module) or not could_be_exported
    return True


def can_export(module):
    """Text can say what a GraphDef cannot."""
    try:
        tfg.to_bytes(module)
    except tfg.TfgError:
        return False
    return True


@pytest.mark.parametrize("generic", [False, True], ids=["custom", "generic"])
@pytest.mark.parametrize("sample", SAMPLES)
def test_text(sample, generic, tmp_path):
    words = re.findall(r"\s+|[\w.]+|.", tfg.to_text(tfg.load(ROOT / "examples" / sample), generic=generic))
    rng, path, outcomes = random.Random(0), tmp_path / "damaged.mlir", set()
    for _ in range(150):
        damaged = list(words)
        damaged[rng.randrange(len(words))] = rng.choice(rng.choice([words, ODD_WORDS]))
        path.write_text("".join(damaged))
        outcomes.add(opens(path))
    assert outcomes == {True, False}


@pytest.mark.parametrize("sample", SAMPLES)
def test_binary(sample, tmp_path):
    content = tfg.to_bytes(tfg.load(ROOT / "examples" / sample))
    rng, path, outcomes = random.Random(0), tmp_path / "damaged.pb", set()
    for _ in range(200):
        damaged = bytearray(content)
        damaged[rng.randrange(len(content))] = rng.choice([rng.randrange(128), 0, 255])
        path.write_bytes(damaged)
        outcomes.add(opens(path))
    assert outcomes == {True, False}


def test_a_rule_takes_the_type_of_an_untyped_value_from_its_users():
    nodes = 'node { name: "x" op: "Placeholder" }' + float_node("a", "Neg", "x") + float_node("b", "Neg", "a")
    tfg.run_passes(module := tfg.from_proto(message(nodes)), "tfg-simplify-arithmetic")
    _, stand_in = tfg.graph_of(module).nodes
    assert (stand_in.op_type, stand_in.attr("T")) == ("Identity", tfg.DType.FLOAT32)


@pytest.mark.parametrize("op", ["3d_pool", ".hidden", "a-b"])
def test_an_op_name_need_not_be_an_identifier(op):
    module = tfg.from_proto(message(f'node {{ name: "n" op: "{op}" }}'))
    assert tfg.to_graph_def(tfg.parse(tfg.to_text(module))).node[0].op == op


def test_a_word_is_no_tensor_element():
    constant = '%c, %ctl = Const name("c") {dtype = i1, value = dense<x> : tensor<i1>} : () -> (tensor<i1>)'
    with pytest.raises(tfg.TfgError, match="expected one"):
        tfg.parse(f"tfg.graph #tf_type.version<producer = 1, min_consumer = 0> {{ {constant} }}")


def test_a_function_is_checked_before_its_callers():
    text = tfg.to_text(tfg.load(ROOT / "examples/functions.mlir"), generic=True)
    with pytest.raises(tfg.TfgError, match="needs a 'function_type'"):
        tfg.parse(text.replace("function_type =", "other ="))


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.pbtxt", b'node { attr { key: "a" value { type: 99999999999 } } }', "out of range"),
        ("a.pb", b"\x0a\x03\x0a\x01\xff", "not a binary GraphDef"),  # A name that is not UTF-8.
    ],
)
def test_what_protobuf_refuses(name, content, cause, tmp_path):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(tfg.TfgError, match=cause):
        tfg.load(tmp_path / name)


def test_a_chunked_model(tmp_path):
    (tmp_path / "saved_model.cpb").touch()
    with pytest.raises(tfg.TfgError, match="split into chunks"):
        tfg.load(tmp_path)


OTHER_KINDS = [
    "i: 3",
    's: "x"',
    "list { i: -1 }",
    'placeholder: "T"',
    "tensor { dtype: DT_FLOAT tensor_shape { dim { size: 2 } } }",
]


def set_attr(node, name, value):
    node.attr[name].CopyFrom(message(f'node {{ attr {{ key: "a" value {{ {value} }} }} }}').node[0].attr["a"])


@pytest.mark.parametrize("value", OTHER_KINDS)
def test_a_shape_of_another_kind_is_unknown(value):
    graph = message(placeholder("x"))
    set_attr(graph.node[0], "shape", value)
    module = tfg.from_proto(graph, feeds=["x"], fetches=["x"])
    assert b"any shape" in tfg.to_bytes(module, "summary")
    assert b"serving_default" in tfg.to_bytes(module, "saved-model")
    assert tfg.Interpreter(module).run({"x": [1, 2]}, ["x"])["x"].tolist() == [1, 2]
    assert tfg.to_graph_def(module).node == graph.node


@pytest.mark.parametrize("value", [value for value in OTHER_KINDS if not value.startswith("s:")])
@pytest.mark.parametrize("name", ["shape", "shared_name", "container"])
def test_a_variable_with_an_attribute_of_another_kind(name, value, model):
    def damage(saved):
        for node in saved.meta_graphs[0].graph_def.node:
            if node.op in ("VarHandleOp", "VariableV2", "Variable"):
                set_attr(node, name, value)

    edit(model, damage)
    module = tfg.load(model)
    tfg.run_passes(module, "tfg-freeze,tfg-optimize")
    assert b"3 in 2 constants" in tfg.to_bytes(module, "summary")
