"""Converts the checked form's If, Case and While."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence
from functools import partial, reduce
from typing import Any, Protocol

from xdsl.ir import Block, SSAValue

from tfg_dialect.dtypes import DType
from tfg_dialect.exporters.onnx import building as ox
from tfg_dialect.exporters.onnx.complex_values import ComplexValue
from tfg_dialect.exporters.onnx.control_flow import LoopBuilder
from tfg_dialect.exporters.onnx.lists import Listed, Rows, Unset, zeros_for
from tfg_dialect.exporters.onnx.loop_analysis import LoopAnalysis
from tfg_dialect.exporters.onnx.recurrences import as_recurrent_op
from tfg_dialect.exporters.onnx.values import Size, Value, building_in
from tfg_dialect.ir.node import NodeOp
from tfg_dialect.ir.regions import CaseRegionOp, LoopRegionOp, RegionOp, data_arguments, terminator_of
from tfg_dialect.ir.types import shape_of

__all__ = ["convert_region_op"]


class Walker(Protocol):
    """What converts the nodes within regions."""

    def value(self, source: SSAValue) -> Any: ...

    def convert_block(
        self, block: Block, arguments: Sequence[Any] = (), skipped: Collection[NodeOp] = ()
    ) -> None: ...


def convert_region_op(walker: Walker, node: RegionOp, inputs: Sequence[Any]) -> list[Any]:
    if isinstance(node, LoopRegionOp):
        return _Loop(walker, node, inputs).results()
    selector, count, models = ox.reshape(inputs[0], []), len(node.blocks), list[Any]()

    def branch(block: Block) -> Sequence[Value]:
        walker.convert_block(block)
        models[:] = map(walker.value, terminator_of(block).values)
        return [part for value in models for part in _parts(value)]

    def choose(first: int, stop: int) -> Sequence[Value]:
        """By halves, since protobuf limits how deep branches nest."""
        if stop - first == 1:
            return branch(node.blocks[first])
        middle = (first + stop) // 2
        return ox.cond(selector < middle, lambda: choose(first, middle), lambda: choose(middle, stop))

    if isinstance(node, CaseRegionOp):
        selector = ox.select(selector < 0, count - 1, selector)
        parts = iter(choose(0, count))
    else:
        parts = iter(ox.cond(selector, *(partial(branch, block) for block in node.blocks)))
    return [_rebuilt(model, parts) for model in models]


def _parts(value: Any) -> Sequence[Value]:
    """What ONNX's control flow carries for a tensor or a list."""
    if isinstance(value, Value | ComplexValue):
        return [value] if isinstance(value, Value) else value.parts
    return [value.listed().sequence]


def _rebuilt(model: Any, parts: Iterator[Value]) -> Any:
    if isinstance(model, Value | ComplexValue):
        return next(parts) if isinstance(model, Value) else ComplexValue(next(parts), next(parts))
    return Listed(next(parts))


