"""Regular expressions, by RE2 as in TensorFlow."""

from __future__ import annotations

import itertools
import re
from collections.abc import Iterator
from typing import Any

from tfg_dialect.ir.tensor import Array
from tfg_dialect.semantics.errors import KernelError, Unsupported
from tfg_dialect.semantics.ops.core.records import define
from tfg_dialect.semantics.ops.kernel_support.libraries import library
from tfg_dialect.semantics.ops.kernel_support.limits import limit_elements
from tfg_dialect.semantics.ops.kernel_support.operands import scalar
from tfg_dialect.semantics.ops.kernel_support.text import map_words, raw
from tfg_dialect.semantics.ops.kernel_support.type_sets import STRING
from tfg_dialect.semantics.ops.shape_support.common_rules import like_first_input

__all__: list[str] = []

_ESCAPE = re.compile(rb"\\(.?)", re.DOTALL)
# RE2 steps over a whole character after an empty match, and takes surrogates for characters.
_RUNE = re.compile(
    rb"[\xc2-\xdf][\x80-\xbf]|(\xe0[\xa0-\xbf]|[\xe1-\xef][\x80-\xbf])[\x80-\xbf]"
    rb"|(\xf0[\x90-\xbf]|[\xf1-\xf3][\x80-\xbf]|\xf4[\x80-\x8f])[\x80-\xbf]{2}|.?",
    re.DOTALL,
)


def _compiled(pattern: bytes) -> Any:
    re2 = library("re2")
    options = re2.Options()
    options.log_errors = False
    try:
        return re2.compile(pattern, options)
    except re2.error:
        raise KernelError(f"{pattern[:100]!r} is not a valid pattern") from None


def _full_match(x: Array, pattern: bytes) -> Array:
    regex = _compiled(pattern)
    return map_words(lambda word: regex.fullmatch(word) is not None, x, bool)


def full_match(x: Array, pattern: Array) -> Array:
    return _full_match(x, scalar(pattern))


def static_full_match(x: Array, *, pattern: str) -> Array:
    return _full_match(x, raw(pattern))


define("RegexFullMatch", kernel=full_match, types=STRING, shape=like_first_input)
define("StaticRegexFullMatch", kernel=static_full_match, types=STRING, shape=like_first_input)


def _matches(regex: Any, word: bytes) -> Iterator[Any]:
    """Unlike Python, RE2 replaces no empty match right after another match."""
    position, last_end = 0, None
    while position <= len(word) and (match := regex.search(word, position)):
        if match.end() == last_end:
            position += max(len(next(_RUNE.finditer(word, position))[0]), 1)
        else:
            yield match
            position = last_end = match.end()


def _rewritten(rewrite: bytes, match: Any) -> bytes:
    return _ESCAPE.sub(lambda escape: b"\\" if escape[1] == b"\\" else match[int(escape[1])] or b"", rewrite)


def _replace(x: Array, pattern: bytes, rewrite: bytes, everywhere: bool) -> Array:
    def replaced(word: bytes) -> bytes:
        result, position = bytearray(), 0
        for match in itertools.islice(_matches(regex, word), None if everywhere else 1):
            result += word[position : match.start()] + _rewritten(rewrite, match)
            limit_elements([len(result)])
            position = match.end()
        return bytes(result) + word[position:]

    regex, groups = _compiled(pattern), [escape for escape in _ESCAPE.findall(rewrite) if escape != b"\\"]
    if not all(map(bytes.isdigit, groups)):
        raise Unsupported(f"the rewrite {rewrite!r} has an escape that RE2 does not define")
    # RE2 replaces nothing if the rewrite names a group that the pattern lacks.
    return x if max(map(int, groups), default=0) > regex.groups else map_words(replaced, x)


def regex_replace(x: Array, pattern: Array, rewrite: Array, *, replace_global: bool = True) -> Array:
    return _replace(x, scalar(pattern), scalar(rewrite), replace_global)


def static_regex_replace(x: Array, *, pattern: str, rewrite: str, replace_global: bool = True) -> Array:
    return _replace(x, raw(pattern), raw(rewrite), replace_global)


define("RegexReplace", kernel=regex_replace, types=STRING, shape=like_first_input)
define("StaticRegexReplace", kernel=static_regex_replace, types=STRING, shape=like_first_input)
