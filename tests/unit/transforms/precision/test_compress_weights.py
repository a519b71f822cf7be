"""Each layer gets its scales along the right axes, and the result goes through the other passes and the exports."""

import numpy as np
import pytest
from support.programs import F32, define, partitioned_call
from support.sketch import Sketch

import tfg_dialect as tfg

INT8 = "tfg-compress-weights{to=int8 min-size=64}"
WINDOW = {"strides": [1, 1, 1, 1], "padding": "SAME"}


def image(g, channels):
    return g.input("x", (1, 4, 4, channels))


def transposed_convolution(g, w):
    return g.Conv2DBackpropInput(g.body.constant([1, 4, 4, 5]), w, image(g, 6), **WINDOW)


def embedding(g, w):
    return g.GatherV2(w, g.input("x", (2,), tfg.DType.INT32), g.body.constant(0))


def rearranged(g, w):
    columns = g.Transpose(g.Reshape(w, g.body.constant([6, 20])), g.body.constant([1, 0]))
    return g.MatMul(g.input("x", (1, 20)), columns)


def in_function(g, w):
    function = define(g.module, "layer", [F32, F32], lambda g, x, w: g.MatMul(x, w))
    return partitioned_call(
        tfg.Backward(g.body, "n"), function, g.input("x", (1, 20)).outputs[0], w.outputs[0]
    )


LAYERS = {
    "convolution": (lambda g, w: g.Conv2D(image(g, 5), w, **WINDOW), (3, 3, 5, 6), (6,)),
    "depthwise": (lambda g, w: g.DepthwiseConv2dNative(image(g, 5), w, **WINDOW), (3, 3, 5, 2), (5, 2)),
    "transposed convolution": (transposed_convolution, (3, 3, 5, 6), (5, 1)),
    "product": (lambda g, w: g.MatMul(g.input("x", (1, 20)), w), (20, 30), (30,)),
    "transposed product": (lambda g, w: g.MatMul(g.input("x", (1, 30)), w, transpose_b=True), (20, 30), (20, 1)),
    "product on the left": (lambda g, w: g.MatMul(w, g.input("x", (30, 1))), (20, 30), (20, 1)),
    "einsum": (lambda g, w: g.Einsum([g.input("x", (2, 20)), w], equation="...b,hbd->...hd"), (3, 20, 4), (3, 1, 4)),
    "embedding": (embedding, (20, 30), (20, 1)),
    "reshaped and transposed": (rearranged, (2, 3, 20), (2, 3, 1)),
    "in a function": (in_function, (20, 30), (30,)),
}  # fmt: skip


def model(layer):
    build, shape, scales_shape = LAYERS[layer]
    g, random = Sketch(), np.random.default_rng(0)
    # With a wrong axis, the small channels would become zeros.
    weights = random.normal(size=shape) * 10 ** random.uniform(-3, 3, scales_shape)
    g.Identity(build(g, g.body.constant(weights, F32, name="w")), name="out")
    tfg.choose_interface(g.module, fetches=["out"])
    return g, weights


@pytest.mark.parametrize("layer", LAYERS)
def test_each_output_channel_has_its_own_scale(layer):
    g, weights = model(layer)
    report = tfg.check_passes(g.module, INT8)
    values, scales = (g.body.node(name).attr("value") for name in ("w/int8", "w/scales"))
    assert scales.shape == LAYERS[layer][2]
    assert (np.abs(values * scales - weights) <= 0.501 * scales).all()
    assert [(name, list(moved)) for name, moved in report.deviations] == [("tfg-compress-weights", ["out:0"])]


@pytest.mark.parametrize("passes", [INT8, "tfg-compress-weights{min-size=64}"])
def test_optimizing_and_compressing_again_keep_the_stored_weights(passes):
    g, _ = model("product")
    tfg.run_passes(g.module, f"{passes},tfg-optimize")
    once = tfg.to_bytes(g.module, "pb")
    tfg.run_passes(g.module, f"{passes},tfg-optimize")
    assert tfg.to_bytes(g.module, "pb") == once and len(once) < 0.75 * 20 * 30 * 4


@pytest.mark.parametrize(("export", "needs"), [("tfg-lower-to-stablehlo", "jax"), (None, "onnxruntime")])
def test_the_exports_take_the_result(export, needs):
    pytest.importorskip(needs)
    from tfg_dialect.api.onnx_export import OnnxExport

    report = tfg.check_passes(model("convolution")[0].module, [INT8, export or OnnxExport()])
    assert report.runtime and report.checked and not report.unchecked


@pytest.mark.parametrize(("to", "share"), [("int8", 0.3), ("float16", 0.55)])
def test_an_onnx_file_stays_small(to, share):
    pytest.importorskip("onnx_ir")
    g, weights = Sketch(), np.random.default_rng(0).normal(size=(200, 50)).astype("float32")
    g.MatMul(g.input("x", (1, 200)), g.body.constant(weights), name="out")
    tfg.run_passes(g.module, f"tfg-compress-weights{{to={to}}}")
    assert len(tfg.to_bytes(g.module, "onnx")) < share * weights.nbytes


@pytest.mark.parametrize("role", ["feeds", "fetches"])
def test_weights_that_the_interface_names_stay(role):
    g, _ = model("product")
    tfg.choose_interface(g.module, **{"fetches": ["out"], role: ["w"]})
    tfg.run_passes(g.module, INT8)
    assert g.body.node("w").op_type == "Const"


def test_a_tolerance_limits_the_error_of_the_results():
    tfg.check_passes(model("product")[0].module, INT8, tolerance=0.5)
    with pytest.raises(tfg.ResultChanged, match="tfg-compress-weights changed 'out:0'"):
        tfg.check_passes(model("product")[0].module, INT8, tolerance=1e-5)


@pytest.mark.parametrize("option", ["to=int4", "min-size=-1"])
def test_a_bad_option_is_an_error(option):
    with pytest.raises(tfg.TfgError, match="tfg-compress-weights: "):
        tfg.run_passes(tfg.new_module(), f"tfg-compress-weights{{{option}}}")
