"""Remembers what the shape rules said, so that an analysis after an edit asks them only about what has changed."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import NamedTuple
from weakref import WeakKeyDictionary

from xdsl.ir import Attribute

from tfg_dialect.ir.node import NodeOp
from tfg_dialect.semantics.analysis.manager import Analyses
from tfg_dialect.semantics.ops.core.inference import infer
from tfg_dialect.semantics.ops.shape_support.tensor_info import TensorInfo

__all__ = ["ShapeMemory", "shape_memory_of"]


class _Answer(NamedTuple):
    attributes: Mapping[str, Attribute]
    inputs: Sequence[TensorInfo]
    outputs: Sequence[TensorInfo]


class ShapeMemory:
    """An answer is given again with its symbols, so the nodes after it get the inputs that they had, too."""

    def __init__(self) -> None:
        self._answers: dict[NodeOp, _Answer] = {}

    def infer(self, node: NodeOp, inputs: Sequence[TensorInfo]) -> list[TensorInfo]:
        known = self._answers.get(node)
        if known is None or known.attributes != node.attributes or not _are_same(known.inputs, inputs):
            outputs = infer(node.op_type, inputs, node.attrs, node.signature)
            known = self._answers[node] = _Answer({**node.attributes}, inputs, outputs)
        return [*known.outputs]


def _are_same(old: Sequence[TensorInfo], new: Sequence[TensorInfo]) -> bool:
    """Equality alone would ignore the constants."""
    return old == new and all(a.constant is b.constant for a, b in zip(old, new, strict=True))


_MEMORIES: WeakKeyDictionary[Analyses, ShapeMemory] = WeakKeyDictionary()


def shape_memory_of(analyses: Analyses) -> ShapeMemory:
    """It lasts as long as the manager, which is while passes run."""
    return _MEMORIES.setdefault(analyses, ShapeMemory())
