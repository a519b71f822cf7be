"""Whether regions still equal the functions that they were made from, so that those can be called again."""

from __future__ import annotations

from xdsl.ir import Block, BlockArgument, SSAValue

from tfg_dialect.editing.body import Body
from tfg_dialect.ir.attributes import text_of
from tfg_dialect.ir.module import functions_of
from tfg_dialect.ir.node import NodeOp
from tfg_dialect.ir.ops import FuncOp
from tfg_dialect.ir.regions import (
    ConditionOp,
    LoopRegionOp,
    RegionOp,
    data_arguments,
    terminator_of,
    token_of,
)
from tfg_dialect.ir.types import dtype_of
from tfg_dialect.ir.uses import producer

__all__ = ["original_call"]


def original_call(op: RegionOp, body: Body) -> tuple[list[FuncOp], list[SSAValue]] | None:
    """The functions, and what to pass them after the op's own inputs. None if anything differs."""
    functions: list[FuncOp] = []
    bound: dict[int, SSAValue] = {}
    for block, info in zip(op.blocks, op.infos, strict=True):
        function = functions_of(body.module).get(text_of(info.attributes.data.get("sym_name")))
        if function is None or function.is_generic or function is body.op:
            return None
        if isinstance(op, LoopRegionOp):
            pairs = [(value, token_of(value)) for value in data_arguments(block)]
            bound = dict(enumerate(value for pair in pairs for value in pair))
            if len(bound) != len(function.block.args):
                return None
        if not _matches(block, function, bound):
            return None
        functions.append(function)
    for function in functions:
        for argument in function.argument_values:
            if argument.index not in bound or dtype_of(bound[argument.index]) != dtype_of(argument):
                return None
    if isinstance(op, LoopRegionOp):
        return functions, []
    counts = {len(function.block.args) for function in functions}
    values = [bound[index] for index in range(0, max(counts), 2)]
    captures = set(op.captures)
    tokens_fit = all(_is_token_of(token, bound[i - 1], body) for i, token in bound.items() if i % 2)
    return (functions, values) if len(counts) == 1 and tokens_fit and captures >= {*values} else None


def _is_token_of(token: SSAValue, value: SSAValue, body: Body) -> bool:
    if isinstance(value, BlockArgument):
        return token is token_of(value)
    node = producer(value)
    return node is not None and token is node.control and body.has_own_token(value)


def _matches(block: Block, function: FuncOp, bound: dict[int, SSAValue]) -> bool:
    """`bound` has the value for each block argument of the function, and gains those that this implies."""
    (*ours, _), (*theirs, their_end) = block.ops, function.block.ops
    if len(ours) != len(theirs):
        return False
    same: dict[SSAValue, SSAValue] = {}
    edges: list[tuple[list[SSAValue], list[SSAValue]]] = []
    for our, their in zip(ours, theirs, strict=True):
        if not isinstance(our, NodeOp) or type(our) is not type(their) or our.attributes != their.attributes:
            return False
        if len(our.results) != len(their.results):
            return False
        same.update(zip(their.results, our.results, strict=True))
        edges.append(([*our.operands], [*their.operands]))
    end = terminator_of(block)
    values = end.values[:1] if isinstance(end, ConditionOp) else end.values
    edges.append(([*values, *end.controls], [*their_end.operands]))

    def corresponds(our: SSAValue, their: SSAValue) -> bool:
        if isinstance(their, BlockArgument):
            return bound.setdefault(their.index, our) is our
        return same.get(their) is our

    return all(len(a) == len(b) and all(map(corresponds, a, b)) for a, b in edges)
