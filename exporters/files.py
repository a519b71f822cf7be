"""Writes files so that a failure leaves what was there untouched."""

from __future__ import annotations

import os
import shutil
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from google.protobuf import text_format
from google.protobuf.message import EncodeError

from tfg_dialect.errors import LOG, TfgError
from tfg_dialect.proto.schemas import POOL, Proto, encode
from tfg_dialect.proto.weights import Weights
from tfg_dialect.proto.wire import Chunk, field_head

__all__ = [
    "MAX_MESSAGE_BYTES",
    "Chunk",
    "check_size",
    "copy_file",
    "encode_message",
    "encoded_field",
    "message_chunks",
    "temporary_path",
    "write_file",
    "write_files",
]

MAX_MESSAGE_BYTES = 2**31 - 1


def encode_message(message: Proto, is_text: bool) -> bytes:
    if is_text:
        if _has_unknown_fields(message):
            LOG.warning("fields that TensorFlow 2.22 does not know are left out: only binary files hold them")
        return text_format.MessageToString(message, descriptor_pool=POOL).encode()
    try:
        content = encode(message)
    except EncodeError:
        raise _too_large(message) from None
    check_size(len(content), message)
    return content


def message_chunks(message: Proto, is_text: bool, weights: Weights | None) -> list[Chunk]:
    """The pieces of a file. A binary message may have stand-ins for `weights`."""
    content = encode_message(message, is_text)
    chunks: list[Chunk] = weights.put_back(content, message.DESCRIPTOR) if weights else [content]
    if not is_text:
        check_size(sum(map(len, chunks)), message)
    return chunks


def encoded_field(descriptor: Proto, name: str, chunks: list[Chunk]) -> list[Chunk]:
    """A length-delimited field."""
    return [field_head(descriptor.fields_by_name[name].number, sum(map(len, chunks))), *chunks]


def _has_unknown_fields(message: Proto) -> bool:
    known = type(message)()
    known.CopyFrom(message)
    known.DiscardUnknownFields()
    # Older versions of protobuf find a message with a NaN unequal to itself.
    return known != message and known.ByteSize() != message.ByteSize()


def check_size(size: int, message: Proto) -> None:
    if size > MAX_MESSAGE_BYTES:
        raise _too_large(message)


def _too_large(message: Proto) -> TfgError:
    return TfgError(f"the {message.DESCRIPTOR.name} is over protobuf's limit of 2 GB")


def write_file(path: Path, *chunks: Chunk) -> None:
    write_files({path: chunks})


def write_files(files: Mapping[Path, Iterable[Chunk]]) -> None:
    """No file is replaced before all are written."""
    prepared: dict[Path, Path] = {}
    try:
        for path, chunks in files.items():
            if path.exists() and not path.is_file():  # A pipe or a device cannot be replaced.
                with path.open("wb") as file:
                    file.writelines(chunks)
                continue
            path = Path(os.path.realpath(path))
            prepared[path] = temporary_path(path.parent)
            with _new_file(prepared[path]) as file:
                if path.exists():
                    shutil.copymode(path, prepared[path])
                file.writelines(chunks)
        for path, temporary in prepared.items():
            temporary.replace(path)
    except OSError as error:
        raise TfgError(f"cannot write it: {error.strerror}") from None
    finally:
        for temporary in prepared.values():
            with suppress(OSError):
                temporary.unlink()


def copy_file(source: Path, target: Path) -> None:
    """`target` is a new file."""
    try:
        original = source.open("rb")
    except OSError as error:
        raise TfgError(f"cannot read '{source}': {error.strerror}") from None
    with original, _new_file(target) as file:
        shutil.copyfileobj(original, file)


def temporary_path(folder: Path) -> Path:
    return folder / f".tfg-{os.urandom(8).hex()}.tmp"


@contextmanager
def _new_file(path: Path) -> Iterator[BinaryIO]:
    """Some file systems tell that they are full only when asked to store the data."""
    with path.open("xb") as file:
        yield file
        file.flush()
        os.fsync(file.fileno())
