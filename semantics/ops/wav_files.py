"""Sound in WAV files, which TensorFlow takes only as 16-bit PCM."""

from __future__ import annotations

import struct
from collections.abc import Iterator

import numpy as np

from tfg_dialect.ir.tensor import Array
from tfg_dialect.semantics.errors import Unsupported, require
from tfg_dialect.semantics.ops.core.records import define
from tfg_dialect.semantics.ops.kernel_support.halfway import round_half_away
from tfg_dialect.semantics.ops.kernel_support.limits import limit_elements
from tfg_dialect.semantics.ops.kernel_support.operands import scalar, zeros
from tfg_dialect.semantics.ops.kernel_support.samples import sample_wav
from tfg_dialect.semantics.ops.kernel_support.type_sets import STRING, type_set
from tfg_dialect.semantics.ops.shape_support.common_rules import one_scalar
from tfg_dialect.semantics.ops.shape_support.dims import PartialShape
from tfg_dialect.semantics.ops.shape_support.tensor_info import TensorInfo

__all__: list[str] = []


_FULL_SCALE = 2**15
_FORMAT = struct.Struct("<HHIIHH")
_PCM = 1


def _chunks(contents: bytes) -> Iterator[tuple[bytes, bytes]]:
    """Python's `wave` trusts the total size in the header, which TensorFlow ignores and recorders leave wrong."""
    require(contents[:4] == b"RIFF" and contents[8:12] == b"WAVE", "this is not a WAV file")
    offset = 12
    while offset < len(contents):
        require(offset + 8 <= len(contents), "the WAV file ends within a header")
        name, size = struct.unpack_from("<4sI", contents, offset)
        start, offset = offset + 8, offset + 8 + size
        require(name != b"data" or offset <= len(contents), "the WAV file ends within its samples")
        yield name, contents[start:offset]


def _read(contents: bytes) -> tuple[Array, int]:
    chunks = list(_chunks(contents))
    formats, data = ([body for name, body in chunks if name == wanted] for wanted in (b"fmt ", b"data"))
    require(formats and len(formats[0]) in (16, 18), "the WAV file has no plain format chunk")
    require(len(data) == 1, f"the WAV file has {len(data)} data chunks, not one")
    encoding, channels, rate, byte_rate, frame_size, bits = _FORMAT.unpack_from(formats[0])
    require(encoding == _PCM and bits == 16, "the WAV file is not 16-bit PCM")
    require(
        channels and frame_size == 2 * channels and byte_rate == frame_size * rate,
        "the sizes in the WAV header contradict each other",
    )
    frames = len(data[0]) // frame_size
    return np.frombuffer(data[0], "<i2", frames * channels).reshape(frames, channels), rate


def decode_wav(contents: Array, *, desired_channels: int, desired_samples: int) -> list[Array]:
    """Missing samples are silent, and missing channels repeat the last one."""
    samples, rate = _read(scalar(contents))
    length = len(samples) if desired_samples == -1 else int(desired_samples)
    channels = samples.shape[1] if desired_channels == -1 else int(desired_channels)
    audio = zeros((length, channels), np.dtype(np.float32))
    limit_elements([channels])
    audio[: len(samples)] = samples[:length].take(np.arange(channels), 1, mode="clip") / _FULL_SCALE
    return [audio, np.array(rate, np.int32)]


def decode_wav_shape(
    contents: TensorInfo, *, desired_channels: int, desired_samples: int
) -> list[PartialShape]:
    return [tuple(None if size == -1 else size for size in (desired_samples, desired_channels)), ()]


define(
    "DecodeWav", kernel=decode_wav, types=STRING, sample_input=sample_wav, exact=True, shape=decode_wav_shape
)


def encode_wav(audio: Array, sample_rate: Array) -> bytes:
    require(audio.ndim == 2, "the audio must have rank 2")
    rate, channels = scalar(sample_rate), audio.shape[1]
    require(rate > 0 and 0 < channels < 2**16, f"cannot write {channels} channels at {rate} Hz")
    if np.isnan(audio).any():
        raise Unsupported("the sample that stands for NaN differs between platforms")
    samples = np.clip(round_half_away(audio * _FULL_SCALE), -_FULL_SCALE, _FULL_SCALE - 1)
    data, frame_size = samples.astype("<i2").tobytes(), 2 * channels
    layout = _FORMAT.pack(_PCM, channels, rate, rate * frame_size % 2**32, frame_size % 2**16, 16)
    return _chunk(b"RIFF", b"WAVE" + _chunk(b"fmt ", layout) + _chunk(b"data", data))


def _chunk(name: bytes, body: bytes) -> bytes:
    return name + struct.pack("<I", len(body)) + body


define("EncodeWav", kernel=encode_wav, types=type_set("float32"), shape=one_scalar)
