"""Strings that the ops which decode their first input accept. The check feeds them to a graph that has such an op."""

from __future__ import annotations

import io
import math
import struct
import wave
import zlib
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from tfg_dialect.dtypes import DType
from tfg_dialect.ir.types import Shape
from tfg_dialect.proto.schemas import encode, message_class
from tfg_dialect.semantics.ops.kernel_support.limits import limit_items

__all__ = ["SampleRequest", "sample_example", "sample_png", "sample_wav"]

_HEIGHT, _WIDTH = 24, 32
_SAMPLES_PER_SECOND = 16_000


class SampleRequest(NamedTuple):
    generator: np.random.Generator
    words: Sequence[bytes]
    """Some that the graph may know."""
    inputs: Sequence[Any]
    """Those that the node had when it refused another string."""
    attrs: Mapping[str, Any]


def sample_example(request: SampleRequest, features: Iterable[tuple[str, DType, Shape]]) -> bytes:
    """A `tf.Example` with all these features. One without a full shape gets up to three items."""
    generator, example = request.generator, message_class("tensorflow.Example")()
    for key, dtype, shape in features:
        count = math.prod(
            int(generator.integers(0, 4)) if n is None else n for n in ((None,) if shape is None else shape)
        )
        limit_items(count)
        feature = example.features.feature[key]
        if dtype is DType.STRING:
            feature.bytes_list.value.extend(
                request.words[i] for i in generator.integers(0, len(request.words), count)
            )
        elif dtype is DType.INT64:
            feature.int64_list.value.extend(
                generator.integers(0, 2 ** generator.integers(1, 4), count).tolist()
            )
        else:
            feature.float_list.value.extend(generator.standard_normal(count) * 10 ** generator.uniform(0, 2))
    # An unknown field, so that it does not end in a zero byte, which a `.npz` file would drop.
    return encode(example) + b"\x78\x01"


def sample_png(request: SampleRequest) -> bytes:
    """Coloured noise. TensorFlow's DecodeJpeg takes a PNG too."""

    def chunk(tag: bytes, data: bytes) -> bytes:
        return struct.pack(">I", len(data)) + tag + data + struct.pack(">I", zlib.crc32(tag + data))

    rows = b"".join(b"\0" + request.generator.bytes(3 * _WIDTH) for _ in range(_HEIGHT))
    header = struct.pack(">IIBBBBB", _WIDTH, _HEIGHT, 8, 2, 0, 0, 0)
    return (
        b"\x89PNG\r\n\x1a\n"
        + chunk(b"IHDR", header)
        + chunk(b"IDAT", zlib.compress(rows))
        + chunk(b"IEND", b"")
    )


def sample_wav(request: SampleRequest) -> bytes:
    """A second of noise. It does not end in a zero byte, which a `.npz` file would drop."""
    content = io.BytesIO()
    with wave.open(content, "wb") as sound:
        sound.setparams((1, 2, _SAMPLES_PER_SECOND, 0, "NONE", ""))
        sound.writeframes(request.generator.bytes(2 * _SAMPLES_PER_SECOND - 1) + b"\1")
    return content.getvalue()
