import logging

import numpy as np
import pytest
from support.programs import F32, define
from support.random_programs import REGIONS, random_program
from support.sketch import Sketch, apply

import tfg_dialect as tfg
from tfg_dialect.rules import (
    ConcatV2,
    MatMul,
    RulePass,
    Split,
    SplitV,
    Unpack,
    const,
    like,
    many,
    op,
    rule,
    var,
    x,
    y,
    z,
)
from tfg_dialect.transforms.rules import merging
from tfg_dialect.transforms.rules.roots import MAX_CANDIDATES


@rule((x @ y, x @ z))
def merge_two(match, x, y, z):
    if match.shape(y) == match.shape(z):
        return Split(1, x @ ConcatV2([y, z], 1), num_split=2)
    return None


@rule(many(MatMul(x, const("w")), same=x, at_least=2))
def merge_all(x, w):
    return SplitV(x @ np.concatenate(w, axis=1), [item.shape[1] for item in w], 1, num_split=len(w))


def count(lines, op_type):
    return sum(line.split()[0] == op_type for line in lines.values())


def weights(g, columns=3):
    return g.body.constant(np.random.default_rng(len(g.body.nodes)).random((3, columns), np.float32))


def test_two_products_become_one_and_keep_their_names(g):
    a = g.input("a")
    g.MatMul(a, g.input("b"), name="first")
    g.MatMul(a, g.input("c"), name="second")
    lines = apply(g, merge_two)
    assert (count(lines, "MatMul"), count(lines, "Split")) == (1, 1)
    assert lines["first"].startswith("Identity") and lines["second"].startswith("Identity")


def test_one_node_is_not_two_roots(g):
    g.MatMul(g.input("a"), g.input("b"), name="out")
    assert apply(g, merge_two)["out"] == "MatMul a b"


def test_all_siblings_merge_but_one_that_differs(g):
    a = g.input("a")
    for columns in (1, 2, 3, 4):
        g.Relu(g.MatMul(a, weights(g, columns)))
    g.MatMul(a, weights(g), name="flipped", transpose_a=True)
    g.MatMul(a, weights(g), name="apart", device="/cpu:1")
    lines = apply(g, merge_all)
    assert (count(lines, "MatMul"), count(lines, "SplitV")) == (3, 1)
    assert lines["flipped"].startswith("MatMul") and lines["apart"].startswith("MatMul")


def test_more_siblings_than_are_looked_at_once(g):
    a = g.input("a")
    g.AddN([g.MatMul(a, weights(g, 1)) for _ in range(MAX_CANDIDATES + 9)])
    assert count(apply(g, merge_all), "MatMul") == 1


def why_not(g, caplog, **interface):
    before = g.lines()
    with caplog.at_level(logging.DEBUG, "tfg_dialect.rules"):
        assert apply(g, merge_two, **interface) == before
    return caplog.text


@pytest.mark.parametrize("edge", ["direct", "data", "control"])
def test_no_cycle_is_made(g, caplog, edge):
    a = g.input("a")
    first = g.MatMul(a, g.input("b"))
    if edge == "control":
        g.MatMul(a, g.input("c"), after=[g.NoOp(after=[first])])
    else:
        g.MatMul(a, first if edge == "direct" else g.Tanh(g.Neg(first)))
    assert "would make a cycle" in why_not(g, caplog)


def test_a_root_does_not_come_to_wait_for_a_dead_value(g, caplog):
    a, switch = g.input("a"), g.Switch(g.input("b"), g.input("p", (), tfg.DType.BOOL))
    g.Merge([g.MatMul(a, switch.outputs[0]), g.MatMul(a, switch.outputs[1])])
    assert "may be dead" in why_not(g, caplog)


def test_roots_in_one_branch_merge(g):
    switch = g.Switch(g.input("a"), g.input("p", (), tfg.DType.BOOL))
    taken = g.Identity(switch.outputs[1])
    products = [g.MatMul(taken, g.Identity(g.input(name), after=[taken])) for name in "bc"]
    g.Merge([g.Sub(*products), switch.outputs[0]])
    assert count(apply(g, merge_two), "MatMul") == 1


def test_a_root_does_not_come_to_wait_for_a_side_effect(g, caplog):
    a = g.input("a")
    check = g.Assert(g.body.constant(True), [a])
    g.Sub(g.MatMul(a, g.input("b")), g.MatMul(a, g.Identity(g.input("c"), after=[check])))
    assert "has a side effect" in why_not(g, caplog)


