"""Reads the inside of `dense<...>` and of `#tf_type<tensor_proto : ...>`. Faults are ValueErrors."""

from __future__ import annotations

import math
import re

import numpy as np
from google.protobuf import text_format

from tfg_dialect.dtypes import DType
from tfg_dialect.ir.tensor import Array, TensorAttr, TensorData
from tfg_dialect.ir.tensor_protos import decode_tensor
from tfg_dialect.proto.schemas import TensorProto
from tfg_dialect.syntax.lexer import STRING, unquote
from tfg_dialect.syntax.tensor_printer import PROTO_PREFIX, bits_of, nest

__all__ = ["read_dense", "read_tensor_proto"]

_NUMBER = r"-?+\s*+(?:0x[0-9A-Fa-f]++|[0-9]++(?:\.[0-9]*+(?:[eE][+-]?[0-9]++)?)?)|true|false"
_WORD = re.compile(f"{STRING}|{_NUMBER}")
_COMMENT = re.compile(rf"({STRING})|//[^\n]*")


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
        return TensorAttr(TensorData(dtype, shape, _from_hexadecimal(literal[3:-1], dtype, size)))
    if "//" in literal:
        literal = _COMMENT.sub(r"\1", literal)
    words = _WORD.findall(literal)
    skeleton = "".join(_WORD.sub("x", literal).split())
    element = "(x,x)" if dtype.is_complex else "x"
    if size == 0 and not skeleton.strip("[],"):
        return TensorAttr(TensorData(dtype, shape, np.zeros(0, dtype.numpy)))
    count = len(words) // element.count("x")
    is_splat = skeleton == element and count == 1
    if not is_splat and not (count == size > 0 and skeleton == nest([element] * size, shape, ",")):
        raise ValueError(f"expected one {dtype} value, or {size} of them nested to the shape {list(shape)}")
    return TensorAttr(TensorData(dtype, shape, _elements(words, dtype)[:size]))


def _from_hexadecimal(digits: str, dtype: DType, size: int) -> Array:
    raw, width = bytes.fromhex(digits), dtype.numpy.itemsize
    if dtype == DType.BOOL and 1 < len(raw) == (size + 7) // 8:  # Older MLIR packs booleans into bits.
        return np.unpackbits(np.frombuffer(raw, np.uint8), count=size, bitorder="little").view(bool)
    if len(raw) not in (width, size * width):
        raise ValueError(f"{size} elements of {dtype} take {size * width} bytes, not {len(raw)}")
    return np.frombuffer(raw, dtype.numpy)[:size]


def _elements(words: list[str], dtype: DType) -> Array:
    if any(word.startswith('"') != (dtype == DType.STRING) for word in words):
        raise ValueError(f"the elements are not all of type {dtype}")
    if dtype == DType.STRING:
        return np.array([unquote(word) for word in words], object)
    words = ["".join(word.split()) for word in words]
    if dtype.is_complex:
        return _floats(words, np.finfo(dtype.numpy).dtype).view(dtype.numpy)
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


def _integers(words: list[str], dtype: DType) -> Array:
    if dtype == DType.BOOL:
        if not set(words) <= {"true", "false", "0", "1"}:
            raise ValueError("a boolean is true or false")
        return np.array([word in ("true", "1") for word in words])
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
    return np.array(wrapped, dtype.numpy)
