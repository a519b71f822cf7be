"""The interpreter, shape inference and folding on real graphs, beside TensorFlow."""

import numpy as np
import pytest
from support.commands import run
from support.corpus_runs import SCRATCH_SPACE, inputs_for
from support.flow_graphs import generated
from support.reference import IS_FULL, corpus_graphs, share, small_corpus_graphs
from support.sessions import tensorflow_answers

import tfg_dialect as tfg
from tfg_dialect.analysis import Costs
from tfg_dialect.ir.module import bodies_of
from tfg_dialect.model.interface import interface_held_fixed
from tfg_dialect.semantics.running.checker import Checker
from tfg_dialect.semantics.running.comparison import difference
from tfg_dialect.semantics.running.interpreter import main_entry
from tfg_dialect.semantics.running.random_inputs import random_inputs

MODELS = ["small_cnn", "lstm", "transformer", "mobilenet_v2", "resnet50"]
FOLDING = "tfg-shape-inference,tfg-constant-folding,tfg-prune"
EXACT = f"{FOLDING},tfg-optimize{{fold-weights=false}}"


def test_the_command_matches_on_the_benchmark_models(reference, models, tmp_path):
    jobs, ours = [], []
    for name in MODELS:
        path = models / name / "frozen.pb"
        module = tfg.load(path)
        tfg.choose_interface(module, fetches=["Identity:0"])
        feeds = random_inputs(tfg.Interpreter(module), main_entry(module), unknown_size=2)
        np.savez(tmp_path / "in.npz", **feeds)
        run("tfg-run", path, "--fetches", "Identity", "--input", "in.npz", "-o", "out.npz", cwd=tmp_path)
        ours += [np.load(tmp_path / "out.npz")["Identity"]] * 2
        tfg.run_passes(module, FOLDING)
        jobs += [(graph, feeds, ["Identity:0"]) for graph in (path.read_bytes(), tfg.to_bytes(module))]
    answers = [arrays[0] for arrays, _ in tensorflow_answers(reference, jobs)]
    assert [difference(a, b) for a, b in zip(answers, ours, strict=True)] == [None] * len(jobs)
    assert [a.tobytes() for a in answers[::2]] == [a.tobytes() for a in answers[1::2]]


@pytest.mark.parametrize("name", ["small_cnn", "lstm"])
def test_a_model_on_its_checkpoint_gives_what_it_does_frozen(models, name):
    assert tfg.check_passes(tfg.load(models / name / "saved_model"), "tfg-freeze", tolerance=0).checked


def test_frozen_graphs_of_the_corpus_match(reference, corpus):
    paths, jobs, outcomes = [], [], []
    for row in corpus_graphs(corpus):
        if "frozen" in row["features"] and "quantized" not in row["features"] and row["tf_loads"] == "yes":
            module = tfg.load(row["path"])
            interpreter, entry = tfg.Interpreter(module), main_entry(module)
            feeds = inputs_for(interpreter, entry)
            paths.append(row["path"].name)
            jobs.append((tfg.to_bytes(module), feeds, [port.tensor.with_port() for port in entry.fetches]))
            outcomes.append(interpreter.attempt(entry, feeds))
    faults, compared = {}, 0
    for path, job, ours, theirs in zip(
        paths, jobs, outcomes, tensorflow_answers(reference, jobs), strict=True
    ):
        if isinstance(theirs, str):
            assert ours.failures, f"only TensorFlow fails on {path}: {theirs}"
            continue
        compared += 1
        for name, expected in zip(job[2], theirs[0], strict=True):
            if name in SCRATCH_SPACE:
                continue
            if fault := ours.failures.get(name) or difference(expected, ours.values[name]):
                faults[path, name] = fault
    print(f"{compared} of {len(paths)} compared")
    assert not faults
    assert compared >= 8


def has_small_tensors(module):
    costs = Costs(module)
    sizes = (costs.bytes(value) for node in tfg.graph_of(module).nodes for value in node.outputs)
    return all(size < 2**25 for size in sizes if isinstance(size, int))


@pytest.mark.parametrize("half", [0, 1])
def test_the_strict_check_blames_no_exact_pass_on_the_corpus(corpus, half):
    checked = 0
    for row in share(small_corpus_graphs(corpus)[half::2], 2):
        is_valid = row["tf_loads"].startswith("yes") and "unregistered" not in row["path"].name
        if not is_valid or "multi_tag" in row["features"]:
            continue
        module = tfg.load(row["path"])
        # Without a signature, a checkpoint's MetaGraph is checked on a whole step of training.
        if IS_FULL or (row["kind"] != "metagraph" and int(row["nodes"]) < 500 and has_small_tensors(module)):
            with interface_held_fixed(module):
                checker = Checker(module, strict=True)
                tfg.run_passes(module, EXACT)
                checker.compare("the exact passes")
            checked += len(checker.report.checked)
        else:
            tfg.run_passes(module, EXACT)
        tfg.to_bytes(module)
    print(f"{checked} results checked")
    assert checked > (50 if IS_FULL else 25)


