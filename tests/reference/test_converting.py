"""TensorFlow runs graphs that Keras and TF1 have written, before and after each pass that converts a model."""

import logging
import re
from collections import Counter
from pathlib import Path

import numpy as np
import pytest
from support.sessions import tensorflow_answers

import tfg_dialect as tfg
from tfg_dialect.ir.regions import nested_nodes

PLAIN_KERNELS = {"TF_ENABLE_ONEDNN_OPTS": "0"}
"""oneDNN takes attributes that other CPUs refuse."""


@pytest.fixture(scope="module")
def graphs(reference):
    folder = reference.written_by(Path(__file__).with_name("conversion_graphs.py"))

    def of_kind(kind):
        found = {path.stem: tfg.load(path) for path in sorted(folder.glob(f"{kind}_*.pb"))}
        for module in found.values():
            tfg.choose_interface(module, fetches=["y"])
        assert found
        return found

    return of_kind


def input_for(module, batch=2):
    first, *rest = tfg.Body(tfg.graph_of(module)).node("x").attr("shape")
    shape = [first or batch, *(size or 10 + axis for axis, size in enumerate(rest))]
    return np.random.default_rng(0).normal(size=shape).astype(np.float32)


def converted(modules, passes):
    copies = {name: module.clone() for name, module in modules.items()}
    for module in copies.values():
        tfg.run_passes(module, passes)
    return copies


def op_counts(module):
    return Counter(node.op_type for node in nested_nodes(module))


def job(module, x):
    return tfg.to_bytes(module, "pb"), {"x:0": x}, ["y:0"]


def results(reference, jobs, env=None):
    answers = dict(zip(jobs, tensorflow_answers(reference, jobs.values(), env=env), strict=True))
    assert not {key: answer for key, answer in answers.items() if isinstance(answer, str)}
    return {key: arrays[0] for key, (arrays, _) in answers.items()}


def relative_error(found, expected):
    assert (found.dtype, found.shape) == (expected.dtype, expected.shape)
    return np.linalg.norm(found - expected) / np.linalg.norm(expected)


def assert_close(reference, before, after, error, env=None):
    jobs = {
        (name, side): job(modules[name], input_for(before[name]))
        for name in after
        for side, modules in enumerate([before, after])
    }
    found = results(reference, jobs, env)
    errors = {name: relative_error(found[name, 1], found[name, 0]) for name in after}
    assert max(errors.values()) <= error, errors


@pytest.mark.parametrize("first", ["tfg-prune", "tfg-optimize"])
def test_dilations(reference, graphs, first):
    after = converted(before := graphs("dilated"), f"{first},tfg-fuse-dilations")
    assert [name for name, module in after.items() if op_counts(module)["SpaceToBatchND"]] == [
        "dilated_volume"
    ]
    assert_close(reference, before, after, 1e-5, PLAIN_KERNELS)


def test_dilations_for_other_runtimes(reference, graphs):
    before = graphs("dilated")
    after = converted(before, "tfg-fuse-dilations{cpu=false}")
    assert not any(op_counts(module)["SpaceToBatchND"] for module in after.values())
    assert op_counts(after["dilated_depthwise_dynamic"])["DepthwiseConv2dNative"] == 1
    assert_close(reference, before, after, 1e-5, {"TF_ENABLE_ONEDNN_OPTS": "1"})


def test_groups(reference, graphs):
    passes = "tfg-inline{compiled=true},tfg-grouped-to-depthwise,tfg-optimize"
    after = converted(before := graphs("grouped"), passes)
    assert not any(tfg.functions_of(module) or op_counts(module)["Conv2D"] for module in after.values())
    assert_close(reference, before, after, 1e-5, PLAIN_KERNELS)


@pytest.mark.parametrize("last", ["tfg-prune", "tfg-optimize"])
def test_grappler_does_not_fuse_what_has_groups(reference, graphs, last):
    """A timed run has Grappler on, as users have it."""
    before = graphs("halved") | {
        k: m for k, m in graphs("dilated").items() if re.search("depthwise|deeplab", k)
    }
    after = converted(before, f"tfg-inline{{compiled=true}},tfg-fuse-dilations,{last}")
    expected = results(reference, {name: job(module, input_for(module)) for name, module in before.items()})
    jobs = [job(module, input_for(module)) for module in after.values()]
    for name, answer in zip(after, tensorflow_answers(reference, jobs, 1, PLAIN_KERNELS), strict=True):
        assert not isinstance(answer, str), f"{name}: {answer}"
        assert relative_error(answer[0][0], expected[name]) < 1e-5, name


@pytest.mark.parametrize("passes", ["tfg-unroll-loops", "tfg-optimize,tfg-unroll-loops,tfg-optimize"])
def test_loops(reference, graphs, passes):
    after = converted(before := graphs("loop"), f"tfg-functionalize,tfg-prune,{passes}")
    for name, module in after.items():
        assert not [op for op in op_counts(module) if re.search("While|^For$|TensorList|TensorArray", op)], (
            name
        )
    assert_close(reference, before, after, 1e-5)


