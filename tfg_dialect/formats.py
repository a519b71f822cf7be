"""The description of a file format. The table of all formats is in `api/formats.py`."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable
from dataclasses import KW_ONLY, dataclass
from typing import Any

from xdsl.dialects.builtin import ModuleOp

from tfg_dialect.errors import TfgError
from tfg_dialect.proto import schemas
from tfg_dialect.proto.wire import Chunk

__all__ = ["Format", "PathLike"]

PathLike = str | os.PathLike[str]


@dataclass(frozen=True, eq=False)
class Format:
    name: str
    suffixes: tuple[str, ...] = ()
    """The endings of the file names that select it. One without a leading dot is a whole name."""
    _: KW_ONLY
    is_text: bool = False
    reader: Callable[[bytes], Any] | None = None
    """Turns the content of a file into a protobuf message, TFG text or a module."""
    writer: Callable[..., Iterable[Chunk]] | None = None
    """Turns a module into the content of a file, in pieces so that weights need not be copied."""
    file_writer: Callable[..., None] | None = None
    """Writes a module to a path, for a format that may consist of several files."""
    lowering: str = ""
    """The pass that must run on a module before it is written."""
    message_class: Any = None
    """The class of the protobuf message that a file holds, if it is one of TensorFlow's."""
    is_built_in: bool = True

    @property
    def holds_model(self) -> bool:
        return self.message_class in (schemas.SavedModel, schemas.MetaGraphDef)

    def matches(self, file_name: str) -> bool:
        return any(file_name.endswith(s) if s.startswith(".") else file_name == s for s in self.suffixes)

    def read(self, content: bytes) -> Any:
        if self.reader is None:
            raise TfgError(f"the format '{self.name}' can be written, but not read")
        return self.reader(content)

    def encode(self, module: ModuleOp, **options: Any) -> Iterable[Chunk]:
        return self.checked_writer()(module, **options)

    def checked_writer(self) -> Callable[..., Iterable[Chunk]]:
        if self.writer is None:
            raise TfgError(f"the format '{self.name}' can be read, but not written")
        return self.writer