def test_a_fetch_does_not_come_to_need_another_input(g, caplog):
    a = g.input("a")
    g.MatMul(a, g.input("b"), name="wanted")
    g.MatMul(a, g.input("c"))
    assert "needed by different entry points" in why_not(g, caplog, feeds=["a", "b"], fetches=["wanted"])


def test_control_edges_stay(g):
    a, ready = g.input("a"), g.NoOp(name="ready")
    g.NoOp(name="last", after=[g.MatMul(a, g.input("b"), name="first", after=[ready])])
    g.MatMul(a, g.input("c"), name="second")
    lines = apply(g, merge_two)
    assert count(lines, "MatMul") == 1 and "^ready" in lines["first"] and lines["last"] == "NoOp ^first"


def test_a_root_may_be_computed_from_another(g):
    gate = op.Sigmoid(x)

    @rule((gate, x * gate))
    def through_tanh(x):
        half = op.Tanh(x * 0.5) * 0.5
        return half + 0.5, x * half + x * 0.5

    sigmoid = g.Sigmoid(a := g.input("a"), name="gate")
    g.Mul(a, sigmoid, name="swish")
    lines = apply(g, through_tanh, fetches=["gate", "swish"])
    assert (count(lines, "Tanh"), count(lines, "Sigmoid")) == (1, 0)


def test_a_root_that_is_returned_stays(g):
    g.Neg(a := g.input("a"), name="kept")
    g.Relu(g.Neg(a, name="other"), name="out")
    merged = rule((op.Neg(x).named("first"), op.Neg(x)))(lambda first: (first, first))
    assert count(apply(g, merged, fetches=["kept", "out"]), "Neg") == 1


@pytest.mark.parametrize("fetches", [["out"], ["parts:0", "parts:1"]])
def test_several_outputs_of_one_node(g, fetches):
    parts = Unpack(op.Pack(x, y), num=2)
    node = g.Unpack(g.Pack([g.input("a"), g.input("b")]), num=2, name="parts")
    g.Sub(*node.outputs, name="out")
    lines = apply(g, rule((parts.result(0), parts.result(1)))(lambda x, y: (x, y)), fetches=fetches)
    assert lines["out"] == "Sub a b" if fetches == ["out"] else lines["parts"] == "IdentityN a b"


def test_a_new_node_with_the_same_outputs_takes_the_name(g):
    halves = Split(var("axis"), x, num_split=2)
    g.Split(g.body.constant(np.int32(0)), g.input("a", (4,)), num_split=2, name="halves")
    sized = rule((halves.result(0), halves.result(1)))(lambda x, axis: SplitV(x, [2, 2], axis, num_split=2))
    assert apply(g, sized, fetches=["halves:0", "halves:1"])["halves"].startswith("SplitV")


def test_a_shared_term_is_built_once(g):
    @rule(op.Sum(x, 0))
    def add_halves(x):
        halves = Split(0, x, num_split=2)
        return op.Squeeze(halves.result("output", 0) + halves.result("output", 1), squeeze_dims=[0])

    g.Sum(g.input("a", (2, 3)), g.body.constant(np.int32(0)))
    assert count(apply(g, add_halves), "Split") == 1


@pytest.mark.parametrize(
    ("pattern", "message"),
    [
        ((op.Neg(x), op.Neg(y)), "must share a variable or a term"),
        (many(op.Neg(x)), "say which value the nodes"),
        ((op.Neg(x), x), "start with an op"),
        (op.Identity(x).optional(), "cannot be optional"),
    ],
)
def test_roots_that_cannot_be_found_are_refused(pattern, message):
    with pytest.raises(TypeError, match=message):
        rule(pattern)(lambda x: x)


@pytest.mark.parametrize(
    ("function", "message"),
    [
        (lambda x: x, "returned one value, but the pattern has 2 roots"),
        (lambda x: (x, None), "returned None for a root"),
        (lambda x: op.Neg(x), "Neg has no output 1"),
    ],
)
def test_a_wrong_number_of_replacements_is_reported(g, function, message):
    g.Neg(a := g.input("a")), g.Abs(a)
    with pytest.raises(tfg.TfgError, match=message):
        apply(g, rule((op.Neg(x), op.Abs(x)))(function))


