"""Where tfg-freeze and the interpreter find the values of variables."""

import logging
import shutil

import numpy as np
import pytest
from support.checkpoint_writer import write_checkpoint
from support.commands import run
from support.sketch import Sketch
from support.stored_models import MODELS, X, answer, assert_frozen, assert_gives, op_types, results, rewritten

import tfg_dialect as tfg
from tfg_dialect.exporters.saved_model.meta_graph import to_meta_graph
from tfg_dialect.model.checkpoint import Checkpoint

F32 = tfg.DType.FLOAT32
TRAINED = {"checkpoint": MODELS / "trained/model", "fetches": ["y"]}
AVERAGED = np.load(MODELS / "trained/averaged.npy")
BY_OBJECTS = [("without_saver", "serving_default/y"), ("keras_model", "serving_default/output_0")]


def only_input(module):
    (entry,) = (entry for entry in tfg.interface_of(module).entries if entry.role == tfg.Role.SIGNATURE)
    return {entry.feeds[0].key: X}


@pytest.mark.parametrize(("name", "key"), BY_OBJECTS)
@pytest.mark.parametrize("before", ["", "tfg-optimize"])
def test_values_come_from_the_object_graph(name, key, before, tmp_path):
    """Also once the calls that tie variables to objects are inlined, and the model is written and read again."""
    tfg.save(rewritten(name, before), f"{tmp_path}/copy/")
    module = tfg.parse(tfg.to_text(tfg.load(tmp_path / "copy")))
    assert_gives(module, answer(name, key), only_input(module))
    tfg.run_passes(module, "tfg-freeze")
    assert_frozen(module)
    assert_gives(module, answer(name, key), only_input(module))


def test_the_check_covers_a_keras_model():
    report = tfg.check_passes(tfg.load(MODELS / "keras_model"), "tfg-freeze,tfg-optimize")
    assert len(report.checked) == 1


def test_a_variable_that_no_saver_restores_cannot_stay_in_the_checkpoint():
    with pytest.raises(tfg.TfgError, match="cannot stay in the checkpoint: no saver restores it"):
        rewritten("keras_model", "tfg-freeze{max-variable-bytes=1}")


@pytest.mark.parametrize("name", ["v1_format", "v1_shards"])
def test_v1_checkpoints(name):
    module = tfg.load(MODELS / name / "model-7.meta", fetches=["y"])
    assert_gives(module, answer(name))
    tfg.run_passes(module, "tfg-freeze")
    assert_frozen(module)
    assert_gives(module, answer(name))


@pytest.mark.parametrize("given", ["model-7", "model-7-00001-of-00002", "model-7-?????-of-00002"])
def test_each_way_to_name_a_sharded_v1_checkpoint(given):
    options = {"checkpoint": MODELS / "v1_shards" / given, "fetches": ["y"]}
    assert_gives(rewritten("v1_format/model-7.meta", "tfg-freeze", **options), answer("v1_shards"))


def test_a_missing_v1_shard_is_an_error(tmp_path):
    folder = shutil.copytree(MODELS / "v1_shards", tmp_path / "copy")
    (folder / "model-7-00001-of-00002").unlink()
    with pytest.raises(tfg.TfgError, match="no such tensor"):
        rewritten(folder / "model-7.meta", "tfg-freeze", fetches=["y"])


def test_a_damaged_v1_checkpoint_raises_nothing_else(tmp_path):
    sound, refused = (MODELS / "v1_format/model-7").read_bytes(), 0
    expected = Checkpoint(MODELS / "v1_format/model-7").read("w")
    for position in range(len(sound)):
        (tmp_path / "c").write_bytes(sound[:position] + bytes([sound[position] ^ 1]) + sound[position + 1 :])
        try:
            np.testing.assert_array_equal(Checkpoint(tmp_path / "c").read("w"), expected)
        except tfg.TfgError:
            refused += 1
    assert refused > len(sound) / 2


def with_saver(g, restore, file, tmp_path):
    meta_graph = to_meta_graph(g.module)
    meta_graph.saver_def.restore_op_name = restore.node_name
    meta_graph.saver_def.filename_tensor_name = f"{file.node_name}:0"
    (tmp_path / "old.meta").write_bytes(meta_graph.SerializeToString())
    return tfg.load(tmp_path / "old.meta", checkpoint=MODELS / "v1_format/model-7", fetches=["y"])


def test_a_saver_from_before_restore_v2(tmp_path):
    """It has one op for each tensor, and here the variable's name is not its key."""
    g = Sketch()
    variable = g.Variable(name="renamed", dtype=F32, shape=(2,))
    g.Identity(variable, name="y")
    file, key, part = (g.body.constant(np.array(text, object)) for text in (b"model", b"b", b""))
    restore = g.Assign(variable, g.RestoreSlice(file, key, part, dt=F32))
    module = with_saver(g, restore, file, tmp_path)
    expected = Checkpoint(MODELS / "v1_format/model-7").read("b")
    assert_gives(module, expected, {})
    tfg.run_passes(module, "tfg-freeze")
    assert_gives(module, expected, {})


def test_the_interpreter_runs_a_saver_that_computes(tmp_path):
    g = Sketch()
    variable = g.VariableV2(name="b", dtype=F32, shape=(2,))
    g.Identity(variable, name="y")
    file, keys, parts = (g.body.constant(np.array(text, object)) for text in (b"model", [b"b"], [b""]))
    restore = g.Assign(variable, g.Neg(g.RestoreV2(file, keys, parts, dtypes=[F32])))
    module = with_saver(g, restore, file, tmp_path)
    assert_gives(module, -Checkpoint(MODELS / "v1_format/model-7").read("b"), {})
    with pytest.raises(tfg.TfgError, match="the saver computes its value"):
        tfg.run_passes(module, "tfg-freeze")


