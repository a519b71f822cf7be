"""Which values a While loop leaves as they are."""

from __future__ import annotations

from contextlib import suppress

from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Attribute, OpResult, SSAValue

from tfg_dialect.editing.body import Body
from tfg_dialect.errors import TfgError
from tfg_dialect.ir.node import NodeOp
from tfg_dialect.ir.ops import FuncOp
from tfg_dialect.ir.order import post_order
from tfg_dialect.ir.traits import Copy, While
from tfg_dialect.ir.types import is_control
from tfg_dialect.semantics.analysis.calls import resolve_reference
from tfg_dialect.semantics.analysis.instances import Instances

__all__ = ["LoopInvariance"]


class LoopInvariance:
    """Says which values the While loops of `module` leave as they are.

    It remembers its answers, which stay right under edits that keep what a graph computes.
    """

    def __init__(self, module: ModuleOp) -> None:
        self._module, self._instances = module, Instances()
        self._invariants: dict[FuncOp, frozenset[int]] = {}
        self._sources: dict[SSAValue, SSAValue] = {}

    def __repr__(self) -> str:
        return f"<LoopInvariance of {len(self._invariants)} loop bodies so far>"

    def function(self, reference: Attribute | None) -> FuncOp | None:
        """The concrete function for a `reference`, such as a loop's body, or None. Do not edit it."""
        call = resolve_reference(self._module, reference)
        with suppress(TfgError):
            return None if call is None else self._instances.get(call)
        return None

    def invariants(self, loop: NodeOp | FuncOp) -> frozenset[int]:
        """The indices at which a While, or a loop's body, gives back what it was given."""
        function = loop if isinstance(loop, FuncOp) else self._body_of(loop)
        if function is None:
            return frozenset()
        if function not in self._invariants:
            for found in post_order([function], self._unvisited_inner_bodies):
                pairs = zip(found.argument_values, found.return_op.values, strict=False)
                self._invariants[found] = frozenset(
                    index for index, (given, returned) in enumerate(pairs) if self.source(returned) is given
                )
        return self._invariants[function]

    def source(self, value: SSAValue, body: Body | None = None) -> SSAValue:
        """The earliest value that `value` is a copy of, through Identity and invariant loops.

        It stops at the feeds of `body`, which must be given for a value of the graph.
        """
        path: dict[SSAValue, None] = {}
        while value not in self._sources and value not in path:
            path[value] = None
            if body is None or not body.is_fed(value):
                value = self._copied_from(value) or value
        found = self._sources.get(value, value)
        self._sources.update(dict.fromkeys(path, found))
        return found

    def _body_of(self, node: NodeOp) -> FuncOp | None:
        return self.function(node.attributes.get("body")) if node.has_trait(While) else None

    def _unvisited_inner_bodies(self, function: FuncOp) -> list[FuncOp]:
        self._invariants[function] = frozenset()  # Holds within a loop that runs itself.
        return [
            inner for inner in map(self._body_of, function.nodes) if inner and inner not in self._invariants
        ]

    def _copied_from(self, value: SSAValue) -> SSAValue | None:
        if not isinstance(value, OpResult) or not isinstance(node := value.op, NodeOp) or is_control(value):
            return None
        if not node.has_trait(Copy) and value.index not in self.invariants(node):
            return None
        given = node.operands[value.index] if value.index < len(node.operands) else None
        return None if given is None or is_control(given) or node.is_bundled else given
