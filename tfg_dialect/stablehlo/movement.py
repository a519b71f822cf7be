"""The ops that rearrange elements."""

from __future__ import annotations

import math
from typing import ClassVar

from xdsl.dialects.builtin import I64, BoolAttr, DenseArrayBase, IntegerAttr
from xdsl.interfaces import HasFolderInterface
from xdsl.ir import SSAValue
from xdsl.irdl import (
    irdl_op_definition,
    operand_def,
    opt_prop_def,
    prop_def,
    result_def,
    traits_def,
    var_operand_def,
)
from xdsl.pattern_rewriter import PatternRewriter, RewritePattern, op_type_rewrite_pattern
from xdsl.traits import HasCanonicalizationPatternsTrait, Pure

from tfg_dialect.ir.types import shape_of
from tfg_dialect.stablehlo.attributes import GatherAttr, GatherDimensions
from tfg_dialect.stablehlo.base import Axes, StableHloOp, StaticType, check, check_axes

__all__ = [
    "BroadcastInDimOp",
    "ConcatenateOp",
    "DynamicSliceOp",
    "DynamicUpdateSliceOp",
    "GatherOp",
    "PadOp",
    "ReshapeOp",
    "ReverseOp",
    "SliceOp",
    "TransposeOp",
    "index_batch_shape",
]


class _Movement(StableHloOp):
    operand = operand_def()
    result = result_def()
    traits = traits_def(Pure())


def _check_rank(operand: StaticType, **lists: Axes) -> None:
    for name, entries in lists.items():
        check(len(entries) == operand.rank, f"{name} needs an entry for each axis of {operand}")


class _HasMergingPatterns(HasCanonicalizationPatternsTrait):
    @classmethod
    def get_canonicalization_patterns(cls) -> tuple[RewritePattern, ...]:
        return MergeReshapes(), MergeTransposes(), MergeBroadcasts()


@irdl_op_definition
class ReshapeOp(_Movement, HasFolderInterface):
    name = "stablehlo.reshape"
    FROM_RESULTS: ClassVar = ("shape",)
    assembly_format = "$operand attr-dict `:` functional-type($operand, $result)"
    traits = traits_def(Pure(), _HasMergingPatterns())

    @classmethod
    def infer(cls, operand: StaticType, *, shape: Axes) -> StaticType:
        is_valid = math.prod(shape) == math.prod(operand.shape) and min(shape, default=0) >= 0
        check(is_valid, f"{operand} cannot be reshaped to {list(shape)}")
        return StaticType(shape, operand.dtype)

    def fold(self) -> list[SSAValue] | None:
        return [self.operand] if self.operand.type == self.result.type else None


@irdl_op_definition
class TransposeOp(_Movement, HasFolderInterface):
    name = "stablehlo.transpose"
    permutation = prop_def(DenseArrayBase[I64])
    traits = traits_def(Pure(), _HasMergingPatterns())

    @classmethod
    def infer(cls, operand: StaticType, *, permutation: Axes) -> StaticType:
        _check_rank(operand, permutation=permutation)
        check_axes(permutation, operand.rank, "the permutation's entries")
        return StaticType(tuple(operand.shape[axis] for axis in permutation), operand.dtype)

    def fold(self) -> list[SSAValue] | None:
        permutation = self.setting("permutation")
        return [self.operand] if sorted(permutation) == [*permutation] else None


@irdl_op_definition
class BroadcastInDimOp(_Movement, HasFolderInterface):
    name = "stablehlo.broadcast_in_dim"
    FROM_RESULTS: ClassVar = ("shape",)
    broadcast_dimensions = prop_def(DenseArrayBase[I64])
    traits = traits_def(Pure(), _HasMergingPatterns())

    @classmethod
    def infer(cls, operand: StaticType, *, broadcast_dimensions: Axes, shape: Axes) -> StaticType:
        _check_rank(operand, broadcast_dimensions=broadcast_dimensions)
        check_axes(broadcast_dimensions, len(shape), "broadcast_dimensions")
        for size, axis in zip(operand.shape, broadcast_dimensions, strict=True):
            check(size in (1, shape[axis]), f"{operand} does not broadcast to {list(shape)}")
        return StaticType(shape, operand.dtype)

    def fold(self) -> list[SSAValue] | None:
        axes = self.setting("broadcast_dimensions")
        return [self.operand] if self.operand.type == self.result.type and sorted(axes) == [*axes] else None


