"""Explains why a node cannot be lowered. A node that fails only because of an earlier one is not reported."""

from __future__ import annotations

from collections.abc import Iterable

from xdsl.ir import BlockArgument, SSAValue

from tfg_dialect.dtypes import DType
from tfg_dialect.forms.obstacles import Obstacles
from tfg_dialect.ir.node import NodeOp
from tfg_dialect.ir.ops import FuncOp
from tfg_dialect.ir.regions import RegionOp, terminator_of
from tfg_dialect.ir.traits import Constant, FillsLike, MeasuresShape, Placeholder
from tfg_dialect.ir.types import dtype_of, shape_of
from tfg_dialect.ir.uses import comes_from, producer
from tfg_dialect.stablehlo.base import is_element_type, static_type
from tfg_dialect.transforms.rewriting.stablehlo.table import all_lowerings

__all__ = ["reason_from_types", "reason_not_constant", "waiting_for_sizes"]


def waiting_for_sizes(nodes: Iterable[NodeOp]) -> set[NodeOp]:
    """Those of the sorted `nodes` that would have been folded if all sizes were known."""
    waiting: set[NodeOp] = set()
    for node in nodes:
        sources = [producer(value) for value in node.inputs if not comes_from(value, Constant)]
        if (
            node.has_trait(MeasuresShape)
            or node.has_trait(FillsLike)
            or (sources and waiting.issuperset(sources))
        ):
            waiting.add(node)
    return waiting


def reason_from_types(node: NodeOp, obstacles: Obstacles) -> None:
    """For a node without a lowering, or with a value that has no static type of StableHLO."""

    def add(reason: str, *, follows_from_sizes: bool = False) -> None:
        obstacles.add_node(node.node_name, node.op_type, reason, follows_from_sizes=follows_from_sizes)

    dtypes = [*map(dtype_of, (*node.inputs, *node.outputs))]
    lacking = next((dtype for dtype in dtypes if dtype and not is_element_type(dtype)), None)
    if node.has_trait(Constant) and all(isinstance(use.operation, NodeOp) for use in node.results[0].uses):
        return
    if node.has_trait(Placeholder):  # It stands in for an operand of an obstacle.
        return
    if lacking == DType.VARIANT:
        add(obstacles.reason_for_lists, follows_from_sizes=True)
    elif lacking is not None:
        add(f"tensors of {lacking} cannot be lowered")
    elif not node.regions and node.op_type not in all_lowerings():
        also = ", and the size of its result is not known" if _has_unknown_size_of_its_own(node) else ""
        add(f"it has no lowering{also}")
    elif _has_unknown_size_of_its_own(node):
        add(_why_unknown(node), follows_from_sizes=True)


def _why_unknown(node: NodeOp) -> str:
    if node.regions:
        return "a value has different shapes in its branches or iterations"
    for slot, value in reversed([*zip(node.layout.inputs or (), node.inputs, strict=False)]):
        if slot.dtype and slot.dtype.is_integer and not comes_from(value, Constant):
            return f"the size of its result depends on its input '{slot.name}'{_how_to_fix(value)}"
    return "the size of its result depends on the values of its inputs"


def _how_to_fix(value: SSAValue) -> str:
    is_input = isinstance(value, BlockArgument) and isinstance(value.block.parent_op(), FuncOp)
    return "; tfg-bind can make that input a constant" if is_input else ""


def _has_unknown_size_of_its_own(node: NodeOp) -> bool:
    given = [*node.inputs]
    if isinstance(node, RegionOp) and not node.blocks[0].args:
        given += [value for block in node.blocks for value in terminator_of(block).values]
    is_unknown = any((shape := shape_of(value)) is None or None in shape for value in node.outputs)
    return is_unknown and all(static_type(value.type) for value in given)


def reason_not_constant(node: NodeOp, value: SSAValue, obstacles: Obstacles) -> None:
    slots = zip(node.layout.inputs or (), node.inputs, strict=False)
    name = next((f" '{slot.name}'" for slot, given in slots if given is value), "")
    reason = f"its input{name} must be a constant{_how_to_fix(value)}"
    obstacles.add_node(node.node_name, node.op_type, reason, follows_from_sizes=True)
