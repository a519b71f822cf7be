"""Spectrograms and their cepstra. TensorFlow computes them in float64, and these in float32."""

from __future__ import annotations

import numpy as np

from tfg_dialect.exporters.onnx import building as ox
from tfg_dialect.exporters.onnx.rules.fourier import half_spectrum
from tfg_dialect.exporters.onnx.table import onnx_rule
from tfg_dialect.exporters.onnx.values import Value, op
from tfg_dialect.semantics.errors import Unsupported

__all__: list[str] = []


@onnx_rule("AudioSpectrogram")
def spectrogram(audio: Value, *, window_size: int, stride: int, magnitude_squared: bool) -> Value:
    """ONNX's STFT cannot pad its frames, and fails on audio that is shorter than one."""
    count = ox.greater_of(audio.size(0) + (stride - window_size), 0) // stride
    samples = ox.unsqueeze(ox.arange(count) * stride, 1) + ox.arange(window_size)
    frames = op.Gather(ox.transpose(audio, [1, 0]), samples, axis=1) * np.hanning(window_size + 1)[:-1]
    real, imag = half_spectrum(frames, 1 << (window_size - 1).bit_length()).parts
    power = real * real + imag * imag
    return power if magnitude_squared else op.Sqrt(power)


@onnx_rule("Mfcc")
def mfcc(
    power: Value,
    sample_rate: Value,
    *,
    lower_frequency_limit: float,
    upper_frequency_limit: float,
    filterbank_channel_count: int,
    dct_coefficient_count: int,
) -> Value:
    from tfg_dialect.semantics.ops.audio_features import LEAST_ENERGY, cepstrum_tables

    bins, filters, cosines = cepstrum_tables(
        (1, 1, power.known_size(2)),
        sample_rate.integers()[0],
        lower_frequency_limit,
        upper_frequency_limit,
        filterbank_channel_count,
        dct_coefficient_count,
    )
    if not bins.size:
        raise Unsupported("no bin of the spectrogram lies between the frequency limits")
    energies = op.MatMul(op.Sqrt(ox.slice_axis(power, 2, int(bins[0]), int(bins[-1]) + 1)), filters)
    return op.MatMul(op.Log(op.Max(energies, LEAST_ENERGY)), cosines)
