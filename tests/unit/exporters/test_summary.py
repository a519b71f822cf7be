"""What the summary says of a model that does not state its inputs and outputs."""

import numpy as np
import pytest
from support.sketch import Sketch
from support.stored_models import MODELS

import tfg_dialect as tfg


def section(module, title):
    found = [
        part for part in tfg.to_bytes(module, "summary").decode().split("\n\n") if part.startswith(title)
    ]
    return [line.split() for part in found for line in part.splitlines()[1:]]


@pytest.mark.parametrize(
    ("name", "inputs", "outputs"),
    [
        ("trained/model.meta", ["x:0", "labels:0"], ["y:0", "loss:0"]),
        ("trained/eval.pb", ["x:0"], ["y:0"]),
        ("training_branch/model.meta", ["x:0"], ["y:0"]),
        ("pipeline/model.meta", ["x:0", "IteratorGetNext:1", "batch:0"], ["y:0", "z:0"]),
        ("without_saver", [], []),
    ],
)
def test_likely_inputs_and_outputs(name, inputs, outputs):
    rows = section(tfg.load(MODELS / name), "likely")
    assert [row[:2] for row in rows] == [["input", n] for n in inputs] + [["output", n] for n in outputs]


def test_flags():
    g = Sketch()
    g.PlaceholderWithDefault(g.body.constant(False), shape=(), name="dropout/keras_learning_phase")
    g.PlaceholderWithDefault(g.body.constant(np.float32(0.5)), shape=(), name="keep")
    g.input("keras_learning_phase", None, tfg.DType.UINT8)
    g.input("mask", (3,), tfg.DType.BOOL)
    assert section(g.module, "flags") == [
        ["dropout/keras_learning_phase", "bool", "default", "false"],
        ["keep", "float32", "default", "0.5"],
        ["keras_learning_phase", "uint8"],
    ]
    assert section(tfg.load(MODELS / "signatures"), "flags") == [["training", "normalize_training", "bool"]]


def test_functions_are_listed_where_there_is_no_signature():
    assert ["head.look_up"] in section(tfg.load(MODELS / "functions_only"), "functions")
    assert not section(tfg.load(MODELS / "captures"), "functions")
