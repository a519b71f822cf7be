"""The dataflow framework, seen through analyses that tell where each tensor comes from and where it goes."""

import math

import numpy as np
import pytest
from support import flow_graphs, large_graphs
from support.commands import ROOT
from support.observing import observed_run
from support.programs import F32, define, graph_builder, partitioned_call
from support.random_programs import REGIONS, random_program
from support.sketch import Sketch

import tfg_dialect as tfg
from tfg_dialect import DType
from tfg_dialect.analysis import BackwardAnalysis, ForwardAnalysis, nested_nodes
from tfg_dialect.semantics.analysis.manager import caching_analyses

ANY, OUTSIDE = frozenset({"?"}), frozenset({"outside"})


class Names:
    top, bottom = ANY, frozenset()

    def join(self, a, b):
        return a | b

    def boundary(self, value):
        return OUTSIDE

    def widen(self, old, new):
        return new

    def transfer(self, node, *facts):
        return frozenset({node.node_name})


class Origins(Names, ForwardAnalysis):
    """The nodes that may have computed a value."""


class Consumers(Names, BackwardAnalysis):
    """The nodes that may compute with a value."""


def start():
    module = tfg.new_module()
    body, g = graph_builder(module)
    x = body.add("Placeholder", attrs={"dtype": F32}, name="x")
    return module, body, g, *(body.add("Neg", [x], name=name).outputs[0] for name in "ab")


def in_form(module, form):
    tfg.run_passes(module, REGIONS if form == "regions" else "")
    assert any(node.regions for node in nested_nodes(module)) == (form == "regions")
    return tfg.Body(tfg.graph_of(module))


FORMS = pytest.mark.parametrize("form", ["functions", "regions"])


@FORMS
def test_a_branch_gives_what_either_side_gives(form):
    module, body, _, a, b = start()
    define(module, "first", [F32, F32], lambda g, a, b: [a, a])
    define(module, "second", [F32, F32], lambda g, a, b: [b, a])
    p = body.add("Placeholder", attrs={"dtype": DType.BOOL}, name="p")
    sides = {"then_branch": "first", "else_branch": "second", "Tout": [F32, F32]}
    body.add("If", [p, [a, b]], sides, name="if")
    tfg.choose_interface(module, fetches=["if:1"])
    body = in_form(module, form)
    origins, consumers = Origins(module), Consumers(module)
    assert [origins[value] for value in body.node("if").outputs] == [{"a", "b"}, {"a"}]
    assert [consumers[body.value(name)] for name in "abp"] == [OUTSIDE, set(), ANY]


@FORMS
@pytest.mark.parametrize("op", ["While", "For"])
def test_a_loop_passes_values_from_one_iteration_to_the_next(op, form):
    module, body, g, a, b = start()
    carried = [a, b, body.add("Neg", [a], name="c")]
    if op == "While":
        define(module, "test", [F32] * 3, lambda g, *_: g.constant(True, DType.BOOL))
        define(module, "step", [F32] * 3, lambda g, a, b, c: [b, c, c])
        body.add(op, [carried], {"cond": "test", "body": "step"}, name="loop")
    else:
        define(module, "step", [DType.INT32, *[F32] * 3], lambda g, i, a, b, c: [b, c, c])
        body.add(op, [*map(g.constant, (0, 5, 1)), carried], {"body": "step"}, name="loop")
    tfg.choose_interface(module, fetches=["loop:1"])
    body = in_form(module, form)
    origins, consumers = Origins(module), Consumers(module)
    assert [origins[value] for value in body.node("loop").outputs] == [{"a", "b", "c"}, {"b", "c"}, {"c"}]
    assert [consumers[body.value(name)] for name in "abc"] == [{"c"}, OUTSIDE, OUTSIDE]


