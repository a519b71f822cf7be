"""What tfg-optimize makes of models for inference, as TensorFlow, Grappler and LiteRT judge it."""

import json

import numpy as np
import pytest
from support.commands import ROOT
from support.reference import IS_FULL
from support.sessions import tensorflow_answers

import tfg_dialect as tfg
from tfg_dialect.semantics.running.comparison import difference
from tfg_dialect.semantics.running.interpreter import main_entry

SUPPORT = ROOT / "tests/support"
DEPLOYMENT = "tfg-optimize{level=deployment}"
SMALL_ZOO = ["audio", "bigru", "convnext", "detector", "lstm", "recommender", "small_cnn", "unet"]
LARGE_ZOO = ["efficientnet", "mobilenet_v2", "resnet50", "transformer"]
# In `text`, Grappler's result has lost the table that it needs, so it is no measure.
ZOO = SMALL_ZOO + (LARGE_ZOO if IS_FULL else [])
LITERT_ZOO = ["convnext", "small_cnn", "transformer", "unet"] + (LARGE_ZOO[:3] if IS_FULL else [])


@pytest.fixture(scope="module")
def small_models(reference):
    return reference.written_by(SUPPORT / "inference_models.py")


def optimized(model, passes="tfg-optimize", **interface):
    module = tfg.load(model, signature="serving_default")
    if interface:
        tfg.choose_interface(module, **interface)
    tfg.run_passes(module, f"tfg-freeze,{passes}")
    return module


def nodes_of(module):
    return [op for op in module.walk() if isinstance(op, tfg.NodeOp)]


def faults_in_tensorflow(reference, modules, tolerance=lambda _: None):
    """`modules` has each by the folder with its input and the expected answer."""
    jobs = []
    for folder, module in modules.items():
        entry, inputs = main_entry(module), np.load(folder / "input.npz")
        feeds = {port.tensor.with_port(): inputs[port.key] for port in entry.feeds}
        jobs.append((tfg.to_bytes(module), feeds, [port.tensor.with_port() for port in entry.fetches]))
    faults = {}
    for (folder, module), answer in zip(modules.items(), tensorflow_answers(reference, jobs), strict=True):
        assert not isinstance(answer, str), f"{folder.name}: {answer}"
        for port, found in zip(main_entry(module).fetches, answer[0], strict=True):
            if how := difference(np.load(folder / "expected.npz")[port.key], found, tolerance(folder.name)):
                faults[folder.name] = how
    return faults


def test_batch_norms_and_dropout_go_and_the_results_stay(reference, small_models):
    folders = [path for path in sorted(small_models.iterdir()) if path.name != "activations"]
    modules = {folder: optimized(folder / "model") for folder in folders}
    assert len(modules) >= 24
    for folder, module in modules.items():
        floats = [n.op_type for n in nodes_of(module) if getattr(n.attr("T"), "is_floating", False)]
        assert not {"Mul", "RealDiv", "Sub", "FusedBatchNormV3", "SelectV2"} & {*floats}, folder.name
        assert floats.count("BiasAdd") + floats.count("AddV2") <= 1, folder.name
        assert not any("Random" in node.op_type for node in nodes_of(module)), folder.name
    tolerances = {"bfloat16": 5e-2, "float16": 1e-2}
    assert not faults_in_tensorflow(reference, modules, lambda name: tolerances.get(name.partition("_")[0]))


@pytest.mark.parametrize("name", ZOO)
def test_the_deployment_level_leaves_fewer_nodes_than_grappler(reference, zoo, name):
    module = optimized(zoo / name / "saved_model", DEPLOYMENT)
    peer = reference.folder / "peer.py"
    said = reference.printed_by(peer, "freeze", zoo / name / "saved_model", "/dev/null")
    assert len(nodes_of(module)) < int(said.removesuffix(" nodes\n"))
    if name != "recommender":  # Its table must be filled first, which the loaders' tests do.
        assert not faults_in_tensorflow(reference, {zoo / name: module})


def in_litert(reference, model, folder):
    script = SUPPORT / "litert_conversion.py"
    said = reference.printed_by(script, model, folder / "input.npz", folder / "expected.npz")
    return json.loads(said.splitlines()[-1])


def assert_litert_is_no_worse_off(reference, model, tmp_path):
    tfg.save(optimized(model), f"{tmp_path}/optimized/")
    before, after = (in_litert(reference, m, model.parent) for m in (model, tmp_path / "optimized"))
    assert "refusal" not in after, after["refusal"]
    assert after["ops"].keys() <= before["ops"].keys()
    assert sum(after["ops"].values()) <= sum(before["ops"].values())
    assert after["error"] <= max(2 * before["error"], 1e-4)
    return after["ops"]


@pytest.mark.parametrize("name", LITERT_ZOO)
def test_litert_still_converts_the_zoo(reference, zoo, name, tmp_path):
    ops = assert_litert_is_no_worse_off(reference, zoo / name / "saved_model", tmp_path)
    assert ("GELU" in ops) == (name in ("convnext", "transformer"))


@pytest.mark.parametrize(
    ("name", "fused"),
    [
        ("activations", {"GELU", "LEAKY_RELU"}),
        ("fake_quantized", {"QUANTIZE", "DEQUANTIZE"}),
        ("atrous_fused", {"CONV_2D"}),
        ("causal_conv1d", {"CONV_2D"}),
        ("transposed_conv2d", {"TRANSPOSE_CONV"}),
    ],
)
def test_litert_still_finds_its_patterns(reference, small_models, name, fused, tmp_path):
    assert fused <= assert_litert_is_no_worse_off(reference, small_models / name / "model", tmp_path).keys()


def test_litert_converts_a_bidirectional_gru_once_its_shape_is_fixed(reference, zoo, tmp_path):
    folder, reports = zoo / "bigru", []
    feeds = "tokens={}x{}".format(*np.load(folder / "input.npz")["tokens"].shape)
    for index, passes in enumerate(["tfg-optimize{skip=tfg-fix-list-shapes}", "tfg-optimize"]):
        tfg.save(optimized(folder / "saved_model", passes, feeds=feeds), f"{tmp_path}/{index}/")
        reports.append(in_litert(reference, tmp_path / str(index), folder))
    assert "element_shape to be static" in reports[0]["refusal"]
    assert reports[1].get("error", 1) < 1e-4, reports[1]
