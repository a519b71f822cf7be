"""The interpreter gives TensorFlow's recorded answers to the traps, before and after folding."""

import numpy as np
import pytest
from support.reference import load_trap

import tfg_dialect as tfg
from tfg_dialect.api.pipeline import parse_passes
from tfg_dialect.semantics.running.comparison import difference

PASSES = "tfg-shape-inference,tfg-constant-folding,tfg-prune"
# They need a gradient that TensorFlow derives.
NOT_RUNNABLE = {"custom_gradient", "symbolic_gradient"}


def decode(tensor):
    dtype, values = tfg.DType[tensor["dtype"].upper()], tensor["values"]
    if dtype is tfg.DType.STRING:
        values = [value.encode("latin-1") for value in values]
    elif dtype.is_floating:
        values = list(map(float, values))
    return np.array(values, dtype.numpy).reshape(tensor["shape"])


def faults(module, case):
    analysis, graph = tfg.ShapeAnalysis(module), tfg.Body(tfg.graph_of(module))
    for run in case["runs"]:
        feeds = {name: decode(tensor) for name, tensor in run["feeds"].items()}
        try:
            interpreter = tfg.Interpreter(module)
            if "init" in case:
                interpreter.run(feeds, [], case["init"])
            results = interpreter.run(feeds, case["fetches"], case["targets"])
        except tfg.KernelError as error:
            if not run.get("error"):
                yield str(error)
            continue
        if run.get("error"):
            yield "it should fail"
        for name, expected in zip(case["fetches"], map(decode, run.get("expect", [])), strict=False):
            if how := difference(expected, results[name], 1e-5):
                yield f"{name}: {how}"
            shape = analysis.info(graph.value(name)).static_shape
            if shape is not None and any(
                a not in (None, b) for a, b in zip(shape, expected.shape, strict=True)
            ):
                yield f"{name}: inferred {shape}"


@pytest.mark.parametrize("passes", ["", PASSES, "tfg-constant-folding{fast-math=true}"])
def test_the_interpreter_gives_the_recorded_answers(traps, passes):
    found, not_runnable = {}, set()
    for source in sorted((traps / "cases").glob("*.pbtxt")):
        module, case = load_trap(source)
        tfg.check_passes(module, passes)
        if passes:
            assert not parse_passes("tfg-constant-folding")[0].run(module), source.stem
        try:
            found[source.stem] = list(faults(module, case))
        except tfg.Unsupported:
            not_runnable.add(source.stem)
    assert {name: listed for name, listed in found.items() if listed} == {}
    assert not_runnable == NOT_RUNNABLE


def test_the_interpreter_gives_the_answers_to_the_reported_miscompiles(traps):
    found = {source.stem: load_trap(source) for source in (traps / "found").glob("*.pbtxt")}
    del found["fractional_pool_cse"]  # It is random.
    assert found and [(name, fault) for name in found for fault in faults(*found[name])] == []


def test_folding_keeps_results_in_tensorflow(reference, traps):
    reference.assert_traps_pass(traps, PASSES)