def test_a_tf1_loop_and_a_capture():
    module, body, _, a, _ = start()
    result = flow_graphs.loop(body, a, 3, lambda value: body.add("Exp", [value], name="exp"))
    assert Origins(module)[result] == {"a", "exp"}
    assert Consumers(module)[a] == {"exp", "outside"}
    module = tfg.load(ROOT / "examples/loop.mlir")
    assert Consumers(module)[tfg.Body(tfg.graph_of(module)).value("x")] == {"square", "add", "outside"}


def test_a_fed_value_may_be_anything():
    module, _, g, a, b = start()
    copy, optional = g.Identity(a), g.PlaceholderWithDefault(b, shape=())
    tfg.choose_interface(module, feeds=["a"])
    origins = Origins(module)
    assert (origins[copy], origins[optional], origins[b]) == ({"a", "outside"}, {"b", "outside"}, {"b"})


def test_a_graph_may_have_arguments_and_results():
    g = Sketch()
    (argument,) = g.body.add("_Arg", attrs={"T": F32, "index": 0}).outputs
    g.body.add("_Retval", [argument], {"index": 0})
    assert Origins(g.module)[argument] == Consumers(g.module)[argument] == OUTSIDE


def test_a_buffer_that_is_overwritten_may_hold_anything():
    module, _, g, a, b = start()
    g.InplaceAdd(g.Identity(a), g.constant([0]), b)
    assert (Origins(module)[a], Origins(module)[b]) == ({"a", "?"}, {"b"})


@pytest.mark.parametrize("other_caller", [None, "interface", "op", "misfit"])
def test_a_function_with_other_callers_may_get_anything(other_caller):
    module, _, g, a, b = start()
    function = define(module, "f", [F32], lambda g, a: a)
    (result,) = partitioned_call(g, function, a).outputs
    if other_caller == "interface":
        tfg.set_interface(module, tfg.Interface(functions=("f",)))
    elif other_caller == "op":
        g.node("RemoteCall", g.constant("cpu", DType.STRING), [b], f="f", Tout=[F32])
    elif other_caller == "misfit":
        partitioned_call(g, function, a, b)
    assert Origins(module)[result] == {"a"} | (OUTSIDE if other_caller else set())


def test_recursion():
    module, _, g, a, b = start()
    define(module, "stop", [F32, F32], lambda g, a, b: a)
    sides = {"then_branch": "stop", "else_branch": "swap", "Tout": [F32]}
    f = define(module, "f", [F32, F32], lambda g, a, b: g.If(a, [a, b], **sides))
    define(module, "swap", [F32, F32], lambda g, a, b: g.node("f", b, a).outputs[0])
    (result,) = partitioned_call(g, f, a, b).outputs
    assert Origins(module)[result] == {"a", "b"}


def test_a_generic_function_is_followed_but_has_no_facts_of_its_own():
    module = tfg.load(ROOT / "examples/functions.mlir")
    origins, body = Origins(module), tfg.Body(tfg.graph_of(module))
    assert origins[body.value("y")] == Consumers(module)[body.value("x")] == {"n"}
    assert origins[tfg.functions_of(module)["negate"].return_op.values[0]] == ANY


def test_a_node_that_is_not_followed_goes_to_transfer():
    class Shallow(Origins):
        def follows(self, node):
            return False

    module, body, _, a, _ = start()
    function = define(module, "f", [F32], lambda g, a: a)
    call = body.add("f", [body.add("StopGradient", [a], name="stop")], name="call")
    found = Shallow(module)
    assert [found[v] for v in (*call.inputs, *call.outputs, *function.argument_values)] == [
        {"stop"},
        {"call"},
        OUTSIDE,
    ]


class Depth(ForwardAnalysis):
    """How many nodes lie before a value. It grows without end in a loop."""

    top = math.inf

    def join(self, a, b):
        return max(a, b)

    def boundary(self, value):
        return 0

    def transfer(self, node, *inputs):
        return 1 + max(inputs, default=0)


