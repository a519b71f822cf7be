"""Strings: cutting, matching, hashing, Unicode, formatting and decoding."""

import itertools

import numpy as np
from support.op_cases.steps import (
    C64,
    F16,
    F32,
    F64,
    FLOAT,
    I32,
    I64,
    INT,
    LONG,
    STRING,
    Many,
    case,
    edges,
    longs,
    random,
    step,
    strings,
)

from tfg_dialect.dtypes import DType

WORDS = [
    b"",
    b" Hello,  World ",
    b"a,b,,c",
    "Größe ΟΔΟΣ 日本😀".encode(),
    b"\xff\xc3a\0B\t\xe2\x82",
    b"ab" * 40,
]
GRID = [[b"a", b"", b"ccc"], [b"", b"ee", b"f"]]


def cases():
    yield from cutting()
    yield from matching_and_hashing()
    yield from unicode()
    yield from formatting()
    yield from decoding()


def cutting():
    yield case("StringStrip", WORDS)
    for axes, keep in itertools.product((0, [-1], [0, 1], [1, 0], [], [0, 0]), (False, True)):
        yield case("ReduceJoin", GRID, axes, keep_dims=keep, separator="-")
    for x, ids in (GRID, [1, 1]), (GRID, [[0, 0, 0], [2, 2, 0]]), (GRID, [0, 3]), (GRID[0], 1):
        yield case("UnsortedSegmentJoin", x, ids, 3, separator="-")
    for unit, (start, length) in itertools.product(
        ("BYTE", "UTF8_CHAR"), ((0, 3), (2, 99), (-3, 2), (1, -1), (50, 1))
    ):
        yield case("Substr", WORDS[1:], start, length, unit=unit)
    yield case("Substr", [[b"abc"], [b"def"]], [0, 1, 3], [2, 1, 1])
    for delimiters, skip in itertools.product((b"", b",", b", ]^"), (False, True)):
        yield case("StringSplit", WORDS[:5], delimiters, skip_empty=skip)
    for separator, limit in itertools.product((b"", b",", b"ab"), (-1, 0, 1, 2)):
        yield case("StringSplitV2", WORDS, separator, maxsplit=limit)
    yield from (case("StringSplitV2", x, b"") for x in (strings(), GRID))
    marks = {"separator": "|", "left_pad": "<", "right_pad": ">"}
    for widths, padding, short in (
        ([1, 2], 0, False),
        ([3], -1, False),
        ([5], 1, True),
        ([2, 3], 5, True),
        ([0], 0, False),
    ):
        options = {"ngram_widths": widths, "pad_width": padding, "preserve_short_sequences": short}
        yield case("StringNGrams", [b"a", b"b", b"c", b"d"], longs([0, 3, 3, 4]), **marks, **options)


def matching_and_hashing():
    for pattern in r".*l+o.*", r"\pL+ \p{Greek}+.*", "", "(":
        yield case("StaticRegexFullMatch", WORDS, pattern=pattern)
    yield case("RegexFullMatch", GRID, b"c*")
    rules = (
        ("[[:punct:]]", ""),
        ("b*", "-"),
        (r"(\w)(,)?", r"\2\1\\"),
        ("^.|$", r"<\0>"),
        ("a", r"\1"),
        (r"\b", "|"),
    )
    for (pattern, rewrite), everywhere in itertools.product(rules, (True, False)):
        yield case("StaticRegexReplace", WORDS, pattern=pattern, rewrite=rewrite, replace_global=everywhere)
    yield case("RegexReplace", GRID, b"c", b"xy")
    for count in 7, 2**63 - 1:
        yield case("StringToHashBucket", WORDS, num_buckets=count)
        yield case("StringToHashBucketFast", WORDS, num_buckets=count)
        yield case("StringToHashBucketStrong", WORDS, num_buckets=count, key=[5, -77])
    for x in WORDS, GRID, [[b"a"]], random(2, 3), random(0, 2), 1:
        yield case("Fingerprint", x, b"farmhash64")


