"""Configs, typed feeds, missing inputs, associated functions and the XLA helpers."""

import pytest
from support.protos import float_node, message, placeholder

import tfg_dialect as tfg
from tfg_dialect import Association, DType, Port, TensorId
from tfg_dialect.importers.config import Config, parse_feed
from tfg_dialect.proto.schemas import message_class

GRAPH = placeholder("x") + float_node("y", "Neg", "x")
FETCH = 'fetch { id { node_name: "y" } }'


def feed(fields=""):
    return f'feed {{ id {{ node_name: "x" }} {fields} }}'


@pytest.mark.parametrize(
    ("config", "expected"),
    [
        (feed(), "no fetch"),
        ("feed {}" + FETCH, "feed 1: its node_name is empty"),
        ('fetch { id { node_name: "y" output_index: -1 } }', "fetch 1: its output_index is -1"),
        (feed("shape { dim { size: -1 } }") + FETCH, "must be fully known"),
        (feed("shape { unknown_rank: true }") + FETCH, "must be fully known"),
        (feed("shape {" + "dim { size: 4294967296 }" * 2 + "}") + FETCH, r"more than 2\^63"),
        (feed('name: "a"') * 2 + FETCH, "feed name 'a' is used 2 times"),
        (feed('name: "a"') + feed('name: "a_data"') + FETCH, "'a' and 'a_data' would clash"),
        ('fetch { id { node_name: "y" } name: "a" }' * 2, "fetch name 'a' is used 2 times"),
        ('fetch { id { node_name: "yy" } }', "did you mean 'y'"),
        (FETCH + 'variable { node_name: "v" }', "no node 'v'"),
    ],
)
def test_invalid_configs(config, expected):
    with pytest.raises(tfg.TfgError, match=expected):
        tfg.from_proto(message(GRAPH), config=message(config, Config))


def test_a_config_is_text_or_binary_and_joins_the_flags(tmp_path):
    text = feed('shape { dim { size: 3 } } name: "a" type: DT_FLOAT') + FETCH
    (tmp_path / "c.pbtxt").write_text(text)
    (tmp_path / "c.pb").write_bytes(message(text, Config).SerializeToString())
    for name in ("c.pbtxt", "c.pb"):
        (entry,) = tfg.interface_of(
            tfg.from_proto(message(GRAPH), config=tmp_path / name, targets=["x"])
        ).entries
        assert entry.feeds == (Port(TensorId("x"), "a", DType.FLOAT32, (3,)),)
        assert entry.roots == ["y", "x"]


@pytest.mark.parametrize(
    ("written", "dtype", "shape"),
    [
        ("1x224x3xf32", DType.FLOAT32, (1, 224, 3)),
        ("?x-1x0xcomplex64", DType.COMPLEX64, (None, None, 0)),
        ("*xstring", DType.STRING, None),
        ("i1", DType.BOOL, ()),
        ("2x3", None, (2, 3)),
    ],
)
def test_typed_feeds(written, dtype, shape):
    assert parse_feed(f"a/b:1={written}") == Port(TensorId("a/b", 1), "", dtype, shape)


@pytest.mark.parametrize("written", ["", "2x", "2xf33", "2f32", "-2xf32", "*x2xf32"])
def test_badly_typed_feeds(written):
    with pytest.raises(tfg.TfgError, match="feed 'x="):
        parse_feed(f"x={written}")


@pytest.mark.parametrize("gap", ["gone", "^gone", "x:4"])
def test_a_missing_input_matters_only_if_it_is_needed(gap):
    inputs = ["x", gap] if gap.startswith("^") else [gap]
    graph_def = message(
        placeholder("x") + float_node("broken", "Neg", *inputs) + float_node("y", "Neg", "broken")
    )
    module = tfg.from_proto(graph_def, feeds=["broken"], fetches=["y"])
    tfg.run_passes(module, "tfg-prune")
    assert [(node.name, node.op) for node in tfg.to_graph_def(module).node] == [
        ("broken", "Placeholder"),
        ("y", "Neg"),
    ]
    for interface in ({}, {"feeds": ["x"], "fetches": ["y"]}):
        with pytest.raises(tfg.TfgError, match=r"node 'broken' \(Neg\): input"):
            tfg.from_proto(graph_def, **interface)


