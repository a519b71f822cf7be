"""Writes a SavedModel's folder. All is prepared first and then moved in, so a failure leaves the old one whole."""

from __future__ import annotations

import os
import shutil
from collections.abc import Callable, Collection, Sequence
from pathlib import Path

from xdsl.dialects.builtin import ModuleOp

from tfg_dialect.errors import LOG, TfgError
from tfg_dialect.exporters.files import Chunk, copy_file, message_chunks, temporary_path, write_file
from tfg_dialect.exporters.saved_model.meta_graph import to_saved_model
from tfg_dialect.ir.op_traits import op_has_trait
from tfg_dialect.ir.traits import Variable
from tfg_dialect.model.files import asset_paths, checkpoint_files, files_of_part, outside_files
from tfg_dialect.model.meta_graph_interface import asset_files, initializer_names
from tfg_dialect.model.parts import OWN_CHECKPOINT, Model, model_of
from tfg_dialect.proto.schemas import Proto
from tfg_dialect.proto.weights import Weights

__all__ = ["GRAPH_FILES", "write_saved_model"]

GRAPH_FILES = {False: "saved_model.pb", True: "saved_model.pbtxt"}
_PARTS = (
    *GRAPH_FILES.values(),
    "variables",
    "assets",
    "assets.extra",
    "debug",
    "keras_metadata.pb",
    "fingerprint.pb",
)
"""What belongs to a SavedModel. Anything else in the folder is left alone."""


def write_saved_model(module: ModuleOp, folder: Path, is_text: bool = False) -> None:
    weights = None if is_text else Weights()
    saved_model, model = to_saved_model(module, weights), model_of(module)
    try:
        copies = {} if model is None else _files_to_copy(model, saved_model.meta_graphs)
    except OSError as error:
        raise TfgError(f"cannot read '{error.filename}': {error.strerror}") from None
    graph = message_chunks(saved_model, is_text, weights)
    try:
        _write_folder(Path(os.path.realpath(folder)), graph, is_text, copies)
    except OSError as error:
        raise TfgError(f"cannot write it: {error.strerror or error}") from None


def _files_to_copy(model: Model, meta_graphs: Sequence[Proto]) -> dict[Path, Path]:
    """All but what the rewriting has left without a use. The fingerprint is that of the old graph."""

    def is_lost(has: Callable[[Proto], object]) -> bool:
        return any(map(has, model.saved_model.meta_graphs)) and not any(map(has, meta_graphs))

    files = checkpoint_files(model) if any(map(_needs_checkpoint, meta_graphs)) else {}
    if files and model.checkpoint and model.checkpoint.parent.parent != model.folder:
        _check_format(files)
    has_loader = any(map(_is_restored_by_loader, meta_graphs))
    if files and not has_loader:
        LOG.warning("the model has no saver, so TensorFlow will not restore its variables; use tfg-freeze")
    elif has_loader and not files:
        LOG.warning(
            "the model has no checkpoint, so its variables have no values; give one with --checkpoint"
        )
    for path in outside_files(model.meta_graph, meta_graphs):
        LOG.warning(
            "the graph reads the file '%s', which is not an asset of the model, so it is not copied", path
        )
    names = ["assets.extra"]
    if not is_lost(lambda meta_graph: meta_graph.HasField("object_graph_def")):
        names += ["debug", "keras_metadata.pb"]
    if not is_lost(asset_files):
        names.append("assets")
        for path in asset_paths(model).values():
            if model.folder is None or not path.exists():
                LOG.warning("the asset '%s' is missing, so the written model lacks it", path)
    for name in names:
        files |= {} if model.folder is None else files_of_part(model.folder, name)
    return files


def _check_format(checkpoint: Collection[Path]) -> None:
    if OWN_CHECKPOINT.with_suffix(".index") in checkpoint:
        return
    if len(checkpoint) > 1:
        raise TfgError("no loader reads a V1 checkpoint that has several shards; use tfg-freeze")
    LOG.warning("only Python's loaders restore a V1 checkpoint, and the C++ one does not; use tfg-freeze")


def _is_restored_by_loader(meta_graph: Proto) -> bool:
    """Without a saver, TensorFlow's Python loader restores those of the collection or of the object graph."""
    kinds = (saved.WhichOneof("kind") for saved in meta_graph.object_graph_def.nodes)
    has_objects = not {"variable", "resource"}.isdisjoint(kinds)
    return meta_graph.HasField("saver_def") or "variables" in meta_graph.collection_def or has_objects


def _needs_checkpoint(meta_graph: Proto) -> bool:
    # `tf.saved_model.load` matches the objects with the checkpoint's even if none is a variable.
    return (
        _is_restored_by_loader(meta_graph)
        or meta_graph.HasField("object_graph_def")
        or (
            not initializer_names(meta_graph)
            and any(op_has_trait(node.op, Variable) for node in meta_graph.graph_def.node)
        )
    )


def _write_folder(folder: Path, graph: Sequence[Chunk], is_text: bool, copies: dict[Path, Path]) -> None:
    exists = folder.exists()
    if exists and not folder.is_dir():
        raise TfgError("it is a file, but a SavedModel is a folder")
    taken = [name for name in _PARTS if os.path.lexists(folder / name)]
    if taken and taken[0] not in GRAPH_FILES.values():
        raise TfgError(
            f"the folder is not a SavedModel, and its '{taken[0]}' would be lost; choose another folder"
        )
    # An existing folder may be a mount point, or stand in a folder that cannot be written.
    new = temporary_path(folder if exists else folder.parent)
    try:
        (new / "variables").mkdir(parents=True)
        write_file(new / GRAPH_FILES[is_text], *graph)
        for place, source in copies.items():
            (new / place).parent.mkdir(parents=True, exist_ok=True)
            copy_file(source, new / place)
        if exists:
            _exchange(folder, taken, new)
        else:
            new.rename(folder)
    finally:
        shutil.rmtree(new, ignore_errors=True)


def _exchange(folder: Path, taken: Sequence[str], new: Path) -> None:
    """The graph leaves first and arrives last, so that no loader finds it beside the wrong variables."""
    old = new.with_suffix(".old")
    moves = [(folder / name, old / name) for name in taken]
    moves += [(new / name, folder / name) for name in reversed(_PARTS) if (new / name).exists()]
    old.mkdir()
    try:
        for source, target in moves:
            source.rename(target)
    except BaseException:
        # Ctrl-C may come right after a move, so only the disk tells which were made.
        for source, target in reversed(moves):
            if not os.path.lexists(source):
                target.rename(source)
        old.rmdir()
        raise
    shutil.rmtree(old, ignore_errors=True)
