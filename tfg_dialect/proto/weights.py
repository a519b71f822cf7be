"""Keeps the weights out of protobuf's messages, which copy them on the way in and again on the way out.

In the message, a few random bytes stand in for each large `tensor_content` of a node.
"""

from __future__ import annotations

import os
from typing import BinaryIO

from tfg_dialect.proto.schemas import Proto
from tfg_dialect.proto.wire import Chunk, field_at, field_head, whole_fields_end

__all__ = ["LEAST_WEIGHT_BYTES", "Weights"]

LEAST_WEIGHT_BYTES = 2**14

_MARK_BYTES, _NUMBER_BYTES = 16, 4
_FIELDS_TO_WEIGHTS = {
    "SavedModel": ("meta_graphs",),
    "MetaGraphDef": ("graph_def",),
    "GraphDef": ("node", "library"),
    "FunctionDefLibrary": ("function",),
    "FunctionDef": ("node_def",),
    "NodeDef": ("attr",),
    "AttrEntry": ("value",),
    "AttrValue": ("tensor",),
    "TensorProto": ("tensor_content",),
}


class Weights:
    """The contents that were left out of one message or text, each by its stand-in."""

    def __init__(self) -> None:
        self.mark = os.urandom(_MARK_BYTES)
        """How each stand-in starts."""
        self._contents: dict[bytes, Chunk] = {}

    def __bool__(self) -> bool:
        return bool(self._contents)

    def stand_in_for(self, content: Chunk) -> bytes:
        stand_in = self.mark + len(self._contents).to_bytes(_NUMBER_BYTES)
        self._contents[stand_in] = content
        return stand_in

    def content_for(self, stand_in: bytes) -> Chunk | None:
        """None for bytes that are no stand-in."""
        return self._contents.get(stand_in) if stand_in.startswith(self.mark) else None

    def read_around(self, file: BinaryIO, length: int, descriptor: Proto) -> bytes:
        """Reads an encoded message of `length` bytes, and keeps its weights here, each in a buffer of its own.

        Raises:
            ValueError: The message is damaged, or has a group.
        """
        parts: list[Chunk] = []
        end = file.tell() + length
        while (start := file.tell()) < end:
            window = _read(file, min(end - start, LEAST_WEIGHT_BYTES))
            if small_fields := whole_fields_end(window, 0, len(window)):
                parts.append(window[:small_fields])
                file.seek(start + small_fields)
                continue
            try:
                field = field_at(window, 0)
            except IndexError:
                raise ValueError("a field is cut short") from None
            if start + field.end > end:
                raise ValueError("a field is longer than its message")
            file.seek(start + field.start)
            value = self._read_value(file, field.end - field.start, descriptor, field.number)
            parts += field_head(field.number, len(value)), value
        return b"".join(parts)

    def _read_value(self, file: BinaryIO, length: int, owner: Proto, number: int) -> bytes:
        field = owner.fields_by_number.get(number)
        if field is None or field.name not in _FIELDS_TO_WEIGHTS.get(owner.name, ()):
            return _read(file, length)
        if field.message_type is None:
            return self.stand_in_for(_read(file, length))
        return self.read_around(file, length, field.message_type)

    def put_back(self, encoded: bytes, descriptor: Proto) -> list[Chunk]:
        """The pieces of an encoded message, with the weights in the place of their stand-ins."""
        return self._put_back(encoded, 0, len(encoded), descriptor) if self._contents else [encoded]

    def _put_back(self, encoded: bytes, position: int, end: int, descriptor: Proto) -> list[Chunk]:
        chunks: list[Chunk] = []
        while (found := encoded.find(self.mark, position, end)) >= 0:
            start = whole_fields_end(encoded, position, found)
            field = field_at(encoded, start)
            inner = descriptor.fields_by_number[field.number].message_type
            if inner is None:
                value = [self._contents[encoded[field.start : field.end]]]
            else:
                value = self._put_back(encoded, field.start, field.end, inner)
            chunks += encoded[position:start], field_head(field.number, sum(map(len, value))), *value
            position = field.end
        return [*chunks, memoryview(encoded)[position:end]]

    def restored(self, message: Proto) -> Proto:
        """`message`, or a copy with its weights if it has stand-ins."""
        if not self._contents or self.mark not in (encoded := message.SerializeToString()):
            return message
        return type(message).FromString(b"".join(self.put_back(encoded, message.DESCRIPTOR)))


def _read(file: BinaryIO, length: int) -> bytes:
    if len(content := file.read(length)) != length:
        raise ValueError("the file is cut short")
    return content
