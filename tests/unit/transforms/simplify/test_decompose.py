"""Decomposing keeps what a graph computes, and when each node runs."""

import numpy as np
import pytest
from support.decomposable_programs import PROGRAMS
from support.programs import F32, graph_builder

import tfg_dialect as tfg
from tfg_dialect.ir.regions import nested_nodes
from tfg_dialect.semantics.ops.core.record_table import record_of, temporary_registrations

pytestmark = pytest.mark.usefixtures("registrations")


@pytest.fixture
def registrations():
    with temporary_registrations():
        yield


def composite_ops(module):
    records = (record_of(node.op_type) for node in nested_nodes(module))
    return {record.name for record in records if record and record.decomposition}


@pytest.mark.parametrize("passes", ["tfg-decompose", "tfg-functional-to-region,tfg-decompose"])
@pytest.mark.parametrize("program", PROGRAMS)
def test_results_stay(program, passes):
    module, runs, fetches = program()
    tfg.choose_interface(module, feeds=runs[0], fetches=fetches)
    before = [tfg.Interpreter(module).run(feeds, fetches) for feeds in runs]
    assert len(composite_ops(module)) >= 9
    tfg.run_passes(module, passes)
    assert not composite_ops(module)
    np.testing.assert_equal([tfg.Interpreter(module).run(feeds, fetches) for feeds in runs], before)


def declare(name, inputs=1, outputs=1, more=""):
    arguments = [f'input_arg {{ name: "x{i}" type: DT_FLOAT }}' for i in range(inputs)]
    arguments += [f'output_arg {{ name: "y{i}" type: DT_FLOAT }}' for i in range(outputs)]
    tfg.register_op(f'name: "{name}" {" ".join(arguments)} {more}')


def test_an_ignored_input_still_makes_the_result_dead():
    declare("First", inputs=2)
    tfg.decomposition("First")(lambda g, x, y: x)
    module = tfg.new_module()
    body, g = graph_builder(module)
    x, p = g.constant(2, F32), body.add("Placeholder", (), {"dtype": tfg.DType.BOOL}, name="p").outputs[0]
    no, yes = g.node("Switch", x, p).outputs
    body.add("Merge", [[g.First(x, yes), g.Neg(no)]], name="y")
    tfg.choose_interface(module, feeds=["p"], fetches=["y"])
    tfg.run_passes(module, "tfg-decompose")
    assert not composite_ops(module)
    assert [tfg.Interpreter(module).run({"p": p}, ["y"])["y"] for p in (False, True)] == [-2, 2]


def test_several_fetched_outputs_keep_their_name():
    declare("SinCos", outputs=2)
    tfg.decomposition("SinCos")(lambda g, x: [g.Sin(x), g.Cos(x)])
    module = tfg.new_module()
    body, g = graph_builder(module)
    body.add("SinCos", [g.constant(0, F32)], name="both")
    tfg.choose_interface(module, fetches=["both:0", "both:1"])
    tfg.run_passes(module, "tfg-decompose")
    assert [node.op_type for node in body.nodes] == ["Const", "Sin", "Cos", "IdentityN"]
    assert list(tfg.Interpreter(module).run().values()) == [0, 1]


@pytest.mark.parametrize(
    ("options", "expected"),
    [("", ["Sub", "Square", "Neg"]), ("{keep=SquaredDifference}", ["SquaredDifference", "Neg"])],
)
def test_nested_decompositions_are_expanded_unless_kept(options, expected):
    declare("Closeness", inputs=2)
    tfg.decomposition("Closeness")(lambda g, x, y: g.Neg(g.SquaredDifference(x, y)))
    module = tfg.new_module()
    body, g = graph_builder(module)
    x = g.Placeholder(dtype=F32)
    g.Closeness(x, x)
    tfg.run_passes(module, f"tfg-decompose{options}")
    assert [node.op_type for node in body.nodes[1:]] == expected


def test_two_ops_with_kernels_may_decompose_into_each_other_if_one_is_kept():
    tfg.decomposition("Neg")(lambda g, x: g.Sub(0, x))
    tfg.decomposition("Sub")(lambda g, x, y: g.AddV2(x, g.Neg(y)))
    module = tfg.new_module()
    body, g = graph_builder(module)
    g.Sub(g.Placeholder(dtype=F32), 1)
    with pytest.raises(tfg.OpBug, match=r"node 'n/Sub' \(Sub\): .* form a cycle: Sub -> Neg -> Sub"):
        tfg.run_passes(module, "tfg-decompose")
    tfg.run_passes(module, "tfg-decompose{keep=Neg}")
    assert [node.op_type for node in body.nodes] == ["Placeholder", "Const", "Neg", "AddV2"]


def test_a_step_with_side_effects_is_left_alone(caplog):
    declare("Noisy")
    tfg.decomposition("Noisy")(lambda g, x: g.AddV2(x, g.RandomUniform(g.Shape(x), dtype=F32)))
    module = tfg.new_module()
    body, g = graph_builder(module)
    g.Noisy(g.constant(1, F32))
    with caplog.at_level("INFO", "tfg_dialect"):
        tfg.run_passes(module, "tfg-decompose,tfg-constant-folding")
    assert [node.op_type for node in body.nodes] == ["Const", "Noisy"]
    assert "its decomposition has a RandomUniform, which has side effects" in caplog.text


def test_a_custom_op_that_takes_a_resource_is_left_alone():
    tfg.register_op(
        'name: "Peek" input_arg { name: "v" type: DT_RESOURCE } output_arg { name: "y" type: DT_FLOAT }'
    )
    tfg.decomposition("Peek")(lambda g, v: g.constant(0, F32))
    module = tfg.new_module()
    _, g = graph_builder(module)
    g.Peek(g.VarHandleOp(dtype=F32, shape=()))
    tfg.run_passes(module, "tfg-decompose")
    assert composite_ops(module) == {"Peek"}
