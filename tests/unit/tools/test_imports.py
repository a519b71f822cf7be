"""Imports are most of a short run, so a command loads only what its work needs."""

import numpy as np
from support.commands import DENSE, ROOT, run

import tfg_dialect as tfg
from tfg_dialect.ir.tensor_protos import encode_tensor
from tfg_dialect.proto.schemas import GraphDef

COMMAND = """
import atexit, sys
from tfg_dialect.tools.launch import tfg_opt
atexit.register(lambda: print(*sys.modules))
tfg_opt()
"""
FOR_COMPUTING = {"numpy", "ml_dtypes", "tfg_dialect.semantics.ops"}


def modules_of(*arguments):
    return set(run("python", "-c", COMMAND, *arguments, cold=True).stdout.split())


def test_a_round_trip_of_a_graph_def_loads_neither_numpy_nor_kernels_nor_the_parser(tmp_path):
    graph = tfg.to_graph_def(tfg.load(ROOT / "tests/support/models/keras_model"))
    graph.library.function[0].resource_arg_unique_id[0] = 1
    for dtype in (tfg.DType.FLOAT32, tfg.DType.BFLOAT16, tfg.DType.BOOL, tfg.DType.STRING):
        for count in (1, 3, 20_000):
            node = graph.node.add(name=f"{dtype}_{count}", op="Const")
            values = [b"a"] * count if dtype == tfg.DType.STRING else np.arange(count)
            node.attr["dtype"].type = dtype
            encode_tensor(tfg.TensorAttr.of(values, dtype), node.attr["value"].tensor)
    (tmp_path / "in.pb").write_bytes(graph.SerializeToString())

    loaded = modules_of(tmp_path / "in.pb", "-o", tmp_path / "out.pb")

    assert GraphDef.FromString((tmp_path / "out.pb").read_bytes()) == graph
    assert "tfg_dialect.importers.graph" in loaded
    assert not loaded & {*FOR_COMPUTING, "xdsl.parser", "tfg_dialect.syntax"}


def test_reading_text_with_the_usual_constants_loads_no_numpy(tmp_path):
    tfg.save(tfg.load(DENSE), tmp_path / "in.mlir")
    loaded = modules_of(tmp_path / "in.mlir", "-o", tmp_path / "out.pb")
    assert "xdsl.parser" in loaded and not loaded & FOR_COMPUTING
