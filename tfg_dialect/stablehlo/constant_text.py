"""Writes a constant as MLIR reads it. xDSL's printer would first make a Python number of each weight."""

from __future__ import annotations

import binascii
from collections.abc import Iterator

import numpy as np
from xdsl.printer import Printer

from tfg_dialect.dtypes import DType
from tfg_dialect.ir.tensor import Array
from tfg_dialect.ir.types import tensor_type
from tfg_dialect.syntax.tensor_printer import MOST_LISTED, element_words, nest

__all__ = ["hexadecimal", "print_dense"]

_PIECE_BYTES = 2**20


def hexadecimal(array: Array) -> Iterator[bytes]:
    """The digits of the array's bytes, in pieces."""
    raw = np.ascontiguousarray(array).reshape(-1).view(np.uint8)
    for start in range(0, len(raw), _PIECE_BYTES):
        yield binascii.hexlify(raw[start : start + _PIECE_BYTES].data)


def _is_listed(array: Array) -> bool:
    """Versions of MLIR differ in how they pack booleans, and xDSL takes a listed infinity's bits for a number."""
    return array.dtype == bool or (array.size <= MOST_LISTED and bool(np.isfinite(array).all()))


def print_dense(array: Array, printer: Printer) -> None:
    """A printer with a method `print_hexadecimal` is handed the large arrays, and one with `elide_above` is obeyed."""
    limit, dtype = getattr(printer, "elide_above", None), DType.from_numpy(array.dtype)
    if limit is not None and array.size > max(limit, 1):
        printer.print_string("dense_resource<__elided__>")
    elif _is_listed(array):
        printer.print_string(
            f"dense<{nest(element_words(array.reshape(-1)), array.shape) if array.size else ''}>"
        )
    else:
        printer.print_string('dense<"0x')
        if (print_later := getattr(printer, "print_hexadecimal", None)) is not None:
            print_later(array)
        else:
            printer.print_string(b"".join(hexadecimal(array)).decode())
        printer.print_string('">')
    printer.print_string(f" : {tensor_type(dtype, array.shape)}")
