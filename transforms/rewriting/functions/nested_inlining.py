"""Which calls may be inlined, and inlining all those of a body."""

from __future__ import annotations

from dataclasses import field
from functools import cached_property

from xdsl.dialects.builtin import ModuleOp

from tfg_dialect.editing.body import Body
from tfg_dialect.ir.library import SPECIALIZED, gradients_of
from tfg_dialect.ir.marks import DO_NOT_REMOVE, asks_for_compilation, cluster_of, interface_mark, is_marked
from tfg_dialect.ir.node import NodeOp
from tfg_dialect.ir.ops import FuncOp
from tfg_dialect.ir.order import topological_order
from tfg_dialect.ir.tokens import asks_for_lowering
from tfg_dialect.ir.traits import BoundToName
from tfg_dialect.semantics.analysis.calls import Call, CallGraph, resolve_call
from tfg_dialect.semantics.analysis.kernel_state import functions_with_shared_state
from tfg_dialect.semantics.analysis.manager import analyses_of
from tfg_dialect.transforms.rewriting.functions.compiled_calls import nodes_needing_xla
from tfg_dialect.transforms.rewriting.functions.inliner import Inliner
from tfg_dialect.transforms.rewriting.functions.node_budget import skipping

__all__ = ["NestedInliner", "aggressive_option"]


def aggressive_option() -> bool:
    return field(
        default=False,
        metadata={"help": "Also inline functions marked `_noinline`, `_implements` or `api_implements`."},
    )


class NestedInliner(Inliner):
    """An inliner that honours the marks on functions, and goes on with the calls that it brings in."""

    def __init__(self, module: ModuleOp, max_nodes: int, aggressive: bool, *, compiled: bool = False) -> None:
        super().__init__(module, max_nodes)
        self._module, self._compiled = module, compiled
        self.calls = analyses_of(module).get(CallGraph)
        self.gradients = dict(gradients_of(module))
        self._recursive, self._aggressive = self.calls.recursive(), aggressive
        self._shared = functions_with_shared_state(module)
        self._bound: dict[FuncOp, NodeOp | None] = {}

    def obstacle(self, node: NodeOp, function: FuncOp) -> str | None:
        """Why `function` may not be inlined at `node`, if there is a reason."""
        both = node, function
        if function.sym_name in self._recursive:
            return f"{function.describe()} is recursive"
        is_compiled = any(map(asks_for_compilation, both))
        if is_compiled and (reason := self._why_compiled(node, function)):
            return reason
        # The passes specialize each compiled function, since they cannot inline it by default.
        if not is_compiled and any(is_marked(subject, SPECIALIZED) for subject in both):
            return f"{function.describe()} is specialized"
        if DO_NOT_REMOVE in node.attributes:
            return f"it is marked {DO_NOT_REMOVE}"
        if (bound := self._bound_to_name(function)) is not None:
            return f"{bound.describe()} in {function.describe()} depends on its name"
        if function.sym_name in self._shared and not asks_for_lowering(node):
            return f"the calls of {function.describe()} share random numbers or a resource"
        if self._aggressive:
            return None
        # tf.function marks each function that it compiles.
        if not is_compiled and any(is_marked(subject, "_noinline") for subject in both):
            return f"{function.describe()} is marked _noinline"
        if mark := interface_mark(function):
            return f"a runtime may swap {function.describe()} for another with its {mark}"
        return None

    def _why_compiled(self, node: NodeOp, function: FuncOp) -> str | None:
        reason = f"{function.describe()} is compiled by XLA"
        if cluster_of(node) or not any(is_marked(subject, "_XlaMustCompile") for subject in (node, function)):
            return reason
        if not self._compiled:
            return f"{reason}; see the option compiled"
        needy = self._needing_xla.get(function.sym_name)
        return needy and f"{reason}, without which TensorFlow cannot run {needy.describe()} on a CPU"

    @cached_property
    def _needing_xla(self) -> dict[str, NodeOp]:
        return nodes_needing_xla(self._module, self.calls)

    def _bound_to_name(self, function: FuncOp) -> NodeOp | None:
        if function not in self._bound:
            self._bound[function] = next((n for n in function.nodes if n.has_trait(BoundToName)), None)
        return self._bound[function]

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
