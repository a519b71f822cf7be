"""Normalizations, and the activations that TensorFlow spells as formulas and ONNX has whole."""

from __future__ import annotations

from collections.abc import Sequence
from functools import reduce

import numpy as np

from tfg_dialect.exporters.onnx import building as ox
from tfg_dialect.exporters.onnx.rules.arithmetic import along_channels
from tfg_dialect.exporters.onnx.table import ResultType, onnx_rule
from tfg_dialect.exporters.onnx.values import Value, op
from tfg_dialect.semantics.ops.geometry.axes import channel_axis

__all__ = ["composites_in", "sum_of_neighbours"]

_FIRST_OPSETS = {"_LayerNorm": 17, "_Mish": 18, "_Gelu": 20, "_RmsNorm": 23}


def composites_in(opset: int) -> tuple[str, ...]:
    """Those of `tfg-fuse-composites` that ONNX has whole in this `opset`."""
    return (
        "_HardSigmoid",
        "_HardSwish",
        "_PRelu",
        *(name for name, first in _FIRST_OPSETS.items() if first <= opset),
    )


@onnx_rule("_LayerNorm")
def layer_norm(x: Value, scale: Value, offset: Value, *, epsilon: float, axis: int) -> Value:
    return op.LayerNormalization(x, scale, offset, epsilon=epsilon, axis=axis)


onnx_rule("_RmsNorm")(
    lambda x, scale, *, epsilon, axis: op.RMSNormalization(x, scale, epsilon=epsilon, axis=axis)
)
onnx_rule("_Gelu")(lambda x, *, approximate: op.Gelu(x, approximate="tanh" if approximate else "none"))
onnx_rule("_HardSigmoid")(lambda x, *, alpha, beta: op.HardSigmoid(x, alpha=alpha, beta=beta))
onnx_rule("_HardSwish")(lambda x: op.HardSwish(x))
onnx_rule("_Mish")(lambda x: op.Mish(x))
onnx_rule("_PRelu")(lambda x, slope: op.PRelu(x, slope))


@onnx_rule("FusedBatchNorm", "FusedBatchNormV2", "FusedBatchNormV3")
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
    results: Sequence[ResultType],
) -> list[Value]:
    """The last output of V3 has no defined content."""
    wide, channels = ox.cast(x, scale.dtype), channel_axis(data_format, x.rank)
    used = averages = mean, variance
    if is_training:
        axes = [axis for axis in range(x.rank) if axis != channels]
        center = ox.reduce("Mean", wide, axes)
        deviation = wide - along_channels(center, x, data_format)
        used = center, ox.reduce("Mean", deviation * deviation, axes)
        count = ox.cast(ox.as_value(ox.product(map(x.size, axes))), scale.dtype)
        averages = center, used[1] * (count / op.Max(count - 1, 1))
        if (factor := exponential_avg_factor) != 1:
            averages = [
                old * (1 - factor) + new * factor for old, new in zip((mean, variance), averages, strict=True)
            ]
    y = op.BatchNormalization(ox.move_axis(wide, channels, 1), scale, offset, *used, epsilon=epsilon)
    outputs = [ox.cast(ox.move_axis(y, 1, channels), x.dtype), *averages, *used]
    return [*outputs, *(ox.full([n or 0 for n in r.shape or ()], 0, r.dtype) for r in results[5:])]


def sum_of_neighbours(x: Value, radius: int) -> Value:
    """Over the channels of an image."""
    padded = ox.pad(x, [(0, 0)] * 3 + [(radius, radius)])
    return reduce(op.Add, (ox.slice_axis(padded, 3, at, at + x.size(3)) for at in range(2 * radius + 1)))


@onnx_rule("LRN")
def local_response_norm(x: Value, *, depth_radius: int, bias: float, alpha: float, beta: float) -> Value:
    size = 2 * depth_radius + 1
    if alpha > 0 and beta > 0:  # ONNX Runtime refuses others.
        return ox.channels_last(
            op.LRN(ox.channels_first(x), size=size, alpha=alpha * size, beta=beta, bias=bias)
        )
    return x * op.Pow(sum_of_neighbours(x * x, depth_radius) * alpha + bias, np.float32(-beta))
