"""How TensorFlow spells an edge, in a graph and in a function."""

from __future__ import annotations

from typing import NamedTuple

from tfg_dialect.errors import TfgError

__all__ = ["CONTROL_PORT", "FunctionEdge", "TensorId"]

CONTROL_PORT = -1


def _split_number(text: str) -> tuple[str, int | None]:
    head, _, digits = text.rpartition(":")
    if head and digits.isascii() and digits.isdecimal() and len(digits) < 19:
        return head, int(digits)
    return text, None


class TensorId(NamedTuple):
    """An edge of a graph: `node`, `node:1`, or `^node` with port -1."""

    node: str
    port: int = 0

    @classmethod
    def parse(cls, text: str) -> TensorId:
        """From a `text` in any of those spellings."""
        if text.startswith("^"):
            return cls(text[1:], CONTROL_PORT)
        node, port = _split_number(text)
        return cls(node, port or 0)

    def __str__(self) -> str:
        if self.port == CONTROL_PORT:
            return f"^{self.node}"
        return self.with_port() if self.port or ":" in self.node else self.node

    def with_port(self) -> str:
        """The spelling that sessions and signatures use, with `:0` written out."""
        return str(self) if self.port == CONTROL_PORT else f"{self.node}:{self.port}"


class FunctionEdge(NamedTuple):
    """A data edge of a function: `name[:output][:position]`.

    Without `output`, `name` is an argument. Without `position`, the edge is a whole list.
    """

    name: str
    output: str = ""
    position: int | None = None

    @classmethod
    def parse(cls, text: str) -> FunctionEdge:
        head, position = _split_number(text)
        name, colon, output = head.rpartition(":")
        if not (name and output) if colon else not head:
            raise TfgError(f"'{text}' is not of the form name[:output][:position]")
        return cls(name, output, position) if colon else cls(head, "", position)

    def __str__(self) -> str:
        head = f"{self.name}:{self.output}" if self.output else self.name
        return head if self.position is None else f"{head}:{self.position}"
