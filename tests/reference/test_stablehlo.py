"""Lowered models give TensorFlow's answers in XLA and in IREE."""

import json
import math
from collections import Counter

import numpy as np
import pytest
from support.commands import ROOT, run
from support.exports import Export, names_of
from support.reference import IS_FULL
from support.trap_runs import array_of, feed, trap_runs

import tfg_dialect as tfg
from tfg_dialect.semantics.running.comparison import difference

LOWER = "tfg-lower-to-stablehlo"
WITH_STRINGS = ["recommender", "text"]
SMALL = ["audio", "bigru", "convnext", "detector", "lstm", "small_cnn", "unet"]
LARGE = ["efficientnet", "mobilenet_v2", "resnet50", "transformer"]
NOT_IN_IREE = [] if IS_FULL else ["resnet50"]
STEPS = [
    "train_step",
    "gradient_of_a_branch",
    "gradient_of_a_scan",
    "gradient_of_nested_control_flow",
    "cache_and_generator",
    "embedding_with_momentum",
    "convolutional_step",
]


def feeds_of(folder):
    return ",".join(feed(*item) for item in np.load(folder / "input.npz").items())


@pytest.mark.parametrize("name", [*SMALL, *LARGE])
def test_a_zoo_model_gives_tensorflows_answer(reference, zoo, tmp_path, name):
    lowered, flags = tmp_path / "model.mlir", ["--check"] if name in ("bigru", "detector") else []
    done = run(
        "tfg-opt",
        zoo / name / "saved_model",
        "--feeds",
        feeds_of(zoo / name),
        "-t",
        "stablehlo",
        "-o",
        lowered,
        *flags,
    )
    assert ("in XLA" in done.stderr) == bool(flags)
    for client in ["xla"] if name in NOT_IN_IREE else ["xla", "iree"]:
        checker = reference.folder / "client-python", reference.folder / "check_exported.py"
        assert run(*checker, client, zoo / name, lowered, cold=True).stdout.endswith(" ms\n")


@pytest.mark.parametrize("name", WITH_STRINGS)
def test_a_model_with_strings_is_refused_with_all_its_ops(zoo, tmp_path, name):
    command = "tfg-opt", zoo / name / "saved_model", "-t", "stablehlo", "-o", tmp_path / "model.mlir"
    said = run(*command, check=False).stderr
    assert "_Lookup (1 node, " in said and "tensors of string cannot be lowered" in said
    assert not any(tmp_path.iterdir())


def test_weights_as_arguments_are_those_of_the_checkpoint(zoo):
    folder = zoo / "lstm"
    module = tfg.load(folder / "saved_model", feeds=feeds_of(folder))
    (interpreter := tfg.Interpreter(module)).initialize()
    saved = {value.tobytes() for value in interpreter.state.variables().values()}
    tfg.run_passes(module, LOWER + "{weights-as-arguments=true}")
    export = Export(module)
    assert len(export.variables) == 11 and saved.issuperset(x.tobytes() for x in export.variables.values())
    found, expected = export.run(np.load(folder / "input.npz")), np.load(folder / "expected.npz")
    assert not difference(expected["output_0"], found["output_0"])


@pytest.fixture(scope="module")
def steps(reference):
    return reference.written_by(ROOT / "tests/support/training_steps.py")


def after_two_steps(module, x, **variables):
    tfg.run_passes(module, LOWER)
    export = Export(module, **variables)
    export.run({"x": x})
    return export.run({"x": x}), export.variables


def assert_close(expected, found):
    assert not {name: how for name in expected if (how := difference(expected[name], found[name], 2e-4))}


@pytest.mark.parametrize("name", STEPS)
def test_two_steps_leave_the_variables_that_tensorflow_leaves(steps, name):
    before, after = (dict(np.load(steps / name / f"{when}.npz")) for when in ("before", "after"))
    x = before.pop("x")
    handles = [feed(handle, value) for handle, value in before.items()]
    module = tfg.load(steps / name / "graph.pb", feeds=[feed("x", x), *handles], fetches=["Identity"])
    fetched, variables = after_two_steps(module, x, **before)
    assert any(difference(before[handle], after[handle]) for handle in before)
    assert_close(after, fetched | variables)


