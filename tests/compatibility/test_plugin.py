"""A plugin that was written for the first release still works, loaded by name or installed."""

from pathlib import Path

import numpy as np
import pytest
from support.commands import run

import tfg_dialect as tfg

PLUGIN = Path(__file__).parent / "releases/684a7bb/plugin.py"
GRAPH = Path(__file__).with_name("cubes.mlir")
PASSES = 'fuse-cube,absorb-negation,tfg-prune,place-cubes{device="/cpu:1"},count-cubes'


@pytest.mark.parametrize(
    ("form", "count"), [("", 1), ("tfg-functional-to-region,", 3)], ids=["plain", "regions"]
)
def test_its_passes_and_its_op(form, count, tmp_path):
    passes = f"{form}{PASSES},tfg-inline-symbolic-gradient,tfg-shape-inference"
    run("tfg-opt", GRAPH, "--load", PLUGIN, "-p", passes, "-o", "cubes.mlir", cwd=tmp_path)
    module = tfg.load(tmp_path / "cubes.mlir")
    graph = tfg.Body(tfg.graph_of(module))
    cubes = [node for node in module.walk() if getattr(node, "op_type", "") == "Cube"]
    assert {(node.attr("scale"), node.device) for node in cubes} == {(-1, "/cpu:1")}
    assert graph.node("x").attr("_cubes") == count
    assert tfg.shape_of(graph.value("y")) == (3,)

    np.save(tmp_path / "x.npy", x := np.float32([1, -2, 0.5]))
    run("tfg-run", "cubes.mlir", "--load", PLUGIN, "--input", "x=x.npy", "-o", "out.npz", cwd=tmp_path)
    results = np.load(tmp_path / "out.npz")
    assert (results["y"].tolist(), results["dx"].tolist()) == ((-(x**3)).tolist(), (-3 * x**2).tolist())


def test_it_is_found_through_its_entry_point(tmp_path):
    (info := tmp_path / "cubes-1.dist-info").mkdir()
    (info / "METADATA").write_text("Name: cubes\nVersion: 1\n")
    (info / "entry_points.txt").write_text("[tfg_dialect.plugins]\ncubes = plugin\n")
    done = run("tfg-opt", GRAPH, "-p", "fuse-cube", env={"PYTHONPATH": f"{tmp_path}:{PLUGIN.parent}"})
    assert "= Cube(" in done.stdout
