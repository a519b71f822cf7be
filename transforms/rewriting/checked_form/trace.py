"""What the tracer writes down. A loop is traced several times, so this is cheaper to discard than the IR."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field

from xdsl.ir import Attribute, Operation

from tfg_dialect.dtypes import DType
from tfg_dialect.ir.regions import REGION_CLASSES, LoopRegionOp
from tfg_dialect.ir.tensor import TensorAttr
from tfg_dialect.ir.types import Shape
from tfg_dialect.semantics.ops.shape_support.tensor_info import UNKNOWN, TensorInfo

__all__ = ["Step", "Tensor", "Trace", "are_same", "constant_tensor"]

_MAX_COMPARED = 2**12
"""Larger constants are neither compared nor shown to shape rules."""


@dataclass(eq=False)
class Tensor:
    """An argument, a constant, or an output of a step."""

    dtype: DType | None
    info: TensorInfo = UNKNOWN
    needs: list[Tensor | Step] = field(default_factory=list)
    """What must be computed if this is."""
    constant: TensorAttr | None = None
    name: str = ""
    stated_type: Attribute | None = None
    """The type that an op of another dialect gives it."""

    @property
    def shape(self) -> Shape:
        return self.info.static_shape

    @property
    def sizes(self) -> tuple[int, ...] | None:
        """The shape, if all of it is known."""
        return None if self.info.size is None else self.shape  # pyright: ignore[reportReturnType]


@dataclass(eq=False)
class Trace:
    """The steps of the function, of a branch, or of a loop's condition or body."""

    arguments: Sequence[Tensor] = ()
    steps: list[Step] = field(default_factory=list)
    results: list[Tensor] = field(default_factory=list)

    @property
    def effects(self) -> list[Step]:
        return [step for step in self.steps if step.has_effects]


@dataclass(eq=False)
class Step:
    """A copy of the op `model` on other operands. For control flow, `model` only tells where it came from."""

    model: Operation
    name: str
    inputs: Sequence[Tensor]
    outputs: Sequence[Tensor] = ()
    has_effects: bool = False
    obstacle: str = ""
    """Why the checked form cannot hold it."""
    kind: str = ""
    """For control flow: the name of the functional op, and its `regions`."""
    regions: Sequence[Trace] = ()
    needs: list[Tensor | Step] = field(default_factory=list)
    lacks_size: bool = False
    """Whether the obstacle may go once the sizes of the inputs are stated."""

    @property
    def is_loop(self) -> bool:
        return bool(self.kind) and issubclass(REGION_CLASSES[self.kind], LoopRegionOp)


def constant_tensor(value: TensorAttr, name: str = "") -> Tensor:
    is_small = value.size <= _MAX_COMPARED and value.is_readable
    info = TensorInfo.of_constant(value.numpy()) if is_small else TensorInfo(value.shape)
    return Tensor(value.dtype, info, constant=value, name=name)


def are_same(a: Tensor, b: Tensor) -> bool:
    if a is b or a.constant is None or b.constant is None:
        return a is b
    stored = a.constant.data.leading
    return a.constant is b.constant or (
        stored is not None and len(stored) <= _MAX_COMPARED and a.constant == b.constant
    )
