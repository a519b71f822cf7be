"""Traces the TF1 conditionals that `tfg-functionalize` leaves, such as gradients and those that assign a variable.

Each value gets a *guard*, the condition on which it is live. A Merge selects by the guards of its inputs. A node that
can neither fail nor have an effect runs whatever its guard says, and any other goes into an If of its own.
"""

from __future__ import annotations

from collections.abc import Sequence
from functools import reduce
from typing import Any

from xdsl.ir import SSAValue

from tfg_dialect.dtypes import DType
from tfg_dialect.ir import traits
from tfg_dialect.ir.node import NodeOp
from tfg_dialect.ir.types import dtype_of
from tfg_dialect.ir.uses import comes_from, incoming
from tfg_dialect.semantics.analysis.calls import referenced_names
from tfg_dialect.semantics.errors import Unsupported, require
from tfg_dialect.trampoline import Task
from tfg_dialect.transforms.rewriting.checked_form.control_flow import branch
from tfg_dialect.transforms.rewriting.checked_form.merging import made_alike
from tfg_dialect.transforms.rewriting.checked_form.trace import Tensor, are_same
from tfg_dialect.transforms.rewriting.checked_form.tracer import Frame, Tracer
from tfg_dialect.transforms.rewriting.checked_form.values import (
    Absent,
    Traced,
    UnknownSize,
    parts_of,
    with_parts,
)

__all__ = ["GuardingTracer"]

_Guard = dict[Tensor, bool] | None
"""What each predicate must be. None is for a value that is always dead."""


def _both(first: _Guard, second: _Guard) -> _Guard:
    if first is None or second is None or any(first.get(p, wanted) != wanted for p, wanted in second.items()):
        return None
    return first | second


class GuardingTracer(Tracer):
    def outputs_of(self, node: NodeOp, inputs: Sequence[Traced], frame: Frame) -> Task[Sequence[Traced]]:
        is_switch = node.has_trait(traits.Switch) and not node.has_trait(traits.SwitchN)
        if not frame.guards and not is_switch:
            return (yield from super().outputs_of(node, inputs, frame))
        if node.has_trait(traits.Merge) and not any(
            comes_from(value, traits.NextIteration) for value in node.inputs
        ):
            return self._merge(node, inputs, frame.guards)
        guard = reduce(_both, [frame.guards.get(value, {}) for value in incoming(node)], {})
        frame.guards.update(dict.fromkeys(node.results, guard))
        if guard is None:
            return [Absent()] * len(node.outputs)
        if is_switch:
            return self._switch(node, inputs, guard, frame.guards)
        if not guard or self._is_harmless(node, inputs):
            return (yield from super().outputs_of(node, inputs, frame))
        # The regions of a node need not test again what their captures depend on.
        inner = frame._replace(guards={})

        def run() -> Task[Sequence[Traced]]:
            self.frame = inner
            return Tracer.outputs_of(self, node, inputs, inner)

        def skip() -> Task[Sequence[Traced]]:
            yield from ()
            return [Absent()] * len(node.outputs)

        return (yield from branch(self, node, "If", self._holds(guard), [run, skip]))

    def _is_harmless(self, node: NodeOp, inputs: Sequence[Traced]) -> bool:
        """With known sizes, only indices and divisors can make a pure op fail."""
        passes_on = traits.Forwards, traits.Constant, traits.DoesNothing, traits.ReadsVariable
        if any(map(node.has_trait, passes_on)) and not node.has_trait(traits.Check) and len(inputs) < 2:
            return True
        if node.regions or referenced_names(node) or self.may_write(node) or node.has_trait(traits.Check):
            return False
        values = [self.settled(value) for value in inputs]
        return all(
            isinstance(value, Tensor) and value.sizes is not None and (value.constant or _is_float(value))
            for value in values
        ) and (
            all(map(_is_float, node.outputs))
            or all(map(_is_float, node.inputs))
            or node.has_trait(traits.MeasuresShape)
        )

    def _holds(self, guard: dict[Tensor, bool]) -> Tensor:
        terms = [predicate if wanted else self.g.LogicalNot(predicate) for predicate, wanted in guard.items()]
        return reduce(self.g.LogicalAnd, terms) if terms else self.g.constant(True, DType.BOOL)

    def _switch(
        self, node: NodeOp, inputs: Sequence[Traced], guard: _Guard, guards: dict[SSAValue, Any]
    ) -> list[Traced]:
        value, predicate = inputs[0], self.settled(inputs[1])
        require(isinstance(predicate, Tensor) and not predicate.shape, "the predicate must be a scalar")
        for output, wanted in zip(node.outputs, (False, True), strict=True):
            if predicate.constant is None:
                guards[output] = _both(guard, {predicate: wanted})
            elif bool(predicate.constant.numpy()) != wanted:
                guards[output] = None
        return [value, value]

    def _merge(self, node: NodeOp, inputs: Sequence[Traced], guards: dict[SSAValue, Any]) -> Sequence[Traced]:
        live = {
            index: g for index, value in enumerate(node.inputs) if (g := guards.get(value, {})) is not None
        }
        if not live:
            guards.update(dict.fromkeys(node.results))
            return [Absent(), Absent()]
        shared = dict(
            reduce(lambda a, b: [item for item in a if item in b], [[*g.items()] for g in live.values()])
        )
        own = [{p: wanted for p, wanted in guard.items() if p not in shared} for guard in live.values()]
        conditions = [*map(self._holds, own)]
        is_exhaustive = not all(own) or (
            len(own) == 2 and len(own[0]) == 1 and own[0].keys() == own[1].keys() and own[0] != own[1]
        )
        guard = shared if is_exhaustive else shared | {reduce(self.g.LogicalOr, conditions): True}
        guards.update(dict.fromkeys(node.results, guard))

        def selected(*choices: Tensor) -> Tensor:
            chosen = choices[-1]
            for condition, choice in zip(conditions[-2::-1], choices[-2::-1], strict=True):
                if are_same(choice, chosen):
                    continue
                if choice.shape is None or choice.info.shape != chosen.info.shape:
                    raise (Unsupported if choice.sizes and chosen.sizes else UnknownSize)(
                        "its inputs differ in shape"
                    )
                chosen = self.g.SelectV2(condition, choice, chosen)
            return chosen

        values = made_alike([self.settled(inputs[index]) for index in live])
        merged = with_parts(values[0], [*map(selected, *map(parts_of, values))])
        return [merged, selected(*map(self.g.constant, live))]


def _is_float(value: Tensor | SSAValue) -> bool:
    dtype = value.dtype if isinstance(value, Tensor) else dtype_of(value)
    return dtype is not None and dtype.base.is_floating
