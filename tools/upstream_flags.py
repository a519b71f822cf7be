"""MLIR's spelling of passes on the command line: `--tfg-x="a=b c=d,e"`."""

from __future__ import annotations

import json
import re
import shlex
from collections.abc import Sequence

__all__ = ["with_pass_flags_as_pipeline"]

_PASS_FLAG = re.compile(r"--?(tfg-[\w-]+)(?:=(.*))?", re.DOTALL)
_PIPELINE_FLAG = re.compile(r"--passes=(.*)|-p=?(.+)", re.DOTALL)
_LITERAL = re.compile(r"true|false|-?\d+(\.\d*)?")


def with_pass_flags_as_pipeline(arguments: Sequence[str]) -> list[str]:
    """Gathers the pass flags and every `-p`, in their order, into one `-p`."""
    others: list[str] = []
    passes: list[str] = []
    words = iter(arguments)
    for word in words:
        if word == "--":
            others += [word, *words]
        elif flag := _PASS_FLAG.fullmatch(word):
            passes.append(flag[1] + (f"{{{_options(flag[2])}}}" if flag[2] else ""))
        elif word in ("-p", "--passes") and (pipeline := next(words, None)) is not None:
            passes.append(pipeline)
        elif flag := _PIPELINE_FLAG.fullmatch(word):
            passes.append(flag[1] or flag[2] or "")
        else:
            others.append(word)
    return [f"--passes={','.join(filter(None, passes))}", *others]


def _options(text: str) -> str:
    """MLIR needs no quotes around a value such as `dense/x:1`; xDSL does."""
    try:
        options = [option.partition("=") for option in shlex.split(text)]
    except ValueError:
        return text  # The pipeline's parser reports the open quote.
    return " ".join(
        key + (f"={','.join(map(_value, values.split(',')))}" if has_value else "=true")
        for key, has_value, values in options
        if values or not has_value
    )


def _value(text: str) -> str:
    return text if _LITERAL.fullmatch(text) else json.dumps(text, ensure_ascii=False)
