"""What the FLOP rule of an op is given, and the rules that several families share."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

from tfg_dialect.semantics.errors import Unsupported
from tfg_dialect.semantics.ops.shape_support.dims import Dim
from tfg_dialect.semantics.ops.shape_support.symbols import Size, multiply
from tfg_dialect.semantics.ops.shape_support.tensor_info import TensorInfo

__all__ = ["FlopRule", "NodeShapes", "multiply_adds", "per_input_element"]


class NodeShapes(NamedTuple):
    """What is known of one node. Asking for a shape of unknown rank makes its count unknown."""

    inputs: Sequence[TensorInfo]
    outputs: Sequence[TensorInfo]
    attrs: Mapping[str, Any]

    def input(self, index: int = 0) -> tuple[Dim, ...]:
        return _ranked(self.inputs[index])

    def output(self, index: int = 0) -> tuple[Dim, ...]:
        return _ranked(self.outputs[index])


FlopRule = Callable[[NodeShapes], Size]


def _ranked(info: TensorInfo) -> tuple[Dim, ...]:
    if info.shape is None:
        raise Unsupported("a rank is unknown")
    return info.shape


def multiply_adds(*dims: Dim) -> Size:
    """Each product in a sum counts as two operations, as in TensorFlow's profiler."""
    return multiply([2, *dims])


def per_input_element(count: int) -> FlopRule:
    return lambda node: multiply([count, *node.input()])
