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
    """The lines of the rule's function that never ran, or that can return something which they never did.

    The None that declines does not count.
    """
    if (code := _code_of(rule.function)) is None:
        return []
    offsets = {offset for other, offset in run if other is code}
    # The compiler may copy a piece of code, so it is known by its place in the source.
    places = {i: i.positions for i in dis.get_instructions(code) if i.positions and i.positions.lineno}
    reached = {place for i, place in places.items() if i.offset in offsets}
    loads = {place for i, place in places.items() if i.opname.startswith("LOAD_") and i.argval is not None}
    returns = {place.lineno for i, place in places.items() if i.opname.startswith("RETURN_")}
    excused = {place.lineno for place in reached} - returns
    return sorted({place.lineno or 0 for place in loads - reached if place.lineno not in excused})
