"""Runs one small graph in the interpreter, with or without noise, and keeps the values of all its nodes."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from xdsl.dialects.builtin import ModuleOp

from tfg_dialect.ir.node import NodeOp
from tfg_dialect.ir.ops import FuncOp
from tfg_dialect.ir.tensor import Array
from tfg_dialect.model.interface import interface_of
from tfg_dialect.semantics.running.interpreter import Interpreter, Outcome
from tfg_dialect.transforms.proving.cases.allowed import require_small
from tfg_dialect.transforms.proving.rounding import Noise, Rounding

__all__ = ["Firing", "Run", "Runner"]


class Firing(NamedTuple):
    node: NodeOp
    inputs: Sequence[Any]
    outputs: Sequence[Any]


class Run(NamedTuple):
    outcome: Outcome
    firings: Sequence[Firing]


class Runner:
    """It is the interpreter's probe too."""

    changes_values = True
    writes_first: bool | None = None

    def __init__(self, module: ModuleOp) -> None:
        self._interpreter, self._entry = Interpreter(module), interface_of(module).entries[0]
        self._interpreter.executor.probe = self
        self._firings: list[Firing] = []
        self._noise: Noise | None = None
        self._noisy: Mapping[NodeOp, Rounding] = {}

    def run(
        self, feeds: Mapping[str, Array], noise: Noise | None = None, noisy: Mapping[NodeOp, Rounding] = {}
    ) -> Run:
        self._firings, self._noise, self._noisy = [], noise, noisy
        return Run(self._interpreter.attempt(self._entry, feeds), self._firings)

    def before(self, node: NodeOp, inputs: Sequence[Any], scope: int) -> list[Any] | None:
        require_small(node.op_type, inputs, node.attrs)
        if self._noise is None or node not in self._noisy:
            return None
        return self._noise.run(node, inputs, self._noisy[node])

    def after(self, node: NodeOp, inputs: Sequence[Any] | None, outputs: list[Any] | None) -> Any:
        if inputs is not None and outputs is not None:
            self._firings.append(Firing(node, inputs, outputs))
        return outputs

    def scope_of(self, caller: NodeOp, scope: int) -> int:
        return scope

    def enter(self, function: FuncOp) -> None:
        pass
