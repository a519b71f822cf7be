"""Loads modules from files, text and protobuf messages."""

from __future__ import annotations

import glob
import os
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple, TypedDict, Unpack

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp
from xdsl.utils.exceptions import ParseError

from tfg_dialect.api.formats import MLIR, ONNX, format_named, format_of
from tfg_dialect.api.plugins import load_installed_plugins
from tfg_dialect.api.selection import Selection
from tfg_dialect.api.verifying import verify_parsed
from tfg_dialect.bulk import collector_paused
from tfg_dialect.dialect import new_context
from tfg_dialect.errors import TfgError, within
from tfg_dialect.file_kinds import refuse_other_file, warn_of_pointers
from tfg_dialect.formats import Format, PathLike
from tfg_dialect.importers.dangling_inputs import DanglingInputs
from tfg_dialect.importers.files import read_around_weights, read_message, saved_model_file
from tfg_dialect.importers.messages import import_message
from tfg_dialect.ir.lookup import add_op_signatures, embed_plugin_ops
from tfg_dialect.ir.module import find_graph
from tfg_dialect.model.checkpoint.locating import is_checkpoint
from tfg_dialect.model.interface import Port
from tfg_dialect.model.parts import attach_checkpoint
from tfg_dialect.proto.schemas import OpList, Proto, SavedModel, adopt
from tfg_dialect.proto.weights import Weights

__all__ = [
    "InputFile",
    "InterfaceOptions",
    "choose_interface",
    "decode",
    "from_proto",
    "load",
    "parse",
    "read_input",
    "read_op_lists",
    "use_checkpoint",
]


class InterfaceOptions(TypedDict, total=False):
    """What the flags of the same names say."""

    feeds: Iterable[str | Port]
    fetches: Iterable[str]
    targets: Iterable[str]
    signature: str | Iterable[str] | None
    config: PathLike | Proto | None


class InputFile(NamedTuple):
    content: bytes
    format: Format
    folder: Path | None = None
    """That of the SavedModel which the file belongs to."""
    weights: Weights | None = None
    """What was left out of `content`."""


def load(
    path: PathLike,
    format: str | None = None,
    *,
    tags: Sequence[str] | None = None,
    op_lists: Iterable[PathLike | Proto] = (),
    checkpoint: PathLike | None = None,
    **interface: Unpack[InterfaceOptions],
) -> ModuleOp:
    """Opens the file or the SavedModel folder at `path`.

    With an interface given here, an input that names no tensor is an error only if that needs it.

    Args:
        format: Such as `pb`, `pbtxt` or `mlir`, if the file does not tell.
        tags: They choose one MetaGraphDef of a SavedModel.
        op_lists: OpLists, or their files, for custom ops.
        checkpoint: Where the variables' values are, if not beside the model.
        interface: The options of `choose_interface`.
    """
    path, op_defs, selection = Path(path), read_op_lists(op_lists), Selection.of(**interface)
    content, found, folder, weights = read_input(path, format)
    module = decode(
        content,
        found,
        str(path),
        tags=tags,
        op_defs=op_defs,
        folder=folder,
        weights=weights,
        selection=selection,
    )
    use_checkpoint(module, checkpoint, path)
    return module


def use_checkpoint(module: ModuleOp, prefix: PathLike | None, source: Path) -> None:
    """Without a `prefix`, a `.meta` file gets the checkpoint of its own name if there is one."""
    if prefix is None and source.suffix == ".meta" and is_checkpoint(source.with_suffix("")):
        prefix = source
    if prefix is not None:
        path = Path(prefix)
        warn_of_pointers(path.parent.glob(f"{glob.escape(path.name.removesuffix('.meta'))}.*"))
        try:
            attach_checkpoint(module, path)
        except TfgError:
            with within(path):
                refuse_other_file(path)
            raise


def parse(text: str, name: str = "<text>") -> ModuleOp:
    """Reads TFG text. `name` stands for the file in messages."""
    return decode(text.encode(), MLIR, name)


