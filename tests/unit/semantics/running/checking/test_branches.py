"""The check steers inputs into branches, and reports the rewritten nodes that it could not reach."""

import numpy as np
import pytest
from support.commands import EXAMPLES
from support.flow_graphs import add_function
from support.planted import rewriting
from support.sketch import Sketch

import tfg_dialect as tfg
from tfg_dialect.rules import op, x, y
from tfg_dialect.semantics.running.checking.version import Version

I32, STRING = tfg.DType.INT32, tfg.DType.STRING
WRONG = rewriting(op.Relu6(x), lambda x: op.Neg(x))


def integer(g, name):
    return g.input(name, (), I32)


def beyond_a_threshold(g):
    return g.Greater(integer(g, "n"), g.body.constant(123_456))


def solved_equation(g):
    return g.Equal(
        g.AddV2(g.Mul(integer(g, "n"), g.body.constant(3)), g.body.constant(4)), g.body.constant(2335)
    )


def two_equations(g):
    return g.LogicalAnd(
        *(g.Equal(integer(g, name), g.body.constant(n)) for name, n in [("a", 31), ("b", -77)])
    )


def large_sum(g):
    return g.Less(g.Sum(g.input("v", (4,)), g.body.constant(0)), g.body.constant(-1e7))


def long_vector(g):
    return g.Equal(g.Size(g.input("v", (None,))), g.body.constant(57))


def a_word(g):
    return g.Equal(g.input("mode", (), STRING), g.body.constant(np.array(b"training", object)))


def never(g):
    return g.Less(g.Abs(g.input("v", ())), g.body.constant(-1.0))


def with_switch(predicate):
    g = Sketch()
    sides = g.Switch(g.input("x"), predicate(g)).outputs
    g.Identity(g.Merge([sides[0], g.Relu6(sides[1], name="rare")]), name="out")
    return g.module


def with_functions(predicate):
    g = Sketch()
    add_function(g.module, "rare", lambda f, a: f.add("Relu6", [a], name="rare"))
    add_function(g.module, "usual", lambda f, a: f.add("Identity", [a]))
    branches = {"then_branch": tfg.FuncAttr.of("rare"), "else_branch": tfg.FuncAttr.of("usual")}
    g.StatelessIf(predicate(g), [g.input("x")], Tout=[tfg.DType.FLOAT32], name="out", **branches)
    return g.module


def with_regions(predicate):
    tfg.run_passes(module := with_functions(predicate), "tfg-functional-to-region,tfg-trim-functions")
    return module


FORMS = [with_switch, with_functions, with_regions]


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize(
    "predicate", [beyond_a_threshold, solved_equation, two_equations, large_sum, long_vector, a_word]
)
def test_a_rare_branch_is_reached(predicate, form):
    with pytest.raises(tfg.ResultChanged, match="changed 'out:0'"):
        tfg.check_passes(form(predicate), [WRONG])


def test_each_branch_of_a_case_is_reached():
    g = Sketch()
    add_function(g.module, "rare", lambda f, a: f.add("Relu6", [a]))
    add_function(g.module, "usual", lambda f, a: f.add("Identity", [a]))
    branches = [tfg.FuncAttr.of(name) for name in ("usual", "usual", "rare", "usual")]
    index = g.Sub(integer(g, "n"), g.body.constant(5000))
    g.Case(index, [g.input("x")], Tout=[tfg.DType.FLOAT32], branches=branches)
    with pytest.raises(tfg.ResultChanged, match="inputs steered to a branch"):
        tfg.check_passes(g.module, [WRONG])


@pytest.mark.parametrize("form", FORMS)
def test_a_rewritten_node_that_never_ran_is_reported(form):
    report = tfg.check_passes(form(never), [WRONG])
    assert report.checked == ["out:0"]
    assert report.unchecked["a branch that planted rewrote"].startswith("no input reached node 'rare' (Neg)")
    with pytest.raises(tfg.TfgError, match="strict check is incomplete"):
        tfg.check_passes(form(never), [WRONG], strict=True)


@pytest.mark.parametrize("form", FORMS)
def test_a_node_that_a_pass_removed_from_such_a_branch_is_reported(form):
    report = tfg.check_passes(form(never), [rewriting(op.Relu6(x), lambda x: x)])
    assert "node 'rare' (Relu6)" in report.unchecked["a branch that planted rewrote"]


@pytest.mark.parametrize("form", FORMS)
def test_a_branch_that_no_pass_touched_is_not(form):
    report = tfg.check_passes(form(never), [rewriting(op.Abs(x), lambda x: op.Sqrt(op.Square(x)))])
    assert (report.unchecked, report.rewritten_nodes_run) == ({}, 2)


def known_rank(g):
    return g.Equal(g.Rank(g.input("v", (None,))), g.body.constant(2))


@pytest.mark.parametrize("form", FORMS)
def test_nor_is_one_that_no_input_can_influence(form):
    assert tfg.check_passes(form(known_rank), [WRONG], strict=True).checked == ["out:0"]


def test_strict_finds_the_tie_of_a_computed_threshold():
    g = Sketch()
    g.GreaterEqual(g.Mul(g.input("x"), g.body.constant(4.0)), g.body.constant(29.0))
    with pytest.raises(tfg.ResultChanged, match="threshold"):
        tfg.check_passes(
            g.module, [rewriting(op.GreaterEqual(x, y), lambda x, y: op.Greater(x, y))], strict=True
        )


def test_an_input_that_makes_a_loop_endless_is_not_repeated(monkeypatch):
    module, steps = tfg.load(EXAMPLES / "loop.mlir"), []
    run = Version.run
    monkeypatch.setattr(Version, "run", lambda *a, **k: steps.append(found := run(*a, **k)) or found)
    tfg.check_passes(module, "tfg-functional-to-region,tfg-region-to-functional", strict=True)
    assert any(result.was_stopped for result in steps)
    assert max(result.steps for result in steps) < 30_000
