from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Block, SSAValue

from tfg_dialect.dtypes import DType
from tfg_dialect.editing.body import Body
from tfg_dialect.editing.region_body import RegionBody, editors_within
from tfg_dialect.errors import within
from tfg_dialect.forms.outlining import Outliner
from tfg_dialect.forms.plain_form import Form
from tfg_dialect.ir.module import find_graph
from tfg_dialect.ir.node import NodeOp, nodes_in
from tfg_dialect.ir.ops import FuncOp
from tfg_dialect.ir.order import post_order
from tfg_dialect.ir.regions import IfRegionOp, LoopRegionOp, RegionOp, block_of, terminator_of
from tfg_dialect.ir.tokens import asks_for_lowering
from tfg_dialect.ir.traits import Check, For, While, WritesInPlace
from tfg_dialect.ir.types import dtype_of, is_control
from tfg_dialect.ir.uses import incoming, is_unused, producer
from tfg_dialect.semantics.analysis.buffers import is_reference
from tfg_dialect.semantics.analysis.calls import CallGraph, reachable_functions
from tfg_dialect.semantics.analysis.effects import Effects
from tfg_dialect.semantics.analysis.hazards import Hazard, Hazards
from tfg_dialect.semantics.analysis.loops import LoopInvariance
from tfg_dialect.semantics.analysis.manager import analyses_of
from tfg_dialect.transforms.infrastructure.passes import TfgPass
from tfg_dialect.transforms.rewriting.functions.node_budget import skipping
from tfg_dialect.transforms.rewriting.functions.removal import remove_functions
from tfg_dialect.transforms.rewriting.regions.first_iteration import (
    condition_nodes,
    entry_test,
    needed_ops,
    surely_runs,
)
from tfg_dialect.transforms.rewriting.regions.preheader import Preheader, is_free
from tfg_dialect.transforms.rewriting.regions.region_builder import RegionBuilder
from tfg_dialect.transforms.rewriting.remarks import remark

__all__ = ["HoistLoopInvariants"]


@dataclass(frozen=True)
class HoistLoopInvariants(TfgPass):
    """Moves pure nodes whose inputs are the same in every iteration out of loops.

    The pass works on While and For loops, with or without regions. A loop that runs zero times must not raise
    a new error. So unless constants show that the body runs at least once, the moved nodes are placed in an
    If that repeats the loop's first test. If that test has side effects, they are not moved.

    Checks such as CheckNumerics, and nodes that wait for a side effect, are not moved. Loops that contain
    in-place ops, and loops in compiled functions, are skipped.
    """

    name = "tfg-hoist-loop-invariants"
    forms = Form.REGIONS

    def run(self, module: ModuleOp) -> bool:
        hoister, graph = _Hoister(module), find_graph(module)
        used = reachable_functions(module)
        for op in [*analyses_of(module).get(CallGraph).callees_first(), *([graph] if graph else [])]:
            if not (isinstance(op, FuncOp) and op.is_generic):
                with within(op.describe()):
                    for body in reversed(editors_within(Body(op))):
                        for node in body.nodes:
                            hoister.visit(node, body)
        if hoister.changed:
            remove_functions(module, used - reachable_functions(module))
        return hoister.changed


