"""Fourier transforms, complex numbers and sound."""

import io
import wave

import numpy as np
from support.op_cases.steps import C64, F32, F64, INF, case, random, step

from tfg_dialect.dtypes import DType


def transforms():
    for suffix, lengths in ("", [5]), ("2D", [3, 4]), ("3D", [2, 2, 3]):
        for name in "FFT", "IFFT":
            yield from (
                case(name + suffix, random(*shape, dtype=C64)) for shape in ((2, 3, 5), (0, 2, 2), (3,))
            )
        for shape in (2, 3, 5), (1, 2, 4, 6), (0, 2, 3, 5), (2, 2, 2):
            yield case(f"RFFT{suffix}", random(*shape), lengths)
            yield case(f"IRFFT{suffix}", random(*shape, dtype=C64), lengths)
    yield from (case("RFFT", random(2, 4), lengths) for lengths in ([1], [-1], [2, 2]))
    yield case("IRFFT", random(2, 4, dtype=C64), [1])
    yield from (
        case("RFFT", random(6, dtype=F64), [6], Tcomplex=t) for t in (DType.COMPLEX128, DType.COMPLEX64)
    )


def complex_numbers():
    yield case("Angle", np.array([0, -1, 1j, -2 - 3j, complex(-1, -0.0), INF], C64))
    yield from (case("ConjugateTranspose", random(2, 3, dtype=dtype), [1, 0]) for dtype in (C64, F32, object))


def wav_file(width):
    with wave.open(stream := io.BytesIO(), "wb") as file:
        file.setparams((2, width, 8000, 0, "NONE", ""))
        file.writeframes(bytes(range(100, 220, 5)))
    return stream.getvalue()


def sound():
    whole = wav_file(2)
    with_notes = whole[:36] + b"LIST\4\0\0\0abcd" + whole[36:]
    for contents in whole, with_notes, whole[:-3], whole[:20], wav_file(1), b"RIFF":
        yield case("DecodeWav", contents)
    for channels, samples in (1, 3), (3, 8):
        yield case("DecodeWav", whole, desired_channels=channels, desired_samples=samples)
    yield case("EncodeWav", [[0.5, -1.0], [2.0, 2.5 / 32768], [-0.5 / 32768, -INF]], 8000)
    yield case("EncodeWav", random(3, 1), 0)
    for length, window, squared in (20, 6, False), (16, 8, True), (3, 4, False), (3, 1, False):
        yield case(
            "AudioSpectrogram", random(length, 2), window_size=window, stride=4, magnitude_squared=squared
        )
    spectrum = step("AudioSpectrogram", random(96, 1), window_size=64, stride=32, magnitude_squared=True)
    yield [spectrum, step("Mfcc", (0, 0), 16000)]
    for channels in 5, 2:
        yield [
            spectrum,
            step("Mfcc", (0, 0), 8000, filterbank_channel_count=channels, dct_coefficient_count=3),
        ]


def cases():
    for group in transforms, complex_numbers, sound:
        yield from group()
