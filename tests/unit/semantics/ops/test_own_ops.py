"""TensorFlow has no answers for the project's own ops, so they are held against their formulas."""

import math

import numpy as np
import pytest
from support.programs import graph_builder

import tfg_dialect as tfg
from tfg_dialect.ir.own_ops import OWN_OPS

X, W = np.linspace(-4, 5, 12).reshape(2, 3, 2) ** 3 / 20, np.arange(1.0, 7).reshape(3, 2)
CENTERED = X - X.mean((1, 2), keepdims=True)
CASES = [
    ("_Gelu", [X], {}, X * (1 + np.vectorize(math.erf)(X / 2**0.5)) / 2),
    ("_Gelu", [X], {"approximate": True}, X * (1 + np.tanh((2 / np.pi) ** 0.5 * (X + 0.044715 * X**3))) / 2),
    ("_HardSigmoid", [X], {"alpha": 0.25, "beta": 0.5}, np.clip(X / 4 + 0.5, 0, 1)),
    ("_HardSwish", [X], {}, X * np.clip(X / 6 + 0.5, 0, 1)),
    ("_Mish", [X], {}, X * np.tanh(np.log1p(np.exp(X)))),
    ("_PRelu", [X, W], {}, np.where(X < 0, X * W, X)),
    (
        "_RmsNorm",
        [X, W[0]],
        {"epsilon": 0.5, "axis": -1},
        X / np.sqrt((X**2).mean(-1, keepdims=True) + 0.5) * W[0],
    ),
    (
        "_LayerNorm",
        [X, W, -W],
        {"epsilon": 0.5, "axis": 1},
        CENTERED / np.sqrt(X.var((1, 2), keepdims=True) + 0.5) * W - W,
    ),
    ("_Lookup", [[[5, 0], [-2, 9]], [-2, 5], [1.0, 2.0], 7.0], {}, np.array([[2, 7], [1, 7]])),
    ("_Lookup", [0, np.zeros(0, np.int32), np.zeros(0, np.float32), 7.0], {}, np.array(7)),
]


def applied(op, inputs, attrs):
    body, g = graph_builder(module := tfg.new_module())
    body.add(op, [g.constant(x, None) for x in inputs], attrs, name="y")
    return module


def test_each_has_a_case():
    assert {case[0] for case in CASES} == OWN_OPS.keys()


@pytest.mark.parametrize(("op", "inputs", "attrs", "expected"), CASES, ids=[case[0] for case in CASES])
def test_value_shape_and_decomposition(op, inputs, attrs, expected):
    module = applied(op, inputs, attrs)
    assert tfg.ShapeAnalysis(module).shape(tfg.Body(tfg.graph_of(module)).value("y")) == expected.shape
    np.testing.assert_allclose(tfg.Interpreter(module).run({}, ["y"])["y"], expected, atol=1e-9)
    with pytest.raises(tfg.TfgError, match=r"TensorFlow cannot load; .* run tfg-decompose"):
        tfg.to_bytes(module)
    tfg.run_passes(module, "tfg-decompose")
    np.testing.assert_allclose(tfg.Interpreter(module).run({}, ["y"])["y"], expected, atol=1e-9)
    assert tfg.to_bytes(module)


def test_the_keys_of_a_table_must_ascend():
    with pytest.raises(tfg.TfgError, match="must be in ascending order"):
        tfg.Interpreter(applied("_Lookup", [1, [2, 1], [3, 4], 0], {})).run({}, ["y"])