def unicode():
    for op, encoding in itertools.product(("StringLower", "StringUpper"), ("", "utf-8", "latin")):
        yield case(op, WORDS, encoding=encoding)
    points = [72, 0, 0xE9, 0x65E5, 0x1F600, 0xD800, -1, 0x110000, 0xFFFE, 0xFDD0]
    for errors in "replace", "ignore", "strict":
        for controls, x in itertools.product((False, True), (WORDS[:5], [b"a\tb"])):
            options = {"input_encoding": "UTF-8", "errors": errors, "replace_control_characters": controls}
            yield case("UnicodeDecodeWithOffsets", x, **options)
            yield case("UnicodeTranscode", x, output_encoding="UTF-16-BE", replacement_char=63, **options)
        for encoding in "UTF-8", "UTF-32-BE":
            yield case("UnicodeEncode", points, longs([0, 2, 2, 10]), output_encoding=encoding, errors=errors)
    for encoding in "UTF-8", "UTF-16-BE", "utf-32-le", "ISO-8859-1", "US-ASCII":
        yield case(
            "UnicodeDecode", [["é😀".encode("utf-16-be"), b"a\0\0\0"]], input_encoding=encoding, Tsplits=INT
        )
    yield case("UnicodeScript", [*map(ord, "a1 Жω日あ한ไ\u0301😀⠁"), -1, 0x110000])


def formatting():
    for dtype in F16, F32, F64, C64, I64, np.uint8, bool, object:
        for options in (
            {},
            {"width": 9, "fill": "0"},
            {"width": 6, "fill": "+"},
            {"precision": 2, "scientific": True},
        ):
            yield case("AsString", edges(dtype), **options)
    yield case("AsString", edges(F32), shortest=True, width=8, fill="-")
    numbers = [b" 1.5 ", b"-0", b"1e40", b"1e-42", b"NaN", b"-inf", b".5", b"+7.", b"16777217.00000000001"]
    yield from (case("StringToNumber", numbers, out_type=dtype) for dtype in (FLOAT, DType.FLOAT64))
    for text, dtype in itertools.product(
        (b" -12 ", b"+3", b"2147483648", b"1.0", b"", b"1_0"), (INT, LONG, FLOAT)
    ):
        yield case("StringToNumber", [text], out_type=dtype)
    for x in random(8), random(2, 7, 2, dtype=I32), WORDS[:5], b'a"', True, random(0), edges(F64):
        yield from (case("StringFormat", Many([x, 1]), template="x=%s, %s", summarize=n) for n in (2, -1))
    yield case("StringFormat", Many([1]), template="none")


def decoding():
    yield from ([step("EncodeBase64", WORDS, pad=pad), step("DecodeBase64", (0, 0))] for pad in (False, True))
    yield from (case("DecodeBase64", text) for text in (b"a", b"YQ=", b"+/+/", b"YR"))
    stored = (
        bytes.fromhex("789c4b4c4a0600024d0127"),
        bytes.fromhex("1f8b08000000000002034b4c4a0600c241243503000000"),
    )
    yield from (
        case("DecodeCompressed", [x], compression_type=kind) for x in stored for kind in ("", "ZLIB", "GZIP")
    )
    memory = [bytes(range(1, 17)), bytes(range(60, 76))]
    for dtype, little in itertools.product((DType.UINT8, DType.FLOAT16, INT, DType.COMPLEX64), (True, False)):
        yield case("DecodeRaw", memory, out_type=dtype, little_endian=little)
    yield from (case("DecodeRaw", x, out_type=INT) for x in ([b""], [b"abc"], [b"abcd", b""], strings()))
    for length, little in (4, True), (8, False), (3, True):
        yield case("DecodePaddedRaw", [b"ab", b"abcdef"], length, out_type=DType.INT16, little_endian=little)
    defaults = Many([np.zeros(0, I32), [0.5], [b"none"]])
    for record in b'1,2.5,"a,""b"""', b" 1,,", b",1,a", b"1,2", b'1,2,a"b', b"1,NA,NA", b'1,2,"a"b':
        yield case("DecodeCSV", [record, b"3,4,x"], defaults, na_value="NA")
    yield case(
        "DecodeCSV", b'1;x;2;"a;y', defaults, field_delim=";", use_quote_delim=False, select_cols=[0, 2, 3]
    )
    for x, dtype in (random(2, 3), FLOAT), (GRID, STRING), (7, INT), (random(0), FLOAT), (7, FLOAT):
        yield [step("SerializeTensor", x), step("ParseTensor", (0, 0), out_type=dtype)]
    yield case("ParseTensor", b"\xff", out_type=FLOAT)
