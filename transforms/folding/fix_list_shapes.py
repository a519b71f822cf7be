from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from xdsl.dialects.builtin import ModuleOp

from tfg_dialect.editing.body import Body
from tfg_dialect.forms.plain_form import Form
from tfg_dialect.ir.marks import interface_mark
from tfg_dialect.ir.node import NodeOp
from tfg_dialect.ir.regions import nested_nodes
from tfg_dialect.ir.traits import HandlesItems
from tfg_dialect.ir.types import dtype_of
from tfg_dialect.ir.uses import producer
from tfg_dialect.semantics.analysis.calls import resolve_call
from tfg_dialect.semantics.analysis.effects import Effects
from tfg_dialect.semantics.analysis.hazards import Hazards
from tfg_dialect.semantics.analysis.item_shapes import with_item_shapes
from tfg_dialect.semantics.analysis.list_groups import closed_list_groups
from tfg_dialect.semantics.analysis.manager import analyses_of
from tfg_dialect.semantics.analysis.shape_contexts import Context
from tfg_dialect.semantics.analysis.shapes import ShapeAnalysis
from tfg_dialect.semantics.errors import ShapeError
from tfg_dialect.semantics.ops.shape_support.tensor_info import UNKNOWN, TensorInfo
from tfg_dialect.transforms.infrastructure.passes import TfgPass, edit_every_block
from tfg_dialect.transforms.rewriting.orphans import erase_orphans
from tfg_dialect.transforms.rewriting.remarks import remark
from tfg_dialect.xdsl_internals import set_operand

__all__ = ["FixListShapes"]

_Sizes = tuple[int, ...]
_MAX_ATTEMPTS = 4


@dataclass(frozen=True)
class FixListShapes(TfgPass):
    """Gives a tensor list a static element shape if all its items have that shape.

    LiteRT needs static element shapes to convert a recurrent layer. The lists of such a layer leave the batch
    size open even after `--feeds` has fixed it.

    A list is left unchanged if it is fed or fetched, if it holds other lists, or if it reaches an op that
    does more than add and read items.
    """

    name = "tfg-fix-list-shapes"
    forms = Form.REGIONS

    def run(self, module: ModuleOp) -> bool:
        if not any(node.has_trait(HandlesItems) for node in nested_nodes(module)):
            return False
        shapes = analyses_of(module).get(ShapeAnalysis)
        _name_calls_that_hide_lists(module, shapes)
        groups = closed_list_groups(module)
        if all(_is_static(node, shapes) for group in groups for node in group):
            return False
        proved = _proved_shapes(groups, module)
        wanted = {node: sizes for node, sizes in proved.items() if not _is_static(node, shapes)}
        return bool(wanted) and edit_every_block(module, partial(_state_shapes, wanted), generic=False)


def _access(node: NodeOp) -> HandlesItems:
    access = node.get_trait(HandlesItems)
    assert access is not None
    return access


def _is_static(node: NodeOp, shapes: ShapeAnalysis) -> bool:
    if (position := _access(node).element_shape) is None:
        return True
    sizes = shapes.info(node.inputs[position]).integers
    return sizes is not None and -1 not in sizes


def _name_calls_that_hide_lists(module: ModuleOp, shapes: ShapeAnalysis) -> None:
    """Keras 2 puts the loop of an LSTM or a GRU in a function that a runtime may swap for another."""
    for node in nested_nodes(module):
        if (call := resolve_call(node)) is None or not interface_mark(call.function):
            continue
        lists = (inner for inner in nested_nodes(call.function) if inner.has_trait(HandlesItems))
        is_fixed = all(shapes.info(value).size is not None for value in node.inputs)
        if is_fixed and not all(_is_static(inner, shapes) for inner in lists):
            reason = "the tensor lists in its function still have unknown sizes, which LiteRT may refuse"
            remark(node, f"{reason}; see the option aggressive of tfg-optimize")


class _HopefulShapes(ShapeAnalysis):
    """It takes an unset item to be like the others, so its answers are only guesses."""

    def _by_rule(self, node: NodeOp, context: Context) -> list[TensorInfo]:
        found = super()._by_rule(node, context)
        if not found or not node.has_trait(HandlesItems):
            return found
        try:
            return with_item_shapes(node, [context.infos.get(v, UNKNOWN) for v in node.inputs], found)
        except ShapeError:
            return found


class _AssumingShapes(ShapeAnalysis):
    """The shapes that there would be if some lists were made with static element shapes."""

    def __init__(self, module: ModuleOp, assumed: Mapping[NodeOp, _Sizes]) -> None:
        self._assumed = assumed
        super().__init__(module)

    def _by_rule(self, node: NodeOp, context: Context) -> list[TensorInfo]:
        found, sizes = super()._by_rule(node, context), self._assumed.get(node)
        return [
            replace(info, handle=replace(info.handle, shape=sizes, declared=sizes))
            if info.handle and sizes is not None
            else info
            for info in found
        ]


def _proved_shapes(groups: Sequence[list[NodeOp]], module: ModuleOp) -> dict[NodeOp, _Sizes]:
    """An item may be computed from an earlier one, so the proof is by induction: guess, assume and confirm."""
    hopeful = _HopefulShapes(module)
    guesses = [(group, sizes) for group in groups if (sizes := _item_shape(group, hopeful)) is not None]
    for _ in range(_MAX_ATTEMPTS):
        if not (assumed := {node: sizes for group, sizes in guesses for node in group}):
            break
        shapes = _AssumingShapes(module, assumed)
        confirmed = [(group, sizes) for group, sizes in guesses if _item_shape(group, shapes) == sizes]
        if len(confirmed) == len(guesses):
            return assumed
        guesses = confirmed
    return {}


def _item_shape(group: Sequence[NodeOp], shapes: ShapeAnalysis) -> _Sizes | None:
    """The one static shape of all items, if every element shape that the nodes state allows it."""
    items, stated = set[tuple[int | None, ...] | None](), list[TensorInfo]()
    for node in group:
        access = _access(node)
        if access.item is not None:
            items.add(shapes.info(node.inputs[access.item]).static_shape)
        if access.rows is not None:
            rows = shapes.info(node.inputs[access.rows]).static_shape
            items.add(rows[1:] if rows else None)
        if access.element_shape is not None:
            stated.append(shapes.info(node.inputs[access.element_shape]))
    if len(items) != 1 or (item := items.pop()) is None:
        return None
    sizes = tuple(size for size in item if size is not None and size < 2**31)
    return sizes if sizes == item and all(_allows(info, sizes) for info in stated) else None


def _allows(element_shape: TensorInfo, sizes: _Sizes) -> bool:
    stated = element_shape.integers
    if element_shape.rank == 0 or stated is None:
        return stated == (-1,)
    return len(stated) == len(sizes) and all(a in (-1, b) for a, b in zip(stated, sizes, strict=True))


def _state_shapes(wanted: Mapping[NodeOp, _Sizes], body: Body) -> None:
    analyses = analyses_of(body.module)
    for node in body.nodes:
        if node not in wanted or (position := _access(node).element_shape) is None:
            continue
        old = node.inputs[position]
        new = body.constant(
            np.array(wanted[node], np.int64),
            dtype_of(old),
            name=f"{node.node_name}/element_shape",
            controls=analyses.get(Hazards).tokens_for([old], body),
            device=node.device,
            before=node,
        )
        set_operand(node, position, new.outputs[0])
        body.mark_modified(node)
        erase_orphans(body, analyses.get(Effects), [producer(old)])
