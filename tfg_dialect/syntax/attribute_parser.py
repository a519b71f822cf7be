"""xDSL's parser, taught TensorFlow's tensors and made to remember the text that it has seen."""

from __future__ import annotations

import re
from collections.abc import Callable
from typing import Any, TypeVar

from xdsl.context import Context
from xdsl.dialects.builtin import DYNAMIC_INDEX, TensorType
from xdsl.ir import Attribute
from xdsl.utils.exceptions import DiagnosticException, ParseError
from xdsl.utils.lexer import Input

from tfg_dialect.dtypes import DType
from tfg_dialect.ir.tensor import TensorAttr, TensorData
from tfg_dialect.ir.types import dtype_of
from tfg_dialect.proto.text_weights import digits_of
from tfg_dialect.proto.weights import Weights
from tfg_dialect.proto.wire import Chunk
from tfg_dialect.syntax.lexer import SPACE, STRING, TfgLexer
from tfg_dialect.syntax.tensor_parser import read_dense, read_digits, read_tensor_proto, tensor_from_bytes
from tfg_dialect.xdsl_internals import next_token_text, resume_from
from tfg_dialect.xdsl_internals.parsing import ExtensibleParser

__all__ = ["MAX_NESTING", "AttributeParser"]

MAX_NESTING = 30
"""How deep attributes may nest. Protobuf could not read a deeper one back."""

_T = TypeVar("_T")
_ConstantType = tuple[DType, tuple[int, ...]]
_LONGEST_REMEMBERED = 2000


def _bracketed(depth: int) -> str:
    """A pattern for text in brackets that nest at most `depth` deep."""
    inner = f"|{_bracketed(depth - 1)}" if depth > 1 else ""
    return rf'[<\[{{(](?:[^"<>\[\]{{}}()]++|{STRING}{inner})*+[>\]}})]'


_SPACE = re.compile(SPACE)
_ALIAS = re.compile(r"#[\w$.-]+")
_ENTRY = re.compile(rf'(?:[^"<>\[\]{{}}(),/]++|{STRING}|{_bracketed(4)})++(?=[,}}])')
_TENSOR_TYPE = re.compile(f"tensor{_bracketed(2)}")
_DENSE = re.compile(rf'dense{SPACE}<((?:[^">]++|{STRING})*+)>{SPACE}:{SPACE}')
_KEY_OF_DENSE = re.compile(r"([A-Za-z_][A-Za-z0-9_]*+) = (?=dense<)")
_BEFORE_DIGITS = 'dense<"0x'
_AFTER_DIGITS = re.compile(f'">{SPACE}:{SPACE}')
_ELIDED = re.compile(rf"dense_resource{SPACE}<{SPACE}__elided__{SPACE}>{SPACE}:{SPACE}")
_TENSOR_PROTO = re.compile(rf'#tf_type<{SPACE}tensor_proto{SPACE}:{SPACE}"([^"]*+)"{SPACE}>{SPACE}:{SPACE}')


