"""Which parts of a rule's code have run. That leads the search past its conditions, and bounds what was proved."""

from __future__ import annotations

import dis
import inspect
import sys
from collections.abc import Generator, Iterable
from contextlib import contextmanager
from types import CodeType, FrameType
from typing import Any

from tfg_dialect.transforms.rules.rule import Rule

__all__ = ["Instruction", "lines_not_run", "traced"]

Instruction = tuple[CodeType, int]
"""One instruction, by its offset. A line would be too coarse for `a and b`."""


def _code_of(function: Any) -> CodeType | None:
    return getattr(inspect.unwrap(function), "__code__", None)


@contextmanager
def traced(rule: Rule, run: set[Instruction]) -> Generator[None]:
    """Adds to `run` the instructions that run inside, of the files that hold the rule's function and its condition."""
    files = {code.co_filename for code in map(_code_of, (rule.function, rule.where)) if code}

    def on_instruction(frame: FrameType, event: str, argument: Any) -> Any:
        run.add((frame.f_code, frame.f_lasti))
        return on_instruction

    def on_call(frame: FrameType, event: str, argument: Any) -> Any:
        if frame.f_code.co_filename not in files:
            return None
        frame.f_trace_opcodes = True
        return on_instruction

    other = sys.gettrace()
    sys.settrace(on_call)
    try:
        yield
    finally:
        sys.settrace(other)


def lines_not_run(rule: Rule, run: Iterable[Instruction]) -> list[int]:
    """The lines that never ran, in the rule's function and in the helpers that it has called."""
    offsets: dict[CodeType, set[int]] = {}
    for code, offset in run:
        offsets.setdefault(code, set()).add(offset)
    if (main := _code_of(rule.function)) is None:
        return []
    offsets.setdefault(main, set())
    own = {code: found for code, found in offsets.items() if code.co_filename == main.co_filename}
    return sorted({line for code, found in own.items() for line in _lines_not_run(code, found)})


def _lines_not_run(code: CodeType, offsets: set[int]) -> set[int]:
    """A line that returns must have run whole. The None or False that declines does not count."""
    # The compiler may copy a piece of code, so it is known by its place in the source.
    places = {i: i.positions for i in dis.get_instructions(code) if i.positions and i.positions.lineno}
    reached = {place for i, place in places.items() if i.offset in offsets}
    loads = {place for i, place in places.items() if i.opname.startswith("LOAD_") and not _declines(i)}
    returns = {place.lineno for i, place in places.items() if i.opname.startswith("RETURN_")}
    excused = {place.lineno for place in reached} - returns
    return {place.lineno or 0 for place in loads - reached if place.lineno not in excused}


def _declines(instruction: dis.Instruction) -> bool:
    return instruction.argval is None or instruction.argval is False