def test_generated_control_flow_matches_before_and_after_folding(reference):
    jobs, ours = [], []
    for seed in range(100, 160):
        module, feeds = generated(seed), {"x:0": np.full((3, 2), 0.5, np.float32), "p:0": seed % 2 == 0}
        ours += [tfg.Interpreter(module).run(feeds)["out"]] * 2
        for passes in ("", "tfg-constant-folding"):
            tfg.run_passes(module, passes)
            jobs.append((tfg.to_bytes(module), feeds, ["out:0"]))
    answers = tensorflow_answers(reference, jobs)
    assert [answer for answer in answers if isinstance(answer, str)] == []
    assert [difference(a[0][0], b, 0) for a, b in zip(answers, ours, strict=True)] == [None] * len(jobs)


def shapes(module):
    return {
        (body.describe(), node.node_name, value.index): tfg.shape_of(value)
        for body in bodies_of(module)
        for node in body.nodes
        for value in node.outputs
    }


def is_as_precise(ours, theirs):
    if ours is None or theirs is None:
        return theirs is None
    return len(ours) == len(theirs) and all(b in (None, a) for a, b in zip(ours, theirs, strict=True))


@pytest.mark.parametrize("file", ["frozen.pb", "graph.pb"])
@pytest.mark.parametrize("name", MODELS)
def test_shapes_are_as_precise_as_tensorflows(reference, models, name, file, tmp_path):
    module = tfg.load(models / name / file)
    # Both sides get the large weights as splats, which spares hundreds of megabytes of text.
    for node in (node for body in bodies_of(module) for node in body.nodes):
        if node.op_type == "Const" and (tensor := node.attribute("value")).size > 1000:
            node.set_attr("value", np.broadcast_to(tensor.numpy().flat[0], tensor.shape))
    tfg.save(module, tmp_path / "in.pb")
    theirs = shapes(tfg.parse(reference.tfg(tmp_path / "in.pb", "-p", "tfg-shape-inference").stdout))
    tfg.run_passes(module, "tfg-shape-inference")
    ours = shapes(module)
    worse = {key: (ours[key], shape) for key, shape in theirs.items() if not is_as_precise(ours[key], shape)}
    better = sum(ours[key] != shape for key, shape in theirs.items()) - len(worse)
    print(f"{name}/{file}: {len(theirs)} results, {better} more precise, {len(worse)} less")
    assert not worse
    tfg.save(module, tmp_path / "typed.mlir")
    reference.tfg(tmp_path / "typed.mlir", output=tmp_path / "out.pb")


def test_what_folds_by_default_has_tensorflows_bits(reference):
    generator, module = np.random.default_rng(0), tfg.new_module()
    body, names = tfg.Body(tfg.graph_of(module)), []
    for dtype in (np.float32, np.float64):
        wide = generator.standard_normal(4099) * 10.0 ** generator.integers(-30, 30, 4099)
        x, y, size = (body.constant(a.astype(dtype)) for a in (wide, wide[::-1], np.abs(wide)))
        grid = body.constant((generator.integers(0, 200, (33, 33)) / 16).astype(dtype))
        axis, ends = body.constant(0), [body.constant(dtype(n)) for n in (-3.5, 40, 0.75)]
        factors = body.constant(np.array([3, -7, 11, 5], dtype))
        cases = {
            "Sqrt": [size],
            "Relu": [x],
            "Relu6": [x],
            "Maximum": [x, y],
            "Minimum": [x, y],
            "Range": ends,
        }
        cases |= {op: [x, axis] for op in ("Max", "Min")} | {op: [grid, axis] for op in ("Sum", "Cumsum")}
        cases |= {op: [grid, grid] for op in ("MatMul", "BatchMatMul", "BatchMatMulV2")}
        cases |= {"AddN": [[x, y]], "Prod": [factors, axis], "ClipByValue": [x, *ends[:2]]}
        names += [f"{body.add(op, inputs).node_name}:0" for op, inputs in cases.items()]
    ((expected, _),) = tensorflow_answers(reference, [(tfg.to_bytes(module), {}, names)])
    tfg.run_passes(module, "tfg-constant-folding")
    assert {node.op_type for node in body.nodes} == {"Const"}
    found = tfg.Interpreter(module).run({}, names)
    faults = {name: difference(a, found[name], 0) for name, a in zip(names, expected, strict=True)}
    assert not {name: fault for name, fault in faults.items() if fault}
