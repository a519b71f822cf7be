"""Batch norm and local response normalization, and their gradients."""

from __future__ import annotations

import math
from collections.abc import Sequence
from functools import partial

from tfg_dialect.semantics.ops.geometry.axes import channel_axis
from tfg_dialect.stablehlo import building as hlo
from tfg_dialect.stablehlo.base import StaticType
from tfg_dialect.stablehlo.values import Value
from tfg_dialect.transforms.rewriting.stablehlo.lowerings.numerics import (
    along_channels,
    in_float32,
    sum_over,
    widened,
)
from tfg_dialect.transforms.rewriting.stablehlo.table import lowering

__all__: list[str] = []


def _all_but_channels(x: Value, data_format: str) -> tuple[list[int], int]:
    """The axes, and how many elements a channel has."""
    axes = [axis for axis in range(x.rank) if axis != channel_axis(data_format, x.rank)]
    return axes, math.prod(x.shape[axis] for axis in axes)


@lowering("FusedBatchNorm", "FusedBatchNormV2", "FusedBatchNormV3")
def batch_norm(
    x: Value,
    scale: Value,
    offset: Value,
    mean: Value,
    variance: Value,
    *,
    epsilon: float,
    exponential_avg_factor: float,
    data_format: str,
    is_training: bool,
    results: Sequence[StaticType],
) -> list[Value]:
    """The outputs are the result, the running mean and variance, those of this batch, and maybe scratch space."""
    image, running = widened(x), [mean, variance]
    per_channel = partial(along_channels, image=x, data_format=data_format)
    axes, count = _all_but_channels(x, data_format)
    if is_training:
        mean = sum_over(image, axes) / count
    centered = image - per_channel(mean)
    if is_training:
        variance = sum_over(centered * centered, axes) / count
        latest, weight = [mean, variance * (count / max(count - 1, 1))], exponential_avg_factor
        running = [
            new if weight == 1 else (1 - weight) * old + weight * new
            for old, new in zip(running, latest, strict=True)
        ]
    y = centered * per_channel(scale * hlo.rsqrt(variance + epsilon)) + per_channel(offset)
    scratch = [hlo.full(result.shape, 0, result.dtype) for result in results[5:]]
    return [hlo.convert(y, x.dtype), *running, mean, variance, *scratch]


@lowering("FusedBatchNormGrad", "FusedBatchNormGradV2", "FusedBatchNormGradV3")
def batch_norm_gradients(
    dy: Value,
    x: Value,
    scale: Value,
    mean: Value,
    variance: Value,
    *_: Value,
    epsilon: float,
    data_format: str,
    is_training: bool,
    results: Sequence[StaticType],
) -> list[Value]:
    """By the input, the scale and the offset. Two empty outputs follow them."""
    per_channel = partial(along_channels, image=x, data_format=data_format)
    axes, count = _all_but_channels(x, data_format)
    gradient, inverse_deviation = widened(dy), hlo.rsqrt(variance + epsilon)
    normalized = (widened(x) - per_channel(mean)) * per_channel(inverse_deviation)
    by_scale, by_offset = sum_over(gradient * normalized, axes), sum_over(gradient, axes)
    if is_training:  # The mean and the variance then depend on the input too.
        gradient -= per_channel(by_offset / count) + normalized * per_channel(by_scale / count)
    by_input = hlo.convert(gradient * per_channel(scale * inverse_deviation), x.dtype)
    return [
        by_input,
        by_scale,
        by_offset,
        *(hlo.full(result.shape, 0, result.dtype) for result in results[3:]),
    ]


def _sum_of_neighbours(x: Value, radius: int) -> Value:
    radius = min(radius, x.shape[3])
    return hlo.reduce_window(x, (1, 1, 1, 2 * radius + 1), hlo.add, 0, [(0, 0)] * 3 + [(radius, radius)])


@lowering("LRN")
@in_float32
def local_response_norm(x: Value, *, depth_radius: int, bias: float, alpha: float, beta: float) -> Value:
    return x * hlo.power(bias + alpha * _sum_of_neighbours(x * x, depth_radius), -beta)


@lowering("LRNGrad")
@in_float32
def local_response_gradient(
    dy: Value, x: Value, y: Value, *, depth_radius: int, bias: float, alpha: float, beta: float
) -> Value:
    norm = bias + alpha * _sum_of_neighbours(x * x, depth_radius)
    return dy * hlo.power(norm, -beta) - 2 * alpha * beta * x * _sum_of_neighbours(
        dy * y / norm, depth_radius
    )
