"""Checks that a region op fits its regions."""

from __future__ import annotations

from collections.abc import Sequence

from xdsl.dialects.builtin import ArrayAttr, DictionaryAttr, IntegerAttr
from xdsl.ir import Block, SSAValue

from tfg_dialect.dtypes import DType
from tfg_dialect.errors import TfgError, within
from tfg_dialect.ir.attributes import RegionAttr, RegionInfo
from tfg_dialect.ir.regions import (
    MAX_REGION_DEPTH,
    CaseRegionOp,
    ConditionOp,
    IfRegionOp,
    LoopRegionOp,
    RegionOp,
    WhileRegionOp,
    YieldOp,
    data_arguments,
    region_depth,
    terminator_of,
)
from tfg_dialect.ir.types import dtype_of, is_control

__all__ = ["verify_region_structure"]


def verify_region_structure(op: RegionOp) -> None:
    """The nodes inside are the caller's to verify."""
    if region_depth(op) >= MAX_REGION_DEPTH:
        raise TfgError(f"regions are nested more than {MAX_REGION_DEPTH} deep")
    count = max(len(op.regions), 1) if isinstance(op, CaseRegionOp) else len(op.function_keys)
    if len(op.regions) != count or any(len(region.blocks) != 1 for region in op.regions):
        raise TfgError(f"it must have {count} regions of one block each")
    expected = op.leading + (len(op.outputs) if isinstance(op, LoopRegionOp) else 0)
    if len(op.inputs) != expected:
        raise TfgError(f"it has {len(op.inputs)} data inputs, but must have {expected}")
    for value in op.inputs[: op.leading]:
        _require_dtype(
            value,
            DType.BOOL if isinstance(op, IfRegionOp) else DType.INT32,
            "its condition, branch index or loop bound",
        )
    if isinstance(op, LoopRegionOp):
        _require_like_results(op.initial_values, op, "initial value")
    if isinstance(op, WhileRegionOp) and not isinstance(
        op.attributes.get("parallel_iterations"), IntegerAttr
    ):
        raise TfgError("it needs an integer 'parallel_iterations'")
    for keys, kind in [(op.call_keys, DictionaryAttr), (op.info_keys, RegionAttr)]:
        if isinstance(op, CaseRegionOp) and keys[0] in op.attributes:
            listed = op.attributes[keys[0]]
            if not isinstance(listed, ArrayAttr) or len(listed) != count:
                raise TfgError(f"'{keys[0]}' must have one entry for each of the {count} regions")
        if not all(entry is None or isinstance(entry, kind) for entry in op.per_region(op.attributes, keys)):
            raise TfgError(f"{' and '.join(map(repr, keys))} must hold attributes of kind {kind.name}")
    for index, (block, info) in enumerate(zip(op.blocks, op.infos, strict=True)):
        with within(f"region {index}"):
            _verify_block(op, block, info, isinstance(op, WhileRegionOp) and index == 0)


def _verify_block(op: RegionOp, block: Block, info: RegionInfo, is_condition: bool) -> None:
    end = ConditionOp if is_condition else YieldOp
    if type(block.last_op) is not end:
        raise TfgError(f"it must end with {end.name}")
    arguments, values = data_arguments(block), terminator_of(block).values
    if isinstance(op, LoopRegionOp):
        count = len(op.outputs) + bool(op.leading)
        if [*map(is_control, block.args)] != [False] * count + [True] * count:
            raise TfgError(f"it must take {count} data arguments, then as many control tokens")
        _require_like_results(op.carried(block), op, "argument")
        if op.leading:
            _require_dtype(arguments[0], DType.INT32, "the index")
    elif block.args:
        raise TfgError("a branch takes no arguments")
    if not is_condition:
        _require_like_results(values, op, "yielded value")
    elif not values or values[1:] != [*arguments]:
        raise TfgError("tfg.condition must return a predicate, then the region's data arguments unchanged")
    else:
        _require_dtype(values[0], DType.BOOL, "the predicate")
    for entries, count in [
        (info.arguments, len(arguments)),
        (info.results, 1 if is_condition else len(values)),
    ]:
        if len(entries) not in (0, count):
            raise TfgError(f"its region_attrs describe {len(entries)} values, but the region has {count}")


def _require_dtype(value: SSAValue, dtype: DType | None, what: str) -> None:
    found = dtype_of(value)
    if found and dtype and found.base != dtype.base:
        raise TfgError(f"{what} is {found}, but must be {dtype}")


def _require_like_results(values: Sequence[SSAValue], op: RegionOp, what: str) -> None:
    if len(values) != len(op.outputs):
        raise TfgError(f"there are {len(values)} {what}s for {len(op.outputs)} results")
    for index, (value, result) in enumerate(zip(values, op.outputs, strict=True)):
        _require_dtype(value, dtype_of(result), f"{what} {index}")
