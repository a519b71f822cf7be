"""The ops that sum products."""

from __future__ import annotations

from xdsl.dialects.builtin import I64, DenseArrayBase, DenseIntOrFPElementsAttr, IntegerAttr
from xdsl.irdl import irdl_op_definition, operand_def, opt_prop_def, prop_def, result_def, traits_def
from xdsl.traits import Pure

from tfg_dialect.dtypes import DType
from tfg_dialect.ir.tensor import Array
from tfg_dialect.stablehlo.attributes import ConvAttr, ConvLayout, DotAttr, DotDimensions, FftTypeAttr
from tfg_dialect.stablehlo.base import Axes, StableHloOp, StaticType, check, check_axes
from tfg_dialect.stablehlo.elementwise import PARTS
from tfg_dialect.stablehlo.windows import window_counts

__all__ = ["ConvolutionOp", "DotGeneralOp", "FftOp"]


@irdl_op_definition
class DotGeneralOp(StableHloOp):
    name = "stablehlo.dot_general"
    lhs = operand_def()
    rhs = operand_def()
    dot_dimension_numbers = prop_def(DotAttr)
    result = result_def()
    traits = traits_def(Pure())

    @classmethod
    def infer(cls, lhs: StaticType, rhs: StaticType, *, dot_dimension_numbers: DotDimensions) -> StaticType:
        lhs_batch, rhs_batch, lhs_summed, rhs_summed = dot_dimension_numbers
        check(
            lhs.dtype == rhs.dtype,
            f"the operands are {lhs.dtype} and {rhs.dtype}, but must have the same type",
        )
        check_axes(lhs_batch + lhs_summed, lhs.rank, "the left dimensions")
        check_axes(rhs_batch + rhs_summed, rhs.rank, "the right dimensions")
        for left, right in [(lhs_batch, rhs_batch), (lhs_summed, rhs_summed)]:
            are_equal = [lhs.shape[axis] for axis in left] == [rhs.shape[axis] for axis in right]
            check(are_equal, f"axes {list(left)} of {lhs} do not match axes {list(right)} of {rhs}")
        shape = (
            *(lhs.shape[axis] for axis in lhs_batch),
            *(size for axis, size in enumerate(lhs.shape) if axis not in lhs_batch + lhs_summed),
            *(size for axis, size in enumerate(rhs.shape) if axis not in rhs_batch + rhs_summed),
        )
        return StaticType(shape, lhs.dtype)


@irdl_op_definition
class ConvolutionOp(StableHloOp):
    name = "stablehlo.convolution"
    lhs = operand_def()
    rhs = operand_def()
    dimension_numbers = prop_def(ConvAttr)
    window_strides = opt_prop_def(DenseArrayBase[I64])
    padding = opt_prop_def(DenseIntOrFPElementsAttr)
    lhs_dilation = opt_prop_def(DenseArrayBase[I64])
    rhs_dilation = opt_prop_def(DenseArrayBase[I64])
    feature_group_count = prop_def(IntegerAttr[I64])
    batch_group_count = prop_def(IntegerAttr[I64])
    result = result_def()
    traits = traits_def(Pure())

    @classmethod
    def infer(
        cls,
        lhs: StaticType,
        rhs: StaticType,
        *,
        dimension_numbers: ConvLayout,
        feature_group_count: int,
        batch_group_count: int,
        window_strides: Axes | None = None,
        padding: Array | None = None,
        lhs_dilation: Axes | None = None,
        rhs_dilation: Axes | None = None,
    ) -> StaticType:
        layout, groups = dimension_numbers, (feature_group_count, batch_group_count)
        check(
            lhs.dtype == rhs.dtype,
            f"the operands are {lhs.dtype} and {rhs.dtype}, but must have the same type",
        )
        check(lhs.rank == rhs.rank == len(layout.input), f"the operands must have rank {len(layout.input)}")
        check(min(groups) == 1, "the group counts must be positive, and one of them 1")
        image, kernel = (
            dict(zip(layout.input, lhs.shape, strict=True)),
            dict(zip(layout.kernel, rhs.shape, strict=True)),
        )
        check(
            image["f"] == kernel["i"] * feature_group_count,
            f"the kernel {rhs} does not fit {image['f']} features",
        )
        check(
            not kernel["o"] % max(groups) and not image["b"] % batch_group_count,
            "the group counts must divide the output features and the batch size",
        )
        spatial = sorted(layout.input)[:-2]
        sizes, window = [image[axis] for axis in spatial], [kernel[axis] for axis in spatial]
        counts = window_counts(sizes, window, window_strides, padding, lhs_dilation, rhs_dilation)
        output = dict(zip(spatial, counts, strict=True), b=image["b"] // batch_group_count, f=kernel["o"])
        return StaticType(tuple(output[axis] for axis in layout.output), lhs.dtype)


@irdl_op_definition
class FftOp(StableHloOp):
    name = "stablehlo.fft"
    operand = operand_def()
    fft_type = prop_def(FftTypeAttr)
    fft_length = prop_def(DenseArrayBase[I64])
    result = result_def()
    traits = traits_def(Pure())

    @classmethod
    def infer(cls, operand: StaticType, *, fft_type: str, fft_length: Axes) -> StaticType:
        check(1 <= len(fft_length) <= min(operand.rank, 3), "it transforms one to three axes")
        outer, inner = operand.shape[: -len(fft_length)], operand.shape[-len(fft_length) :]
        halved = (*fft_length[:-1], fft_length[-1] and fft_length[-1] // 2 + 1)
        check(
            inner == (halved if fft_type == "IRFFT" else fft_length), f"{operand} does not fit the fft_length"
        )
        if fft_type == "RFFT":
            check(operand.dtype in PARTS.values(), "it takes 32-bit or 64-bit floats")
            return StaticType(
                outer + halved, DType.COMPLEX64 if operand.dtype == DType.FLOAT32 else DType.COMPLEX128
            )
        check(operand.dtype.is_complex, "it takes complex numbers")
        return StaticType(outer + fft_length, PARTS[operand.dtype]) if fft_type == "IRFFT" else operand