def test_widening_ends_a_cycle_and_spares_what_is_outside():
    module, body, _, a, b = start()
    result = flow_graphs.loop(body, a, 3, lambda value: body.add("Exp", [value]))
    for _ in range(50):
        b = flow_graphs.loop(body, body.add("Neg", [b]).outputs[0], 3, lambda value: value)
    assert (Depth(module)[result], Depth(module)[b]) == (math.inf, 51)


def test_mistakes_of_an_analysis_are_named():
    class Endless(Depth):
        def widen(self, old, new):
            return new

    class Miscounting(Depth):
        def transfer(self, node, *inputs):
            return [1, 2]

    class Bottomless(Consumers):
        bottom = None

    module = tfg.load(ROOT / "examples/loop.mlir")
    for analysis, message in [
        (Endless, r"Endless does not converge: after 1000 rounds, the fact of .*node '\w+'"),
        (Miscounting, r"Miscounting.transfer returned 2 facts for node '\w+' \(\w+\), not 1"),
        (Bottomless, "Bottomless needs a `bottom`"),
    ]:
        with pytest.raises(tfg.TfgError, match=message):
            analysis(module)


def test_the_manager_caches_it():
    g = Sketch()
    x = g.input("x")
    with caching_analyses(g.module) as analyses:
        assert analyses.get(Depth) is analyses.get(Depth)
        (later,) = g.Neg(x).outputs
        assert analyses.get(Depth)[later] == 1


@pytest.mark.parametrize("analysis", [Depth, Consumers])
@pytest.mark.parametrize(
    "build", [large_graphs.nested_calls, large_graphs.nested_loops, large_graphs.checked_calls]
)
def test_the_work_is_linear(build, analysis):
    if analysis is Consumers:  # Sets of all names would grow with the graph.
        analysis = type("Used", (Consumers,), {"transfer": lambda self, node, *outputs: ANY})
    small, large = (
        large_graphs.calls_made(lambda m=module: analysis(m)) for module in (build(30), build(120))
    )
    assert large < 4.5 * small


def test_calls_may_nest_deeper_than_pythons_stack():
    module = large_graphs.nested_calls(1100)
    assert Depth(module)[tfg.functions_of(module)["f0"].return_op.values[1]] == 1101


def programs():
    for seed in range(25):
        yield random_program(seed)[:2]
    for seed in range(10):
        yield flow_graphs.generated(seed), {"x": np.full((2, 2), 0.5, np.float32), "p": bool(seed % 2)}


def test_the_origins_in_random_programs_are_those_of_real_runs():
    checked = crossing = 0
    for module, feeds in programs():
        for number, node in enumerate(nested_nodes(module)):
            if isinstance(node.parent_op(), tfg.FuncOp):
                node.node_name = f"inner{number}"
        nodes = {node.node_name: node for node in nested_nodes(module)}
        arrays = observed_run(tfg.Interpreter(module), feeds)
        regions = module.clone()
        tfg.run_passes(regions, REGIONS)
        for version in module, regions:
            origins, consumers = Origins(version), Consumers(version)
            twins = {node.node_name: node for node in nested_nodes(version)}
            for name in twins.keys() & nodes.keys():
                if twins[name].regions:
                    continue
                for value, twin in zip(nodes[name].inputs, twins[name].inputs, strict=True):
                    if origins[twin] & (ANY | OUTSIDE) or value not in arrays:
                        continue
                    made = {
                        a.tobytes()
                        for o in origins[twin]
                        for v in nodes[o].outputs
                        for a in arrays.get(v, ())
                    }
                    assert {array.tobytes() for array in arrays[value]} <= made, name
                    if name in consumers[twin]:  # Both directions must agree.
                        assert all(any(name in consumers[v] for v in twins[o].outputs) for o in origins[twin])
                    checked, crossing = checked + 1, crossing + (len(origins[twin]) > 1)
    assert checked > 2000 and crossing > 100
