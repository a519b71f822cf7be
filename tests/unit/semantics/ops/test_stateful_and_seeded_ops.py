"""What recorded answers cannot show: which ops stay unfolded, and what tables leave in a session."""

import numpy as np
import pytest
from support.programs import graph_builder

import tfg_dialect as tfg
from tfg_dialect import DType
from tfg_dialect.semantics.ops.core.computing import evaluate
from tfg_dialect.semantics.ops.kernel_support.values import SessionState

BUILDERS = {
    "StatelessRandomGetKeyCounter": lambda g: g.StatelessRandomGetKeyCounter(g.constant([1, 2])),
    "StatelessRandomUniformInt": lambda g: g.StatelessRandomUniformInt(
        g.constant([2]), g.constant([1, 2]), 0, 9
    ),
    "RandomShuffle": lambda g: g.RandomShuffle(g.constant([1, 2, 3])),
    "XlaDynamicSlice": lambda g: g.XlaDynamicSlice(g.constant([1, 2]), g.constant([0]), g.constant([1])),
    "RaggedTensorToVariant": lambda g: g.RaggedTensorToVariant(
        [g.constant([0, 2])], g.constant([1, 2]), batched_input=True
    ),
    "SerializeSparse": lambda g: g.SerializeSparse(
        *(g.constant(x, DType.INT64) for x in ([[0]], [5], [1])), out_type=DType.VARIANT
    ),
    "DeviceIndex": lambda g: g.DeviceIndex(device_names=["GPU", "CPU"]),
}


@pytest.mark.parametrize("op", BUILDERS)
def test_a_result_that_is_up_to_the_runtime_does_not_fold(op):
    module = tfg.new_module()
    body, g = graph_builder(module)
    body.add("Identity", [BUILDERS[op](g)], name="y")
    tfg.choose_interface(module, fetches=["y"])
    tfg.Interpreter(module).run()
    tfg.run_passes(module, "tfg-constant-folding{fast-math=true}")
    assert op in [node.op_type for node in body.nodes]


def test_a_copy_of_a_session_has_a_table_of_its_own():
    def insert(state, keys, values):
        attrs = {"key_dtype": DType.STRING, "value_dtype": DType.INT64}
        (table,) = evaluate("MutableHashTableV2", [], attrs, state=state, node_name="ids")
        evaluate("LookupTableInsertV2", [table, np.array(keys, object), np.array(values)], {})
        return table

    first, second = SessionState(), SessionState()
    original = insert(first, [b"b", b"a"], [2, 1])
    second.copy_variables_from(first)
    changed = insert(second, [b"a"], [7])
    assert [x.tolist() for x in original.contents()] == [[b"a", b"b"], [1, 2]]
    assert [x.tolist() for x in changed.contents()] == [[b"a", b"b"], [7, 2]]
