"""Shape analysis across calls and loops, checked against the interpreter."""

import numpy as np
import pytest
from support.flow_graphs import add_function, generated, graph, loop

import tfg_dialect as tfg
from tfg_dialect.ir.regions import loop_block
from tfg_dialect.semantics.running.interpreter import main_entry
from tfg_dialect.transforms.folding.constant_folding import FoldConstants


def test_sizes_from_two_calls_are_not_taken_to_be_equal():
    body, x = graph((None,))
    add_function(body.module, "distinct", lambda f, a: f.add("Identity", [f.add("Unique", [a])]))
    add_function(body.module, "negate", lambda f, a: f.add("Neg", [a]))
    negated = body.add("negate", [x]).outputs[0]
    first, second = (body.add("distinct", [value]).outputs[0] for value in (x, negated))
    analysis = tfg.ShapeAnalysis(body.module)
    assert analysis.same_shape(x, negated)
    assert not analysis.same_shape(first, second)


@pytest.mark.parametrize("seed", range(60))
def test_generated_graphs_keep_their_results_and_inferred_shapes(seed):
    module = generated(seed)
    analysis = tfg.ShapeAnalysis(module)

    def watch(node, outputs):
        for value, array in zip(node.outputs, outputs, strict=True):
            if isinstance(array, np.ndarray) and (shape := analysis.info(value).static_shape) is not None:
                assert all(a in (None, b) for a, b in zip(shape, array.shape, strict=True)), node.describe()

    tfg.Interpreter(module).attempt(main_entry(module), {"x": np.ones((3, 2)), "p": seed % 2 == 0}, watch)
    assert not analysis.contradictions
    report = tfg.check_passes(module, "tfg-shape-inference,tfg-constant-folding", tolerance=0)
    assert report.checked == ["out:0"]
    assert not FoldConstants().run(module)


def test_a_loop_value_is_not_taken_for_its_first_constant():
    body, ranges = graph()[0], []

    def step(value):
        ends = [body.constant(number, controls=[body.control_of(value)]) for number in (0.0, 1.0)]
        ranges.append(body.add("Range", [ends[0], value, ends[1]]))
        return body.add("AddV2", [value, value])

    loop(body, body.constant(2.0).outputs[0], 3, step)
    assert tfg.ShapeAnalysis(body.module).info(ranges[0].outputs[0]).static_shape == (None,)


def nested_loops(depth):
    """Each loop doubles the rows of what it carries, so each needs more than one round."""
    module = tfg.new_module()
    body = outermost = tfg.Body(tfg.graph_of(module))
    x = body.add("Placeholder", attrs={"dtype": tfg.DType.FLOAT32, "shape": (None, 3)}).outputs[0]
    go, axis, loops = body.constant(False).outputs[0], body.constant(0), []
    for _ in range(depth):
        condition, step = loop_block([x.type]), loop_block([x.type])
        condition.add_op(tfg.ConditionOp([go, condition.args[0]]))
        step.add_op(tfg.YieldOp([step.args[0]]))
        loop = tfg.WhileRegionOp.of([x], [x.type], [condition, step])
        loop.set_attr("parallel_iterations", 1)
        loops.append(body.insert(loop))
        body = tfg.RegionBody(step, body)
        step.last_op.operands = body.add("ConcatV2", [[step.args[0]] * 2, axis]).outputs
    tfg.verify(module)
    return module, outermost.nodes[0].outputs[0], loops


def test_a_region_shares_the_symbols_of_what_it_captures():
    module, x, [loop] = nested_loops(1)
    inside = tfg.RegionBody(loop.body_block, tfg.Body(tfg.graph_of(module))).add("Neg", [x]).outputs[0]
    shapes = tfg.ShapeAnalysis(module)
    carried = loop.body_block.args[0]
    assert shapes.same_shape(inside, x)
    assert shapes.shape(carried)[1] == 3 and not shapes.same_shape(carried, x)


def test_deeply_nested_loops_do_not_take_exponential_time():
    module, _, loops = nested_loops(39)
    assert tfg.ShapeAnalysis(module).shape(loops[0].outputs[0])[1] == 3
