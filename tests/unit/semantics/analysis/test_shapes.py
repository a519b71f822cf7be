"""Shape analysis across calls and loops, checked against the interpreter."""

import numpy as np
import pytest
from support.flow_graphs import add_function, generated, graph, loop

import tfg_dialect as tfg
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
