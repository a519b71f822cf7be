"""MLIR's spelling of passes on the command line: `--tfg-x="a=b c=d,e"`."""

from __future__ import annotations

import re
from collections.abc import Sequence

__all__ = ["with_pass_flags_as_pipeline"]

_PASS_FLAG = re.compile(r"--?(tfg-[\w-]+)(?:=(.*))?", re.DOTALL)
_PIPELINE_FLAG = re.compile(r"--passes=(.*)|-p=?(.+)", re.DOTALL)


def with_pass_flags_as_pipeline(arguments: Sequence[str]) -> list[str]:
    """Gathers the pass flags and every `-p`, in their order, into one `-p`."""
    others: list[str] = []
    passes: list[str] = []
    words = iter(arguments)
    for word in words:
        if word == "--":
            others += [word, *words]
        elif flag := _PASS_FLAG.fullmatch(word):
            passes.append(flag[1] + (f"{{{flag[2]}}}" if flag[2] else ""))
        elif word in ("-p", "--passes") and (pipeline := next(words, None)) is not None:
            passes.append(pipeline)
        elif flag := _PIPELINE_FLAG.fullmatch(word):
            passes.append(flag[1] or flag[2] or "")
        else:
            others.append(word)
    return [f"--passes={','.join(filter(None, passes))}", *others]
