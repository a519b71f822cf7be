"""Formulas that both exports build in the same way, each from its own values and primitives.

They are not decompositions, since they are only a part of an op: a series, or the body of a loop.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple, TypeAlias

__all__ = ["Primitives", "gamma_attempt", "gamma_scale", "lstm_step", "polynomial"]

_Value: TypeAlias = Any
"""The `Value` of either export. It has Python's operators."""


class Primitives(NamedTuple):
    """How an export builds what has no operator."""

    select: Callable[[_Value, _Value, _Value], _Value]
    clip: Callable[[_Value, float, float], _Value]
    sqrt: Callable[[_Value], _Value]
    log: Callable[[_Value], _Value]
    sigmoid: Callable[[_Value], _Value]
    tanh: Callable[[_Value], _Value]


def polynomial(x: _Value, coefficients: Sequence[float]) -> _Value:
    """The constant term comes first. There must be two terms or more."""
    total = x * coefficients[-1]
    for coefficient in coefficients[-2:0:-1]:
        total = (total + coefficient) * x
    return total + coefficients[0]


def lstm_step(
    ops: Primitives, gates: Mapping[str, _Value], state: _Value, peepholes: Sequence[_Value], cell_clip: float
) -> list[_Value]:
    """The input gate, state, forget gate, output gate, candidate, squashed state and output.

    `gates` has the weighted sums by the letters i, f, c and o. `peepholes` is empty if the cell uses none.
    """

    def gate(name: str, seen: _Value) -> _Value:
        return ops.sigmoid(gates[name] + seen * peepholes["ifo".index(name)] if peepholes else gates[name])

    admit, keep, candidate = gate("i", state), gate("f", state), ops.tanh(gates["c"])
    state = admit * candidate + keep * state
    if cell_clip > 0:
        state = ops.clip(state, -cell_clip, cell_clip)
    emit, squashed = gate("o", state), ops.tanh(state)
    return [admit, state, keep, emit, candidate, squashed, emit * squashed]


def gamma_scale(ops: Primitives, alpha: _Value) -> _Value:
    """The `d` of Marsaglia and Tsang. An `alpha` below 1 is sampled as `alpha + 1`, and corrected afterwards."""
    return ops.select(alpha < 1, alpha + 2 / 3, alpha - 1 / 3)


def gamma_attempt(
    ops: Primitives,
    scale: _Value,
    is_pending: _Value,
    samples: _Value,
    normal: Callable[[_Value], _Value],
    uniform: Callable[[_Value], _Value],
) -> list[_Value]:
    """One round of Marsaglia and Tsang's method. It gives `is_pending` and `samples` for the next round.

    `normal` and `uniform` draw a number wherever their argument is true.
    """
    x = normal(is_pending)
    root, square = 1 + x / 3 / ops.sqrt(scale), x * x
    cube = root * root * root
    u = uniform(is_pending & (cube > 0))
    is_squeezed = u < 1 - 0.0331 * square * square
    is_accepted = (cube > 0) & (is_squeezed | (ops.log(u) < square / 2 + scale * (1 - cube + ops.log(cube))))
    return [is_pending & ~is_accepted, ops.select(is_pending, scale * cube, samples)]
