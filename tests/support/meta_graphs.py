"""Small MetaGraphs that have every part."""

from support.protos import message, placeholder

import tfg_dialect as tfg
from tfg_dialect.proto.schemas import MetaGraphDef

CUSTOM_OP = 'op { name: "Halves" input_arg { name: "x" type: DT_FLOAT } output_arg { name: "low" type: DT_INT32 } output_arg { name: "high" type: DT_INT32 } }'  # noqa: E501
KEPT = ["serve", "score", "init", "restore", "snapshot", "constant"]


def pruned(module):
    tfg.run_passes(module, "tfg-prune")
    return [node.node_name for node in tfg.graph_of(module).nodes]


INIT = "__saved_model_init_op"


def with_initializers(places):
    meta_graph = MetaGraphDef(graph_def=message(placeholder("x")))
    meta_graph.signature_def["serving_default"].outputs["x"].name = "x:0"
    for place in places:
        name = meta_graph.graph_def.node.add(name=f"run{place}", op="NoOp").name
        if place == INIT:
            meta_graph.signature_def[INIT].outputs[INIT].name = name
        else:
            meta_graph.collection_def[place].node_list.value.append(name)
    return meta_graph


def exported(module):
    return MetaGraphDef.FromString(tfg.to_bytes(module, "meta"))
