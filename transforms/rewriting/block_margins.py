"""Finds how much of a SpaceToBatchND's padding a BatchToSpaceND does not crop again."""

from __future__ import annotations

import math
from collections.abc import Callable
from itertools import count
from typing import Any

import numpy as np
from xdsl.ir import SSAValue

from tfg_dialect.dtypes import DType
from tfg_dialect.editing.body import Body
from tfg_dialect.errors import TfgError
from tfg_dialect.ir.node import NodeOp
from tfg_dialect.ir.traits import Identity
from tfg_dialect.ir.types import Shape
from tfg_dialect.ir.uses import producer
from tfg_dialect.semantics.analysis.constants import constant_of
from tfg_dialect.semantics.ops.core.computing import evaluate

__all__ = ["Margins"]

_MOVED_INPUTS = {
    "Pack": slice(None),
    "ConcatV2": slice(-1),
    "StridedSlice": slice(1),
    "Reshape": slice(1),
}
_MOST_ELEMENTS, _MOST_STEPS = 64, 24
_UNKNOWN = 2**40
"""An int32 that is not known stands as a multiple of this, so that it cancels in a difference."""


class Margins:
    """The difference is a constant even where paddings and crops both depend on the image's size."""

    def __init__(self, body: Body, shape_of: Callable[[SSAValue], Shape]) -> None:
        self._body, self._shape_of = body, shape_of
        self._unknowns = count(_UNKNOWN, _UNKNOWN)
        self._found: dict[SSAValue, Any] = {}

    def between(self, paddings: SSAValue, crops: SSAValue) -> list[list[int]] | None:
        """A pair for each row of the paddings. None unless all are known, and none is negative."""
        added, removed = self._elements(paddings), self._elements(crops)
        if added is None or removed is None or added.shape != removed.shape or added.shape[1:] != (2,):
            return None
        margins = added - removed
        return margins.tolist() if ((margins >= 0) & _is_known(margins)).all() else None

    def integers(self, value: SSAValue) -> list[int] | None:
        """The elements of a small integer tensor, if all are known."""
        found = self._elements(value)
        return found.ravel().tolist() if found is not None and _is_known(found).all() else None

    def _elements(self, value: SSAValue, steps: int = _MOST_STEPS) -> Any:
        if value not in self._found:
            node = None if self._body.is_fed(value) else producer(value)
            found = self._computed(node, steps - 1) if node and steps else None
            self._found[value] = self._new_unknowns(value) if found is None else found
        return self._found[value]

    def _new_unknowns(self, value: SSAValue) -> Any:
        shape: Any = self._shape_of(value)
        if shape is None or None in shape or math.prod(shape) > _MOST_ELEMENTS:
            return None
        return np.fromiter(self._unknowns, np.int64, math.prod(shape)).reshape(shape)

    def _computed(self, node: NodeOp, steps: int) -> Any:
        if (tensor := constant_of(node.results[0], self._body)) is not None:
            is_small = tensor.is_readable and tensor.size <= _MOST_ELEMENTS
            return tensor.numpy().astype(np.int64) if is_small else None
        is_sum = node.op_type in ("Add", "AddV2")
        if not (is_sum or node.has_trait(Identity) or node.op_type in _MOVED_INPUTS):
            return None
        inputs = [self._elements(value, steps) for value in node.inputs]
        if any(elements is None for elements in inputs):
            return None
        known = [_is_known(elements).all() for elements in inputs]
        if is_sum and not any(known):  # A sum of two unknowns could be taken for a third.
            return None
        moved = inputs[_MOVED_INPUTS.get(node.op_type, slice(None))]
        if not all(known[len(moved) :]):
            return None
        try:
            return evaluate(node.op_type, inputs, {**node.attrs, "T": DType.INT64})[0]
        except TfgError:
            return None


def _is_known(elements: Any) -> Any:
    return np.abs(elements) < _UNKNOWN // 2