class MergeReshapes(RewritePattern):
    @op_type_rewrite_pattern
    def match_and_rewrite(self, op: ReshapeOp, rewriter: PatternRewriter) -> None:
        if isinstance(inner := op.operand.owner, ReshapeOp):
            rewriter.replace(op, ReshapeOp.of([inner.operand], shape=shape_of(op.result)))


class MergeTransposes(RewritePattern):
    @op_type_rewrite_pattern
    def match_and_rewrite(self, op: TransposeOp, rewriter: PatternRewriter) -> None:
        if isinstance(inner := op.operand.owner, TransposeOp):
            first = inner.setting("permutation")
            both = tuple(first[axis] for axis in op.setting("permutation"))
            rewriter.replace(op, TransposeOp.of([inner.operand], permutation=both))


class MergeBroadcasts(RewritePattern):
    @op_type_rewrite_pattern
    def match_and_rewrite(self, op: BroadcastInDimOp, rewriter: PatternRewriter) -> None:
        if isinstance(inner := op.operand.owner, BroadcastInDimOp):
            second = op.setting("broadcast_dimensions")
            both = tuple(second[axis] for axis in inner.setting("broadcast_dimensions"))
            merged = BroadcastInDimOp.of(
                [inner.operand], broadcast_dimensions=both, shape=shape_of(op.result)
            )
            rewriter.replace(op, merged)


@irdl_op_definition
class ReverseOp(_Movement):
    name = "stablehlo.reverse"
    dimensions = prop_def(DenseArrayBase[I64])

    @classmethod
    def infer(cls, operand: StaticType, *, dimensions: Axes) -> StaticType:
        check_axes(dimensions, operand.rank, "dimensions")
        return operand


@irdl_op_definition
class SliceOp(_Movement):
    name = "stablehlo.slice"
    start_indices = prop_def(DenseArrayBase[I64])
    limit_indices = prop_def(DenseArrayBase[I64])
    strides = prop_def(DenseArrayBase[I64])

    @classmethod
    def infer(
        cls, operand: StaticType, *, start_indices: Axes, limit_indices: Axes, strides: Axes
    ) -> StaticType:
        _check_rank(operand, start_indices=start_indices, limit_indices=limit_indices, strides=strides)
        ranges = [*zip(start_indices, limit_indices, strides, strict=True)]
        for (start, limit, stride), size in zip(ranges, operand.shape, strict=True):
            check(
                0 <= start <= limit <= size and stride > 0,
                f"{start}:{limit}:{stride} is not a valid slice of an axis of size {size}",
            )
        return StaticType(tuple(len(range(*bounds)) for bounds in ranges), operand.dtype)


@irdl_op_definition
class PadOp(StableHloOp):
    name = "stablehlo.pad"
    operand = operand_def()
    padding_value = operand_def()
    edge_padding_low = prop_def(DenseArrayBase[I64])
    edge_padding_high = prop_def(DenseArrayBase[I64])
    interior_padding = prop_def(DenseArrayBase[I64])
    result = result_def()
    traits = traits_def(Pure())

    @classmethod
    def infer(cls, operand: StaticType, value: StaticType, **paddings: Axes) -> StaticType:
        check(value == operand.scalar, f"the padding value must be {operand.scalar}")
        _check_rank(operand, **paddings)
        low, high, interior = (
            paddings[key] for key in ("edge_padding_low", "edge_padding_high", "interior_padding")
        )
        shape = tuple(
            before + size + max(size - 1, 0) * gap + after
            for size, before, after, gap in zip(operand.shape, low, high, interior, strict=True)
        )
        check(min((*shape, *interior), default=0) >= 0, "the padding leaves a negative size")
        return StaticType(shape, operand.dtype)


@irdl_op_definition
class ConcatenateOp(StableHloOp):
    name = "stablehlo.concatenate"
    inputs = var_operand_def()
    dimension = prop_def(IntegerAttr[I64])
    result = result_def()
    traits = traits_def(Pure())

    @classmethod
    def infer(cls, *inputs: StaticType, dimension: int) -> StaticType:
        check(inputs, "it needs an input")
        check_axes([dimension], min(part.rank for part in inputs), "dimension")
        others = {(part.shape[:dimension], part.shape[dimension + 1 :], part.dtype) for part in inputs}
        check(len(others) == 1, f"the inputs may differ only along axis {dimension}")
        before, after, dtype = others.pop()
        return StaticType((*before, sum(part.shape[dimension] for part in inputs), *after), dtype)


