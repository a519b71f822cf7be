"""Unicode string ops: changing case, encoding, decoding, and finding a character's script."""

from __future__ import annotations

import itertools
import re
import sys
import unicodedata
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from tfg_dialect.dtypes import DType
from tfg_dialect.ir.tensor import Array
from tfg_dialect.semantics.errors import Unsupported, require
from tfg_dialect.semantics.ops.core.records import define
from tfg_dialect.semantics.ops.kernel_support.libraries import library
from tfg_dialect.semantics.ops.kernel_support.sparse import rows_of, splits_of
from tfg_dialect.semantics.ops.kernel_support.text import map_words, string_array, words
from tfg_dialect.semantics.ops.kernel_support.type_sets import INDICES, STRING
from tfg_dialect.semantics.ops.shape_support.common_rules import like_first_input
from tfg_dialect.semantics.ops.shape_support.dims import PartialShape, Symbol, total
from tfg_dialect.semantics.ops.shape_support.tensor_info import TensorInfo

__all__: list[str] = []

_CODECS = {
    "utf8": "utf-8",
    "utf16be": "utf-16-be",
    "utf16le": "utf-16-le",
    "utf32be": "utf-32-be",
    "utf32le": "utf-32-le",
    "iso88591": "latin-1",
    "usascii": "ascii",
}
_FIRST_SYMBOL_PLANE = 0x1F000
"""No code point from here on has a case."""
_GAINED_CAPITALS = "\u019b\u0264"
"""Unicode 16 gave these old letters an upper case."""


def _has_known_case(character: str) -> bool:
    if character in _GAINED_CAPITALS:
        return character.upper() != character
    return unicodedata.category(character) != "Cn" or ord(character) >= _FIRST_SYMBOL_PLANE


def _case_changer(ascii_only: Callable[[bytes], bytes], full: Callable[[str], str]) -> Callable[..., Array]:
    def in_utf8(word: bytes) -> bytes:
        # TensorFlow hands the word to ICU as a C string.
        text = word.partition(b"\0")[0].decode(errors="replace")
        if not all(map(_has_known_case, set(text))):
            raise Unsupported(
                f"the case of a character is not in Python's Unicode {unicodedata.unidata_version}"
            )
        return full(text).encode()

    def change_case(x: Array, *, encoding: str = "") -> Array:
        require(encoding in ("", "utf-8"), "the encoding must be '' or 'utf-8'")
        return map_words(in_utf8 if encoding else ascii_only, x)

    return change_case


define("StringLower", kernel=_case_changer(bytes.lower, str.lower), types=STRING, shape=like_first_input)
define("StringUpper", kernel=_case_changer(bytes.upper, str.upper), types=STRING, shape=like_first_input)


def _codec(encoding: str) -> str:
    if (codec := _CODECS.get(re.sub("[-_ ]", "", encoding.lower()))) is None:
        raise Unsupported(f"the encoding {encoding!r} is not implemented")
    return codec


def _scan(word: bytes, codec: str) -> Iterator[tuple[int, int | None]]:
    """The offset and the code point of each character, which is None for a malformed one."""
    offset = 0
    while offset < len(word):
        window = word[offset : offset + 4]
        try:
            text = window.decode(codec)
        except UnicodeDecodeError as error:
            if not (text := window[: error.start].decode(codec)):
                yield offset, None
                offset += error.end
                continue
        yield offset, ord(text[0])
        offset += len(text[0].encode(codec))


class _Decoder(NamedTuple):
    encoding: str
    errors: str
    replacement: int
    replaces_controls: bool

    def decode(self, x: Array) -> list[list[tuple[int, int]]]:
        """The offsets and code points of each string."""
        require(
            0 <= self.replacement <= sys.maxunicode, "the replacement character is not a valid code point"
        )
        codec = _codec(self.encoding)
        return [[*self._mend(_scan(word, codec))] for word in words(x)]

    def _mend(self, scanned: Iterable[tuple[int, int | None]]) -> Iterator[tuple[int, int]]:
        for offset, point in scanned:
            require(point is not None or self.errors != "strict", f"a string is not valid {self.encoding}")
            if point is not None and not (self.replaces_controls and point < 0x20):
                yield offset, point
            elif self.errors != "ignore":
                yield offset, self.replacement


