"""Each step beside `tf-reference --tf2xla`. The differences allowed here are those in docs/cutting.md."""

import pytest
from support.commands import ROOT, run

import tfg_dialect as tfg

SCRIPT = ROOT / "tests/support/cutting_in_tensorflow.py"
PASSES = ["tfg-prune", "tfg-propagate-const", "tfg-tensor-list-const", "tfg-shard-from-neighbors"]


@pytest.fixture(scope="module")
def cases(reference):
    return sorted(reference.written_by(SCRIPT, "write_cases").glob("*.pb"))


@pytest.fixture(scope="module")
def graphs(cases, models):
    return [*cases, models / "lstm/frozen.pb", models / "lstm/graph.pb", models / "train_step/graph.pb"]


@pytest.fixture(scope="module")
def configured(corpus, models, tmp_path_factory):
    """Pairs of a graph and a config."""
    configs = sorted(corpus.glob("*/aot/*.config.pbtxt"))
    pairs = [(path.with_name(path.name.split(".")[0].rstrip("23") + ".pbtxt"), path) for path in configs]
    pairs = [pair for pair in pairs if pair[0].exists()]
    assert len(pairs) >= 5
    for graph in (models / "lstm/frozen.pb", models / "train_step/graph.pb"):
        loops = [node for node in tfg.graph_of(tfg.load(graph)).nodes if node.op_type.endswith("While")]
        fed = next(value for value in loops[0].inputs if tfg.dtype_of(value) == tfg.DType.FLOAT32)
        config = tmp_path_factory.mktemp("config") / "config.pbtxt"
        config.write_text(
            f'feed {{ id {{ node_name: "{fed.owner.node_name}" }} shape {{ dim {{ size: 2 }} }} }}'
            f'fetch {{ id {{ node_name: "{loops[0].node_name}" }} }}'
        )
        pairs.append((graph, config))
    return [*pairs, (ROOT / "examples/dense.pbtxt", ROOT / "examples/dense.config.pbtxt")]


def transformed(source, passes, **interface):
    module = tfg.load(source, **interface)
    tfg.run_passes(module, passes)
    return module


def upstream(reference, tmp_path, source, step, *flags):
    reference.tfg(source, "--tf2xla", step, *flags, output=tmp_path / "theirs.pb")
    return tmp_path / "theirs.pb"


def node_defs(module_or_path):
    is_path = hasattr(module_or_path, "read_bytes")
    content = module_or_path.read_bytes() if is_path else tfg.to_bytes(module_or_path)
    nodes = type(tfg.to_graph_def(tfg.new_module())).FromString(content).node
    for node in nodes:
        node.input[:] = [edge.removesuffix(":0") for edge in node.input]
        if node.op.endswith("While"):  # The configs feed it another shape.
            node.attr.pop("output_shapes", None)
    return {node.name: node for node in nodes}


def test_feed(reference, configured, tmp_path):
    for graph, config in configured:
        theirs = node_defs(upstream(reference, tmp_path, graph, "feed", "--config", config))
        ours = node_defs(transformed(graph, "tfg-feed-placeholders", config=config))
        missing_inputs = {
            edge.split(":")[0].lstrip("^") for n in theirs.values() for edge in n.input
        } - theirs.keys()
        assert [node for name, node in ours.items() if name not in missing_inputs] == list(theirs.values())


@pytest.mark.parametrize("with_placeholders", [False, True])
def test_prune(reference, configured, tmp_path, with_placeholders):
    for graph, config in configured:
        steps, passes = (
            ("feed,prune", "tfg-feed-placeholders,tfg-prune") if with_placeholders else ("prune", "tfg-prune")
        )
        theirs = node_defs(upstream(reference, tmp_path, graph, steps, "--config", config))
        module = transformed(graph, passes, config=config)
        ours, fed = node_defs(module), {tensor.node for tensor in tfg.interface_of(module).fed}
        stand_ins = {name for name in ours.keys() - theirs.keys() if name.split("/feed_")[0] in fed}
        assert {ours[name].op for name in stand_ins} <= {"Placeholder", "IdentityN"}
        assert [node for name, node in ours.items() if name not in stand_ins] == list(theirs.values())


def live_values(module, is_live):
    """What is still read, of the values in the functions of the graph's If and While nodes."""
    functions, live = tfg.functions_of(module), set()
    for node in tfg.graph_of(module).nodes:
        if node.op_type.endswith(("If", "While")):
            live |= {(node.node_name, "result", value.index) for value in node.outputs if value.first_use}
            for found in tfg.associated_functions(node):
                live |= {
                    (node.node_name, found.attribute_name, key) for key in is_live(functions[found.name])
                }
    return live


def read_arguments(function):
    values = enumerate(function.argument_values)
    return [index for index, value in values if set(tfg.users(value)) - {function.return_op}]


def read_pops(function):
    return [
        n.node_name for n in function.nodes if n.op_type == "TensorListPopBack" and n.outputs[1].first_use
    ]


@pytest.mark.parametrize(
    ("step", "is_live", "fires_on"),
    [
        ("propagate-const", read_arguments, {"branches", "nested_loops"}),
        ("tensor-list-const", read_pops, {"loop_gradient"}),
    ],
)
def test_constants_reach_the_same_places(reference, graphs, cases, tmp_path, step, is_live, fires_on):
    fired, pairs = set(), []
    for graph in graphs:
        ours, theirs = transformed(graph, f"tfg-{step}"), tfg.load(upstream(reference, tmp_path, graph, step))
        assert live_values(ours, is_live) == live_values(theirs, is_live), graph
        if live_values(ours, is_live) < live_values(tfg.load(graph), is_live):
            fired.add(graph.stem)
        if graph in cases:
            tfg.save(ours, tmp_path / graph.name)
            pairs += [graph, tmp_path / graph.name]
    assert fired >= fires_on
    assert reference.python(SCRIPT, "same_results", *pairs).stdout == "same 3\n"


def test_prune_functions(reference, graphs, tmp_path):
    for graph in graphs:
        theirs = tfg.load(upstream(reference, tmp_path, graph, "prune-functions"))
        assert (
            tfg.functions_of(transformed(graph, "tfg-trim-functions")).keys()
            == tfg.functions_of(theirs).keys()
        )


@pytest.mark.parametrize("passes", [*PASSES[1:], "tfg-shard-from-neighbors{out-edges=true},tfg-prune"])
def test_traps(reference, traps, passes):
    reference.assert_traps_pass(traps, passes)


def test_a_training_step_is_unchanged(reference):
    assert (
        reference.python(SCRIPT, "same_training", "tfg-opt", *PASSES, ",".join(PASSES)).stdout == "same 5\n"
    )


def test_resnet_cut_at_two_inner_tensors(reference, models, tmp_path):
    whole, cut = models / "resnet50/frozen.pb", tmp_path / "cut.pb"
    nodes = tfg.graph_of(tfg.load(whole)).nodes
    start, end = (
        next(f"{n.node_name}:0" for n in nodes if part in n.node_name)
        for part in ("conv2_block3_out", "conv4_block1_out")
    )
    run("tfg-opt", whole, "--feeds", start, "--fetches", end, "-p", "tfg-prune", "-o", cut)
    assert cut.stat().st_size < whole.stat().st_size / 5
    assert reference.python(SCRIPT, "same_cut", whole, cut, start, end).stdout == "same\n"
