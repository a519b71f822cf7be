"""Graphs that have the traits on which a picture of a real model goes wrong."""

import numpy as np
from support.sketch import Sketch

import tfg_dialect as tfg


def mobile_network(blocks):
    """Each block has three scopes and a residual sum. All weights come first, as they do in a frozen model."""
    g = Sketch()
    names = [f"block_{n}_{kind}" for n in range(blocks) for kind in ("depthwise", "project")]
    ones = np.ones((1, 1, 1, 1), np.float32)
    weights = {name: g.body.constant(ones, name=f"weights/{name}/kernel") for name in reversed(names)}
    window = {"strides": [1, 1, 1, 1], "padding": "SAME"}
    value = g.input("image", (1, 8, 8, 1))
    for n in range(blocks):
        first, second = f"block_{n}_depthwise", f"block_{n}_project"
        inner = g.DepthwiseConv2dNative(value, weights[first], name=f"net/{first}/op", **window)
        inner = g.Relu6(
            g.Conv2D(inner, weights[second], name=f"net/{second}/op", **window), name=f"net/{second}/act"
        )
        value = g.AddV2(value, inner, name=f"net/block_{n}_add/add")
    g.Identity(value, name="net/logits")
    return g


def chain(length, scope=""):
    g = Sketch()
    value = g.input("x")
    for n in range(length):
        value = g.Neg(value, name=f"{scope}n{n}")
    return g


def fan(count):
    """A value with `count` users, and a sum of them all."""
    g = Sketch()
    x = g.input("x")
    g.AddN(*(g.Neg(x, name=f"n{n}") for n in range(count)), name="sum")
    return g


def with_function_attribute(path, value):
    module = tfg.load(path)
    tfg.functions_of(module)["twice"].attributes["tf._note"] = tfg.ShapeAttr.of((value,))
    return module
