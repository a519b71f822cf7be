"""The patterns that put StableHLO in the place of the checked form's nodes, regions and function."""

from __future__ import annotations

from collections.abc import Collection, Sequence

from xdsl.dialects import func
from xdsl.dialects.builtin import ArrayAttr, DictionaryAttr
from xdsl.ir import Block, Operation, Region, SSAValue
from xdsl.pattern_rewriter import PatternRewriter, PatternRewriteWalker, RewritePattern
from xdsl.rewriter import Rewriter
from xdsl.transforms.dead_code_elimination import region_dce

from tfg_dialect.errors import OpBug, TfgError
from tfg_dialect.forms.checked_form import MAIN, VARIABLE
from tfg_dialect.forms.obstacles import Obstacles
from tfg_dialect.ir.attributes import text_of
from tfg_dialect.ir.node import NodeOp
from tfg_dialect.ir.ops import FuncOp, Parameter
from tfg_dialect.ir.regions import (
    CaseRegionOp,
    LoopRegionOp,
    RegionOp,
    data_arguments,
    nested_nodes,
    terminator_of,
)
from tfg_dialect.ir.tensor import Array, TensorAttr
from tfg_dialect.ir.traits import Constant
from tfg_dialect.ir.types import dtype_of, shape_of
from tfg_dialect.ir.uses import redirect_uses
from tfg_dialect.semantics.ops.core.faults import name_node
from tfg_dialect.stablehlo import regions
from tfg_dialect.stablehlo.base import is_element_type, static_type
from tfg_dialect.stablehlo.values import NotConstant, Value, building_in
from tfg_dialect.transforms.rewriting.stablehlo.reasons import (
    reason_from_types,
    reason_not_constant,
    waiting_for_sizes,
)
from tfg_dialect.transforms.rewriting.stablehlo.table import all_lowerings, apply_lowering

__all__ = ["lower_function"]


def lower_function(function: FuncOp, obstacles: Obstacles, ops: Collection[str] = ()) -> None:
    """Lowers the nodes of the checked form, or those of some `ops`. If none is left, it becomes a `func.func`."""
    for argument in function.arguments:
        _note_unknown_sizes(argument, obstacles)
    # Constants come last, so that lowerings find their values, and those that only they used need no copy.
    for pattern in (LowerNodes(obstacles, ops), LowerConstants(obstacles, ops)):
        PatternRewriteWalker(pattern, apply_recursively=False, walk_regions_first=True).rewrite_region(
            function.regions[0]
        )
        if pattern.bug is not None:
            raise pattern.bug
    left = nested_nodes(function)
    if not left and not obstacles:
        _lower_signature(function)
    # An obstacle that only follows from another is no help to the user, unless it is all that there is to say.
    for node in waiting_for_sizes(left):
        obstacles.nodes.pop(node.node_name, None)
    for node in () if obstacles else left:
        obstacles.add_node(node.node_name, node.op_type, "its operands are not all tensors of known sizes")


def _note_unknown_sizes(argument: Parameter, obstacles: Obstacles) -> None:
    shape, dtype = shape_of(argument.type), dtype_of(argument.type)
    if not is_element_type(dtype):
        obstacles.other_inputs.append(f"input '{argument.name}' is of type {dtype}, which cannot be lowered")
    elif VARIABLE in argument.attributes and (shape is None or None in shape):
        obstacles.add_variable(text_of(argument.attributes[VARIABLE]), dtype)
    elif shape is None or None in shape:
        obstacles.add_input(argument.name, shape, dtype)


