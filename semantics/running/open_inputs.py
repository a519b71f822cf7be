"""The inputs of an entry point that nobody has given a value, and what is known of their shapes."""

from __future__ import annotations

import math
import zlib
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
from xdsl.ir import SSAValue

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
from tfg_dialect.semantics.ops.shape_support.static_shapes import completed_shape
from tfg_dialect.semantics.running.interpreter import Interpreter

__all__ = ["OpenInput", "can_be_made", "open_inputs"]

_MAX_ELEMENTS = 2**28
_MAX_RANK = 64  # NumPy's


class OpenInput(NamedTuple):
    name: str
    """As in `x:0`."""
    dtype: DType
    shape: Shape
    value: SSAValue

    def generator(self, *seeds: int) -> np.random.Generator:
        """Its numbers do not depend on which other inputs there are."""
        return np.random.default_rng([*seeds, zlib.crc32(self.name.encode(errors="replace"))])


def can_be_made(sizes: Sequence[int]) -> bool:
    return len(sizes) <= _MAX_RANK and math.prod(size or 1 for size in sizes) <= _MAX_ELEMENTS


def open_inputs(interpreter: Interpreter, entry: EntryPoint, given: Iterable[str] = ()) -> list[OpenInput]:
    """The entry's feeds and the placeholders that it needs, except those that are `given`.

    What cannot be made, such as a resource, is left out.
    """
    graph, supplied = interpreter.graph, []
    for name in given:
        with within(f"input '{name}'"):
            supplied.append(interpreter.fed_value(name, entry))
    ports = {graph.value(port.tensor): port for port in entry.feeds}
    needed = interpreter.plan(entry, dict.fromkeys([*supplied, *ports])).steps
    placeholders = [value for node in needed if node.has_trait(Placeholder) for value in node.outputs]
    analysis, inputs = None, list[OpenInput]()
    for value in dict.fromkeys([*ports, *placeholders]):
        node, dtype = producer(value), dtype_of(value)
        if value in supplied or node is None or dtype is None:
            continue
        if not (dtype.base.is_numeric or dtype.base in (DType.BOOL, DType.STRING)):
            continue
        if node.has_trait(Placeholder):
            shape = declared_shape(node)
        else:
            analysis = analysis or analyses_of(interpreter.module).get(ShapeAnalysis)
            shape = analysis.unless_fed(value).static_shape
        stated = ports[value].shape if value in ports else None
        fed = interpreter.fed_shape(value)
        shape = completed_shape(shape, stated) if fed is None else completed_shape(fed, shape)
        name = TensorId(node.node_name, getattr(value, "index", 0)).with_port()
        inputs.append(OpenInput(name, dtype.base, shape, value))
    return inputs
