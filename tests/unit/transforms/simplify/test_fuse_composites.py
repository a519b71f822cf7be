"""Each spelling of a formula becomes one op with the same results, and what only resembles one stays."""

import numpy as np
import pytest
from support.exports import Export, Onnx, assert_checked_form
from support.programs import F32, graph_builder

import tfg_dialect as tfg
from tfg_dialect.ir.regions import nested_nodes

X = np.random.default_rng(0).normal(1, 2, (2, 3, 4)).astype(np.float32)


def weights(g, *shape):
    return g.constant(np.linspace(0.5, 2, np.prod(shape)).reshape(shape), F32)


def mean(g, x, axes=(-1,)):
    return g.Mean(x, g.constant(axes), keep_dims=True)


def keras3_norm(g, x, scale=(4,)):
    d = g.Sub(x, g.StopGradient(mean(g, x)))
    variance = g.Maximum(g.Sub(mean(g, g.Square(d)), g.Square(mean(g, d))), 0)
    return g.AddV2(g.Mul(d, g.Mul(g.Rsqrt(g.AddV2(variance, 1e-3)), weights(g, *scale))), weights(g, 4))


def contrib_norm(g, x, axes=(1, 2), variance_axes=None):
    m = mean(g, x, axes)
    variance = mean(g, g.SquaredDifference(x, m), variance_axes or axes)
    factor = g.Mul(g.Rsqrt(g.AddV2(variance, 1e-12)), weights(g, 4))
    return g.AddV2(g.Mul(x, factor), g.Sub(weights(g, 4), g.Mul(m, factor)))


def keras2_norm(g, x, rows=(1, -1, 4, 1)):
    image = g.Reshape(x, g.constant(rows))
    count, none = g.ExpandDims(g.FloorDiv(g.Size(x), rows[2]), g.constant(0)), g.constant([], F32)
    ones, zeros = (g.Fill(count, g.constant(number, F32)) for number in (1, 0))
    y = g.FusedBatchNormV3(image, ones, zeros, none, none, data_format="NCHW", epsilon=0.1)
    return g.AddV2(g.Mul(g.Reshape(y, g.Shape(x)), weights(g, 4)), weights(g, 4))


def bare_norm(g, x):
    d = g.Sub(x, mean(g, x))
    return g.RealDiv(d, g.Sqrt(g.AddV2(mean(g, g.Pow(d, 2)), 1e-5)))


def bert_gelu(g, x, cubic=0.044715):
    inner = g.Mul(g.AddV2(x, g.Mul(g.Pow(x, 3), cubic)), 0.7978845608)
    return g.Mul(x, g.Mul(g.AddV2(g.Tanh(inner), 1), 0.5))


def shared_erf(g, x):
    erf = g.Erf(g.RealDiv(x, 2**0.5))
    return g.Maximum(g.Mul(g.Mul(x, 0.5), g.AddV2(erf, 1)), erf)


FUSED = [
    ("_LayerNorm", keras3_norm),
    ("_LayerNorm", contrib_norm),
    ("_LayerNorm", keras2_norm),
    ("_LayerNorm", bare_norm),
    ("_RmsNorm", lambda g, x: g.Mul(weights(g, 4), g.Mul(x, g.Rsqrt(g.AddV2(mean(g, g.Square(x)), 1e-6))))),
    ("_Gelu", bert_gelu),
    ("_Gelu", lambda g, x: g.Mul(g.Mul(x, 0.5), g.Erfc(g.Mul(g.Neg(x), 0.5**0.5)))),
    ("_Gelu", lambda g, x: g.Mul(x, g.AddV2(g.Mul(g.Erf(g.RealDiv(x, 2**0.5)), 0.5), 0.5))),
    ("_HardSigmoid", lambda g, x: g.RealDiv(g.Relu6(g.AddV2(x, 3)), 6)),
    ("_HardSigmoid", lambda g, x: g.Maximum(g.Minimum(g.AddV2(g.Mul(x, 0.2), 0.5), 1), 0)),
    ("_HardSwish", lambda g, x: g.RealDiv(g.Mul(x, g.Relu6(g.AddV2(x, 3))), 6)),
    ("_Mish", lambda g, x: g.Mul(g.Tanh(g.Softplus(x)), x)),
    ("_PRelu", lambda g, x: g.AddV2(g.Relu(x), g.Mul(g.Neg(weights(g, 3, 1)), g.Relu(g.Neg(x))))),
]
LEFT = {
    "inner axis": lambda g, x: contrib_norm(g, x, (1,)),
    "two sets of axes": lambda g, x: contrib_norm(g, x, (1, 2), (2,)),
    "scale along another axis": lambda g, x: keras3_norm(g, x, (3, 1)),
    "groups": lambda g, x: keras2_norm(g, x, (1, -1, 2, 1)),
    "other constant": lambda g, x: bert_gelu(g, x, 0.0447),
    "inner value used": shared_erf,
    "other factor": lambda g, x: g.Mul(g.Tanh(g.Softplus(x)), g.Exp(x)),
    "plain clip": lambda g, x: g.ClipByValue(x, 0, 1),
    "slope that broadcasts x": lambda g, x: g.AddV2(
        g.Relu(x), g.Mul(weights(g, 5, 1, 1, 1), g.Minimum(x, 0))
    ),
}


