"""Loops that are an LSTM or a GRU become that op, and those that only resemble one stay."""

from functools import partial

import numpy as np
import pytest
from support.exports import Onnx
from support.programs import F32, ControlFlowProgram

import tfg_dialect as tfg
from tfg_dialect.semantics.running.comparison import difference

DEPTH, UNITS = 3, 2


def floats(*shape):
    return np.random.default_rng(shape).normal(0, 1, shape).astype(np.float32)


def dense(g, x, rows, parts):
    product = g.MatMul(x, g.constant(floats(rows, parts * UNITS), F32))
    return g.BiasAdd(product, g.constant(floats(rows, 1, parts * UNITS)[0, 0], F32))


def split(g, x, parts):
    return g.node("Split", g.constant(1), x, num_split=parts).outputs


def joined(g, x, h):
    return g.ConcatV2([x, h], g.constant(1))


def lstm(g, x, h, c, *, is_joined=False, squash="Tanh", peeks=False):
    if is_joined:  # As TF1's cells do.
        admit, candidate, forget, emit = split(g, dense(g, joined(g, x, h), DEPTH + UNITS, 4), 4)
        forget = g.AddV2(forget, 1)
    else:
        admit, forget, candidate, emit = split(g, g.AddV2(dense(g, x, DEPTH, 4), dense(g, h, UNITS, 4)), 4)
    forget = g.AddV2(forget, c) if peeks else forget
    c = g.AddV2(g.Mul(c, g.Sigmoid(forget)), g.Mul(g.Sigmoid(admit), g.Tanh(candidate)))
    return g.Mul(getattr(g, squash)(c), g.Sigmoid(emit)), c


def blend(g, update, h, candidate, whole=1):
    return [g.AddV2(g.Mul(update, h), g.Mul(g.Sub(g.constant(whole, F32), update), g.Tanh(candidate)))]


def gru(g, x, h, whole=1):
    inner = dense(g, h, UNITS, 3)
    parts = [g.Slice(inner, g.constant([0, n * UNITS]), g.constant([-1, UNITS])) for n in range(3)]
    update, reset, candidate = zip(split(g, dense(g, x, DEPTH, 3), 3), parts, strict=True)
    scaled = g.Mul(g.Sigmoid(g.AddV2(*reset)), candidate[1])
    return blend(g, g.Sigmoid(g.AddV2(*update)), h, g.AddV2(candidate[0], scaled), whole)


def early_reset_gru(g, x, h):
    reset, update = split(g, g.Sigmoid(dense(g, joined(g, x, h), DEPTH + UNITS, 2)), 2)
    return blend(g, update, h, dense(g, joined(g, x, g.Mul(reset, h)), DEPTH + UNITS, 1))


def exported(cell, states, *, written=0, first=0, axis=0, batches=((3, 1), (1, 3))):
    """The loop's inputs are `x`, its initial `states`, and its count `n`."""
    p = ControlFlowProgram()

    def placeholder(name, shape, dtype=F32):
        return p.body.add("Placeholder", (), {"dtype": dtype, "shape": shape}, name=name).outputs[0]

    x, n = placeholder("x", (None, None, DEPTH)), placeholder("n", (), tfg.DType.INT32)
    items = p.g.TensorListReserve(p.g.constant([-1, UNITS]), n, element_dtype=F32)
    carried = [p.g.constant(0), n, x, items, *(placeholder(name, (None, UNITS)) for name in states)]

    def body(g, i, n, x, items, *earlier):
        later = cell(g, g.GatherV2(x, g.AddV2(i, first), g.constant(axis)), *earlier)
        return [g.AddV2(i, 1), n, x, g.TensorListSetItem(items, i, later[written]), *later]

    functions = {
        "cond": p.function(carried, lambda g, i, n, *_: g.Less(i, n)),
        "body": p.function(carried, body),
    }
    items, *last = p.g.node("While", carried, **functions).outputs[3:]
    results = [p.g.TensorListStack(items, p.g.constant([-1, UNITS]), element_dtype=F32), *last]
    names = [p.body.add("Identity", [value], name="out").node_name for value in results]
    tfg.choose_interface(p.module, fetches=names)
    model = Onnx(p.module)
    for count, batch, state_batch in (4, 3, 3), (0, 3, 3), (2, 0, 0), *((2, *pair) for pair in batches):
        feeds = {"x": floats(5, batch, DEPTH).swapaxes(0, axis), "n": np.int32(count)}
        feeds |= {name: floats(state_batch, UNITS) + index for index, name in enumerate(states)}
        fetches = names if count else names[1:]  # TensorFlow cannot stack an empty list of unknown sizes.
        expected, found = tfg.Interpreter(p.module).run(feeds, fetches), model.run(feeds)
        assert not [how for name in fetches if (how := difference(expected[name], found[name]))]
    return model.ops


@pytest.mark.parametrize(
    ("op", "cell", "options"),
    [
        ("LSTM", lstm, {}),
        ("LSTM", partial(lstm, is_joined=True), {"axis": 1, "batches": ()}),
        ("GRU", gru, {}),
        ("GRU", early_reset_gru, {"batches": ()}),
    ],
)
def test_a_cell_is_one_op(op, cell, options):
    ops = exported(cell, "hc" if op == "LSTM" else "h", **options)
    assert op in ops and "Loop" not in ops


@pytest.mark.parametrize(
    ("cell", "states", "options"),
    [
        (partial(lstm, squash="Relu"), "hc", {}),
        (partial(lstm, peeks=True), "hc", {}),
        (lstm, "hc", {"written": 1}),
        (lstm, "hc", {"first": 1}),
        (lambda g, x, h, c: lstm(g, g.Sin(x), h, c), "hc", {}),
        (lambda g, x, h, c: lstm(g, x, h, c)[::-1], "hc", {}),
        (lambda g, x, h, total: [*gru(g, x, h), g.AddV2(total, h)], "ht", {}),
        (partial(gru, whole=2), "h", {}),
    ],
)
def test_a_lookalike_stays_a_loop(cell, states, options):
    assert not {"LSTM", "GRU"} & {*exported(cell, states, **options)}


def test_a_copy_of_the_state_keeps_its_own_start_if_there_is_no_step():
    assert "GRU" in exported(lambda g, x, h, _: gru(g, x, h) * 2, "ho", batches=())
