"""The spectrogram and the cepstrum that speech models start from. Both compute in float64."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from tfg_dialect.ir.tensor import Array
from tfg_dialect.semantics.errors import Unsupported, require
from tfg_dialect.semantics.ops.core.records import define
from tfg_dialect.semantics.ops.kernel_support.float_mode import arithmetic
from tfg_dialect.semantics.ops.kernel_support.limits import limit_elements
from tfg_dialect.semantics.ops.kernel_support.operands import scalar, zeros
from tfg_dialect.semantics.ops.kernel_support.type_sets import type_set
from tfg_dialect.semantics.ops.shape_support.dims import PartialShape
from tfg_dialect.semantics.ops.shape_support.tensor_info import TensorInfo

__all__ = ["LEAST_ENERGY", "cepstrum_tables"]


LEAST_ENERGY = 1e-12


def _fft_length(window_size: int) -> int:
    return 1 << (window_size - 1).bit_length()


def _frame_count(length: int, window_size: int, stride: int) -> int:
    return max((length - window_size) // stride + 1, 0)


def spectrogram(audio: Array, *, window_size: int, stride: int, magnitude_squared: bool) -> Array:
    require(audio.ndim == 2, "the audio must have rank 2")
    require(window_size > 1 and stride > 0, "the window needs two samples, and the stride must be positive")
    length = _fft_length(window_size)
    if not audio.size or len(audio) < window_size:
        frame_count = _frame_count(len(audio), window_size, stride)
        return zeros((audio.shape[1], frame_count, length // 2 + 1), audio.dtype)
    frames = np.lib.stride_tricks.sliding_window_view(audio.T, window_size, 1)[:, ::stride]
    periodic_hann = np.hanning(window_size + 1)[:-1]
    spectrum = np.fft.rfft(frames * periodic_hann, length)
    power = (np.square(spectrum.real) + np.square(spectrum.imag)).astype(np.float32)
    return power if magnitude_squared else np.sqrt(power)


def spectrogram_shape(audio: TensorInfo, *, window_size: int, stride: int) -> PartialShape:
    require(window_size > 1 and stride > 0, "the window needs two samples, and the stride must be positive")
    length, channels = audio.dims(2)
    frames = _frame_count(length, window_size, stride) if isinstance(length, int) else None
    return channels, frames, _fft_length(window_size) // 2 + 1


define(
    "AudioSpectrogram",
    kernel=arithmetic(spectrogram),
    types=type_set("float32"),
    sized_by_values=True,
    shape=spectrogram_shape,
)


def _mel(hertz: Any) -> Any:
    return 1127 * np.log1p(hertz / 700)


def _mel_filters(bins: Array, hertz_per_bin: float, lower: float, upper: float, count: int) -> Array:
    """A triangle for each channel, which reaches from one neighbour's centre to the other's."""
    limit_elements((len(bins) + 1, count))
    edges, spacing = np.linspace(_mel(lower), _mel(upper), count + 2, retstep=True)
    return np.maximum(1 - np.abs(_mel(bins * hertz_per_bin)[:, None] - edges[1:-1]) / spacing, 0)


def cepstrum_tables(
    shape: Sequence[int], rate: int, lower: float, upper: float, channels: int, count: int
) -> tuple[Array, Array, Array]:
    """The bins of a spectrogram that count, the matrix from them to the channels, and the one to the coefficients."""
    require(len(shape) == 3 and shape[2] > 1, f"shape {shape} is not that of a spectrogram")
    require(rate > 0 and 0 <= lower < upper, "the rate or the frequency limits are not valid")
    require(0 < count <= channels, f"cannot compute {count} coefficients from {channels} channels")
    hertz_per_bin = 0.5 * rate / (shape[2] - 1)
    first, last = int(1.5 + lower / hertz_per_bin), int(upper / hertz_per_bin)
    if last >= shape[2]:
        raise Unsupported("the upper frequency limit lies beyond the spectrogram")
    bins = np.arange(first, last + 1)
    filters = _mel_filters(bins, hertz_per_bin, lower, upper, channels)
    limit_elements((math.prod(shape[:2]) + count, channels))
    angles = np.outer(np.arange(channels) + 0.5, np.arange(count)) * (np.pi / channels)
    return bins, filters, np.cos(angles) * math.sqrt(2 / channels)


def mfcc(
    power: Array,
    sample_rate: Array,
    *,
    lower_frequency_limit: float,
    upper_frequency_limit: float,
    filterbank_channel_count: int,
    dct_coefficient_count: int,
) -> Array:
    limits, counts = (
        (lower_frequency_limit, upper_frequency_limit),
        (filterbank_channel_count, dct_coefficient_count),
    )
    bins, filters, cosines = cepstrum_tables(power.shape, scalar(sample_rate), *limits, *counts)
    energies = np.sqrt(power[..., bins].astype(np.float64)) @ filters
    return (np.log(np.maximum(energies, LEAST_ENERGY)) @ cosines).astype(np.float32)


def mfcc_shape(power: TensorInfo, sample_rate: TensorInfo, *, dct_coefficient_count: int) -> PartialShape:
    return (*power.dims(3)[:2], dct_coefficient_count)


define("Mfcc", kernel=arithmetic(mfcc), types=type_set("float32"), shape=mfcc_shape)
