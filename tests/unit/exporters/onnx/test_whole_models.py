"""What only shows in several nodes together, as TensorFlow's Python library builds them."""

import numpy as np
import pytest
from support.exports import Onnx
from support.sketch import Sketch

import tfg_dialect as tfg
from tfg_dialect.api.onnx_export import onnx_export
from tfg_dialect.exporters.onnx.table import PLUGIN_RULES
from tfg_dialect.onnx import onnx_rule, op


def normal(*shape):
    return np.random.default_rng(0).standard_normal(shape, np.float32)


def integers(g, values):
    return g.body.constant(np.int32(values))


def assert_exported_right(g, *feeds):
    model, interpreter = Onnx(g.module), tfg.Interpreter(g.module)
    for feed in feeds:
        (expected,) = interpreter.run(feed, ["y"]).values()
        np.testing.assert_allclose(model.run(feed)["y"], expected, rtol=1e-4, atol=1e-5, strict=True)
    return model


def dilated(op_type, margins, *, crops_all=True):
    """As `tf.nn.convolution` builds it for a rate of 2 and unknown sizes."""
    g, count = Sketch(), len(margins)
    x, block = g.input("x", (*[None] * (count + 1), 2)), integers(g, [2] * count)
    paddings, crops, zero = [], [], integers(g, 0)
    for axis, (before, after) in enumerate(margins, 1):
        length = g.GatherV2(g.Shape(x), integers(g, axis), zero)
        rest = g.FloorMod(g.AddV2(length, integers(g, before + after)), integers(g, 2))
        paddings.append(g.Pack(integers(g, before), g.AddV2(integers(g, after), rest)))
        crops.append(g.Pack(zero, rest if crops_all else zero))
    x = g.SpaceToBatchND(x, block, g.Pack(*paddings))
    x = g.ExpandDims(x, integers(g, -3)) if count == 1 else x
    filters = normal(*([1, 3] if count == 1 else [3] * count), 2, 3)
    y = getattr(g, op_type)(x, g.body.constant(filters), strides=[1] * filters.ndim, padding="VALID")
    g.BatchToSpaceND(g.Squeeze(y, squeeze_dims=[-3]) if count == 1 else y, block, g.Pack(*crops), name="y")
    return g, [{"x": normal(2, *[length] * count, 2)} for length in (6, 7)]


@pytest.mark.parametrize(
    ("op_type", "margins"),
    [
        ("Conv2D", [(0, 0), (0, 0)]),
        ("Conv2D", [(4, 0)]),
        ("DepthwiseConv2dNative", [(2, 2), (1, 0)]),
        ("Conv3D", [(2, 2)] * 3),
    ],
)
def test_a_dilated_convolution_is_one_node(op_type, margins):
    g, feeds = dilated(op_type, margins)
    ops = assert_exported_right(g, *feeds).ops
    assert ops.count("Conv") == 1 and not {"Mod", "Pad", "Slice"} & {*ops}


def test_blocks_stay_if_their_padding_depends_on_the_size():
    g, feeds = dilated("Conv2D", [(2, 2), (2, 2)], crops_all=False)
    assert "Mod" in assert_exported_right(g, *feeds).ops


def test_a_gradient_undoes_a_broadcast_of_unknown_sizes():
    g = Sketch()
    a, b = g.input("a", (None, None)), g.input("b", (None, None))
    axes = g.BroadcastGradientArgs(g.Shape(a), g.Shape(b)).outputs[0]
    g.Reshape(g.Sum(g.Mul(a, b), axes), g.Shape(a), name="y")
    assert_exported_right(g, *({"a": normal(*a), "b": normal(2, 3)} for a in [(2, 3), (1, 3), (1, 1)]))


def test_no_cut_is_offered_for_an_input_of_unknown_rank():
    g = Sketch()
    g.Neg(g.Reshape(g.input("x", None), integers(g, [-1, 3])), name="y")
    with pytest.raises(tfg.TfgError, match=r"unknown rank.*for a scalar$"):
        tfg.to_bytes(g.module, "onnx")


def test_a_squeeze_of_unknown_sizes_says_what_helps():
    g = Sketch()
    g.Squeeze(g.input("x", (None, 1)), name="y")
    with pytest.raises(tfg.TfgError, match="give it axes, or state the inputs' sizes"):
        tfg.to_bytes(g.module, "onnx")


def test_the_check_lets_the_runtime_break_ties_of_saturated_scores(monkeypatch):
    monkeypatch.setitem(PLUGIN_RULES, "Sigmoid", None)
    onnx_rule("Sigmoid")(lambda x: op.Sigmoid(x) * np.float32([1 - 2**-23, 1]))
    g = Sketch()
    scores = g.Sigmoid(g.AddV2(g.Abs(g.input("x", (1, 2))), g.body.constant(np.float32(40))))
    g.ArgMax(scores, integers(g, 1), name="y")
    assert tfg.check_passes(g.module, [onnx_export()]).checked


@pytest.mark.parametrize(("stride", "rate"), [(2, 1), (1, 2)])
def test_a_convolution_of_float64_is_a_matrix_product(stride, rate):
    g = Sketch()
    x, filters = g.input("x", (None, None, None, 4), tfg.DType.FLOAT64), normal(3, 2, 2, 6).astype(float)
    steps = {"strides": [1, stride, stride, 1], "dilations": [1, rate, rate, 1]}
    g.Conv2D(x, g.body.constant(filters), padding="SAME", name="y", **steps)
    assert_exported_right(g, *({"x": normal(2, n, 5, 4).astype(float)} for n in (1, 6)))


def test_the_check_lets_the_runtime_round_small_probabilities():
    g = Sketch()
    g.Sigmoid(g.Sub(g.Tanh(g.input("x", (4,))), g.body.constant(np.float32(15))), name="y")
    assert tfg.check_passes(g.module, [onnx_export()]).checked