def test_halves(reference, graphs):
    after = converted(before := graphs("half"), "tfg-float16-to-float32")
    assert not [name for name, module in after.items() if "f16" in tfg.to_text(module)]
    assert_close(reference, before, after, 0.02)


def test_fake_quantization(reference, graphs):
    after = converted(before := graphs("quantized"), "tfg-strip-fake-quant")
    assert op_counts(after["quantized_dense"]).keys() == {"Placeholder", "Const", "MatMul", "Identity"}
    assert_close(reference, before, after, 0.1)


@pytest.mark.parametrize(("to", "error", "share"), [("float16", 1e-3, 0.7), ("int8", 0.03, 0.6)])
def test_weights(reference, graphs, to, error, share):
    before = converted(
        graphs("weights"), "tfg-optimize,tfg-name-compress,tfg-drop-unregistered-output-shapes"
    )
    after = converted(before, f"tfg-compress-weights{{to={to} min-size=256}},tfg-optimize")
    for name in before:
        assert len(tfg.to_bytes(after[name], "pb")) < share * len(tfg.to_bytes(before[name], "pb")), name
    assert_close(reference, before, after, error)


@pytest.mark.parametrize("first", ["tfg-prune", "tfg-optimize"])
@pytest.mark.parametrize("size", ["any", 12])
def test_each_example_of_a_new_batch_gets_its_old_result(reference, graphs, first, size, caplog):
    before = {name: module for name, module in graphs("batch").items() if "lstm" not in name}
    after, jobs = converted(before, f"{first},tfg-set-batch-size{{size={size}}}"), {}
    assert "old batch size" not in caplog.text
    for name, module in before.items():
        x, old_size = input_for(after[name], 12), len(input_for(module))
        jobs |= {(name, "new"): job(after[name], x), (name, "old"): job(module, x[-old_size:])}
    found = results(reference, jobs)
    for name in before:
        old, new = found[name, "old"], found[name, "new"]
        assert len(new) * len(input_for(before[name])) == 12 * len(old)
        assert relative_error(new[-len(old) :], old) < 1e-5, name


def test_the_lists_of_a_recurrent_layer_are_named_as_needing_the_old_batch_size(graphs, caplog):
    tfg.run_passes(graphs("batch")["batch_lstm_4"], "tfg-set-batch-size")
    assert "(TensorListFromTensor): it may still need the old batch size" in caplog.text


def test_unrolling_passes_the_traps(reference, traps):
    reference.assert_traps_pass(traps, "tfg-functionalize,tfg-unroll-loops,tfg-inline{compiled=true}")


def frozen(zoo, name, passes):
    tfg.run_passes(module := tfg.load(zoo / name / "saved_model"), f"tfg-freeze,{passes}")
    return module


def error_in_tensorflow(reference, zoo, name, module):
    (entry,) = tfg.interface_of(module).entries
    given, expected = (np.load(zoo / name / file) for file in ("input.npz", "expected.npz"))
    feeds = {port.tensor.with_port(): given[port.key] for port in entry.feeds}
    (fetch,) = entry.fetches
    found = results(reference, {name: (tfg.to_bytes(module, "pb"), feeds, [fetch.tensor.with_port()])})
    return relative_error(found[name], expected[fetch.key])


def test_convnext_needs_no_compiler(reference, zoo):
    """The first `tfg-optimize` specializes the compiled functions."""
    module = frozen(
        zoo, "convnext", "tfg-optimize,tfg-inline{compiled=true},tfg-grouped-to-depthwise,tfg-optimize"
    )
    assert op_counts(module)["DepthwiseConv2dNative"] == 5 and not tfg.functions_of(module)
    assert error_in_tensorflow(reference, zoo, "convnext", module) < 1e-4


def test_int8_makes_efficientnet_small_and_reports_the_error(reference, zoo, caplog):
    module = frozen(zoo, "efficientnet", "tfg-optimize")
    size, inputs = len(tfg.to_bytes(module, "pb")), dict(np.load(zoo / "efficientnet/input.npz"))
    with caplog.at_level(logging.INFO, "tfg_dialect"):
        report = tfg.check_passes(module, "tfg-compress-weights{to=int8}", inputs)
    assert 0.1 < float(re.search(r"error of the weights is ([\d.]+)%", caplog.text)[1]) < 1
    assert size / len(tfg.to_bytes(module, "pb")) >= 3.5
    tfg.run_passes(module, "tfg-optimize")
    assert size / len(tfg.to_bytes(module, "pb")) >= 3.5
    reported = float(re.search(r"relative RMS error ([\d.]+)%", report.summary())[1]) / 100
    error = error_in_tensorflow(reference, zoo, "efficientnet", module)
    assert error == pytest.approx(reported, rel=0.02) and error < 0.15
