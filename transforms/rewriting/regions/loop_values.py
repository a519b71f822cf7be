"""Takes values that never change out of what a loop carries."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import TypeVar

from xdsl.dialects.builtin import ArrayAttr
from xdsl.ir import Attribute, Block, SSAValue

from tfg_dialect.editing.body import Body
from tfg_dialect.forms.outlining import OF_ARGUMENT_POSITIONS, OF_LOOP_POSITIONS
from tfg_dialect.ir.attributes import RegionAttr, RegionInfo
from tfg_dialect.ir.node import NAME
from tfg_dialect.ir.regions import (
    ConditionOp,
    LoopRegionOp,
    WhileRegionOp,
    data_arguments,
    loop_block,
    terminator_of,
    token_of,
)
from tfg_dialect.ir.tokens import asks_for_lowering
from tfg_dialect.ir.uses import redirect_uses
from tfg_dialect.semantics.analysis.buffers import is_reference
from tfg_dialect.semantics.analysis.hazards import Hazard, Hazards

__all__ = ["capture_instead"]

_T = TypeVar("_T")


def capture_instead(loop: LoopRegionOp, candidates: Iterable[int], body: Body, hazards: Hazards) -> None:
    """The regions capture those initial values, by index, that the loop yields as it got them."""
    initial, carried = loop.initial_values, loop.carried(loop.body_block)
    yielded = terminator_of(loop.body_block).values
    named = [value.index for value in loop.outputs if body.is_fetched(value) or body.is_fed(value)]
    removed = {
        index
        for index in candidates
        if yielded[index] is carried[index]
        and index > max(named, default=-1)
        and not (is_reference(initial[index]) and loop.outputs[index].first_use is not None)
    }
    if removed and asks_for_lowering(loop) and hazards.behind(loop.control) > Hazard.NONE:
        removed -= {index for index in removed if _orders_lowered(loop, index, body, hazards)}
    if isinstance(loop, WhileRegionOp) and len(removed) == len(initial):
        removed.discard(0)  # TensorFlow cannot run a While that carries nothing.
    if not removed:
        return
    kept = [index for index in range(len(initial)) if index not in removed]
    must_wait = any(loop.outputs[i].first_use for i in removed) and hazards.behind(loop.control) > Hazard.NONE

    blocks = [_narrowed(block, loop, kept, body) for block in loop.blocks]
    attributes = {k: v for k, v in loop.attributes.items() if k != NAME and k not in OF_LOOP_POSITIONS}
    for key in ("output_shapes", "_output_shapes"):
        if isinstance(shapes := attributes.get(key), ArrayAttr):
            attributes[key] = ArrayAttr(_picked(shapes.data, kept))
    attributes |= loop.by_key(loop.info_keys, _narrowed_infos(loop, kept))
    new = type(loop).of(
        [*loop.inputs[: loop.leading], *_picked(initial, kept)],
        [loop.outputs[index].type for index in kept],
        blocks,
        attributes,
    )
    new.node_name = body.fresh_name(loop.op_type) if loop.node_name else ""
    body.insert(new, loop)
    captured = set(new.captures)
    for index in sorted(removed):
        value, result = initial[index], loop.outputs[index]
        if value not in captured and hazards.must_still_await(loop, value):
            body.add_controls(new, [body.control_of(value)])
        if must_wait and result.first_use is not None:
            name = f"{loop.node_name or loop.op_type}/output_{index}"
            value = body.add("Identity", [value], name=name, controls=[new.control], before=loop).results[0]
        body.redirect(result, value)
    for old, result in zip(_picked(loop.outputs, kept), new.outputs, strict=True):
        body.redirect(old, result)
    body.replace(loop, new)


def _orders_lowered(loop: LoopRegionOp, index: int, body: Body, hazards: Hazards) -> bool:
    """No control edge can stand for one variable of a lowered loop: the loop's token waits for all of them."""
    if loop.outputs[index].first_use is not None:
        return True
    is_awaited = loop.control.first_use is not None or body.is_pinned(loop)
    arguments = (loop.carried(block)[index] for block in loop.blocks)
    is_read = any(use.operation is not terminator_of(a.owner) for a in arguments for use in a.uses)
    return is_awaited and not is_read and hazards.behind(loop.initial_values[index]) > Hazard.NONE


def _picked(items: Sequence[_T], indices: Sequence[int]) -> list[_T]:
    return [items[index] for index in indices if index < len(items)]


def _kept_arguments(loop: LoopRegionOp, kept: Sequence[int]) -> list[int]:
    return [0, *(index + 1 for index in kept)] if loop.leading else [*kept]


def _narrowed(block: Block, loop: LoopRegionOp, kept: Sequence[int], body: Body) -> Block:
    """Moves the nodes to a block with fewer arguments."""
    end, staying = terminator_of(block), _picked(data_arguments(block), _kept_arguments(loop, kept))
    values: list[SSAValue] = (
        [end.values[0], *staying] if isinstance(end, ConditionOp) else _picked(end.values, kept)
    )
    end.operands = [*values, *end.controls]
    narrow = loop_block([argument.type for argument in staying])
    for old, new in zip([*staying, *map(token_of, staying)], narrow.args, strict=True):
        redirect_uses(old, new)
    for argument, value in zip(loop.carried(block), loop.initial_values, strict=True):
        redirect_uses(argument, value)
        if token_of(argument).first_use is not None:
            redirect_uses(token_of(argument), body.control_of(value))
    narrow.add_ops([*map(block.detach_op, list(block.ops))])
    return narrow


def _narrowed_infos(loop: LoopRegionOp, kept: Sequence[int]) -> list[Attribute]:
    infos: list[Attribute] = []
    for index, info in enumerate(loop.infos):
        attributes = {k: v for k, v in info.attributes.data.items() if k not in OF_ARGUMENT_POSITIONS}
        arguments = _picked(info.argument_attributes, _kept_arguments(loop, kept))
        results = _picked(info.result_attributes, kept if index == len(loop.regions) - 1 else [0])
        infos.append(RegionAttr(RegionInfo.of(attributes, arguments, results)))
    return infos
