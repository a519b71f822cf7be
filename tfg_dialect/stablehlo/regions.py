"""The ops with regions: control flow, and those that combine or compare elements with a small function."""

from __future__ import annotations

from collections.abc import Sequence
from typing import ClassVar

from xdsl.dialects.builtin import I64, BoolAttr, DenseArrayBase, DenseIntOrFPElementsAttr, IntegerAttr
from xdsl.irdl import (
    IRDLOperation,
    irdl_op_definition,
    opt_prop_def,
    prop_def,
    region_def,
    traits_def,
    var_operand_def,
    var_region_def,
    var_result_def,
)
from xdsl.traits import IsTerminator, Pure, RecursiveMemoryEffect

from tfg_dialect.dtypes import DType
from tfg_dialect.ir.tensor import Array
from tfg_dialect.stablehlo.attributes import ScatterAttr, ScatterDimensions
from tfg_dialect.stablehlo.base import Axes, Signature, StableHloOp, StaticType, check, check_axes
from tfg_dialect.stablehlo.movement import index_batch_shape
from tfg_dialect.stablehlo.windows import window_counts

__all__ = [
    "CaseOp",
    "IfOp",
    "ReduceOp",
    "ReduceWindowOp",
    "ReturnOp",
    "ScatterOp",
    "SelectAndScatterOp",
    "SortOp",
    "WhileOp",
]

_Types = Sequence[StaticType]
_PREDICATE = StaticType((), DType.BOOL)


@irdl_op_definition
class ReturnOp(IRDLOperation):
    name = "stablehlo.return"
    values = var_operand_def()
    assembly_format = "attr-dict ($values^ `:` type($values))?"
    traits = traits_def(IsTerminator(), Pure())


class _RegionOp(StableHloOp):
    inputs = var_operand_def()
    outputs = var_result_def()
    traits = traits_def(RecursiveMemoryEffect())


class _Branching(_RegionOp):
    FROM_RESULTS: ClassVar = ("results",)
    SELECTOR: ClassVar[StaticType]

    @classmethod
    def infer(cls, *inputs: StaticType, results: _Types) -> list[StaticType]:
        check(inputs == (cls.SELECTOR,), f"it takes one {cls.SELECTOR}")
        return [*results]

    def region_signatures(self, operands: _Types, results: _Types) -> list[Signature]:
        check(self.regions, "it needs a branch")
        return [((), results)] * len(self.regions)


@irdl_op_definition
class IfOp(_Branching):
    name = "stablehlo.if"
    SELECTOR: ClassVar = _PREDICATE
    true_branch = region_def("single_block")
    false_branch = region_def("single_block")


@irdl_op_definition
class CaseOp(_Branching):
    name = "stablehlo.case"
    SELECTOR: ClassVar = StaticType((), DType.INT32)
    branches = var_region_def("single_block")


@irdl_op_definition
class WhileOp(_RegionOp):
    name = "stablehlo.while"
    cond = region_def("single_block")
    body = region_def("single_block")

    @classmethod
    def infer(cls, *inputs: StaticType) -> list[StaticType]:
        return [*inputs]

    def region_signatures(self, operands: _Types, results: _Types) -> list[Signature]:
        return [(operands, [_PREDICATE]), (operands, operands)]


def _common_shape(tensors: _Types) -> Axes:
    check(len({tensor.shape for tensor in tensors}) == 1, "it needs inputs of one shape")
    return tensors[0].shape


