"""Large weights go around protobuf and around the text. Files come out as if they had not."""

import sys
from itertools import pairwise

import numpy as np
import pytest
from support.commands import run

import tfg_dialect as tfg
from tfg_dialect.importers import files
from tfg_dialect.proto.schemas import GraphDef, SavedModel
from tfg_dialect.proto.weights import LEAST_WEIGHT_BYTES

COUNT = LEAST_WEIGHT_BYTES // 4
GROUP = b"\xa3\x06\x08\x01\xa4\x06"


@pytest.fixture(autouse=True)
def every_file_is_searched(monkeypatch):
    monkeypatch.setattr(files, "_LEAST_BYTES_TO_SEARCH", 1)


def add_constant(nodes, name, count):
    node = nodes.add(name=name, op="Const")
    tensor = node.attr["value"].tensor
    node.attr["dtype"].type = tensor.dtype = tfg.DType.FLOAT32
    tensor.tensor_shape.dim.add(size=count)
    tensor.tensor_content = np.random.default_rng(count).random(count, np.float32).tobytes()
    return tensor


def heavy_graph():
    graph = GraphDef()
    for count in (3, COUNT - 1, COUNT, COUNT + 1, 40 * COUNT):
        add_constant(graph.node, f"c{count}", count)
        graph.node.add(name=f"n{count}", op="NoOp", input=[f"^c{count}"])
    function = graph.library.function.add(signature={"name": "f"})
    add_constant(function.node_def, "inner", 2 * COUNT)
    return graph


def round_trip(folder, content, name="graph.pb", format=None):
    """Writes over the input."""
    (path := folder / name).write_bytes(content)
    tfg.save(tfg.load(path, format), path, format)
    return path.read_bytes()


def test_a_graph_and_its_functions_come_back(tmp_path):
    graph = heavy_graph()
    assert GraphDef.FromString(round_trip(tmp_path, graph.SerializeToString())) == graph


@pytest.mark.parametrize("format", ["library", "function"])
def test_functions_alone_come_back(format, tmp_path):
    library = heavy_graph().library
    message = library if format == "library" else library.function[0]
    assert message.FromString(round_trip(tmp_path, message.SerializeToString(), "f.bin", format)) == message


def test_every_meta_graph_of_a_saved_model_comes_back(tmp_path):
    graph = heavy_graph()
    parts = [{"meta_info_def": {"tags": [tag]}, "graph_def": graph} for tag in ("train", "serve")]
    written = round_trip(tmp_path, SavedModel(meta_graphs=parts).SerializeToString(), "saved_model.pb")
    assert [part.graph_def for part in SavedModel.FromString(written).meta_graphs] == [graph, graph]


@pytest.mark.parametrize(
    "spoil",
    [
        lambda tensor: tensor.float_val.append(1),
        lambda tensor: setattr(tensor.tensor_shape.dim[0], "size", 5),
        lambda tensor: setattr(tensor.tensor_shape.dim[0], "size", -1),
        lambda tensor: tensor.MergeFromString(GROUP),
    ],
    ids=["listed too", "too small a shape", "an unknown size", "a group"],
)
def test_an_irregular_weight_comes_back(spoil, tmp_path):
    graph = GraphDef()
    add_constant(graph.node, "as long as a stand-in", 5)
    spoil(add_constant(graph.node, "spoiled", 2 * COUNT))
    add_constant(graph.node, "plain", 3 * COUNT)
    graph.node[-1].MergeFromString(GROUP)
    assert GraphDef.FromString(round_trip(tmp_path, graph.SerializeToString())) == graph


@pytest.mark.parametrize("length", [1, 2 * LEAST_WEIGHT_BYTES, -LEAST_WEIGHT_BYTES, -1])
def test_a_file_that_is_cut_short_is_refused(length, tmp_path):
    (tmp_path / "graph.pb").write_bytes(heavy_graph().SerializeToString()[:length])
    with pytest.raises(tfg.TfgError, match="the file is cut short"):
        tfg.load(tmp_path / "graph.pb")


