from __future__ import annotations

from collections.abc import Hashable, Mapping
from dataclasses import dataclass
from functools import cached_property

from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Operation

from tfg_dialect.editing.body import Body
from tfg_dialect.editing.colocation import colocated_with
from tfg_dialect.forms.plain_form import Form
from tfg_dialect.ir.module import bodies_of
from tfg_dialect.ir.node import NodeOp
from tfg_dialect.ir.order import reachable, topological_order
from tfg_dialect.ir.regions import RegionOp
from tfg_dialect.ir.tensor import TensorAttr
from tfg_dialect.ir.traits import Constant, CreatesList
from tfg_dialect.ir.uses import predecessors, predecessors_in_block
from tfg_dialect.model.interface import EntryPoint
from tfg_dialect.semantics.analysis.algebra import never_fails
from tfg_dialect.semantics.analysis.effects import Effects
from tfg_dialect.semantics.analysis.hazards import Hazard, Hazards
from tfg_dialect.semantics.analysis.liveness import entries_running
from tfg_dialect.semantics.analysis.manager import Analyses, holding_analyses
from tfg_dialect.transforms.infrastructure.passes import TfgPass, edit_each_body
from tfg_dialect.transforms.rewriting.node_keys import NodeKeys
from tfg_dialect.transforms.rewriting.orphans import erase_orphans
from tfg_dialect.transforms.rewriting.regions.walking import editing_regions

__all__ = ["EliminateCommonSubexpressions"]

_MAX_RESULTS = 64
"""Each costs a walk, so with more only a node that cannot fail replaces one in a region."""


@dataclass(frozen=True)
class EliminateCommonSubexpressions(TfgPass):
    """Merges nodes that compute the same value (common subexpression elimination).

    Two nodes are merged if they are pure and have the same op, inputs, control inputs, device, colocation and
    attributes. An omitted attribute counts as its default, and constants are compared bit by bit. The two
    inputs of a commutative op on integers or booleans may be in either order.

    A node in a region, other than a constant, is also replaced by an equal node outside the region. This
    requires that the outer node cannot fail, or that it runs anyway whenever the op with the region runs.

    A fed node is never merged. Neither is a node that creates an empty tensor list. Fetched nodes keep their
    names, so two fetched nodes are not merged with each other.
    """

    name = "tfg-cse"
    forms = Form.REGIONS

    def run(self, module: ModuleOp) -> bool:
        with holding_analyses(module) as analyses:
            return edit_each_body(
                bodies_of(module), lambda body: _Scope(body, analyses, NodeKeys()).merge_duplicates()
            )


