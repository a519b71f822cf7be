"""Carries descriptions of tensors into a call and out of it, by renaming their symbols."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from tfg_dialect.semantics.ops.shape_support.dims import Symbol
from tfg_dialect.semantics.ops.shape_support.tensor_info import TensorInfo

__all__ = ["into_call", "out_of_call"]


def _renamed(info: TensorInfo, numbers: Mapping[int, int]) -> TensorInfo:
    def one(dim: Any) -> Any:
        if not isinstance(dim, Symbol):
            return dim
        return type(dim)(tuple(sorted(numbers[number] for number in dim.unknowns)), dim.factor)

    def each(dims: Any) -> Any:
        return None if dims is None else tuple(map(one, dims))

    if handle := info.handle:
        handle = replace(
            handle, shape=each(handle.shape), length=one(handle.length), declared=each(handle.declared)
        )
    return TensorInfo(each(info.shape), each(info.elements), handle)


def into_call(arguments: Sequence[TensorInfo]) -> tuple[tuple[TensorInfo, ...], dict[int, int]]:
    """Numbers the symbols -1, -2 and so on, so that alike calls have equal arguments. Gives the way back too."""
    numbers: dict[int, int] = defaultdict(lambda: -1 - len(numbers))
    renamed = tuple(_renamed(argument, numbers) for argument in arguments)
    return renamed, {inner: outer for outer, inner in numbers.items()}


def out_of_call(results: Sequence[TensorInfo], way_back: Mapping[int, int]) -> list[TensorInfo]:
    """A size that arises inside the function may differ from call to call, so it gets a new symbol."""
    numbers = defaultdict(lambda: Symbol().unknowns[0], way_back)
    return [_renamed(result, numbers) for result in results]
