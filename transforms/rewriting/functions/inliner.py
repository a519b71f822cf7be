"""Puts a function's body in the place of a node."""

from __future__ import annotations

from collections.abc import Sequence

from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import SSAValue

from tfg_dialect.editing.body import Body
from tfg_dialect.errors import TfgError
from tfg_dialect.ir.attribute_kinds import frame_name_of
from tfg_dialect.ir.marks import LOWER_CALL, LOWER_CONTROL_FLOW
from tfg_dialect.ir.names import NameScope
from tfg_dialect.ir.node import NodeOp
from tfg_dialect.ir.ops import BodyOp, FuncOp
from tfg_dialect.ir.tokens import asks_for_lowering
from tfg_dialect.ir.traits import Enter, PartitionedCall
from tfg_dialect.ir.uses import producer
from tfg_dialect.semantics.analysis.calls import Call
from tfg_dialect.semantics.analysis.hazards import Hazard, Hazards
from tfg_dialect.semantics.analysis.instances import Instances
from tfg_dialect.semantics.analysis.manager import analyses_of
from tfg_dialect.semantics.analysis.token_coverage import TokenCoverage
from tfg_dialect.transforms.rewriting.functions.call_sites import check_call
from tfg_dialect.transforms.rewriting.functions.inlining_plan import InliningPlan
from tfg_dialect.transforms.rewriting.functions.inlining_sites import LoweredSite, StrictSite
from tfg_dialect.transforms.rewriting.functions.node_budget import MAX_NODES, NodeBudget

__all__ = ["Inliner"]


class Inliner:
    """Serves many calls in one module. It remembers the functions, so edit them only through it."""

    def __init__(self, module: ModuleOp, max_nodes: int = MAX_NODES) -> None:
        self.budget = NodeBudget(max_nodes)
        self.instances = Instances()
        self.hazards = analyses_of(module).get(Hazards)
        self._coverage = TokenCoverage(module, self.hazards)
        self._plans: dict[BodyOp, InliningPlan] = {}
        self._frames: dict[BodyOp, NameScope] = {}

    def inline(
        self,
        body: Body,
        node: NodeOp,
        call: Call,
        operands: Sequence[SSAValue] | None = None,
        *,
        controls: Sequence[SSAValue] = (),
        keep_name: bool = False,
    ) -> list[NodeOp]:
        """Replaces `node` with the body of `call`, and returns the copied nodes in topological order.

        `operands` are by default the node's inputs. If some of those are left out, such as the
        predicate of an If, pass the tokens that must still be waited for as `controls`. A pinned
        node always keeps its name. Marks such as `_noinline` are not looked at.

        If it cannot be done, a `TfgError` says why and nothing was changed.
        """
        if body.op.is_generic:
            raise TfgError(f"{body.op.describe()} is generic")
        function = self.instances.get(call)
        operands = node.inputs if operands is None else operands
        check_call(node, function, operands)
        if function is body.op:
            raise TfgError(f"{function.describe()} is recursive")
        if function not in self._plans:
            self._plans[function] = InliningPlan(function, self.hazards)
        plan = self._plans[function]
        if plan.picks and not isinstance(body.op, FuncOp):
            raise TfgError(
                f"{function.describe()} uses outputs of an op whose signature is not known; see --op-list"
            )
        tokens = [*node.control_inputs, *controls]
        if any(producer(value) is node for value in [*operands, *tokens]):
            raise TfgError("it depends on its own result")
        if plan.has_trigger and Hazard.FLOW in map(self.hazards.behind, [*operands, *tokens]):
            raise TfgError(f"a ControlTrigger in {function.describe()} would run even if the call is dead")
        self.budget.spend(len(plan.nodes) + 1)
        self._plans.pop(body.op, None)
        keep_name |= body.is_pinned(node) and not isinstance(body.op, FuncOp)
        frames = self._frames_of(body) if plan.flow_ops else NameScope()
        if self.hazards.runtime.is_lowered(node):
            site = LoweredSite(body, node, plan, operands, tokens, [Hazard.NONE] * len(operands))
            kept_whole = set[NodeOp]()
        else:
            site = StrictSite(body, node, plan, operands, tokens, [*map(self.hazards.behind, operands)])
            kept_whole = self._unsafe_to_lower(node, plan)
        copies = site.copy_nodes(frames)
        for original, copy in zip(plan.nodes, copies, strict=True):
            if original in kept_whole:
                copy.attributes.pop(LOWER_CONTROL_FLOW, None)
                copy.attributes.pop(LOWER_CALL, None)
        if keep_name:
            site.leave_stand_in()
        else:
            site.forward_results()
        return copies

    def note_edited(self, op: BodyOp) -> None:
        """Call this after changing a function in another way."""
        self._plans.pop(op, None)

    def _unsafe_to_lower(self, call: NodeOp, plan: InliningPlan) -> set[NodeOp]:
        """A call runs all the side effects of such a node. In a graph, lowering would skip or reorder some."""
        marked = [node for node in plan.nodes if asks_for_lowering(node)]
        # TensorFlow lowers nothing in a function that is called by name.
        if marked and not call.has_trait(PartitionedCall) and Hazard.WRITE in plan.effects.values():
            return set(marked)
        return {node for node in marked if not self._coverage.covers_effects(node)}

    def _frames_of(self, body: Body) -> NameScope:
        if body.op not in self._frames:
            self._frames[body.op] = NameScope(frame_name_of(n) for n in body.nodes if n.has_trait(Enter))
        return self._frames[body.op]
