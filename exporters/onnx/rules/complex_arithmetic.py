"""Ops that make complex numbers, take them apart, or mix their parts."""

from __future__ import annotations

import operator
from collections.abc import Callable
from functools import partial

from tfg_dialect.dtypes import DType
from tfg_dialect.exporters.onnx import building as ox
from tfg_dialect.exporters.onnx.complex_values import PART_TYPES, ComplexValue
from tfg_dialect.exporters.onnx.rules.comparisons import cast
from tfg_dialect.exporters.onnx.rules.contractions import einsum, mat_mul
from tfg_dialect.exporters.onnx.rules.elementary import angle
from tfg_dialect.exporters.onnx.table import complex_rule
from tfg_dialect.exporters.onnx.values import Value, op

__all__: list[str] = []

complex_rule("Real")(lambda z: z.real)
complex_rule("Imag")(lambda z: z.imag)
complex_rule("Angle")(lambda z: angle(z.imag, z.real))


@complex_rule("Complex")
def from_parts(real: Value, imag: Value) -> ComplexValue:
    if real.shape == imag.shape and (None not in real.shape or _have_one_shape(real, imag)):
        return ComplexValue(real, imag)
    return ComplexValue(op.Expand(real, ox.shape_of(imag)), op.Expand(imag, ox.shape_of(real)))


def _have_one_shape(a: Value, b: Value) -> bool:
    return a.info.shape is not None and None not in a.info.shape and a.info.shape == b.info.shape


@complex_rule("Conj")
def conjugate(z: ComplexValue) -> ComplexValue:
    return ComplexValue(z.real, -z.imag)


@complex_rule("ComplexAbs")
def magnitude(z: ComplexValue) -> Value:
    """The squares of float32 neither overflow nor vanish in float64."""
    real, imag = (ox.cast(part, DType.FLOAT64) for part in z.parts)
    return ox.cast(op.Sqrt(real * real + imag * imag), z.real.dtype)


@complex_rule("Cast")
def convert(x: Value | ComplexValue, *, DstT: DType, Truncate: bool) -> Value | ComplexValue:
    to_part = partial(cast, DstT=PART_TYPES.get(DstT, DstT), Truncate=Truncate)
    if isinstance(x, Value):
        return ComplexValue(to_part(x), ox.full(x.sizes, 0, PART_TYPES[DstT]))
    return ComplexValue(*map(to_part, x.parts)) if DstT in PART_TYPES else to_part(x.real)


def _product(times: Callable[[Value, Value], Value], a: ComplexValue, b: ComplexValue) -> ComplexValue:
    return ComplexValue(
        times(a.real, b.real) - times(a.imag, b.imag), times(a.real, b.imag) + times(a.imag, b.real)
    )


complex_rule("Mul")(lambda a, b: _product(operator.mul, a, b))
complex_rule("Square")(lambda z: _product(operator.mul, z, z))


@complex_rule("Div", "RealDiv")
def divide(a: ComplexValue, b: ComplexValue) -> ComplexValue:
    """The divisor is scaled down first, so that its square does not overflow."""
    scale = op.Max(op.Abs(b.real), op.Abs(b.imag))
    unit = ComplexValue(b.real / scale, b.imag / scale)
    norm = unit.real * b.real + unit.imag * b.imag
    return ComplexValue(*(part / norm for part in _product(operator.mul, a, conjugate(unit)).parts))


@complex_rule("Exp")
def exponential(z: ComplexValue) -> ComplexValue:
    radius = op.Exp(z.real)
    return ComplexValue(radius * op.Cos(z.imag), ox.select(ox.equal(z.imag, 0), 0, radius * op.Sin(z.imag)))


@complex_rule("MatMul")
def matrix_product(a: ComplexValue, b: ComplexValue, *, transpose_a: bool, transpose_b: bool) -> ComplexValue:
    return _product(partial(mat_mul, transpose_a=transpose_a, transpose_b=transpose_b), a, b)


@complex_rule("BatchMatMul", "BatchMatMulV2")
def batch_product(a: ComplexValue, b: ComplexValue, *, adj_x: bool, adj_y: bool) -> ComplexValue:
    a, b = conjugate(a) if adj_x else a, conjugate(b) if adj_y else b
    return matrix_product(a, b, transpose_a=adj_x, transpose_b=adj_y)


@complex_rule("Einsum")
def contraction(*operands: ComplexValue, equation: str) -> ComplexValue:
    contract = partial(einsum, equation=equation)
    if len(operands) == 1:
        return ComplexValue(*map(contract, operands[0].parts))
    return _product(contract, *operands)
