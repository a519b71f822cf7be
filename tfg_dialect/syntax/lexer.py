"""MLIR's tokens, with strings that are read in linear time and may hold any bytes."""

from __future__ import annotations

import re

from xdsl.utils.exceptions import ParseError
from xdsl.utils.lexer import Span, Token
from xdsl.utils.mlir_lexer import MLIRToken, MLIRTokenKind

from tfg_dialect.xdsl_internals.parsing import ExtensibleLexer

__all__ = ["SPACE", "STRING", "TfgLexer", "quote", "unquote"]

SPACE = r"(?:\s++|//[^\n]*+)*+"
STRING = r'"(?:[^"\\\n]++|\\["nt\\]|\\[0-9A-Fa-f]{2})*+"'

_STRING = re.compile(STRING)
_ESCAPE = re.compile(rb'\\(["nt\\]|[0-9A-Fa-f]{2})')
_NAMED_ESCAPES = {b'"': b'"', b"n": b"\n", b"t": b"\t", b"\\": b"\\"}
_SPELLINGS = {byte: f"\\{byte:02X}" for byte in [*range(32), ord('"'), *range(127, 256)]} | {92: "\\\\"}


def quote(content: str | bytes) -> str:
    raw = content.encode() if isinstance(content, str) else content
    return f'"{raw.decode("latin-1").translate(_SPELLINGS)}"'


def unquote(literal: str) -> bytes:
    return _ESCAPE.sub(lambda m: _NAMED_ESCAPES.get(m[1]) or bytes([int(m[1], 16)]), literal[1:-1].encode())


class TfgLexer(ExtensibleLexer):
    def lex_string(self, start: int) -> MLIRToken:
        # xDSL's pattern takes exponential time to reject a string that is not closed.
        match = _STRING.match(self.input.content, start)
        if match is None:
            span = Span(start, start + 1, self.input)
            raise ParseError(span, "this string is not closed on its line, or has an unknown escape")
        self.pos = match.end()
        kind = MLIRTokenKind.STRING_LIT
        if "\\" in match[0]:
            try:
                unquote(match[0]).decode()
            except UnicodeDecodeError:
                kind = MLIRTokenKind.BYTES_LIT
        return Token(kind, Span(start, self.pos, self.input))
