"""Real graphs come back unchanged, and TFG text passes both ways between us and TensorFlow."""

import csv
import json
import re
from pathlib import Path

import pytest
from support.commands import ROOT, SCRIPTS, run
from support.reference import IS_FULL, corpus_graphs, share, small_corpus_graphs

import tfg_dialect as tfg
from tfg_dialect.api.loading import read_input
from tfg_dialect.importers.files import decode_message

PARTS = (
    4  # The corpus is shared out, since each graph takes three starts of TensorFlow until they are cached.
)
COMPARE = """
import json, sys
from pathlib import Path
from check_roundtrip import difference, load, tf
def graph(path):
    loaded = load(Path(path), tf.compat.v1.GraphDef())
    # The checker compares huge tensors by their encoding, and one zero or no value both say "all zeros".
    for node in [node for function in loaded.library.function for node in function.node_def]:
        if node.op == "Const" and node.attr["value"].tensor.int_val == [0]:
            node.attr["value"].tensor.ClearField("int_val")
    return loaded
pairs = json.loads(Path(sys.argv[1]).read_text())
print(json.dumps([f"{new}: {found}" for old, new in pairs if (found := difference(graph(old), graph(new)))]))
"""


def original_graph(path):
    content, format, _, weights = read_input(path, None)
    message = decode_message(content, format)
    message = weights.restored(message) if weights else message
    message = message.meta_graphs[0] if hasattr(message, "meta_graphs") else message
    return getattr(message, "graph_def", message)


def assert_all_come_back(reference, corpus, *command):
    summary = reference.python(reference.folder / "check_roundtrip.py", corpus, "--", *command).stdout
    count = len(corpus_graphs(corpus))
    assert f"{count}/{count} graphs come back unchanged" in summary


def test_directly(reference, corpus):
    assert_all_come_back(reference, corpus, "tfg-opt", "{input}", "-o", "{output}")


def test_through_text(reference, corpus, tmp_path):
    rows = share(small_corpus_graphs(corpus), 2)
    with (tmp_path / "MANIFEST.tsv").open("w") as manifest:
        writer = csv.DictWriter(manifest, rows[0].keys(), delimiter="\t")
        writer.writeheader()
        writer.writerows(rows)
    script = '"$0" "$1" -o "$2.mlir" && "$0" "$2.mlir" -o "$2"'
    assert_all_come_back(reference, tmp_path, "sh", "-c", script, "tfg-opt", "{input}", "{output}")


def test_no_file_grows(corpus):
    rows = [row for row in corpus_graphs(corpus) if row["cpp_tfg"] == "accepted" or "OpDef" in row["cpp_tfg"]]
    sizes = {row["path"]: len(tfg.to_bytes(tfg.load(row["path"]))) for row in rows}
    assert len(sizes) > 100
    assert not {path for path, size in sizes.items() if size > 1.01 * original_graph(path).ByteSize()}


@pytest.mark.parametrize("part", range(PARTS))
@pytest.mark.parametrize("generic", [False, True], ids=["custom", "generic"])
def test_text_is_tensorflows(reference, corpus, tmp_path, generic, part):
    """Whoever parses the text, the GraphDef is the one that the text's writer would have exported."""
    form, pairs, left_out = ["--generic"] * generic, [], []
    for row in share(small_corpus_graphs(corpus)[part::PARTS], 2, generic):
        stem = tmp_path / re.sub(r"\W", "_", str(row["path"].relative_to(corpus)))
        source, theirs, ours = (Path(f"{stem}.{end}") for end in ("pb", "theirs.mlir", "ours.mlir"))
        source.write_bytes(original_graph(row["path"]).SerializeToString())
        printed = reference.tfg(source, *form, check=False)
        theirs.write_text(printed.stdout)
        if printed.returncode or reference.tfg(theirs, output=Path(f"{theirs}.pb"), check=False).returncode:
            left_out.append(row)
            continue
        tfg.save(tfg.load(theirs), f"{theirs}.by_us.pb")
        ours.write_text(tfg.to_text(tfg.load(row["path"]), generic=generic))
        reference.tfg(ours, output=Path(f"{ours}.by_them.pb"))
        exported = tfg.to_graph_def(tfg.load(f"{ours}.by_them.pb"))
        assert not re.search(r'key: "(tfg\.|_mlir_(name|device|fulltype))', str(exported)), row["path"]
        assert node_contents(exported) == node_contents(original_graph(row["path"])), row["path"]
        pairs.append((f"{theirs}.pb", f"{theirs}.by_us.pb"))
    assert len(pairs) > (100 if IS_FULL else 36) / PARTS, [row["path"] for row in left_out]
    (tmp_path / "pairs.json").write_text(json.dumps(pairs))
    assert json.loads(reference.python("-c", COMPARE, tmp_path / "pairs.json").stdout) == []


def node_contents(graph):
    """What TensorFlow's exporter does keep of every node, with tensors compared by value."""
    module = tfg.from_proto(graph)
    tfg.run_passes(module, "tfg-add-default-attrs")
    bodies = {**tfg.functions_of(module), "": tfg.graph_of(module)}
    return {
        (name, node.node_name): (node.op_type, node.attributes, [*map(tfg.edge_name, node.operands)])
        for name, body in bodies.items()
        for node in body.nodes
    }


@pytest.mark.parametrize(
    "imports", ["tensorflow as tf, tfg_dialect as tfg", "tfg_dialect as tfg, tensorflow as tf"]
)
def test_tensorflow_can_share_the_process(reference, imports):
    packages = run(SCRIPTS / "python", "-c", "import sysconfig; print(sysconfig.get_path('purelib'))").stdout
    script = f"""
import site; site.addsitedir({packages.strip()!r})
import {imports}
double = tf.function(lambda x: (x + 1) * (x + 1)).get_concrete_function(tf.TensorSpec([]))
module = tfg.from_proto(double.graph.as_graph_def())
tfg.run_passes(module, "tfg-cse")
graph_def = tf.compat.v1.GraphDef.FromString(tfg.to_bytes(module))
result = tf.function(lambda: tf.import_graph_def(graph_def, {{"x": tf.constant(2.0)}}, ["Identity:0"]))()
print(len(graph_def.node), float(result[0]))
"""
    assert reference.python("-c", script, cold=True).stdout == "5 9.0\n"


def test_generated_data_is_current(reference, tmp_path):
    reference.python(ROOT / "scripts/generate_tensorflow_data.py", tmp_path)
    for name in ("schemas.binpb", "ops.binpb"):
        assert (tmp_path / name).read_bytes() == (ROOT / "tfg_dialect/proto" / name).read_bytes()
