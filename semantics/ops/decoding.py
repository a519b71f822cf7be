"""Ops that read tensors from bytes, and write them: base 64, raw memory, CSV and TensorProtos."""

from __future__ import annotations

import base64
import itertools
import re
import zlib
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from tfg_dialect.dtypes import DType
from tfg_dialect.ir.tensor import Array
from tfg_dialect.proto.schemas import TensorProto, encode
from tfg_dialect.semantics.errors import KernelError, Unsupported, require
from tfg_dialect.semantics.ops.core.records import define
from tfg_dialect.semantics.ops.kernel_support.limits import MAX_ELEMENTS, limit_elements
from tfg_dialect.semantics.ops.kernel_support.messages import parse_message, read_tensor, write_tensor
from tfg_dialect.semantics.ops.kernel_support.operands import scalar
from tfg_dialect.semantics.ops.kernel_support.text import map_words, parse_number, raw, words
from tfg_dialect.semantics.ops.kernel_support.type_sets import BOOL, COMMON, NUMBERS, STRING
from tfg_dialect.semantics.ops.shape_support.common_rules import like_first_input, one_scalar
from tfg_dialect.semantics.ops.shape_support.dims import PartialShape
from tfg_dialect.semantics.ops.shape_support.tensor_info import TensorInfo

__all__ = ["parse_tensor", "serialize_tensor"]


def encode_base64(x: Array, *, pad: bool = False) -> Array:
    return map_words(lambda word: base64.urlsafe_b64encode(word).rstrip(b"" if pad else b"="), x)


def decode_base64(x: Array) -> Array:
    def decoded(word: bytes) -> bytes:
        bare = word if len(word) % 4 else re.sub(rb"={1,2}\Z", b"", word)
        require(re.fullmatch(rb"[-\w]*", bare) and len(bare) % 4 != 1, "a string is not web-safe base 64")
        return base64.urlsafe_b64decode(bare + b"==")

    return map_words(decoded, x)


define("EncodeBase64", kernel=encode_base64, types=STRING, shape=like_first_input)
define("DecodeBase64", kernel=decode_base64, types=STRING, shape=like_first_input)


