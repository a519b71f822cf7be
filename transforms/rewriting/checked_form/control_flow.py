"""Branches and loops. Besides their own values they carry the variables that they write."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial, reduce
from typing import Any

import numpy as np

from tfg_dialect.dtypes import DType
from tfg_dialect.ir.node import NodeOp
from tfg_dialect.ir.regions import RegionOp, data_arguments
from tfg_dialect.semantics.analysis.branches import branches_of
from tfg_dialect.semantics.analysis.calls import resolve_reference
from tfg_dialect.semantics.errors import Unsupported, require
from tfg_dialect.semantics.ops.shape_support.dims import Symbol
from tfg_dialect.semantics.ops.shape_support.lattice import join
from tfg_dialect.semantics.ops.shape_support.tensor_info import TensorInfo
from tfg_dialect.trampoline import Task
from tfg_dialect.transforms.rewriting.checked_form.merging import made_alike
from tfg_dialect.transforms.rewriting.checked_form.rules import traces
from tfg_dialect.transforms.rewriting.checked_form.trace import Step, Tensor, Trace, are_same
from tfg_dialect.transforms.rewriting.checked_form.tracer import Callee, Tracer
from tfg_dialect.transforms.rewriting.checked_form.values import (
    Resource,
    Traced,
    parts_of,
    with_parts,
)

__all__ = ["branch"]

_Key = int | Resource
"""The position of a result, or a resource for what it holds."""


def _callees(t: Tracer, node: NodeOp, *keys: str) -> list[Callee]:
    if isinstance(node, RegionOp):
        return [Callee(block, data_arguments(block), t.frame) for block in node.blocks]
    references = [node.attributes.get(key) for key in keys] or branches_of(node)
    return [t.callee(resolve_reference(t.module, reference)) for reference in references]


def _calls(t: Tracer, callees: Sequence[Callee], inputs: Sequence[Traced]) -> list[Callable[[], Task[Any]]]:
    return [partial(t.call, callee, inputs, t.g.scope) for callee in callees]


@traces("ToBool")
def _predicate(t: Tracer, _: NodeOp, value: Tensor) -> Tensor:
    """A scalar is true unless it is zero, and any other tensor unless it is empty."""
    if value.shape is None or value.dtype is None:
        return t.g.ToBool(value)
    if value.shape:
        return t.g.NotEqual(t.g.Size(value), 0)
    zero = t.g.constant(b"" if value.dtype == DType.STRING else 0, value.dtype)
    return value if value.dtype == DType.BOOL else t.g.NotEqual(value, zero)


def _to_predicate(t: Tracer, node: NodeOp, value: Traced) -> Tensor:
    if not isinstance(value, Tensor):
        raise Unsupported("its predicate is not a tensor")
    return _predicate(t, node, value)


def _outer_writes(t: Tracer, written: dict[Resource, Traced]) -> dict[_Key, Traced]:
    """A tensor array that a region makes ends with the region."""
    return {key: value for key, value in written.items() if key.is_variable or key in t.state}


def _add_step(
    t: Tracer, node: NodeOp, kind: str, name: str, inputs: list[Tensor], regions: list[Trace]
) -> Step:
    effects = [step for region in regions for step in region.effects]
    step = Step(node, name, inputs, [], bool(effects), kind=kind, regions=regions, needs=[*effects])
    t.g.trace.steps.append(step)
    return step


def _finish(t: Tracer, values: dict[_Key, Traced]) -> list[Traced]:
    for key, value in values.items():
        if isinstance(key, Resource):
            t.write(key, value)
    return [value for key, value in values.items() if isinstance(key, int)]


@traces("If", "StatelessIf", "XlaIf", "IfRegion", "StatelessIfRegion", "StatefulIfRegion")
def _if(t: Tracer, node: NodeOp, condition: Traced, *inputs: Traced) -> Task[list[Traced]]:
    callees, predicate = _callees(t, node, "then_branch", "else_branch"), _to_predicate(t, node, condition)
    if predicate.constant is not None:
        return t.call(callees[0 if predicate.constant.numpy() else 1], inputs, t.g.scope)
    return branch(t, node, "If", predicate, _calls(t, callees, inputs))


@traces("Case", "StatelessCase", "CaseRegion", "StatelessCaseRegion", "StatefulCaseRegion", on=Tensor)
def _case(t: Tracer, node: NodeOp, index: Tensor, *inputs: Traced) -> Task[list[Traced]]:
    callees = _callees(t, node)
    require(not index.shape, "the branch index must be a scalar")
    if index.constant is not None:
        number = int(index.constant.numpy())
        return t.call(callees[number if 0 <= number < len(callees) else -1], inputs, t.g.scope)
    return branch(t, node, "Case", index, _calls(t, callees, inputs))


def branch(
    t: Tracer, node: NodeOp, kind: str, selector: Tensor, alternatives: Sequence[Callable[[], Task[Any]]]
) -> Task[list[Traced]]:
    """Writes down an If or a Case for `node`. Each of the `alternatives` traces one branch."""
    name, regions, outcomes = t.g.scope, list[Trace](), list[dict[_Key, Traced]]()
    for number, alternative in enumerate(alternatives):
        with t.nested() as (region, written):
            t.branches |= {(selector, number)}
            results = yield from alternative()
        require(
            len(results) == len(node.outputs),
            f"a branch returns {len(results)} results, not {len(node.outputs)}",
        )
        regions.append(region)
        outcomes.append({**dict(enumerate(results)), **_outer_writes(t, written)})
    keys = dict.fromkeys(key for outcome in outcomes for key in outcome)
    alike = {key: made_alike([o[key] if key in o else t.read(key) for o in outcomes]) for key in keys}  # pyright: ignore
    step = _add_step(t, node, kind, name, [selector], regions)
    step.needs.append(selector)
    outputs: list[Tensor] = []

    def merged(*parts: Tensor) -> Tensor:
        if all(are_same(part, parts[0]) for part in parts):
            return parts[0]
        for region, part in zip(regions, parts, strict=True):
            region.results.append(part)
        outputs.append(Tensor(parts[0].dtype, reduce(join, [part.info for part in parts]), [step, *parts]))
        return outputs[-1]

    values = {
        key: with_parts(found[0], [*map(merged, *map(parts_of, found))]) for key, found in alike.items()
    }
    step.outputs = outputs
    return _finish(t, values)


class _Carried:
    """What a loop hands from one iteration to the next.

    At first every value is taken to stay as it is, so that constants and shapes reach the body. Each trace of the
    body may show some part to vary, until one shows nothing new.
    """

    def __init__(self, initial: Sequence[Traced], known_to_vary: set[Any]) -> None:
        self.initial: dict[_Key, Traced] = dict(enumerate(initial))
        self._known_to_vary, self._widened = known_to_vary, dict[Any, set[Symbol]]()
        self._infos: dict[tuple[_Key, int], TensorInfo] = {
            (key, index): replace(part.info, elements=None, constant=None)
            for key, value in self.initial.items()
            for index, part in enumerate(parts_of(value))
            if (key, index) in known_to_vary
        }
        self.arguments: dict[tuple[_Key, int], Tensor] = {}

    def with_varying(self, parts: dict[tuple[_Key, int], Tensor]) -> dict[_Key, Traced]:
        return {
            key: with_parts(
                value, [parts.get((key, index), part) for index, part in enumerate(parts_of(value))]
            )
            for key, value in self.initial.items()
        }

    def start_iteration(self) -> dict[_Key, Traced]:
        self.arguments = {
            place: Tensor(self.start_of(place).dtype, info) for place, info in self._infos.items()
        }
        return self.with_varying(self.arguments)

    def start_of(self, place: tuple[_Key, int]) -> Tensor:
        return parts_of(self.initial[place[0]])[place[1]]

    def learn(self, following: dict[_Key, Traced]) -> bool:
        """Returns whether the body must be traced again. `following` is made like the initial values."""
        is_news = False
        for key, value in following.items():
            start, following[key] = made_alike([self.initial[key], value])
            if start is not self.initial[key]:
                is_news = True
                for index in range(len(parts_of(start))):  # Its parts may have moved.
                    self._infos.pop((key, index), None)
            self.initial[key] = start
            for index, (first, later) in enumerate(
                zip(parts_of(start), parts_of(following[key]), strict=True)
            ):
                if (place := (key, index)) in self._infos or not are_same(first, later):
                    known = self._infos.get(place)
                    joined = join(known or first.info, later.info, self._widened.setdefault(place, set()))
                    self._infos[place] = replace(joined, constant=None)
                    self._known_to_vary.add(place)
                    is_news |= joined != known
        return is_news


@traces("While", "StatelessWhile", "XlaWhile", "WhileRegion", "StatelessWhileRegion", "StatefulWhileRegion")
def _while(t: Tracer, node: NodeOp, *inputs: Traced) -> Task[list[Traced]]:
    name, (condition, body) = t.g.scope, _callees(t, node, "cond", "body")
    carried = _Carried(inputs, t.varying.setdefault(node, set()))

    def visit(callee: Callee, values: dict[_Key, Traced]) -> Task[tuple[Trace, dict[_Key, Traced]]]:
        with t.nested([*carried.arguments.values()]) as (region, written):
            results = yield from t.call(callee, _finish(t, values), name)
            require(
                len(results) == (len(inputs) if callee is body else 1),
                "its condition or its body returns the wrong number of results",
            )
            if callee is condition:
                t.g.scope = name
                region.results.append(_to_predicate(t, node, results.pop()))
        changed = _outer_writes(t, written)
        if callee is condition and any(value is not values.get(key) for key, value in changed.items()):
            raise Unsupported("its condition writes a variable")
        return region, {**dict(enumerate(results)), **changed}

    first_test, _ = yield from visit(condition, carried.initial)
    if (verdict := first_test.results[0].constant) and not first_test.effects and not np.any(verdict.numpy()):
        return [*inputs]
    while True:
        values = carried.start_iteration()
        iteration, following = yield from visit(body, values)
        carried.initial |= {
            key: t.read(key) for key in following if isinstance(key, Resource) and key not in values
        }
        if not carried.learn(following):
            break
    test, _ = yield from visit(condition, values)
    step = _add_step(t, node, "While", name, [*map(carried.start_of, carried.arguments)], [test, iteration])
    step.needs += test.results
    outputs: dict[tuple[_Key, int], Tensor] = {}
    for (key, index), argument in carried.arguments.items():
        iteration.results.append(parts_of(following.get(key, values[key]))[index])
        argument.needs += [step, carried.start_of((key, index)), iteration.results[-1]]
        outputs[key, index] = Tensor(argument.dtype, argument.info, [argument])
    step.outputs = [*outputs.values()]
    return _finish(t, carried.with_varying(outputs))


@traces("BatchFunction")
def _call_alone(t: Tracer, node: NodeOp, *inputs: Traced) -> Task[list[Traced]]:
    return t.call(_callees(t, node, "f")[0], inputs, t.g.scope)
