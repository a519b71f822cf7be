"""The table of the ops that the tracer carries out itself, such as those on variables and lists."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NamedTuple, TypeVar

__all__ = ["RULES", "Rule", "traces"]

_F = TypeVar("_F", bound=Callable[..., Any])


class Rule(NamedTuple):
    function: Callable[..., Any]
    first_input: Any


RULES: dict[str, Rule] = {}


def traces(*op_names: str, on: Any = object) -> Callable[[_F], _F]:
    """Registers `rule(t: Tracer, node, *inputs)` for the nodes whose first input is of the class `on`.

    It returns a value, a list of them, or None. With `NotImplemented` the node is written down as it is.
    """

    def register(function: _F) -> _F:
        RULES.update(dict.fromkeys(op_names, Rule(function, on)))
        return function

    return register
