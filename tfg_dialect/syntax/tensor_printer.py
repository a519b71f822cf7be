"""Writes a tensor attribute so that reading it gives the same bits."""

from __future__ import annotations

from functools import lru_cache

from google.protobuf import text_format

from tfg_dialect.dtypes import DType
from tfg_dialect.ir import hooks
from tfg_dialect.ir.tensor import Array, TensorAttr
from tfg_dialect.ir.tensor_protos import to_tensor_proto
from tfg_dialect.ir.types import tensor_type
from tfg_dialect.lazy_numpy import np
from tfg_dialect.proto.text_weights import digits_of
from tfg_dialect.proto.weights import LEAST_WEIGHT_BYTES, Weights
from tfg_dialect.syntax.lexer import quote

__all__ = ["MOST_LISTED", "PROTO_PREFIX", "bits_of", "element_words", "nest", "tensor_text"]

PROTO_PREFIX = "tftensor$"

MOST_LISTED = 100
"""More numbers than this are written as hexadecimal bytes."""
_MOST_RESPELLED = 2**20
"""A tensor of more elements keeps its encoding, so that neither the text nor the export grows."""

_DENSE_DTYPES = frozenset(
    {DType.BOOL, DType.STRING, DType.COMPLEX64, DType.COMPLEX128, DType.BFLOAT16}
    | {DType[f"FLOAT{width}"] for width in (16, 32, 64)}
    | {DType[f"{sign}INT{width}"] for sign in ("", "U") for width in (8, 16, 32, 64)}
)
"""TensorFlow's own TFG expects every other type as a TensorProto."""


def bits_of(elements: Array) -> Array:
    return elements.view(f"u{elements.itemsize}")


def nest(words: list[str], shape: tuple[int, ...], separator: str = ", ") -> str:
    """`words` in nested brackets."""
    for size in reversed(shape):
        words = [f"[{separator.join(words[start : start + size])}]" for start in range(0, len(words), size)]
    return words[0]


@lru_cache(maxsize=1024)
def _type_text(dtype: DType, shape: tuple[int, ...]) -> str:
    return str(tensor_type(dtype, shape))


@hooks.tensor_text.implementation
def tensor_text(tensor: TensorAttr, weights: Weights | None = None) -> str:
    """If `weights` are given, a large content goes there, and the text has the digits of its stand-in."""
    type_text = _type_text(tensor.dtype, tensor.shape)
    if tensor.is_elided:
        return f"dense_resource<__elided__> : {type_text}"
    if (literal := _dense_literal(tensor, weights)) is not None:
        return f"dense<{literal}> : {type_text}"
    proto_text = PROTO_PREFIX + text_format.MessageToString(to_tensor_proto(tensor), as_one_line=True)
    return f'#tf_type<tensor_proto : "0x{proto_text.encode().hex().upper()}"> : {type_text}'


def _dense_literal(tensor: TensorAttr, weights: Weights | None) -> str | None:
    data = tensor.data
    if data.irregular or data.dtype not in _DENSE_DTYPES or data.leading is None:
        return None
    if tensor.size == 0:
        return ""
    if tensor.size <= _MOST_RESPELLED:
        if data.without_repeats is not None and len(data.without_repeats) == 1:
            return element_words(data.without_repeats)[0]
    elif len(data.leading) == 1:
        as_read_back = TensorAttr(type(data)(data.dtype, data.shape, data.leading))
        return (
            element_words(data.leading)[0]
            if to_tensor_proto(as_read_back) == to_tensor_proto(tensor)
            else None
        )
    elif len(data.leading) < tensor.size:
        return None
    if not tensor.is_readable:
        return None
    elements = np.ascontiguousarray(tensor.numpy()).reshape(-1)
    if tensor.size > MOST_LISTED and data.dtype != DType.STRING:
        content = elements.view(np.uint8).data
        if weights is not None and len(content) >= LEAST_WEIGHT_BYTES:
            content = weights.stand_in_for(content)
        return f'"0x{digits_of(content)}"'
    return nest(element_words(elements), tensor.shape)


def element_words(elements: Array) -> list[str]:
    kind = elements.dtype.kind
    if kind == "O":
        return [quote(element) for element in elements]
    if kind in "biu":
        return [str(element).lower() for element in elements.tolist()]
    if kind == "c":
        parts = _float_words(elements.view(np.finfo(elements.dtype).dtype))
        return [f"({real},{imaginary})" for real, imaginary in zip(parts[::2], parts[1::2], strict=True)]
    return _float_words(elements)


def _float_words(elements: Array) -> list[str]:
    """Seven digits where they are enough, else all that matter; the bits of what is not finite."""
    with np.errstate(all="ignore"):
        exact = elements.astype(np.float64)
        words = [f"{value:.6e}" for value in exact.tolist()]
        read_back = np.array(words, np.float64).astype(elements.dtype)
    bits = bits_of(elements)
    for index in np.flatnonzero(~np.isfinite(exact) | (bits_of(read_back) != bits)).tolist():
        if np.isfinite(exact[index]):
            words[index] = f"{exact[index]:.{16 if elements.itemsize == 8 else 8}e}"
        else:
            words[index] = f"0x{bits[index]:0{2 * elements.itemsize}X}"
    return words
