"""Seeded values for the inputs of an entry point."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

import numpy as np

from tfg_dialect.dtypes import DType
from tfg_dialect.model.interface import EntryPoint
from tfg_dialect.semantics.running.interpreter import Interpreter
from tfg_dialect.semantics.running.open_inputs import can_be_made, open_inputs

__all__ = ["random_inputs"]


def random_inputs(
    interpreter: Interpreter,
    entry: EntryPoint,
    given: Iterable[str] = (),
    seed: int = 0,
    unknown_size: int = 1,
) -> dict[str, Any]:
    """Values for the entry's feeds and for the placeholders that it needs, except those that are `given`.

    An even seed gives floats of both signs and true scalars, an odd one positive floats and false scalars.
    An unknown rank is 2 for an even seed and 0 for an odd one.
    Integers are 0 to 2, so that most are valid indices. What cannot be made, such as a resource, is left out.
    """
    inputs: dict[str, Any] = {}
    for wanted in open_inputs(interpreter, entry, given):
        shape = wanted.shape
        if shape is None:
            shape = () if wanted.dtype is DType.BOOL or seed % 2 else (None, None)
        if can_be_made(sizes := [unknown_size if size is None else size for size in shape]):
            inputs[wanted.name] = _draw(wanted.generator(seed), wanted.dtype, sizes, seed % 2 == 1)
    return inputs


def _draw(generator: np.random.Generator, dtype: DType, sizes: list[int], is_odd: bool) -> Any:
    if dtype is DType.BOOL:
        return generator.random(sizes) < 0.5 if sizes else np.array(not is_odd)
    if dtype is DType.STRING:
        return np.array(np.array([b"a", b"bc", b"1"], object)[generator.integers(0, 3, sizes)], object)
    if dtype.is_inexact:
        real = generator.uniform(0.1, 1, sizes) if is_odd else generator.standard_normal(sizes)
        drawn = real + 1j * generator.standard_normal(sizes) if dtype.is_complex else real
        return np.asarray(drawn).astype(dtype.numpy)
    return np.asarray(generator.integers(0, 3, sizes)).astype(dtype.numpy)
