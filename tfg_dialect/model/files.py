"""The files that belong to a model. Neither a name nor a link may lead outside a SavedModel's folder."""

from __future__ import annotations

import glob
import os
from collections.abc import Sequence
from pathlib import Path, PureWindowsPath

from tfg_dialect.errors import TfgError
from tfg_dialect.ir.edges import TensorId
from tfg_dialect.model.checkpoint.locating import has_index, is_checkpoint, v1_files
from tfg_dialect.model.meta_graph_interface import asset_files
from tfg_dialect.model.parts import OWN_CHECKPOINT, Model
from tfg_dialect.proto.schemas import Proto

__all__ = ["asset_paths", "checkpoint_files", "files_of_part", "outside_files"]

_FILE_PATHS = "asset_filepaths"
_FOLLOW_LINKS = "if you trust the model, copy it with its links followed, as `cp -RL` does"


def asset_paths(model: Model) -> dict[TensorId, Path]:
    """The file that each asset tensor is fed the path of."""
    paths: dict[TensorId, Path] = {}
    for asset in asset_files(model.meta_graph):
        name = PureWindowsPath(asset.filename)  # It knows both kinds of separator.
        if name.anchor or ".." in name.parts or "\0" in asset.filename:
            raise TfgError(f"the asset name {asset.filename!r} leads outside the model's folder")
        path = Path(model.folder or "", "assets", asset.filename)
        if model.folder is not None:
            _resolve_inside(model.folder, path)
        paths[TensorId.parse(asset.tensor_info.name)] = path
    return paths


def outside_files(original: Proto, written: Sequence[Proto]) -> list[str]:
    """The vocabularies and such that a TF1 graph opens by a path of its own, since no loader feeds it one."""
    listed = original.collection_def.get(_FILE_PATHS)
    names = {TensorId.parse(name).node for name in listed.node_list.value} if listed else set[str]()
    names -= {TensorId.parse(asset.tensor_info.name).node for asset in asset_files(original)}
    nodes = (node for each in written if names for node in each.graph_def.node if node.name in names)
    paths = (path for node in nodes if "value" in node.attr for path in node.attr["value"].tensor.string_val)
    return [path.decode(errors="replace") for path in dict.fromkeys(paths)]


def checkpoint_files(model: Model) -> dict[Path, Path]:
    """The checkpoint's files, each by its place in a SavedModel's folder."""
    prefix = model.checkpoint
    if prefix is None:
        return {}
    is_own = model.folder is not None and prefix == model.folder / OWN_CHECKPOINT
    if not (prefix.parent.exists() if is_own else is_checkpoint(prefix)):
        raise TfgError(f"the model's checkpoint '{prefix}' is gone")
    if is_own:  # The whole folder, which also serves for a V1 checkpoint.
        return files_of_part(prefix.parent.parent, prefix.parent.name)
    if not has_index(prefix):
        if len(shards := v1_files(prefix)) == 1:
            return {OWN_CHECKPOINT: shards[0]}
        return {Path(f"{OWN_CHECKPOINT}{file.name.removeprefix(prefix.name)}"): file for file in shards}
    return {
        Path(f"{OWN_CHECKPOINT}{file.name.removeprefix(prefix.name)}"): file
        for end in (".index", ".data-*-of-*")
        for file in prefix.parent.glob(glob.escape(prefix.name) + end)
    }


def files_of_part(folder: Path, name: str) -> dict[Path, Path]:
    """The regular files at or under `folder / name`, each by its place in `folder`."""
    files: dict[Path, Path] = {}
    listed: set[Path] = set()
    pending = [folder / name]
    for path in pending:
        real = _resolve_inside(folder, path)
        if real in listed:  # Links that form a circle would have no end.
            raise TfgError(f"a link leads to the folder '{real}' a second time")
        if real.is_dir():
            listed.add(real)
            pending += sorted(path.iterdir())
        elif real.is_file():
            files[path.relative_to(folder)] = real
    return files


def _resolve_inside(folder: Path, path: Path) -> Path:
    real = Path(os.path.realpath(path))
    if not real.is_relative_to(os.path.realpath(folder)):
        raise TfgError(f"'{path}' leads outside the model's folder, to '{real}'; {_FOLLOW_LINKS}")
    return real
