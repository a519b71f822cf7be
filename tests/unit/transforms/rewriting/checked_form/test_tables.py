"""Lookup tables in the checked form."""

import numpy as np
import pytest
from support.exports import Export, Onnx, assert_checked_form
from support.programs import graph_builder
from support.stored_models import MODELS, X, answer, rewritten

import tfg_dialect as tfg
from tfg_dialect.ir.regions import nested_nodes

I64, STRING = tfg.DType.INT64, tfg.DType.STRING
CONVERT = "tfg-to-checked-form"


class Model:
    """A frozen graph that looks `x` up in a table, and adds the table's size."""

    def __init__(self, op="HashTableV2", keys=I64, suffix="V2"):
        self.module, self.keys, self.suffix = tfg.new_module(), keys, suffix
        self.body, self.g = body, g = graph_builder(self.module)
        self.table = body.add(op, (), {"key_dtype": keys, "value_dtype": I64}, name="table").outputs[0]
        x = body.add("Placeholder", (), {"dtype": keys, "shape": (3,)}, name="x")
        found = body.add(f"LookupTableFind{suffix}", [self.table, x, g.constant(-9, I64)])
        body.add("AddV2", [found, body.add(f"LookupTableSize{suffix}", [self.table])], name="out")

    def fill(self, op, keys, values, name="fill"):
        columns = self.g.constant(keys, self.keys), self.g.constant(values, I64)
        self.body.add(op + self.suffix, [self.table, *columns], name=name)
        return self

    def run(self, x, passes=CONVERT, targets=()):
        tfg.choose_interface(self.module, fetches=["out"], targets=targets)
        tfg.run_passes(self.module, passes)
        return Export(self.module).run({"x": x})["out"].tolist()


@pytest.mark.parametrize(("op", "suffix"), [("HashTableV2", "V2"), ("HashTable", "")])
@pytest.mark.parametrize("initializer", ["InitializeTable", "LookupTableImport"])
def test_an_initializer_that_nothing_names(op, suffix, initializer):
    model = Model(op, STRING, suffix).fill(initializer, [b"b", b"a"], [10, 20])
    assert model.run([b"a", b"?", b"b"]) == [22, -7, 12]
    assert_checked_form(model.module)
    assert [n.op_type for n in nested_nodes(model.module) if n.op_type != "Const"] == ["_Lookup", "AddV2"]


def test_integer_keys_reach_stablehlo():
    model = Model().fill("InitializeTable", [7, -1], [10, 20])
    assert model.run([-1, 8, 7], "tfg-lower-to-stablehlo") == [22, -7, 12]


@pytest.mark.parametrize(
    ("dtype", "keys", "x"),
    [(I64, [7, -1], [-1, 8, 7]), (STRING, ["é".encode(), b""], [b"", b"?", "é".encode()])],
)
def test_a_table_reaches_onnx(dtype, keys, x):
    module = Model(keys=dtype).fill("InitializeTable", keys, [10, 20]).module
    tfg.choose_interface(module, fetches=["out"])
    assert Onnx(module).run({"x": x})["out"].tolist() == [22, -7, 12]


def test_a_target_chooses_among_initializers():
    def model():
        return Model().fill("InitializeTable", [1], [10], "a").fill("InitializeTable", [1], [20], "b")

    with pytest.raises(tfg.TfgError, match=r"choose one of .* with --targets"):
        model().run([1, 1, 1])
    assert model().run([1, 1, 2], targets=["b"]) == [21, 21, -8]


def test_a_file_is_read_only_if_it_is_given(tmp_path):
    (tmp_path / "words.txt").write_text("x\ny\n")

    def model():
        made = Model(keys=STRING)
        path = made.g.constant(b"elsewhere/words.txt", STRING)
        made.g.node("InitializeTableFromTextFileV2", made.table, path, key_index=-2, value_index=-1)
        return made

    with pytest.raises(tfg.TfgError, match="assets=FILE"):
        model().run([])
    assert model().run([b"y", b"x", b"z"], f'{CONVERT}{{assets="{tmp_path}/words.txt"}}') == [3, 2, -7]


@pytest.mark.parametrize(
    ("op", "reason"),
    [("HashTableV2", "the graph lacks its initializer"), ("MutableHashTableV2", "there is no checkpoint")],
)
def test_a_table_without_contents(op, reason):
    with pytest.raises(tfg.TfgError, match=f"table 'table' are not known: .*{reason}"):
        Model(op).run([])


@pytest.mark.parametrize("name", ["mutable_table", "dense_table"])
def test_a_saved_models_table(name):
    np.testing.assert_allclose(Export(rewritten(name, CONVERT)).run({"x": X})["y"], answer(name), rtol=1e-5)


def test_a_placeholder_is_given_the_path_of_a_file(tmp_path):
    (tmp_path / "words.txt").write_text("x\ny\n")

    def model():
        made = Model(keys=STRING)
        path = made.body.add("Placeholder", (), {"dtype": STRING}, name="path").outputs[0]
        made.g.node("InitializeTableFromTextFileV2", made.table, path, key_index=-2, value_index=-1)
        return made

    with pytest.raises(tfg.TfgError, match='assets="path=FILE"'):
        model().run([])
    assert model().run([b"y", b"x", b"z"], f'{CONVERT}{{assets="path={tmp_path}/words.txt"}}') == [3, 2, -7]


def test_a_table_that_is_written_is_refused():
    body, g = graph_builder(module := tfg.load(MODELS / "mutable_table"))
    (table,) = (node for node in body.nodes if node.op_type == "MutableHashTableV2")
    body.add("LookupTableRemoveV2", [table, g.constant([1], I64)], name="remove")
    tfg.choose_interface(module, fetches=["y"], targets=["remove"])
    with pytest.raises(tfg.TfgError, match=r"'remove'\): it writes table"):
        tfg.run_passes(module, CONVERT)


def test_a_table_of_a_tf1_meta_graph():
    module = rewritten("with_table/model.meta", CONVERT, fetches=["y"])
    np.testing.assert_allclose(Export(module).run({"x": X})["y"], answer("with_table"), rtol=1e-5)
