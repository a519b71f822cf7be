"""Finds the loops that are ONNX's LSTM or GRU, which runtimes compute several times faster than a Loop."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from itertools import permutations
from typing import NamedTuple

import numpy as np

from tfg_dialect.dtypes import DType
from tfg_dialect.exporters.onnx import building as ox
from tfg_dialect.exporters.onnx.affine_forms import AffineForm, affine_form, argument_form, operands_of
from tfg_dialect.exporters.onnx.values import Scope, Size, Value, op

__all__ = ["as_recurrent_op"]


class _Cell(NamedTuple):
    """Each of the `gates`, in ONNX's order, has a part for the input and a part for the hidden state."""

    op_type: str
    attrs: Mapping[str, int]
    states: Sequence[Value]
    gates: Sequence[tuple[AffineForm, AffineForm]]


def as_recurrent_op(
    body: Scope, count: Size, initial: Sequence[Value], following: Sequence[Value], rows: Sequence[Value]
) -> Sequence[Value] | None:
    """What a Loop of `count` iterations gives for its carried values and its `rows`, if it is nothing but a cell."""
    iteration, _, *arguments = body.inputs
    if len(arguments) > 3 or not all(map(_is_state, arguments)):
        return None
    steps = dict(zip(arguments, following, strict=True))
    for cell in (*_lstm_cells(steps), *_gru_cells(steps)):
        results, sequence = [steps[state] for state in cell.states], _sequence(cell, body, iteration)
        if sequence is not None and {*following} == {*results} and {*rows} <= {results[0]}:
            break
    else:
        return None
    starts = [initial[arguments.index(state)] for state in cell.states]

    def unchanged(states: Sequence[Value], length: Size) -> list[Value]:
        return [ox.full([length, *states[0].sizes], 0, DType.FLOAT32), *states]

    def run() -> Sequence[Value]:
        inputs, states = _in_one_batch(sequence, starts)
        every, *last = ox.cond(
            ox.as_value(inputs.size(1)) > 0,
            lambda: _apply(cell, ox.slice_axis(inputs, 0, 0, count), states),
            lambda: unchanged(states, count),
        )
        return [every, *(last[results.index(value)] for value in following)]

    # ONNX Runtime's cells need a step and an example. Without an example they end its process.
    every, *last = ox.cond(ox.as_value(count) > 0, run, lambda: [unchanged(starts, 0)[0], *initial])
    return [*last, *[every] * len(rows)]


def _is_state(x: Value) -> bool:
    shape = x.type.shape or ()
    return x.dtype == DType.FLOAT32 and not x.type.is_sequence and len(shape) == 2 and bool(shape[1])


def _either_order(x: Value, op_type: str) -> Iterator[tuple[Value, ...]]:
    return permutations(operands_of(x, op_type), 2)


def _argument(x: Value, activation: str, state: Value) -> AffineForm | None:
    return argument_form(x, activation, state.known_size(1))


def _parts(gate: AffineForm | None, hidden: Value) -> tuple[AffineForm, AffineForm] | None:
    if gate is None or gate.others or hidden not in gate.weights:
        return None
    rest = {x: matrix for x, matrix in gate.weights.items() if x is not hidden}
    return AffineForm(rest, gate.bias), AffineForm({hidden: gate.weights[hidden]}, np.zeros_like(gate.bias))


def _lstm_cells(steps: Mapping[Value, Value]) -> Iterator[_Cell]:
    """c' = forget * c + admit * tanh(candidate), and h' = emit * tanh(c')."""
    spellings = (
        (h, c, admit, emit, forget, candidate)
        for h, c in permutations(steps, 2)
        for emit, squashed in _either_order(steps[h], "Mul")
        if operands_of(squashed, "Tanh") == [steps[c]] and h.shape[1] == c.shape[1]
        for kept, added in _either_order(steps[c], "Add")
        for forget, old in _either_order(kept, "Mul")
        if old is c
        for admit, candidate in _either_order(added, "Mul")
    )
    for h, c, *switches, candidate in spellings:
        forms = [*(_argument(x, "Sigmoid", h) for x in switches), _argument(candidate, "Tanh", h)]
        if len(gates := [parts for form in forms if (parts := _parts(form, h))]) == len(forms):
            yield _Cell("LSTM", {}, [h, c], gates)