def _decoding(outputs: int) -> Callable[..., list[Array]]:
    def decode(
        x: Array,
        *,
        input_encoding: str,
        errors: str = "replace",
        replacement_char: int = 0xFFFD,
        replace_control_characters: bool = False,
        Tsplits: DType = DType.INT64,
    ) -> list[Array]:
        rows = _Decoder(input_encoding, errors, replacement_char, replace_control_characters).decode(x)
        offsets, points = np.array([*itertools.chain(*rows)], np.int64).reshape(-1, 2).T
        return [splits_of([*map(len, rows)], Tsplits.numpy), points.astype(np.int32), offsets][:outputs]

    return decode


def decode_with_offsets_shape(x: TensorInfo) -> list[PartialShape]:
    count = Symbol()
    return [(None if x.size is None else x.size + 1,), (count,), (count,)]


def decode_shape(x: TensorInfo) -> list[PartialShape]:
    return decode_with_offsets_shape(x)[:2]


define("UnicodeDecode", kernel=_decoding(2), types=STRING, shape=decode_shape)
define("UnicodeDecodeWithOffsets", kernel=_decoding(3), types=STRING, shape=decode_with_offsets_shape)


def _is_character(point: int) -> bool:
    return 0 <= point <= sys.maxunicode and not 0xD800 <= point < 0xE000


def _encoded(points: Sequence[int], encoding: str) -> bytes:
    if not all(map(_is_character, points)):
        raise Unsupported("a surrogate as the replacement is not implemented")
    return "".join(map(chr, points)).encode(_codec(encoding))


def encode_points(
    points: Array,
    splits: Array,
    *,
    output_encoding: str,
    errors: str = "replace",
    replacement_char: int = 0xFFFD,
) -> Array:
    def mended(row: list[int]) -> list[int]:
        require(errors != "strict" or all(map(_is_character, row)), "a number is not a valid code point")
        if errors == "ignore":
            return [*filter(_is_character, row)]
        return [point if _is_character(point) else replacement_char for point in row]

    require(0 <= replacement_char <= sys.maxunicode, "the replacement character is not a valid code point")
    return string_array(_encoded(mended(row), output_encoding) for row in rows_of(points, splits))


def encode_shape(points: TensorInfo, splits: TensorInfo) -> PartialShape:
    return (total([splits.dims(1)[0], -1]),)


define("UnicodeEncode", kernel=encode_points, types=INDICES, shape=encode_shape)


def transcode(
    x: Array,
    *,
    input_encoding: str,
    output_encoding: str,
    errors: str = "replace",
    replacement_char: int = 0xFFFD,
    replace_control_characters: bool = False,
) -> Array:
    if errors == "strict" and replace_control_characters:
        # Unlike the decoding ops, this one takes a control character for an error.
        controls = _Decoder(input_encoding, errors, replacement_char, False).decode(x)
        require(
            all(point >= 0x20 for row in controls for _, point in row), "a string has a control character"
        )
    rows = _Decoder(input_encoding, errors, replacement_char, replace_control_characters).decode(x)
    return string_array(_encoded([point for _, point in row], output_encoding) for row in rows).reshape(
        x.shape
    )


define("UnicodeTranscode", kernel=transcode, types=STRING, shape=like_first_input)

# In the order of ICU's numbers. Those that follow are rare, and have gaps between them.
_SCRIPTS = (
    "Common Inherited Arabic Armenian Bengali Bopomofo Cherokee Coptic Cyrillic Deseret Devanagari Ethiopic "
    "Georgian Gothic Greek Gujarati Gurmukhi Han Hangul Hebrew Hiragana Kannada Katakana Khmer Lao Latin "
    "Malayalam Mongolian Myanmar Ogham Old_Italic Oriya Runic Sinhala Syriac Tamil Telugu Thaana Thai Tibetan "
    "Canadian_Aboriginal Yi Tagalog Hanunoo Buhid Tagbanwa Braille"
)


def script(points: Array) -> Array:
    """RE2 has Unicode's table of scripts, which Python lacks."""
    scripts = library("re2").compile("|".join(rf"(\p{{{name}}})" for name in _SCRIPTS.split()))

    @cache
    def number(point: int) -> int:
        if not 0 <= point <= sys.maxunicode:
            return -1
        if not _is_character(point) or not (match := scripts.fullmatch(chr(point))):
            raise Unsupported(f"the script of U+{point:04X} is not implemented")
        return match.lastindex - 1

    return map_words(number, points, np.int32)


define("UnicodeScript", kernel=script, types=INDICES, shape=like_first_input)
