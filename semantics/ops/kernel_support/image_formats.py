"""Decoders that give TensorFlow's pixels. Each returns rows, columns and channels; 0 channels means the file's own."""

from __future__ import annotations

import io
import struct
from collections.abc import Generator
from contextlib import contextmanager
from typing import Any

import numpy as np

from tfg_dialect.ir.tensor import Array
from tfg_dialect.semantics.errors import LimitExceeded, Unsupported, require
from tfg_dialect.semantics.ops.kernel_support.libraries import library
from tfg_dialect.semantics.ops.kernel_support.limits import limit_elements

__all__ = ["decode_bmp", "decode_gif", "decode_jpeg", "decode_png", "decode_webp", "format_of", "jpeg_shape"]

_SIGNATURES = {"JPEG": b"\xff\xd8\xff", "PNG": b"\x89PNG\r\n\x1a\n", "GIF": b"GIF8", "BMP": b"BM"}
_GREY_WEIGHTS = np.array([9797, 19234, 3737])
"""Of red, green and blue, in the fixed point of libpng, where 1 is 2**15."""


def format_of(contents: bytes) -> str:
    if contents[:4] == b"RIFF" and contents[8:12] == b"WEBP":
        return "WEBP"
    for name, signature in _SIGNATURES.items():
        if contents.startswith(signature):
            return name
    if contents.startswith((b"\xff\x0a", b"\0\0\0\x0cJXL")):
        raise Unsupported("JPEG XL is not implemented")
    raise ValueError("the image is in no known format")


def jpeg_shape(contents: bytes) -> tuple[int, int, int]:
    try:
        height, width, colors, _ = library("simplejpeg").decode_jpeg_header(contents, strict=False)
    except KeyError:
        raise Unsupported("the JPEG has an unusual subsampling or colour space") from None
    return height, width, {"Gray": 1, "CMYK": 4, "YCCK": 4}.get(colors, 3)


def decode_jpeg(
    contents: bytes, channels: int, *, ratio: int = 1, smooth: bool = True, fast: bool = True
) -> Array:
    """Pillow cannot combine the fast DCT with smooth upsampling of the colours, which is TensorFlow's default."""
    require(channels in (0, 1, 3), f"a JPEG cannot be decoded to {channels} channels")
    require(ratio in (1, 2, 4, 8), f"cannot shrink a JPEG by {ratio}")
    height, width, stored = jpeg_shape(contents)
    if stored == 4:
        raise Unsupported("CMYK is not implemented")
    limit_elements((height, width, 3))
    least = {"min_height": -(-height // ratio), "min_width": -(-width // ratio)} if ratio > 1 else {}
    colors = "GRAY" if (channels or stored) == 1 else "RGB"
    try:
        return library("simplejpeg").decode_jpeg(
            contents, colors, fastdct=fast, fastupsample=not smooth, **least
        )
    except ValueError as error:
        raise Unsupported(f"the JPEG is damaged, and TensorFlow may recover from that: {error}") from None


@contextmanager
def _opened(contents: bytes, name: str) -> Generator[Any]:
    pillow = library("PIL.Image")
    try:
        with pillow.open(io.BytesIO(contents), formats=[name]) as image:
            yield image
    except pillow.DecompressionBombError as error:
        raise LimitExceeded(str(error)) from None
    except (OSError, SyntaxError, EOFError, struct.error) as error:
        raise ValueError(f"the {name} is damaged: {error}") from None


def _rescaled(pixels: Array, dtype: np.dtype[Any]) -> Array:
    if pixels.dtype == dtype:
        return pixels
    return (pixels >> 8).astype(np.uint8) if dtype == np.uint8 else pixels.astype(np.uint16) * 257


def decode_png(contents: bytes, channels: int, dtype: np.dtype[Any]) -> Array:
    """The type is uint8 or uint16."""
    with _opened(contents, "PNG") as image:
        image.verify()  # Decoding alone overlooks a wrong checksum.
    with _opened(contents, "PNG") as image:
        bits, color_type = contents[24:26]
        is_transparent = "transparency" in image.info
        channels = channels or {0: 1, 2: 3, 3: 3 + is_transparent, 4: 2, 6: 4}[color_type]
        if bits == 16 and color_type == 0 and not is_transparent:
            grey = np.asarray(image).astype(np.uint16)
            pixels = np.stack([grey, grey, grey, np.full_like(grey, 2**16 - 1)], -1)
        elif bits == 16 and (dtype != np.uint8 or is_transparent or (channels < 3 and color_type != 4)):
            raise Unsupported("of colours with 16 bits, only the upper 8 can be read")
        else:
            pixels = np.asarray(image.convert("RGBA"))
        if bits < 8 and not is_transparent:  # TensorFlow's alpha is opaque on the scale of the file.
            pixels = np.dstack([pixels[..., :3], np.full_like(pixels[..., 3], 2**bits - 1)])
        if channels < 3 and color_type in (2, 3, 6):
            if image.info.keys() & {"gamma", "srgb"}:
                raise Unsupported("turning a PNG with a gamma into grey is not implemented")
            pixels = np.dstack(
                [(pixels[..., :3] @ _GREY_WEIGHTS >> 15).astype(pixels.dtype), pixels[..., 1:]]
            )
    return _rescaled(pixels[..., [0, 3] if channels == 2 else slice(channels)], dtype)


def decode_gif(contents: bytes) -> Array:
    """It has one more axis, for the frames. A frame is drawn over the one before it, starting from black."""
    frames = []
    with _opened(contents, "GIF") as image:
        limit_elements((image.n_frames, *image.size, 3))
        for index in range(image.n_frames):
            image.seek(index)
            if image.disposal_method > 1 and index + 1 < image.n_frames:
                raise Unsupported("a GIF that erases its frames is not implemented")
            pixels = np.asarray(image.convert("RGBA"))
            frames.append(pixels[..., :3] * (pixels[..., 3:] > 0))
    return np.stack(frames)


def decode_webp(contents: bytes, channels: int) -> Array:
    with _opened(contents, "WEBP") as image:
        if image.n_frames > 1:
            raise Unsupported("an animated WebP is not implemented")
        require(channels in (0, len(image.mode)), f"the WebP does not have {channels} channels")
        return np.asarray(image)


def decode_bmp(contents: bytes, channels: int) -> Array:
    """Not by Pillow: TensorFlow reads the bytes as grey, BGR or BGRA, whatever the palette and the masks say."""
    require(len(contents) >= 32, "the BMP ends within its header")
    start, _, width, height, _, bits = struct.unpack_from("<iiiihh", contents, 10)
    require(bits in (8, 24, 32) and width > 0 and height and start >= 0, "the BMP's header is not valid")
    stored, row_size = bits // 8, (bits * width + 31) // 32 * 4
    require(start + abs(height) * row_size <= len(contents), "the BMP ends within its pixels")
    rows = np.frombuffer(contents, np.uint8, abs(height) * row_size, start).reshape(-1, row_size)
    pixels = rows[:: -1 if height > 0 else 1, : width * stored].reshape(-1, width, stored)
    channels = channels or stored
    if channels == 1 and stored > 1:
        raise Unsupported("turning a BMP into grey is not implemented")
    colors = pixels[..., [0, 0, 0] if stored == 1 else [2, 1, 0]]
    alpha = pixels[..., 3:] if stored == 4 else np.full_like(pixels[..., :1], 255)
    return np.dstack([colors, alpha])[..., :channels]
