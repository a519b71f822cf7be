"""Exported models give TensorFlow's answers in ONNX Runtime."""

import json
import re
import runpy
import shlex
from collections import Counter

import numpy as np
import onnx
import pytest
from support.commands import ROOT, run
from support.corpus_runs import frozen_runs
from support.exports import Onnx
from support.reference import IS_FULL
from support.trap_runs import array_of, feed, trap_runs

import tfg_dialect as tfg
from tfg_dialect.semantics.running.comparison import difference

PLAIN_CNNS = ["efficientnet", "mobilenet_v2", "resnet50", "small_cnn"]
OTHERS = ["audio", "bigru", "convnext", "detector", "lstm", "transformer", "unet"]
WHOLE = {"convnext": (10, 5), "transformer": (24, 12)}


@pytest.fixture(scope="module")
def other_sizes(reference, zoo):
    return reference.written_by(ROOT / "tests/support/zoo_answers.py", str(zoo))


def assert_right(reference, file, inputs, expected):
    """By the functions of `check_exported.py`, without its timing."""
    checker = runpy.run_path(reference.folder / "check_exported.py")
    found = checker["onnx"](str(file), dict(inputs), keys := sorted(expected))()
    assert all(checker["close"](got, expected[key], 2e-4) for key, got in zip(keys, found, strict=True))


@pytest.mark.parametrize("name", [*PLAIN_CNNS, *OTHERS])
def test_a_zoo_model_gives_tensorflows_answers(reference, zoo, other_sizes, tmp_path, name):
    file, flags = tmp_path / "model.onnx", ["--check"] if name in ("bigru", "detector") else []
    assert (
        "in ONNX Runtime" in run("tfg-opt", zoo / name / "saved_model", "-o", file, *flags).stderr
    ) == bool(flags)
    for folder in (zoo / name, other_sizes / name):
        assert_right(reference, file, np.load(folder / "input.npz"), np.load(folder / "expected.npz"))
    graph = onnx.load(file).graph
    ops = Counter(node.op_type for node in graph.node)
    assert (ops["LayerNormalization"], ops["Gelu"]) == WHOLE.get(name, (0, 0))
    assert ops["Loop"] == {"bigru": 2}.get(name, 0)
    assert ops["Transpose"] == 1 or name not in PLAIN_CNNS
    assert len({end.type.tensor_type.shape.dim[0].dim_param for end in (*graph.input, *graph.output)}) == 1


def test_the_input_of_a_cnn_may_have_channels_first(zoo):
    model = Onnx(tfg.load(zoo / "small_cnn/saved_model"), channels_first="x")
    found = model.run({"x": np.load(zoo / "small_cnn/input.npz")["x"].transpose(0, 3, 1, 2)})
    assert not difference(np.load(zoo / "small_cnn/expected.npz")["output_0"], found["output_0"])
    assert "Transpose" not in model.ops


@pytest.mark.parametrize("name", ["recommender", "text"])
def test_a_model_with_strings_converts_with_the_feeds_that_its_error_gives(
    reference, zoo, other_sizes, tmp_path, name
):
    model, file = zoo / name / "saved_model", tmp_path / "model.onnx"
    said = run("tfg-opt", model, "-o", file, check=False).stderr
    assert "it has no ONNX form" in said and not file.exists()
    flag, feeds = shlex.split(said.partition("to cut these off, add ")[2].splitlines()[0])
    assert "in ONNX Runtime" in run("tfg-opt", model, flag, feeds, "-o", file, "--check").stderr
    cuts = [typed.partition("=")[0] for typed in feeds.split(",")]
    before_the_cuts = tfg.load(model, fetches=cuts, signature="serving_default")
    for folder in (zoo / name, other_sizes / name):
        inputs = {key: x.astype(object) for key, x in np.load(folder / "input.npz").items()}
        values = tfg.Interpreter(before_the_cuts).run(inputs, cuts)
        fed = {
            cut.removesuffix(":0"): x.astype(bytes) if x.dtype == object else x for cut, x in values.items()
        }
        assert_right(reference, file, fed, np.load(folder / "expected.npz"))


