"""Watches one trial from inside the executor."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from enum import Enum, auto
from typing import Any

import numpy as np

from tfg_dialect.dtypes import DType
from tfg_dialect.forms.stand_ins import STANDS_FOR
from tfg_dialect.ir import traits
from tfg_dialect.ir.node import NodeOp
from tfg_dialect.ir.ops import FuncOp
from tfg_dialect.ir.types import dtype_of
from tfg_dialect.ir.verifier.malformed import is_malformed
from tfg_dialect.semantics.analysis.branches import selector_position
from tfg_dialect.semantics.analysis.calls import resolve_call
from tfg_dialect.semantics.errors import LimitExceeded
from tfg_dialect.semantics.ops.core.computing import has_kernel
from tfg_dialect.semantics.ops.kernel_support.values import Resource, SessionState
from tfg_dialect.semantics.running.checking.coverage import Coverage
from tfg_dialect.semantics.running.checking.stand_ins import Opaque, place_of
from tfg_dialect.semantics.running.checking.trials import Result

__all__ = ["NodeRoles", "OutputHook", "TrialProbe"]

OutputHook = Callable[[NodeOp, Sequence[Any], list[Any]], list[Any]]
"""Gets a node with its inputs and outputs, and gives the outputs to pass on."""

_RUN_WITHOUT_A_KERNEL = (
    traits.V1ControlFlow,
    traits.RunsFunctions,
    traits.For,
    traits.BatchesCalls,
    traits.SymbolicGradient,
    traits.Placeholder,
)


class _Role(Enum):
    COMPUTES = auto()
    COMPARES = auto()
    DRAWS = auto()
    LACKS_KERNEL = auto()
    PASSES_ON = auto()
    BRANCHES = auto()


class NodeRoles(dict[NodeOp, _Role]):
    """What the probe does with each node. The trials of one module share it."""

    @property
    def has_comparisons(self) -> bool:
        return _Role.COMPARES in self.values()

    def __missing__(self, node: NodeOp) -> _Role:
        self[node] = role = _role_of(node)
        return role


def _role_of(node: NodeOp) -> _Role:
    if any(map(node.has_trait, (traits.Switch, traits.Branching, traits.While))):
        return _Role.BRANCHES
    if any(map(node.has_trait, (*_RUN_WITHOUT_A_KERNEL, traits.Forwards))) or is_malformed(node):
        return _Role.PASSES_ON
    if STANDS_FOR in node.attributes:  # Made-up values would hide that a foreign op was not run.
        return _Role.PASSES_ON
    if not has_kernel(node.op_type):
        return _Role.PASSES_ON if resolve_call(node) is not None else _Role.LACKS_KERNEL
    if node.has_trait(traits.Random):
        return _Role.DRAWS
    is_test = node.has_trait(traits.Elementwise) and [*map(dtype_of, node.outputs)] == [DType.BOOL]
    return _Role.COMPARES if is_test and len(node.inputs) == 2 else _Role.COMPUTES


class TrialProbe:
    def __init__(
        self,
        result: Result,
        state: SessionState,
        roles: NodeRoles,
        coverage: Coverage,
        max_bytes: float,
        hook: OutputHook | None = None,
    ) -> None:
        self._result, self._state, self._roles, self._coverage = result, state, roles, coverage
        self._max_bytes, self._hook = max_bytes, hook
        self._has_opaque_values = False
        self.changes_values = hook is not None
        self.measures_comparisons = False
        self.writes_first: bool | None = None
        self.updated: set[Resource] = set()
        """The resources that went to an op without outputs, which exists to change them."""
        self.shapes: dict[tuple[NodeOp, Any], None] = {}

    def before(self, node: NodeOp, inputs: Sequence[Any], scope: int) -> list[Any] | None:
        role, result = self._roles[node], self._result
        result.stuck[node] = inputs
        self._coverage.ran.add(node)
        if result.bytes > self._max_bytes:
            raise LimitExceeded("these inputs make the run too large")
        if role is _Role.BRANCHES:
            result.branchings.add(node)
            if self.measures_comparisons and _is_index(node, inputs):
                selector = inputs[selector_position(node)]
                result.comparisons[node] = float(selector), bool(selector)
        elif role is _Role.LACKS_KERNEL or (
            self._has_opaque_values and role is not _Role.PASSES_ON and Opaque in map(type, inputs)
        ):
            self._has_opaque_values = True
            return result.stand_ins.outputs_of(node, inputs, scope)
        elif role is _Role.DRAWS:
            self._state.generator = result.stand_ins.generator_for(node, scope)
        return None

    def after(self, node: NodeOp, inputs: Sequence[Any] | None, outputs: list[Any] | None) -> Any:
        if outputs is None or inputs is None:
            self._coverage.dead.add(node)
            return outputs
        role, result = self._roles[node], self._result
        result.stuck.pop(node, None)
        self.shapes[node, tuple([getattr(x, "shape", None) for x in outputs])] = None
        if role is _Role.COMPUTES:
            if inputs and outputs and type(first := outputs[0]) is np.ndarray and 0 not in first.strides:
                result.bytes += first.nbytes
            elif inputs and not outputs and isinstance(inputs[0], Resource):
                self.updated.add(inputs[0])
        elif role is _Role.DRAWS:
            self._state.generator = None
        elif role is _Role.COMPARES and self.measures_comparisons and (gap := _gap(inputs)) is not None:
            result.comparisons.setdefault(node, (gap, bool(outputs[0].all())))
        return outputs if self._hook is None else self._hook(node, inputs, outputs)

    def scope_of(self, caller: NodeOp, scope: int) -> int:
        return place_of(caller, scope)

    def enter(self, function: FuncOp) -> None:
        self._coverage.entered.add(function.sym_name)


def _is_index(node: NodeOp, inputs: Sequence[Any]) -> bool:
    if not (node.has_trait(traits.Case) or node.has_trait(traits.SwitchN)):
        return False
    selector = inputs[selector_position(node)]
    return isinstance(selector, np.ndarray) and selector.shape == () and selector.dtype.kind == "i"


def _gap(operands: Sequence[Any]) -> float | None:
    if not all(isinstance(x, np.ndarray) and x.size for x in operands):
        return None
    first, second = (x.flat[0] for x in operands)
    return float(first) - float(second) if operands[0].dtype.kind not in "Oc" else 0.0
