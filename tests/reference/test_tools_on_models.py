"""The workbench on the benchmark models."""

import numpy as np
from support.commands import ROOT, run

import tfg_dialect as tfg


def test_a_wrong_rule_is_named_and_reduced(models, tmp_path):
    flags = ["--load", ROOT / "benchmarks/reduce.py", "-p", "tfg-optimize,planted,tfg-cse", "--check"]
    model, small = models / "mobilenet_v2/frozen.pb", tmp_path / "small.mlir"
    run("tfg-reduce", model, *flags, "-o", small)
    assert len(tfg.graph_of(tfg.load(small)).nodes) <= 10
    for graph in (model, small):
        said = run("tfg-opt", graph, *flags, check=False).stderr
        assert "planted changed" in said and "suspect: wrong_sum\n" in said


def test_flops_are_twice_the_published_multiply_adds(models):
    flags = ["--load", ROOT / "examples/count_flops.py", "-p", "count-flops", "-t", "summary"]
    lines = run("tfg-opt", models / "mobilenet_v2/frozen.pb", *flags).stderr.replace(",", "").splitlines()
    counts = dict(line.split(": ") for line in lines)
    assert round(sum(int(counts[op]) for op in ("Conv2D", "DepthwiseConv2dNative", "MatMul")) / 2e7) == 30


def test_quantized_weights_are_smaller_and_close(models):
    tfg.load_plugin(ROOT / "examples/quantize_weights.py")
    module = tfg.load(models / "small_cnn/frozen.pb")
    tfg.run_passes(module, "tfg-optimize")
    size = len(tfg.to_bytes(module))
    assert tfg.check_passes(module, "quantize-weights{min-size=64}", tolerance=0.1).checked
    assert any(
        node.attr("value").dtype == np.int8 for node in tfg.graph_of(module).nodes if node.op_type == "Const"
    )
    assert len(tfg.to_bytes(module)) < size / 2
