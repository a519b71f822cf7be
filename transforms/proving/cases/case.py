"""One small graph that matches a pattern, with values on which it runs."""

from __future__ import annotations

from collections.abc import Hashable, Mapping
from enum import Enum
from typing import Any, NamedTuple

import numpy as np

from tfg_dialect.dtypes import DType
from tfg_dialect.ir.edges import TensorId
from tfg_dialect.ir.tensor import Array
from tfg_dialect.ir.types import Shape
from tfg_dialect.transforms.proving.cases.choices import Decision, Key
from tfg_dialect.transforms.rules.patterns import Pattern

__all__ = ["ROOT", "Case", "CaseStep", "Leaf", "LeafKind"]

ROOT = "root"
"""The name of the node at which the rule is applied."""
_SMALL_RANK, _SMALL_CONSTANT = 4, 64


class LeafKind(Enum):
    DATA = "data"
    INDEX = "index"
    """An axis, a shape or the like, which cannot take just any value."""
    LITERAL = "literal"
    """A number that the pattern spells out in the place of data."""


class Leaf(NamedTuple):
    """A Const, or a Placeholder that states `stated_shape`."""

    name: str
    value: Array
    kind: LeafKind
    is_constant: bool
    stated_shape: Shape = None

    @property
    def dtype(self) -> DType:
        return DType.from_numpy(self.value.dtype)

    def with_value(self, value: Array) -> Leaf:
        """For a value of the same rank. The sizes that were stated are stated again."""
        pairs = zip(self.stated_shape or (), value.shape, strict=False)
        stated = self.stated_shape and tuple(None if old is None else new for old, new in pairs)
        return self._replace(value=value, stated_shape=stated)


class CaseStep(NamedTuple):
    name: str
    op_type: str
    inputs: tuple[tuple[TensorId, ...], ...]
    """A group for each input of the signature."""
    attrs: Mapping[str, Any]
    outputs: tuple[Any, ...]
    has_drawn_values: bool
    """Whether a float or a tensor among its attributes was drawn from all that there are."""


class Case(NamedTuple):
    pattern: Pattern
    leaves: tuple[Leaf, ...]
    steps: tuple[CaseStep, ...]
    """Each comes after those that it uses."""
    outputs: tuple[TensorId, ...]
    decisions: Mapping[Key, Decision]

    @property
    def kept(self) -> dict[Key, Any]:
        return {key: decision.value for key, decision in self.decisions.items()}

    def value(self, tensor: TensorId) -> Any:
        step = next((step for step in self.steps if step.name == tensor.node), None)
        return (
            step.outputs[tensor.port] if step else next(x.value for x in self.leaves if x.name == tensor.node)
        )

    @property
    def op_types(self) -> tuple[str, ...]:
        return tuple(step.op_type for step in self.steps)

    @property
    def dtypes(self) -> tuple[DType, ...]:
        """Those of its data, then those of its steps' results, each once."""
        data = [leaf.value for leaf in self.leaves if leaf.kind is not LeafKind.INDEX]
        values = [*data, *(output for step in self.steps for output in step.outputs[:1])]
        return tuple(dict.fromkeys(DType.from_numpy(v.dtype) for v in values if isinstance(v, np.ndarray)))

    @property
    def data_types(self) -> tuple[DType, ...]:
        """Those of its data, or if it has none, of its results."""
        return (
            tuple(dict.fromkeys(x.dtype for x in self.leaves if x.kind is not LeafKind.INDEX)) or self.dtypes
        )

    @property
    def is_empty(self) -> bool:
        return not all(getattr(self.value(tensor), "size", 1) for tensor in self.outputs)

    @property
    def is_small(self) -> bool:
        """Whether it suits z3. A larger case is only tested, unless the rule fires on no other."""
        constants = (leaf.value for leaf in self.leaves if leaf.is_constant)
        return self.rank <= _SMALL_RANK and all(value.size <= _SMALL_CONSTANT for value in constants)

    @property
    def is_telling(self) -> bool:
        """Whether it has an input of several elements, on which most mistakes can show."""
        inputs = [leaf for leaf in self.leaves if not leaf.is_constant] or self.leaves
        return not self.is_empty and (not inputs or any(leaf.value.size > 1 for leaf in inputs))

    @property
    def richness(self) -> int:
        """How much can go wrong in it: its nodes change shapes and have attributes, and its axes are not 1 long."""
        if self.is_empty or self.rank > _SMALL_RANK:
            return 0
        data = [leaf for leaf in self.leaves if leaf.kind is LeafKind.DATA]
        shapes = {getattr(value, "shape", None) for step in self.steps for value in step.outputs}
        long_axes = [
            size
            for shape in {*shapes, *(leaf.value.shape for leaf in data)}
            for size in shape or ()
            if size > 1
        ]
        settings = [v for step in self.steps for v in step.attrs.values() if not isinstance(v, DType)]
        return (
            sum(not leaf.is_constant for leaf in data) * 4
            + len(long_axes)
            + len({*long_axes})
            + len(settings)
        )

    @property
    def longest_list(self) -> int:
        return max(len(self.outputs), *(len(group) for step in self.steps for group in step.inputs), 1)

    @property
    def rank(self) -> int:
        return max((leaf.value.ndim for leaf in self.leaves if leaf.kind is not LeafKind.INDEX), default=0)

    def identity(self) -> Hashable:
        """Equal for cases that make the same graph and run it on inputs of the same shapes."""
        leaves = [
            (leaf.dtype, leaf.value.shape, leaf.is_constant, leaf.stated_shape)
            + ((repr(leaf.value.tolist()),) if leaf.is_constant or leaf.kind is LeafKind.INDEX else ())
            for leaf in self.leaves
        ]
        return (*leaves, *((step.op_type, step.inputs, repr(step.attrs)) for step in self.steps))
