"""Where the nodes that compute nothing pass their values: forwarding ops, calls, branches and loops."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import NamedTuple

from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import SSAValue

from tfg_dialect.errors import TfgError
from tfg_dialect.ir.node import NodeOp
from tfg_dialect.ir.ops import FuncOp
from tfg_dialect.ir.regions import LoopRegionOp, RegionOp, data_arguments, terminator_of
from tfg_dialect.ir.traits import (
    Branching,
    For,
    Forwards,
    FrameEdge,
    LoopCondition,
    Merge,
    OptionalInput,
    Switch,
    While,
)
from tfg_dialect.semantics.analysis.calls import Call, resolve_reference
from tfg_dialect.semantics.analysis.direct_calls import direct_calls, is_opaque

__all__ = ["Routes", "routes_of"]

_Values = Sequence[SSAValue]
_Interior = tuple[_Values, _Values]
"""The arguments and the results of a function or a region."""

_PASSING = (Forwards, FrameEdge, LoopCondition, OptionalInput)
_RANGE = 3
"""The inputs of a For start with its start, limit and step."""


class Routes(NamedTuple):
    """All that one node does with values."""

    copies: Sequence[tuple[SSAValue, SSAValue]]
    """Pairs of a value and one that may hold the same tensor."""
    steering: _Values = ()
    """The predicates, indices and bounds that decide which copies take place."""
    made: _Values = ()
    """What the node makes up itself: the index of a Merge or of a For."""
    functions: Sequence[FuncOp] = ()


def _concrete(call: Call) -> FuncOp:
    if call.function.is_generic:
        raise TfgError("an argument of a generic function may stand for a list")
    return call.function


def routes_of(
    node: NodeOp, module: ModuleOp, function_of: Callable[[Call], FuncOp] = _concrete
) -> Routes | None:
    """None for a node that computes, and for one whose functions are missing or do not fit it.

    `function_of` says which function a call leads into, or raises a `TfgError`. By default a generic one does.
    """
    try:
        if isinstance(node, RegionOp):
            interiors = [(data_arguments(block), terminator_of(block).values) for block in node.blocks]
            if isinstance(node, LoopRegionOp):
                return _loop(node, interiors)
            return _alternatives(node, interiors, node.inputs, ())
        if any(map(node.has_trait, _PASSING)):
            return None if is_opaque(node) else Routes(_pairs(node.inputs, node.outputs))
        if node.has_trait(Switch) or node.has_trait(Merge):
            return None if is_opaque(node) else _switch_or_merge(node)
        return _through_functions(node, module, function_of)
    except TfgError:
        return None


def _pairs(sources: _Values, targets: _Values) -> list[tuple[SSAValue, SSAValue]]:
    if len(sources) != len(targets):
        raise TfgError(f"{len(sources)} values are passed where {len(targets)} are expected")
    return list(zip(sources, targets, strict=True))


def _switch_or_merge(node: NodeOp) -> Routes:
    inputs, outputs = node.inputs, node.outputs
    if node.has_trait(Switch):
        return Routes([(value, output) for value in inputs[:1] for output in outputs], steering=inputs[1:])
    return Routes([(value, output) for value in inputs for output in outputs[:1]], made=outputs[1:])


def _through_functions(
    node: NodeOp, module: ModuleOp, function_of: Callable[[Call], FuncOp]
) -> Routes | None:
    if node.has_trait(For):
        body = resolve_reference(module, node.attributes.get("body"))
        calls = [] if body is None or is_opaque(node) else [body]
    else:
        calls = direct_calls(node, module)
    if not calls:
        return None
    functions = [function_of(call) for call in calls]
    interiors = [(function.argument_values, function.return_op.values) for function in functions]
    if node.has_trait(While) or node.has_trait(For):
        return _loop(node, interiors)._replace(functions=functions)
    leading = int(node.has_trait(Branching))
    routes = _alternatives(node, interiors, node.inputs[:leading], node.inputs[leading:])
    return routes._replace(functions=functions)


def _alternatives(node: NodeOp, interiors: Sequence[_Interior], steering: _Values, given: _Values) -> Routes:
    copies: list[tuple[SSAValue, SSAValue]] = []
    for arguments, results in interiors:
        copies += _pairs(given, arguments) + _pairs(results, node.outputs)
    return Routes(copies, steering)


def _loop(node: NodeOp, interiors: Sequence[_Interior]) -> Routes:
    """A While has a condition and a body. A For has only a body, whose first argument is the index."""
    arguments, results = interiors[-1]
    if len(interiors) == 1:
        initial, steering, made = node.inputs[_RANGE:], node.inputs[:_RANGE], arguments[:1]
        receivers = [arguments[1:], node.outputs]
    else:
        tested, verdict = interiors[0]
        initial, steering, made = node.inputs, verdict[:1], ()
        receivers = [tested, arguments, node.outputs]
    copies = [pair for given in (initial, results) for taken in receivers for pair in _pairs(given, taken)]
    return Routes(copies, steering, made)
