"""Each of TensorFlow's three loaders gives for a rewritten model what the original computes."""

import json

import numpy as np
import pytest
from support.commands import ROOT, run
from support.stored_models import MODELS, X, answer

ALL, PYTHON, OBJECT = ["object", "session", "C++"], ["object", "session"], ["object"]
OPTIMIZE, FREEZE = ["-p", "tfg-optimize"], ["-p", "tfg-freeze,tfg-optimize"]
Y, DEFAULT = ["--fetches", "y"], ["--signature", "serving_default"]
# A model that is not frozen works in the loaders in which the original does.
CASES = [
    ("without_saver", [], OBJECT),
    ("without_saver", [*DEFAULT, *OPTIMIZE], OBJECT),
    ("without_saver", FREEZE, ALL),
    ("keras_model", OPTIMIZE, OBJECT),
    ("keras_model", FREEZE, ALL),
    ("captures", ["-p", "tfg-dedupe-hoist-constant{max-size=999}"], ALL),
    ("captures", OPTIMIZE, ALL),
    ("captures", FREEZE, ALL),
    ("dense_table", FREEZE, ALL),
    ("local_variables", [], OBJECT),
    ("local_variables", DEFAULT, ALL),
    ("local_variables", FREEZE, ALL),
    ("default_saver", [*DEFAULT, *OPTIMIZE], PYTHON),
    ("default_saver", FREEZE, ALL),
    ("with_table/model.meta", [*Y, *OPTIMIZE], ALL),
    ("with_table/model.meta", [*Y, *FREEZE], ALL),
    ("signatures", [*DEFAULT, "--signature", "embed", *OPTIMIZE], ALL),
    ("signatures", [*DEFAULT, "--signature", "embed", *FREEZE], ALL),
    ("signatures", ["--signature", "normalize", "-p", "tfg-bind{training=false},tfg-freeze"], ALL),
    ("signatures", ["--signature", "normalize", "-p", "tfg-freeze{drop-updates=true}"], ALL),
    ("signatures", ["--signature", "normalize", "-p", "tfg-freeze{keep-written=true}"], ALL),
    ("functions_only", ["--signature", "project", "--signature", "head.look_up", *FREEZE], ALL),
    ("functions_only", ["--signature", "project", *OPTIMIZE], ["session", "C++"]),
    ("v1_format/model-7.meta", Y, PYTHON),
    ("v1_shards/model-7.meta", [*Y, *FREEZE], ALL),
    ("training_branch/model.meta", [*Y, "-p", "tfg-bind{training=false},tfg-freeze"], ALL),
    ("training_branch/frozen.pb", [*Y, "-p", "tfg-freeze{drop-updates=true}"], ALL),
]

# For each reported model: how TensorFlow runs the original, and commands whose results must agree with that.
REPORTED = {
    ("skip_saver", "object"): [([], OBJECT), (OPTIMIZE, OBJECT), (FREEZE, ALL)],
    ("captured_constants", "object"): [(["-p", "tfg-dedupe-hoist-constant"], ALL), (FREEZE, ALL)],
    ("local_variable", "object"): [(DEFAULT, ALL), (FREEZE, ALL)],
    ("ragged_output", "object"): [(["-p", "tfg-freeze"], ALL), (FREEZE, ALL)],
    ("keras3_saved", "object"): [(OPTIMIZE, OBJECT), (["-p", "tfg-freeze"], ALL)],
    ("signature_keys", "object"): [
        (["--fetches", "scores,boxes,classes", "--feeds", "pixels=2x3", *FREEZE], ALL)
    ],
    ("no_signature:f", "function"): [(["--signature", "f", "-p", "tfg-freeze"], ALL)],
    ("meta_with_table/ck.meta:x:out", "meta"): [(["--fetches", "out", "-p", "tfg-freeze"], ALL)],
    ("iterator/m.ckpt.meta:IteratorGetNext:y", "meta"): [
        ([*Y, "--feeds", "IteratorGetNext:0", *FREEZE], ALL)
    ],
    ("dead_write/m.ckpt.meta:x:y", "meta"): [([*Y, "-p", "tfg-bind{phase=false},tfg-freeze"], ALL)],
}


def outcomes(reference, cases, tmp_path, models=MODELS, x=X):
    jobs = []
    for number, (name, flags, loaders) in enumerate(cases):
        folder = models / name if flags is None else tmp_path / str(number)
        if flags is not None:
            run("tfg-opt", models / name, *flags, "-o", f"{folder}/")
        jobs.append((str(folder), x.tolist(), loaders))
    (tmp_path / "jobs.json").write_text(json.dumps(jobs))
    done = reference.python(ROOT / "tests/support/three_loaders.py", tmp_path / "jobs.json")
    found = json.loads(done.stdout.splitlines()[-1])
    errors = [
        (c, n, r) for c, each in zip(cases, found, strict=True) for n, r in each.items() if type(r) is str
    ]
    assert not errors, "\n".join(map(str, errors))
    return found


def test_recorded_answers(reference, tmp_path):
    for case, outcome in zip(CASES, outcomes(reference, CASES, tmp_path), strict=True):
        for loader, results in outcome.items():
            assert results, (case, loader)
            for key, (value,) in results.items():
                np.testing.assert_allclose(value, answer(case[0], key), 1e-5, err_msg=str((case, loader)))


def test_composite_outputs_and_custom_gradients(reference, tmp_path):
    cases = [
        ("composite", None, ALL),
        ("composite", ["--signature", "ragged", "--signature", "sparse", "-p", "tfg-freeze"], ALL),
        ("captures", None, ["gradient"]),
        ("captures", OPTIMIZE, ["gradient"]),
    ]
    composite, frozen, gradient, optimized = outcomes(reference, cases, tmp_path)
    assert (frozen, optimized) == (composite, gradient)


def test_reported_models(reference, faults, tmp_path):
    cases = []
    for (original, loader), commands in REPORTED.items():
        cases += [(original, None, [loader]), *((original.partition(":")[0], *each) for each in commands)]
    expected = {}
    for case, outcome in zip(cases, outcomes(reference, cases, tmp_path, faults), strict=True):
        if case[1] is None:
            (expected,) = outcome.values()
        for loader, results in outcome.items():
            assert results and results.keys() == expected.keys(), (case, loader)
            for key, parts in results.items():
                for part, wanted in zip(parts, expected[key], strict=True):
                    np.testing.assert_allclose(part, wanted, 1e-5, err_msg=str((case, loader)))


@pytest.mark.parametrize("name", ["averaged_weights/eval.pb", "v1_checkpoint/m.ckpt.meta"])
def test_reported_checkpoints(reference, faults, name, tmp_path):
    folder = (faults / name).parent
    checkpoint = ["--checkpoint", folder / "m.ckpt"] * name.endswith(".pb")
    (x,) = np.load(folder / "in.npz").values()
    (outcome,) = outcomes(
        reference, [(name, [*checkpoint, *Y, "-p", "tfg-freeze"], ALL)], tmp_path, faults, x
    )
    for loader in ALL:
        np.testing.assert_allclose(
            outcome[loader]["serving_default/y"][0], np.load(folder / "want.npy"), 1e-5
        )


def test_a_reported_update_of_a_constant(reference, faults, tmp_path):
    name = "assign_to_const.pb"
    assert "drop-updates=true" in run("tfg-opt", faults / name, *OPTIMIZE).stderr
    (outcome,) = outcomes(reference, [(name, ["-p", "tfg-freeze{drop-updates=true}"], ALL)], tmp_path, faults)
    assert outcome["object"] == outcome["session"] == outcome["C++"] != {}
