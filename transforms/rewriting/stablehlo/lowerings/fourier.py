"""Fourier transforms over the last axes."""

from __future__ import annotations

from collections.abc import Callable, Sequence

import numpy as np

from tfg_dialect.dtypes import DType
from tfg_dialect.semantics.errors import require
from tfg_dialect.stablehlo import building as hlo
from tfg_dialect.stablehlo.base import StaticType
from tfg_dialect.stablehlo.values import Value
from tfg_dialect.transforms.rewriting.stablehlo.table import lowering

__all__: list[str] = []


def _complex_transform(kind: str, count: int) -> Callable[[Value], Value]:
    return lambda x: hlo.fft(x, kind, x.shape[-count:])


lowering("FFT")(_complex_transform("FFT", 1))
lowering("FFT2D")(_complex_transform("FFT", 2))
lowering("FFT3D")(_complex_transform("FFT", 3))
lowering("IFFT")(_complex_transform("IFFT", 1))
lowering("IFFT2D")(_complex_transform("IFFT", 2))
lowering("IFFT3D")(_complex_transform("IFFT", 3))


def _cropped(x: Value, lengths: Sequence[int]) -> Value:
    """TensorFlow's kernels cut a longer input off, and refuse a shorter one."""
    require(
        all(have >= need for have, need in zip(x.shape[-len(lengths) :], lengths, strict=True)),
        f"shape {x.shape} is shorter than {list(lengths)}",
    )
    return x[(..., *map(slice, lengths))]


_LONGEST_PRODUCT = 512


def _as_product(x: Value) -> Value:
    """IREE transforms only lengths that are powers of two, and for a short signal a matrix is quick too."""
    basis = np.fft.rfft(np.eye(x.shape[-1]))
    real, imaginary = (
        hlo.dot_general(x, hlo.constant(part, x.dtype), ([x.rank - 1], [0]))
        for part in (basis.real, basis.imag)
    )
    return hlo.complex(real, imaginary)


@lowering("RFFT", "RFFT2D", "RFFT3D")
def real_transform(x: Value, fft_length: Value, *, result: StaticType) -> Value:
    if not x.size:
        return hlo.full(result.shape, 0, result.dtype)
    *outer, length = lengths = fft_length.integers()
    x = _cropped(x, lengths)
    if x.dtype == DType.FLOAT32 and not outer and length.bit_count() > 1 and length <= _LONGEST_PRODUCT:
        return _as_product(x)
    return hlo.fft(x, "RFFT", lengths)


@lowering("IRFFT", "IRFFT2D", "IRFFT3D")
def inverse_real_transform(x: Value, fft_length: Value, *, result: StaticType) -> Value:
    if not x.size:
        return hlo.full(result.shape, 0, result.dtype)
    *outer, last = lengths = result.shape[-fft_length.size :]
    return hlo.fft(_cropped(x, [*outer, last // 2 + 1]), "IRFFT", lengths)
