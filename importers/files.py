"""Reads protobuf files, and says what a file is when it is not what was expected."""

from __future__ import annotations

import codecs
import io
import os
import re
from collections.abc import Generator, Iterable
from contextlib import contextmanager, suppress
from itertools import accumulate
from pathlib import Path
from typing import Any, BinaryIO

from google.protobuf import text_format
from google.protobuf.message import DecodeError
from google.protobuf.unknown_fields import UnknownFieldSet

from tfg_dialect.errors import LOG, TfgError, natural_order
from tfg_dialect.file_kinds import refuse_other_content, refuse_other_file, refuse_other_folder
from tfg_dialect.formats import Format
from tfg_dialect.proto.schemas import POOL, Proto
from tfg_dialect.proto.text_weights import read_text_around
from tfg_dialect.proto.weights import Weights

__all__ = [
    "MAX_FILE_BYTES",
    "check_content",
    "decode_message",
    "decode_text",
    "read_around_weights",
    "read_bytes",
    "read_message",
    "saved_model_file",
]

MAX_FILE_BYTES = 2**31 - 1
"""Protobuf's own limit for a binary message."""
_MAX_TEXT_BYTES = 4 * 2**31
_LEAST_BYTES_TO_SEARCH = 2**23
_MAX_DEPTH = 100
_BRACKET = r"""([{<])|([}>])|"(?:[^"\\\n]++|\\.)*+"?|'(?:[^'\\\n]++|\\.)*+'?|#.*"""


def read_bytes(path: Path, is_text: bool = False) -> bytes:
    refuse_other_file(path)
    with _opened(path, is_text) as file:
        content = file.read()
    check_content(content, path)
    return content


def read_around_weights(path: Path, format: Format) -> tuple[bytes, Weights | None]:
    """A file with stand-ins for its weights, and those. A small or damaged one is read as it is."""
    if not format.is_built_in:  # Its files may be archives, or anything else that we would refuse.
        with _opened(path, format.is_text) as file:
            return file.read(), None
    is_message = format.message_class is not None and not format.is_text
    if (is_message or format.name == "mlir") and path.is_file():
        refuse_other_file(path)
        with _opened(path, format.is_text) as file, suppress(ValueError):
            if (size := os.fstat(file.fileno()).st_size) >= _LEAST_BYTES_TO_SEARCH:
                weights = Weights()
                if format.message_class is not None:
                    return weights.read_around(file, size, format.message_class.DESCRIPTOR), weights
                check_content(text := read_text_around(file, weights), path)
                return text, weights
    return read_bytes(path, format.is_text), None


@contextmanager
def _opened(path: Path, is_text: bool) -> Generator[BinaryIO]:
    limit = _MAX_TEXT_BYTES if is_text else MAX_FILE_BYTES
    try:
        if path.stat().st_size > limit:
            raise TfgError(f"the file is larger than the limit of {limit} bytes")
        with path.open("rb") as file:
            yield file
    except OSError as error:
        raise TfgError(f"cannot read it: {error.strerror}") from None


def check_content(content: bytes, name: object) -> None:
    """Protobuf takes an empty file for an empty message, and so a failed download would pass unseen."""
    refuse_other_content(content)
    if not content or content.isspace() or content == codecs.BOM_UTF8:
        LOG.warning("%s: the file is empty", name)


def decode_text(content: bytes) -> str:
    try:
        return io.TextIOWrapper(io.BytesIO(content), "utf-8-sig").read()
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        raise TfgError(f"line {line} is not UTF-8 text; save the file as UTF-8") from None


def saved_model_file(folder: Path) -> Path:
    for name in ("saved_model.pb", "saved_model.pbtxt"):
        if (folder / name).is_file():
            return folder / name
    if (folder / "saved_model.cpb").is_file():
        raise TfgError(
            "its saved_model.cpb is split into chunks, as graphs over 2 GB are; that is not supported"
        )
    inside = sorted((found.parent for found in folder.glob("*/saved_model.pb*")), key=natural_order)
    if not inside:
        refuse_other_folder(folder)
    raise TfgError("the folder has no saved_model.pb" + (f"; did you mean '{inside[-1]}'?" if inside else ""))


