"""Which calls may be inlined, and inlining all those of a body."""

from __future__ import annotations

from functools import cached_property

from xdsl.dialects.builtin import IntegerAttr, ModuleOp
from xdsl.ir import Attribute

from tfg_dialect.editing.body import Body
from tfg_dialect.ir.library import SPECIALIZED, gradients_of
from tfg_dialect.ir.node import NodeOp
from tfg_dialect.ir.ops import FuncOp
from tfg_dialect.ir.order import topological_order
from tfg_dialect.semantics.analysis.calls import Call, CallGraph, resolve_call
from tfg_dialect.semantics.analysis.manager import analyses_of
from tfg_dialect.transforms.rewriting.functions.inliner import Inliner
from tfg_dialect.transforms.rewriting.functions.node_budget import skipping

__all__ = ["NestedInliner"]

_XLA_FLAGS = ("_XlaMustCompile", "_XlaCompile")
_XLA_CLUSTERS = ("_tpu_replicate", "_xla_compile_id")


def _is_set(flag: Attribute | None) -> bool:
    return isinstance(flag, IntegerAttr) and bool(flag.value.data)


class NestedInliner(Inliner):
    """An inliner that honours the marks on functions, and goes on with the calls that it brings in."""

    def __init__(self, module: ModuleOp, max_nodes: int, aggressive: bool) -> None:
        super().__init__(module, max_nodes)
        self.calls = analyses_of(module).get(CallGraph)
        self.gradients = dict(gradients_of(module))
        self._recursive, self._aggressive = self.calls.recursive(), aggressive

    def obstacle(self, node: NodeOp, function: FuncOp) -> str | None:
        """Why `function` may not be inlined at `node`, if there is a reason."""

        def is_marked(flag: str) -> bool:
            return _is_set(node.attributes.get(flag)) or _is_set(function.attributes.get(f"tf.{flag}"))

        if function.sym_name in self._recursive:
            return f"{function.describe()} is recursive"
        if any(map(is_marked, _XLA_FLAGS)) or any(key in node.attributes for key in _XLA_CLUSTERS):
            return f"{function.describe()} is compiled by XLA"
        if is_marked(SPECIALIZED):
            return f"{function.describe()} is specialized"
        if is_marked("_noinline") and not self._aggressive:
            return f"{function.describe()} is marked _noinline"
        return None

    @cached_property
    def _sizes(self) -> dict[FuncOp, int]:
        """How many nodes a function expands to, at least. So a program that is too large is refused at once."""
        sizes: dict[FuncOp, int] = {}
        for function in self.calls.callees_first():
            nodes = function.nodes
            callees = [(node, call.function) for node in nodes if (call := resolve_call(node))]
            nested = sum(
                sizes.get(callee, 0)
                for node, callee in callees
                if callee.sym_name not in self.gradients and not self.obstacle(node, callee)
            )
            sizes[function] = min(1 + len(nodes) + nested, self.budget.limit + 1)
        return sizes

    def inline_calls(self, body: Body, *, is_differentiated: bool) -> dict[NodeOp, str]:
        """Inlines outer calls before inner ones, so that no node is copied twice. Returns those that must stay."""
        kept: dict[NodeOp, str] = {}
        if not any(map(resolve_call, body.nodes)):
            return kept

        def allowed(nodes: list[NodeOp]) -> list[tuple[NodeOp, Call]]:
            found: list[tuple[NodeOp, Call]] = []
            for node in nodes:
                if (call := resolve_call(node)) is None:
                    continue
                if is_differentiated and call.function.sym_name in self.gradients:
                    kept[node] = f"the custom gradient of {call.function.describe()} is still needed"
                elif reason := self.obstacle(node, call.function):
                    kept[node] = reason
                else:
                    found.append((node, call))
            return found[::-1]

        pending = allowed([op for op in topological_order(body.op.block) if isinstance(op, NodeOp)])
        self.budget.require(sum(self._sizes.get(call.function, 0) for _, call in pending))
        fetchable = set() if isinstance(body.op, FuncOp) else {node for node, _ in pending}
        while pending:
            node, call = pending.pop()
            with skipping(node):
                pending += allowed(self.inline(body, node, call, keep_name=node in fetchable))
        return kept
