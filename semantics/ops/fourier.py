"""Fourier transforms over the last one, two or three axes."""

from __future__ import annotations

from collections.abc import Callable, Sequence

import numpy as np

from tfg_dialect.dtypes import DType
from tfg_dialect.ir.tensor import Array
from tfg_dialect.semantics.errors import require
from tfg_dialect.semantics.ops.core.records import define
from tfg_dialect.semantics.ops.kernel_support.float_mode import arithmetic
from tfg_dialect.semantics.ops.kernel_support.operands import sizes, zeros
from tfg_dialect.semantics.ops.kernel_support.type_sets import COMPLEX, WIDE_FLOATS
from tfg_dialect.semantics.ops.shape_support.common_rules import like_first_input
from tfg_dialect.semantics.ops.shape_support.dims import PartialShape
from tfg_dialect.semantics.ops.shape_support.tensor_info import TensorInfo

__all__: list[str] = []


def _last_axes(x: Array, count: int) -> range:
    require(x.ndim >= count, f"shape {x.shape} has fewer than {count} axes")
    return range(x.ndim - count, x.ndim)


def _complex_transform(transform: Callable[..., Array], count: int) -> Callable[[Array], Array]:
    @arithmetic
    def kernel(x: Array) -> Array:
        axes = _last_axes(x, count)
        return transform(x, axes=axes) if x.size else x

    return kernel


define("FFT", kernel=_complex_transform(np.fft.fftn, 1), types=COMPLEX, shape=like_first_input)
define("FFT2D", kernel=_complex_transform(np.fft.fftn, 2), types=COMPLEX, shape=like_first_input)
define("FFT3D", kernel=_complex_transform(np.fft.fftn, 3), types=COMPLEX, shape=like_first_input)
define("IFFT", kernel=_complex_transform(np.fft.ifftn, 1), types=COMPLEX, shape=like_first_input)
define("IFFT2D", kernel=_complex_transform(np.fft.ifftn, 2), types=COMPLEX, shape=like_first_input)
define("IFFT3D", kernel=_complex_transform(np.fft.ifftn, 3), types=COMPLEX, shape=like_first_input)


def _signal_lengths(fft_length: Array, count: int) -> list[int]:
    require(fft_length.shape == (count,), f"fft_length must have {count} elements")
    return list(sizes(fft_length))


def _bin_count(length: int) -> int:
    """The spectrum of a real signal is symmetric, so half of it is kept."""
    return length and length // 2 + 1


def _apply(
    transform: Callable[..., Array],
    x: Array,
    lengths: Sequence[int],
    read: Sequence[int],
    written: Sequence[int],
    dtype: DType,
) -> Array:
    """TensorFlow cuts off an input that is longer than `read`, but does not pad a shorter one."""
    axes = _last_axes(x, len(lengths))
    for axis, least in zip(axes, read, strict=True):
        require(not 0 < x.shape[axis] < least, f"axis {axis} of shape {x.shape} is shorter than {least}")
    if not x.size or 0 in lengths:
        return zeros((*x.shape[: axes[0]], *written), dtype.numpy)
    result = transform(x, lengths, axes)
    require(result.dtype == dtype.numpy, f"{x.dtype} and {dtype} differ in precision")
    return result


def _real_transform(count: int) -> Callable[..., Array]:
    @arithmetic
    def kernel(x: Array, fft_length: Array, *, Tcomplex: DType) -> Array:
        lengths = _signal_lengths(fft_length, count)
        bins = [*lengths[:-1], _bin_count(lengths[-1])]
        return _apply(np.fft.rfftn, x, lengths, lengths, bins, Tcomplex)

    return kernel


def _inverse_real_transform(count: int) -> Callable[..., Array]:
    @arithmetic
    def kernel(x: Array, fft_length: Array, *, Treal: DType) -> Array:
        lengths = _signal_lengths(fft_length, count)
        bins = [*lengths[:-1], _bin_count(lengths[-1])]
        return _apply(np.fft.irfftn, x, lengths, bins, lengths, Treal)

    return kernel


def _real_shape(count: int, *, inverse: bool = False) -> Callable[..., PartialShape]:
    def rule(x: TensorInfo, fft_length: TensorInfo) -> PartialShape:
        if x.shape is None:
            return None
        require(len(x.shape) >= count, f"shape {x.shape} has fewer than {count} axes")
        *outer, last = TensorInfo(fft_length.as_shape()).dims(count)
        if not inverse:
            last = _bin_count(last) if isinstance(last, int) else None
        return (*x.shape[:-count], *outer, last)

    return rule


define("RFFT", kernel=_real_transform(1), types=WIDE_FLOATS, shape=_real_shape(1))
define("RFFT2D", kernel=_real_transform(2), types=WIDE_FLOATS, shape=_real_shape(2))
define("RFFT3D", kernel=_real_transform(3), types=WIDE_FLOATS, shape=_real_shape(3))
define("IRFFT", kernel=_inverse_real_transform(1), types=COMPLEX, shape=_real_shape(1, inverse=True))
define("IRFFT2D", kernel=_inverse_real_transform(2), types=COMPLEX, shape=_real_shape(2, inverse=True))
define("IRFFT3D", kernel=_inverse_real_transform(3), types=COMPLEX, shape=_real_shape(3, inverse=True))
