"""Copies of nodes and functions. Attributes are shared, so weights are not duplicated."""

from __future__ import annotations

from collections.abc import Iterable

from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Block, Operation, Region, SSAValue

from tfg_dialect.ir.base_ops import GetResultOp
from tfg_dialect.ir.node import NodeOp
from tfg_dialect.ir.ops import FuncOp, ReturnOp
from tfg_dialect.xdsl_internals import operands_of

__all__ = ["copy_function", "copy_ops", "place_beside", "unconnected_copy"]


def unconnected_copy(node: NodeOp) -> NodeOp:
    """A node like `node`, in no body and without operands."""
    return type(node)([result.type for result in node.results], dict(node.attributes), node.location)


def copy_ops(ops: Iterable[Operation], values: dict[SSAValue, SSAValue]) -> list[Operation]:
    """Copies nodes and `get_result`s. `values` maps what they use from outside, and gains their results."""
    ops = list(ops)
    nodes = {op: unconnected_copy(op) for op in ops if isinstance(op, NodeOp)}
    copies: dict[Operation, Operation] = {}
    for node, copy in nodes.items():
        copies[node] = copy
        values.update(zip(node.results, copy.results, strict=True))
    for op in ops:
        if isinstance(op, GetResultOp):
            copies[op] = GetResultOp(values[op.source], op.output, op.position)
            values[op.results[0]] = copies[op].results[0]
    for node, copy in nodes.items():
        copy.connect([values[operand] for operand in operands_of(node)])
        for region in node.regions:
            region.clone_into(target := Region(), value_mapper=values)
            copy.add_region(target)
    return [copies[op] for op in ops if op in copies]


def copy_function(function: FuncOp, name: str) -> FuncOp:
    """A copy that is in no module."""
    copy = FuncOp(name, function.arguments, function.returns)
    copy.properties = {**function.properties, "sym_name": copy.properties["sym_name"]}
    copy.attributes = dict(function.attributes)
    values: dict[SSAValue, SSAValue] = dict(zip(function.block.args, copy.block.args, strict=True))
    copy.block.add_ops(copy_ops(function.block.ops, values))
    end = function.return_op
    copy.block.add_op(ReturnOp.create(operands=[values[v] for v in end.operands], properties=end.properties))
    return copy


def place_beside(function: FuncOp, module: ModuleOp | None) -> FuncOp:
    """Lets a function that is in no module see the functions and op signatures of `module`.

    The module does not list it, so it is never printed or exported. `detach` undoes this.
    """
    if module is not None:
        Block([function]).parent = module.body
    return function