def _from_memory(
    rows: Sequence[bytes], shape: Sequence[int], size: int, dtype: DType, little_endian: bool
) -> Array:
    stored = np.dtype(dtype.numpy)
    require(
        stored in NUMBERS | BOOL and size % stored.itemsize == 0,
        f"cannot decode {size} bytes as values of type {dtype}",
    )
    values = np.frombuffer(b"".join(rows), stored)
    if stored in BOOL and (values.view(np.uint8) > 1).any():
        raise Unsupported("a byte other than 0 or 1 is not a valid boolean")
    if not little_endian:
        part = stored.itemsize // (2 if dtype.is_complex else 1)
        values = values.view(f"u{part}").byteswap().view(stored)
    return values.reshape(*shape, size // stored.itemsize)


def decode_raw(x: Array, *, out_type: DType, little_endian: bool = True) -> Array:
    rows = words(x)
    lengths = set(map(len, rows))
    require(len(lengths) <= 1, "the strings must all have the same length")
    limit_elements([x.size, size := max(lengths, default=0)])
    return _from_memory(rows, x.shape, size, out_type, little_endian)


def decode_raw_shape(x: TensorInfo) -> PartialShape:
    return None if x.shape is None else (*x.shape, None)


define("DecodeRaw", kernel=decode_raw, types=STRING, exact=True, shape=decode_raw_shape)


def decode_padded_raw(x: Array, length: Array, *, out_type: DType, little_endian: bool = True) -> Array:
    size = scalar(length)
    require(size > 0, "the length must be positive")
    limit_elements([x.size, size])
    return _from_memory(
        [word[:size].ljust(size, b"\0") for word in words(x)], x.shape, size, out_type, little_endian
    )


def decode_padded_raw_shape(x: TensorInfo, length: TensorInfo, *, out_type: DType) -> PartialShape:
    count = length.integer and length.integer // np.dtype(out_type.numpy).itemsize
    return None if x.shape is None else (*x.shape, count)


define("DecodePaddedRaw", kernel=decode_padded_raw, types=STRING, exact=True, shape=decode_padded_raw_shape)


_WINDOW_BITS = {"ZLIB": zlib.MAX_WBITS, "GZIP": zlib.MAX_WBITS + 16}


def decompress(x: Array, *, compression_type: str = "") -> Array:
    def inflated(word: bytes) -> bytes:
        reader = zlib.decompressobj(_WINDOW_BITS[compression_type])
        try:
            data = reader.decompress(word, MAX_ELEMENTS // x.size)
        except zlib.error as error:
            raise KernelError(str(error)) from None
        if not reader.eof or reader.unused_data:
            raise Unsupported("a string is not one whole stream, or its contents are too large")
        return data

    require(compression_type in ("", *_WINDOW_BITS), f"unknown compression type {compression_type!r}")
    return map_words(inflated, x) if compression_type else x


define("DecodeCompressed", kernel=decompress, types=STRING, shape=like_first_input)


def _csv_fields(record: bytes, delimiter: bytes, has_quotes: bool) -> Iterator[bytes]:
    """Stricter than Python's reader: a quote or a line break needs a quoted field."""
    cut = re.escape(delimiter)
    plain = rb'([^"\r\n%s]*)' % cut if has_quotes else rb"([^\r\n%s]*)" % cut
    quoted = rb'|"((?:[^"]|"")*)"' if has_quotes else b""
    pattern, position = re.compile(rb"[\r\n]*(?:%s%s)(%s|\Z)" % (plain, quoted, cut)), 0
    while record:
        if not (match := pattern.match(record, position)):
            raise KernelError(f"the field at byte {position} of a record is not valid CSV")
        yield match[1] if match[1] is not None else match[2].replace(b'""', b'"')
        if not match.groups()[-1]:
            return
        position = match.end()


def decode_csv(
    records: Array,
    *defaults: Array,
    field_delim: str = ",",
    use_quote_delim: bool = True,
    na_value: str = "",
    select_cols: Sequence[int] = (),
) -> list[Array]:
    def fields(record: bytes) -> list[bytes]:
        found = _csv_fields(record, raw(field_delim), use_quote_delim)
        if select_cols:
            found = (
                text for i, text in zip(range(select_cols[-1] + 1), found, strict=False) if i in select_cols
            )
        return list(found)

    def value(text: bytes, default: Array) -> Any:
        if text in (b"", raw(na_value)):
            require(default.size, "a required field is missing")
            return default.item()
        return text if default.dtype == object else parse_number(text, DType.from_numpy(default.dtype))

    require(len(raw(field_delim)) == 1, "the delimiter must be one byte")
    require(all(x.ndim <= 1 and x.size <= 1 for x in defaults), "a default must have at most one element")
    require(
        all(a < b for a, b in itertools.pairwise([-1, *select_cols])),
        "select_cols must be non-negative and strictly increasing",
    )
    rows = [*map(fields, words(records))]
    require(all(len(row) == len(defaults) for row in rows), f"a record does not have {len(defaults)} fields")
    return [
        np.array([value(row[i], default) for row in rows], default.dtype).reshape(records.shape)
        for i, default in enumerate(defaults)
    ]


def decode_csv_shape(records: TensorInfo, *defaults: TensorInfo) -> list[PartialShape]:
    return [records.shape] * len(defaults)


define("DecodeCSV", kernel=decode_csv, types=STRING, exact=True, shape=decode_csv_shape)


def serialize_tensor(x: Array) -> bytes:
    proto = TensorProto()
    write_tensor(x, proto)
    return encode(proto)


define("SerializeTensor", kernel=serialize_tensor, types=COMMON, shape=one_scalar)


def parse_tensor(serialized: Array, *, out_type: DType) -> Array:
    proto = parse_message("tensorflow.TensorProto", scalar(serialized))
    require(proto.dtype == out_type, f"the tensor is not {out_type}")
    return read_tensor(proto)


def parse_tensor_shape(serialized: TensorInfo) -> PartialShape:
    return None


define("ParseTensor", kernel=parse_tensor, types=STRING, exact=True, shape=parse_tensor_shape)
