"""The shapes that a user gives for the inputs of a graph."""

from __future__ import annotations

import operator
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import SSAValue

from tfg_dialect.editing.body import Body
from tfg_dialect.errors import TfgError, did_you_mean, within
from tfg_dialect.ir.edges import TensorId
from tfg_dialect.ir.module import graph_of
from tfg_dialect.ir.traits import Feedable
from tfg_dialect.model.interface import stated_interface
from tfg_dialect.semantics.ops.shape_support.dims import SymbolicShape
from tfg_dialect.semantics.ops.shape_support.symbols import Symbol, symbols_in

__all__ = ["GivenShape", "inputs_named", "sizes_for"]


class GivenShape(NamedTuple):
    name: str
    shape: tuple[int | None, ...]


def inputs_named(module: ModuleOp, shapes: Mapping[str, Sequence[int | None]]) -> dict[SSAValue, GivenShape]:
    """A name is that of a placeholder or a feed, or a key, which may stand for a feed of each signature."""
    if not shapes:
        return {}
    body, feeds = (
        Body(graph_of(module)),
        [p for entry in stated_interface(module).entries for p in entry.feeds],
    )
    inputs = {TensorId(node.node_name) for node in body.nodes if node.has_trait(Feedable)}
    inputs.update(port.tensor for port in feeds)
    found: dict[SSAValue, GivenShape] = {}
    for name, shape in shapes.items():
        tensors = {port.tensor for port in feeds if port.key == name} or inputs & {TensorId.parse(name)}
        if not tensors:
            known = [*(port.key for port in feeds), *map(str, inputs)]
            raise TfgError(f"there is no input '{name}'{did_you_mean(name, known)}")
        sizes = tuple(None if size is None else operator.index(size) for size in shape)
        if any(size is not None and size < 0 for size in sizes):
            raise TfgError(f"input '{name}': shape {sizes} has a negative size")
        found.update((body.value(tensor), GivenShape(name, sizes)) for tensor in tensors)
    return found


def sizes_for(
    given: Mapping[SSAValue, GivenShape], shape_of: Callable[[SSAValue], SymbolicShape]
) -> dict[Symbol, int]:
    """The numbers of the symbols in the shapes of these values."""
    sizes: dict[Symbol, int] = {}
    for value, (name, shape) in given.items():
        if (symbolic := shape_of(value)) is None:
            continue
        with within(f"input '{name}'"):
            if len(symbolic) != len(shape):
                raise TfgError(f"the given shape {shape} does not match its shape {symbolic}")
            for dim, size in zip(symbolic, shape, strict=True):
                if size is None or (isinstance(dim, Symbol) and symbols_in(dim) != [dim]):
                    continue
                if size != (sizes.setdefault(dim, size) if isinstance(dim, Symbol) else dim):
                    raise TfgError(f"the given shape {shape} does not match its shape {symbolic}")
    return sizes