@pytest.mark.parametrize("name", STEPS[1:])
def test_a_signature_that_trains_starts_from_its_checkpoint(steps, name):
    x, after = np.load(steps / name / "before.npz")["x"], dict(np.load(steps / name / "after.npz"))
    module = tfg.load(steps / name / "model", feeds=feed("x", x))
    if name.startswith("gradient"):  # It makes no difference whether the user has frozen it already.
        tfg.run_passes(module, "tfg-freeze{keep-written=true}")
    fetched, variables = after_two_steps(module, x)
    assert not difference(after.pop("Identity"), fetched["output_0"])
    for value in variables.values():
        assert any(not difference(expected, value, 2e-4) for expected in after.values())


def test_a_tf1_checkpoint_goes_on_training(steps):
    x, after = np.load(steps / "tf1/before.npz")["x"], np.load(steps / "tf1/after.npz")
    module = tfg.load(steps / "tf1/model.meta", feeds=feed("x", x), fetches="loss", targets="train")
    fetched, variables = after_two_steps(module, x)
    assert_close(after, fetched | variables)


HUGE_LAYERS = "AugMix", "RandAugment"
WITH_TABLES_OR_STRINGS = "HashedCrossing", "Hashing", "StringLookup", "TextVectorization"
NOT_IN_TRAINING = "RandomCrop", "RandomElasticTransform"  # A size depends on random numbers.
NOT_LOWERED = {
    *(f"{name}.infer" for name in WITH_TABLES_OR_STRINGS),
    *(f"{name}.train" for name in NOT_IN_TRAINING),
}


@pytest.mark.parametrize("part", range(2))
def test_keras_layers(reference, part):
    folder = reference.written_by(ROOT / "tests/support/keras_layers.py")
    left_out = () if IS_FULL else HUGE_LAYERS
    saved = [name for name, reason in json.loads((folder / "layers.json").read_text()).items() if not reason]
    faults, refusals, count = {}, {}, 0
    for name in [name for name in saved if name not in left_out][part::2]:
        feeds, variables = dict(np.load(folder / name / "input.npz")), {}
        for mode in ["infer", "train"] if (folder / name / "train.npz").exists() else ["infer"]:
            module = tfg.load(folder / name / "model", signature=mode)
            try:
                tfg.run_passes(module, LOWER)
            except tfg.TfgError as error:
                refusals[f"{name}.{mode}"] = str(error)
                continue
            export = Export(module, **variables)  # TensorFlow ran both on the same seeds, in this order.
            found, variables, count = export.run(feeds), export.variables, count + 1
            for key, expected in np.load(folder / name / f"{mode}.npz").items():
                if how := difference(expected, found[key]):
                    faults[f"{name}.{mode}"] = how
    print(count, "signatures agree; refused:", *(f"{k}: {v}" for k, v in refusals.items()), sep="\n")
    assert not faults
    assert refusals.keys() <= NOT_LOWERED and count > 80


def outcome_of_trap(source, case, one_run, feeds):
    if source.stem in ("add_zero_sign", "topk_unsorted"):
        return "up to the compiler"  # XLA drops `+ 0`, and TensorFlow leaves the order of an unsorted top k open.
    if any(tensor["dtype"] == "string" for tensor in [*one_run["feeds"].values(), *one_run["expect"]]):
        return "refused"
    typed = [feed(name, x) for name, x in feeds.items()]
    interpreter = tfg.Interpreter(tfg.load(source))
    if "init" in case:
        interpreter.run({}, [], case["init"])
    module = tfg.load(source, feeds=typed, fetches=case["fetches"], targets=case["targets"])
    try:
        tfg.run_passes(module, LOWER)
    except tfg.TfgError:
        return "refused"
    if any(math.prod(tfg.shape_of(value)) > 2**24 for op in module.walk() for value in op.results):
        return "too large"  # XLA would set about folding terabytes.
    found = Export(module, **interpreter.state.variables()).run(feeds)
    for name, tensor in zip(names_of(module)[1], one_run["expect"], strict=False):
        if how := difference(array_of(tensor), found[name]):
            return f"{source.stem}: {name}: {how}"
    return "same"


def test_a_trap_is_refused_or_keeps_its_results(traps):
    outcomes = Counter(outcome_of_trap(*trap) for trap in trap_runs(traps))
    print(outcomes)
    assert (
        outcomes.keys() == {"same", "refused", "too large", "up to the compiler"}
        and outcomes["same"] > 2 * outcomes["refused"]
    )
