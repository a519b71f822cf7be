"""Models of the kinds that people deploy run, and the check compares all their outputs."""

import numpy as np
import pytest
from support.commands import run
from support.reference import IS_FULL

import tfg_dialect as tfg
from tfg_dialect.semantics.running.comparison import difference

LARGE = ["convnext", "efficientnet", "mobilenet_v2", "resnet50", "transformer"]
SLOWEST = ["efficientnet", "resnet50"]  # They have the same kinds of layer as mobilenet_v2 and convnext.
ZOO = [*LARGE, "audio", "bigru", "detector", "lstm", "recommender", "small_cnn", "text", "unet"]


@pytest.mark.parametrize("name", ZOO)
def test_the_run_command_gives_tensorflows_answer(zoo, name, tmp_path):
    run(
        "tfg-run", zoo / name / "saved_model", "--input", zoo / name / "input.npz", "-o", tmp_path / "out.npz"
    )
    expected, found = np.load(zoo / name / "expected.npz"), np.load(tmp_path / "out.npz")
    assert {key: difference(expected[key], found[key]) for key in found} == dict.fromkeys(expected)


@pytest.mark.parametrize("name", [name for name in ZOO if IS_FULL or name not in SLOWEST])
def test_freezing_and_optimizing_are_checked_on_generated_inputs(zoo, name):
    module = tfg.load(zoo / name / "saved_model", signature="serving_default")
    report = tfg.check_passes(module, "tfg-freeze,tfg-optimize", strict=IS_FULL or name not in LARGE)
    assert sorted(report.keys[result] for result in report.checked) == sorted(
        np.load(zoo / name / "expected.npz")
    )
    assert (report.unchecked, report.stand_ins) == ({}, [])
