"""The numbers and words that a graph itself mentions. Inputs that equal them find its thresholds and its tables."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import numpy as np
from xdsl.dialects.builtin import ModuleOp

from tfg_dialect.dtypes import DType
from tfg_dialect.ir.regions import nested_nodes
from tfg_dialect.ir.tensor import TensorAttr
from tfg_dialect.ir.traits import Constant

__all__ = ["GraphConstants"]

_MAX_NUMBERS_PER_TENSOR = 8
"""A larger tensor holds weights, and no thresholds."""
_MAX_WORDS_PER_SOURCE, _MAX_WORD_BYTES, _MAX_ASSET_BYTES = 32, 32, 2**12


@dataclass(frozen=True)
class GraphConstants:
    floats: tuple[float, ...] = ()
    integers: tuple[int, ...] = ()
    words: tuple[bytes, ...] = ()

    @staticmethod
    def of(module: ModuleOp, assets: Iterable[Path]) -> GraphConstants:
        floats, integers, words = list[float](), list[int](), list[bytes]()
        for node in nested_nodes(module):
            tensor = node.attributes.get("value") if node.has_trait(Constant) else None
            if not isinstance(tensor, TensorAttr):
                continue
            is_text = tensor.dtype is DType.STRING
            if not (is_text or tensor.size <= _MAX_NUMBERS_PER_TENSOR) or not tensor.is_readable:
                continue
            if is_text:
                words += islice(tensor.numpy().flat, _MAX_WORDS_PER_SOURCE)
            elif tensor.dtype.is_integer:
                integers += map(int, tensor.numpy().flat)
            elif tensor.dtype.is_floating:
                floats += [x for x in map(float, tensor.numpy().flat) if np.isfinite(x)]
        for asset in filter(Path.is_file, assets):
            try:
                with asset.open("rb") as file:
                    words += file.read(_MAX_ASSET_BYTES).split()[:_MAX_WORDS_PER_SOURCE]
            except OSError:
                continue  # The op that reads it says so.
        words = [word for word in words if len(word) <= _MAX_WORD_BYTES]
        return GraphConstants(*(tuple(dict.fromkeys(found)) for found in (floats, integers, words)))  # pyright: ignore
