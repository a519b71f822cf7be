"""The work of passes, and the size of their results, grow in step with the graph."""

import tracemalloc

import numpy as np
import pytest
from support import large_graphs as graphs
from support.sketch import Sketch

import tfg_dialect as tfg
from tfg_dialect.ir.regions import REGION_CLASSES, nested_nodes

TO_REGIONS = "tfg-functional-to-region"
HOIST = f"{TO_REGIONS},tfg-hoist-loop-invariants"
FEEDS = {"x": np.array([1, -2], np.float32), "p": True}


def cost(module, passes):
    calls = graphs.calls_made(lambda: tfg.run_passes(module, passes))
    return np.array([calls, sum(len(op.operands) for op in module.walk())])


@pytest.mark.parametrize(
    ("family", "size", "passes"),
    [
        (graphs.checked_identities, 100, "tfg-remove-identities"),
        (graphs.checked_constants, 100, "tfg-dedupe-hoist-constant"),
        (graphs.checked_reshapes, 50, "tfg-simplify-chains"),
        (graphs.checked_products, 50, "tfg-simplify-arithmetic"),
        (graphs.checked_folds, 50, "tfg-constant-folding"),
        (graphs.checked_shapes, 50, "tfg-constant-folding"),
        (graphs.checked_duplicates, 50, "tfg-cse"),
        (graphs.checked_calls, 25, "tfg-inline"),
        (graphs.chained_groups, 50, "tfg-remove-identities,tfg-simplify-control-edges"),
        (graphs.barrier, 50, "tfg-optimize"),
        (graphs.constant_barrier, 50, "tfg-constant-folding"),
        (graphs.nested_loops, 8, HOIST),
        (graphs.nested_branches, 8, f"{TO_REGIONS},tfg-region-to-functional"),
        (graphs.nested_calls, 8, "tfg-inline"),
    ],
)
def test_four_times_the_graph_costs_about_four_times_as_much(family, size, passes):
    tfg.run_passes(family(2), passes)  # Imports must not count.
    assert max(cost(family(4 * size), passes) / cost(family(size), passes)) < 5


@pytest.mark.parametrize("passes", ["tfg-simplify-chains", "tfg-optimize"])
def test_checks_behind_a_shortened_chain_still_run(passes):
    module = graphs.checked_reshapes(40)
    tfg.run_passes(module, f"{passes},tfg-prune")
    op_types = [node.op_type for node in nested_nodes(module)]
    assert (op_types.count("Reshape"), op_types.count("Assert")) == (1, 40)
    assert tfg.Interpreter(module).run(FEEDS)["out"].tolist() == [[1], [-2]]


@pytest.mark.parametrize(("depth", "left"), [(5, 0), (8, 3)])
def test_only_deep_functions_that_nothing_calls_keep_their_form(depth, left):
    module = graphs.nested_branches(depth)
    expected = tfg.Interpreter(module).run(FEEDS)["out"]
    tfg.run_passes(module, TO_REGIONS)
    assert sum(node.op_type in REGION_CLASSES for node in nested_nodes(module)) == left
    assert not any(node.op_type in REGION_CLASSES for node in nested_nodes(tfg.graph_of(module)))
    np.testing.assert_array_equal(tfg.Interpreter(module).run(FEEDS)["out"], expected)


def squared(g, value):
    return g.Mul(value, value)


def tiled(g, value):
    return g.Tile(value, g.Shape(value))


def gathered(g, value):
    return g.GatherV2(value, value, g.body.constant(0))


def doubled(g, value):
    return g.ConcatV2([value, value], g.body.constant(0))


@pytest.mark.parametrize(
    ("first", "step"), [("Size", squared), ("Abs", tiled), ("Abs", gathered), ("Shape", doubled)]
)
def test_what_is_known_of_a_tensor_has_a_bounded_size(first, step):
    def peak_memory(length):
        g = Sketch()
        value = getattr(g, first)(g.input("x", [None, None], tfg.DType.INT32))
        for _ in range(length):
            value = step(g, value)
        g.Shape(value, name="out")
        tracemalloc.start()
        try:
            tfg.run_passes(g.module, "tfg-optimize")
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    peak_memory(2)
    assert peak_memory(20) < 4 * peak_memory(10)


@pytest.mark.parametrize(
    ("op_type", "count"), [("Transpose", 1), ("Tile", 1), ("Slice", 2), ("StridedSlice", 3)]
)
def test_a_long_operand_gives_no_huge_rank(op_type, count):
    def calls(length):
        g = Sketch()
        x = g.input("x", [2] if op_type == "StridedSlice" else None)
        g.Shape(getattr(g, op_type)(x, *[g.input("long", [length], tfg.DType.INT32)] * count), name="out")
        return graphs.calls_made(lambda: tfg.run_passes(g.module, "tfg-optimize"))

    assert calls(10) * 2 > calls(100_000)
