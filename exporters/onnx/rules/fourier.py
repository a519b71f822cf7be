"""Fourier transforms, one axis at a time: a short one by a constant matrix, and any other by ONNX's DFT."""

from __future__ import annotations

from collections.abc import Callable, Sequence

import numpy as np

from tfg_dialect.dtypes import DType
from tfg_dialect.exporters.onnx import building as ox
from tfg_dialect.exporters.onnx.complex_values import ComplexValue
from tfg_dialect.exporters.onnx.table import complex_rule
from tfg_dialect.exporters.onnx.values import Size, Value, current_scope, op

__all__ = ["half_spectrum"]

_LONGEST_BY_MATRIX = 1023
"""At 1024, ONNX Runtime's DFT is as fast as a matrix of 4 MB. At 1000 it takes five times as long."""
_LONGEST_WITHOUT_DFT = 2048
_FIRST_OPSET_WITH_DFT = 17


def _waves(rows: int, columns: int, length: int, is_inverse: bool, dtype: DType) -> tuple[Value, Value]:
    """The two parts of a corner of the transform's matrix, which all nodes of a graph share."""
    made, key = current_scope().made, ("Fourier", rows, columns, length, is_inverse, dtype)
    if key not in made:
        turns = np.outer(np.arange(rows), np.arange(columns)) % length / length
        matrix = np.exp(2j * np.pi * turns) / length if is_inverse else np.exp(-2j * np.pi * turns)
        made[key] = ox.constant(np.real(matrix), dtype), ox.constant(np.imag(matrix), dtype)
    return made[key]


def _by_matrix(parts: Sequence[Value], cosines: Value, sines: Value) -> ComplexValue:
    real, imag = op.MatMul(parts[0], cosines), op.MatMul(parts[0], sines)
    if len(parts) == 1:
        return ComplexValue(real, imag)
    return ComplexValue(real - op.MatMul(parts[1], sines), imag + op.MatMul(parts[1], cosines))


def _by_dft(parts: Sequence[Value], length: Size, kept: Size, is_inverse: bool) -> ComplexValue:
    """In float32, ONNX Runtime loses several digits unless the length is a power of two."""
    first = parts[0]
    *batch, given = first.sizes
    dtype = first.dtype if isinstance(length, int) and length.bit_count() == 1 else DType.FLOAT64
    signal = ox.reshape(ox.stack(parts, -1), [ox.product(batch), given, len(parts)])
    signal = ox.cast(
        signal if given is length else ox.pad(signal, [(0, 0), (0, length - given), (0, 0)]), dtype
    )
    # The default axis is the second in all opsets, since there are three.
    spectrum = op.DFT(signal, inverse=int(is_inverse)).with_shape([None, length, 2])
    halves = ox.split(ox.cast(ox.slice_axis(spectrum, 1, 0, kept), first.dtype), [1, 1], 2)
    return ComplexValue(*(ox.reshape(half, [*batch, kept]) for half in halves))


def _transform(
    parts: Sequence[Value], axis: int, length: Size, kept: Size, *, is_inverse: bool = False
) -> ComplexValue:
    """The first `kept` results along an `axis`, which zeros fill up to `length`. A real signal has one part."""
    parts = [ox.move_axis(part, axis, -1) for part in parts]
    given = parts[0].shape[-1]
    longest = _LONGEST_BY_MATRIX if ox.opset() >= _FIRST_OPSET_WITH_DFT else _LONGEST_WITHOUT_DFT
    if given and isinstance(length, int) and isinstance(kept, int) and length <= longest:
        result = _by_matrix(parts, *_waves(given, kept, length, is_inverse, parts[0].dtype))
    else:
        result = _by_dft(parts, length, kept, is_inverse)
    return ComplexValue(*(ox.move_axis(part, -1, axis) for part in result.parts))


def _over_axes(z: ComplexValue, axes: range, *, is_inverse: bool = False) -> ComplexValue:
    for axis in axes:
        length = z.real.size(axis)
        z = _transform(z.parts, axis, length, length, is_inverse=is_inverse)
    return z


def half_spectrum(x: Value, length: Size) -> ComplexValue:
    """Of the last axis of `x`, which has at most `length` samples."""
    return _transform([x], -1, length, length // 2 + 1)


def _cut(x: Value, lengths: Sequence[Size]) -> Value:
    """TensorFlow cuts off a longer input, and fails on a shorter one."""
    cut = ox.pick(x, ..., *(slice(length) for length in lengths))
    return cut.with_shape([*x.shape[: -len(lengths)], *lengths])


@complex_rule("RFFT", "RFFT2D", "RFFT3D")
def real_transform(x: Value, fft_length: Value) -> ComplexValue:
    lengths = ox.elements_of(fft_length)
    return _over_axes(half_spectrum(_cut(x, lengths), lengths[-1]), range(-len(lengths), -1))


@complex_rule("IRFFT", "IRFFT2D", "IRFFT3D")
def inverse_real_transform(z: ComplexValue, fft_length: Value) -> Value:
    *outer, length = ox.elements_of(fft_length)
    count = length // 2 + 1
    z = ComplexValue(*(_cut(part, [*outer, count]) for part in z.parts))
    z = _over_axes(z, range(-len(outer) - 1, -1), is_inverse=True)
    # A bin stands for its mirror image too, unless it is its own.
    bins = ox.arange(count)
    weights = 2 - ox.cast(ox.equal(bins, 0) | ox.equal(bins * 2, length), z.real.dtype)
    return _transform([part * weights for part in z.parts], -1, length, length, is_inverse=True).real


def _complex_transform(count: int, is_inverse: bool) -> Callable[[ComplexValue], ComplexValue]:
    return lambda z: _over_axes(z, range(-count, 0), is_inverse=is_inverse)


for _count, _suffix in enumerate(("", "2D", "3D"), 1):
    complex_rule(f"FFT{_suffix}")(_complex_transform(_count, False))
    complex_rule(f"IFFT{_suffix}")(_complex_transform(_count, True))
