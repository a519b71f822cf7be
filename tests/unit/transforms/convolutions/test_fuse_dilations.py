"""The spellings of a dilated convolution that the lit cases do not show."""

import pytest
from support.sketch import Sketch

import tfg_dialect as tfg

VALID = {"strides": [1, 1, 1, 1], "padding": "VALID"}


def series_of_any_length(g):
    """As `tf.nn.convolution` pads it to a multiple of the rate."""
    constant, x = g.body.constant, g.input("x", (1, None, 2))
    length = g.GatherV2(g.Shape(x), constant(1), constant(0))
    extra = g.FloorMod(g.Neg(g.AddV2(length, constant(6))), constant(3), name="extra")
    paddings = g.Pack([g.Pack([constant(3), g.AddV2(constant(3), extra)])], name="paddings")
    blocks = g.ExpandDims(g.SpaceToBatchND(x, constant([3]), paddings), constant(-3))
    rows = g.Squeeze(g.Conv2D(blocks, g.input("w", (1, 3, 2, 2)), **VALID), squeeze_dims=[-3])
    return g.BatchToSpaceND(rows, constant([3]), g.Pack([g.Pack([constant(0), extra])]), name="out")


def channels_first(g):
    block, margins = g.body.constant([1, 2, 2]), g.body.constant([[0, 0], [2, 2], [2, 2]])
    blocks = g.SpaceToBatchND(g.input("x", (1, 2, 4, 4)), block, margins)
    result = g.Conv2D(blocks, g.input("w", (3, 3, 2, 2)), data_format="NCHW", **VALID)
    return g.BatchToSpaceND(result, block, g.body.constant([[0, 0]] * 3), name="out")


def first_ops(g):
    blocks = g.SpaceToBatch(g.input("x", (1, 4, 4, 2)), g.body.constant([[2, 2]] * 2), block_size=2)
    result = g.Conv2D(blocks, g.input("w", (3, 3, 2, 2)), **VALID)
    return g.BatchToSpace(result, g.body.constant([[0, 0]] * 2), block_size=2, name="out")


@pytest.mark.parametrize(
    ("build", "dilations"),
    [(series_of_any_length, (1, 1, 3, 1)), (channels_first, (1, 1, 2, 2)), (first_ops, (1, 2, 2, 1))],
)
def test_one_convolution_is_left(build, dilations):
    build(g := Sketch())
    assert tfg.check_passes(g.module, "tfg-fuse-dilations").checked == ["out:0"]
    (convolution,) = [node for node in g.body.nodes if "Conv" in node.op_type or "Space" in node.op_type]
    assert (convolution.attr("dilations"), convolution.attr("padding")) == (dilations, "SAME")


def test_fed_paddings_are_not_looked_through():
    series_of_any_length(g := Sketch())
    tfg.choose_interface(g.module, feeds=["x", "w", "paddings"], fetches=["out"])
    tfg.run_passes(g.module, "tfg-fuse-dilations")
    assert g.body.node("out").op_type == "BatchToSpaceND"


@pytest.mark.parametrize("cpu", [True, False])
@pytest.mark.parametrize("last", ["BiasAdd", "FusedBatchNormV3"])
def test_tensorflow_finds_nothing_to_fuse_after_a_convolution_with_groups(last, cpu):
    g = Sketch()
    block, vector = g.body.constant([2, 2]), g.body.constant([0.5, 2], tfg.DType.FLOAT32)
    blocks = g.SpaceToBatchND(g.input("x", (1, 4, 4, 2)), block, g.body.constant([[2, 2]] * 2))
    result = g.DepthwiseConv2dNative(blocks, g.input("w", (3, 3, 2, 1)), **VALID)
    image = g.BatchToSpaceND(result, block, g.body.constant([[0, 0]] * 2))
    if last == "BiasAdd":
        g.BiasAdd(image, vector, name="out")
    else:
        g.FusedBatchNormV3(image, *[vector] * 4, is_training=False, name="out")
    tfg.choose_interface(g.module, fetches=["out"])
    assert tfg.check_passes(g.module, f"tfg-fuse-dilations{{cpu={cpu}}}").checked == ["out:0"]
    assert g.body.node("out").op_type == ("AddV2" if cpu else last)
