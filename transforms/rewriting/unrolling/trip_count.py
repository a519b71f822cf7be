"""How often a loop runs."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping

from xdsl.ir import BlockArgument, OpResult, SSAValue

from tfg_dialect.errors import TfgError
from tfg_dialect.ir.module import body_of
from tfg_dialect.ir.node import NodeOp
from tfg_dialect.ir.ops import FuncOp
from tfg_dialect.ir.order import reachable
from tfg_dialect.ir.tensor import Array
from tfg_dialect.transforms.rewriting.unrolling.known_values import KnownValues

__all__ = ["arguments_behind", "count_of_while", "range_of_for"]

_InCall = Callable[[FuncOp, Mapping[SSAValue, Array | None]], KnownValues]


def _unknown_count(loop: NodeOp) -> TfgError:
    remedy = "--feeds, which can fix the size of an input"
    if isinstance(body_of(loop), FuncOp):
        remedy += ", and tfg-inline{aggressive=true}"
    return TfgError(f"its number of iterations is not known; see {remedy}")


def range_of_for(loop: NodeOp, known: KnownValues) -> range:
    start, limit, step = map(known.integer, loop.inputs[:3])
    if start is None or limit is None or step is None:
        raise _unknown_count(loop)
    if not step or (limit - start) * step < 0:
        raise TfgError("its counter never reaches its limit")
    return range(start, limit, step)


def count_of_while(
    loop: NodeOp, condition: FuncOp, step: FuncOp, known: KnownValues, in_call: _InCall, most: int
) -> int:
    """Runs the loop on just the values that decide its end. It stops counting at `most + 1`."""
    results = step.return_op.values
    tested = arguments_behind(condition.return_op.values)
    deciding = reachable(tested, lambda position: arguments_behind([results[position]]))
    carried = {position: known.of(loop.inputs[position]) for position in deciding}

    def called(function: FuncOp) -> KnownValues:
        arguments = function.argument_values
        return in_call(function, {arguments[position]: array for position, array in carried.items()})

    for count in range(most + 1):
        verdict = called(condition).of(condition.return_op.values[0])
        if verdict is None or verdict.ndim:
            raise _unknown_count(loop)
        if not verdict.item():
            return count
        in_step = called(step)
        carried = {position: in_step.of(results[position]) for position in deciding}
    return most + 1


def arguments_behind(values: Iterable[SSAValue]) -> set[int]:
    """The positions of the arguments that these values of a function wait for."""
    used = reachable(values, lambda value: value.op.operands if isinstance(value, OpResult) else ())
    return {value.index // 2 for value in used if isinstance(value, BlockArgument)}