def graph_and_answer(formula):
    body, g = graph_builder(module := tfg.new_module())
    x = body.add("Placeholder", (), {"dtype": F32, "shape": (None, 3, 4)}, name="x").outputs[0]
    body.add("Identity", [formula(g, x)], name="y")
    tfg.choose_interface(module, fetches=["y"])
    return module, tfg.Interpreter(module).run({"x": X})["y"]


def ops_after_fusing(formula, passes="tfg-fuse-composites"):
    module, expected = graph_and_answer(formula)
    tfg.run_passes(module, f"tfg-to-checked-form,{passes}")
    assert_checked_form(module)
    assert all(node.results[0].uses for node in nested_nodes(module))
    np.testing.assert_allclose(Export(module).run({"x": X})["y"], expected, rtol=1e-5, atol=1e-5)
    return [node.op_type for node in nested_nodes(module) if node.op_type != "Const"]


@pytest.mark.parametrize(("op", "formula"), FUSED)
def test_a_formula_is_fused(op, formula):
    assert ops_after_fusing(formula) == [op]


@pytest.mark.parametrize(("op", "formula"), FUSED)
def test_onnx_has_it_whole_from_some_opset_on(op, formula):
    module, expected = graph_and_answer(formula)
    whole = {"_LayerNorm": "LayerNormalization", "_RmsNorm": "RMSNormalization"}.get(op, op[1:])
    oldest, newest = Onnx(module, opset=14), Onnx(module, opset=23)
    assert newest.ops == [whole]
    assert (oldest.ops == [whole]) == (op in ("_HardSigmoid", "_HardSwish", "_PRelu"))
    for model in oldest, newest:
        np.testing.assert_allclose(model.run({"x": X})["y"], expected, rtol=1e-5, atol=1e-5)


@pytest.mark.parametrize("name", LEFT)
def test_a_lookalike_stays(name):
    assert not [op for op in ops_after_fusing(LEFT[name]) if op.startswith("_")]


def test_what_follows_a_norm_stays_outside():
    ops = ops_after_fusing(lambda g, x: g.AddV2(g.AddV2(keras3_norm(g, x), weights(g, 3, 4)), x))
    assert ops[0] == "_LayerNorm" and set(ops[1:]) == {"AddV2"}


def test_the_ops_can_be_chosen():
    def swish(g, x):
        return g.Mul(x, g.RealDiv(g.Relu6(g.AddV2(x, 3)), 6))

    assert ops_after_fusing(swish, "tfg-fuse-composites{ops=_HardSigmoid}") == ["_HardSigmoid", "Mul"]
    with pytest.raises(tfg.TfgError, match="'Gelu' is not a composite op; did you mean '_Gelu'"):
        ops_after_fusing(swish, "tfg-fuse-composites{ops=Gelu}")


def test_a_fused_norm_has_a_checked_form_after_it_is_decomposed():
    assert "Rsqrt" in ops_after_fusing(contrib_norm, "tfg-fuse-composites,tfg-decompose,tfg-to-checked-form")
