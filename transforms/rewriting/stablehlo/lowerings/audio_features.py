"""Spectrograms and their cepstra. TensorFlow computes them in float64, and these in float32."""

from __future__ import annotations

import numpy as np

from tfg_dialect.ir.tensor import Array
from tfg_dialect.semantics.errors import Unsupported
from tfg_dialect.semantics.ops.audio_features import LEAST_ENERGY, cepstrum_tables
from tfg_dialect.stablehlo import building as hlo
from tfg_dialect.stablehlo.base import StaticType
from tfg_dialect.stablehlo.values import Value
from tfg_dialect.transforms.rewriting.stablehlo.lowerings.indexing import pad_axis, take_known
from tfg_dialect.transforms.rewriting.stablehlo.table import lowering

__all__: list[str] = []


@lowering("AudioSpectrogram")
def spectrogram(
    audio: Value, *, window_size: int, stride: int, magnitude_squared: bool, result: StaticType
) -> Value:
    _, count, bins = result.shape
    length = 2 * (bins - 1)
    samples = hlo.iota((count, 1)) * stride + hlo.iota([window_size])
    frames = hlo.take(hlo.transpose(audio, (1, 0)), samples, 1) * np.hanning(window_size + 1)[:-1]
    spectrum = hlo.fft(pad_axis(frames, 2, 0, length - window_size), "RFFT", [length])
    real, imaginary = hlo.real(spectrum), hlo.imag(spectrum)
    power = real * real + imaginary * imaginary
    return power if magnitude_squared else hlo.sqrt(power)


def _times(x: Value, matrix: Array) -> Value:
    return hlo.dot_general(x, hlo.constant(matrix, x.dtype), ([2], [0]))


@lowering("Mfcc")
def mfcc(
    power: Value,
    sample_rate: Value,
    *,
    lower_frequency_limit: float,
    upper_frequency_limit: float,
    filterbank_channel_count: int,
    dct_coefficient_count: int,
) -> Value:
    limits, counts = (
        (lower_frequency_limit, upper_frequency_limit),
        (filterbank_channel_count, dct_coefficient_count),
    )
    bins, filters, cosines = cepstrum_tables(power.shape, sample_rate.integers()[0], *limits, *counts)
    if not bins.size:
        raise Unsupported("no bin of the spectrogram lies between the frequency limits")
    energies = _times(hlo.sqrt(take_known(power, bins, 2)), filters)
    return _times(hlo.log(hlo.maximum(energies, LEAST_ENERGY)), cosines)
