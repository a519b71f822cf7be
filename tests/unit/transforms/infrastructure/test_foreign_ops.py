"""Passes work around the ops of other dialects, and lose none."""

from dataclasses import dataclass

import pytest
from support.mixed_modules import MIXED

import tfg_dialect as tfg
from tfg_dialect.ir.foreign import foreign_ops
from tfg_dialect.transforms.infrastructure.registry import PASSES

NEED_OPTIONS = {"tfg-bind", "tfg-extract-function"}
REPLACE_THE_GRAPH = {"tfg-lower-to-stablehlo", "tfg-to-checked-form"}
STOCK = ["cse", "dce", "canonicalize", "reconcile-unrealized-casts"]


def kinds(module):
    return {op.name for op in foreign_ops(module)} - {"builtin.unrealized_conversion_cast"}


def assert_sound(module):
    text = tfg.to_text(module)
    assert "_foreign_op" not in text
    assert tfg.to_text(tfg.parse(text)) == text


@pytest.mark.parametrize("name", MIXED)
def test_every_pass_keeps_them(name):
    original = tfg.parse(MIXED[name])
    for passes in sorted(PASSES.keys() - NEED_OPTIONS - REPLACE_THE_GRAPH):
        tfg.run_passes(module := original.clone(), passes)
        assert kinds(module) == kinds(original), passes
        assert tfg.functions_of(module).get("called") or "called" not in tfg.functions_of(original), passes
        assert_sound(module)


@pytest.mark.parametrize("name", MIXED)
@pytest.mark.parametrize(
    "passes",
    [
        "tfg-region-to-functional,tfg-instantiate,tfg-inline,tfg-shape-inference,tfg-optimize",
        "tfg-lift-graph-to-func,tfg-consolidate-attrs,tfg-lift-legacy-call,tfg-optimize,tfg-lower-func-to-graph",
        "tfg-name-compress,tfg-freeze,tfg-functional-to-region,tfg-cf-sink,tfg-hoist-loop-invariants",
    ],
    ids=["inlined", "lifted", "frozen"],
)
def test_pipelines_keep_them(name, passes):
    before = kinds(module := tfg.parse(MIXED[name]))
    tfg.run_passes(module, passes)
    assert kinds(module) == before
    assert_sound(module)


@pytest.mark.parametrize("name", MIXED)
def test_stock_passes_work(name):
    for passes in STOCK:
        tfg.run_passes(module := tfg.parse(MIXED[name]), passes)
        assert_sound(module)


@pytest.mark.parametrize("name", MIXED)
def test_a_pass_that_changes_nothing_leaves_the_very_ops(name):
    module = tfg.parse(MIXED[name])
    tfg.choose_interface(module, fetches=["x"])
    text, ops = tfg.to_text(module), [*module.walk()]
    tfg.run_passes(module, "tfg-clear-devices,tfg-trim-functions")
    assert (tfg.to_text(module), [*module.walk()]) == (text, ops)


def test_an_extracted_function_keeps_the_name_of_its_result():
    module = tfg.parse(MIXED["calls"])
    tfg.run_passes(module, "tfg-extract-function{name=f}")
    assert "arith.addf" in kinds(module)
    assert_sound(module)


@pytest.mark.parametrize("forms", [tfg.Form.PLAIN, tfg.Form.MIXED, tfg.Form.MIXED | tfg.Form.REGIONS])
def test_only_a_pass_that_declares_the_form_sees_them(forms):
    seen = set()

    @dataclass(frozen=True)
    class Look(tfg.TfgPass):
        name = "look"

        def understood_forms(self):
            return forms

        def run(self, module):
            seen.update(op.name for op in module.walk())
            return False

    tfg.run_passes(module := tfg.parse(MIXED["regions"]), [Look()])
    assert ("arith.mulf" in seen) == (tfg.Form.MIXED in forms)
    assert ("tfg.IfRegion" in seen) == (tfg.Form.REGIONS in forms)
    assert kinds(module) == {"arith.addf", "arith.mulf"} and not tfg.functions_of(module)
    assert_sound(module)
