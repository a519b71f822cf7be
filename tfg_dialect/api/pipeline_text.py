"""Reads a pipeline such as `tfg-cse,tfg-bind{net/training=False x=@C:\\data\\x.npy}`.

xDSL's own parser refuses names, paths and lists without quotes, and turns `007` into 7 before a pass sees it.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, fields
from types import NoneType, UnionType
from typing import Any, Literal, NoReturn, Union, get_args, get_origin, get_type_hints

from xdsl.passes import ModulePass
from xdsl.utils.arg_spec import ArgSpec, ParameterListType, ParameterType, parse_spec
from xdsl.utils.hints import isa

from tfg_dialect.errors import LOG, TfgError

__all__ = ["PassText", "split_pipeline"]

_QUOTED = r"""(?:"(?:\\.|[^"\\])*+"|'[^']*+')"""
_LIST = rf"""\[(?:{_QUOTED}|[^"'{{}}=])*\](?=[\s,}}])"""
_KEY = rf"""{_QUOTED}|[^\s,={{}}"']++"""
_VALUE = rf"""{_QUOTED}|{_LIST}|(?!')[^\s,{{}}"]*+"""
_INTEGER = re.compile(r"[-+]?[0-9]{1,100}")
_FLOAT = re.compile(r"[-+]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][-+]?[0-9]+)?")
_PATH = re.compile(r"@|[A-Za-z]:\\|\.\.?\\")
_KINDS = {bool: "true or false", int: "a whole number", float: "a number", str: "one word"}
_PATH_ESCAPES = {"\\\\": "\\", '\\"': '"'}
_ESCAPES = _PATH_ESCAPES | {"\\n": "\n", "\\t": "\t"}


@dataclass(frozen=True)
class PassText:
    name: str
    options: Mapping[str, tuple[str, ...]]
    """Each value as it was typed, with its quotes."""

    def spec(self, pass_class: type[ModulePass]) -> ArgSpec:
        """Each value gets the type that its option declares."""
        if getattr(pass_class, "takes_options_as_text", False):
            return ArgSpec(self.name, {key: (*map(_unquoted, words),) for key, words in self.options.items()})
        return ArgSpec(self.name, {key: _values(words, hint) for key, words, hint in self._typed(pass_class)})

    def misfit(self, pass_class: type[ModulePass]) -> str | None:
        """Says which option has a value of the wrong kind, since xDSL names only Python's types."""
        for key, words, hint in self._typed(pass_class):
            values = _values(words, hint)
            fits = isa(values, hint) or (len(values) == 1 and isa(values[0], hint))
            if values and not fits and (wanted := _in_words(hint)):
                return f"{key} must be {wanted}, not '{','.join(words)}'"
        return None

    def _typed(self, pass_class: type[ModulePass]) -> Iterator[tuple[str, tuple[str, ...], Any]]:
        declared = get_type_hints(pass_class) if self.options else {}
        hints = {option.name: declared[option.name] for option in fields(pass_class) if self.options}
        for key, words in self.options.items():
            if words != ("",):  # As in MLIR, `key=` leaves the default.
                yield key, words, hints.get(key.replace("-", "_"), object)


def split_pipeline(pipeline: str) -> Iterator[PassText]:
    text = _Scanner(pipeline)
    while not text.take(r"\s*\Z"):
        if delegated := text.take(r'mlir-opt\[(?:\\["\\]|[^]\\\n])*\]'):
            arguments = parse_spec(delegated[0]).parameters["arguments"]
            yield PassText("mlir-opt", {"arguments": tuple(f"'{argument}'" for argument in arguments)})
        else:
            name = text.expect(r"\s*([\w-]+)\s*", "the name of a pass")[1]
            yield PassText(name, _options(text) if text.take(r"\{") else {})
        text.expect(r"\s*(,|\Z)", "a comma before the next pass")


def _options(text: _Scanner) -> dict[str, tuple[str, ...]]:
    options: dict[str, tuple[str, ...]] = {}
    while not text.take(r"\s*\}"):
        key = _unquoted(text.expect(rf"\s*({_KEY})", "an option such as name=value, or '}'")[1])
        if key in options:
            LOG.warning(
                "'%s' is given twice, so only the last value is used; separate the values of a list with commas",
                key,
            )
        words: list[str] = []
        while text.take(r",\s*" if words else "="):
            words.append(text.expect(_VALUE, "a closing quote")[0])
            if len(words) > 1 and "" in words:
                text.fail("expected a value on each side of a comma", text.position)
            if "=" not in words[0] and re.match(r"[\w/:.-]+=", words[-1]):
                text.fail("expected a space between options, not a comma", text.position - len(words[-1]) - 1)
        text.expect(r"(?=[\s}])", "a space or '}'; is a quote or a brace not closed?")
        options[key] = tuple(words)
    return options


class _Scanner:
    def __init__(self, text: str) -> None:
        self._text, self.position = text, 0

    def take(self, pattern: str) -> re.Match[str] | None:
        if found := re.compile(pattern).match(self._text, self.position):
            self.position = found.end()
        return found

    def expect(self, pattern: str, wanted: str) -> re.Match[str]:
        return self.take(pattern) or self.fail(f"expected {wanted}", self.position)

    def fail(self, cause: str, position: int) -> NoReturn:
        line = re.sub(r"\s", " ", self._text)
        raise TfgError(f"cannot read the pipeline: {cause}\n  {line}\n  {' ' * position}^")


def _unquoted(word: str) -> str:
    if not word.startswith('"'):
        return word[1:-1] if word.startswith("'") else word
    text = word[1:-1]
    # A Windows path keeps its backslashes, even before `new` or `train`.
    escapes = _PATH_ESCAPES if _PATH.match(text) else _ESCAPES
    if not escapes.keys() >= set(re.findall(r"\\.", text)):
        return text
    return re.sub(r"\\.", lambda found: escapes[found[0]], text)


def _values(words: tuple[str, ...], hint: Any) -> ParameterListType:
    def fits(value: ParameterType) -> bool:
        return isa(value, hint) or isa((value,), hint)

    if not words:
        return (True,) if hint in (bool, bool | None) else ()
    return tuple(next(filter(fits, readings), readings[0]) for readings in map(_readings, words))


def _in_words(hint: Any) -> str:
    """What an option of this type takes. It is empty for a type that has no plain name."""
    origin, parts = get_origin(hint), [part for part in get_args(hint) if part not in (NoneType, ...)]
    if origin is Literal:
        return " or ".join(map(repr, parts))
    if origin not in (Union, UnionType, tuple):
        return _KINDS.get(hint, "")
    words = [*map(_in_words, parts)]
    return " or ".join(words) + (", or a list of them" if origin is tuple else "") if all(words) else ""


def _readings(word: str) -> list[ParameterType]:
    """What a word may stand for, the likeliest first."""
    text, literals = _unquoted(word), list[ParameterType]()
    if text.lower() in ("true", "false"):
        literals.append(text.lower() == "true")
    if _INTEGER.fullmatch(text):
        literals.append(int(text))
    if _FLOAT.fullmatch(text):
        literals.append(float(text))
    return [*literals, text] if text == word else [text, *literals]
