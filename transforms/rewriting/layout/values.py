"""What the layout pass knows of the values of a block."""

from __future__ import annotations

import numpy as np
from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import SSAValue

from tfg_dialect.editing.body import Body
from tfg_dialect.forms.checked_form import is_checked_form
from tfg_dialect.ir.marks import cluster_of
from tfg_dialect.ir.node import NodeOp
from tfg_dialect.ir.tensor import MAX_TENSOR_BYTES, TensorAttr
from tfg_dialect.ir.traits import Identity
from tfg_dialect.ir.types import Shape, shape_of
from tfg_dialect.ir.uses import producer
from tfg_dialect.semantics.analysis.constants import lasting_constant_of
from tfg_dialect.semantics.analysis.effects import Effects
from tfg_dialect.semantics.analysis.manager import analyses_of
from tfg_dialect.semantics.analysis.shapes import ShapeAnalysis
from tfg_dialect.transforms.rewriting.layout.permutations import Order, order_for

__all__ = ["Shapes", "Values"]

_MAX_COPIES = 4


class Shapes(dict[SSAValue, Shape]):
    """The shape of each value. Make it before the first edit, and tell it of new and transposed values.

    Only in the checked form are types more than hints.
    """

    def __init__(self, module: ModuleOp) -> None:
        self._analysis = None if is_checked_form(module) else analyses_of(module).get(ShapeAnalysis)

    def __missing__(self, value: SSAValue) -> Shape:
        self[value] = shape_of(value) if self._analysis is None else self._analysis.info(value).static_shape
        return self[value]


class Values:
    """For the block of `body`. `channels_first` tells which layout is the target."""

    def __init__(self, body: Body, shapes: Shapes, *, channels_first: bool) -> None:
        self.body, self.shapes, self.channels_first = body, shapes, channels_first
        self.effects = analyses_of(body.module).get(Effects)

    def rank(self, value: SSAValue) -> int | None:
        shape = self.shapes[value]
        return None if shape is None else len(shape)

    def target(self, rank: int) -> Order:
        """The order that brings an image of this rank into the target layout."""
        return order_for(rank, channels_first=self.channels_first)

    def origins(self, value: SSAValue) -> list[NodeOp]:
        """The node that gives `value`, and while that is an Identity, as freezing leaves them, the one before."""
        nodes, node = list[NodeOp](), producer(value)
        while node is not None:
            nodes.append(node)
            is_copy = node.has_trait(Identity) and len(nodes) <= _MAX_COPIES and self.may_edit(node)
            node = producer(node.inputs[0]) if is_copy else None
        return nodes

    def awaited_by(self, constant: SSAValue) -> list[SSAValue]:
        """The tokens that order a constant, and may make it dead."""
        return [token for node in self.origins(constant) for token in node.control_inputs]

    def constant(self, value: SSAValue) -> TensorAttr | None:
        origins = self.origins(value)
        source = origins[-2].inputs[0] if len(origins) > 1 else value
        tensor = lasting_constant_of(source, self.body, self.effects)
        if tensor is None or not tensor.is_readable or not tensor.dtype.is_numeric:
            return None
        return tensor if tensor.size * np.dtype(tensor.dtype.numpy).itemsize <= MAX_TENSOR_BYTES else None

    def integers(self, value: SSAValue) -> list[int] | None:
        """The elements of a constant, flattened."""
        tensor = self.constant(value)
        return None if tensor is None or not tensor.dtype.is_integer else tensor.numpy().reshape(-1).tolist()

    def axes(self, value: SSAValue, rank: int) -> list[int] | None:
        """Those that a constant names, counted from the front."""
        axes = self.integers(value)
        if axes is None or not all(-rank <= axis < rank for axis in axes):
            return None
        return [axis % rank for axis in axes]

    def may_edit(self, node: NodeOp) -> bool:
        """A compiler chooses the layouts in its cluster, whose edges take only certain ops."""
        if node.is_bundled or self.body.is_fed(node) or cluster_of(node):
            return False
        return self.effects.is_pure(node)
