"""Collects all that stands in the way of an export, so that the user hears of it at once."""

from __future__ import annotations

import re
import shlex
from collections.abc import Sequence
from dataclasses import dataclass, field

from tfg_dialect.dtypes import DType
from tfg_dialect.errors import TfgError
from tfg_dialect.ir.types import Shape, element_type

__all__ = ["Obstacles", "type_text"]

_PARTICULARS = re.compile(r"'[^']*'|\[[^]]*]|\([^)]*\)|\d+")


@dataclass
class Obstacles:
    inputs: dict[str, str] = field(default_factory=dict)
    """For each input or variable of an unknown size, a line that says how to state it."""
    nodes: dict[str, tuple[str, str]] = field(default_factory=dict)
    """The op and the reason, by the name of the node."""
    follow_from_sizes: set[str] = field(default_factory=set)
    """The nodes that are left out of the report while some input has an unknown size."""
    other_inputs: list[str] = field(default_factory=list)
    """A line for each input of a type that the target lacks."""
    reason_for_lists: str = "its list has no known size; the gradient of a loop needs maximum_iterations"

    def __bool__(self) -> bool:
        return bool(self.inputs or self.other_inputs or self.nodes)

    def add_node(self, name: str, op_type: str, reason: str, *, follows_from_sizes: bool = False) -> None:
        if name not in self.nodes:
            self.nodes[name] = op_type, reason
            self.follow_from_sizes.update([name] if follows_from_sizes else [])

    def add_input(self, name: str, shape: Shape, dtype: DType | None) -> None:
        if shape is None:
            flags = f"{_flag(name, 'SIZES')}, or {_flag(name, _element(dtype))} for a scalar"
            self.inputs[name] = f"input '{name}' has an unknown rank; state its sizes with --feeds {flags}"
        else:
            stated, example = _sizes(shape, "?"), _flag(name, _sizes(shape, "1"))
            self.inputs[name] = (
                f"input '{name}' has unknown sizes, {stated}; state them as in --feeds {example}"
            )

    def add_variable(self, name: str, dtype: DType | None) -> None:
        flag = _flag(name, f"SIZESx{_element(dtype)}")
        self.inputs[name] = (
            f"variable '{name}' has unknown sizes; state them with --feeds {flag}, or in a --config"
        )

    def refuse(self, what: str, advice: Sequence[str] = ()) -> None:
        """Raises a `TfgError` that lists them, if there are any."""
        alike: dict[tuple[str, str], list[str]] = {}
        for name, (op_type, reason) in self.nodes.items():
            if not (self.inputs and name in self.follow_from_sizes):
                alike.setdefault((op_type, _PARTICULARS.sub("", reason)), []).append(name)
        lines = [
            *self.inputs.values(),
            *self.other_inputs,
            *(self._line(names) for _, names in sorted(alike.items())),
        ]
        if lines:
            raise TfgError("\n  ".join([f"{what}:", *lines, *advice]))

    def _line(self, names: Sequence[str]) -> str:
        op_type, reason = self.nodes[names[0]]
        which = f"{len(names)} nodes, such as" if len(names) > 1 else "1 node,"
        return f"{op_type} ({which} '{names[0]}'): {reason}"


def type_text(shape: Shape, dtype: DType | None) -> str:
    """As `--feeds` takes it. Words in capitals stand for what is not known."""
    return "x".join(filter(None, ["SIZES" if shape is None else _sizes(shape, "?"), _element(dtype)]))


def _sizes(shape: Sequence[int | None], unknown: str) -> str:
    return "x".join(unknown if size is None else str(size) for size in shape)


def _element(dtype: DType | None) -> str:
    return "TYPE" if dtype is None else str(element_type(dtype) if dtype.is_numeric else dtype)


def _flag(name: str, type_: str) -> str:
    return shlex.quote(f"{name}={type_}")
