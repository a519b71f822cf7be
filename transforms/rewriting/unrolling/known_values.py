"""Works out the small tensors, such as counters and indices, that constants and known shapes decide."""

from __future__ import annotations

from collections.abc import Mapping

import numpy as np
from xdsl.ir import SSAValue

from tfg_dialect.editing.body import Body
from tfg_dialect.errors import TfgError
from tfg_dialect.ir.node import NodeOp
from tfg_dialect.ir.order import post_order
from tfg_dialect.ir.tensor import Array
from tfg_dialect.ir.traits import Constant
from tfg_dialect.ir.types import dtype_of
from tfg_dialect.ir.uses import producer
from tfg_dialect.semantics.analysis.constants import lasting_constant_of
from tfg_dialect.semantics.analysis.effects import Effects
from tfg_dialect.semantics.analysis.shapes import ShapeAnalysis
from tfg_dialect.semantics.ops.core.computing import evaluate_exactly, has_kernel
from tfg_dialect.semantics.ops.core.inference import infer
from tfg_dialect.semantics.ops.shape_support.tensor_info import TensorInfo

__all__ = ["KnownValues"]

_MOST_ELEMENTS = 4096


class KnownValues:
    """For the values of `body`. `given` says what its arguments are in one call, with None for an unknown one."""

    def __init__(
        self,
        body: Body,
        shapes: ShapeAnalysis,
        effects: Effects,
        given: Mapping[SSAValue, Array | None] | None = None,
    ) -> None:
        self._body, self._shapes, self._effects = body, shapes, effects
        self._found: dict[SSAValue, Array | None] = {v: x for v, x in (given or {}).items() if x is not None}

    def of(self, value: SSAValue) -> Array | None:
        for needed in post_order([value], self._needs):
            if needed not in self._found:
                self._found[needed] = self._computed(needed)
        return self._found[value]

    def note(self, value: SSAValue, array: Array) -> None:
        """Tells it of a value that it could not work out."""
        self._found[value] = array

    def integer(self, value: SSAValue) -> int | None:
        found = self.of(value)
        return int(found.item()) if found is not None and found.size == 1 else None

    def integers(self, value: SSAValue) -> list[int]:
        """Its elements, or none if they are not known."""
        found = self.of(value)
        return [] if found is None else found.ravel().tolist()

    def _needs(self, value: SSAValue) -> tuple[SSAValue, ...]:
        if value in self._found:
            return ()
        if (stated := self._stated(value)) is not None:
            self._found[value] = stated
            return ()
        node = self._computing_node(value)
        return () if node is None else node.inputs

    def _stated(self, value: SSAValue) -> Array | None:
        if (tensor := lasting_constant_of(value, self._body, self._effects)) is not None:
            return tensor.numpy() if tensor.is_readable and tensor.size <= _MOST_ELEMENTS else None
        info, dtype = self._shapes.info(value), dtype_of(value)
        if info.elements is None or info.integers is None or dtype is None:
            return None
        return np.array(info.integers, dtype.numpy).reshape(info.shape)  # pyright: ignore

    def _computing_node(self, value: SSAValue) -> NodeOp | None:
        node = producer(value)
        if node is None or (self._shapes.info(value).size or 0) > _MOST_ELEMENTS or self._body.is_fed(node):
            return None
        is_function_of_inputs = not node.has_trait(Constant) and self._effects.is_pure(node)
        return node if is_function_of_inputs and has_kernel(node.op_type) and not node.is_bundled else None

    def _computed(self, value: SSAValue) -> Array | None:
        if (node := self._computing_node(value)) is None:
            return None
        inputs = [self._found.get(source) for source in node.inputs]
        if any(known is None for known in inputs):
            return None
        try:
            infos = [TensorInfo.of_constant(known) for known in inputs if known is not None]
            sizes = [info.size for info in infer(node.op_type, infos, node.attrs, node.signature)]
            if any(size is None or size > _MOST_ELEMENTS for size in sizes):
                return None
            results = evaluate_exactly(node.op_type, inputs, node.attrs, node.signature)
        except TfgError:
            return None
        result = results and results[node.outputs.index(value)]
        return result if isinstance(result, np.ndarray) else None
