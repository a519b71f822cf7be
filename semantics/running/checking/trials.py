"""One set of inputs, and the results that a graph computed from it."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from tfg_dialect.errors import TfgError, some_of
from tfg_dialect.ir.node import NodeOp
from tfg_dialect.ir.traits import Check
from tfg_dialect.semantics.errors import LimitExceeded, Unsupported
from tfg_dialect.semantics.ops.kernel_support.values import Ref
from tfg_dialect.semantics.running.checking.input_kinds import ORDINARY, InputKind
from tfg_dialect.semantics.running.checking.stand_ins import StandIns
from tfg_dialect.semantics.running.comparison import is_telling, tensors_in
from tfg_dialect.semantics.running.executor import failed_node
from tfg_dialect.semantics.running.interpreter import MAX_STEPS

__all__ = ["Result", "Trial", "is_failed_check"]


_MAX_KEPT_BYTES = 2**24
_BYTES_PER_STEP = 10_000
"""Writing so many bytes takes about as long as running a small node."""


@dataclass(eq=False)
class Trial:
    entry: int
    """The position of its entry point."""
    feeds: Mapping[str, ArrayLike]
    label: str
    """What a message calls its inputs."""
    seed: int = 0
    kind: InputKind = ORDINARY
    """That of the stand-ins for ops without a kernel."""
    shares_draws: bool = False
    """Whether random nodes that are alike draw alike. Their draws then do not depend on their names."""
    is_tame: bool = False
    """Whether its values are the user's own, or of the size that models are made for."""
    max_steps: int = MAX_STEPS
    max_bytes: float = float("inf")
    is_one_run: bool = False
    """Whether its targets and fetches run together, as they do in an exported function."""

    def describe(self) -> str:
        shapes = [f"{name} of shape {list(np.shape(array))}" for name, array in self.feeds.items()]
        return f"{self.label} ({some_of(shapes, 3)})" if shapes else self.label


@dataclass(eq=False)
class Result:
    """Fetches are spelled `node:0`, and targets `^node`. What a run writes is among its `values` too."""

    stand_ins: StandIns
    values: dict[str, Any] = field(default_factory=dict)
    failures: dict[str, TfgError] = field(default_factory=dict)
    telling: set[str] = field(default_factory=set)
    """The values on which to agree says something."""
    is_empty: bool = False
    """Whether it has tensors, and none of them has an element."""
    is_released: bool = False
    """Whether only the names of the values are left, so that the trial must run again to be compared."""
    steps: int = 0
    bytes: int = 0
    progress: int = 0
    """How many different nodes ran to their end."""
    stuck: dict[NodeOp, Sequence[Any]] = field(default_factory=dict)
    """The inputs of the nodes that failed, and of the calls around them."""
    comparisons: dict[NodeOp, tuple[float, bool]] = field(default_factory=dict)
    """For steering: by how much the first operand of a comparison exceeded the second, and what it gave."""
    branchings: set[NodeOp] = field(default_factory=set)
    """The nodes that chose a branch."""
    wrong_shapes: dict[str, str] = field(default_factory=dict)
    """Where a shape that the module states is not the real one."""

    @property
    def cost(self) -> int:
        """About as many small nodes would take as long."""
        return self.steps + self.bytes // _BYTES_PER_STEP

    def set_values(self, values: dict[str, Any]) -> None:
        sizes = [x.size for x in values.values() if isinstance(x, np.ndarray)]
        self.values, self.is_empty = values, bool(sizes) and not any(sizes)
        self.telling = {name for name, value in values.items() if is_telling(value)}

    def release_large_values(self) -> None:
        """A step of training writes all weights, which would be too much to keep for each trial."""
        held = [*self.values.values(), *self.stand_ins.operands.values()]
        if sum(getattr(x, "nbytes", 0) for value in held for x in tensors_in(value)) > _MAX_KEPT_BYTES:
            self.values, self.is_released = dict.fromkeys(self.values), True
            self.stand_ins.release_inputs()
        self.stuck = {node: [*map(_outline, inputs)] for node, inputs in self.stuck.items()}

    @property
    def was_stopped(self) -> bool:
        """Whether the run reached a limit on its steps or its size."""
        return any(isinstance(error, LimitExceeded) for error in self.failures.values())

    @property
    def can_tell(self) -> bool:
        return bool(self.values) or any(map(is_failed_check, self.failures.values()))


def _outline(value: Any) -> Any:
    """Of a large tensor, only its shape is of use in finding better inputs."""
    value = value.variable.value if isinstance(value, Ref) else value
    if not isinstance(value, np.ndarray):
        return None
    return value if value.size <= 2**12 else np.broadcast_to(value.flat[:1], value.shape)


def is_failed_check(error: TfgError) -> bool:
    node = failed_node(error)
    return node is not None and node.has_trait(Check) and not isinstance(error, Unsupported)
