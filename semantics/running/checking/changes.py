"""How the results of one trial differ after a pass, and where that starts."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from tfg_dialect.ir.edges import TensorId
from tfg_dialect.ir.node import NodeOp
from tfg_dialect.ir.order import reachable
from tfg_dialect.ir.traits import Constant, Merge
from tfg_dialect.ir.uses import predecessors
from tfg_dialect.semantics.errors import MissingAsset, Unsupported
from tfg_dialect.semantics.running.checking.rounding import slack_of
from tfg_dialect.semantics.running.checking.trials import Result, Trial, is_failed_check
from tfg_dialect.semantics.running.checking.version import Version
from tfg_dialect.semantics.running.comparison import difference

__all__ = ["Comparer"]

_MAX_RECORDED_BYTES = 2**28


@dataclass(frozen=True)
class Comparer:
    tolerance: float | None
    signed_zeros: bool

    def _difference(self, expected: Any, found: Any, slack: Any = None) -> str | None:
        return difference(expected, found, self.tolerance, signed_zeros=self.signed_zeros, slack=slack)

    def changes(self, expected: Result, found: Result) -> dict[str, str]:
        """For each result that differs, how."""
        changes: dict[str, str | None] = {}
        both_ended = not found.failures and not expected.failures
        for name, value in expected.stand_ins.operands.items():
            if name in found.stand_ins.operands:
                changes[name] = self._difference(value, found.stand_ins.operands[name])
        for name, value in expected.values.items():
            if name in found.values:
                changes[name] = self._difference(value, found.values[name])
            elif name not in found.failures:
                changes[name] = "it is no longer written" if both_ended else None
            elif type(found.failures[name]) not in (Unsupported, MissingAsset):
                changes[name] = f"it now fails: {found.failures[name]}"
        for name, error in expected.failures.items():
            if is_failed_check(error) and name in found.values:
                changes[name] = f"it no longer fails at {error}"
        if both_ended:
            changes |= {name: "it is now written" for name in found.values if name not in expected.values}
        return {name: how for name, how in changes.items() if how is not None}

    def beyond_noise(
        self, changes: dict[str, str], expected: Result, found: Result, noisy_runs: Iterable[Result]
    ) -> dict[str, str]:
        """The changes that rounding does not explain."""
        remaining, slacks = dict(changes), dict[str, Any]()
        before, after = _compared(expected), _compared(found)
        for noisy in noisy_runs:
            moved, values = self.changes(expected, noisy), _compared(noisy)
            for name in [*remaining]:
                old, new = before.get(name), after.get(name)
                is_comparable = isinstance(old, np.ndarray) and isinstance(new, np.ndarray)
                if not is_comparable or (old.shape, old.dtype) != (new.shape, new.dtype):  # pyright: ignore
                    if name in moved and _is_same_mishap(new, values.get(name)):
                        del remaining[name]
                elif (slack := slack_of(old, values.get(name))) is not None:
                    slacks[name] = np.maximum(slack, slacks.get(name, 0.0))
                    if self._difference(old, new, slacks[name]) is None:
                        del remaining[name]
            if not remaining:
                break
        return remaining

    def is_racy(self, before: Version, trial: Trial, expected: Result, node_name: str) -> bool:
        """Whether a node's outputs depend on the order of writes that it does not wait for."""
        usual, *others = (
            [*_recorded_outputs(before, trial, expected, first).get(node_name, ())]
            for first in (None, True, False)
        )
        return any(self._difference(usual, outputs) for outputs in others)

    def origin(
        self, before: Version, after: Version, trial: Trial, expected: Result, name: str
    ) -> tuple[str | None, str]:
        """The first node to differ among those that the result depends on and that kept their names."""
        graph = after.interpreter.graph
        end = graph.find(TensorId.parse(after.renamed.get(name, name)).node)
        pending = set(graph.nodes) if end is None else reachable([end], predecessors)
        recorded, first = _recorded_outputs(before, trial, expected), list[tuple[str, str]]()

        def watch(node: NodeOp, inputs: Sequence[Any], outputs: list[Any]) -> list[Any]:
            if not first and node in pending:
                pending.remove(node)
                # A Merge that loses dead inputs rightly numbers the rest anew.
                earlier = recorded.get(node.node_name, ())[: 1 if node.has_trait(Merge) else None]
                for port, (a, b) in enumerate(zip(earlier, outputs, strict=False)):
                    if (
                        isinstance(a, np.ndarray)
                        and isinstance(b, np.ndarray)
                        and (how := self._difference(a, b))
                    ):
                        where = f"\n  the first tensor that differs is '{node.node_name}:{port}': {how}"
                        first.append((node.node_name, where))
            return outputs

        after.run(trial, expected, watch)
        return first[0] if first else (None, "")


def _compared(result: Result) -> dict[str, Any]:
    return result.stand_ins.operands | result.values


def _is_same_mishap(found: Any, noisy: Any) -> bool:
    """Noise that only moves elements does not explain another shape, or a failure."""
    forms = [(type(x), getattr(x, "shape", None), getattr(x, "dtype", None)) for x in (found, noisy)]
    return forms[0] == forms[1]


def _recorded_outputs(
    version: Version, trial: Trial, expected: Result, writes_first: bool | None = None
) -> dict[str, Sequence[Any]]:
    """The first outputs of the graph's nodes, as far as there is room."""
    recorded: dict[str, Sequence[Any]] = {}
    nodes, room = set(version.interpreter.graph.nodes), _MAX_RECORDED_BYTES

    def record(node: NodeOp, inputs: Sequence[Any], outputs: list[Any]) -> list[Any]:
        nonlocal room
        if node in nodes and node.node_name not in recorded:
            room -= 0 if node.has_trait(Constant) else sum(getattr(x, "nbytes", 0) for x in outputs)
            if room >= 0:
                recorded[node.node_name] = [*map(version.interpreter.executor.memory.detached, outputs)]
        return outputs

    version.run(trial, expected, record, writes_first=writes_first)
    return recorded