def read_message(path: Path, message_class: Any) -> Proto:
    """A message such as an OpList: binary if the name ends in `.pb`, `.binpb` or `.bin`, else text."""
    is_text = path.suffix not in (".pb", ".binpb", ".bin")
    return _decode(read_bytes(path, is_text), message_class, is_text)


def decode_message(content: bytes, format: Format, alternatives: Iterable[Format] = ()) -> Proto:
    """If the content is in one of the `alternatives` instead, the error says so."""
    try:
        return _decode(content, format.message_class, format.is_text)
    except TfgError as error:
        for other in alternatives:
            if other != format and _decodes_as(content, other):
                raise TfgError(
                    f"this is {_description(other)}, not {_description(format)}; use -f {other.name}"
                ) from None
        raise error


def _description(format: Format) -> str:
    return f"a {'text' if format.is_text else 'binary'} {format.message_class.DESCRIPTOR.name}"


def _decodes_as(content: bytes, format: Format) -> bool:
    try:
        message = _decode(content, format.message_class, format.is_text)
    except TfgError:
        return False
    graphs = [meta.graph_def for meta in getattr(message, "meta_graphs", [])] or [
        getattr(message, "graph_def", message)
    ]
    functions = [*getattr(message, "function", []), *([message] if hasattr(message, "node_def") else [])]
    nodes = [node for graph in graphs for node in getattr(graph, "node", [])]
    if nodes:
        return all(node.name and node.op for node in nodes)
    return bool(functions) and all(function.signature.name for function in functions)


def _decode(content: bytes, message_class: Any, is_text: bool) -> Proto:
    kind = message_class.DESCRIPTOR.name
    if is_text:
        text = decode_text(content)
        if _text_depth(text) >= _MAX_DEPTH:
            raise TfgError(f"not a {kind} in text format: it is nested too deep; the limit is {_MAX_DEPTH}")
        try:
            return text_format.Parse(text, message_class(), descriptor_pool=POOL)
        except (text_format.ParseError, ValueError) as error:  # The latter for a huge enum number.
            # The message quotes the whole line, which may hold megabytes of weights.
            cause = str(error) if len(str(error)) < 400 else f"{str(error)[:150]} ... {str(error)[-150:]}"
            raise TfgError(f"not a {kind} in text format: {cause}") from None
    try:
        message = message_class.FromString(content)
    except DecodeError as error:
        raise TfgError(
            f"not a binary {kind}: the file is cut short, damaged, or of another kind ({error})"
        ) from None
    if not _is_plausible(message):
        raise TfgError(f"not a binary {kind}: the file holds another kind of message")
    return message


def _text_depth(text: str) -> int:
    """How deep a message in text format nests. Only the newest text parsers can limit that themselves."""
    steps = (1 if found.lastindex == 1 else -1 for found in re.finditer(_BRACKET, text) if found.lastindex)
    return max(accumulate(steps), default=0)


def _is_plausible(message: Proto) -> bool:
    """Protobuf decodes most messages as most others, and puts what does not fit among the unknown fields."""

    def fits(part: Proto) -> bool:
        unknown = {field.field_number for field in UnknownFieldSet(part)}
        return not unknown or (
            bool(part.ListFields()) and unknown.isdisjoint(part.DESCRIPTOR.fields_by_number)
        )

    if message.DESCRIPTOR.name == "MetaGraphDef" and not message.HasField("graph_def"):
        return False
    graph = getattr(message, "graph_def", message)
    first_nodes = getattr(graph, "node", [])[:1]
    functions = graph.library.function[:1] if hasattr(graph, "library") else []
    return all(map(fits, [message, graph, *first_nodes, *functions])) and all(
        n.name or n.op for n in first_nodes
    )