def _gru_cells(steps: Mapping[Value, Value]) -> Iterator[_Cell]:
    """h' = update * h + (1 - update) * tanh(candidate)."""
    spellings = (
        (h, update, candidate)
        for h in steps
        for kept, added in _either_order(steps[h], "Add")
        for update, old in _either_order(kept, "Mul")
        if old is h
        for rest, candidate in _either_order(added, "Mul")
        if (terms := operands_of(rest, "Sub")) and terms[1] is update and _is_one(terms[0])
    )
    for h, update, candidate in spellings:
        for reset, is_after, last in _resets(_argument(candidate, "Tanh", h), h):
            first, second = (_parts(_argument(x, "Sigmoid", h), h) for x in (update, reset))
            if first and second:
                yield _Cell("GRU", {"linear_before_reset": int(is_after)}, [h], [first, second, last])


def _is_one(x: Value) -> bool:
    return x.known is not None and x.known.shape == () and bool(x.known == 1)


def _resets(
    candidate: AffineForm | None, h: Value
) -> Iterator[tuple[Value, bool, tuple[AffineForm, AffineForm]]]:
    """The reset gate scales the hidden state's product with its weights, or the state itself."""
    if candidate is None:
        return
    if len(candidate.others) == 1:
        for reset, scaled in _either_order(candidate.others[0], "Mul"):
            form = affine_form(scaled, h.known_size(1))
            if [*form.weights] == [h] and not form.others:
                yield reset, True, (candidate._replace(others=()), form)
    for scaled in candidate.weights:
        for reset, old in _either_order(scaled, "Mul"):
            if old is h and (parts := _parts(candidate, scaled)):
                yield reset, False, parts


def _sequence(cell: _Cell, body: Scope, iteration: Value) -> Value | None:
    """The tensor from outside the loop whose next row is the one input of all gates."""
    inputs = {(*gate.weights,) for gate, _ in cell.gates}
    if len(inputs) != 1 or len(items := inputs.pop()) != 1 or (node := items[0].made_by("Gather")) is None:
        return None
    source, index = operands_of(items[0], "Gather")
    is_outside = source not in body.inputs and (source.node is None or source.node.scope is not body)
    is_next_row = index is iteration or operands_of(index, "Cast") == [iteration]
    if not is_next_row or not is_outside or source.rank != 3 or not items[0].shape[1]:
        return None
    return ox.move_axis(source, node.attrs.get("axis", 0), 0)


def _in_one_batch(sequence: Value, starts: Sequence[Value]) -> tuple[Value, Sequence[Value]]:
    """A loop's body broadcasts a batch of one, and a cell does not."""
    places = (sequence, 1), *((start, 0) for start in starts)
    sizes = {x.shape[axis] or (x.info.shape and x.info.shape[axis]) for x, axis in places}
    if len(sizes) == 1 and None not in sizes:
        return sequence, starts
    for start in starts:
        sequence = op.Expand(sequence, ox.vector([1, start.size(0), 1]))
    return sequence, [op.Expand(start, ox.vector([sequence.size(1), 1])) for start in starts]


def _apply(cell: _Cell, sequence: Value, starts: Sequence[Value]) -> list[Value]:
    """The hidden states of all steps, and then the last of each state."""
    sides = [*zip(*cell.gates, strict=True)]
    matrices = [np.concatenate([w.T for gate in side for w in gate.weights.values()])[None] for side in sides]
    biases = np.concatenate([gate.bias for side in sides for gate in side])[None]
    states = [ox.unsqueeze(start, 0) for start in starts]
    attrs = {"hidden_size": matrices[1].shape[2], "outputs": 1 + len(states), **cell.attrs}
    every, *last = getattr(op, cell.op_type)(sequence, *matrices, biases, None, *states, **attrs)
    return [ox.squeeze(every, 1), *(ox.squeeze(state, 0) for state in last)]
