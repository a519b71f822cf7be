"""Builds ONNX's If and Loop from Python functions."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from tfg_dialect.dtypes import DType
from tfg_dialect.exporters.onnx.schemas import ValueType
from tfg_dialect.exporters.onnx.sizes import as_value
from tfg_dialect.exporters.onnx.values import Scope, Size, Value, add_node, building_in, current_scope
from tfg_dialect.semantics.ops.shape_support.lattice import join_partial

__all__ = ["LoopBuilder", "cond", "loop"]


def _inner_scope() -> Scope:
    return Scope(current_scope().opset, current_scope())


def cond(
    condition: Value, then: Callable[[], Sequence[Value]], otherwise: Callable[[], Sequence[Value]]
) -> Sequence[Value]:
    """The values that `then` builds if the scalar `condition` holds, and else those of `otherwise`."""
    if condition.known is not None:
        return then() if condition.known else otherwise()
    branches = {"then_branch": _inner_scope(), "else_branch": _inner_scope()}
    for scope, build in zip(branches.values(), (then, otherwise), strict=True):
        with building_in(scope):
            scope.outputs += build()
    pairs = zip(*(scope.outputs for scope in branches.values()), strict=True)
    types = [a.type._replace(shape=join_partial(a.type.shape, b.type.shape)) for a, b in pairs]  # pyright: ignore
    return add_node("If", [condition], branches, types) if types else []


class LoopBuilder:
    """A Loop that runs at most `count` times, and only while a condition holds, which is `is_entered` at first."""

    def __init__(self, count: Size | None, is_entered: Value | None = None) -> None:
        self.scope = _inner_scope()
        self._inputs = [None if count is None else as_value(count), is_entered]
        self.iteration = self.scope.add_input(ValueType(DType.INT64, ()))
        self.is_running = self.scope.add_input(ValueType(DType.BOOL, ()))

    @property
    def initial(self) -> list[Value]:
        """Of each carried value."""
        return [value for value in self._inputs[2:] if value is not None]

    def carry(self, initial: Value, type_: ValueType) -> Value:
        """Gives the value within the body. Its `type_` must hold for all iterations."""
        self._inputs.append(initial)
        return self.scope.add_input(type_)

    def finish(self, goes_on: Value, following: Sequence[Value], rows: Sequence[Value]) -> Sequence[Value]:
        """Gives the last of each carried value, and then for each of the `rows` those of all iterations, stacked."""
        self.scope.outputs += [goes_on, *following, *rows]
        types = [value.type for value in self.scope.inputs[2:]]
        types += [ValueType(row.dtype, (None, *[None] * row.rank)) for row in rows]
        return add_node("Loop", self._inputs, {"body": self.scope}, types) if types else []


def loop(
    count: Size | None,
    body: Callable[..., Sequence[Value]],
    initial: Sequence[Value] = (),
    *,
    condition: Callable[..., Value] | None = None,
) -> Sequence[Value]:
    """Calls `body(iteration, *carried)` at most `count` times, and only while `condition(*carried)` holds.

    The body gives the next of each carried value, which start as `initial` and keep their ranks. Any further values
    of the body are stacked over the iterations. If there are none, such a stack has no elements, in any shape.
    """
    builder = LoopBuilder(count, condition(*initial) if condition else None)
    carried = [builder.carry(x, x.type._replace(shape=x.type.shape and (None,) * x.rank)) for x in initial]
    with building_in(builder.scope):
        results = body(builder.iteration, *carried)
        following, rows = results[: len(carried)], results[len(carried) :]
        goes_on = condition(*following) if condition else builder.is_running
    return builder.finish(goes_on, following, rows)