def test_a_weight_is_aligned_and_outlives_its_file(tmp_path):
    graph, path = heavy_graph(), tmp_path / "graph.pb"
    path.write_bytes(graph.SerializeToString())
    module = tfg.load(path)
    path.write_bytes(b"")
    weight = tfg.graph_of(module).nodes[-2].attr("value")
    assert weight.flags.aligned and weight.tobytes() == graph.node[-2].attr["value"].tensor.tensor_content


def test_a_text_file_is_the_text_and_comes_back(tmp_path):
    module = tfg.from_proto(graph := heavy_graph())
    tfg.save(module, tmp_path / "graph.mlir")
    assert (tmp_path / "graph.mlir").read_text() == tfg.to_text(module)
    assert tfg.to_graph_def(tfg.load(tmp_path / "graph.mlir")) == graph


DIGITS = "0123ABCD" * 8 * COUNT
DENSE = f'dense<"0x{DIGITS}"> : tensor<{8 * COUNT}xf32>'
GRAPH = "tfg.graph #tf_type.version<producer = 1, min_consumer = 0> {{\n{}\n}}\n"


@pytest.mark.parametrize(
    "text",
    [
        GRAPH.format(f'%ctl = NoOp name("n") {{_value = {DENSE}, _other_value = {DENSE}}}'),
        GRAPH.format(f'%ctl = NoOp name("n") {{_value = {DENSE.replace("A", "a")}}}'),
        GRAPH.format(f'%ctl = NoOp name("n") {{_value = dense<"0x{DIGITS}"> : tensor<!tf_type.string>}}'),
        GRAPH.format(f'%0 = "arith.constant"() <{{value = {DENSE}}}> : () -> tensor<{8 * COUNT}xf32>'),
        f"#weights = {{value = {DENSE}}}\n" + GRAPH.format('"test.op"() {held = #weights} : () -> ()'),
        f"// value = {DENSE}\n" + GRAPH.format(""),
    ],
    ids=["two on a line", "lower case", "a string", "another dialect", "an alias", "a comment"],
)
def test_what_looks_like_a_weight_is_read_from_a_file_as_from_a_string(text, tmp_path):
    (tmp_path / "graph.mlir").write_text(text)
    assert tfg.to_text(tfg.load(tmp_path / "graph.mlir")) == tfg.to_text(tfg.parse(text))


def test_an_error_after_a_weight_has_its_real_column(tmp_path):
    line = f'%ctl = NoOp name("n") {{_value = {DENSE} oops}}'
    (tmp_path / "graph.mlir").write_text(GRAPH.format(line))
    with pytest.raises(tfg.TfgError, match=f"graph.mlir:2:{line.index('oops') + 1}: expected ','"):
        tfg.load(tmp_path / "graph.mlir")


PEAK = """
import atexit, pathlib, re
from tfg_dialect.tools.launch import tfg_opt
atexit.register(lambda: print(re.search(r"VmHWM:\\s*(\\d+)", pathlib.Path("/proc/self/status").read_text())[1]))
tfg_opt()
"""


@pytest.mark.skipif(sys.platform != "linux", reason="the peak is read from /proc")
def test_weights_are_in_memory_once(tmp_path):
    def peak(source, output):
        return 1024 * int(run("python", "-c", PEAK, source, "-o", output, cwd=tmp_path, cold=True).stdout)

    graph, size = heavy_graph(), 2**25
    (tmp_path / "small.pb").write_bytes(graph.SerializeToString())
    add_constant(graph.node, "large", size // 4)
    (tmp_path / "large.pb").write_bytes(graph.SerializeToString())
    allowed = peak("small.pb", "small.mlir") + 1.5 * size
    for source, output in pairwise(["large.pb", "model/", "again.pb", "large.mlir", "last.pb"]):
        assert peak(source, output) < allowed