class _Hoister:
    def __init__(self, module: ModuleOp) -> None:
        self._effects, self._hazards = analyses_of(module).get(Effects), analyses_of(module).get(Hazards)
        self._region_builder, self._invariance = (
            RegionBuilder(module),
            analyses_of(module).get(LoopInvariance),
        )
        self._writers: dict[NodeOp, bool] = {}
        self.changed = False

    def visit(self, node: NodeOp, body: Body) -> None:
        is_loop = isinstance(node, LoopRegionOp) or node.has_trait(While) or node.has_trait(For)
        if not is_loop or self._hazards.runtime.is_compiled(node):
            return
        if isinstance(node, LoopRegionOp):
            self.changed |= bool(self._hoist(node, node, body))
        else:
            with skipping(node):
                loop = self._region_builder.region_form(node, body)
                assert isinstance(loop, LoopRegionOp)
                if not (changed := self._hoist(loop, node, body)):
                    body.erase([loop])
                    return
                self.changed = True
                body.replace(node, loop)
                for op in changed:
                    Outliner().outline(op, body)

    def _hoist(self, loop: LoopRegionOp, shown: NodeOp, body: Body) -> list[IfRegionOp | LoopRegionOp]:
        """Returns the ops with regions that it made or changed. `shown` is the loop as the user knows it."""
        if self._writes_in_place(loop):
            return []
        yielded, carried = terminator_of(loop.body_block).values, loop.carried(loop.body_block)
        fixed = [i for i, value in enumerate(yielded) if self._invariance.source(value, body) is carried[i]]
        fixed = [i for i in fixed if not is_reference(loop.initial_values[i])]
        outside: dict[SSAValue, SSAValue] = {
            loop.carried(block)[i]: loop.initial_values[i] for block in loop.blocks for i in fixed
        }
        # A control edge in a lowered loop may be all that makes it wait for one of its inputs.
        keeps_edges = asks_for_lowering(loop) and any(map(self._hazards.behind, incoming(loop)))
        *always, repeated = (self._invariants(block, outside, keeps_edges) for block in loop.blocks)
        needs_guard = bool(repeated) and not surely_runs(loop, body)
        if needs_guard and condition_nodes(loop, self._effects) is None:
            remark(shown, "nothing is hoisted from its body: it may run zero times, and its test is not pure")
            repeated, needs_guard = [], False
        if not repeated and not any(always):
            return []
        preheader = Preheader(loop, shown, body, self._hazards)
        for nodes in always if needs_guard else [*always, repeated]:
            preheader.copy(nodes, values := dict(outside))
            self._retire(nodes, values, body)
        if not needs_guard:
            return [loop]
        predicate = entry_test(
            loop, condition_nodes(loop, self._effects) or [], body, preheader.copy, preheader.gate
        )
        guard, values = preheader.guarded(repeated, dict(outside), predicate)
        self._retire(repeated, values, body)
        return [guard, loop]

    def _writes_in_place(self, node: NodeOp) -> bool:
        if not isinstance(node, RegionOp):
            return node.has_trait(WritesInPlace)
        if node not in self._writers:
            inner = (each for block in node.blocks for each in nodes_in(block))
            self._writers[node] = any(map(self._writes_in_place, inner))
        return self._writers[node]

    def _invariants(self, block: Block, outside: dict[SSAValue, SSAValue], keeps_edges: bool) -> list[NodeOp]:
        """The nodes to hoist, sorted. Those that the region's results do not need may never run, and stay."""
        found: dict[NodeOp, None] = {}
        nodes = [op for op in needed_ops(block) if isinstance(op, NodeOp)]
        has_checks = any(node.has_trait(Check) for node in nodes)

        def is_ready(value: SSAValue) -> bool:
            if keeps_edges and is_control(value) and block_of(value) is block:
                return False
            if block_of(value) is not block or value in outside or value.owner in found:
                return True
            return is_control(value) and self._hazards.behind(value) == Hazard.NONE and not has_checks

        for node in nodes:
            if node.regions or node.has_trait(Check) or not self._effects.is_pure(node):
                continue
            has_plain_values = all(
                d and (d.is_numeric or d in (DType.BOOL, DType.STRING)) for d in map(dtype_of, node.outputs)
            )
            if node.outputs and has_plain_values and all(map(is_ready, node.operands)):
                found[node] = None
        costly = [node for node in found if not is_free(node)]
        return post_order(costly, lambda node: [p for p in map(producer, node.inputs) if p and p in found])

    @staticmethod
    def _retire(nodes: Sequence[NodeOp], hoisted: dict[SSAValue, SSAValue], body: Body) -> None:
        """Makes the region use the hoisted values."""
        if not nodes or nodes[0].parent is None:
            return
        region = RegionBody(nodes[0].parent, body)
        for node in reversed(nodes):
            if not is_free(node):
                for value in node.outputs:
                    region.redirect(value, hoisted.get(value, value))
                if node.control.first_use is not None:  # What waits for it must still wait for its inputs.
                    waits = [*map(region.control_of, node.inputs)]
                    region.replace(node, region.add("NoOp", name=node.node_name, controls=waits, before=node))
            if node.parent is not None and is_unused(node):
                region.erase([node])
