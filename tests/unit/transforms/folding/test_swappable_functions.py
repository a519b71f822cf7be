"""New shapes of the feeds, and a function that a runtime may swap for another, as Keras 2 has for an LSTM."""

import logging

from support.programs import F32, define
from support.sketch import Sketch
from xdsl.dialects.builtin import ArrayAttr, StringAttr

import tfg_dialect as tfg
from tfg_dialect.ir.attributes import ShapeAttr


def last_row(g, x):
    items = g.TensorListFromTensor(x, g.node("Const", value=[-1], dtype=tfg.DType.INT32).outputs[0])
    return g.TensorListGetItem(items, 0, -1, element_dtype=F32)


def with_other_feed(passes):
    g = Sketch()
    for name in "plain", "fast":
        define(g.module, name, [F32], last_row)
        attributes = tfg.functions_of(g.module)[name].attributes
        attributes["tf.api_implements"] = StringAttr("row")
        attributes["tf._input_shapes"] = ArrayAttr([ShapeAttr.of((6, 4))])
    g.PartitionedCall([g.input("x", (6, 4))], Tout=[F32], f="plain", name="out")
    tfg.choose_interface(g.module, feeds="x=9x4", fetches=["out"])
    tfg.run_passes(g.module, passes)
    return tfg.functions_of(g.module)


def test_the_called_one_states_its_new_shapes_and_the_other_none():
    functions = with_other_feed("tfg-prune")
    assert functions["plain"].attributes["tf._input_shapes"] == ArrayAttr([ShapeAttr.of((9, 4))])
    assert "tf._input_shapes" not in functions["fast"].attributes


def test_a_remark_says_how_its_lists_get_static_shapes(caplog):
    with caplog.at_level(logging.INFO, "tfg_dialect"):
        with_other_feed("tfg-optimize")
    assert "LiteRT may refuse; see the option aggressive" in caplog.text
