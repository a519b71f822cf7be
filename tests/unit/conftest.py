"""Fixtures that tests of several layers use."""

import pytest
from support.meta_graphs import CUSTOM_OP, KEPT
from support.protos import float_node, message, placeholder

from tfg_dialect.proto.schemas import MetaGraphDef, SavedModel


@pytest.fixture
def two_meta_graphs(tmp_path):
    meta_graph = message(
        f"""
        meta_info_def {{ tags: "serve" stripped_op_list {{ {CUSTOM_OP} }} }}
        graph_def {{
          {placeholder("x")} {" ".join(float_node(name, "Neg", "x") for name in [*KEPT, "dead"])}
          node {{ name: "halves" op: "Halves" input: "x" }}
          library {{ function {{ signature {{ name: "traced" }} }} }}
        }}
        saver_def {{ restore_op_name: "restore" }}
        signature_def {{ key: "serving_default" value {{
          inputs {{ key: "in" value {{ name: "x:0" dtype: DT_FLOAT tensor_shape {{ dim {{ size: -1 }} }} }} }}
          outputs {{ key: "out" value {{ name: "serve:0" }} }} }} }}
        signature_def {{ key: "score" value {{ outputs {{ key: "out" value {{ name: "score:0" }} }} }} }}
        signature_def {{ key: "__saved_model_init_op" value {{ outputs {{ key: "op" value {{ name: "init" }} }} }} }}
        collection_def {{ key: "variables" value {{ bytes_list {{ value: "\\032\\012snapshot:0" }} }} }}
        object_graph_def {{
          nodes {{ constant {{ operation: "constant" }} }} concrete_functions {{ key: "traced" value {{}} }} }}
        """,
        MetaGraphDef,
    )
    other = message(
        f'meta_info_def {{ tags: ["train", "gpu"] }} graph_def {{ {placeholder("t")} }}', MetaGraphDef
    )
    (tmp_path / "saved_model.pb").write_bytes(SavedModel(meta_graphs=[other, meta_graph]).SerializeToString())
    (tmp_path / "variables").mkdir()
    (tmp_path / "variables" / "variables.index").touch()
    return tmp_path
