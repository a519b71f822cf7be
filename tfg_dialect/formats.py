"""The file formats, and which one a path stands for."""

from __future__ import annotations

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from tfg_dialect.errors import TfgError, did_you_mean
from tfg_dialect.proto import schemas

__all__ = [
    "DOT",
    "FORMATS",
    "HTML",
    "MLIR",
    "ONNX",
    "ONNX_TEXT",
    "PROTO_FORMATS",
    "SAVED_MODEL",
    "STABLEHLO",
    "SUMMARY",
    "Format",
    "PathLike",
    "format_named",
    "format_of",
]

PathLike = str | os.PathLike[str]


@dataclass(frozen=True)
class Format:
    name: str
    message_class: Any
    is_text: bool
    suffixes: tuple[str, ...] = ()
    lowering: str = ""
    """For another compiler's format, the pass that a module goes through before it is written."""

    @property
    def holds_model(self) -> bool:
        return self.message_class in (schemas.SavedModel, schemas.MetaGraphDef)

    @property
    def description(self) -> str:
        if self.message_class is None:
            return "TFG text"
        return f"a {'text' if self.is_text else 'binary'} {self.message_class.DESCRIPTOR.name}"


MLIR = Format("mlir", None, True, (".mlir",))
STABLEHLO = Format("stablehlo", None, True, lowering="tfg-lower-to-stablehlo")
ONNX = Format("onnx", None, False, (".onnx",))
ONNX_TEXT = Format("onnx-text", None, True)
SUMMARY = Format("summary", None, True)
DOT = Format("dot", None, True, (".dot", ".gv"))
HTML = Format("html", None, True, (".html",))
SAVED_MODEL = Format("saved-model", schemas.SavedModel, False, ("saved_model.pb",))

PROTO_FORMATS = [
    SAVED_MODEL,
    Format("saved-model-text", schemas.SavedModel, True, ("saved_model.pbtxt",)),
    Format("meta", schemas.MetaGraphDef, False, (".meta",)),
    Format("meta-text", schemas.MetaGraphDef, True, (".meta.pbtxt", ".meta.txt", ".metatxt")),
    Format("pb", schemas.GraphDef, False, (".pb", ".binpb", ".graphdef")),
    Format("pbtxt", schemas.GraphDef, True, (".pbtxt", ".txtpb", ".textproto", ".pb.txt")),
    Format("library", schemas.FunctionDefLibrary, False),
    Format("library-text", schemas.FunctionDefLibrary, True),
    Format("function", schemas.FunctionDef, False),
    Format("function-text", schemas.FunctionDef, True),
]
FORMATS = {
    format.name: format for format in [MLIR, *PROTO_FORMATS, ONNX, ONNX_TEXT, STABLEHLO, SUMMARY, DOT, HTML]
}


def format_named(name: str) -> Format:
    if name not in FORMATS:
        raise TfgError(f"there is no format '{name}'{did_you_mean(name, FORMATS)}")
    return FORMATS[name]


def format_of(path: PathLike) -> Format | None:
    """By the name of a file. A folder, or a name that ends in a slash, is a SavedModel."""
    name = Path(path).name.lower()
    # Who writes to model.onnx wants no SavedModel, even if a folder has that name.
    is_folder = path and Path(path).is_dir() and not name.endswith(ONNX.suffixes)
    if is_folder or os.fspath(path).endswith(("/", os.sep)):
        return SAVED_MODEL
    for format in FORMATS.values():
        if any(
            name.endswith(suffix) if suffix.startswith(".") else name == suffix for suffix in format.suffixes
        ):
            return format
    return None
