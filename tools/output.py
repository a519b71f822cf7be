"""Where a command's result goes."""

from __future__ import annotations

import sys
from collections.abc import Iterable
from pathlib import Path

from tfg_dialect.errors import TfgError, within
from tfg_dialect.exporters.files import Chunk, write_files

__all__ = ["output_path", "protect_inputs", "stream_output", "write_output"]


def output_path(text: str) -> Path | None:
    """None stands for standard output."""
    return None if text in ("-", "/dev/stdout") else Path(text)


def protect_inputs(output: Path | None, *inputs: str | Path) -> None:
    """For a result that cannot take the place of what it was made from."""
    if output is None or not output.is_file():
        return
    for source in map(Path, inputs):
        files = source.glob("saved_model.pb*") if source.is_dir() else [source]
        if any(file.exists() and file.samefile(output) for file in files):
            raise TfgError(f"{output}: it is an input, which this output would destroy; give another name")


def write_output(path: Path | None, *chunks: Chunk) -> None:
    """To standard output if there is no `path`."""
    stream_output(path, chunks)


def stream_output(path: Path | None, chunks: Iterable[Chunk]) -> None:
    """Like `write_output`, for chunks that are made as they are written."""
    if path is None:
        _print(chunks)
    else:
        with within(path):
            write_files({path: chunks})


def _print(chunks: Iterable[Chunk]) -> None:
    sys.stdout.flush()
    for chunk in chunks:
        rest = memoryview(chunk).cast("B")
        while rest:  # With PYTHONUNBUFFERED, a write may take only a part, and raise nothing.
            rest = rest[sys.stdout.buffer.write(rest) :]
