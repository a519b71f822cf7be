"""The table of facts, and the facts that plugins add."""

import runpy

import pytest
from support.sketch import Sketch

import tfg_dialect as tfg
from tfg_dialect import DType, traits
from tfg_dialect.ir import op_facts
from tfg_dialect.ir import traits as t
from tfg_dialect.ir.op_traits import op_has_trait, ops_with_trait
from tfg_dialect.ir.own_ops import OWN_OPS
from tfg_dialect.ir.signatures import tensorflow_op_names, tensorflow_signature

BUILT_IN = runpy.run_path(op_facts.__file__)["OP_FACTS"]  # Without what other tests have declared.


def signatures(trait):
    return [tensorflow_signature(name) for name in ops_with_trait(trait) if name in BUILT_IN]


def test_each_row_is_of_an_op_of_tensorflow():
    assert BUILT_IN.keys() <= {*tensorflow_op_names(), *OWN_OPS}
    assert OWN_OPS.keys().isdisjoint(tensorflow_op_names())


def test_facts_agree_with_signatures():
    for signature in signatures(t.Forwards) + signatures(t.Idempotent) + signatures(t.Involution):
        assert [arg[1:5] for arg in signature.inputs] == [arg[1:5] for arg in signature.outputs], (
            signature.name
        )
    for signature in signatures(t.ReadsVariable) + signatures(t.WritesVariable):
        assert any(arg.is_ref or arg.dtype == DType.RESOURCE for arg in signature.inputs), signature.name
    for signature in signatures(t.ReadsVariable):
        assert op_has_trait(signature.name, t.Freezable), signature.name


def test_facts_are_xdsl_traits():
    identity = tfg.node_class("Identity")
    assert (
        identity.has_trait(t.SharesBuffer)
        and identity.has_trait(t.Identity())
        and t.Identity() in identity.traits
    )
    assert not identity.has_trait(t.IdentityN)
    assert tfg.node_class("OnesLike").get_trait(t.FillsLike).value == 1
    assert [tfg.node_class(name).has_trait(traits.Commutative) for name in ("Mul", "Sub")] == [True, False]


def exps_after_cse(link):
    """Two equal nodes, each of which goes through `link` into a write of its own."""
    g = Sketch()
    x, rows = g.input("x"), g.body.constant([0])
    for _ in range(2):
        g.InplaceAdd(link(g, g.Exp(x)), rows, g.body.constant([[1.0] * 3]))
    tfg.run_passes(g.module, "tfg-cse")
    return sum(node.op_type == "Exp" for node in g.body.nodes)


@pytest.mark.parametrize(
    ("op_type", "attrs"),
    [
        ("Identity", {}),
        ("StopGradient", {}),
        ("PreventGradient", {}),
        ("EnsureShape", {"shape": (3, 3)}),
        ("CheckNumerics", {"message": ""}),
        ("GuaranteeConst", {}),
    ],
)
def test_a_buffer_that_is_written_stays_apart_through_any_op_that_shares_it(op_type, attrs):
    assert exps_after_cse(lambda g, value: getattr(g, op_type)(value, **attrs)) == 2


def test_a_buffer_that_is_only_read_is_merged():
    assert exps_after_cse(lambda g, value: g.Neg(value)) == 1


def custom_op(name, attr=""):
    arguments = 'input_arg { name: "x" type: DT_FLOAT } output_arg { name: "y" type: DT_FLOAT }'
    tfg.register_op(f'name: "{name}" {arguments} {attr}')


def test_a_plugin_declares_that_its_op_shares_a_buffer():
    custom_op("FactsView")
    assert exps_after_cse(lambda g, value: g.FactsView(value)) == 1
    traits.add_traits("FactsView", traits.SharesBuffer)
    assert exps_after_cse(lambda g, value: g.FactsView(value)) == 2


def test_a_plugin_declares_an_effect_that_its_signature_hides():
    custom_op("FactsLog")

    def count_after_optimizing():
        g = Sketch()
        x = g.input("x")
        g.AddV2(g.FactsLog(x), g.FactsLog(x))
        tfg.run_passes(g.module, "tfg-optimize")
        return sum(node.op_type == "FactsLog" for node in g.body.nodes)

    assert count_after_optimizing() == 1
    traits.add_traits("FactsLog", traits.HasEffects())
    assert count_after_optimizing() == 2


def test_built_in_rules_follow_the_facts_of_a_plugin():
    tfg.run_passes(tfg.new_module(), "tfg-simplify-arithmetic")  # The rules exist before the op does.
    custom_op("FactsFlip", 'attr { name: "axis" type: "int" }')
    traits.add_traits("FactsFlip", traits.Involution)
    g = Sketch()
    x = g.input("x")
    g.FactsFlip(g.FactsFlip(x, axis=0), axis=0, name="same")
    g.FactsFlip(g.FactsFlip(x, axis=0, name="first"), axis=1, name="other")
    tfg.run_passes(g.module, "tfg-simplify-arithmetic")
    assert (g.lines()["same"], g.lines()["other"]) == ("Identity x", "FactsFlip first")


def test_what_is_no_trait_is_refused():
    with pytest.raises(TypeError, match="'elementwise' is not a trait"):
        traits.add_traits("FactsNone", "elementwise")
