"""The forms that the API's arguments may take."""

from support.commands import ROOT

import tfg_dialect as tfg

EXAMPLE = ROOT / "examples/dense.pbtxt"


def test_a_string_counts_as_a_list_of_one(model, tmp_path):
    (op_list := tmp_path / "ops.pbtxt").write_text('op { name: "Mine" }')
    module = tfg.load(model, tags="serve", op_lists=str(op_list), fetches="y")
    assert [str(port.tensor) for port in tfg.interface_of(module).entries[0].fetches] == ["y"]
    results = tfg.Interpreter(tfg.load(EXAMPLE)).run({"x": [[2, 1]]}, "logits", "gate")
    assert {name: array.tolist() for name, array in results.items()} == {"logits": [[-1.0]]}


def test_passes_may_be_a_list_of_names():
    module = tfg.load(EXAMPLE, fetches=["out"])
    tfg.run_passes(module, ["tfg-cse", "tfg-prune"])
    assert [node.node_name for node in tfg.graph_of(module).nodes] == ["x", "w", "logits", "gate", "out"]
