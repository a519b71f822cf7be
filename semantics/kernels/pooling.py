"""Max and average pooling."""

from __future__ import annotations

from collections.abc import Sequence
from functools import reduce

import numpy as np

from tfg_dialect.semantics.errors import Unsupported
from tfg_dialect.semantics.geometry.windows import spatial, windows
from tfg_dialect.semantics.kernels.float_mode import arithmetic, widen
from tfg_dialect.semantics.kernels.operands import vector
from tfg_dialect.semantics.kernels.patches import channels_last, patches, restore_layout, taps
from tfg_dialect.semantics.kernels.reductions import lowest
from tfg_dialect.semantics.kernels.registry import kernel
from tfg_dialect.semantics.kernels.type_sets import FLOATS, REALS, type_set
from tfg_dialect.semantics.kernels.values import Array

__all__: list[str] = []


@kernel("MaxPool", types=REALS - type_set("uint32 uint64"))
@kernel("MaxPool3D", types=type_set("float32 bfloat16"))
def max_pool(
    x: Array,
    *,
    ksize: Sequence[int],
    strides: Sequence[int],
    padding: str,
    data_format: str = "NHWC",
    explicit_paddings: Sequence[int] = (),
) -> Array:
    image, floor = widen(channels_last(x, data_format)), lowest(x.dtype)
    if ksize[data_format.index("C")] > 1:
        raise Unsupported("pooling across channels is not implemented")
    axes = windows(spatial(ksize, data_format), strides, padding, data_format, explicit_paddings)
    # The maximum starts from the least finite value, which hides minus infinity.
    pooled = reduce(np.maximum, taps(patches(image, axes, floor)), np.array(floor, image.dtype))
    return restore_layout(pooled.astype(x.dtype, copy=False), data_format)


@kernel("MaxPoolV2", types=REALS - type_set("uint32 uint64"))
def max_pool_v2(x: Array, ksize: Array, strides: Array, *, padding: str, data_format: str = "NHWC") -> Array:
    return max_pool(x, ksize=vector(ksize), strides=vector(strides), padding=padding, data_format=data_format)


@kernel("AvgPool", types=FLOATS)
@kernel("AvgPool3D", types=type_set("float32 bfloat16"))
@arithmetic
def average_pool(
    x: Array, *, ksize: Sequence[int], strides: Sequence[int], padding: str, data_format: str = "NHWC"
) -> Array:
    """Padding does not count towards the average."""
    x = channels_last(x, data_format)
    axes = windows(spatial(ksize, data_format), strides, padding, data_format)
    ones = np.ones((1, *x.shape[1:-1], 1), x.dtype)
    totals, counts = (reduce(np.add, taps(patches(image, axes))) for image in (x, ones))
    return restore_layout(totals / counts, data_format)
