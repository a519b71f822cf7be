"""Ops that resize images. Sizes are static, so the kernels' own code finds the pixels and their weights."""

from __future__ import annotations

from collections.abc import Iterable
from functools import reduce

import numpy as np

from tfg_dialect.dtypes import DType
from tfg_dialect.ir.tensor import Array
from tfg_dialect.semantics.ops.filtered_resizing import filter_taps
from tfg_dialect.semantics.ops.kernel_support.resampling import Taps, scales
from tfg_dialect.semantics.ops.resizing import (
    area_taps,
    cubic_taps,
    linear_taps,
    nearest_pixels,
    source_positions,
)
from tfg_dialect.stablehlo import building as hlo
from tfg_dialect.stablehlo.base import StaticType
from tfg_dialect.stablehlo.values import Value
from tfg_dialect.transforms.rewriting.stablehlo.lowerings.indexing import take_known
from tfg_dialect.transforms.rewriting.stablehlo.lowerings.numerics import widened
from tfg_dialect.transforms.rewriting.stablehlo.table import lowering

__all__: list[str] = []


def _per_pixel(values: Array, axis: int) -> Array:
    return values.reshape(-1, *[1] * (3 - axis))


def _size_of(image: Value | StaticType) -> Array:
    return np.array(image.shape[1:3])


def _resample(x: Value, axes: Iterable[Taps]) -> Value:
    with np.errstate(all="ignore"):
        tables = [*axes]
    for axis, indices, weights in tables:
        terms: list[Value] = []
        for at, weight in zip(indices.T, weights.T, strict=True):
            if weight.any() or not terms:
                term = take_known(x, at, axis) * _per_pixel(weight, axis)
                # A weight of zero must not spread an infinity or a NaN.
                terms.append(
                    term if weight.all() else hlo.select(hlo.constant(_per_pixel(weight != 0, axis)), term, 0)
                )
        x = reduce(hlo.add, terms)
    return x


def _transposed(taps: Taps, length: int) -> Taps:
    """For each of the `length` input pixels, the output pixels that it went into. That spares a scatter."""
    outputs, columns = np.nonzero(taps.weights)
    inputs = np.clip(taps.indices[outputs, columns], 0, length - 1).astype(np.intp)
    order = np.argsort(inputs, kind="stable")
    inputs, outputs, columns = inputs[order], outputs[order], columns[order]
    places = np.arange(len(inputs)) - np.searchsorted(inputs, inputs)
    indices, weights = np.zeros((2, length, places.max(initial=0) + 1))
    indices[inputs, places], weights[inputs, places] = outputs, taps.weights[outputs, columns]
    return Taps(taps.axis, indices, weights)


def _gradient(dy: Value, axes: Iterable[Taps], image: StaticType) -> Value:
    with np.errstate(all="ignore"):
        tables = [_transposed(taps, image.shape[taps.axis]) for taps in axes]
    return hlo.convert(_resample(widened(dy), tables), image.dtype)


@lowering("ResizeNearestNeighbor")
def resize_nearest(
    x: Value, size: Value, *, align_corners: bool, half_pixel_centers: bool, result: StaticType
) -> Value:
    for axis, positions, scale in scales(x.shape, _size_of(result), align_corners, half_pixel_centers):
        x = take_known(x, nearest_pixels(positions, scale, align_corners, half_pixel_centers), axis)
    return x


@lowering("ResizeNearestNeighborGrad")
def resize_nearest_grad(
    dy: Value, size: Value, *, align_corners: bool, half_pixel_centers: bool, result: StaticType
) -> Value:
    axes = []
    for axis, positions, scale in scales(result.shape, _size_of(dy), align_corners, half_pixel_centers):
        pixels = nearest_pixels(positions, scale, align_corners, half_pixel_centers)[:, None]
        axes.append(Taps(axis, pixels, np.ones(pixels.shape)))
    return _gradient(dy, axes, result)


@lowering("ResizeBilinear")
def resize_bilinear(
    x: Value, size: Value, *, align_corners: bool, half_pixel_centers: bool, result: StaticType
) -> Value:
    x = hlo.convert(x, DType.FLOAT32)
    if x.shape == result.shape:
        return x
    for axis, positions, scale in reversed(
        scales(x.shape, _size_of(result), align_corners, half_pixel_centers)
    ):
        source = source_positions(positions, scale, half_pixel_centers)
        low, high = (take_known(x, edge(source), axis) for edge in (np.floor, np.ceil))
        x = low + (high - low) * _per_pixel(source - np.floor(source), axis)
    return x


@lowering("ResizeBilinearGrad")
def resize_bilinear_grad(dy: Value, image: Value, *, align_corners: bool, half_pixel_centers: bool) -> Value:
    return _gradient(
        dy, linear_taps(image.shape, _size_of(dy), align_corners, half_pixel_centers), image.type
    )


@lowering("ResizeBicubic")
def resize_bicubic(
    x: Value, size: Value, *, align_corners: bool, half_pixel_centers: bool, result: StaticType
) -> Value:
    return _resample(
        hlo.convert(x, DType.FLOAT32),
        cubic_taps(x.shape, _size_of(result), align_corners, half_pixel_centers),
    )


@lowering("ResizeBicubicGrad")
def resize_bicubic_grad(dy: Value, image: Value, *, align_corners: bool, half_pixel_centers: bool) -> Value:
    return _gradient(dy, cubic_taps(image.shape, _size_of(dy), align_corners, half_pixel_centers), image.type)


@lowering("ResizeArea")
def resize_area(x: Value, size: Value, *, align_corners: bool, result: StaticType) -> Value:
    axes = [area_taps(*axis) for axis in scales(x.shape, _size_of(result), align_corners, False)]
    return _resample(hlo.convert(x, DType.FLOAT32), axes)


@lowering("ScaleAndTranslate")
def scale_and_translate(
    x: Value,
    size: Value,
    scale: Value,
    translation: Value,
    *,
    kernel_type: str,
    antialias: bool,
    result: StaticType,
) -> Value:
    axes = filter_taps(
        x.shape, _size_of(result), scale.constant(), translation.constant(), kernel_type, antialias
    )
    return _resample(hlo.convert(x, DType.FLOAT32), axes)


@lowering("ScaleAndTranslateGrad")
def scale_and_translate_grad(
    dy: Value, image: Value, scale: Value, translation: Value, *, kernel_type: str, antialias: bool
) -> Value:
    axes = filter_taps(
        image.shape, _size_of(dy), scale.constant(), translation.constant(), kernel_type, antialias
    )
    return _gradient(dy, axes, image.type)