@pytest.mark.parametrize("passes", ["", REGIONS])
def test_tying_roots_together_keeps_what_random_programs_compute(passes):
    """An IdentityN makes each root wait for the other, through effects, branches and loops."""
    unary, binary = op.Neg | op.Relu | op.Tanh, op.AddV2 | op.Sub | op.Mul
    first, second = (unary(x), binary(x, y)), (unary(x), binary(x, z))

    @rule(*((a.named("a"), b.named("b")) for a in first for b in second))
    def tie(a, b):
        if any(
            user.op_type == "IdentityN"
            for node in (a, b)
            for user in tfg.users(node.outputs[0])
            if isinstance(user, tfg.NodeOp)
        ):
            return None
        return op.IdentityN([like(node)(*node.inputs) for node in (a, b)])

    count = 0
    for seed in range(60):
        module, feeds, fetches = random_program(seed)
        expected = tfg.Interpreter(module).run(feeds, fetches)
        tfg.run_passes(module, [passes, type("Tie", (RulePass,), {"name": "tie", "rules": (tie,)})()])
        count += tfg.to_text(module).count("IdentityN")
        found = tfg.Interpreter(module).run(feeds, fetches)
        assert all(np.array_equal(expected[name], found[name], equal_nan=True) for name in fetches), seed
    assert count > 20


def test_a_root_does_not_come_to_wait_for_itself(g):
    @rule((op.Neg(x), op.SelectV2(True, x, y)))
    def dropping(x):
        return x * -1, op.Snapshot(x)

    noise = g.RandomUniform(g.body.constant([3]), dtype=tfg.DType.FLOAT32)
    g.SelectV2(g.body.constant(True), noise, g.Neg(noise, name="negated"), name="chosen")
    before = g.lines()
    assert apply(g, dropping, fetches=["negated", "chosen"]) == before


@pytest.mark.parametrize(
    ("results", "products"),
    [
        (lambda g, a, b, c: [g.MatMul(a, b), g.MatMul(a, c)], 2),
        (lambda g, a, b, c: [g.Sub(g.MatMul(a, b), g.MatMul(a, c))], 1),
        (lambda g, a, b, c: [g.MatMul(a, g.constant(np.eye(3) * n, F32)) for n in (2, 3)], 1),
    ],
)
def test_a_result_of_a_function_does_not_come_to_need_another_argument(results, products):
    module = tfg.new_module()
    function = define(module, "f", [F32] * 3, results)
    tfg.apply_patterns(tfg.Body(function), [merge_two])
    assert sum(node.op_type == "MatMul" for node in function.nodes) == products


def test_a_root_outside_the_region_is_left_alone():
    module = tfg.parse("""tfg.graph #tf_type.version<producer = 1, min_consumer = 0> {
      %p, %c0 = Placeholder name("p") {dtype = i1} : () -> (tensor<*xi1>)
      %outer, %c1 = LogicalNot(%p) name("outer") : (tensor<*xi1>) -> (tensor<*xi1>)
      %out, %c2 = IfRegion %p then {
        %inner, %c3 = LogicalNot(%outer) name("inner") : (tensor<*xi1>) -> (tensor<*xi1>)
        yield(%p) : tensor<*xi1>
      } else { yield(%outer) : tensor<*xi1> } {_mlir_name = "out"} : (tensor<*xi1>) -> (tensor<*xi1>)
    }""")
    before, negated = tfg.to_text(module), op.LogicalNot(x)
    both = rule((op.LogicalNot(negated), negated))(lambda x: (x, op.Equal(x, False)))
    tfg.apply_patterns(tfg.Body(tfg.graph_of(module)), [both])
    assert tfg.to_text(module) == before


def test_two_towers_are_not_searched_anew_at_each_layer(monkeypatch):
    @rule((x @ z, y @ z))
    def stacked(x, y, z):
        return Split(0, ConcatV2([x, y], 0) @ z, num_split=2)

    visits, incoming = [], merging.incoming
    monkeypatch.setattr(merging, "incoming", lambda node: visits.append(node) or incoming(node))
    g, layers = Sketch(), 100
    towers = g.input("a"), g.input("b")
    for shared in [weights(g) for _ in range(layers)]:
        towers = [g.Tanh(g.MatMul(tower, shared)) for tower in towers]
    g.Sub(*towers)
    tfg.apply_patterns(g.body, [stacked])
    assert count(g.lines(), "MatMul") == layers and len(visits) < 20 * layers


def test_an_unrolled_loop_is_not_searched_for_each_pair_of_steps(monkeypatch):
    visits, incoming = [], merging.incoming
    monkeypatch.setattr(merging, "incoming", lambda node: visits.append(node) or incoming(node))
    g, steps = Sketch(), 100
    state, shared = g.input("a"), g.input("shared")
    for _ in range(steps):
        state = g.Tanh(g.MatMul(state, shared))
    stacked = rule(many(x @ y, same=y, at_least=2))(
        lambda x, y: Split(0, ConcatV2(x, 0) @ y, num_split=len(x))
    )
    tfg.apply_patterns(g.body, [stacked])
    assert count(g.lines(), "MatMul") == steps and len(visits) < 1500 * steps
