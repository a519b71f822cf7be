"""Modules, into text, bytes and files."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, TypedDict, Unpack

from xdsl.dialects.builtin import ModuleOp

from tfg_dialect.api.pipeline import run_passes
from tfg_dialect.api.verifying import verify
from tfg_dialect.errors import LOG, TfgError, within
from tfg_dialect.exporters.files import Chunk, message_chunks, write_file, write_files
from tfg_dialect.exporters.graphdef.graph import fill_graph_def
from tfg_dialect.exporters.graphdef.graph_bytes import graph_def_chunks
from tfg_dialect.exporters.saved_model.folder import write_saved_model
from tfg_dialect.exporters.saved_model.meta_graph import to_meta_graph, to_saved_model
from tfg_dialect.exporters.summary import summary
from tfg_dialect.formats import (
    DOT,
    HTML,
    MLIR,
    ONNX,
    ONNX_TEXT,
    STABLEHLO,
    Format,
    PathLike,
    format_named,
    format_of,
)
from tfg_dialect.ir.verifier.nodes import NodeError
from tfg_dialect.ir.verifier.tolerance import tolerate_faults, warn_of
from tfg_dialect.model.keys import tell_of_lost_keys
from tfg_dialect.proto.schemas import GraphDef, Proto, SavedModel
from tfg_dialect.proto.weights import Weights

if TYPE_CHECKING:
    from tfg_dialect.api.onnx_export import OnnxExport
    from tfg_dialect.exporters.onnx.files import OnnxFile

__all__ = [
    "encode_chunks",
    "onnx_chunks",
    "onnx_export",
    "save",
    "to_bytes",
    "to_text",
    "write",
    "write_onnx",
]


def to_text(module: ModuleOp, *, generic: bool = False, elide_constants: int | None = None) -> str:
    """The TFG text of `module`, in MLIR's generic form if `generic` is set.

    Constants of more than `elide_constants` elements are left out, and the text then cannot be exported.
    """
    from tfg_dialect.syntax.printer import module_text  # Most runs write no text.

    return module_text(module, elide_constants, print_generic_format=generic)


class OnnxOptions(TypedDict, total=False):
    """What the flags of the same names say."""

    opset: int
    channels_first: str | Iterable[str]


def to_bytes(module: ModuleOp, format: str = "pb", **options: Unpack[OnnxOptions]) -> bytes:
    """The content of a file of `module` in the given `format`. For a SavedModel, that is its `saved_model.pb`.

    The `options` are those of `save`.
    """
    found = format_named(format)
    if (onnx := _onnx_file(module, found, options)) is not None:
        return b"".join(onnx_chunks(onnx, found))
    return b"".join(encode_chunks(_lowered_copy(module, found), found))


def _onnx_file(module: ModuleOp, format: Format, options: OnnxOptions) -> OnnxFile | None:
    if format not in (ONNX, ONNX_TEXT):
        if options:
            raise TfgError(f"the option {min(options)} applies to ONNX only")
        return None
    export = onnx_export(**options)
    run_passes(module.clone(), [export])
    return export.file


def onnx_export(
    opset: int | None = None, channels_first: str | Iterable[str] = (), assets: Iterable[str] = ()
) -> OnnxExport:
    from tfg_dialect.api.onnx_export import OnnxExport  # Most runs need not load it.

    names = channels_first.split(",") if isinstance(channels_first, str) else channels_first
    return OnnxExport(OnnxExport.opset if opset is None else opset, (*names,), (*assets,))


def onnx_chunks(file: OnnxFile, format: Format) -> Sequence[Chunk]:
    return [file.text().encode()] if format.is_text else file.chunks()


def write_onnx(file: OnnxFile, path: Path, format: Format) -> None:
    if format.is_text:
        write_file(path, *onnx_chunks(file, format))
    elif data := file.write(path):
        LOG.info("%s has the weights, and must stay beside the model", data)


def _lowered_copy(module: ModuleOp, format: Format) -> ModuleOp:
    if not format.lowering:
        return module
    run_passes(copy := module.clone(), format.lowering)
    return copy


def encode_chunks(module: ModuleOp, format: Format) -> Iterable[Chunk]:
    """The content in pieces, so that weights can be written from where they are."""
    if format in (DOT, HTML):
        from tfg_dialect.exporters.pictures.dot import module_dot
        from tfg_dialect.exporters.pictures.page import module_page

        return [(module_dot if format == DOT else module_page)(module).encode()]
    if format == STABLEHLO:
        from tfg_dialect.stablehlo.text import argument_values, module_pieces

        if argument_values(module):
            LOG.warning("the saved values of the arguments are left out; they are written only beside a file")
        return [*module_pieces(module)]
    if format == MLIR:
        from tfg_dialect.syntax.printer import module_chunks

        return module_chunks(module)
    if format.message_class is None:
        return [summary(module).encode()]
    if format.name == "pb":
        return graph_def_chunks(module)
    weights = None if format.is_text else Weights()
    return message_chunks(
        _to_message(module, format.message_class.DESCRIPTOR.name, weights), format.is_text, weights
    )


def _to_message(module: ModuleOp, kind: str, weights: Weights | None) -> Proto:
    if kind in ("SavedModel", "MetaGraphDef"):
        return to_saved_model(module, weights) if kind == "SavedModel" else to_meta_graph(module, weights)
    graph_def = fill_graph_def(module, GraphDef(), weights)
    if kind != "FunctionDef":
        return graph_def if kind == "GraphDef" else graph_def.library
    if len(functions := graph_def.library.function) != 1:
        raise TfgError(f"a FunctionDef holds one function, but the module has {len(functions)}")
    return functions[0]


def save(module: ModuleOp, path: PathLike, format: str | None = None, **options: Unpack[OnnxOptions]) -> None:
    """Writes `module` to a file or a SavedModel folder at `path`, whose name tells the `format` by default.

    A failure leaves what was there untouched. For `onnx` and `stablehlo`, a copy of the module is converted.
    The `options` of `onnx` are its `opset`, and the inputs that are to be `channels_first`, or `"all"`.
    """
    with within(path):
        found = format_of(path) if format is None else format_named(format)
        if found is None:
            raise TfgError("its name does not tell the format; give one, such as pb, pbtxt or mlir")
        try:
            verify(module)
        except NodeError:
            # An attribute that TensorFlow ignores is no reason to refuse a graph.
            warn_of(tolerate_faults(module, only_harmless=True))
            verify(module)
        if (onnx := _onnx_file(module, found, options)) is not None:
            write_onnx(onnx, Path(path), found)
        else:
            write(_lowered_copy(module, found), Path(path), found)
    if found.message_class is GraphDef:
        tell_of_lost_keys(module)


def write(module: ModuleOp, path: Path, format: Format) -> None:
    if format.message_class is SavedModel:
        write_saved_model(module, path.parent if path.name in format.suffixes else path, format.is_text)
    elif format == STABLEHLO:
        from tfg_dialect.exporters.stablehlo import write_stablehlo

        write_stablehlo(module, path)
    else:
        write_files({path: encode_chunks(module, format)})
