"""Comparisons, logic, and the ops that choose between operands."""

from __future__ import annotations

from tfg_dialect.stablehlo import building as hlo
from tfg_dialect.stablehlo.values import Value
from tfg_dialect.transforms.rewriting.stablehlo.table import lowering

__all__: list[str] = []

lowering("Less")(lambda x, y: x < y)
lowering("LessEqual")(lambda x, y: x <= y)
lowering("Greater")(lambda x, y: x > y)
lowering("GreaterEqual")(lambda x, y: x >= y)
lowering("LogicalAnd")(lambda x, y: x & y)
lowering("LogicalOr")(lambda x, y: x | y)
lowering("LogicalNot")(lambda x: ~x)
lowering("Maximum")(lambda x, y: hlo.maximum(x, y))
lowering("Minimum")(lambda x, y: hlo.minimum(x, y))
lowering("ClipByValue")(lambda x, low, high: hlo.maximum(hlo.minimum(x, high), low))
lowering("SelectV2")(lambda condition, x, y: hlo.select(condition, x, y))


def _can_broadcast(x: Value, y: Value) -> bool:
    return all(m == n or 1 in (m, n) for m, n in zip(x.shape[::-1], y.shape[::-1], strict=False))


@lowering("Equal")
def equal(x: Value, y: Value, *, incompatible_shape_error: bool) -> Value:
    return hlo.equal(x, y) if incompatible_shape_error or _can_broadcast(x, y) else hlo.constant(False)


@lowering("NotEqual")
def not_equal(x: Value, y: Value, *, incompatible_shape_error: bool) -> Value:
    return hlo.not_equal(x, y) if incompatible_shape_error or _can_broadcast(x, y) else hlo.constant(True)


@lowering("Select")
def select(condition: Value, x: Value, y: Value) -> Value:
    """A vector condition picks whole rows."""
    return hlo.select(hlo.broadcast_in_dim(condition, x.shape, range(condition.rank)), x, y)
