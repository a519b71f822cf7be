"""The table of file formats, each with its reader and writer, and the function by which a plugin adds one.

Most runs use one or two formats, so a writer imports its exporter when it is called.
"""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from google.protobuf.message import Message
from xdsl.dialects.builtin import ModuleOp

from tfg_dialect.api.plugins import load_installed_plugins
from tfg_dialect.errors import OpBug, TfgError, describe_exception, did_you_mean
from tfg_dialect.exporters.files import Chunk, message_chunks
from tfg_dialect.exporters.graphdef.graph import fill_graph_def
from tfg_dialect.exporters.graphdef.graph_bytes import graph_def_chunks
from tfg_dialect.formats import Format, PathLike
from tfg_dialect.importers.files import decode_message, decode_text
from tfg_dialect.proto import schemas
from tfg_dialect.proto.schemas import Proto, adopt
from tfg_dialect.proto.weights import Weights

__all__ = [
    "FORMATS",
    "MLIR",
    "ONNX",
    "ONNX_TEXT",
    "PROTO_FORMATS",
    "add_format",
    "format_named",
    "format_of",
]


def _tfg_text(module: ModuleOp, **options: Any) -> Iterable[Chunk]:
    from tfg_dialect.syntax.printer import module_chunks

    return module_chunks(module, **options)


def _stablehlo(module: ModuleOp) -> Iterable[Chunk]:
    from tfg_dialect.exporters.stablehlo import stablehlo_chunks

    return stablehlo_chunks(module)


def _write_stablehlo(module: ModuleOp, path: Path) -> None:
    from tfg_dialect.exporters.stablehlo import write_stablehlo

    write_stablehlo(module, path)


def _onnx(module: ModuleOp, *, is_text: bool, **options: Any) -> Iterable[Chunk]:
    from tfg_dialect.api.onnx_export import export_copy

    return export_copy(module, **options).chunks(is_text)


def _write_onnx(module: ModuleOp, path: Path, **options: Any) -> None:
    from tfg_dialect.api.onnx_export import export_copy

    export_copy(module, **options).write(path, is_text=False)


def _summary(module: ModuleOp) -> Iterable[Chunk]:
    from tfg_dialect.exporters.summary import summary

    return [summary(module).encode()]


def _dot(module: ModuleOp) -> Iterable[Chunk]:
    from tfg_dialect.exporters.pictures.dot import module_dot

    return [module_dot(module).encode()]


def _html(module: ModuleOp) -> Iterable[Chunk]:
    from tfg_dialect.exporters.pictures.page import module_page

    return [module_page(module).encode()]


def _saved_model(module: ModuleOp, weights: Weights | None) -> Proto:
    from tfg_dialect.exporters.saved_model.meta_graph import to_saved_model

    return to_saved_model(module, weights)


def _write_saved_model(module: ModuleOp, path: Path, *, is_text: bool) -> None:
    """`path` is the folder, or the graph's file in it."""
    from tfg_dialect.exporters.saved_model.folder import GRAPH_FILES, write_saved_model

    write_saved_model(module, path.parent if path.name == GRAPH_FILES[is_text] else path, is_text)


def _meta_graph(module: ModuleOp, weights: Weights | None) -> Proto:
    from tfg_dialect.exporters.saved_model.meta_graph import to_meta_graph

    return to_meta_graph(module, weights)


def _graph(module: ModuleOp, weights: Weights | None) -> Proto:
    return fill_graph_def(module, schemas.GraphDef(), weights)


def _library(module: ModuleOp, weights: Weights | None) -> Proto:
    return _graph(module, weights).library


def _function(module: ModuleOp, weights: Weights | None) -> Proto:
    if len(functions := _library(module, weights).function) != 1:
        raise TfgError(f"a FunctionDef holds one function, but the module has {len(functions)}")
    return functions[0]


def _proto_format(
    name: str,
    message_class: Any,
    export: Callable[[ModuleOp, Weights | None], Proto],
    *suffixes: str,
    is_text: bool = False,
    file_writer: Callable[..., None] | None = None,
) -> Format:
    """The format of a file that holds one protobuf message, which `export` makes of a module."""

    def reader(content: bytes) -> Proto:
        return decode_message(content, format, alternatives=PROTO_FORMATS)

    def writer(module: ModuleOp) -> Iterable[Chunk]:
        weights = None if is_text else Weights()
        return message_chunks(export(module, weights), is_text, weights)

    format = Format(
        name,
        suffixes,
        is_text=is_text,
        reader=reader,
        writer=writer,
        file_writer=file_writer,
        message_class=message_class,
    )
    return format


def _saved_model_format(name: str, graph_file: str, *, is_text: bool) -> Format:
    write = partial(_write_saved_model, is_text=is_text)
    return _proto_format(
        name, schemas.SavedModel, _saved_model, graph_file, is_text=is_text, file_writer=write
    )


MLIR = Format("mlir", (".mlir",), is_text=True, reader=decode_text, writer=_tfg_text)
ONNX = Format("onnx", (".onnx",), writer=partial(_onnx, is_text=False), file_writer=_write_onnx)
ONNX_TEXT = Format("onnx-text", is_text=True, writer=partial(_onnx, is_text=True))
SAVED_MODEL = _saved_model_format("saved-model", "saved_model.pb", is_text=False)