class AttributeParser(ExtensibleParser):
    """Methods named `read_*` take a position in the text and return the one after what they read.

    They skip xDSL's lexer where they can, and leave its state undefined until `resume_from`.
    """

    def __init__(self, ctx: Context, source: Input[str], position: int = 0) -> None:
        lexer = TfgLexer(source)
        lexer.pos = position
        super().__init__(ctx, lexer)
        self.text = source.content
        self._remembered: dict[tuple[re.Pattern[str], str], Any] = {}
        self._constants: dict[tuple[str, _ConstantType], TensorAttr] = {}
        self._nesting = 0
        self.weights: Weights | None = None
        """What was left out of the text."""
        self.weights_read: set[int] = set()
        """The positions of the stand-ins that were read as weights, and by no other dialect."""
        self.in_other_dialect = False
        """Other dialects expect xDSL's attribute for `dense<...>`, and may give it any type."""
        self._stock_aliases: dict[str, Attribute] = {}
        """What an alias means to other dialects, if it may mean something else to TFG."""

    def skip_space(self, position: int) -> int:
        return _SPACE.match(self.text, position).end()  # pyright: ignore[reportOptionalMemberAccess]

    def read_remembered(
        self, extent: re.Pattern[str], position: int, parse: Callable[[], _T]
    ) -> tuple[_T, int]:
        """What `parse` gives at `position`. `extent` guesses the text that it will consume."""
        limit = position + 2 * _LONGEST_REMEMBERED  # Weights must not be searched to their end.
        match = None if self.in_other_dialect else extent.match(self.text, position, limit)
        # Two elided constants look alike, but must not become one attribute.
        if match is not None and (match.end() - position > _LONGEST_REMEMBERED or "__elided__" in match[0]):
            match = None
        if match is not None and (known := self._remembered.get((extent, match[0]))) is not None:
            return known, self.skip_space(match.end())
        resume_from(self, position)
        parsed = parse()
        if match is not None and self.pos == self.skip_space(match.end()):
            self._remembered[extent, match[0]] = parsed
        return parsed, self.pos

    def read_dictionary(self, position: int) -> tuple[dict[str, Attribute], int]:
        """Reads from the `{` at `position`."""
        entries: dict[str, Attribute] = {}
        position = self.skip_space(position + 1)
        more = not self.text.startswith("}", position)
        while more:
            (key, value), end = self._read_entry(position)
            if key in entries:
                self.raise_error(f"attribute '{key}' is given twice", position)
            entries[key] = value
            more = self.text.startswith(",", end)
            position = self.skip_space(end + 1) if more else end
        if not self.text.startswith("}", position):
            self.raise_error("expected ',' or '}' after an attribute", position)
        return entries, self.skip_space(position + 1)

    def _read_entry(self, position: int) -> tuple[tuple[str, Attribute], int]:
        """Constants seldom repeat, so they are read without xDSL's lexer."""
        key = None if self.in_other_dialect or self._nesting else _KEY_OF_DENSE.match(self.text, position)
        if key is not None:
            try:
                if found := self._read_dense(key.end()):
                    return (key[1], found[0]), found[1]
            except (ValueError, OverflowError, DiagnosticException) as error:
                self.raise_error(str(error), key.end())
        return self.read_remembered(_ENTRY, position, self.parse_attribute_entry)

    def _is_stand_in(self, position: int) -> bool:
        return self.weights is not None and self.text.startswith(
            _BEFORE_DIGITS + digits_of(self.weights.mark), position
        )

    def _read_packed(self, position: int) -> tuple[Chunk, int] | None:
        """The bytes of a large `dense<"0x...">`, which no pattern should search, and where its type starts."""
        if not self.text.startswith(_BEFORE_DIGITS, position):
            return None
        start = position + len(_BEFORE_DIGITS)
        end, is_stand_in = self.text.find('"', start), self._is_stand_in(position)
        if not (is_stand_in or end - start > _LONGEST_REMEMBERED) or not (
            tail := _AFTER_DIGITS.match(self.text, end)
        ):
            return None
        content = read_digits(self.text, start, end)
        if content is not None and is_stand_in and self.weights is not None:
            content = self.weights.content_for(content)
        return None if content is None else (content, tail.end())

    def _read_dense(self, position: int) -> tuple[TensorAttr, int] | None:
        text = self.text
        if packed := self._read_packed(position):
            (dtype, shape), end = self._read_constant_type(packed[1])
            if dtype.is_numeric and not dtype.is_ref:
                if self._is_stand_in(position):
                    self.weights_read.add(position)
                return tensor_from_bytes(packed[0], dtype, shape), end
        if (match := _DENSE.match(text, position)) is None:
            return None
        constant_type, end = self._read_constant_type(match.end())
        if len(literal := match[1]) > _LONGEST_REMEMBERED:
            return read_dense(literal, *constant_type), end
        if (key := (literal, constant_type)) not in self._constants:
            self._constants[key] = read_dense(literal, *constant_type)
        return self._constants[key], end

    def parse_optional_dictionary_attr_dict(self) -> dict[str, Attribute]:
        if next_token_text(self) != "{":
            return {}
        entries, end = self.read_dictionary(self.pos)
        resume_from(self, end)
        return entries

    def parse_alias_definition(self) -> None:
        """An alias stands outside all ops, so one that holds a tensor is read for both kinds of user."""
        start, name = self.pos, next_token_text(self)
        try:
            super().parse_alias_definition()
        except ParseError:
            if not self._read_stock_alias(name, start):
                raise
            self.attribute_aliases[name] = self._stock_aliases[name]
            return
        end, text = self.pos, self.text[start : self.pos]
        if "dense" in text or any(used in self._stock_aliases for used in _ALIAS.findall(text)):
            self._read_stock_alias(name, start)
            resume_from(self, end)

    def _read_stock_alias(self, name: str, start: int) -> bool:
        resume_from(self, start)
        self.skip_token()
        self.in_other_dialect = True
        try:
            self.parse_punctuation("=")
            self._stock_aliases[name] = self.parse_attribute()
        except ParseError:
            return False
        finally:
            self.in_other_dialect = False
        return True

    def parse_optional_attribute(self) -> Attribute | None:
        start = self.pos
        self._nesting += 1
        try:
            if self._nesting > MAX_NESTING:
                self.raise_error(f"attributes are nested more than {MAX_NESTING} deep")
            if self.in_other_dialect and (alias := next_token_text(self)) in self._stock_aliases:
                self.skip_token()
                return self._stock_aliases[alias]
            return self._parse_optional_tensor() or super().parse_optional_attribute()
        except (ValueError, OverflowError, DiagnosticException) as error:
            self.raise_error(str(error), start)
        finally:
            self._nesting -= 1

    def _parse_optional_tensor(self) -> TensorAttr | None:
        if self.in_other_dialect and not self._is_at_tensorflow_tensor():
            self.weights_read.discard(self.pos)
            return None
        if found := self._read_dense(self.pos):
            resume_from(self, found[1])
            return found[0]
        if match := _ELIDED.match(self.text, self.pos):
            return TensorAttr(TensorData(*self._parse_constant_type(match.end()), None))
        if match := _TENSOR_PROTO.match(self.text, self.pos):
            self._parse_constant_type(match.end())
            return read_tensor_proto(match[1])
        if next_token_text(self) == "dense":
            self.raise_error("expected `dense<...> : tensor<...>`")
        return None

    def _is_at_tensorflow_tensor(self) -> bool:
        """Whether a tensor follows that xDSL has no attribute for, such as one of strings."""
        dense = _DENSE.match(self.text, self.pos)
        stated = dense and _TENSOR_TYPE.match(self.text, dense.end())
        return bool((stated and "!tf_type." in stated[0]) or _TENSOR_PROTO.match(self.text, self.pos))

    def _parse_constant_type(self, position: int) -> _ConstantType:
        constant_type, end = self._read_constant_type(position)
        resume_from(self, end)
        return constant_type

    def _read_constant_type(self, position: int) -> tuple[_ConstantType, int]:
        def parse() -> _ConstantType:
            stated = self.parse_type()
            dtype = dtype_of(stated)
            if not isinstance(stated, TensorType) or dtype is None or DYNAMIC_INDEX in stated.get_shape():
                self.raise_error("a constant needs a tensor type of TensorFlow with a static shape", position)
            if any(size >= 2**63 for size in stated.get_shape()):
                self.raise_error("a size does not fit in 64 bits", position)
            return dtype, stated.get_shape()

        return self.read_remembered(_TENSOR_TYPE, position, parse)
