"""Recognizes a value that is an affine function of others: a sum of their products with constant weights."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from tfg_dialect.exporters.onnx.values import Node, Value
from tfg_dialect.ir.tensor import Array

__all__ = ["AffineForm", "affine_form", "argument_form", "operands_of"]

_MAX_DEPTH = 8


class AffineForm(NamedTuple):
    """The sum of `bias`, of `x @ weights[x]` for each `x`, and of the `others`."""

    weights: dict[Value, Array]
    bias: Array
    others: tuple[Value, ...] = ()

    def plus(self, other: AffineForm) -> AffineForm:
        shared = {x: self.weights[x] + other.weights[x] for x in self.weights.keys() & other.weights}
        return AffineForm(
            self.weights | other.weights | shared, self.bias + other.bias, self.others + other.others
        )

    def columns(self, part: slice) -> AffineForm:
        return AffineForm({x: matrix[:, part] for x, matrix in self.weights.items()}, self.bias[part])


def operands_of(x: Value, op_type: str) -> list[Value]:
    """None at all, unless `x` is a result of that op."""
    node = x.made_by(op_type)
    return [operand for operand in node.inputs if operand is not None] if node else []


def affine_form(x: Value, width: int, depth: int = _MAX_DEPTH) -> AffineForm:
    """Of an `x` that is or broadcasts to a matrix with `width` columns. What is no such sum is among the `others`."""
    zeros, node = np.zeros(width, x.dtype.numpy), x.node
    if x.known is not None and x.known.shape in ((), (1,), (width,), (1, width)):
        return AffineForm({}, zeros + x.known.reshape(-1))
    found = None
    if node is not None and depth and x.type.shape is not None and x.shape[1:] == (width,):
        if addends := operands_of(x, "Add"):
            found = affine_form(addends[0], width, depth - 1).plus(affine_form(addends[1], width, depth - 1))
        elif (factors := operands_of(x, "MatMul") or operands_of(x, "Gemm")) and not node.attrs:
            found = _product(factors, zeros)
        elif (part := _column_range(x, node)) is not None:
            found = _columns_of(operands_of(x, node.op_type)[0], part, depth - 1)
    return found or AffineForm({}, zeros, (x,))


def argument_form(x: Value, activation: str, width: int) -> AffineForm | None:
    """Of what the `activation` that gives `x` is applied to. `x` may be some columns of its result."""
    if operands := operands_of(x, activation):
        return affine_form(operands[0], width)
    if x.node is None or x.type.shape is None or x.shape[1:] != (width,):
        return None
    part = _column_range(x, x.node)
    if part is None or not (operands := operands_of(operands_of(x, x.node.op_type)[0], activation)):
        return None
    return _columns_of(operands[0], part, _MAX_DEPTH)


def _columns_of(whole: Value, part: slice, depth: int) -> AffineForm | None:
    form = affine_form(whole, whole.known_size(1), depth)
    return None if form.others else form.columns(part)


def _product(factors: list[Value], zeros: Array) -> AffineForm | None:
    """Rows that are joined side by side each meet their own part of the weights."""
    rows, matrix, *bias = factors
    if matrix.known is None or matrix.rank != 2 or rows.rank != 2:
        return None
    is_joined = rows.made_by("Concat") and rows.node and rows.node.attrs["axis"] == 1
    parts = operands_of(rows, "Concat") if is_joined else [rows]
    form, start = affine_form(bias[0], len(zeros), 0) if bias else AffineForm({}, zeros), 0
    for part in parts:
        if (length := part.shape[1]) is None:
            return None
        form = form.plus(AffineForm({part: matrix.known[start : start + length]}, zeros))
        start += length
    return form


def _column_range(x: Value, node: Node) -> slice | None:
    """The columns of its first operand that a Split or a Slice gives as `x`."""
    if node.op_type not in ("Split", "Slice"):
        return None
    whole, *settings = operands_of(x, node.op_type)
    if whole.shape[1] is None or any(setting.known is None for setting in settings):
        return None
    if node.op_type == "Split" and node.attrs["axis"] == 1:
        start = sum(part.known_size(1) for part in node.outputs[: [*node.outputs].index(x)])
        return slice(start, start + x.known_size(1))
    if node.op_type == "Slice" and len(settings) == 3 and settings[2].integers() == (1,):
        return slice(*settings[0].integers(), *settings[1].integers())
    return None
