"""Follows the batch through a graph, to find the operands in which its size is written."""

from __future__ import annotations

import math
import re
from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from xdsl.dialects.builtin import ModuleOp

from tfg_dialect.errors import TfgError
from tfg_dialect.ir.attribute_kinds import declared_shape
from tfg_dialect.ir.node import NodeOp
from tfg_dialect.ir.traits import HandlesItems, HasDataFormat, MeasuresShape
from tfg_dialect.ir.verifier.malformed import is_malformed
from tfg_dialect.semantics.analysis.shape_contexts import Context
from tfg_dialect.semantics.analysis.shapes import ShapeAnalysis
from tfg_dialect.semantics.ops.shape_support.tensor_info import UNKNOWN, TensorInfo
from tfg_dialect.transforms.rewriting.batch_size.placement import BatchPosition, place_batch

__all__ = ["BatchTracker", "WrittenSize"]

_PRIMES = 10007, 10009, 10037, 10039, 10061, 10067, 10069, 10079
_Sizes = tuple[int | None, ...]


class WrittenSize(NamedTuple):
    """The input `operand` of a node is a shape, whose element `target.axis` is a multiple of the old batch size.

    The node's input `data` has the batch at `source`. `sizes` are all elements of the shape, as far as known.
    """

    operand: int
    target: BatchPosition
    data: int
    source: BatchPosition
    sizes: _Sizes


@dataclass
class _Finding:
    """What one visit of a node has shown."""

    written: WrittenSize | None = None
    problem: str = ""
    is_ambiguous: bool = False
    mixes_examples: bool = False


