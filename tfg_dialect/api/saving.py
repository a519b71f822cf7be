"""Saves modules as text, bytes and files."""

from __future__ import annotations

from collections.abc import Iterable
from pathlib import Path
from typing import TypedDict, Unpack

from xdsl.dialects.builtin import ModuleOp

from tfg_dialect.api.formats import ONNX, ONNX_TEXT, format_named, format_of
from tfg_dialect.api.pipeline import run_passes
from tfg_dialect.api.verifying import verify
from tfg_dialect.errors import TfgError, within
from tfg_dialect.exporters.files import write_files
from tfg_dialect.formats import Format, PathLike
from tfg_dialect.ir.verifier.nodes import NodeError
from tfg_dialect.ir.verifier.tolerance import tolerate_faults, warn_of
from tfg_dialect.model.keys import report_lost_keys
from tfg_dialect.proto.schemas import GraphDef

__all__ = ["save", "to_bytes", "to_text", "write"]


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
    _check_options(found, options)
    return b"".join(found.encode(_lowered_copy(module, found), **options))


def _check_options(format: Format, options: OnnxOptions) -> None:
    if options and format not in (ONNX, ONNX_TEXT):
        raise TfgError(f"the option {min(options)} applies to ONNX only")


def _lowered_copy(module: ModuleOp, format: Format) -> ModuleOp:
    if not format.lowering:
        return module
    run_passes(copy := module.clone(), format.lowering)
    return copy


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
        _check_options(found, options)
        write(_lowered_copy(module, found), Path(path), found, **options)
    if found.message_class is GraphDef:
        report_lost_keys(module)


def write(module: ModuleOp, path: Path, format: Format, **options: Unpack[OnnxOptions]) -> None:
    """Writes a module that has been through the format's `lowering`."""
    if format.file_writer is not None:
        format.file_writer(module, path, **options)
    else:
        write_files({path: format.encode(module, **options)})
