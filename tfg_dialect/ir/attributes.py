"""The kinds of attribute that TensorFlow has and xDSL lacks, apart from tensors."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

from xdsl.dialects.builtin import ArrayAttr, BytesAttr, DictionaryAttr, IntegerAttr, StringAttr
from xdsl.ir import Attribute, Data

from tfg_dialect.errors import TfgError
from tfg_dialect.ir.types import Shape
from tfg_dialect.xdsl_internals import next_token_text, resume_from

if TYPE_CHECKING:
    from xdsl.parser import AttrParser
    from xdsl.printer import Printer

__all__ = [
    "FullType",
    "FullTypeAttr",
    "FuncAttr",
    "PlaceholderAttr",
    "RawAttr",
    "RegionAttr",
    "RegionInfo",
    "ShapeAttr",
    "Version",
    "VersionAttr",
    "function_attributes",
    "name_attr",
    "string_attr",
    "text_of",
]

_MAX_FULL_TYPE_DEPTH = 90


def name_attr(name: str) -> StringAttr:
    """`StringAttr(name)` at half the cost: a string has nothing to verify, and every node has a name."""
    attribute = object.__new__(StringAttr)
    object.__setattr__(attribute, "data", name)
    return attribute


def string_attr(content: str | bytes) -> StringAttr | BytesAttr:
    """TensorFlow's strings are bytes. Those that are valid UTF-8 are held as text."""
    raw = content.encode(errors="surrogateescape") if isinstance(content, str) else content
    try:
        return name_attr(raw.decode())
    except UnicodeDecodeError:
        return BytesAttr(raw)


def text_of(attribute: Attribute | None) -> str:
    """The content of a string attribute, or "" for None."""
    if attribute is None:
        return ""
    if isinstance(attribute, StringAttr):
        return attribute.data
    if isinstance(attribute, BytesAttr):
        return attribute.data.decode(errors="surrogateescape")
    raise TfgError(f"expected a string, found {attribute}")


class ShapeAttr(Data[tuple[int, ...] | None]):
    """A shape as TensorFlow stores it: -1 is an unknown size, None an unknown rank."""

    name = "tf_type.shape"
    _SIZES = re.compile(r"<\s*(\*|(?:(?:\?|-?\d{1,19})(?:\s*x\s*(?:\?|-?\d{1,19}))*+)?)\s*>")

    @classmethod
    def of(cls, shape: Shape) -> ShapeAttr:
        """From a `shape` that has None for an unknown size, or is None for an unknown rank."""
        return cls(None if shape is None else tuple(-1 if size is None else int(size) for size in shape))

    @property
    def shape(self) -> Shape:
        return None if self.data is None else tuple(None if size < 0 else size for size in self.data)

    @classmethod
    def parse_parameter(cls, parser: AttrParser) -> tuple[int, ...] | None:
        # The lexer would read `0x4` as one number, so the sizes are matched in the text itself.
        match = cls._SIZES.match(parser.lexer.input.content, parser.pos)
        if match is None:
            parser.raise_error("expected a shape such as <2x?x3>, <> or <*>")
        words = re.findall(r"\?|-?\d+", match[1])
        sizes = tuple(-1 if word == "?" else int(word) for word in words)
        if any(not -(2**63) <= size < 2**63 for size in sizes):
            parser.raise_error("a size does not fit in 64 bits")
        resume_from(parser, match.end())
        return None if match[1] == "*" else sizes

    def print_parameter(self, printer: Printer) -> None:
        printer.print_string("<*>" if self.data is None else f"<{'x'.join(map(str, self.data))}>")


class FuncAttr(Data[tuple[str, DictionaryAttr]]):
    """Names a function, with the attributes to instantiate it with."""

    name = "tf_type.func"

    def __repr__(self) -> str:
        bound = f", {dict(self.attributes)}" if self.attributes else ""
        return f"FuncAttr.of({self.callee!r}{bound})"

    @classmethod
    def of(cls, callee: str, attributes: Mapping[str, Attribute] | None = None) -> FuncAttr:
        """Names the function `callee`. The `attributes` instantiate it if it is generic."""
        return cls((callee, DictionaryAttr(dict(sorted((attributes or {}).items())))))

    @property
    def callee(self) -> str:
        return self.data[0]

    @property
    def attributes(self) -> Mapping[str, Attribute]:
        return self.data[1].data

    @classmethod
    def parse_parameter(cls, parser: AttrParser) -> tuple[str, DictionaryAttr]:
        with parser.in_angle_brackets():
            callee = "" if parser.parse_optional_characters('""') else parser.parse_symbol_name().data
            parser.parse_punctuation(",")
            return cls.of(callee, parser.parse_optional_dictionary_attr_dict()).data

    def print_parameter(self, printer: Printer) -> None:
        with printer.in_angle_brackets():
            if self.callee:
                printer.print_symbol_name(self.callee)
            else:
                printer.print_string('""')
            printer.print_string(", ")
            printer.print_attribute(self.data[1])


def function_attributes(attributes: Iterable[Attribute]) -> Iterator[FuncAttr]:
    """The function attributes among `attributes`, also those in lists and in each other."""
    for attribute in attributes:
        if type(attribute) is FuncAttr:
            yield attribute
            yield from function_attributes(attribute.attributes.values())
        elif type(attribute) is ArrayAttr and _lists_functions(attribute):
            yield from function_attributes(attribute.data)


def _lists_functions(listed: ArrayAttr[Attribute]) -> bool:
    return bool(listed.data) and type(listed.data[-1]) is FuncAttr


