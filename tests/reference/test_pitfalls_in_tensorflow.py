"""TensorFlow gives the value of each pitfall, before and after the passes, and of each reported miscompile."""

import numpy as np
import pytest
from support.pitfalls import PITFALLS
from support.reference import load_trap

import tfg_dialect as tfg

FOUND_COUNT = 18


def encode(value):
    array = np.asarray(value)
    values = [x.decode("latin-1") if isinstance(x, bytes) else x for x in array.ravel().tolist()]
    dtype = "string" if array.dtype == object else array.dtype.name
    return {"dtype": dtype, "shape": list(array.shape), "values": values}


def job_for(case, folder):
    feeds = {f"{name}:0": encode(value) for name, value in case.feeds_in(folder).items()}
    runs = [{"feeds": feeds, "expect": [encode(case.expected)]}]
    trap = {"fetches": ["out:0"], "targets": [], "init": case.init, "runs": runs}
    return tfg.to_bytes(case.g.module, "pb"), trap


def test_pitfalls(reference, traps, tmp_path):
    jobs = {}
    for name, build in PITFALLS.items():
        for passes in build().pipelines:
            tfg.run_passes((case := build()).g.module, passes)
            jobs[f"{name} after '{passes}'"] = job_for(case, tmp_path)
    reference.assert_as_expected(traps, jobs)


def test_each_mistake_is_one(reference, traps, tmp_path):
    cases = {name: case for name, build in PITFALLS.items() if (case := build()).mistake}
    for case in cases.values():
        case.mistake(case.g.body)
    verdicts = reference.run_graphs(traps, "judge", [job_for(case, tmp_path) for case in cases.values()])
    assert [name for name, verdict in zip(cases, verdicts, strict=True) if not verdict] == []


@pytest.mark.parametrize("passes", ["{own}", "tfg-optimize"])
def test_reported_miscompiles(reference, traps, passes):
    jobs = {}
    for source in sorted((traps / "found").glob("*.pbtxt")):
        module, case = load_trap(source)
        tfg.run_passes(module, passes.format(own=case["passes"]))
        jobs[source.stem] = tfg.to_bytes(module, "pb"), case
    assert len(jobs) >= FOUND_COUNT
    reference.assert_as_expected(traps, jobs)


def test_reported_graphs_with_marks_or_stated_shapes(reference, traps, faults):
    def optimized(name, fetch, feed):
        module = tfg.load(faults / name, feeds=[feed], fetches=[fetch])
        tfg.check_passes(module, "tfg-optimize")
        return tfg.to_bytes(module, "pb")

    cluster = optimized("xla_cluster.pbtxt", "out", "x"), [{"x:0": ([1, 2], "float32")}], ["out:0"], []
    batch = np.ones((5, 2, 3)).tolist(), "float32"
    resized = optimized("stale_shapes.pb", "y", "x=5x2x3"), [{"x:0": batch}], ["y:0"], []
    [[compiled]], [[y]] = reference.run_graphs(traps, "run", [cluster, resized])
    assert (compiled["values"], y["shape"][0]) == ([8, 12], 5)
