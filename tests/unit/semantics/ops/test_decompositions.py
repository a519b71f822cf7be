"""One decomposition gives an op its value, its exactness, its shape and its gradient."""

import numpy as np
import pytest
from support.programs import F32, define, graph_builder

import tfg_dialect as tfg
from tfg_dialect import DType


def declare(name, attrs=""):
    tfg.register_op(f"""
        name: "{name}" input_arg {{ name: "x" type_attr: "T" }} output_arg {{ name: "y" type_attr: "T" }}
        attr {{ name: "T" type: "type" }} {attrs}
    """)


@pytest.fixture
def power():
    """It is defined by itself, with a smaller exponent."""
    declare("IntegerPower", 'attr { name: "n" type: "int" }')

    @tfg.decomposition("IntegerPower")
    def integer_power(g, x, *, n):
        return x if n == 1 else g.Mul(x, g.IntegerPower(x, n=n - 1))


def applied(op, values, dtype=F32, **attrs):
    module = tfg.new_module()
    body, g = graph_builder(module)
    body.add(op, [g.constant(values, dtype)], attrs, name="y")
    return module


def value(module):
    return tfg.Interpreter(module).run({}, ["y"])["y"].tolist()


def folds(module):
    tfg.run_passes(module, "tfg-constant-folding")
    return [node.op_type for node in tfg.graph_of(module).nodes] == ["Const"]


def test_the_value_follows_the_attributes_and_the_type(power):
    assert value(applied("IntegerPower", [2, 3], n=3)) == [8, 27]
    assert value(applied("IntegerPower", [2, 3], DType.INT8, n=5)) == [32, -13]


def test_it_folds_if_each_step_is_exact(power):
    assert folds(module := applied("IntegerPower", [0.5], n=3)) and value(module) == [0.125]
    assert folds(applied("L2Loss", [1, 2, 3])) and not folds(applied("L2Loss", [0.1, 0.2, 0.3]))
    declare("Growth")
    tfg.decomposition("Growth")(lambda g, x: g.Neg(g.Exp(x)))
    assert not folds(applied("Growth", [1]))


def test_a_fused_op_does_not_fold_by_its_steps():
    module = tfg.new_module()
    _, g = graph_builder(module)
    g.node(
        "_FusedMatMul",
        g.constant([[1]], F32),
        g.constant([[2]], F32),
        [g.constant([0.1], F32)],
        fused_ops=["BiasAdd"],
    )
    assert not folds(module)


def test_symbolic_sizes_are_kept():
    declare("Gram")
    tfg.decomposition("Gram")(lambda g, x: g.Softsign(g.MatMul(x, x, transpose_b=True)))
    module = tfg.new_module()
    _, g = graph_builder(module)
    y = g.Gram(x := g.Placeholder(dtype=F32, shape=(None, 4)))
    shapes = tfg.ShapeAnalysis(module)
    batch, _ = shapes.shape(x)
    assert isinstance(batch, tfg.Symbol) and shapes.shape(y) == (batch, batch)


def test_the_gradient_is_that_of_the_steps(power):
    module = tfg.new_module()
    define(module, "f", [F32], lambda g, x: g.IntegerPower(x, n=3))
    body, g = graph_builder(module)
    body.add(
        "SymbolicGradient",
        [[g.constant([2, 3], F32), g.constant([1, 10], F32)]],
        {"f": "f", "Tout": [F32]},
        name="y",
    )
    tfg.run_passes(module, "tfg-inline-symbolic-gradient")
    assert value(module) == [12, 270]


def test_a_kernel_comes_before_the_decomposition(power):
    tfg.kernel("IntegerPower")(lambda x, *, n: np.full_like(x, n))
    assert value(applied("IntegerPower", [2], n=3)) == [3]


def test_a_type_that_a_step_does_not_take_is_unsupported():
    declare("Growth")
    tfg.decomposition("Growth")(lambda g, x: g.Exp(x))
    with pytest.raises(
        tfg.Unsupported, match="needs an invalid Exp: attribute 'T' is int32, but must be one of"
    ):
        value(applied("Growth", [1], DType.INT32))


def test_a_cycle_is_named():
    for name in "Ping", "Pong":
        declare(name)
    tfg.decomposition("Ping")(lambda g, x: g.Pong(x))
    tfg.decomposition("Pong")(lambda g, x: g.Neg(g.Ping(x)))
    for use in value, folds, tfg.ShapeAnalysis:
        with pytest.raises(tfg.OpBug, match=r"node 'y' \(Ping\): .* form a cycle: Ping -> Pong -> Ping"):
            use(applied("Ping", [1]))


def test_a_recursion_without_an_end_is_named(power):
    with pytest.raises(tfg.OpBug, match="form a cycle: IntegerPower -> IntegerPower"):
        value(applied("IntegerPower", [1], n=0))


@pytest.mark.parametrize(
    ("formula", "message"),
    [
        (lambda g, x: g.Sigmod(x), "there is no op 'Sigmod'; did you mean 'Sigmoid'"),
        (lambda g, x: g.LeakyRelu(x, alfa=0.1), "LeakyRelu has no attribute 'alfa'; did you mean 'alpha'"),
        (lambda g, x: g.Mul(x), "it builds an invalid Mul"),
        (lambda g, x: g.Mul(x, g.Shape(x)), "it builds a Mul of float32 and int32; is a Cast missing"),
        (lambda g, x: g.Less(x, 0), r"it returns \(bool\), not \(float32\)"),
        (lambda g, x: [x, x], r"it returns \(float32, float32\), not \(float32\)"),
        (lambda g, x: None, "it must return values"),
    ],
)
def test_a_mistake_is_a_bug(formula, message):
    declare("Mistaken")
    tfg.decomposition("Mistaken")(formula)
    with pytest.raises(
        tfg.OpBug, match=f"a bug in its decomposition: .*test_decompositions.py:\\d+: .*{message}"
    ):
        value(applied("Mistaken", [1]))
