"""Which unknown sizes of the checked form are equal."""

from __future__ import annotations

from collections.abc import Hashable
from dataclasses import replace

from xdsl.dialects.builtin import ModuleOp

from tfg_dialect.forms.checked_form import main_function
from tfg_dialect.ir.node import NodeOp
from tfg_dialect.ir.ops import FuncOp
from tfg_dialect.ir.types import shape_of
from tfg_dialect.semantics.analysis.item_shapes import item_given_to, with_item_shapes
from tfg_dialect.semantics.analysis.shape_contexts import Context
from tfg_dialect.semantics.analysis.shapes import ShapeAnalysis
from tfg_dialect.semantics.ops.shape_support.dims import PartialShape
from tfg_dialect.semantics.ops.shape_support.lattice import join_partial
from tfg_dialect.semantics.ops.shape_support.tensor_info import TensorInfo
from tfg_dialect.trampoline import Task

__all__ = ["CheckedShapes"]


class CheckedShapes(ShapeAnalysis):
    """It trusts the types of the arguments, and follows their sizes also into lists and out again."""

    def __init__(self, module: ModuleOp) -> None:
        self._arguments = tuple(
            TensorInfo.of_shape(shape_of(x)) for x in main_function(module).argument_values
        )
        self._input_sizes = {size for info in self._arguments for size in info.shape or ()}
        super().__init__(module)

    def _context(self, function: FuncOp, key: Hashable, arguments: tuple[TensorInfo, ...]) -> Task[Context]:
        return super()._context(function, key, self._arguments)

    def _by_rule(self, node: NodeOp, context: Context) -> list[TensorInfo]:
        found = super()._by_rule(node, context)
        inputs = [context.infos.get(value, TensorInfo()) for value in node.inputs]
        found = with_item_shapes(node, inputs, found) if found else found
        item, handle = item_given_to(node, inputs), found[0].handle if found else None
        if item is None or handle is None or handle.shape is None or len(item) != len(handle.shape):
            return found
        earlier = inputs[0].handle
        sizes = (
            self._lasting(item) if earlier is None or earlier.is_blank else join_partial(earlier.shape, item)
        )
        pairs = zip(handle.shape, sizes or handle.shape, strict=True)
        return [
            replace(found[0], handle=replace(handle, shape=(*(b if a is None else a for a, b in pairs),)))
        ]

    def _lasting(self, shape: PartialShape) -> PartialShape:
        """Any other symbol may stand for another size in the next iteration of a loop."""
        return shape and tuple(size if size in self._input_sizes else None for size in shape)
