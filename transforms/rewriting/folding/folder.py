"""One pass of constant folding over a body, from its inputs to its outputs."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import islice

import numpy as np
from xdsl.ir import Operation, SSAValue

from tfg_dialect.dtypes import DType
from tfg_dialect.editing.body import Body
from tfg_dialect.forms.outlining import Outliner
from tfg_dialect.ir.attributes import FuncAttr
from tfg_dialect.ir.marks import DO_NOT_REMOVE, LOWER_CALL, LOWER_CONTROL_FLOW
from tfg_dialect.ir.node import NodeOp
from tfg_dialect.ir.ops import BodyOp
from tfg_dialect.ir.order import reachable
from tfg_dialect.ir.regions import CaseRegionOp, IfRegionOp, RegionOp
from tfg_dialect.ir.tensor import TensorAttr
from tfg_dialect.ir.tokens import asks_for_lowering
from tfg_dialect.ir.traits import Branching, Constant, FillsLike, Identity, IdentityN, MeasuresShape, Switch
from tfg_dialect.ir.types import dtype_of, is_control
from tfg_dialect.ir.uses import incoming, predecessors, producer
from tfg_dialect.ir.verifier.malformed import is_malformed
from tfg_dialect.semantics.analysis.branches import taken_branch, taken_output
from tfg_dialect.semantics.analysis.constants import constant_of, source_across_flow
from tfg_dialect.semantics.analysis.direct_calls import direct_calls
from tfg_dialect.semantics.analysis.effects import Effects
from tfg_dialect.semantics.analysis.hazards import Hazard, Hazards
from tfg_dialect.semantics.analysis.manager import Analyses
from tfg_dialect.semantics.analysis.shapes import ShapeAnalysis
from tfg_dialect.semantics.errors import KernelError
from tfg_dialect.semantics.ops.core.computing import has_kernel
from tfg_dialect.semantics.ops.shape_support.dims import Symbol, product
from tfg_dialect.semantics.ops.shape_support.elements import SIZE_TYPES
from tfg_dialect.transforms.rewriting.folding.dead_branches import DeadBranches
from tfg_dialect.transforms.rewriting.folding.evaluation import (
    Declined,
    Evaluator,
    Inexact,
    TooLarge,
    stored_bytes,
)
from tfg_dialect.transforms.rewriting.folding.last_bits import nodes_whose_last_bits_decide
from tfg_dialect.transforms.rewriting.orphans import erase_orphans
from tfg_dialect.transforms.rewriting.regions.walking import editing_regions
from tfg_dialect.xdsl_internals import set_operand

__all__ = ["Progress", "fold_block"]

_BRANCHING_ONLY = {LOWER_CONTROL_FLOW, "_read_only_resource_inputs", "_output_shapes", "_class"}
_MAX_INHERITED = 8
"""More control edges than this are not copied along a chain, which would take quadratic time."""


@dataclass
class Progress:
    """What one round of folding has found, in all bodies."""

    declined: dict[NodeOp, Declined] = field(default_factory=dict)
    measured: dict[SSAValue, list[SSAValue]] = field(default_factory=dict)
    """Integers that come from shapes, each with the values and tokens that it must wait for."""
    deciding: dict[BodyOp, set[NodeOp]] = field(default_factory=dict)
    used_shapes: bool = False


def fold_block(body: Body, analyses: Analyses, evaluator: Evaluator, progress: Progress) -> None:
    """Folds the nodes of `body` and of its regions. The analyses must be held."""
    _Folder(body, analyses, evaluator, progress).run()


class _Folder:
    def __init__(self, body: Body, analyses: Analyses, evaluator: Evaluator, progress: Progress) -> None:
        self._body, self._analyses, self._evaluator, self._progress = body, analyses, evaluator, progress
        self._effects, self._hazards = analyses.get(Effects), analyses.get(Hazards)
        self._dead = DeadBranches(body, self._hazards)
        self._measured = progress.measured
        self._released: list[Operation] = []

    def _shapes(self) -> ShapeAnalysis:
        self._progress.used_shapes = True
        return self._analyses.get(ShapeAnalysis)

    @cached_property
    def _before_marked_nodes(self) -> set[Operation]:
        marked: list[Operation] = [node for node in self._body.nodes if DO_NOT_REMOVE in node.attributes]
        return reachable(marked, predecessors)

    def run(self) -> None:
        for node in self._dead.order():
            if node.parent is None or is_malformed(node) or self._dead.visit(node):
                continue
            if isinstance(node, RegionOp):
                with editing_regions(node, self._body) as regions:
                    for region in regions:
                        fold_block(region, self._analyses, self._evaluator, self._progress)
            if node.has_trait(Constant) or self._body.is_fed(node) or node.is_bundled:
                continue
            try:
                self._fold(node)
            except Declined as reason:
                self._progress.declined[node] = reason
            except KernelError as error:
                self._progress.declined[node] = Declined(str(error))
        self._released += self._dead.erase()
        for released in erase_orphans(self._body, self._effects, self._released):
            self._empty_if_only_waited_for(released)

    def _empty_if_only_waited_for(self, op: Operation) -> None:
        """Freezing leaves control edges from weights, which must not keep them beside their folded copies."""
        if not isinstance(op, NodeOp) or op.parent is None or not op.has_trait(Constant):
            return
        is_unused = all(value.first_use is None for value in op.outputs)
        if is_unused and not self._body.is_pinned(op) and self._effects.is_pure(op):
            self._body.replace(op, self._body.add("NoOp", name=f"{op.node_name}/folded", before=op))

    def _constant(self, value: SSAValue) -> TensorAttr | None:
        tensor, node = constant_of(value, self._body), producer(value)
        is_usable = (
            tensor is not None and node is not None and tensor.is_readable and self._effects.is_pure(node)
        )
        return tensor if is_usable else None

    def _fold(self, node: NodeOp) -> None:
        op_type, inputs = node.op_type, node.inputs
        if DO_NOT_REMOVE in node.attributes:
            return
        if node.has_trait(Switch):
            source = source_across_flow(inputs[1], self._body) if len(inputs) == 2 else None
            if source is not None and (predicate := self._constant(source)) is not None:
                if node in self._before_marked_nodes:
                    raise Declined(f"a node after it is marked {DO_NOT_REMOVE}")
                taken = taken_output(node, predicate.numpy())
                self._dead.take(node, taken, self._tokens(self._needs(inputs[1])))
        elif node.has_trait(Branching):
            if inputs and (predicate := self._constant(inputs[0])) is not None:
                self._call_taken_branch(node, predicate)
        elif isinstance(node, IfRegionOp | CaseRegionOp):
            if (predicate := self._constant(inputs[0])) is not None:
                self._call_taken_region(node, predicate)
        elif not node.outputs or not has_kernel(op_type):
            return
        elif node.has_trait(MeasuresShape) or not all(constant_of(value, self._body) for value in inputs):
            is_measured = node.has_trait(MeasuresShape) or any(value in self._measured for value in inputs)
            if (is_measured or node.has_trait(FillsLike)) and self._effects.is_pure(node):
                self._fold_by_shapes(node)
        elif self._effects.is_pure(node) and all(dtype_of(v) is not DType.VARIANT for v in node.outputs):
            tensors = [tensor for value in inputs if (tensor := self._constant(value)) is not None]
            if len(tensors) == len(inputs):
                self._evaluate(node, tensors)

    def _evaluate(self, node: NodeOp, tensors: Sequence[TensorAttr]) -> None:
        body, inputs = self._body, node.inputs
        is_stand_in = node.has_trait(IdentityN) and body.is_pinned(node)
        if is_stand_in and all(value.first_use is None for value in node.outputs):
            return
        sources = dict(zip(inputs, tensors, strict=True))
        freed = sum(
            stored_bytes(tensor) for value, tensor in sources.items() if self._only_serves(value, node)
        )
        try:
            results = self._results(node, tensors, freed)
        except TooLarge:
            source = producer(inputs[0]) if node.has_trait(Identity) else None
            is_tied = node.control_inputs or node.control.first_use is not None or body.is_pinned(node)
            if source is None or is_tied or node.device not in ("", source.device):
                raise
            body.forward(node, inputs)  # Weights that others use too are shared, not copied.
            return
        self._replace(node, results, self._all_needs(node))

    def _results(self, node: NodeOp, tensors: Sequence[TensorAttr], freed: int) -> list[TensorAttr]:
        try:
            return self._evaluator.results(node, tensors, freed)
        except Inexact:
            if not self._evaluator.rounds:
                raise
            deciding, body = self._progress.deciding, self._body
            if body.op not in deciding:
                deciding[body.op] = nodes_whose_last_bits_decide(body)
            if node in deciding[body.op]:
                raise
        return self._evaluator.results(node, tensors, freed, may_round=True)

    def _only_serves(self, value: SSAValue, node: NodeOp) -> bool:
        source = producer(value)
        if source is None or self._body.is_pinned(source):
            return False
        return all(use.operation is node for use in islice(value.uses, len(node.operands) + 1))

    def _needs(self, value: SSAValue) -> list[SSAValue]:
        """What must still be waited for by a node that no longer takes `value`."""
        if is_control(value):
            return [value]
        if value in self._measured:
            return self._measured[value]
        node = producer(value)
        if node is not None and constant_of(value, self._body) is not None:
            return [*node.operands] if len(node.operands) <= _MAX_INHERITED else [node.control]
        return [value] if self._hazards.behind(value) > Hazard.NONE else []

    def _all_needs(self, node: NodeOp) -> list[SSAValue]:
        return list(dict.fromkeys(need for value in node.operands for need in self._needs(value)))

    def _tokens(self, needs: Iterable[SSAValue]) -> list[SSAValue]:
        return [need if is_control(need) else self._body.control_of(need) for need in needs]

    def _replace(self, node: NodeOp, tensors: Sequence[TensorAttr | None], needs: list[SSAValue]) -> None:
        """Puts constants in the place of the outputs that have one."""
        body, controls, sources = self._body, self._tokens(needs), predecessors(node)
        name = node.node_name
        if len(controls) > _MAX_INHERITED and len(tensors) > 1:
            gate = body.add("NoOp", name=f"{name}/ready", controls=controls, device=node.device, before=node)
            controls = [gate.control]

        def constant(tensor: TensorAttr, hint: str) -> NodeOp:
            attrs = {"dtype": tensor.dtype, "value": tensor}
            if "_class" in node.attributes and len(tensors) > 1:
                attrs["_class"] = node.attributes["_class"]
            return body.add("Const", (), attrs, name=hint, controls=controls, device=node.device, before=node)

        known = [tensor for tensor in tensors if tensor is not None]
        if len(tensors) == len(known) == 1:
            body.replace(node, constant(known[0], f"{name}/folded"))
        else:
            is_whole = len(known) == len(tensors)
            stands_in = is_whole and body.is_pinned(node) and not node.has_trait(IdentityN)
            values: list[SSAValue] = []
            for output, tensor in zip(node.outputs, tensors, strict=True):
                if tensor is not None and (stands_in or output.first_use is not None):
                    values.append(constant(tensor, f"{name}/folded_{output.index}").outputs[0])
                    body.redirect(output, values[-1])
            if stands_in:
                body.replace(node, body.add("IdentityN", [values], name=f"{name}/folded", before=node))
            elif is_whole and node.control.first_use is not None and not body.is_pinned(node):
                body.replace(node, body.add("NoOp", name=f"{name}/folded", controls=controls, before=node))
            elif is_whole:
                erase_orphans(body, self._effects, [node])
            else:
                self._released.append(node)
        for source in sources:
            # Constants go at once, so that the weights of a chain of folds are not all held together.
            if isinstance(source, NodeOp) and source.has_trait(Constant) and not source.operands:
                erase_orphans(body, self._effects, [source])
        self._released += sources

    def _fold_by_shapes(self, node: NodeOp) -> None:
        if (filling := node.get_trait(FillsLike)) is not None:
            info, dtype = self._shapes().info(node.outputs[0]), dtype_of(node.outputs[0])
            if info.size is not None and dtype is not None and dtype.is_numeric and not dtype.is_quantized:
                self._evaluator.require_room(info.size * dtype.numpy.itemsize)
                splat = np.broadcast_to(np.array(filling.value, dtype.numpy), info.shape)  # pyright: ignore
                self._replace(node, [TensorAttr.of(splat, dtype)], self._all_needs(node))
            return
        tensors = [*map(self._known_integers, node.outputs)]
        if len(tensors) == 1 and tensors[0] is not None:
            self._replace(node, tensors, self._all_needs(node))
            return
        if node.op_type == "Reshape":
            self._give_constant_shape(node)
        sizes = [value for value in node.outputs if dtype_of(value) in SIZE_TYPES]
        if sizes:
            needs = self._all_needs(node)
            self._measured |= dict.fromkeys(sizes, needs if len(needs) <= _MAX_INHERITED else [node.control])
            if any(t is not None and v.first_use for t, v in zip(tensors, node.outputs, strict=True)):
                self._replace(node, tensors, needs)

    def _known_integers(self, value: SSAValue) -> TensorAttr | None:
        if (dtype := dtype_of(value)) is None or dtype not in SIZE_TYPES:
            return None
        info = self._shapes().info(value)
        numbers, limits = info.integers, np.iinfo(dtype.numpy)
        if (
            numbers is None
            or len(numbers) != info.size
            or not all(limits.min <= n <= limits.max for n in numbers)
        ):
            return None
        return TensorAttr.of(np.array(numbers, dtype.numpy).reshape(info.shape), dtype)  # pyright: ignore

    def _give_constant_shape(self, reshape: NodeOp) -> None:
        """One size may stay unknown, as -1, if the element counts provably agree and no other size is 0."""
        shapes, (data, operand) = self._shapes(), reshape.inputs
        before, after = shapes.shape(data), shapes.shape(reshape.outputs[0])
        asked = shapes.info(operand).flat_unless_wrapped()
        if operand not in self._measured or before is None or after is None or asked is None:
            return
        # A size that has overflowed does not fit the count of elements, so the node never succeeds with one.
        asked = [Symbol(a.unknowns, a.factor) if isinstance(a, Symbol) else a for a in asked]
        unknown = [dim for dim in after if not isinstance(dim, int)]
        if len(unknown) > 1 or 0 in after or product(before) != product(after) or len(asked) != len(after):
            return
        if shapes.info(operand).rank != 1 or any(a not in (-1, b) for a, b in zip(asked, after, strict=True)):
            return
        # Beside a size that turns out 0, TensorFlow works out a -1 from the sizes that are not 0.
        if -1 in asked and (asked.count(-1) > 1 or [d for d in before if not isinstance(d, int)] != unknown):
            return
        sizes, dtype = [dim if isinstance(dim, int) else -1 for dim in after], dtype_of(operand)
        if dtype is None or abs(math.prod(sizes)) > np.iinfo(dtype.numpy).max:
            return
        constant = self._body.constant(
            np.array(sizes, dtype.numpy),
            name=f"{reshape.node_name}/shape",
            controls=self._tokens(self._needs(operand)),
            device=reshape.device,
            before=reshape,
        )
        self._released += predecessors(reshape)
        set_operand(reshape, 1, constant.outputs[0])
        self._body.mark_modified(reshape)

    def _call_taken_region(self, op: RegionOp, predicate: TensorAttr) -> None:
        if isinstance(op, CaseRegionOp) and predicate.shape:
            raise Declined("the branch index must be an integer scalar")
        if not all(dtype_of(v) for v in [*incoming(op), *op.outputs] if not is_control(v)):
            raise Declined("the type of one of its values is not known")
        outliner = Outliner(
            reuse=False
        )  # The shapes that are known in a function hold only for its old callers.
        taken = self._call_taken_branch(outliner.outline_outermost(op, self._body), predicate)
        for function in outliner.functions:
            if function.sym_name != taken:
                function.detach()

    def _call_taken_branch(self, node: NodeOp, predicate: TensorAttr) -> str:
        """Returns the name of the branch."""
        body, branch = self._body, taken_branch(node, predicate.numpy())
        if not isinstance(branch, FuncAttr) or not direct_calls(node, body.module):
            raise Declined("a branch is missing, or its inputs cannot be matched to the branch's arguments")
        if "Tin" not in node.attributes or "Tout" not in node.attributes:
            raise Declined("it lacks the attribute 'Tin' or 'Tout'")
        attrs = {
            key: attribute
            for key, attribute in node.explicit_attributes.items()
            if key in ("Tin", "Tout") or (key.startswith("_") and key not in _BRANCHING_ONLY)
        }
        if asks_for_lowering(node):  # Its results must not start to wait for each other.
            attrs[LOWER_CALL] = node.attributes[LOWER_CONTROL_FLOW]
        call = body.add(
            "PartitionedCall"
            if node.signature and not node.signature.is_stateful
            else "StatefulPartitionedCall",
            [node.inputs[1:]],
            {**attrs, "f": branch},
            name=f"{node.node_name}/taken",
            controls=self._tokens(self._needs(node.inputs[0])),
            before=node,
        )
        self._released += predecessors(node)
        if LOWER_CALL in attrs:
            self._hand_over(node, call)
        else:
            body.replace(node, call)
        return branch.callee

    def _hand_over(self, node: NodeOp, call: NodeOp) -> None:
        """A lowered call keeps a name of its own.

        TensorFlow calls the nodes that it inlines `CALL/NODE`, and fails if one like `cond/Identity` exists.
        """
        body, call.device = self._body, node.device
        body.add_controls(call, node.control_inputs)
        for old, new in zip(node.results, call.results, strict=True):
            if not body.is_fed(old):
                body.redirect(old, new)
        if body.is_pinned(node):
            body.forward(node, call.outputs, [call.control])
        else:
            body.erase([node])
