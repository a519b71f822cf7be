"""Building and changing graphs from Python."""

from dataclasses import dataclass

import pytest

import tfg_dialect as tfg
from tfg_dialect import DType
from tfg_dialect.api.pipeline import parse_passes


@pytest.fixture
def body():
    body = tfg.Body(tfg.graph_of(tfg.new_module()))
    body.add("Placeholder", attrs={"dtype": DType.FLOAT32, "shape": (None, 2)}, name="x")
    return body


def edges(body):
    tfg.verify(body.module)
    return {node.name: (node.op, list(node.input)) for node in tfg.to_graph_def(body.module).node}


def test_attributes_are_inferred_from_inputs(body):
    x = body.node("x")
    for inputs in ([[x, x, x], body.constant(0)], [x, x, x, body.constant(0)]):
        assert dict(body.add("ConcatV2", inputs).attrs) == {"N": 3, "T": DType.FLOAT32, "Tidx": DType.INT32}
    unique = body.add("Unique", [x])
    assert tfg.dtype_of(unique.result("idx")) == DType.INT32
    assert tfg.edge_name(unique.result("idx")) == "Unique:1"
    with pytest.raises(tfg.TfgError, match="did you mean 'Unique'"):
        body.add("Uniqe", [x])


@pytest.mark.parametrize(("producer", "shape"), [(21, None), (22, ())])
def test_an_old_placeholder_has_no_scalar_shape(producer, shape):
    body = tfg.Body(tfg.graph_of(tfg.new_module(producer)))
    assert body.add("Placeholder", attrs={"dtype": DType.FLOAT32, "shape": ()}).attr("shape") == shape


def test_replace_carries_everything_over(body):
    first = body.add("NoOp", name="first")
    old = body.add(
        "Neg", [body.node("x")], {"_class": ["loc:@x"]}, name="old", controls=[first.control], device="/gpu:0"
    )
    body.add("Exp", [old], name="user", controls=[old.control])
    new = body.replace(old, body.add("Abs", [body.node("x")]))
    assert (new.device, new.attr("_class")) == ("/gpu:0", ("loc:@x",))
    assert edges(body)["old"] == ("Abs", ["x", "^first"])
    assert edges(body)["user"] == ("Exp", ["old", "^old"])


def test_forward_leaves_an_identity_only_where_one_is_needed(body):
    x = body.node("x")
    inner = body.add("Snapshot", [x], name="inner")
    fetched = body.add("Snapshot", [inner], name="fetched")
    for node in (inner, fetched):
        body.forward(node, node.inputs)
    assert edges(body) == {"x": ("Placeholder", []), "fetched": ("Identity", ["x"])}


def test_the_token_of_a_switch_output_follows_its_branch(body):
    switch = body.add("Switch", [body.node("x"), body.constant(True)], name="switch")
    assert body.control_of(body.value("x")) is body.value("^x")
    anchor = tfg.producer(body.control_of(switch.outputs[1]))
    assert edges(body)[anchor.node_name] == ("Identity", ["switch:1"])


def test_a_used_node_cannot_be_erased(body):
    body.add("Neg", [body.node("x")], name="user")
    with pytest.raises(tfg.TfgError, match=r"cannot erase node 'x' .*node 'user'"):
        body.erase([body.node("x")])
    assert len(edges(body)) == 2


def test_a_node_that_a_pass_orphans_is_not_an_output(body):
    @dataclass(frozen=True)
    class Bypass(tfg.BodyPass):
        name = "bypass"

        def run_on(self, body, effects):
            body.redirect(body.value("middle"), body.value("x"))

    body.add("Exp", [body.add("Neg", [body.node("x")], name="middle")], name="out")
    tfg.run_passes(body.module, [Bypass(), *parse_passes("tfg-prune")])
    assert list(edges(body)) == ["x", "out"]
    assert not body.module.attributes


def test_deep_and_wide_graphs(body):
    chain = body.node("x")
    for _ in range(3000):
        chain = body.add("Neg", [chain], before=chain)
    body.add("AddN", [[body.add("Exp", [chain]) for _ in range(300)]], name="sum")
    module = tfg.parse(tfg.to_text(body.module))
    tfg.run_passes(module, "tfg-toposort,tfg-cse,tfg-prune")
    nodes = tfg.to_graph_def(module.clone()).node
    assert (nodes[0].name, len(nodes), nodes[-1].input) == ("x", 3003, ["Exp"] * 300)
