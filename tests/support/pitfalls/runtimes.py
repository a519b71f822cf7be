"""Rewrites that are right on paper, but whose result a runtime cannot run or rounds away."""

import numpy as np
from support.pitfalls.case import F32, I32, Pitfall, floats, pitfall
from support.programs import define

from tfg_dialect import DType, FuncAttr


@pitfall()
def cast_without_a_kernel(g):
    wide = g.Cast(g.input("x", [2], DType.BOOL), DstT=DType.UINT8, name="wide")
    g.Cast(g.Cast(wide, DstT=DType.UINT4, name="narrow"), DstT=I32, name="out")

    def casts_once(body):
        body.replace(body.node("narrow"), body.add("Cast", [body.value("x")], {"DstT": DType.UINT4}))

    return Pitfall(
        g, np.array([1, 0], np.int32), "tfg-simplify-chains", {"x": np.array([True, False])}, casts_once
    )


@pitfall("call", "callee")
def fusion_under_xla(g, marked):
    def layer(f, x):
        return f.Relu(f.BiasAdd(f.MatMul(x, f.constant([[2], [3]], F32)), f.constant([1], F32)))

    mark = {"_XlaMustCompile": True}
    define(g.module, "layer", [F32], layer)
    define(
        g.module,
        "f",
        [F32],
        lambda f, x: f.node("layer", x).outputs[0],
        **(mark if marked == "callee" else {}),
    )
    g.PartitionedCall([g.input("x", [1, 2])], f=FuncAttr.of("f"), Tout=[F32], name="out", **mark)
    return Pitfall(g, floats([6]), "tfg-remapper", {"x": floats([1, 1])})


@pitfall()
def weights_that_would_underflow(g):
    tiny = floats(2.0**-80)
    product = g.MatMul(g.input("x", [1, 1]), g.body.constant([tiny], F32), name="product")
    g.Mul(product, g.body.constant(tiny, F32), name="out")
    feeds = {"x": floats([2.0**100])}
    return Pitfall(g, floats([2.0**-60]), "tfg-fold-weights", feeds)


@pitfall()
def terms_that_would_overflow(g):
    product = g.MatMul(g.input("x", [1, 2]), g.body.constant([[1], [-1]], F32))
    g.Mul(product, g.body.constant([2.0**40], F32), name="out")
    return Pitfall(g, floats([0]), "tfg-fold-weights", {"x": floats([2.0**100, 2.0**100])})
