"""Arrays in NumPy's files, as the commands read and write them."""

from __future__ import annotations

import argparse
import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from tfg_dialect.errors import TfgError, within
from tfg_dialect.exporters.arrays import npz_bytes
from tfg_dialect.file_kinds import refuse_other_file
from tfg_dialect.lazy_numpy import np
from tfg_dialect.tools.command import whole_number
from tfg_dialect.tools.output import output_path, write_output

__all__ = ["add_array_arguments", "input_files", "read_assets", "read_inputs", "save_inputs"]


def add_array_arguments(group: Any) -> None:
    group.add_argument(
        "--input",
        action="append",
        default=[],
        metavar="NAME=FILE",
        help="feed the tensor NAME from a .npy file; or give only a .npz file, to feed its arrays by name",
    )
    group.add_argument(
        "--asset",
        action="append",
        default=[],
        metavar="[NAME=]FILE",
        help="let the graph read this file, such as a vocabulary, and feed its path to the tensor NAME",
    )
    group.add_argument(
        "--seed",
        type=whole_number,
        default=0,
        metavar="N",
        help="the random seed for generated inputs (default: 0)",
    )


def _name_and_path(flag: str) -> tuple[str, str]:
    name, _, path = flag.partition("=") if "=" in flag else ("", "", flag)
    return name, path


def input_files(args: argparse.Namespace) -> list[str]:
    return [_name_and_path(flag)[1] for flag in (*args.input, *args.asset)]


def read_assets(flags: Iterable[str]) -> tuple[list[str], dict[str, Any]]:
    """The files, and the feeds that give the paths of some of them."""
    pairs = [*map(_name_and_path, flags)]
    for _, path in pairs:
        if not Path(path).is_file():
            raise TfgError(f"{path}: there is no such file")
    return [path for _, path in pairs], {name: os.fsencode(path) for name, path in pairs if name}


def read_inputs(flags: Iterable[str]) -> dict[str, Any]:
    inputs: dict[str, Any] = {}
    for flag in flags:
        name, path = _name_and_path(flag)
        with within(path):
            try:
                loaded = np.load(Path(path), allow_pickle=False)
                arrays = {name: loaded} if isinstance(loaded, np.ndarray) else dict(loaded)
            except OSError as error:
                raise TfgError(error.strerror or str(error)) from None
            except MemoryError:
                raise
            except Exception:  # A damaged header or archive raises whatever its parser does.
                refuse_other_file(Path(path))
                raise TfgError("it is not a .npy or .npz file of numbers or strings") from None
            if "" in arrays:
                raise TfgError("say which tensor it is for, as in --input NAME=FILE")
            if name and name not in arrays:
                raise TfgError(f"it has no array '{name}'")
            inputs |= {name: arrays[name]} if name else arrays
    return inputs


def save_inputs(inputs: Mapping[str, Any], file: str | None) -> str:
    """Writes the inputs that show a difference, if the user named a file. Returns a line that says so."""
    if file is None:
        return "to keep the inputs for tfg-run, add --save-inputs FILE.npz"
    try:
        write_output(output_path(file), npz_bytes({name: np.asarray(x) for name, x in inputs.items()}))
    except TfgError as error:
        return f"the inputs could not be saved: {error}"
    return f"the inputs are saved in {file}, for tfg-run --input"