class _Loop:
    """ONNX's Loop tests at the end of its body, so the condition is built there and before the loop."""

    def __init__(self, walker: Walker, node: RegionOp, initial: Sequence[Any]) -> None:
        self._walker, self._node, self._initial = walker, node, [*initial]
        self._analysis = analysis = LoopAnalysis(node)
        rooms = (
            ox.elements_of(walker.value(limit))[0] - self._start(counter)
            for counter, limit in analysis.limits
        )
        distinct = dict.fromkeys(rooms)
        self._count = reduce(ox.lesser_of, distinct) if distinct else None
        self._is_counted = not analysis.has_other_tests
        fresh = {index: initial[index] for index in analysis.writes if isinstance(initial[index], Unset)}
        self._stacked = [index for index, items in fresh.items() if self._can_stack(index, items)]
        self._single = [
            index
            for index, items in fresh.items()
            if index not in self._stacked and _is(items.length, 1) and analysis.overwrites(index)
        ]
        for index in self._single:
            self._initial[index] = self._unset_item(index)
        derived = {*self._stacked, *(analysis.counters if self._is_counted else ())}
        self._carried = [index for index in range(len(initial)) if index not in derived]
        self._lists = fresh

    def _start(self, counter: int) -> Size:
        return ox.elements_of(self._initial[counter])[0]

    def _counted(self, counter: int, iterations: Size) -> Value:
        dtype = self._initial[counter].dtype
        return ox.from_elements([iterations + self._start(counter)], dtype, is_scalar=True)

    def _can_stack(self, index: int, items: Unset) -> bool:
        is_pushed = self._analysis.writes[index].op_type == "TensorListPushBack"
        has_pad = items.item_dtype != DType.STRING or self._fills(items)
        return self._analysis.appends(index) and has_pad and (not is_pushed or _is(items.length, 0))

    def _fills(self, items: Unset) -> bool:
        return _is(items.length, 0) or (self._is_counted and _is(self._count, items.length))

    def _unset_item(self, index: int) -> Value:
        items = self._initial[index]
        return zeros_for(shape_of(self._written(index)), [items.declared], items.item_dtype)

    def _written(self, index: int) -> SSAValue:
        return self._analysis.writes[index].inputs[-1]

    def _test(self, values: Sequence[Any]) -> Value | None:
        if self._is_counted:
            return None
        self._walker.convert_block(test := self._node.blocks[0], values)
        return ox.reshape(self._walker.value(terminator_of(test).values[0]), [])

    def results(self) -> list[Any]:
        walker, body, values = self._walker, self._node.blocks[1], [*self._initial]
        builder = LoopBuilder(self._count, self._test(values))
        for index in self._carried:
            stated = shape_of(self._written(index) if index in self._single else data_arguments(body)[index])
            parts = _parts(values[index])
            types = (
                part.type if part.type.is_sequence else part.type._replace(shape=stated) for part in parts
            )
            values[index] = _rebuilt(values[index], map(builder.carry, parts, types))
        with building_in(builder.scope):
            for index in sorted(self._analysis.counters.difference(self._carried)):
                values[index] = self._counted(index, builder.iteration)
            special = [*self._stacked, *self._single]
            walker.convert_block(body, values, [self._analysis.writes[index] for index in special])
            following = [
                walker.value(self._written(index) if index in special else value)
                for index, value in enumerate(terminator_of(body).values)
            ]
            goes_on = self._test(following)
            carried = [part for index in self._carried for part in _parts(following[index])]
        rows = [following[index] for index in self._stacked]
        outputs = None
        if self._is_counted and self._count is not None:
            outputs = as_recurrent_op(builder.scope, self._count, builder.initial, carried, rows)
        is_running = builder.is_running if goes_on is None else goes_on
        return self._after(iter(outputs or builder.finish(is_running, carried, rows)))

    def _after(self, outputs: Iterator[Value]) -> list[Any]:
        results = [*self._initial]
        for index in self._carried:
            results[index] = _rebuilt(results[index], outputs)
        for index in self._single:
            results[index] = Rows(ox.unsqueeze(results[index], 0))
        for index in self._stacked:
            results[index] = Rows(self._with_unset_rows(index, next(outputs)))
        for index in sorted(self._analysis.counters.difference(self._carried)):
            assert self._count is not None
            results[index] = self._counted(index, ox.greater_of(self._count, 0))
        return results

    def _with_unset_rows(self, index: int, rows: Value) -> Value:
        """Without any iteration, ONNX Runtime gives 0 for each size of the items that is not known."""
        items, shape = self._lists[index], shape_of(self._written(index)) or ()
        if self._fills(items):
            rows = rows.with_shape([None, *shape])
            declared = self._unset_item(index).sizes
            if all(known is not None or _is(size, 0) for known, size in zip(shape, declared, strict=True)):
                return rows
            return ox.reshape(rows, [*map(ox.greater_of, rows.sizes, [0, *declared])])
        wanted = [items.length, *self._unset_item(index).sizes]
        margins = [(0, ox.greater_of(size - rows.size(axis), 0)) for axis, size in enumerate(wanted)]
        return ox.pad(rows, margins).with_shape([None, *shape])


def _is(size: Size | None, other: Size) -> bool:
    return size is other or (isinstance(size, int) and size == other)