class PlaceholderAttr(Data[str]):
    """In a generic function, stands for the value of one of the function's attributes."""

    name = "tf_type.placeholder"

    @classmethod
    def parse_parameter(cls, parser: AttrParser) -> str:
        with parser.in_angle_brackets():
            return parser.parse_str_literal()

    def print_parameter(self, printer: Printer) -> None:
        with printer.in_angle_brackets():
            printer.print_string_literal(self.data)


class RawAttr(Data[bytes]):
    """An encoded AttrValue that no other attribute holds whole, such as a shape with named dimensions."""

    name = "tfg.attr_value"

    @classmethod
    def parse_parameter(cls, parser: AttrParser) -> bytes:
        with parser.in_angle_brackets():
            start = parser.pos
            try:
                return bytes.fromhex(parser.parse_str_literal().removeprefix("0x"))
            except ValueError:
                parser.raise_error("expected hexadecimal digits", start)

    def print_parameter(self, printer: Printer) -> None:
        printer.print_string(f'<"0x{self.data.hex().upper()}">')


class RegionInfo(NamedTuple):
    """The attributes of the function that a region was, of its arguments and of its results."""

    attributes: DictionaryAttr
    arguments: ArrayAttr[DictionaryAttr]
    results: ArrayAttr[DictionaryAttr]

    @classmethod
    def of(
        cls,
        attributes: Mapping[str, Attribute] = {},
        arguments: Iterable[Mapping[str, Attribute]] = (),
        results: Iterable[Mapping[str, Attribute]] = (),
    ) -> RegionInfo:
        def ordered(entries: Mapping[str, Attribute]) -> DictionaryAttr:
            return DictionaryAttr(dict(sorted(entries.items())))

        return cls(ordered(attributes), ArrayAttr(map(ordered, arguments)), ArrayAttr(map(ordered, results)))

    @property
    def argument_attributes(self) -> list[Mapping[str, Attribute]]:
        return [entry.data for entry in self.arguments]

    @property
    def result_attributes(self) -> list[Mapping[str, Attribute]]:
        return [entry.data for entry in self.results]


class RegionAttr(Data[RegionInfo]):
    name = "tfg.region_attrs"

    @classmethod
    def parse_parameter(cls, parser: AttrParser) -> RegionInfo:
        def dictionary() -> dict[str, Attribute]:
            if next_token_text(parser) != "{":
                parser.raise_error("expected a dictionary")
            return parser.parse_optional_dictionary_attr_dict()

        with parser.in_angle_brackets():
            attributes = dictionary()
            lists = [parser.parse_comma_separated_list(parser.Delimiter.SQUARE, dictionary) for _ in range(2)]
            return RegionInfo.of(attributes, *lists)

    def print_parameter(self, printer: Printer) -> None:
        with printer.in_angle_brackets():
            printer.print_list(self.data, printer.print_attribute, " ")


class Version(NamedTuple):
    """A graph's `VersionDef`."""

    producer: int = 0
    min_consumer: int = 0
    bad_consumers: tuple[int, ...] = ()


class VersionAttr(Data[Version]):
    name = "tf_type.version"

    @classmethod
    def parse_parameter(cls, parser: AttrParser) -> Version:
        def number() -> int:
            start, value = parser.pos, parser.parse_integer(allow_boolean=False)
            if not -(2**31) <= value < 2**31:
                parser.raise_error("a version does not fit in 32 bits", start)
            return value

        def label(keyword: str) -> None:
            parser.parse_keyword(keyword)
            parser.parse_punctuation("=")

        with parser.in_angle_brackets():
            label("producer")
            producer = number()
            parser.parse_punctuation(",")
            label("min_consumer")
            min_consumer = number()
            if not parser.parse_optional_punctuation(","):
                return Version(producer, min_consumer)
            label("bad_consumers")
            bad_consumers = parser.parse_comma_separated_list(parser.Delimiter.SQUARE, number)
            return Version(producer, min_consumer, tuple(bad_consumers))

    def print_parameter(self, printer: Printer) -> None:
        producer, min_consumer, bad_consumers = self.data
        tail = f", bad_consumers = {list(bad_consumers)}" if bad_consumers else ""
        printer.print_string(f"<producer = {producer}, min_consumer = {min_consumer}{tail}>")


@dataclass(frozen=True)
class FullType:
    """A `FullTypeDef`. `kind` is its id in lower case without `TFT_`, or `id123` if the id has no name."""

    kind: str
    arguments: tuple[FullType, ...] = ()
    literal: str | int | None = None


class FullTypeAttr(Data[FullType]):
    name = "tf_type.full_type"

    @classmethod
    def parse_parameter(cls, parser: AttrParser) -> FullType:
        def term(depth: int) -> FullType:
            if depth > _MAX_FULL_TYPE_DEPTH:
                parser.raise_error(f"a full type is nested more than {_MAX_FULL_TYPE_DEPTH} deep")
            kind = parser.parse_identifier()
            arguments = parser.parse_optional_comma_separated_list(
                parser.Delimiter.ANGLE, lambda: term(depth + 1)
            )
            match parser.parse_optional_attribute():
                case None:
                    literal = None
                case IntegerAttr() as number:
                    literal = number.value.data
                case other:
                    literal = text_of(other)
            return FullType(kind, tuple(arguments or ()), literal)

        with parser.in_angle_brackets():
            return term(0)

    def print_parameter(self, printer: Printer) -> None:
        def term(full_type: FullType) -> None:
            printer.print_string(full_type.kind)
            if full_type.arguments:
                with printer.in_angle_brackets():
                    printer.print_list(full_type.arguments, term)
            if isinstance(full_type.literal, str):
                printer.print_string(" ")
                printer.print_string_literal(full_type.literal)
            elif full_type.literal is not None:
                printer.print_string(f" {full_type.literal} : i64")

        with printer.in_angle_brackets():
            term(self.data)
