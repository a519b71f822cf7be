"""Turns a decomposition into a list of steps, for one choice of types and attributes."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache
from typing import Any, NamedTuple, TypeVar

from xdsl.ir import Attribute, SSAValue

from tfg_dialect.dtypes import DType
from tfg_dialect.editing.body import Body
from tfg_dialect.errors import OpBug, did_you_mean, within
from tfg_dialect.ir.node import NodeOp
from tfg_dialect.ir.ops import FuncOp, Parameter
from tfg_dialect.ir.order import reachable
from tfg_dialect.ir.signatures import Signature
from tfg_dialect.ir.types import dtype_of, tensor_type
from tfg_dialect.ir.uses import predecessors, producer
from tfg_dialect.semantics.errors import InvalidNode, KernelError, Unsupported
from tfg_dialect.semantics.ops.core.builders import Builder
from tfg_dialect.semantics.ops.core.faults import (
    blame,
    declared_dtypes,
    form_problems,
    known_signature,
    node_problems,
)
from tfg_dialect.semantics.ops.core.op_parts import Part
from tfg_dialect.semantics.ops.core.record_table import record_of
from tfg_dialect.semantics.ops.core.records import OpRecord

__all__ = ["Expansion", "ExpansionStep", "expansion_of"]

_T = TypeVar("_T")
_MAX_DEPTH = 100
"""A decomposition may use its own op with other attributes, so not every cycle repeats a node."""


class ExpansionStep(NamedTuple):
    op_type: str
    signature: Signature
    inputs: tuple[int, ...]
    """Values are numbered: first the inputs of the expansion, then the outputs of each step."""
    input_dtypes: tuple[DType | None, ...]
    output_count: int
    attributes: Mapping[str, Attribute]
    attrs: Mapping[str, Any]
    """The attributes as Python values, with the defaults."""


class Expansion(NamedTuple):
    """What one node is made of. Each step is a valid node, and comes after those that it uses."""

    steps: tuple[ExpansionStep, ...]
    results: tuple[int, ...]
    rounds_like_its_steps: bool = True

    def run(self, inputs: Sequence[_T], apply: Callable[[ExpansionStep, list[_T]], Sequence[_T]]) -> list[_T]:
        """Takes the steps on values of any kind: arrays, shapes or the values of a graph."""
        values = list(inputs)
        for step in self.steps:
            outputs = apply(step, [values[number] for number in step.inputs])
            if len(outputs) != step.output_count:
                raise OpBug(
                    f"{step.op_type}: a bug: it returned {len(outputs)} outputs, not {step.output_count}"
                )
            values += outputs
        return [values[number] for number in self.results]


def expansion_of(
    record: OpRecord,
    signature: Signature | None,
    dtypes: Sequence[DType | None],
    attrs: Mapping[str, Any],
    expands: Callable[[OpRecord], bool],
    path: tuple[tuple[str, Expansion], ...] = (),
) -> Expansion:
    """The steps of a node whose inputs have these types. Those that `expands` accepts are expanded in turn.

    Raises:
        Unsupported: The decomposition does not cover this node.
        KernelError: The node is not valid.
        OpBug: The decomposition is faulty, or leads back to its own op.
    """
    assert record.decomposition is not None
    expansion = _trace(record.decomposition, signature or known_signature(record.name), tuple(dtypes), attrs)
    if len(path) == _MAX_DEPTH or any(name == record.name and earlier is expansion for name, earlier in path):
        names = [name for name, _ in path]
        cycle = [*dict.fromkeys(names[names.index(record.name) :] if record.name in names else names)]
        raise OpBug(f"the decompositions of these ops form a cycle: {' -> '.join([*cycle, cycle[0]])}")
    nested: dict[int, Expansion] = {}
    for step in expansion.steps:
        inner = record_of(step.op_type)
        if inner is not None and inner.decomposition is not None and expands(inner):
            try:
                below = *path, (record.name, expansion)
                nested[id(step)] = _inner_expansion(inner, step, expands, below)
            except (Unsupported, KernelError):
                continue  # The step stays whole.
    if nested:
        expansion = _flattened(expansion, nested, len(dtypes))
    return expansion._replace(rounds_like_its_steps=False) if record.exact is False else expansion


def _inner_expansion(
    record: OpRecord, step: ExpansionStep, expands: Callable[[OpRecord], bool], path: Any
) -> Expansion:
    try:
        return expansion_of(record, step.signature, step.input_dtypes, step.attrs, expands, path)
    except OpBug as bug:
        # A bug in the code of a step has a cause. A cycle has none, and names its ops itself.
        if bug.__cause__ is not None:
            bug.args = (f"{step.op_type}: {bug}",)
        raise


def _flattened(outer: Expansion, nested: Mapping[int, Expansion], input_count: int) -> Expansion:
    steps: list[ExpansionStep] = []
    count = input_count

    def append(step: ExpansionStep, inputs: list[int]) -> Sequence[int]:
        nonlocal count
        steps.append(step._replace(inputs=tuple(inputs)))
        count += step.output_count
        return range(count - step.output_count, count)

    def inline(step: ExpansionStep, inputs: list[int]) -> Sequence[int]:
        return nested[id(step)].run(inputs, append) if id(step) in nested else append(step, inputs)

    results = outer.run(range(input_count), inline)
    return Expansion(
        tuple(steps), tuple(results), all(inner.rounds_like_its_steps for inner in nested.values())
    )


@lru_cache(maxsize=4096)
def _cache_entry(*key: Any) -> list[Expansion]:
    return []


def _trace(
    part: Part, signature: Signature | None, dtypes: tuple[DType | None, ...], attrs: Mapping[str, Any]
) -> Expansion:
    keywords = part.pick(attrs)
    outputs = declared_dtypes(signature.outputs, attrs) if signature else None
    # By `repr`, since 0.0 equals -0.0. That of a large array leaves elements out.
    values = [
        (value.dtype, value.shape, value.tobytes()) if hasattr(value, "tobytes") else repr(value)
        for value in keywords.values()
    ]
    entry = _cache_entry(part, signature, dtypes, repr(outputs), *keywords, *values)
    if not entry:
        if None in dtypes:
            raise Unsupported("the types of its inputs are not known")
        for problem in node_problems(signature, dtypes, attrs) if signature else ():
            raise InvalidNode(problem)
        try:
            entry.append(_build(part, dtypes, keywords, outputs))
        except (Unsupported, KernelError):
            raise
        except ValueError as error:
            raise KernelError(str(error)) from error
        except Exception as error:
            raise blame(error, part, signature, dtypes, attrs) from error
    return entry[0]


def _build(
    part: Part,
    dtypes: Sequence[DType | None],
    keywords: Mapping[str, Any],
    outputs: Sequence[DType | None] | None,
) -> Expansion:
    """Runs the decomposition in a function of its own, so that one that declines leaves nothing behind."""
    arguments = [Parameter.of(f"input_{index}", tensor_type(dtype)) for index, dtype in enumerate(dtypes)]
    function = FuncOp("decomposition", arguments, [])
    body = Body(function)
    returned = part.function(Builder(body, "step"), *function.argument_values, **keywords)
    results = list(returned) if isinstance(returned, Sequence) else [returned]
    if not all(isinstance(result, SSAValue) for result in results):
        raise TypeError("it must return values that it was given or has built")

    # Checks and other effects count even though no result uses them.
    roots = [
        node for node in body.nodes if not node.outputs or (node.signature and node.signature.is_stateful)
    ]
    needed = reachable([*roots, *filter(None, map(producer, results))], predecessors)
    numbers: dict[SSAValue, int] = {value: number for number, value in enumerate(function.argument_values)}
    steps: list[ExpansionStep] = []
    for node in body.nodes:
        if node in needed:
            steps.append(_step(node, numbers, dtypes))
            numbers.update(
                zip(node.outputs, range(len(numbers), len(numbers) + len(node.outputs)), strict=True)
            )
    found = [dtype_of(result) for result in results]
    if outputs is not None and None not in outputs and found != outputs:
        raise TypeError(f"it returns ({', '.join(map(str, found))}), not ({', '.join(map(str, outputs))})")
    return Expansion(tuple(steps), tuple(numbers[result] for result in results))


def _step(node: NodeOp, numbers: Mapping[SSAValue, int], given: Sequence[DType | None]) -> ExpansionStep:
    signature, attrs = node.signature, dict(node.attrs)
    assert signature is not None
    dtypes = tuple(map(dtype_of, node.inputs))
    for name in attrs:
        if name not in signature.attrs and not name.startswith("_"):
            raise TypeError(f"{node.op_type} has no attribute {name!r}{did_you_mean(name, signature.attrs)}")
    for problem in form_problems(signature, len(dtypes), attrs):
        raise TypeError(f"it builds an invalid {node.op_type}: {problem}")
    shared_types = {arg.name for arg in signature.inputs if arg.type_attr}
    for slot, dtype in zip(node.layout.inputs or (), dtypes, strict=False):
        is_mixed = slot.name in shared_types and slot.dtype and dtype and dtype.base != slot.dtype
        # A mix that the op itself was given is one that it does not support, and no bug.
        if is_mixed and not (slot.dtype in given and dtype in given):
            raise TypeError(f"it builds a {node.op_type} of {slot.dtype} and {dtype}; is a Cast missing?")
    # Such as a Log for an op that also takes integers.
    with within(f"its decomposition needs an invalid {node.op_type}"):
        for problem in node_problems(signature, dtypes, attrs):
            raise Unsupported(problem)
    inputs = tuple(numbers[value] for value in node.inputs)
    return ExpansionStep(
        node.op_type, signature, inputs, dtypes, len(node.outputs), node.explicit_attributes, attrs
    )
