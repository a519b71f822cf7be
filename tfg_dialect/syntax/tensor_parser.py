"""Reads the inside of `dense<...>` and of `#tf_type<tensor_proto : ...>`. Faults are ValueErrors."""

from __future__ import annotations

import binascii
import math
import re
from array import array
from io import BytesIO

from google.protobuf import text_format

from tfg_dialect.dtypes import DType
from tfg_dialect.ir.tensor import Array, TensorAttr, TensorData
from tfg_dialect.ir.tensor_protos import decode_tensor
from tfg_dialect.lazy_numpy import np
from tfg_dialect.proto.schemas import TensorProto
from tfg_dialect.syntax.lexer import STRING, unquote
from tfg_dialect.syntax.tensor_printer import PROTO_PREFIX, bits_of, nest

__all__ = ["read_dense", "read_digits", "read_tensor_proto", "tensor_from_bytes"]

_NUMBER = r"-?+\s*+(?:0x[0-9A-Fa-f]++|[0-9]++(?:\.[0-9]*+(?:[eE][+-]?[0-9]++)?)?)|true|false"
_WORD = re.compile(f"({STRING}|{_NUMBER})")
_COMMENT = re.compile(rf"({STRING})|//[^\n]*")
_DIGITS_AT_ONCE = 2**20
_ARRAY_CODES = {DType.FLOAT32: "f", DType.FLOAT64: "d", DType.INT32: "i", DType.INT64: "q"}
"""The usual types, which are read without NumPy."""


def read_tensor_proto(hexadecimal: str) -> TensorAttr:
    text = bytes.fromhex(hexadecimal.removeprefix("0x")).decode().removeprefix(PROTO_PREFIX)
    try:
        return decode_tensor(text_format.Parse(text, TensorProto()))
    except text_format.ParseError as error:
        raise ValueError(f"it does not hold a TensorProto: {str(error)[:200]}") from None


def read_dense(literal: str, dtype: DType, shape: tuple[int, ...]) -> TensorAttr:
    size, literal = math.prod(shape), literal.strip()
    if not (dtype.is_numeric or dtype == DType.STRING) or dtype.is_ref:
        raise ValueError(f"a tensor of {dtype} has no dense form")
    if dtype != DType.STRING and literal.startswith('"0x'):
        return tensor_from_bytes(bytes.fromhex(literal[3:-1]), dtype, shape)
    if "//" in literal:
        literal = _COMMENT.sub(r"\1", literal)
    parts = _WORD.split(literal)
    words, skeleton = parts[1::2], "".join("x".join(parts[::2]).split())
    element = "(x,x)" if dtype.is_complex else "x"
    if size == 0 and not skeleton.strip("[],"):
        return TensorAttr(TensorData(dtype, shape, b"" if dtype.is_numeric else np.zeros(0, object)))
    count = len(words) // element.count("x")
    is_splat = skeleton == element and count == 1
    if not is_splat and not (count == size > 0 and skeleton == nest([element] * size, shape, ",")):
        raise ValueError(f"expected one {dtype} value, or {size} of them nested to the shape {list(shape)}")
    elements = _elements(words, dtype)
    return TensorAttr(TensorData(dtype, shape, elements if size else elements[:0]))


def read_digits(text: str, start: int, end: int) -> bytes | None:
    """The bytes that a part of `text` spells, without a copy of that part. None if it has more than digits."""
    content = BytesIO()
    try:
        for position in range(start, end, _DIGITS_AT_ONCE):
            content.write(binascii.a2b_hex(text[position : min(position + _DIGITS_AT_ONCE, end)]))
    except ValueError:
        return None
    return content.getvalue()


def tensor_from_bytes(raw: bytes | memoryview, dtype: DType, shape: tuple[int, ...]) -> TensorAttr:
    """`raw` holds all elements, or one that repeats."""
    size, width = math.prod(shape), dtype.byte_size
    if dtype == DType.BOOL and 1 < len(raw) == (size + 7) // 8:  # Older MLIR packs booleans into bits.
        raw = np.unpackbits(np.frombuffer(raw, np.uint8), count=size, bitorder="little").tobytes()
    if len(raw) not in (width, size * width):
        raise ValueError(f"{size} elements of {dtype} take {size * width} bytes, not {len(raw)}")
    return TensorAttr(TensorData(dtype, shape, raw if size else b""))


def _elements(words: list[str], dtype: DType) -> Array | bytes:
    if any(word.startswith('"') != (dtype == DType.STRING) for word in words):
        raise ValueError(f"the elements are not all of type {dtype}")
    if dtype == DType.STRING:
        return np.array([unquote(word) for word in words], object)
    words = ["".join(word.split()) for word in words]
    if dtype.is_complex:
        return _floats(words, np.finfo(dtype.numpy).dtype).view(dtype.numpy)
    if dtype.is_floating and dtype in _ARRAY_CODES and "x" not in "".join(words):
        return array(_ARRAY_CODES[dtype], map(float, words)).tobytes()
    if dtype.is_floating:
        return _floats(words, dtype.numpy)
    return _integers(words, dtype)


def _floats(words: list[str], held_as: np.dtype) -> Array:
    with np.errstate(all="ignore"):
        elements = np.array([0.0 if word.startswith("0x") else float(word) for word in words]).astype(held_as)
    for index, word in enumerate(words):
        if word.startswith("0x"):
            if int(word, 16).bit_length() > 8 * held_as.itemsize:
                raise ValueError(f"{word} has more bits than a {held_as}")
            bits_of(elements)[index] = int(word, 16)
    return elements


def _integers(words: list[str], dtype: DType) -> Array | bytes:
    if dtype == DType.BOOL:
        if not set(words) <= {"true", "false", "0", "1"}:
            raise ValueError("a boolean is true or false")
        return bytes([word in ("true", "1") for word in words])
    if any("." in word or word in ("true", "false") for word in words):
        raise ValueError(f"the elements are not all of type {dtype}")
    numbers = [int(word, 16 if "x" in word else 10) for word in words]
    bits = int(dtype.name.rpartition("T")[2])
    lowest = 0 if "U" in dtype.name else -(2 ** (bits - 1))
    # As in MLIR, a signless integer may be written as its unsigned twin.
    for number in numbers:
        if not lowest <= number < 2**bits:
            raise ValueError(f"{number} is out of range for {dtype}")
    wrapped = [(number - lowest) % 2**bits + lowest for number in numbers]
    return (
        array(_ARRAY_CODES[dtype], wrapped).tobytes()
        if dtype in _ARRAY_CODES
        else np.array(wrapped, dtype.numpy)
    )
