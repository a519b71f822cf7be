"""Region passes, functionalization and fusion, judged by running the graphs in TensorFlow."""

import json
import zlib
from collections import Counter
from pathlib import Path

import numpy as np
import pytest
from support.reference import share
from support.sessions import tensorflow_answers

import tfg_dialect as tfg
from tfg_dialect.ir.op_traits import ops_with_trait
from tfg_dialect.ir.regions import nested_nodes
from tfg_dialect.ir.traits import V1ControlFlow
from tfg_dialect.transforms.infrastructure.registry import PASSES

V1_CONTROL_FLOW = set(ops_with_trait(V1ControlFlow))

TO, BACK = "tfg-functional-to-region", "tfg-region-to-functional"
SINK, PASSTHROUGH, HOIST = "tfg-cf-sink", "tfg-eliminate-passthrough-iter-args", "tfg-hoist-loop-invariants"
PIPELINES = [
    f"{TO},{BACK}",
    *(f"{TO},{between},{BACK}" for between in (SINK, PASSTHROUGH, HOIST, "tfg-dedupe-hoist-constant")),
    f"{TO},tfg-shape-inference,tfg-constant-folding,tfg-cse",
    HOIST,
    "tfg-remapper",
    "tfg-functionalize",
    f"tfg-functionalize,{TO},{PASSTHROUGH},{HOIST},{SINK},tfg-optimize,{BACK}{{force-control-capture=true}}",
    "tfg-lift-graph-to-func,tfg-consolidate-attrs,tfg-lift-legacy-call,tfg-cse,tfg-name-compress,tfg-lower-func-to-graph",
]
NEED_MORE_THAN_A_GRAPH = {"tfg-bind", "tfg-extract-function", "tfg-feed-placeholders"}
REPLACE_THE_GRAPH = {"tfg-lower-to-stablehlo", "tfg-to-checked-form"}


@pytest.fixture(scope="module")
def built(reference, traps):
    script = Path(__file__).with_name("control_flow_graphs.py")
    return reference.written_by(script, depends_on=[traps / "check_traps.py"], env={"PYTHONPATH": str(traps)})


def load_case(source):
    case = json.loads(source.with_suffix(".json").read_text())
    feeds = [name for run in case["runs"] for name in run["feeds"]]
    return tfg.load(source, feeds=feeds, fetches=case["fetches"], targets=case["targets"])


def op_counts(op):
    return Counter(node.op_type for node in nested_nodes(op))


def test_every_pipeline_keeps_results(reference, traps, built):
    """A graph that a pipeline leaves byte for byte as another did is run only once."""
    jobs = {}
    for source in [*sorted((traps / "cases").glob("*.pbtxt")), *sorted(built.glob("*.pbtxt"))]:
        case = json.loads(source.with_suffix(".json").read_text())
        original = load_case(source)
        for pipeline in PIPELINES:
            tfg.run_passes(module := original.clone(), pipeline)
            jobs[f"{source.stem} after {pipeline}"] = tfg.to_bytes(module, "pb"), case
    reference.assert_as_expected(traps, jobs)


def test_no_tf1_control_flow_is_left(built):
    sources = sorted(built.glob("v1_*.pbtxt"))
    had = [source.stem for source in sources if V1_CONTROL_FLOW & op_counts(load_case(source)).keys()]
    assert len(had) == len(sources) - 1
    for source in sources:
        tfg.run_passes(module := load_case(source), "tfg-functionalize")
        assert not V1_CONTROL_FLOW & op_counts(module).keys(), source.stem


@pytest.mark.parametrize("name", ["v1_invariant_product", "v2_invariant_product", "v2_invariant_that_fails"])
def test_an_invariant_product_leaves_its_loop(built, name):
    tfg.run_passes(module := load_case(built / f"{name}.pbtxt"), f"tfg-functionalize,{HOIST},{TO}")
    graph = tfg.graph_of(module)
    (loop,) = (node for node in graph.nodes if isinstance(node, tfg.WhileRegionOp))
    assert (op_counts(loop)["MatMul"], op_counts(graph)["MatMul"]) == (0, 1)


def test_every_layer_is_fused(built):
    tfg.run_passes(module := load_case(built / "v2_dense_layers.pbtxt"), "tfg-remapper")
    counts = op_counts(module)
    assert (counts["_FusedMatMul"], counts["_FusedConv2D"], counts["BiasAdd"], counts["Elu"]) == (5, 5, 0, 0)


@pytest.mark.parametrize("name", sorted(PASSES.keys() - NEED_MORE_THAN_A_GRAPH - REPLACE_THE_GRAPH))
def test_every_pass_keeps_results_on_regions(built, name):
    """Passes get different shares of the graphs. Those that move code between regions get all."""
    sources = sorted(built.glob("v2_*.pbtxt"))
    for source in sources if name in (SINK, HOIST) else share(sources, 5, zlib.crc32(name.encode())):
        if "counter" not in source.stem or name != "tfg-freeze":
            module = load_case(source)
            tfg.check_passes(module, f"{TO},{PASSTHROUGH},{name},tfg-lower-func-to-graph", {"n": 3})
            assert op_counts(tfg.parse(tfg.to_text(module))) == op_counts(module)


def test_region_text_goes_both_ways(reference, built, tmp_path):
    for name in ("v2_nested_loops", "v2_nested_conditionals", "v2_recurrent_cell", "v2_counter_in_loop"):
        tfg.run_passes(module := load_case(source := built / f"{name}.pbtxt"), TO)
        converted = op_counts(module)
        tfg.run_passes(module, PASSTHROUGH)
        for generic in (False, True):
            (text := tmp_path / "ours.mlir").write_text(tfg.to_text(module, generic=generic))
            assert op_counts(tfg.parse(reference.tfg(text).stdout)) == op_counts(module)
            theirs = tfg.parse(reference.tfg(source, "-p", TO, *["--generic"] * generic).stdout)
            assert op_counts(theirs) == converted


@pytest.mark.parametrize("name", ["gru_frozen.pb", "lstm_frozen.pb"])
def test_frozen_recurrent_models(reference, corpus, name):
    module = tfg.load(source := corpus / "onnx__tensorflow-onnx" / name, fetches=["output"])
    tfg.run_passes(module, "tfg-functionalize")
    assert not V1_CONTROL_FLOW & op_counts(module).keys()
    feeds = {"X:0": np.random.default_rng(0).random((2, 784), np.float32), "keep_prob:0": np.float32(1)}
    jobs = [(graph, feeds, ["output:0"]) for graph in (source.read_bytes(), tfg.to_bytes(module))]
    (before, _), (after, _) = tensorflow_answers(reference, jobs)
    np.testing.assert_array_equal(before, after)
