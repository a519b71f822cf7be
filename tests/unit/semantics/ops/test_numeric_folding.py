"""Which numeric ops may be replaced by their results."""

import numpy as np
import pytest
from support.op_cases.steps import step
from support.op_cases.topics.image_files import FILES

import tfg_dialect as tfg

_MATRIX = np.array([[2, 1], [1, 3]], np.float32)
_BOXES = [[0.0, 0.0, 1.0, 1.0], [0.0, 0.0, 1.0, 0.9]]


def folds(case, options=""):
    op, inputs, attrs = case
    module = tfg.new_module()
    body = tfg.Body(tfg.graph_of(module))
    body.add(op, [body.constant(x) for x in inputs], attrs, name="y")
    tfg.choose_interface(module, fetches=["y"])
    tfg.run_passes(module, f"tfg-constant-folding{options}")
    return op not in {node.op_type for node in tfg.graph_of(module).nodes}


def test_exact_results_fold():
    assert folds(step("NonMaxSuppressionV3", _BOXES, [0.5, 0.7], 2, 0.5, 0.0))
    assert folds(step("MatrixDiagPart", _MATRIX))


@pytest.mark.parametrize("case", [step("MatrixInverse", _MATRIX), step("FakeQuantWithMinMaxArgs", _MATRIX)])
def test_rounded_results_fold_only_on_request(case):
    assert not folds(case)
    assert folds(case, "{fast-math=true}")


@pytest.mark.parametrize(
    "case", [step("DecodeJpeg", FILES["grey.jpg"]), step("Svd", _MATRIX), step("Qr", _MATRIX)]
)
def test_results_that_depend_on_a_library_never_fold(case):
    assert not folds(case, "{fast-math=true}")
