"""Encoding and decoding images. These ops are never folded, since their results depend on the codecs' versions."""

from __future__ import annotations

import io
from functools import partial
from typing import Any

import numpy as np

from tfg_dialect.dtypes import DType
from tfg_dialect.ir.tensor import Array
from tfg_dialect.semantics.errors import Unsupported, require
from tfg_dialect.semantics.ops.core.records import define
from tfg_dialect.semantics.ops.kernel_support.attribute_tests import always
from tfg_dialect.semantics.ops.kernel_support.image_formats import (
    decode_bmp,
    decode_gif,
    decode_jpeg,
    decode_png,
    decode_webp,
    format_of,
    jpeg_shape,
)
from tfg_dialect.semantics.ops.kernel_support.libraries import library
from tfg_dialect.semantics.ops.kernel_support.operands import scalar, sizes, zeros
from tfg_dialect.semantics.ops.kernel_support.samples import sample_png
from tfg_dialect.semantics.ops.kernel_support.type_sets import STRING, type_set
from tfg_dialect.semantics.ops.shape_support.common_rules import one_scalar
from tfg_dialect.semantics.ops.shape_support.dims import PartialShape
from tfg_dialect.semantics.ops.shape_support.tensor_info import TensorInfo

__all__: list[str] = []


_UINT8, _UINT16 = np.dtype(np.uint8), np.dtype(np.uint16)


def _frames(contents: Array, channels: int, dtype: np.dtype[Any] = _UINT8, **jpeg_options: Any) -> Array:
    """The frames of an image in any format."""
    data = scalar(contents)
    require(channels in (0, 1, 3, 4), f"cannot decode to {channels} channels")
    name = format_of(data)
    if dtype == np.float32:
        # Only a PNG can have more than 8 bits, and it says so in this byte.
        pixels = _frames(contents, channels, _UINT16 if name == "PNG" and data[24:25] == b"\x10" else _UINT8)
        return pixels * np.float32(1 / np.iinfo(pixels.dtype).max)
    if name == "PNG":
        return decode_png(data, channels, dtype)[None]
    if dtype != _UINT8:
        raise Unsupported(f"a {name} cannot be decoded to {dtype}")
    if name == "GIF":
        require(channels in (0, 3), f"a GIF cannot be decoded to {channels} channels")
        return decode_gif(data)
    decode = {"JPEG": partial(decode_jpeg, **jpeg_options), "BMP": decode_bmp, "WEBP": decode_webp}[name]
    return decode(data, channels)[None]


def _still(contents: Array, channels: int, dtype: np.dtype[Any] = _UINT8, **jpeg_options: Any) -> Array:
    require(format_of(scalar(contents)) != "BMP", "only DecodeBmp and DecodeImage take a BMP")
    frames = _frames(contents, channels, dtype, **jpeg_options)
    require(len(frames) == 1, f"the image has {len(frames)} frames, but this op decodes only one")
    return frames[0]


def still_shape(*_: TensorInfo, channels: int) -> PartialShape:
    return None, None, channels or None


def png(contents: Array, *, channels: int, dtype: DType) -> Array:
    return _still(contents, channels, dtype.numpy)


def jpeg(contents: Array, *, channels: int, ratio: int, fancy_upscaling: bool, dct_method: str) -> Array:
    require(dct_method in ("", "INTEGER_FAST", "INTEGER_ACCURATE"), f"unknown dct_method '{dct_method}'")
    return _still(
        contents, channels, ratio=ratio, smooth=fancy_upscaling, fast=dct_method != "INTEGER_ACCURATE"
    )


def cropped_jpeg(
    contents: Array, window: Array, *, channels: int, ratio: int, fancy_upscaling: bool, dct_method: str
) -> Array:
    require(format_of(scalar(contents)) == "JPEG", "the image is not a JPEG")
    image = jpeg(
        contents, channels=channels, ratio=ratio, fancy_upscaling=fancy_upscaling, dct_method=dct_method
    )
    top, left, height, width = sizes(window)
    crop = image[top : top + height, left : left + width]
    require(crop.size and crop.shape[:2] == (height, width), f"the window does not fit shape {image.shape}")
    return crop


def cropped_jpeg_shape(contents: TensorInfo, window: TensorInfo, *, channels: int) -> PartialShape:
    return (*TensorInfo(window.as_shape()).dims(4)[2:], channels or None)


def bmp(contents: Array, *, channels: int) -> Array:
    require(format_of(scalar(contents)) == "BMP", "the image is not a BMP")
    return _frames(contents, channels)[0]


def gif(contents: Array) -> Array:
    require(format_of(scalar(contents)) != "BMP", "only DecodeBmp and DecodeImage take a BMP")
    return _frames(contents, 3)


