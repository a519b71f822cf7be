"""Ops that write tensors as text, and read numbers from it."""

from __future__ import annotations

import math
import re
from typing import Any

import numpy as np

from tfg_dialect.dtypes import DType
from tfg_dialect.ir.tensor import Array
from tfg_dialect.semantics.errors import Unsupported, require
from tfg_dialect.semantics.ops.core.records import define
from tfg_dialect.semantics.ops.kernel_support.float_mode import widen
from tfg_dialect.semantics.ops.kernel_support.limits import limit_elements, limit_items
from tfg_dialect.semantics.ops.kernel_support.text import map_words, parse_number, raw
from tfg_dialect.semantics.ops.kernel_support.type_sets import BOOL, COMMON, INEXACT, INTEGERS, REALS, STRING
from tfg_dialect.semantics.ops.shape_support.common_rules import like_first_input, one_scalar

__all__: list[str] = []

_MAX_WIDTH = 1_000_000


def as_string(
    x: Array,
    *,
    precision: int = -1,
    scientific: bool = False,
    shortest: bool = False,
    width: int = -1,
    fill: str = "",
) -> Array:
    """`fill` is a flag of printf."""
    require(fill in ("", " ", "+", "-", "0", "#"), f"{fill!r} is not a valid fill character")
    require(not (scientific and shortest), "it cannot be both scientific and shortest")
    require(width <= _MAX_WIDTH, f"a width of {width} is too large")
    if x.dtype not in INEXACT | STRING:
        require(precision < 0 and not scientific and not shortest, f"{x.dtype} has no precision or notation")
    limit_elements([x.size, max(width, precision)])
    if x.dtype in BOOL:
        return map_words(lambda truth: b"true" if truth else b"false", x)
    if x.dtype in STRING and width <= 0:
        return x
    kind = (
        "s"
        if x.dtype in STRING
        else "d"
        if x.dtype in INTEGERS
        else "g"
        if shortest
        else "e"
        if scientific
        else "f"
    )
    size = f"{width if width > 0 else ''}{f'.{precision}' if precision >= 0 else ''}{kind}"
    flag = "" if x.dtype.kind == "u" and fill in " +" else fill

    def written(value: Any) -> bytes:
        if isinstance(value, complex):
            return b"(%s,%s)" % (written(value.real), written(value.imag))
        if isinstance(value, float) and not math.isfinite(value):
            return _not_finite(value, flag, width)
        return f"%{flag}{size}".encode() % value

    return map_words(written, widen(x))


def _not_finite(value: float, flag: str = "", width: int = 0) -> bytes:
    """Unlike Python, C shows the sign of a NaN and does not fill with zeros."""
    sign = "-" if math.copysign(1, value) < 0 else flag if flag in " +" else ""
    text = f"{sign}{abs(value)}".encode()
    return text.ljust(width) if flag == "-" else text.rjust(width)


define("AsString", kernel=as_string, types=COMMON, shape=like_first_input)


def string_to_number(x: Array, *, out_type: DType = DType.FLOAT32) -> Array:
    return map_words(lambda word: parse_number(word, out_type), x, out_type.numpy)


define("StringToNumber", kernel=string_to_number, types=STRING, exact=True, shape=like_first_input)

_ESCAPES = {b"\n": rb"\n", b"\r": rb"\r", b"\t": rb"\t", b'"': rb"\"", b"'": rb"\'", b"\\": rb"\\"}


def _element_text(value: Any) -> bytes:
    if isinstance(value, bytes):
        escaped = re.sub(rb"[\0-\x1f\x7f\"'\\]", lambda c: _ESCAPES.get(c[0], b"\\%03o" % ord(c[0])), value)
        return b'"%s"' % escaped
    if isinstance(value, np.floating):
        # The short form serves if it reads back as the same number.
        short, long = (b"%.15g", b"%.17g") if value.itemsize == 8 else (b"%.6g", b"%.9g")
        return short % value if type(value)(float(short % value)) == value else long % value
    return b"%d" % int(value)


def _summary(x: Array, edge: int, depth: int = 0) -> bytes:
    """Shows `edge` items at each end of each axis."""
    if not x.ndim:
        return _element_text(x[()])
    shown = (
        range(len(x))
        if edge < 0 or len(x) <= 2 * edge
        else [*range(edge), None, *range(len(x) - edge, len(x))]
    )
    gap = b" " if x.ndim == 1 else b"\n" * (x.ndim - 1) + b" " * (depth + 1)
    return b"[%s]" % gap.join(b"..." if i is None else _summary(x[i, ...], edge, depth + 1) for i in shown)


def string_format(*inputs: Array, template: str = "%s", placeholder: str = "%s", summarize: int = 3) -> bytes:
    first, *pieces = raw(template).split(raw(placeholder))
    require(
        len(pieces) == len(inputs), f"the template has {len(pieces)} placeholders for {len(inputs)} tensors"
    )
    for x, piece in zip(inputs, pieces, strict=True):
        if x.dtype not in REALS | BOOL | STRING or summarize == 0 or (not x.size and x.ndim > 1):
            raise Unsupported(f"summaries of {x.dtype}, or of no elements, are not implemented")
        limit_items(
            math.prod(max(size if summarize < 0 else min(size, 2 * summarize), 1) for size in x.shape)
        )
        first += _summary(widen(x), summarize) + piece
    return first


define("StringFormat", kernel=string_format, shape=one_scalar)
