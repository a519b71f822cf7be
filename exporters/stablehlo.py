"""Writes a lowered module, and beside it the saved values of its arguments."""

from __future__ import annotations

from collections.abc import Iterable
from pathlib import Path

from xdsl.dialects.builtin import ModuleOp

from tfg_dialect.errors import LOG, TfgError
from tfg_dialect.exporters.arrays import npz_bytes
from tfg_dialect.exporters.files import Chunk, write_files
from tfg_dialect.stablehlo.text import argument_values, module_pieces

__all__ = ["stablehlo_chunks", "values_path", "write_stablehlo"]


def values_path(path: Path) -> Path:
    return path.with_suffix(".npz")


def stablehlo_chunks(module: ModuleOp) -> list[Chunk]:
    if argument_values(module):
        LOG.warning(
            "the saved values of the arguments are not written; give a file with -o to get them in a .npz file"
        )
    return [*module_pieces(module)]


def write_stablehlo(module: ModuleOp, path: Path) -> None:
    files: dict[Path, Iterable[Chunk]] = {path: module_pieces(module)}
    if values := argument_values(module):
        if values_path(path) == path or (path.exists() and not path.is_file()):
            raise TfgError(
                "the saved values of the arguments go into a .npz file beside the output, "
                "so the output must be a regular file that does not end in .npz; give it another name"
            )
        files[values_path(path)] = [npz_bytes(values)]
    write_files(files)
    if values:
        LOG.info("%s has the saved values of the arguments, by their names", values_path(path))