def gif_shape(contents: TensorInfo) -> PartialShape:
    return None, None, None, 3


def any_image(contents: Array, *, channels: int, dtype: DType, expand_animations: bool) -> Array:
    frames = _frames(contents, channels, dtype.numpy)
    return frames if expand_animations and format_of(scalar(contents)) in ("GIF", "WEBP") else frames[0]


def any_image_shape(contents: TensorInfo, *, channels: int, expand_animations: bool) -> PartialShape:
    return None if expand_animations else still_shape(channels=channels)


define(
    "DecodePng",
    kernel=png,
    types=STRING,
    sample_input=sample_png,
    varies_by_runtime=always,
    shape=still_shape,
)
define(
    "DecodeJpeg",
    kernel=jpeg,
    types=STRING,
    sample_input=sample_png,
    varies_by_runtime=always,
    shape=still_shape,
)
define(
    "DecodeAndCropJpeg", kernel=cropped_jpeg, types=STRING, varies_by_runtime=always, shape=cropped_jpeg_shape
)
define("DecodeBmp", kernel=bmp, types=STRING, varies_by_runtime=always, shape=still_shape)
define("DecodeGif", kernel=gif, types=STRING, varies_by_runtime=always, shape=gif_shape)
define(
    "DecodeImage",
    kernel=any_image,
    types=STRING,
    sample_input=sample_png,
    varies_by_runtime=always,
    shape=any_image_shape,
)


def extract_jpeg_shape(contents: Array, *, output_type: DType) -> Array:
    return np.array(jpeg_shape(scalar(contents)), output_type.numpy)


def three_sizes(contents: TensorInfo) -> PartialShape:
    return (3,)


define("ExtractJpegShape", kernel=extract_jpeg_shape, types=STRING, shape=three_sizes)


def _encode(pixels: Array, name: str, **options: Any) -> bytes:
    require(pixels.size, "the image is empty")
    image = library("PIL.Image").fromarray(pixels[..., 0] if pixels.shape[2] == 1 else pixels)
    try:
        image.save(stream := io.BytesIO(), name, **options)
    except OSError as error:
        raise ValueError(f"cannot write the {name}: {error}") from None
    return stream.getvalue()


def encode_png(images: Array, *, compression: int) -> Array:
    """The pixels are TensorFlow's, and the bytes are not."""
    require(
        images.ndim >= 3 and 1 <= images.shape[-1] <= 4,
        f"the images must have rank 3 or more and 1 to 4 channels, not shape {images.shape}",
    )
    require(-1 <= compression <= 9, f"compression is {compression}, not between -1 and 9")
    if images.dtype != _UINT8 and images.shape[-1] > 1:
        raise Unsupported("colours with 16 bits are not implemented")
    files = zeros(images.shape[:-3], np.dtype(object))
    for at in np.ndindex(files.shape):
        files[at] = _encode(images[at], "PNG", compress_level=compression)
    return files


def encode_png_shape(images: TensorInfo) -> PartialShape:
    return images.shape and images.shape[:-3]


def encode_jpeg(
    image: Array,
    *,
    quality: int,
    format: str = "",
    progressive: bool = False,
    optimize_size: bool = False,
    chroma_downsampling: bool = True,
    density_unit: str = "in",
    x_density: int = 300,
    y_density: int = 300,
    xmp_metadata: str = "",
) -> bytes:
    allowed = {"grayscale": [1], "rgb": [3]}.get(format, [1, 3])
    require(
        image.ndim == 3 and image.shape[2] in allowed,
        f"the image must have rank 3 and channels that fit the format, not shape {image.shape}",
    )
    require(0 <= quality <= 100, f"quality is {quality}, not between 0 and 100")
    if xmp_metadata or density_unit != "in":
        raise Unsupported("metadata and densities in centimetres are not implemented")
    subsampling = "4:2:0" if chroma_downsampling and image.shape[2] == 3 else "4:4:4"
    options = {"quality": quality, "progressive": progressive, "optimize": optimize_size}
    return _encode(image, "JPEG", subsampling=subsampling, dpi=(x_density, y_density), **options)


define(
    "EncodePng",
    kernel=encode_png,
    types=type_set("uint8 uint16"),
    varies_by_runtime=always,
    shape=encode_png_shape,
)
define("EncodeJpeg", kernel=encode_jpeg, types=type_set("uint8"), varies_by_runtime=always, shape=one_scalar)


def encode_with_quality(image: Array, quality: Array) -> bytes:
    return encode_jpeg(image, quality=scalar(quality))


define(
    "EncodeJpegVariableQuality",
    kernel=encode_with_quality,
    types=type_set("uint8"),
    varies_by_runtime=always,
    shape=one_scalar,
)
