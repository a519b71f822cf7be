"""Seeded values for the inputs of an entry point."""

from __future__ import annotations

import math
import zlib
from collections.abc import Iterable
from typing import Any

import numpy as np

from tfg_dialect.dtypes import DType
from tfg_dialect.errors import within
from tfg_dialect.ir.attribute_kinds import declared_shape
from tfg_dialect.ir.edges import TensorId
from tfg_dialect.ir.traits import Placeholder
from tfg_dialect.ir.types import Shape, dtype_of
from tfg_dialect.ir.uses import producer
from tfg_dialect.model.interface import EntryPoint
from tfg_dialect.semantics.analysis.manager import analyses_of
from tfg_dialect.semantics.analysis.shapes import ShapeAnalysis
from tfg_dialect.semantics.running.interpreter import Interpreter

__all__ = ["random_inputs"]

_MAX_ELEMENTS = 2**28
_MAX_RANK = 64  # NumPy's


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
    graph, supplied = interpreter.graph, []
    for name in given:
        with within(f"input '{name}'"):
            supplied.append(interpreter.fed_value(name, entry))
    ports = {graph.value(port.tensor): port for port in entry.feeds}
    needed = interpreter.plan(entry, dict.fromkeys([*supplied, *ports])).steps
    placeholders = [value for node in needed if node.has_trait(Placeholder) for value in node.outputs]
    analysis, inputs = None, dict[str, Any]()
    for value in [*ports, *placeholders]:
        node, dtype = producer(value), dtype_of(value)
        if value in supplied or node is None or dtype is None:
            continue
        if node.has_trait(Placeholder):
            shape = declared_shape(node)
        else:
            analysis = analysis or analyses_of(interpreter.module).get(ShapeAnalysis)
            shape = analysis.unless_fed(value).static_shape
        stated = ports[value].shape if value in ports else None
        fed = interpreter.fed_shape(value)
        shape = _completed(shape, stated) if fed is None else _completed(fed, shape)
        if shape is None:
            shape = () if dtype is DType.BOOL or seed % 2 else (None, None)
        sizes = [unknown_size if size is None else size for size in shape]
        name = TensorId(node.node_name, getattr(value, "index", 0)).with_port()
        if len(sizes) <= _MAX_RANK and math.prod(size or 1 for size in sizes) <= _MAX_ELEMENTS:
            generator = np.random.default_rng([seed, zlib.crc32(name.encode(errors="replace"))])
            if (array := _draw(generator, dtype.base, sizes, seed % 2 == 1)) is not None:
                inputs[name] = array
    return inputs


def _completed(shape: Shape, other: Shape) -> Shape:
    """`shape`, with what it leaves open taken from `other`."""
    if shape is None or other is None or len(shape) != len(other):
        return other if shape is None else shape
    return tuple(b if a is None else a for a, b in zip(shape, other, strict=True))


def _draw(generator: np.random.Generator, dtype: DType, sizes: list[int], is_odd: bool) -> Any:
    if dtype is DType.BOOL:
        return generator.random(sizes) < 0.5 if sizes else np.array(not is_odd)
    if dtype is DType.STRING:
        return np.array(np.array([b"a", b"bc", b"1"], object)[generator.integers(0, 3, sizes)], object)
    if dtype.is_floating or dtype.is_complex:
        real = generator.uniform(0.1, 1, sizes) if is_odd else generator.standard_normal(sizes)
        drawn = real + 1j * generator.standard_normal(sizes) if dtype.is_complex else real
        return np.asarray(drawn).astype(dtype.numpy)
    return np.asarray(generator.integers(0, 3, sizes)).astype(dtype.numpy) if dtype.is_numeric else None
