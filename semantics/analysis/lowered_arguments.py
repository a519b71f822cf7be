"""What lies behind the arguments of the functions and loop regions that TensorFlow lowers.

A lowered node waits only for the inputs that it uses. So the last use of an argument may be all that makes
a write in the caller happen.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Block, BlockArgument, SSAValue

from tfg_dialect.ir.node import NodeOp
from tfg_dialect.ir.order import reachable
from tfg_dialect.ir.regions import LoopRegionOp, terminator_of, token_of
from tfg_dialect.ir.tokens import asks_for_lowering
from tfg_dialect.ir.traits import Branching, While
from tfg_dialect.semantics.analysis.direct_calls import direct_calls

__all__ = ["LoweredArguments"]


class LoweredArguments:
    """A snapshot of which values each such argument stands for."""

    def __init__(self, module: ModuleOp, nodes: Iterable[NodeOp]) -> None:
        self._arguments: defaultdict[SSAValue, list[SSAValue]] = defaultdict(list)
        for node in filter(asks_for_lowering, nodes):
            for values, arguments in _passed(node, module):
                for value, argument in zip(values, arguments, strict=False):
                    assert isinstance(argument, BlockArgument)
                    self._arguments[value] += argument, token_of(argument)

    def __bool__(self) -> bool:
        return bool(self._arguments)

    def following(self, nodes: Iterable[NodeOp]) -> list[SSAValue]:
        """The arguments, and their tokens, that may wait for one of `nodes`."""
        seen: set[object] = set()

        def onwards(value: SSAValue) -> Iterator[SSAValue]:
            yield from self._arguments.get(value, ())
            for use in value.uses:
                # An op with regions gives what they yield.
                op = use.operation if use.operation.results else use.operation.parent_op()
                if op is not None and op not in seen:
                    seen.add(op)
                    yield from op.results

        found = reachable((value for node in nodes for value in list[SSAValue](node.results)), onwards)
        return [value for value in found if isinstance(value, BlockArgument)]


def _passed(node: NodeOp, module: ModuleOp) -> Iterator[tuple[Sequence[SSAValue], Sequence[SSAValue]]]:
    """Lists of values, each with the arguments that get them."""
    if isinstance(node, LoopRegionOp):
        blocks: Sequence[Block] = node.blocks
        for values in node.initial_values, terminator_of(node.body_block).values:
            yield from ((values, node.carried(block)) for block in blocks)
    elif not node.regions:
        functions = [call.function for call in direct_calls(node, module)]
        inputs = [node.inputs[node.has_trait(Branching) :]]
        inputs += [body.return_op.values for body in functions[1:] if node.has_trait(While)]
        yield from ((values, function.argument_values) for values in inputs for function in functions)
