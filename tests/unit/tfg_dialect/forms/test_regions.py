"""A module with regions through the API: exporting, running and analysing."""

import numpy as np
import pytest
from support.commands import ROOT

import tfg_dialect as tfg
from tfg_dialect.ir.regions import nested_nodes
from tfg_dialect.transforms.cleanup.prune import Prune

X = np.float32([[1, 2], [3, 4]])


@pytest.fixture
def module():
    return tfg.load(ROOT / "examples/loop.mlir")


def result(module, n=3):
    return tfg.Interpreter(module).run({"x": X, "n": n})["y"]


@pytest.mark.parametrize("name", ["out.pb", "out.pbtxt", "out.meta", "out/"])
def test_saving_converts_a_copy(module, tmp_path, name):
    before = tfg.to_text(module)
    tfg.save(module, f"{tmp_path}/{name}")
    assert tfg.to_text(module) == before
    saved = tfg.load(tmp_path / name)
    outputs = tfg.Interpreter(saved).run({"x": X, "n": 3}, ["y"])
    np.testing.assert_array_equal(outputs["y"], X + 3 * X @ X)


def test_a_pass_that_is_called_directly_keeps_captures_and_regions(module):
    before = tfg.Body(tfg.graph_of(module)).node("loop").captures
    assert not Prune().run(module)
    assert tfg.Body(tfg.graph_of(module)).node("loop").captures == before
    assert not tfg.functions_of(module)
    np.testing.assert_array_equal(result(module), X + 3 * X @ X)


def test_shapes_are_known_inside_regions(module):
    (product,) = (node for node in nested_nodes(module) if node.op_type == "MatMul")
    assert tfg.ShapeAnalysis(module).shape(product.outputs[0]) == (2, 2)


def test_a_region_may_be_unsorted(module):
    block = tfg.Body(tfg.graph_of(module)).node("loop").body_block
    *nodes, end = block.ops
    block.insert_ops_before([block.detach_op(node) for node in reversed(nodes)], end)
    module = tfg.parse(tfg.to_text(module))
    tfg.check_passes(module, "tfg-cse,tfg-hoist-loop-invariants", {"n": 3})
    np.testing.assert_array_equal(result(module), X + 3 * X @ X)
    np.testing.assert_array_equal(result(module, 0), X)


def test_a_value_may_have_any_name():
    module = tfg.parse((ROOT / "examples/loop.mlir").read_text().replace("%sum_ctl", "%_1"))
    np.testing.assert_array_equal(result(module), X + 3 * X @ X)
