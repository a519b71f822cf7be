"""Fractional pooling, whose windows have two sizes in random order. Given a seed, it picks TensorFlow's windows."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Sequence

import numpy as np

from tfg_dialect.dtypes import DType
from tfg_dialect.ir.tensor import Array
from tfg_dialect.semantics.errors import Unsupported, require
from tfg_dialect.semantics.ops.core.records import define
from tfg_dialect.semantics.ops.kernel_support.float_mode import arithmetic
from tfg_dialect.semantics.ops.kernel_support.philox import Philox
from tfg_dialect.semantics.ops.kernel_support.type_sets import INDICES, WIDE_FLOATS, lowest
from tfg_dialect.semantics.ops.kernel_support.values import SessionState
from tfg_dialect.semantics.ops.random_numbers import generator_of
from tfg_dialect.semantics.ops.shape_support.dims import PartialShape
from tfg_dialect.semantics.ops.shape_support.tensor_info import TensorInfo

__all__: list[str] = []


def _cell_count(length: int, ratio: float) -> int:
    require(ratio >= 1, "a pooling ratio must be at least 1")
    return int(np.float32(length) / np.float32(ratio))


def _borders(length: int, count: int, stream: Philox, pseudo_random: bool) -> tuple[Array, Philox]:
    """Where each cell starts and the last one ends, and what is left of the stream."""
    least, longer = divmod(length, count)
    if not pseudo_random:
        widths = (least + (np.arange(count) < longer))[stream.permutation(count)]
        return np.cumsum([0, *widths], dtype=np.int64), stream.skip(-(-count // 4))
    # Graham's evenly spaced borders. A greater shift would give the first or the last cell a third size.
    spacing = length / count
    greatest_shift = min((least + 2) / spacing - 1, (length + 1 - least) / spacing - (count - 1))
    shift = stream.uniform(1, DType.FLOAT64)[0] * greatest_shift
    inner = np.ceil(spacing * (np.arange(1, count) + shift)) - 1
    return np.array([0, *inner, length], np.int64), stream.skip(1)


def _fractional(
    pool: Callable[[Array, Sequence[slice], Sequence[slice]], Array],
) -> Callable[..., list[Array]]:
    def kernel(
        x: Array,
        *,
        state: SessionState,
        pooling_ratio: Sequence[float],
        pseudo_random: bool = False,
        overlapping: bool = False,
        deterministic: bool = False,
        seed: int = 0,
        seed2: int = 0,
    ) -> list[Array]:
        require(x.ndim == len(pooling_ratio) == 4, "the input and the ratios must have four axes")
        require(pooling_ratio[0] == pooling_ratio[3] == 1, "only rows and columns can be pooled")
        counts = [*map(_cell_count, x.shape, pooling_ratio)]
        require(all(counts), "the result would be empty")
        require(deterministic or not (seed or seed2), "a seed needs 'deterministic'")
        if deterministic and not (seed or seed2):
            raise Unsupported("each session draws a seed of its own for it")
        stream = Philox.of(seed if deterministic else int(generator_of(state).integers(2**63)), 0, seed2)
        rows, stream = _borders(x.shape[1], counts[1], stream, pseudo_random)
        columns, _ = _borders(x.shape[2], counts[2], stream, pseudo_random)
        cells = (
            [slice(start, end + overlapping) for start, end in itertools.pairwise(borders)]
            for borders in (rows, columns)
        )
        return [pool(x, *cells), rows, columns]

    return kernel


def _reduce_cells(combine: np.ufunc, x: Array, rows: Sequence[slice], columns: Sequence[slice]) -> Array:
    strips = np.stack([combine.reduce(x[:, cell], 1, x.dtype) for cell in rows], 1)
    return np.stack([combine.reduce(strips[:, :, cell], 2, x.dtype) for cell in columns], 2)


def _maxima(x: Array, rows: Sequence[slice], columns: Sequence[slice]) -> Array:
    if np.isnan(x).any():
        raise Unsupported("the maximum of a cell with a NaN depends on the order of its elements")
    return np.maximum(_reduce_cells(np.maximum, x, rows, columns), lowest(x.dtype))


def _means(x: Array, rows: Sequence[slice], columns: Sequence[slice]) -> Array:
    totals = arithmetic(lambda wide: _reduce_cells(np.add, wide, rows, columns))(x)
    counts = _reduce_cells(np.add, np.ones_like(x[:1, :, :, :1]), rows, columns)
    return (totals - np.fmod(totals, counts)) // counts if x.dtype in INDICES else totals / counts


def fractional_shape(x: TensorInfo, *, pooling_ratio: Sequence[float]) -> list[PartialShape]:
    counts = tuple(
        _cell_count(size, ratio) if isinstance(size, int) else None
        for size, ratio in zip(x.dims(4), pooling_ratio, strict=True)
    )
    return [counts, *((None if count is None else count + 1,) for count in counts[1:3])]


define("FractionalMaxPool", kernel=_fractional(_maxima), types=WIDE_FLOATS | INDICES, shape=fractional_shape)
define("FractionalAvgPool", kernel=_fractional(_means), types=WIDE_FLOATS | INDICES, shape=fractional_shape)
