"""The checked form of zoo models with tables and composites, against TensorFlow's answers."""

from collections import Counter

import numpy as np
import pytest
from support.exports import Export

import tfg_dialect as tfg
from tfg_dialect.ir.regions import nested_nodes

OWN_OPS = {"convnext": {"_LayerNorm": 10, "_Gelu": 5}, "text": {"_Lookup": 1}}


@pytest.mark.parametrize("name", OWN_OPS)
def test_own_ops_give_tensorflows_answer(zoo, name):
    module = tfg.load(zoo / name / "saved_model")
    tfg.run_passes(module, "tfg-to-checked-form,tfg-fuse-composites")
    assert Counter(node.op_type for node in nested_nodes(module) if node.op_type[0] == "_") == OWN_OPS[name]
    found = Export(module).run(np.load(zoo / name / "input.npz"))
    for key, expected in np.load(zoo / name / "expected.npz").items():
        np.testing.assert_allclose(found[key], expected, rtol=1e-3, atol=1e-5)