class _Scope:
    """The distinct computations of one block. A region's scope also looks into those around it."""

    def __init__(self, body: Body, analyses: Analyses, keys: NodeKeys, outer: _Scope | None = None) -> None:
        self._body, self._analyses, self._outer = body, analyses, outer
        self._effects, self._keys = analyses.get(Effects), keys
        self._released: list[Operation] = []
        self._originals: dict[Hashable, NodeOp] = {}
        self._unexamined: dict[Hashable, NodeOp | None] = {}
        """By `_look`. The full key is costly, so a node gets one only once another looks like it."""

    def merge_duplicates(self) -> None:
        body, with_regions = self._body, list[RegionOp]()
        for node in topological_order(body.block):
            if isinstance(node, RegionOp):
                with_regions.append(node)
            elif isinstance(node, NodeOp) and not (self._outer and self._capture_instead(node)):
                self._merge_or_remember(node)
        for op in with_regions:
            with editing_regions(op, body) as regions:
                for region in regions:
                    _Scope(region, self._analyses, self._keys, self).merge_duplicates()
        erase_orphans(body, self._effects, self._released)

    def _merge_or_remember(self, node: NodeOp) -> None:
        body = self._body
        if self._unexamined.setdefault(look := _look(node, self._keys), node) is node:
            return
        self._examine(look)
        original = self._originals.setdefault(self._keys.of(node), node) if self._may_merge(node) else node
        if original is not node and not (body.is_pinned(node) and body.is_pinned(original)):
            body.merge(node, original)

    def _examine(self, look: Hashable) -> None:
        if (first := self._unexamined[look]) is not None and self._may_merge(first):
            self._originals.setdefault(self._keys.of(first), first)
        self._unexamined[look] = None

    def _may_merge(self, node: NodeOp) -> bool:
        # A shared list is copied at its first write, and converters expect each loop to have its own.
        return not node.has_trait(CreatesList) and not self._body.is_fed(node) and self._effects.is_pure(node)

    def _capture_instead(self, node: NodeOp) -> bool:
        """Replaces a node of a region with an equal one from outside, if there is one."""
        body, holder = self._body, self._body.block.parent_op()
        assert self._outer is not None and isinstance(holder, RegionOp)
        if not self._may_merge(node) or body.is_pinned(node) or colocated_with(node):
            return False
        if (original := self._outer.visible_twin(node, holder)) is None:
            return False
        if node.has_trait(Constant):
            # It costs nothing here, whereas a loop would have to carry it once its regions are functions.
            self._keys.aliases[node.results[0]] = original.results[0]
            return False
        self._released += predecessors(node)
        for old, new in zip(node.results, original.results, strict=True):
            body.redirect(old, new)
        body.erase([node])
        return True

    def visible_twin(self, node: NodeOp, holder: RegionOp) -> NodeOp | None:
        """A node like `node`, of this block or one around it, that the regions of `holder` may capture."""
        if holder.device and not node.device:  # The node runs on its op's device.
            return None
        if not node.operands and self._analyses.get(Hazards).behind(holder.control) == Hazard.FLOW:
            return None  # The op may be in the frame of a TF1 loop, where a node without inputs is not.
        if (look := _look(node, self._keys)) in self._unexamined:
            self._examine(look)
            twin = self._originals.get(self._keys.of(node))
            if twin is not None and twin.parent is not None and self._runs_anyway(twin, holder):
                return twin
        around = self._body.block.parent_op()
        return (
            self._outer.visible_twin(node, around) if self._outer and isinstance(around, RegionOp) else None
        )

    def _runs_anyway(self, twin: NodeOp, holder: RegionOp) -> bool:
        """Otherwise it might now fail in a run that does not take the branch which guarded it."""
        return never_fails(twin, self._body) or not self._results_needing.get(
            holder, 1
        ) & ~self._results_needing.get(twin, 0)

    @cached_property
    def _results_needing(self) -> Mapping[Operation, int]:
        """For each node, a bit for each result that needs it. A caller may ask for any one result alone."""
        body = self._body
        if body.is_graph:
            entries = [
                EntryPoint(entry.name, entry.role, entry.feeds, targets=(root,))
                for entry in body.interface.entries
                for root in entry.roots
            ]
            return entries_running(body, entries) if len(entries) <= _MAX_RESULTS else {}
        assert body.block.last_op is not None
        effects = [node for node in body.nodes if self._effects.has_side_effects(node)]
        roots = [*dict.fromkeys([*predecessors_in_block(body.block.last_op), *effects])]
        needs: dict[Operation, int] = {}
        for index, root in enumerate(roots if len(roots) <= _MAX_RESULTS else ()):
            for op in reachable([root], predecessors_in_block):
                needs[op] = needs.get(op, 0) | 1 << index
        return needs


def _look(node: NodeOp, keys: NodeKeys) -> Hashable:
    """Equal for nodes that compute the same, and for few others."""
    if inputs := node.inputs:
        return node.op_type, frozenset(map(keys.of_value, inputs))
    tensor = node.attributes.get("value")
    if type(tensor) is TensorAttr and tensor.dtype.is_numeric and tensor.data.leading is not None:
        return tensor.shape, tensor.data.leading[:1].tobytes()
    return node.op_type
