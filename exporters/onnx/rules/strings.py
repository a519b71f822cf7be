"""The ops on strings for which ONNX Runtime gives exactly TensorFlow's result, in any locale."""

from __future__ import annotations

from functools import reduce

from tfg_dialect.dtypes import DType
from tfg_dialect.exporters.onnx import building as ox
from tfg_dialect.exporters.onnx.rules.ragged import splits_of
from tfg_dialect.exporters.onnx.rules.rows import count_ids, largest
from tfg_dialect.exporters.onnx.table import onnx_rule
from tfg_dialect.exporters.onnx.values import Value, op
from tfg_dialect.semantics.errors import Unsupported
from tfg_dialect.semantics.ops.kernel_support.text import raw

__all__: list[str] = []

_WHITE_SPACE = "\v\f\r\t\n "
"""The commonest is last, so that the splits before it have few strings to work on."""


def _text(word: bytes) -> str:
    try:
        return word.decode()
    except UnicodeError:
        raise Unsupported("ONNX's strings must be valid UTF-8") from None


def _string(word: bytes) -> Value:
    return ox.constant(word, DType.STRING)


@onnx_rule("StringJoin")
def join(*parts: Value, separator: str) -> Value:
    def append(joined: Value, part: Value) -> Value:
        return op.StringConcat(op.StringConcat(joined, gap) if separator else joined, part)

    gap = _string(_text(raw(separator)).encode())
    return reduce(append, parts)


onnx_rule("StaticRegexFullMatch")(lambda x, *, pattern: op.RegexFullMatch(x, pattern=_text(raw(pattern))))
onnx_rule("RegexFullMatch")(lambda x, pattern: op.RegexFullMatch(x, pattern=_text(pattern.constant().item())))


@onnx_rule("AsString")
def as_string(x: Value, *, width: int, fill: str) -> Value:
    if x.dtype == DType.BOOL:
        return ox.select(x, _string(b"true"), _string(b"false"))
    if x.dtype.is_floating or width > 0 or fill in (" ", "+"):
        raise Unsupported("ONNX cannot format floats as TensorFlow does, or apply a width or a fill")
    return ox.cast(x, DType.STRING)


@onnx_rule("StringToNumber")
def to_number(x: Value, *, out_type: DType) -> Value:
    if not out_type.is_integer:
        raise Unsupported("ONNX Runtime parses floats according to the locale, unlike TensorFlow")
    return ox.cast(x, out_type)


def _parts(x: Value, delimiter: str, limit: int = -1) -> tuple[Value, Value]:
    """All parts of all strings, and the number of the string that each is from. An empty string has one part."""
    attrs = {"maxsplit": limit} if limit >= 0 else {}
    # ONNX finds no part in an empty string. The spare string keeps the table from having no column.
    table, counts = op.StringSplit(
        ox.concatenate([x, ox.constant([b"x"], DType.STRING)], 0), delimiter=delimiter, outputs=2, **attrs
    )
    is_part = ox.positions(table, 1) < ox.unsqueeze(op.Max(ox.slice_axis(counts, 0, 0, -1), 1), 1)
    places = op.NonZero(is_part)
    return op.GatherND(table, ox.transpose(places, [1, 0])), ox.pick(places, 0)


def _words(x: Value) -> tuple[Value, Value]:
    """Like `_parts`, between runs of white space. By itself, ONNX Runtime takes only blanks for that."""
    x, rows = _parts(x, _WHITE_SPACE[0])
    for delimiter in _WHITE_SPACE[1:]:
        x, origins = _parts(x, delimiter)
        rows = op.Gather(rows, origins)
    is_word = ~ox.equal(x, _string(b""))
    return ox.compress(x, is_word), ox.compress(rows, is_word)


@onnx_rule("StringSplitV2")
def split(x: Value, separator: Value, *, maxsplit: int) -> list[Value]:
    delimiter = _text(separator.constant().item())
    if maxsplit == 0:
        tokens, rows = x, ox.arange(x.size(0))
    elif not delimiter and maxsplit > 0:
        raise Unsupported("a split at white space with a limit has no ONNX form")
    else:
        tokens, rows = _parts(x, delimiter, maxsplit) if delimiter else _words(x)
    lengths = count_ids(rows, x.size(0))
    positions = ox.arange(rows.size(0)) - op.Gather(splits_of(lengths), rows)
    return [ox.stack([rows, positions], 1), tokens, ox.vector([x.size(0), largest(lengths, 0)])]
