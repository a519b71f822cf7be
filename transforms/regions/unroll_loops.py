from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import SSAValue

from tfg_dialect.editing.body import Body
from tfg_dialect.errors import TfgError
from tfg_dialect.forms.plain_form import Form
from tfg_dialect.ir.module import find_graph, functions_of
from tfg_dialect.ir.node import NodeOp
from tfg_dialect.ir.ops import BodyOp, FuncOp
from tfg_dialect.ir.order import reachable, topological_order
from tfg_dialect.ir.regions import nested_nodes
from tfg_dialect.ir.tensor import Array
from tfg_dialect.ir.traits import For, LoopCondition, While
from tfg_dialect.ir.uses import predecessors
from tfg_dialect.semantics.analysis.buffers import is_reference
from tfg_dialect.semantics.analysis.calls import Call, reachable_functions
from tfg_dialect.semantics.analysis.effects import Effects
from tfg_dialect.semantics.analysis.hazards import Hazard, Hazards
from tfg_dialect.semantics.analysis.kernel_state import has_kernel_state
from tfg_dialect.semantics.analysis.manager import analyses_of, holding_analyses
from tfg_dialect.semantics.analysis.routes import routes_of
from tfg_dialect.semantics.analysis.shapes import ShapeAnalysis
from tfg_dialect.transforms.infrastructure.passes import TfgPass, edit_each_body
from tfg_dialect.transforms.rewriting.functions.call_sites import live_bodies
from tfg_dialect.transforms.rewriting.functions.nested_inlining import NestedInliner
from tfg_dialect.transforms.rewriting.functions.removal import remove_functions
from tfg_dialect.transforms.rewriting.orphans import erase_orphans
from tfg_dialect.transforms.rewriting.remarks import remark
from tfg_dialect.transforms.rewriting.unrolling.items import ItemBuilder
from tfg_dialect.transforms.rewriting.unrolling.iterations import Iterations
from tfg_dialect.transforms.rewriting.unrolling.known_values import KnownValues
from tfg_dialect.transforms.rewriting.unrolling.tensor_arrays import ArrayReplacer
from tfg_dialect.transforms.rewriting.unrolling.tensor_lists import ListReplacer
from tfg_dialect.transforms.rewriting.unrolling.trip_count import (
    arguments_behind,
    count_of_while,
    range_of_for,
)

__all__ = ["UnrollLoops"]

_MAX_ROUNDS = 16
"""Each round unrolls the loops that the one before has brought out or decided."""


@dataclass(frozen=True)
class UnrollLoops(TfgPass):
    """Replaces each loop whose number of iterations is known with copies of its body.

    The pass works on While and For, so run `tfg-functionalize` first for a TF1 loop. Constants and static
    shapes must determine the number of iterations. For a recurrent layer, fix the sequence length with
    `--feeds`.

    The loop's tensor lists and TensorArrays become plain tensors, and side effects keep their order. Follow
    with `tfg-optimize` to remove the loop counters.

    A loop is left unchanged, with a remark, if it would exceed one of the limits below, if its condition has
    side effects, if its body draws seeded random numbers, or if `tfg-inline` would not inline its body.
    """

    name = "tfg-unroll-loops"
    forms = Form.PLAIN

    max_iterations: int = field(
        default=1000, metadata={"help": "Do not unroll a loop that runs more often than this."}
    )
    max_nodes: int = field(
        default=100_000, metadata={"help": "Copy at most this many nodes, for all loops together."}
    )

    def __post_init__(self) -> None:
        for option, limit in ("max-iterations", self.max_iterations), ("max-nodes", self.max_nodes):
            if limit < 0:
                raise ValueError(f"{option} is {limit}, but it cannot be negative")

    def run(self, module: ModuleOp) -> bool:
        nodes = nested_nodes(module)
        for node in nodes:
            if node.has_trait(LoopCondition):
                remark(node, "not unrolled: it belongs to a TF1 loop; see tfg-functionalize")
        if not any(map(_is_loop, nodes)):
            return False
        room, kept, changed = self.max_nodes, dict[NodeOp, str](), False
        for _ in range(_MAX_ROUNDS):
            unused = _unused_functions(module)
            with holding_analyses(module):
                unroller = _Unroller(module, self.max_iterations, room)
                bodies = live_bodies(module, unroller.inliner.calls)
                edit_each_body((op for op in bodies if op not in unused), unroller.unroll_all)
            room, kept, changed = unroller.room, unroller.kept, changed or unroller.has_edited
            if not unroller.unrolled_in:
                break
            _remove_spent_functions(module, unused)
            with holding_analyses(module):
                edit_each_body([op for op in unroller.unrolled_in if op.parent is not None], _replace_lists)
        for loop, reason in kept.items():
            remark(loop, f"not unrolled: {reason}")
        return changed