def test_the_remapping_is_returned():
    module = tfg.from_proto(
        message(GRAPH + 'node { name: "aot_feed_0/y" op: "NoOp" }'), feeds=["y"], fetches=["y"]
    )
    assert tfg.insert_feed_placeholders(module) == {TensorId("y"): "aot_feed_0/y_1"}
    assert tfg.interface_of(module).node_names == {"aot_feed_0/y_1"}


@pytest.fixture
def callers():
    module = tfg.parse("""
        tfg.graph #tf_type.version<producer = 1, min_consumer = 0> {
          %0 = f device("/cpu:0") name("call") {N = 1}
          %1 = SymbolicGradient [%0] name("gradient") {f = #tf_type.func<@f, {}>}
          %2 = TPUPartitionedCall name("tpu") {f = #tf_type.func<@f, {N = 2}>}
          %3 = Custom name("list") {branches = [#tf_type.func<@f, {}>, #tf_type.func<@f, {}>]}
          %4 = XlaHostCompute name("host") {shape_inference_graph = #tf_type.func<@f, {}>}
        }
        tfg.func @f() { return }
        tfg.func @g() { return }""")
    return tfg.Body(tfg.graph_of(module))


def test_associated_functions_are_listed(callers):
    kinds = {
        node.node_name: [found.kind for found in tfg.associated_functions(node)] for node in callers.nodes
    }
    assert kinds == {
        "call": [Association.CALL],
        "gradient": [Association.GRADIENT],
        "tpu": [Association.ATTRIBUTE],
        "list": [Association.ATTRIBUTE] * 2,
        "host": [],
    }


def test_associated_functions_are_rewritten(callers):
    for node in callers.nodes[:-1]:
        tfg.rewrite_associated_function(callers, node, tfg.associated_functions(node)[-1], "g")
    tfg.verify(callers.module)
    graph_def = tfg.to_graph_def(callers.module)
    call, gradient, tpu, listed, _ = graph_def.node
    assert (call.name, call.op, call.device, call.attr["N"].i, gradient.input) == (
        "call",
        "g",
        "/cpu:0",
        1,
        ["^call"],
    )
    assert (gradient.attr["f"].func.name, graph_def.library.gradient[0].gradient_func) == ("f", "g")
    assert (tpu.attr["f"].func.name, tpu.attr["f"].func.attr["N"].i, tpu.attr["_orig_f"].s) == ("g", 2, b"f")
    assert [reference.name for reference in listed.attr["branches"].list.func] == ["f", "g"]


def test_invariance_through_deeply_nested_loops():
    def loop(depth):
        inner = f"#tf_type.func<@f{depth + 1}, {{}}>"
        return f"""tfg.func @f{depth}(%a: !t, %b: !t) -> (!t, !t) {{
          %w:3 = While(%a, %b) {{T = [f32, f32], body = {inner}}} : (!t, !t) -> (!t, !t)
          return(%w#0, %w#1) : !t, !t }}"""

    innermost = "tfg.func @f1200(%a: !t, %b: !t) -> (!t, !t) { return(%b, %b) : !t, !t }"
    module = tfg.parse("\n".join(["!t = tensor<*xf32>", *map(loop, range(1200)), innermost]))
    assert tfg.LoopInvariance(module).invariants(tfg.functions_of(module)["f0"]) == {1}


def test_kernel_constraints():
    kernel = message(
        'constraint { name: "T" } constraint { name: "U" }', message_class("tensorflow.KernelDef")
    )
    for name in ("T", "absent"):
        tfg.add_dtype_to_kernel_constraint(kernel, name, DType.INT32)
    assert [constraint.allowed_values.list.type for constraint in kernel.constraint] == [[DType.INT32], []]


def test_random_seeds_are_odd_and_distinct():
    seeds = {tfg.random_seed() for _ in range(100_000)}
    assert len(seeds) == 100_000
    assert all(seed % 2 and seed < 2**32 for seed in seeds)
