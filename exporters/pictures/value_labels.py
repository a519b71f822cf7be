"""The types and shapes that a picture writes on values."""

from __future__ import annotations

from collections.abc import Iterable

from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import SSAValue

from tfg_dialect.dtypes import DType
from tfg_dialect.errors import TfgError
from tfg_dialect.ir.attribute_kinds import attr_of_kind, declared_shape
from tfg_dialect.ir.ops import GraphOp
from tfg_dialect.ir.order import reachable
from tfg_dialect.ir.traits import Variable
from tfg_dialect.ir.types import Shape, dtype_of, shape_of
from tfg_dialect.ir.uses import producer
from tfg_dialect.semantics.analysis.manager import analyses_of
from tfg_dialect.semantics.analysis.shape_contexts import joined_infos
from tfg_dialect.semantics.analysis.shapes import ShapeAnalysis
from tfg_dialect.semantics.ops.shape_support.tensor_info import UNKNOWN, TensorInfo

__all__ = ["ValueLabels"]


def _sizes_text(shape: Iterable[object] | None) -> str:
    if shape is None:
        return ""
    return "x".join(str(size) if isinstance(size, int) else "?" for size in shape) or "scalar"


class ValueLabels:
    """A handle is a scalar, which tells nobody anything. So it is labelled with what it holds.

    A function that the graph calls is labelled for those calls, although a SavedModel's user may call it too.
    """

    def __init__(self, module: ModuleOp, infer_shapes: bool) -> None:
        try:
            self._analysis = analyses_of(module).get(ShapeAnalysis) if infer_shapes else None
        except TfgError:  # A broken graph is the one most worth looking at.
            self._analysis = None
        graphs = [c for c in self._analysis.contexts if isinstance(c.body, GraphOp)] if self._analysis else []
        self._in_calls = joined_infos(reachable(graphs, lambda caller: caller.called) - set(graphs))

    def shape_text(self, value: SSAValue) -> str:
        """Such as `?x3`. It is empty if the rank is unknown."""
        if dtype_of(value) == DType.RESOURCE:
            held = self._held(value)
            return held[1] if held else ""
        if dtype_of(value) == DType.VARIANT and (held := self._held(value)):
            return f"list of {held[1] or 'tensors'}"
        return _sizes_text(self._shape(value))

    def type_text(self, value: SSAValue) -> str:
        """Such as `float32 ?x3` or `variable of float32 2x3`."""
        dtype = dtype_of(value)
        if dtype in (DType.RESOURCE, DType.VARIANT) and (held := self._held(value)):
            return f"{'variable' if dtype == DType.RESOURCE else 'list'} of {held[0]} {held[1]}".strip()
        return f"{dtype or '?'} {self.shape_text(value)}".strip()

    def _info(self, value: SSAValue) -> TensorInfo:
        if self._analysis is None:
            return UNKNOWN
        return self._in_calls.get(value) or self._analysis.unless_fed(value)

    def _shape(self, value: SSAValue) -> Shape:
        inferred = self._info(value).static_shape
        return shape_of(value) if inferred is None else inferred

    def _held(self, value: SSAValue) -> tuple[DType, str] | None:
        """The type and the shape of the variable, or of the list's items."""
        node = producer(value)
        if node is not None and node.has_trait(Variable) and (dtype := attr_of_kind(node, "dtype", "type")):
            return dtype, _sizes_text(declared_shape(node))
        handle = self._info(value).handle
        return None if handle is None else (handle.dtype, _sizes_text(handle.shape))
