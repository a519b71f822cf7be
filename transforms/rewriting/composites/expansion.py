"""Reads the arithmetic around a node as a polynomial in an input `x`, and finds where a formula ends."""

from __future__ import annotations

import math
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from xdsl.ir import Operation, SSAValue

from tfg_dialect.dtypes import DType
from tfg_dialect.editing.body import Body
from tfg_dialect.ir.node import NodeOp
from tfg_dialect.ir.order import reachable
from tfg_dialect.ir.tensor import Array, TensorAttr
from tfg_dialect.ir.traits import Constant
from tfg_dialect.ir.types import dtype_of, shape_of
from tfg_dialect.ir.uses import comes_from, producer, users
from tfg_dialect.semantics.analysis.constants import constant_of
from tfg_dialect.semantics.analysis.direct_calls import is_opaque
from tfg_dialect.transforms.rewriting.composites.polynomials import Polynomial, is_close, plus, times

__all__ = [
    "Fusion",
    "PolynomialExpansion",
    "beside_number",
    "is_arithmetic",
    "made_by",
    "number_of",
    "plain_constant",
    "sources_of",
    "tolerance_for",
]

_ARITHMETIC = frozenset({
    "Add", "AddV2", "BiasAdd", "Identity", "Mul", "Neg", "Pow", "RealDiv", "Square", "SquaredDifference",
    "StopGradient", "Sub",
})  # fmt: skip
_MAX_STEPS = 12
"""No formula is longer than this on either side of the node by which it is found."""
_MAX_TERMS = 8
_FRACTION_BITS = {DType.BFLOAT16: 7, DType.FLOAT16: 10, DType.FLOAT32: 23, DType.FLOAT64: 52}


class Fusion(NamedTuple):
    """`op_type(x, *weights)` can take the place of `root`."""

    root: NodeOp
    op_type: str
    x: SSAValue
    weights: Mapping[str, Array]
    attrs: Mapping[str, Any]


def tolerance_for(value: SSAValue) -> float | None:
    """How far rounding may move a product of a few constants. None for a type that no composite takes."""
    dtype = dtype_of(value)
    return 2.0 ** (1 - _FRACTION_BITS[dtype]) if dtype is not None and dtype in _FRACTION_BITS else None


def is_arithmetic(op: Operation | None) -> bool:
    return isinstance(op, NodeOp) and op.op_type in _ARITHMETIC and not is_opaque(op)


def made_by(value: SSAValue, op_type: str) -> NodeOp | None:
    node = producer(value)
    return node if node is not None and node.op_type == op_type and not is_opaque(node) else None


def plain_constant(value: SSAValue, body: Body) -> TensorAttr | None:
    """One that waits for nothing, so that a fused op need not."""
    tensor, node = constant_of(value, body), producer(value)
    return tensor if tensor and node and tensor.is_readable and not node.control_inputs else None


def number_of(value: SSAValue, body: Body) -> float | None:
    """That of a scalar constant."""
    tensor = plain_constant(value, body)
    return float(tensor.numpy()) if tensor is not None and tensor.shape == () else None


def beside_number(node: NodeOp, body: Body) -> tuple[SSAValue, float] | None:
    """The operands of a commutative node, if one of them is a scalar constant."""
    for value, other in (node.inputs, node.inputs[::-1]):
        if (number := number_of(other, body)) is not None:
            return value, number
    return None


def sources_of(value: SSAValue) -> list[SSAValue]:
    """`value` and what arithmetic computes it from, the nearest first."""
    found = [value]
    for known in found:
        if (node := producer(known)) is not None and is_arithmetic(node) and len(found) < _MAX_STEPS:
            found += [v for v in dict.fromkeys(node.inputs) if v not in found and not comes_from(v, Constant)]
    return found


