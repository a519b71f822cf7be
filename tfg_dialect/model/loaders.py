"""What TensorFlow's three loaders run after restoring the variables.

The C++ loader and Python's session loader run only an init op: the signature `__saved_model_init_op`, or else
the one node in the collection `saved_model_main_op` or `legacy_init_op`. For a TF1 model that has none,
`tf.saved_model.load` initializes the tables and local variables that two more collections list.
"""

from __future__ import annotations

from contextlib import suppress

from google.protobuf.message import DecodeError

from tfg_dialect.ir.edges import TensorId
from tfg_dialect.proto.schemas import Proto, message_class

__all__ = [
    "INIT_COLLECTIONS",
    "INIT_SIGNATURE",
    "LOCAL_VARIABLES",
    "MAIN_OP",
    "has_init_op",
    "init_collection",
    "loader_collections",
    "local_initializers",
]

INIT_SIGNATURE = "__saved_model_init_op"
MAIN_OP = "saved_model_main_op"
INIT_COLLECTIONS = (MAIN_OP, "legacy_init_op", "serving_init_op", "table_initializer")
"""The third is that of the session bundle, which came before SavedModel."""
LOCAL_VARIABLES = "local_variables"


def init_collection(meta_graph: Proto) -> str | None:
    """The collection whose nodes a loader runs: the first that is there, unless a signature names them."""
    if INIT_SIGNATURE in meta_graph.signature_def:
        return None
    return next((key for key in INIT_COLLECTIONS if key in meta_graph.collection_def), None)


def has_init_op(meta_graph: Proto) -> bool:
    """Whether all loaders initialize the model in the same way."""
    return INIT_SIGNATURE in meta_graph.signature_def or init_collection(meta_graph) in INIT_COLLECTIONS[:2]


def local_initializers(meta_graph: Proto) -> dict[str, str]:
    """For each local variable that `tf.saved_model.load` initializes by itself, the node that does it."""
    found: dict[str, str] = {}
    if not has_init_op(meta_graph) and LOCAL_VARIABLES in meta_graph.collection_def:
        for encoded in meta_graph.collection_def[LOCAL_VARIABLES].bytes_list.value:
            with suppress(DecodeError):
                saved = message_class("tensorflow.VariableDef").FromString(encoded)
                found[TensorId.parse(saved.variable_name).node] = TensorId.parse(saved.initializer_name).node
    return found


def loader_collections(meta_graph: Proto) -> set[str]:
    """The collections, other than the init op's, without which a loader would leave variables empty."""
    keys = set[str]() if has_init_op(meta_graph) else {LOCAL_VARIABLES}
    # Python's loaders make a saver from these.
    return keys if meta_graph.HasField("saver_def") else keys | {"variables", "saveable_objects"}