def _is_loop(node: NodeOp) -> bool:
    return node.has_trait(While) or node.has_trait(For)


def _unused_functions(module: ModuleOp) -> set[FuncOp]:
    """Without a graph, any function may be meant to be called."""
    if find_graph(module) is None:
        return set()
    needed = reachable_functions(module)
    return {function for name, function in functions_of(module).items() if name not in needed}


def _remove_spent_functions(module: ModuleOp, unused_before: set[FuncOp]) -> None:
    """Those that only the unrolled loops needed. What was unused before is left to `tfg-trim-functions`."""
    spent = {function.sym_name for function in _unused_functions(module) - unused_before}
    remove_functions(module, spent - reachable_functions(module, unused_before))


class _Unroller:
    """One round. It may copy `room` more nodes."""

    def __init__(self, module: ModuleOp, max_iterations: int, room: int) -> None:
        self._module, self._max_iterations, self.room = module, max_iterations, room
        self._shapes, self._effects = analyses_of(module).get(ShapeAnalysis), analyses_of(module).get(Effects)
        self.inliner = NestedInliner(module, room, aggressive=True)
        holders = [name for name, f in functions_of(module).items() if any(map(has_kernel_state, f.nodes))]
        self._with_state = reachable(holders, self.inliner.calls.callers.__getitem__)
        self.kept: dict[NodeOp, str] = {}
        self.unrolled_in: dict[BodyOp, None] = {}
        self.has_edited = False

    def unroll_all(self, body: Body) -> None:
        known = KnownValues(body, self._shapes, self._effects)
        for loop in filter(_is_loop, body.nodes):
            try:
                if loop.parent is not None:
                    self._unroll(loop, body, known)
                    self.unrolled_in[body.op] = None
            except TfgError as error:
                self.kept[loop] = str(error)
        self.has_edited |= body.changed

    def _unroll(self, loop: NodeOp, body: Body, known: KnownValues) -> None:
        if (routes := routes_of(loop, self._module)) is None:
            raise TfgError("its functions are missing, generic or of another signature; see tfg-instantiate")
        *conditions, step = routes.functions
        self._check(loop, body, conditions, step)
        size = len(step.nodes) + 1
        most = min(self._max_iterations, self.room // size)
        indices: Sequence[int | None]
        if conditions:
            indices = [None] * count_of_while(loop, conditions[0], step, known, self._known_in_call, most)
        else:
            indices = range_of_for(loop, known)
        if len(indices) > self._max_iterations:
            raise TfgError(f"it runs more than {self._max_iterations} times; see the option max-iterations")
        if len(indices) > most:
            raise TfgError("too many nodes would be copied; see the option max-nodes")
        tested = {p for condition in conditions for p in arguments_behind(condition.return_op.values)}
        Iterations(loop, Call(step, {}), body, self.inliner, self._effects).unroll(indices, tested)
        self.room -= len(indices) * size

    def _check(self, loop: NodeOp, body: Body, conditions: Sequence[FuncOp], step: FuncOp) -> None:
        if reason := self.inliner.obstacle(loop, step):
            raise TfgError(reason)
        if body.is_fed(loop):
            raise TfgError("one of its results is fed")
        if any(map(is_reference, loop.inputs)):
            raise TfgError("it takes a reference to a TF1 variable")
        if step.sym_name in self._with_state:
            raise TfgError("its iterations share seeded random numbers or a resource")
        if any(self.inliner.hazards.of(node) >= Hazard.WRITE for f in conditions for node in f.nodes):
            raise TfgError("its condition has side effects")

    def _known_in_call(self, function: FuncOp, arguments: Mapping[SSAValue, Array | None]) -> KnownValues:
        return KnownValues(Body(function), self._shapes, self._effects, arguments)


def _replace_lists(body: Body) -> None:
    analyses = analyses_of(body.module)
    shapes, effects = analyses.get(ShapeAnalysis), analyses.get(Effects)
    known, builder = KnownValues(body, shapes, effects), ItemBuilder(body, analyses.get(Hazards))
    replacers = ListReplacer(body, known, shapes, effects, builder), ArrayReplacer(body, known, builder)
    nodes = [op for op in topological_order(body.block) if isinstance(op, NodeOp)]
    used = dict.fromkeys(source for node in nodes for source in predecessors(node))
    for node in nodes:
        for replacer in replacers:
            replacer.visit(node)
    for replacer in replacers:
        replacer.replace()
    erase_orphans(body, effects, used)