class PolynomialExpansion:
    """Constants count if they are numbers, or broadcast to `weight_shape`, which is the end of the shape of `x`."""

    def __init__(self, body: Body, x: SSAValue, weight_shape: Sequence[int | None] = ()) -> None:
        self.body, self.x, self.tolerance = body, x, tolerance_for(x) or 0.0
        self.known: dict[SSAValue, Polynomial | None] = {x: {"x": 1.0}}
        self._weight_shape = weight_shape

    def of(self, value: SSAValue, steps: int = _MAX_STEPS) -> Polynomial | None:
        """None if `value` is no polynomial in what is `known`."""
        if value not in self.known:
            node = producer(value)
            found = self._of_node(node, steps - 1) if node and steps and not is_opaque(node) else None
            self.known[value] = found if found is not None and len(found) <= _MAX_TERMS else None
        return self.known[value]

    def equals(self, polynomial: Polynomial | None, expected: Mapping[str, float]) -> bool:
        return is_close(polynomial, expected, self.tolerance)

    def fits_attribute(self, number: object) -> bool:
        """A float attribute has only 32 bits."""
        if not isinstance(number, float) or not abs(number) < float(np.finfo(np.float32).max):
            return False
        return math.isclose(float(np.float32(number)), number, rel_tol=self.tolerance)

    def _of_node(self, node: NodeOp, steps: int) -> Polynomial | None:
        if node.has_trait(Constant):
            return self._of_constant(node)
        if not is_arithmetic(node) or (p := self.of(node.inputs[0], steps)) is None:
            return None
        if (q := self.of(node.inputs[-1], steps)) is None:
            return None
        number = q.get("") if len(q) == 1 else None
        match node.op_type:
            case "Identity" | "StopGradient":
                return p
            case "Neg":
                return plus({}, p, -1.0)
            case "Add" | "AddV2" | "BiasAdd" if node.attr("data_format") in (None, "NHWC"):
                return plus(p, q)
            case "Sub":
                return plus(p, q, -1.0)
            case "Mul" | "Square":
                return times(p, q)
            case "SquaredDifference":
                return times(plus(p, q, -1.0), plus(p, q, -1.0))
            case "RealDiv" if isinstance(number, float):
                return times(p, {"": 1 / number})
            case "Pow" if isinstance(number, float) and number in (2, 3):
                return times(p, p if number == 2 else times(p, p))
            case _:
                return None

    def _of_constant(self, node: NodeOp) -> Polynomial | None:
        tensor = plain_constant(node.results[0], self.body)
        if tensor is None or len(tensor.shape) > len(shape_of(self.x) or ()):
            return None
        allowed = (1,) * len(tensor.shape) + tuple(self._weight_shape)
        if any(
            size not in (1, limit) for size, limit in zip(tensor.shape[::-1], allowed[::-1], strict=False)
        ):
            return None
        values = tensor.numpy().astype(np.float64)
        if not np.isfinite(values).all():
            return None
        return plus({}, {"": values.item()}) if values.size == 1 else {"": values}

    def ends_after(self, anchor: NodeOp) -> Iterator[tuple[NodeOp, Polynomial]]:
        """The nodes from `anchor` on at which a formula may end, the farthest first."""
        reached = [anchor]
        for node in reached:
            for user in users(node.results[0]) if len(reached) < _MAX_STEPS else ():
                is_new = user not in reached and user.parent is anchor.parent
                if is_new and isinstance(user, NodeOp) and self.of(user.results[0]) is not None:
                    reached.append(user)
        found = ((node, self.of(node.results[0])) for node in reversed(reached))
        return ((node, polynomial) for node, polynomial in found if polynomial is not None)

    def is_self_contained(self, root: NodeOp, ignored: Collection[SSAValue] = ()) -> bool:
        """Whether all the steps from `x` to `root` can go. The `ignored` operands are no part of the formula."""

        def steps_before(node: NodeOp) -> list[NodeOp]:
            values = (v for v in node.inputs if v is not self.x and v not in ignored)
            return [source for source in map(producer, values) if source and not source.has_trait(Constant)]

        steps = reachable([root], steps_before)
        return not self.body.is_fed(root) and all(
            node.parent is root.parent
            and node.device == root.device
            and not node.control_inputs
            and not self.body.is_pinned(node)
            and all(use.operation in steps for result in node.results for use in result.uses)
            for node in steps
            if node is not root
        )