class LowerNodes(RewritePattern):
    """A node that cannot be lowered stays, and `obstacles` learns why."""

    def __init__(self, obstacles: Obstacles, ops: Collection[str]) -> None:
        self._obstacles, self._ops = obstacles, ops
        self.bug: OpBug | None = None
        """Kept for later, since xDSL would print the whole module into an exception that passes through it."""

    def applies_to(self, node: NodeOp) -> bool:
        return not node.has_trait(Constant) and (not self._ops or node.op_type in self._ops)

    def match_and_rewrite(self, op: Operation, rewriter: PatternRewriter, /) -> None:
        if not isinstance(op, NodeOp) or op.node_name in self._obstacles.nodes or not self.applies_to(op):
            return
        if any(static_type(value.type) is None for value in (*op.inputs, *op.outputs)) or not (
            op.regions or op.op_type in all_lowerings()
        ):
            reason_from_types(op, self._obstacles)
        elif not isinstance(op, RegionOp):
            self._lower_node(op, rewriter)
        elif not nested_nodes(op):
            lowered = _lowered_control_flow(op)
            _replace(op, [lowered], lowered.results, rewriter)

    def _lower_node(self, node: NodeOp, rewriter: PatternRewriter) -> None:
        scratch, inputs = Block(), [Value(value, _elements_of(value)) for value in node.inputs]
        try:
            with building_in(scratch):
                results = apply_lowering(
                    node.op_type, inputs, node.attrs, [Value(v).type for v in node.outputs]
                )
        except NotConstant as error:
            reason_not_constant(node, error.value.ssa, self._obstacles)
        except TfgError as reason:
            self._obstacles.add_node(node.node_name, node.op_type, str(reason))
        except OpBug as bug:
            name_node(bug, node)
            self.bug = self.bug or bug
        else:
            _replace(
                node, [*map(scratch.detach_op, [*scratch.ops])], [value.ssa for value in results], rewriter
            )
        scratch.drop_all_references()


class LowerConstants(LowerNodes):
    def applies_to(self, node: NodeOp) -> bool:
        users = (use.operation for use in node.results[0].uses)
        return node.has_trait(Constant) and (
            not self._ops or not all(op.name.startswith("tfg.") for op in users)
        )

    def match_and_rewrite(self, op: Operation, rewriter: PatternRewriter, /) -> None:
        if isinstance(op, NodeOp) and op.has_trait(Constant) and op.results[0].first_use is None:
            _replace(op, [], [None], rewriter)
        else:
            super().match_and_rewrite(op, rewriter)


def _elements_of(value: SSAValue) -> Array | None:
    node = value.owner
    tensor = node.attributes.get("value") if isinstance(node, NodeOp) and node.has_trait(Constant) else None
    return tensor.numpy() if isinstance(tensor, TensorAttr) and tensor.is_readable else None


def _replace(
    node: NodeOp, ops: Sequence[Operation], results: Sequence[SSAValue | None], rewriter: PatternRewriter
) -> None:
    """What waited for the node waits for the effect before it instead."""
    for use in [*node.control.uses]:
        user = use.operation
        user.operands = [
            *(value for value in user.operands if value is not node.control),
            *node.control_inputs,
        ]
        if "control_ret_attrs" in user.properties and not node.control_inputs:
            user.properties["control_ret_attrs"] = ArrayAttr(())
    rewriter.insert(ops)
    for old, new in zip(node.outputs, results, strict=True):
        if new is not None:
            redirect_uses(old, new)
    rewriter.erase(node)
    node.attributes = {}  # Cycles would keep a weight alive until the collector runs.


def _moved(block: Block, arguments: Sequence[SSAValue], end: Operation) -> Region:
    """A region with the ops of `block`, which takes only `arguments` and ends with `end`."""
    assert block.last_op is not None
    block.erase_op(block.last_op)
    moved = Block([*map(block.detach_op, [*block.ops]), end], arg_types=[value.type for value in arguments])
    for old, new in zip(arguments, moved.args, strict=True):
        redirect_uses(old, new)
    return Region(moved)


def _lowered_control_flow(op: RegionOp) -> Operation:
    bodies: list[Region] = []
    for block in op.blocks:
        values, is_condition = terminator_of(block).values, isinstance(op, LoopRegionOp) and not bodies
        end = regions.ReturnOp.create(operands=values[:1] if is_condition else values)
        bodies.append(_moved(block, data_arguments(block), end))
    if isinstance(op, LoopRegionOp):
        return regions.WhileOp.of(op.inputs, bodies)
    op_class = regions.CaseOp if isinstance(op, CaseRegionOp) else regions.IfOp
    return op_class.of(op.inputs, bodies, results=[Value(value).type for value in op.outputs])


def _lower_signature(function: FuncOp) -> None:
    arguments, results = function.arguments, function.returns
    body = _moved(function.block, function.argument_values, func.ReturnOp(*function.return_op.values))
    region_dce(body)
    lowered = func.FuncOp(
        MAIN,
        ([argument.type for argument in arguments], [result.type for result in results]),
        body,
        arg_attrs=_dictionaries(arguments),
        res_attrs=_dictionaries(results),
    )
    Rewriter.replace_op(function, lowered)


def _dictionaries(parameters: Sequence[Parameter]) -> ArrayAttr[DictionaryAttr]:
    return ArrayAttr(DictionaryAttr(parameter.attributes) for parameter in parameters)