def from_proto(
    message: Proto,
    *,
    tags: Sequence[str] | None = None,
    op_lists: Iterable[PathLike | Proto] = (),
    **interface: Unpack[InterfaceOptions],
) -> ModuleOp:
    """Imports a GraphDef, FunctionDef, FunctionDefLibrary, MetaGraphDef or SavedModel, ours or TensorFlow's.

    Args:
        message: What to import.
        tags: They choose one MetaGraphDef of a SavedModel.
        op_lists: OpLists, or their files, for custom ops.
        interface: The options of `choose_interface`.
    """
    return _import(adopt(message), tags, read_op_lists(op_lists), None, Selection.of(**interface))


def read_op_lists(op_lists: Iterable[PathLike | Proto]) -> list[Proto]:
    op_defs: list[Proto] = []
    for source in [op_lists] if isinstance(op_lists, str | os.PathLike) else op_lists:
        if isinstance(source, str | os.PathLike):
            with within(source):
                source = read_message(Path(source), OpList)
        op_defs += adopt(source).op
    return op_defs


def read_input(path: Path, format: str | None) -> InputFile:
    """The file at `path`, or the graph's file in that folder."""
    with within(path):
        file = saved_model_file(path) if path.is_dir() else path
        found = format_of(file) if format is None or path.is_dir() else format_named(format)
        if format is None and found in (None, ONNX) and file.exists():
            refuse_other_file(file, by_name=True)
            raise TfgError("its name does not tell its format; give one with -f, such as pb, pbtxt or mlir")
        found = found or MLIR
        folder = file.parent.resolve() if found.message_class is SavedModel else None
        content, weights = read_around_weights(file, found)
        warn_of_pointers(folder.glob("variables/*") if folder else [])
        return InputFile(content, found, folder, weights)


@collector_paused()
def decode(
    content: bytes,
    format: Format,
    name: str,
    *,
    tags: Sequence[str] | None = None,
    op_defs: Sequence[Proto] = (),
    folder: Path | None = None,
    weights: Weights | None = None,
    selection: Selection | None = None,
    context: Context | None = None,
    implicit_module: bool = True,
    verify_text: bool = True,
) -> ModuleOp:
    """The module that a file's bytes hold."""
    load_installed_plugins()
    with within(name):
        found = format.read(content)
        if not isinstance(found, str | ModuleOp):
            return _import(found, tags, op_defs, folder, selection, weights)
    module = _parse_text(found, name, context, implicit_module, weights) if isinstance(found, str) else found
    with within(name):
        add_op_signatures(module, op_defs)
        embed_plugin_ops(module)
        if verify_text:
            verify_parsed(module)
        if selection:
            selection.apply(module)
    return module


def _parse_text(
    text: str, name: str, context: Context | None, implicit_module: bool, weights: Weights | None
) -> ModuleOp:
    from tfg_dialect.syntax.parser import describe_syntax_error, parse_module  # Most runs read no text.

    try:
        return parse_module(
            text, name, context or new_context(), implicit_module=implicit_module, weights=weights
        )
    except ParseError as error:
        if context is not None or "not registered" not in error.msg:
            raise describe_syntax_error(error) from None
    from xdsl.universe import Universe  # Finding the installed dialects is slow, and most text needs none.

    return _parse_text(
        text, name, new_context(Universe.get_multiverse().all_dialects), implicit_module, weights
    )


@collector_paused()
def _import(
    message: Proto,
    tags: Sequence[str] | None,
    op_defs: Sequence[Proto],
    folder: Path | None,
    selection: Selection | None,
    weights: Weights | None = None,
) -> ModuleOp:
    load_installed_plugins()
    tags = [tags] if isinstance(tags, str) else tags
    if selection:
        module = import_message(message, tags, op_defs, folder, dangling := DanglingInputs(), weights)
        selection.apply(module)
        dangling.settle(find_graph(module))
    else:
        module = import_message(message, tags, op_defs, folder, weights=weights)
    embed_plugin_ops(module)
    return module


def choose_interface(module: ModuleOp, **interface: Unpack[InterfaceOptions]) -> None:
    """Says what `module` is for, and so what passes must keep. `interface` has the options of the commands.

    `signature` keeps one or several of a model's signatures, with its saver and initializers. Fetches,
    targets or a tf2xla `config` replace all else that was there; feeds alone are added to it.
    A signature's keys serve as names.
    """
    Selection.of(**interface).apply(module)