class BatchTracker(ShapeAnalysis):
    """Infers shapes as if the batch size were a large prime, so that each multiple of that holds the batch.

    A number, unlike a symbol, keeps its meaning in calls, in tensor lists and in arithmetic on sizes.

    Args:
        inputs: The placeholders whose first axis is the batch.
        old_size: The batch size that the graph was written for, if they state it.
        shapes: The graph's shapes as they are.
        trusts_ones: Whether a batch of 1 may be merged into another axis.
    """

    def __init__(
        self,
        module: ModuleOp,
        inputs: Collection[NodeOp],
        old_size: int | None,
        shapes: ShapeAnalysis,
        *,
        trusts_ones: bool = True,
    ) -> None:
        self._inputs, self._old_size, self._trusts_ones = set(inputs), old_size, trusts_ones
        infos = (info for context in shapes.contexts for info in context.infos.values())
        sizes = {size for info in infos for size in info.static_shape or () if size}
        self._prime = next((p for p in _PRIMES if all(size % p for size in sizes)), _PRIMES[0])
        self._outers: dict[int, int | None] = {1: 1}
        """`BatchPosition.outer` for each factor."""
        self._findings: dict[tuple[Context, NodeOp], _Finding] = {}
        super().__init__(module)
        self.written: dict[NodeOp, WrittenSize] = {}
        self.problems = {node: self._with_symbol(reason) for node, reason in self.contradictions.items()}
        """The nodes that may not work with another batch size, and why."""
        self.mixing: list[NodeOp] = []
        """Those that take a batch and give none."""
        self.has_ambiguity = False
        self._gather_findings()

    def _gather_findings(self) -> None:
        by_node, live = defaultdict[NodeOp, list[_Finding]](list), set(self.contexts)
        for (context, node), finding in self._findings.items():
            if context in live and (context in self._called or finding.written):
                by_node[node].append(finding)
        for node, findings in by_node.items():
            self.has_ambiguity |= any(finding.is_ambiguous for finding in findings)
            if any(finding.mixes_examples for finding in findings):
                self.mixing.append(node)
            if problem := next((finding.problem for finding in findings if finding.problem), None):
                self.problems[node] = problem
            elif len({finding.written for finding in findings}) > 1:
                self.problems[node] = "the calls of its function need different shapes; see tfg-inline"
            elif findings[0].written:
                self.written[node] = findings[0].written

    def _with_symbol(self, reason: str) -> str:
        def respelled(number: re.Match[str]) -> str:
            factor, rest = divmod(int(number[0]), self._prime)
            return number[0] if rest or not factor else "batch" if factor == 1 else f"{factor}*batch"

        return re.sub(r"\d+", respelled, reason)

    def _with_feeds(self, node: NodeOp, found: list[TensorInfo], context: Context) -> list[TensorInfo]:
        found = super()._with_feeds(node, [UNKNOWN] if node in self._inputs else found, context)
        return self._input_info(node, found[0]) if node in self._inputs else found

    def _input_info(self, node: NodeOp, fed: TensorInfo = UNKNOWN) -> list[TensorInfo]:
        shape = fed.static_shape or declared_shape(node)
        return [TensorInfo.of_shape((self._prime, *shape[1:]))]

    def _by_rule(self, node: NodeOp, context: Context) -> list[TensorInfo]:
        if node in self._inputs:
            return self._input_info(node)
        inputs = [context.infos.get(value, UNKNOWN) for value in node.inputs]
        layout, finding = node.get_trait(HasDataFormat), _Finding()
        try:
            if node.op_type == "Reshape" and not is_malformed(node):
                self._findings[context, node] = finding
                self._visit_reshape(inputs[0], inputs[1], finding)
            elif layout is not None and layout.per_axis == (0,) and not is_malformed(node):
                self._findings[context, node] = finding
                self._visit_transposed_convolution(inputs, layout.image, finding)
        except TfgError as error:
            finding.problem = str(error)
            return []
        found = self._as_rewritten(node, context, finding.written)
        if not finding.written:
            loses_batch = self._loses_batch(node, inputs, found)
            if problem := self._why_examples_may_be_lost(node, inputs, found, loses_batch=loses_batch):
                self._findings[context, node] = replace(finding, problem=problem)
            elif loses_batch:
                self._findings[context, node] = replace(finding, mixes_examples=True)
        if node.op_type != "Reshape":
            self._note_new_factors(inputs, found)
        return found

    def _as_rewritten(self, node: NodeOp, context: Context, written: WrittenSize | None) -> list[TensorInfo]:
        if written is None:
            return super()._by_rule(node, context)
        operand = node.inputs[written.operand]
        old = context.infos[operand]
        elements = [*(old.flat() or ())]
        elements[written.target.axis] = written.target.factor * self._prime
        context.infos[operand] = TensorInfo.of_elements(elements)
        found = super()._by_rule(node, context)
        context.infos[operand] = old
        return found

    def _positions(self, sizes: Sequence[object] | None) -> list[BatchPosition]:
        return [
            BatchPosition(axis, size // self._prime, self._outers.get(size // self._prime))
            for axis, size in enumerate(sizes or ())
            if isinstance(size, int) and size > 0 and size % self._prime == 0
        ]

    def _visit_reshape(self, x: TensorInfo, shape: TensorInfo, finding: _Finding) -> None:
        if shape.flat() is None:
            return
        sizes, batches, before = _numbers(shape), self._positions(x.shape), x.static_shape
        if not batches or before is None:
            if x.size is None and self._old_size is not None and sizes[:1] == (self._old_size,):
                raise TfgError("its first size may be the batch size, but its input's shape is not known")
            return
        batch, per_example = batches[0], (x.size or 0) // self._prime
        size = self._prime if self._positions(sizes) else self._size_written_for(sizes, per_example)
        completed = _completed(sizes, per_example * size)
        placement = place_batch(before, batch, size, completed) if len(batches) == 1 else None
        if placement is None:
            if size != self._prime and not self._may_be_open(sizes, batch):
                raise TfgError("no single axis of its result is known to be the batch axis")
            return
        target = placement.position
        self._note_outer(target.factor, target.outer)
        if size == self._prime or sizes[target.axis] == -1:  # It takes any batch size as it is.
            return
        if placement.is_ambiguous and not self._trusts_ones:
            raise TfgError("it drops the batch axis, so later nodes may expect a single example")
        finding.is_ambiguous = placement.is_ambiguous
        finding.written = WrittenSize(1, target, 0, batch, completed)

    def _size_written_for(self, sizes: _Sizes, per_example: int) -> int:
        """A shape that states every size tells it. That serves where the inputs have been changed already."""
        if not per_example or None in sizes or -1 in sizes:
            return self._old_size or self._prime
        size, rest = divmod(math.prod(length or 0 for length in sizes), per_example)
        if rest or size <= 0:
            raise TfgError("its result cannot hold a whole number of examples")
        return size

    def _may_be_open(self, sizes: _Sizes, batch: BatchPosition) -> bool:
        """Whether the batch can only go into a size that is computed or left to the Reshape."""
        if batch.axis == 0 and batch.outer == 1:
            return sizes[:1] in ((-1,), (None,))
        return (-1 in sizes or None in sizes) and self._old_size not in sizes

    def _note_outer(self, factor: int, outer: int | None) -> None:
        if factor > 1 and self._outers.setdefault(factor, outer) != outer:
            self._outers[factor] = None

    def _note_new_factors(self, inputs: Sequence[TensorInfo], found: Sequence[TensorInfo]) -> None:
        """A ConcatV2 or a Tile makes a multiple of the batch, in an order that is not followed."""
        given = {position.factor for info in inputs for position in self._positions(info.shape)}
        if not given:
            return
        for position in (position for info in found for position in self._positions(info.shape)):
            if position.factor not in given:
                self._note_outer(position.factor, None)

    def _visit_transposed_convolution(
        self, inputs: Sequence[TensorInfo], image: int, finding: _Finding
    ) -> None:
        sizes = _numbers(inputs[0])
        batches = self._positions((inputs[image].shape or ())[:1])
        if batches and len(sizes) > 2 and sizes[0] is not None and not self._positions(sizes[:1]):
            finding.written = WrittenSize(0, batches[0], image, batches[0], sizes)

    def _why_examples_may_be_lost(
        self, node: NodeOp, inputs: Sequence[TensorInfo], found: Sequence[TensorInfo], *, loses_batch: bool
    ) -> str:
        """These nodes would not fail on a larger batch, but quietly leave out its last examples."""
        if self._old_size is None:
            return ""
        positions = [position for info in inputs for position in self._positions(info.shape)]
        if any(position.axis == 0 for position in positions) and _makes_items_of_rows(node):
            return "it splits the batch into a list, and the loop over that list may have a fixed trip count"
        if self._old_size > 1 and found and loses_batch:
            sizes = found[0].static_shape or ()
            alike = [info.shape for info in inputs if len(info.shape or ()) == len(sizes)]
            batches = (position for shape in alike for position in self._positions(shape))
            if any(sizes[batch.axis] == batch.factor * self._old_size for batch in batches):
                return "its result always has as many rows as the old batch size"
        return ""

    def _loses_batch(self, node: NodeOp, inputs: Sequence[TensorInfo], found: Sequence[TensorInfo]) -> bool:
        if node.has_trait(MeasuresShape) or not any(self._positions(info.shape) for info in inputs):
            return False
        if (layout := node.get_trait(HasDataFormat)) is not None and layout.image < len(inputs):
            return any(position.axis for position in self._positions(inputs[layout.image].shape))
        is_static = bool(found) and all(info.size is not None and info.handle is None for info in found)
        return is_static and not any(self._positions(info.shape) for info in found)


def _makes_items_of_rows(node: NodeOp) -> bool:
    access = node.get_trait(HandlesItems)
    return (
        access.rows is not None
        if access
        else node.op_type in ("TensorArrayScatterV2", "TensorArrayScatterV3")
    )


def _numbers(shape: TensorInfo) -> _Sizes:
    return tuple(size if isinstance(size, int) else None for size in shape.flat() or ())


def _completed(sizes: _Sizes, count: int) -> _Sizes:
    """With the size that -1 stands for in a tensor of `count` elements, if that is known. An unknown count is 0."""
    product = math.prod(size or 0 for size in sizes if size != -1)
    missing = count // product if count and product > 0 and count % product == 0 else -1
    return tuple(missing if size == -1 else size for size in sizes)
