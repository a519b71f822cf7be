"""The inputs behind the arguments of the functions and loop regions that TensorFlow lowers.

A lowered node waits only for the inputs that it uses. So the last use of an argument may be all that makes
a write in the caller happen.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator

from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import BlockArgument, SSAValue

from tfg_dialect.ir.node import NodeOp
from tfg_dialect.ir.order import reachable
from tfg_dialect.ir.regions import token_of
from tfg_dialect.ir.tokens import asks_for_lowering
from tfg_dialect.semantics.analysis.routes import routes_of

__all__ = ["LoweredArguments"]


class LoweredArguments:
    """A snapshot of which values each such argument stands for."""

    def __init__(self, module: ModuleOp, nodes: Iterable[NodeOp]) -> None:
        self._arguments: defaultdict[SSAValue, list[SSAValue]] = defaultdict(list)
        for node in filter(asks_for_lowering, nodes):
            routes = routes_of(node, module, lambda call: call.function)
            for value, argument in routes.copies if routes else ():
                if isinstance(argument, BlockArgument):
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
