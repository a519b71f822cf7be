"""Decides whether a fused node may stand for the nodes that were matched."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from xdsl.ir import SSAValue

from tfg_dialect.dtypes import DType
from tfg_dialect.errors import TfgError
from tfg_dialect.ir.node import NodeOp
from tfg_dialect.ir.types import dtype_of
from tfg_dialect.semantics.analysis.algebra import is_commutative
from tfg_dialect.semantics.analysis.shapes import ShapeAnalysis
from tfg_dialect.semantics.ops.core.computing import evaluate
from tfg_dialect.semantics.ops.core.expansion import ExpansionStep
from tfg_dialect.semantics.ops.core.inference import infer
from tfg_dialect.semantics.ops.core.records import OpRecord
from tfg_dialect.transforms.rules.fusing.templates import Template, key_of
from tfg_dialect.transforms.rules.fusing.traces import Trace
from tfg_dialect.transforms.rules.match import Match

__all__ = ["accepts", "leaves_nothing_behind", "reproduces"]

_MAX_TRIAL_ELEMENTS = 2**24


def reproduces(trace: Trace, template: Template, match: Match) -> bool:
    """Whether the trace's steps are the matched nodes, to the last bit of each attribute and constant."""
    if trace.wiring != template.traces[0].wiring:
        return False
    nodes, verdicts = iter(template.nodes_in(match)), list[bool]()

    def is_same(expected: SSAValue | np.ndarray, actual: SSAValue) -> bool:
        if isinstance(expected, SSAValue):
            return expected is actual
        return key_of(match.constant(actual)) == key_of(expected)

    def compare(step: ExpansionStep, inputs: list[Any]) -> Sequence[Any]:
        if (node := next(nodes)) is None:
            return [step.attrs["value"]]
        orders = [inputs, inputs[::-1]] if is_commutative(node) else [inputs]
        verdicts.append(any(all(map(is_same, order, node.inputs)) for order in orders))
        verdicts.extend(key_of(node.attr(name)) == key_of(step.attrs[name]) for name in step.signature.attrs)
        verdicts.append("_kernel" not in node.attributes)
        return node.outputs

    trace.expansion.run(template.inputs_in(match), compare)
    return all(verdicts)


def leaves_nothing_behind(match: Match) -> bool:
    """Whether the roots go too. One whose other outputs are in use would stay, with all that it needs."""
    matched = set(match.nodes)
    roots = [value.owner for value in match.outputs if isinstance(value.owner, NodeOp)]
    return not any(
        match.body.is_fetched(value) or any(use.operation not in matched for use in value.uses)
        for root in roots
        for value in root.outputs
        if value not in match.outputs
    )


def accepts(
    record: OpRecord, attrs: Mapping[str, Any], inputs: Sequence[SSAValue], match: Match, any_shape: bool
) -> bool:
    """Whether the op's own kernel and shape rule, which may be stricter than its steps, take these inputs."""
    if record.kernel is None and record.shape is None:
        return True
    infos = [*map(match.analyses.get(ShapeAnalysis).info, inputs)]
    shapes: list[Any] = [info.static_shape for info in infos]
    is_static = all(shape is not None and None not in shape for shape in shapes)
    try:
        if record.shape is not None:
            infer(record.name, infos, attrs)
        if record.kernel is not None and is_static and not any_shape:
            if sum(map(math.prod, shapes)) > _MAX_TRIAL_ELEMENTS:
                return False
            samples = [_sample(value, shape, match) for value, shape in zip(inputs, shapes, strict=True)]
            evaluate(record.name, samples, attrs)
    except TfgError:
        return False
    return is_static or any_shape


def _sample(value: SSAValue, shape: tuple[int, ...], match: Match) -> np.ndarray:
    if (constant := match.constant(value)) is not None:
        return constant
    dtype = dtype_of(value)
    assert dtype is not None
    return np.full(shape, b"" if dtype is DType.STRING else 1, dtype.numpy)
