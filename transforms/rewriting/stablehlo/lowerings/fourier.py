"""Fourier transforms over the last axes."""

from __future__ import annotations

from collections.abc import Callable, Sequence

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


@lowering("RFFT", "RFFT2D", "RFFT3D")
def real_transform(x: Value, fft_length: Value, *, result: StaticType) -> Value:
    if not x.size:
        return hlo.full(result.shape, 0, result.dtype)
    return hlo.fft(_cropped(x, fft_length.integers()), "RFFT", fft_length.integers())


@lowering("IRFFT", "IRFFT2D", "IRFFT3D")
def inverse_real_transform(x: Value, fft_length: Value, *, result: StaticType) -> Value:
    if not x.size:
        return hlo.full(result.shape, 0, result.dtype)
    *outer, last = lengths = result.shape[-fft_length.size :]
    return hlo.fft(_cropped(x, [*outer, last // 2 + 1]), "IRFFT", lengths)