def _check_window(operand: StaticType, sizes: Axes) -> None:
    _check_rank(operand, slice_sizes=sizes)
    fits = all(0 <= size <= whole for size, whole in zip(sizes, operand.shape, strict=True))
    check(fits, f"a slice of {list(sizes)} does not fit in {operand}")


def _check_starts(operand: StaticType, starts: tuple[StaticType, ...]) -> None:
    are_indices = len(set(starts)) <= 1 and all(
        not start.shape and start.dtype.is_integer for start in starts
    )
    check(
        are_indices and len(starts) == operand.rank, "each axis needs a scalar start, all of one integer type"
    )


@irdl_op_definition
class DynamicSliceOp(StableHloOp):
    name = "stablehlo.dynamic_slice"
    operand = operand_def()
    start_indices = var_operand_def()
    slice_sizes = prop_def(DenseArrayBase[I64])
    result = result_def()
    traits = traits_def(Pure())

    @classmethod
    def infer(cls, operand: StaticType, *starts: StaticType, slice_sizes: Axes) -> StaticType:
        _check_starts(operand, starts)
        _check_window(operand, slice_sizes)
        return StaticType(slice_sizes, operand.dtype)


@irdl_op_definition
class DynamicUpdateSliceOp(StableHloOp):
    name = "stablehlo.dynamic_update_slice"
    operand = operand_def()
    update = operand_def()
    start_indices = var_operand_def()
    result = result_def()
    traits = traits_def(Pure())

    @classmethod
    def infer(cls, operand: StaticType, update: StaticType, *starts: StaticType) -> StaticType:
        check(update.dtype == operand.dtype, f"the update is {update.dtype}, not {operand.dtype}")
        _check_starts(operand, starts)
        _check_window(operand, update.shape)
        return operand


def index_batch_shape(operand: StaticType, indices: StaticType, vector_axis: int, indexed: Axes) -> list[int]:
    """The shape of the indices of a gather or a scatter, without the axis along which one index runs."""
    check(
        indices.dtype.is_integer and 0 <= vector_axis <= indices.rank,
        f"the indices must be integers of rank {vector_axis} or more (index_vector_dim), but are {indices}",
    )
    check_axes(indexed, operand.rank, "the indexed axes")
    length = (*indices.shape, 1)[vector_axis]
    check(length == len(indexed), f"an index has {length} entries for {len(indexed)} axes")
    return [size for axis, size in enumerate(indices.shape) if axis != vector_axis]


@irdl_op_definition
class GatherOp(StableHloOp):
    name = "stablehlo.gather"
    operand = operand_def()
    start_indices = operand_def()
    dimension_numbers = prop_def(GatherAttr)
    slice_sizes = prop_def(DenseArrayBase[I64])
    indices_are_sorted = opt_prop_def(BoolAttr)
    result = result_def()
    traits = traits_def(Pure())

    @classmethod
    def infer(
        cls,
        operand: StaticType,
        indices: StaticType,
        *,
        dimension_numbers: GatherDimensions,
        slice_sizes: Axes,
        **_: bool,
    ) -> StaticType:
        offsets, collapsed, indexed, vector_axis = dimension_numbers
        _check_window(operand, slice_sizes)
        check_axes(collapsed, operand.rank, "collapsed_slice_dims")
        check(all(slice_sizes[axis] <= 1 for axis in collapsed), "only axes of one element can be collapsed")
        shape = index_batch_shape(operand, indices, vector_axis, indexed)
        kept = [size for axis, size in enumerate(slice_sizes) if axis not in collapsed]
        check(len(kept) == len(offsets), "offset_dims needs an entry for each axis that is not collapsed")
        check_axes(offsets, len(shape) + len(kept), "offset_dims")
        check(sorted(offsets) == [*offsets] and sorted(collapsed) == [*collapsed], "axes must be sorted")
        for axis, size in zip(offsets, kept, strict=True):
            shape.insert(axis, size)
        return StaticType(tuple(shape), operand.dtype)
