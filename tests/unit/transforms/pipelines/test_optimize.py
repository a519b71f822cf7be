"""tfg-optimize as a whole."""

import logging

import numpy as np
import pytest
from support.sketch import Sketch

import tfg_dialect as tfg
from tfg_dialect.forms.outlining import Outliner

F32 = "tensor<*xf32>"
SQUARE = "Mul(%x, %x) {T = f32}"


def test_all_rounds_of_optimizing_share_the_limit_on_growth():
    module = tfg.new_module()
    body = tfg.Body(tfg.graph_of(module))
    for start in range(40):
        body.add("Range", [body.constant(n) for n in (start, start + 16_000, 1)], name=f"r{start}")
    tfg.run_passes(module, "tfg-optimize")
    assert 7 * 64_000 < len(tfg.to_bytes(module)) < 9 * 65_536


def optimized_conditional(then_branch, used):
    """The ops that stay of an IfRegion with two results and no library. `used` are the results that count."""
    operands, types = ", ".join(used), ", ".join([F32] * len(used))
    module = tfg.parse(f"""
        tfg.graph #tf_type.version<producer = 101, min_consumer = 0> {{
          %x, %c0 = Placeholder name("x") {{dtype = f32}} : () -> ({F32})
          %p, %c1 = Placeholder name("p") {{dtype = i1}} : () -> (tensor<*xi1>)
          %if:2, %c2 = IfRegion %p then {{
            %a, %c3 = {then_branch} : ({F32}, {F32}) -> ({F32})
            %b, %c4 = Tanh(%x) name("b") {{T = f32}} : ({F32}) -> ({F32})
            yield(%a, %b) : {F32}, {F32}
          }} else {{
            yield(%x, %x) : {F32}, {F32}
          }} {{_mlir_name = "if"}} : (tensor<*xi1>) -> ({F32}, {F32})
          %out, %c5 = AddN({operands}) name("out") {{N = {len(used)}, T = f32}} : ({types}) -> ({F32})
          %abs, %c6 = Abs(%out) name("abs") {{T = f32}} : ({F32}) -> ({F32})
        }}""")
    tfg.choose_interface(module, fetches=["abs"])
    tfg.run_passes(module, "tfg-optimize")
    return {op.op_type for op in module.walk() if isinstance(op, tfg.NodeOp)}


def test_regions_are_not_outlined_when_the_function_passes_have_nothing_to_do(monkeypatch):
    monkeypatch.setattr(Outliner, "outline", lambda *_: pytest.fail("a region was outlined"))
    assert {"IfRegion", "Mul", "Tanh"} <= optimized_conditional(SQUARE, used=["%if#0", "%if#1"])


def test_an_unused_result_of_a_region_goes():
    remaining = optimized_conditional(SQUARE, used=["%if#0"])
    assert "Mul" in remaining and "Tanh" not in remaining


def test_a_gradient_of_a_missing_function_in_a_region_stays():
    gradient = "SymbolicGradient(%x, %x) {Tin = [f32, f32], Tout = [f32], f = #tf_type.func<@missing, {}>}"
    remaining = optimized_conditional(gradient, used=["%if#0", "%if#1"])
    assert "SymbolicGradient" in remaining


def scaled_product():
    g = Sketch()
    product = g.MatMul(g.Neg(g.Neg(g.input("x"))), g.body.constant(np.eye(3, dtype="float32")))
    g.Relu(g.Mul(g.Identity(product), g.body.constant(3.0)), name="out")
    return g


@pytest.mark.parametrize(
    ("options", "kept"),
    [
        ("", set()),
        ("level=exact", {"Mul"}),
        ("skip=involution", {"Neg"}),
        ("skip=tfg-simplify-arithmetic,fold_step", {"Neg", "Mul"}),
        ("skip=tfg-remove-identities", {"Identity", "Mul"}),
    ],
)
def test_a_step_or_a_rule_is_left_out(options, kept):
    g = scaled_product()
    tfg.run_passes(g.module, f"tfg-optimize{{{options}}}")
    assert {node.op_type for node in g.body.nodes} == {"Placeholder", "Const", "MatMul", "Relu", *kept}


def test_skipping_ends_with_the_pipeline():
    g = scaled_product()
    tfg.run_passes(g.module, "tfg-optimize{skip=involution},tfg-simplify-arithmetic")
    assert "Neg" not in {node.op_type for node in g.body.nodes}


def test_a_step_of_a_step_can_be_skipped():
    module = tfg.parse(f"""
        tfg.graph #tf_type.version<producer = 101, min_consumer = 0> {{
          %x, %c0 = Placeholder name("x") {{dtype = f32}} : () -> ({F32})
          %out, %c1 = square(%x) name("out") : ({F32}) -> ({F32})
        }}
        tfg.func @square(%x: {F32} {{tfg.name = "x"}}) -> ({F32} {{tfg.name = "y"}}) {{
          %y, %c = {SQUARE} : ({F32}, {F32}) -> ({F32})
          return(%y) : {F32}
        }}""")
    tfg.run_passes(module, "tfg-optimize{skip=tfg-inline}")
    assert tfg.functions_of(module)
    tfg.run_passes(module, "tfg-optimize")
    assert not tfg.functions_of(module)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("skip=fold_batchnorm", "no step or rule 'fold_batchnorm' to skip.*fold_batch_norm"),
        ("skip=qqq", "they are tfg-prune, "),
        ("level=3", "exact, standard or deployment"),
        ("level=exact fast-math", "rules out"),
    ],
)
def test_a_wrong_option_is_explained(options, message):
    with pytest.raises(tfg.TfgError, match=message):
        tfg.run_passes(tfg.new_module(), f"tfg-optimize{{{options}}}")


def test_dropout_whose_rate_is_an_input_names_it(caplog):
    g = Sketch()
    x, rate = g.input("x"), g.input("rate", ())
    keep = g.GreaterEqual(g.RandomUniform(g.Shape(x), dtype=tfg.DType.FLOAT32), rate)
    g.SelectV2(keep, x, g.body.constant(0.0), name="out")
    with caplog.at_level(logging.INFO, "tfg_dialect"):
        tfg.run_passes(g.module, "tfg-optimize")
    assert "its rate depends on 'rate'; see tfg-bind" in caplog.text
    tfg.run_passes(g.module, "tfg-bind{rate=0},tfg-optimize")
    assert g.lines() == {"x": "Placeholder", "out": "Identity x"}
