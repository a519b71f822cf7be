"""Random layers, with factors and terms along any of their axes, give the same results after folding."""

from random import Random

import numpy as np
import pytest
from support.sketch import Sketch

import tfg_dialect as tfg
from tfg_dialect.semantics.running.comparison import difference

PLANE, CUBE = {"strides": [1] * 4, "padding": "SAME"}, {"strides": [1] * 5, "padding": "SAME"}
# All sizes are 1 or 2, so a factor along the wrong axis still broadcasts.
LAYERS = {
    "conv": ((4, 1, 2, 2), (1, 2, 2, 2), lambda g, x, w: g.Conv2D(x, w, **PLANE)),
    "channels first": ((2,) * 4, (2,) * 4, lambda g, x, w: g.Conv2D(x, w, data_format="NCHW", **PLANE)),
    "depthwise": ((2,) * 4, (2,) * 4, lambda g, x, w: g.DepthwiseConv2dNative(x, w, **PLANE)),
    "conv3d": ((2,) * 5, (2,) * 5, lambda g, x, w: g.Conv3D(x, w, **CUBE)),
    "transposed": ((2,) * 4, (2,) * 4, lambda g, x, w: g.Conv2DBackpropInput(g.Shape(x), w, x, **PLANE)),
    "product": ((2, 2), (4, 2), lambda g, x, w: g.MatMul(x, w, transpose_b=True)),
    "batch product": ((2,) * 4, (2,) * 3, lambda g, x, w: g.BatchMatMulV2(x, w, adj_y=True)),
    "einsum": ((2,) * 3, (2,) * 4, lambda g, x, w: g.Einsum([x, w], equation="abc,ebcd->adbe")),
    "weights first": ((2,) * 3, (2, 2), lambda g, x, w: g.Einsum([w, x], equation="dc,...c->...d")),
}


def shape_of(g, node):
    return tfg.ShapeAnalysis(g.module).shape(node.outputs[0])


def rearranged(g, node, random):
    constant, shape = g.body.constant, shape_of(g, node)
    if 1 in shape and random.random() < 0.5:
        node = g.Squeeze(node, squeeze_dims=[shape.index(1) - random.choice([0, len(shape)])])
    if random.random() < 0.3:
        node = g.Reshape(node, constant(random.choice([[-1, 2], [-1, 2, 2], [-1, 4], [2, -1]])))
    if shape_of(g, node)[0] % 2 == 0 and random.random() < 0.3:
        node = g.BatchToSpaceND(node, constant([2]), constant([[0, 0]]))
    if random.random() < 0.3:
        rank = len(shape_of(g, node))
        node = g.Transpose(node, constant(random.sample(range(rank), rank)))
    return node


def random_layer(name, seed):
    random, generator, g = Random(seed), np.random.default_rng(seed), Sketch()

    def constant(shape):
        return g.body.constant(generator.uniform(0.5, 2, shape).astype("float32"))

    input_shape, weight_shape, make = LAYERS[name]
    node = make(g, g.input("x", input_shape), constant(weight_shape))
    if random.random() < 0.3:
        axis, data_format = (1, "NCHW") if name == "channels first" else (-1, "NHWC")
        node = g.BiasAdd(node, constant(shape_of(g, node)[axis]), data_format=data_format)
    node = rearranged(g, node, random)
    shape = shape_of(g, node)
    for op in random.choices(["Mul", "RealDiv", "AddV2", "Sub", "BiasAdd"], k=3):
        if op == "BiasAdd":
            axis, data_format = random.choice([(-1, "NHWC"), (1, "NCHW")])
            node = g.BiasAdd(node, constant(shape[axis]), data_format=data_format)
        else:
            sizes = [size if random.random() < 0.3 else 1 for size in shape[:-1]] + [shape[-1]]
            node = getattr(g, op)(node, constant(sizes[random.randint(0, len(sizes)) :]))
    g.Identity(node, name="out")
    return g, {"x": generator.uniform(-1, 1, input_shape).astype("float32")}


@pytest.mark.parametrize("name", LAYERS)
def test_results_stay(name):
    shrunk = 0
    for seed in range(30):
        g, feeds = random_layer(name, seed)
        count, before = len(g.body.nodes), tfg.Interpreter(g.module).run(feeds)["out"]
        tfg.run_passes(g.module, "tfg-fold-weights")
        assert difference(before, tfg.Interpreter(g.module).run(feeds)["out"]) is None, seed
        shrunk += len(g.body.nodes) < count
    assert shrunk >= 5


@pytest.mark.parametrize(("channels", "last"), [(2, "BiasAdd"), (4, "AddV2"), (None, "AddV2")])
def test_a_convolution_that_may_have_groups_gets_no_bias_that_tensorflow_would_fuse(channels, last):
    g = Sketch()
    filters, vector = (g.body.constant(np.full(shape, 2, np.float32)) for shape in [(1, 1, 2, 2), 2])
    g.AddV2(g.Mul(g.Conv2D(g.input("x", (1, 2, 2, channels)), filters, **PLANE), vector), vector, name="out")
    tfg.run_passes(g.module, "tfg-optimize")
    assert [node.op_type for node in g.body.nodes if node.inputs] == ["Conv2D", last]


def test_a_bias_before_a_view_stays_there():
    g = Sketch()
    weights, vector = (g.body.constant(np.full(shape, 2, np.float32)) for shape in [(3, 2), 2])
    rows = g.Reshape(g.BiasAdd(g.MatMul(g.input("x"), weights), vector), g.body.constant([-1, 1, 1, 2]))
    g.FusedBatchNorm(rows, *[vector] * 4, is_training=False, name="out")
    tfg.choose_interface(g.module, fetches=["out"])
    assert tfg.check_passes(g.module, "tfg-optimize").checked == ["out:0"]
    assert [node.op_type for node in g.body.nodes if node.inputs] == ["MatMul", "BiasAdd", "Reshape"]


def test_a_scale_and_a_shift_are_folded_in_one_run():
    g = Sketch()
    filters, vector = (g.body.constant(np.full(shape, 2, np.float32)) for shape in [(1, 1, 2, 2), 2])
    node = g.input("x", (1, 2, 2, 2))
    for _ in range(3):
        node = g.Relu(g.AddV2(g.Mul(g.Conv2D(node, filters, **PLANE), vector), vector))
    tfg.run_passes(g.module, "tfg-fold-weights")
    assert [node.op_type for node in g.body.nodes if node.inputs] == ["Conv2D", "BiasAdd", "Relu"] * 3