def test_two_steps_of_training_leave_the_variables_that_tensorflow_leaves(reference):
    graphs = sorted(reference.written_by(ROOT / "tests/support/training_steps.py").glob("*/graph.pb"))
    assert len(graphs) > 5
    for graph in graphs:
        inputs, after = (dict(np.load(graph.with_name(f"{when}.npz"))) for when in ("before", "after"))
        model = Onnx(tfg.load(graph, feeds=[feed(*item) for item in inputs.items()], fetches=["Identity"]))
        for _ in range(2):
            inputs |= {name.removesuffix("_out"): value for name, value in model.run(inputs).items()}
        assert not [name for name in after if difference(after[name], inputs[name], 2e-4)], graph.parent.name


NOT_CONVERTED = {"HashedCrossing", "Hashing", "StringLookup", "TextVectorization"}


@pytest.mark.parametrize("part", range(2))
def test_keras_layers(reference, part):
    folder = reference.written_by(ROOT / "tests/support/keras_layers.py")
    saved = [name for name, reason in json.loads((folder / "layers.json").read_text()).items() if not reason]
    faults, refusals = {}, {}
    for name in saved[part::2]:
        try:
            model = Onnx(tfg.load(folder / name / "model", signature="infer"))
        except tfg.TfgError as error:
            refusals[name] = str(error)
            continue
        found = model.run(np.load(folder / name / "input.npz"))
        for key, expected in np.load(folder / name / "infer.npz").items():
            if how := difference(expected, found[key]):
                faults[name] = how
    print(len(saved[part::2]) - len(refusals), "layers convert; refused:", *refusals.values(), sep="\n")
    assert not faults
    assert refusals.keys() <= NOT_CONVERTED and len(saved) > 130


def test_the_frozen_graphs_of_the_corpus(corpus):
    faults, refusals, count = {}, {}, 0
    for path, feeds, expected in frozen_runs(corpus, is_full=IS_FULL):
        try:
            model = Onnx(tfg.load(path, feeds=[feed(*item) for item in feeds.items()], fetches=[*expected]))
        except tfg.TfgError as error:
            refusals[path.name] = str(error)
            continue
        count += 1
        for (name, value), found in zip(expected.items(), model.run(feeds).values(), strict=False):
            if how := difference(value, found):
                faults[path.name, name] = how
    print(count, "graphs convert; refused:", *(f"{k}: {v}" for k, v in refusals.items()), sep="\n")
    assert not faults
    assert count >= max(9 * len(refusals), 8)


UP_TO_THE_RUNTIME = "add_zero_sign", "double_reciprocal", "topk_unsorted"


def outcome_of_trap(source, case, one_run, feeds):
    if source.stem in UP_TO_THE_RUNTIME:
        return "up to the runtime"
    interpreter = tfg.Interpreter(tfg.load(source))
    if "init" in case:
        interpreter.run({}, [], case["init"])
    typed, fed = [feed(*item) for item in feeds.items()], {name.removesuffix(":0") for name in feeds}
    try:
        module = tfg.load(source, feeds=typed, fetches=case["fetches"], targets=case["targets"])
        model = Onnx(module)
    except tfg.TfgError as error:
        return "refused" if "refuses" not in str(error) else f"{source.stem}: {error}"
    unset = {
        x.name: np.zeros(model.ends[x.name], np.float32) for x in model.model.graph.input if x.name not in fed
    }
    try:
        found = model.run(unset | interpreter.state.variables() | feeds)
    except tfg.TfgError as error:  # Its Python interface has no bfloat16, and only UTF-8.
        return "up to the runtime" if re.search("UTF-8|bfloat16", str(error)) else f"{source.stem}: {error}"
    for (name, value), tensor in zip(found.items(), one_run["expect"], strict=False):
        if how := difference(array_of(tensor), value):
            return f"{source.stem}: {name}: {how}"
    return "same"


def test_a_trap_is_refused_or_keeps_its_results(traps):
    outcomes = Counter(outcome_of_trap(*trap) for trap in trap_runs(traps))
    print(outcomes)
    assert (
        outcomes.keys() == {"same", "refused", "up to the runtime"}
        and outcomes["same"] > 2 * outcomes["refused"]
    )