def test_a_bare_graphs_own_restore_op_decides():
    assert_gives(tfg.load(MODELS / "trained/eval.pb", **TRAINED), AVERAGED)
    assert_gives(rewritten("trained/eval.pb", "tfg-freeze", **TRAINED), AVERAGED)
    assert not np.allclose(AVERAGED, answer("trained"))


@pytest.mark.parametrize("source", ["trained/eval.pb", "trained/model.meta"])
def test_averages_on_request(source):
    assert_gives(rewritten(source, "tfg-freeze{averages=true}", **TRAINED), AVERAGED)
    assert_gives(rewritten(source, "tfg-freeze{averages=false}", **TRAINED), answer("trained"))


def test_unused_averages_are_pointed_out(caplog):
    caplog.set_level(logging.INFO)
    assert_gives(rewritten("trained/model.meta", "tfg-freeze", **TRAINED), answer("trained"))
    assert "tfg-freeze{averages=true}" in caplog.text


def test_averages_that_are_not_there_or_cannot_be_restored():
    with pytest.raises(tfg.TfgError, match="no average of these variables"):
        rewritten("v1_format/model-7.meta", "tfg-freeze{averages=true}", fetches=["y"])
    with pytest.raises(tfg.TfgError, match="no saver restores the value that was asked for"):
        rewritten("trained/model.meta", "tfg-freeze{averages=true max-variable-bytes=8}", **TRAINED)


@pytest.mark.parametrize(("averages", "weight"), [("true", 2), ("false", 1)])
def test_a_variable_that_is_an_average_keeps_its_value(averages, weight, tmp_path):
    """A batch norm keeps the average of a tensor, which has no plain value in the checkpoint."""
    g, values = Sketch(), {"w": 1, "w/smooth": 2, "moments/mean/smooth": 10}
    g.Add(
        *(g.VariableV2(name=name, dtype=F32, shape=(1,)) for name in ("w", "moments/mean/smooth")), name="y"
    )
    write_checkpoint(tmp_path / "c", {key: np.full(1, value, np.float32) for key, value in values.items()})
    passes = f"tfg-freeze{{averages={averages} average-name=smooth}}"
    module = rewritten(g.saved(tmp_path / "g.pb"), passes, checkpoint=tmp_path / "c")
    assert results(module, {})["y"] == 10 + weight


def test_hints_sort_versions_as_numbers(tmp_path):
    for version in (9, 10, 2):
        shutil.copytree(MODELS / "without_saver", tmp_path / str(version))
        write_checkpoint(tmp_path / f"model.ckpt-{version}", {"w": np.ones(1)})
    assert run("tfg-opt", tmp_path, check=False).stderr.endswith("10'?\n")
    with pytest.raises(tfg.TfgError, match=r"did you mean '.*model\.ckpt-10'"):
        tfg.load(MODELS / "trained/eval.pb", checkpoint=tmp_path)


def test_a_table_whose_op_has_inputs_keeps_its_saver():
    roles = {entry.role for entry in tfg.interface_of(rewritten("dense_table", "tfg-freeze")).entries}
    assert tfg.Role.SAVER in roles


@pytest.mark.parametrize("name", ["mutable_table", "dense_table"])
def test_a_mutable_table_gets_its_entries_from_the_checkpoint(name):
    module, expected = tfg.load(MODELS / name), answer(name, "serving_default/y")
    assert 5 in expected
    assert_gives(module, expected, only_input(module))


def test_a_batch_function_runs_and_its_captured_variables_are_frozen():
    module, expected = tfg.load(MODELS / "batched"), answer("batched", "serving_default/y")
    assert_gives(module, expected, only_input(module))
    tfg.run_passes(module, "tfg-freeze,tfg-optimize")
    assert_frozen(module)
    assert "BatchFunction" in op_types(module)
    assert_gives(module, expected, only_input(module))


def test_an_anonymous_table_is_refused():
    module = tfg.load(MODELS / "dense_table")
    body = tfg.Body(tfg.graph_of(module))
    table = next(node for node in body.nodes if node.op_type == "MutableDenseHashTableV2")
    types = {key: table.attr(key) for key in ("key_dtype", "value_dtype")}
    body.replace(table, body.add("AnonymousMutableDenseHashTable", table.inputs, types))
    with pytest.raises(tfg.TfgError, match="makes a new, empty resource in each run"):
        tfg.run_passes(module, "tfg-freeze")


def test_a_function_that_captures_an_asset_keeps_it(tmp_path):
    tfg.save(rewritten("dense_table", "tfg-freeze,tfg-optimize", signature="read"), f"{tmp_path}/new/")
    assert (tmp_path / "new/assets/word.txt").read_text() == "word"
    assert "AssignVariableOp" in op_types(tfg.load(tmp_path / "new"))


@pytest.mark.parametrize("passes", ["tfg-bind{training=false}", "tfg-bind{training=false},tfg-freeze"])
def test_a_signature_that_the_object_graph_hides_gets_a_warning(passes, caplog):
    to_meta_graph(rewritten("signatures", passes, signature="normalize"))
    assert ("only the other loaders see 'normalize'" in caplog.text) == ("freeze" not in passes)


def test_an_option_without_a_value_asks_for_averages():
    assert_gives(rewritten("trained/model.meta", "tfg-freeze{averages}", fetches=["y"]), AVERAGED)