# The first format whose suffix fits a file is chosen, so `.meta.pbtxt` must come before `.pbtxt`.
PROTO_FORMATS = [
    SAVED_MODEL,
    _saved_model_format("saved-model-text", "saved_model.pbtxt", is_text=True),
    _proto_format("meta", schemas.MetaGraphDef, _meta_graph, ".meta"),
    _proto_format(
        "meta-text", schemas.MetaGraphDef, _meta_graph, ".meta.pbtxt", ".meta.txt", ".metatxt", is_text=True
    ),
    replace(
        _proto_format("pb", schemas.GraphDef, _graph, ".pb", ".binpb", ".graphdef"),
        writer=graph_def_chunks,  # It writes the same bytes faster.
    ),
    _proto_format(
        "pbtxt", schemas.GraphDef, _graph, ".pbtxt", ".txtpb", ".textproto", ".pb.txt", is_text=True
    ),
    _proto_format("library", schemas.FunctionDefLibrary, _library),
    _proto_format("library-text", schemas.FunctionDefLibrary, _library, is_text=True),
    _proto_format("function", schemas.FunctionDef, _function),
    _proto_format("function-text", schemas.FunctionDef, _function, is_text=True),
]
FORMATS = {
    format.name: format
    for format in [
        MLIR,
        *PROTO_FORMATS,
        ONNX,
        ONNX_TEXT,
        Format(
            "stablehlo",
            is_text=True,
            reader=decode_text,
            writer=_stablehlo,
            file_writer=_write_stablehlo,
            lowering="tfg-lower-to-stablehlo",
        ),
        Format("summary", is_text=True, writer=_summary),
        Format("dot", (".dot", ".gv"), is_text=True, writer=_dot),
        Format("html", (".html",), is_text=True, writer=_html),
    ]
}
"""The built-in formats, followed by those of plugins."""


def format_named(name: str) -> Format:
    if name not in FORMATS:
        load_installed_plugins()
    if name not in FORMATS:
        raise TfgError(f"there is no format '{name}'{did_you_mean(name, FORMATS)}")
    return FORMATS[name]


def format_of(path: PathLike) -> Format | None:
    """The format that a file's name selects. A folder, or a name that ends in a slash, is a SavedModel."""
    name = Path(path).name.lower()
    # Output to model.onnx is never meant as a SavedModel, even if a folder has that name.
    is_folder = path and Path(path).is_dir() and not ONNX.matches(name)
    if is_folder or os.fspath(path).endswith(("/", os.sep)):
        return SAVED_MODEL
    if _format_of_file(name) is None:
        load_installed_plugins()
    return _format_of_file(name)


def _format_of_file(name: str) -> Format | None:
    return next((format for format in FORMATS.values() if format.matches(name)), None)


def add_format(
    name: str,
    *,
    read: Callable[[Any], ModuleOp | Proto] | None = None,
    write: Callable[[ModuleOp], bytes | str] | None = None,
    suffixes: str | Iterable[str] = (),
    is_text: bool = False,
) -> None:
    """Adds a file format to the commands, and to `load`, `save` and `to_bytes`.

    Args:
        name: The name for `-f` and `-t`. It replaces an added format of that name, but not a built-in one.
        read: Takes the content of a file, and returns a module or a message that `from_proto` accepts.
        write: Takes a copy of the module, which it may change, and returns the content of a file.
        suffixes: The endings of the file names that select the format, such as `.nodes`.
        is_text: Whether the content is a `str`, stored as UTF-8, instead of `bytes`.
    """
    if not re.fullmatch(r"[A-Za-z0-9][\w-]*", name):
        raise TfgError(f"the name of a format must consist of letters, digits, '-' and '_', but is '{name}'")
    if name in FORMATS and FORMATS[name].is_built_in:
        raise TfgError(f"'{name}' is a built-in format; choose another name")
    if read is None and write is None:
        raise TfgError(f"the format '{name}' needs a function `read`, a function `write`, or both")
    suffixes = tuple(suffix.lower() for suffix in ([suffixes] if isinstance(suffixes, str) else suffixes))
    for suffix in suffixes:
        if not re.fullmatch(r"\.[^/\\]+", suffix):
            raise TfgError(f"a suffix must be a dot and the end of a name, as in '.nodes', but is '{suffix}'")
        if (owner := _format_of_file(suffix)) is not None and owner.name != name:
            raise TfgError(f"the suffix '{suffix}' already selects the format '{owner.name}'; choose another")
    FORMATS[name] = Format(
        name,
        suffixes,
        is_text=is_text,
        reader=read and partial(_read_with_plugin, name, read, is_text),
        writer=write and partial(_write_with_plugin, name, write, is_text),
        is_built_in=False,
    )


def _read_with_plugin(name: str, read: Callable[[Any], Any], is_text: bool, content: bytes) -> Any:
    role = f"the reader of the format '{name}'"
    result = _call_plugin(role, read, decode_text(content) if is_text else content)
    if not isinstance(result, ModuleOp | Message):
        raise TfgError(f"{role} must return a module or a protobuf message, not {type(result).__name__}")
    return result if isinstance(result, ModuleOp) else adopt(result)


def _write_with_plugin(
    name: str, write: Callable[[ModuleOp], Any], is_text: bool, module: ModuleOp
) -> Iterable[Chunk]:
    role, expected = f"the writer of the format '{name}'", str if is_text else bytes
    content = _call_plugin(role, write, module.clone())
    if not isinstance(content, expected):
        raise TfgError(
            f"{role} must return {expected.__name__}, not {type(content).__name__}, since is_text is {is_text}"
        )
    return [content.encode() if isinstance(content, str) else content]


def _call_plugin(role: str, function: Callable[[Any], Any], argument: object) -> Any:
    try:
        return function(argument)
    except (TfgError, OpBug, MemoryError):
        raise
    except Exception as error:
        raise TfgError(f"{role} failed: {describe_exception(error)}") from error
