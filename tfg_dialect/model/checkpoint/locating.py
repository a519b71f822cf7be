"""Finds a checkpoint's files from what a user calls it."""

from __future__ import annotations

import glob
import re
from contextlib import suppress
from pathlib import Path

from tfg_dialect.errors import TfgError, natural_order
from tfg_dialect.model.checkpoint.binary import StoredFile
from tfg_dialect.model.checkpoint.table import is_table

__all__ = ["checkpoint_prefix", "has_index", "is_checkpoint", "v1_files"]

_V2_ENDING = r"\.(index|meta|data-\d+-of-\d+)$"
_V1_ENDING = r"-(?:\d{5}|\?{5})-of-(\d{5}|\?{5})$"


def has_index(prefix: Path) -> bool:
    """Whether it is a V2 checkpoint. TensorFlow too looks for that before a V1 one of the same name."""
    return Path(f"{prefix}.index").exists()


def v1_files(prefix: Path) -> list[Path]:
    """The prefix itself, or each of its shards. Empty unless they hold a table, as a V1 checkpoint does."""
    with suppress(OSError, ValueError, TfgError):
        pattern = f"{glob.escape(prefix.name)}-{'[0-9]' * 5}-of-{'[0-9]' * 5}"
        files = [prefix] if prefix.is_file() else sorted(prefix.parent.glob(pattern))
        if prefix.suffix != ".index" and any(is_table(StoredFile(file)) for file in files):
            return files
    return []


def is_checkpoint(prefix: Path) -> bool:
    return has_index(prefix) or bool(v1_files(prefix))


def checkpoint_prefix(path: Path) -> Path:
    """`path` is the prefix, one of the checkpoint's files, or the pattern that a V1 saver returns."""
    if is_checkpoint(prefix := _without_ending(path.absolute())):
        return prefix
    folder = prefix if prefix.is_dir() else prefix.parent
    near = {_without_ending(file) for file in folder.glob("*.index")}
    near = near or {_without_ending(file) for file in folder.glob("*") if v1_files(file)}
    hint = f"; did you mean '{max(map(str, near), key=natural_order)}'?" if near else ""
    raise TfgError(f"there is no checkpoint '{prefix}': it would have a file '{prefix.name}.index'{hint}")


def _without_ending(path: Path) -> Path:
    prefix = Path(re.sub(_V2_ENDING, "", str(path)))
    return prefix if has_index(prefix) else Path(re.sub(_V1_ENDING, "", str(prefix)))
