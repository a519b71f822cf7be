"""Imports any message that holds graphs or functions as a module."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

from xdsl.dialects.builtin import ModuleOp

from tfg_dialect.errors import LOG, TfgError
from tfg_dialect.importers.dangling_inputs import DanglingInputs
from tfg_dialect.importers.graph import import_graph, import_library
from tfg_dialect.importers.meta_graph import import_saved_model
from tfg_dialect.ir.lookup import CURRENT_PRODUCER
from tfg_dialect.ir.module import find_graph
from tfg_dialect.ir.verifier.tolerance import verify_input
from tfg_dialect.proto.schemas import FunctionDefLibrary, Proto, SavedModel
from tfg_dialect.proto.weights import Weights

__all__ = ["import_message"]


def import_message(
    message: Proto,
    tags: Sequence[str] | None = None,
    op_defs: Sequence[Proto] = (),
    folder: Path | None = None,
    dangling: DanglingInputs | None = None,
    weights: Weights | None = None,
) -> ModuleOp:
    """The module is verified. Nodes that contradict their signatures are kept, with a warning.

    `weights` has the contents that were left out of `message`.
    """
    match message.DESCRIPTOR.name:
        case "GraphDef":
            module = import_graph(message, op_defs, dangling, weights)
        case "FunctionDefLibrary":
            module = import_library(message, op_defs, weights)
        case "FunctionDef":
            module = import_library(FunctionDefLibrary(function=[message]), op_defs, weights)
        case "MetaGraphDef":
            saved_model = SavedModel(saved_model_schema_version=1, meta_graphs=[message])
            module = import_saved_model(saved_model, tags, op_defs, None, dangling, weights)
        case "SavedModel":
            module = import_saved_model(message, tags, op_defs, folder, dangling, weights)
        case other:
            raise TfgError(f"a {other} holds no graph")
    _check_version(module)
    verify_input(module, lists_wrong_layouts=True)
    return module


def _check_version(module: ModuleOp) -> None:
    """TensorFlow refuses such a graph. Here it still opens, since looking at it does no harm."""
    if (graph := find_graph(module)) is not None and (
        graph.version.min_consumer > CURRENT_PRODUCER or CURRENT_PRODUCER in graph.version.bad_consumers
    ):
        LOG.warning(
            "the graph's `versions` field excludes GraphDef version %d, which tfg-opt implements; "
            "passes may misread its ops",
            CURRENT_PRODUCER,
        )