def _reduced(inputs: _Types) -> _Types:
    """The tensors of a reduction, which are followed by an initial value for each."""
    tensors = inputs[: len(inputs) // 2]
    has_starts = [tensor.scalar for tensor in tensors] == [*inputs[len(tensors) :]]
    check(has_starts, "each input needs a scalar of its type to start from")
    return tensors


class _Combining(_RegionOp):
    body = region_def("single_block")

    def region_signatures(self, operands: _Types, results: _Types) -> list[Signature]:
        scalars = [result.scalar for result in results]
        return [(scalars * 2, scalars)]


@irdl_op_definition
class ReduceOp(_Combining):
    name = "stablehlo.reduce"
    dimensions = prop_def(DenseArrayBase[I64])

    @classmethod
    def infer(cls, *inputs: StaticType, dimensions: Axes) -> list[StaticType]:
        tensors = _reduced(inputs)
        shape = _common_shape(tensors)
        check_axes(dimensions, len(shape), "dimensions")
        kept = tuple(size for axis, size in enumerate(shape) if axis not in dimensions)
        return [StaticType(kept, tensor.dtype) for tensor in tensors]


@irdl_op_definition
class ReduceWindowOp(_Combining):
    name = "stablehlo.reduce_window"
    window_dimensions = prop_def(DenseArrayBase[I64])
    window_strides = opt_prop_def(DenseArrayBase[I64])
    base_dilations = opt_prop_def(DenseArrayBase[I64])
    window_dilations = opt_prop_def(DenseArrayBase[I64])
    padding = opt_prop_def(DenseIntOrFPElementsAttr)

    @classmethod
    def infer(
        cls,
        *inputs: StaticType,
        window_dimensions: Axes,
        window_strides: Axes | None = None,
        padding: Array | None = None,
        **dilations: Axes,
    ) -> list[StaticType]:
        tensors = _reduced(inputs)
        shape = window_counts(_common_shape(tensors), window_dimensions, window_strides, padding, **dilations)
        return [StaticType(shape, tensor.dtype) for tensor in tensors]


@irdl_op_definition
class ScatterOp(_Combining):
    name = "stablehlo.scatter"
    scatter_dimension_numbers = prop_def(ScatterAttr)
    indices_are_sorted = opt_prop_def(BoolAttr)
    unique_indices = opt_prop_def(BoolAttr)

    @classmethod
    def infer(
        cls, *inputs: StaticType, scatter_dimension_numbers: ScatterDimensions, **_: bool
    ) -> StaticType:
        check(len(inputs) == 3, "it takes one tensor, indices and updates")
        (operand, indices, updates), (window, inserted, indexed, vector_axis) = (
            inputs,
            scatter_dimension_numbers,
        )
        check(updates.dtype == operand.dtype, f"the updates are {updates.dtype}, not {operand.dtype}")
        check_axes(window, updates.rank, "update_window_dims")
        check_axes(inserted, operand.rank, "inserted_window_dims")
        batch = [size for axis, size in enumerate(updates.shape) if axis not in window]
        check(
            batch == index_batch_shape(operand, indices, vector_axis, indexed),
            "the updates do not fit the indices",
        )
        limits = [size for axis, size in enumerate(operand.shape) if axis not in inserted]
        fits = len(limits) == len(window) and all(
            updates.shape[a] <= n for a, n in zip(window, limits, strict=True)
        )
        check(fits, f"a window of the updates {updates} does not fit in {operand}")
        return operand


@irdl_op_definition
class SelectAndScatterOp(_RegionOp):
    name = "stablehlo.select_and_scatter"
    window_dimensions = prop_def(DenseArrayBase[I64])
    window_strides = opt_prop_def(DenseArrayBase[I64])
    padding = opt_prop_def(DenseIntOrFPElementsAttr)
    select = region_def("single_block")
    scatter = region_def("single_block")

    @classmethod
    def infer(
        cls,
        *inputs: StaticType,
        window_dimensions: Axes,
        window_strides: Axes | None = None,
        padding: Array | None = None,
    ) -> StaticType:
        check(len(inputs) == 3, "it takes an operand, a source and an initial value")
        operand, source, start = inputs
        expected = StaticType(
            window_counts(operand.shape, window_dimensions, window_strides, padding), operand.dtype
        )
        check(
            source == expected and start == operand.scalar,
            f"the source must be {expected}, with a scalar start",
        )
        return operand

    def region_signatures(self, operands: _Types, results: _Types) -> list[Signature]:
        scalar = operands[0].scalar
        return [([scalar] * 2, [_PREDICATE]), ([scalar] * 2, [scalar])]


@irdl_op_definition
class SortOp(_RegionOp):
    name = "stablehlo.sort"
    dimension = prop_def(IntegerAttr[I64])
    is_stable = opt_prop_def(BoolAttr)
    comparator = region_def("single_block")

    @classmethod
    def infer(cls, *inputs: StaticType, dimension: int, **_: bool) -> list[StaticType]:
        rank = len(_common_shape(inputs))
        check(-rank <= dimension < rank, f"there is no axis {dimension} in rank {rank}")
        return [*inputs]

    def region_signatures(self, operands: _Types, results: _Types) -> list[Signature]:
        return [([operand.scalar for operand in operands for _ in range(2)], [_PREDICATE])]
