"""Walks the checked form, and applies the rule of each node. It goes on after a node that has no ONNX form."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from typing import Any

from xdsl.ir import Block, SSAValue

from tfg_dialect.dtypes import DType
from tfg_dialect.errors import OpBug, TfgError
from tfg_dialect.exporters.onnx.complex_values import PART_TYPES, ComplexValue
from tfg_dialect.exporters.onnx.regions import convert_region_op
from tfg_dialect.exporters.onnx.schemas import ELEMENT_TYPES, ValueType
from tfg_dialect.exporters.onnx.table import ResultType, all_rules, apply_rule
from tfg_dialect.exporters.onnx.values import NotKnown, Value, current_scope
from tfg_dialect.ir.base_ops import TfgOp
from tfg_dialect.ir.node import NodeOp
from tfg_dialect.ir.ops import FuncOp
from tfg_dialect.ir.regions import RegionOp, data_arguments, nested_nodes
from tfg_dialect.ir.traits import Placeholder
from tfg_dialect.ir.types import dtype_of, shape_of
from tfg_dialect.semantics.analysis.shapes import ShapeAnalysis
from tfg_dialect.semantics.ops.core.faults import name_node
from tfg_dialect.semantics.ops.shape_support.dims import Dim, Symbol
from tfg_dialect.semantics.ops.shape_support.tensor_info import TensorInfo

__all__ = ["Converter", "stored_type"]


class _Missing(Exception):
    """An operand comes from a node that has no ONNX form, and nothing can stand in for it."""


def stored_type(value: SSAValue) -> ResultType:
    """A quantized tensor is one of plain integers."""
    dtype = dtype_of(value) or DType.INVALID
    return ResultType(DType.from_numpy(dtype.numpy) if dtype.is_quantized else dtype, shape_of(value))


class Converter:
    """`refusals` learns why nodes have no ONNX form. Those that are `known_obstacles` are not tried."""

    def __init__(self, shapes: ShapeAnalysis | None, known_obstacles: Collection[str]) -> None:
        self._shapes, self._known_obstacles = shapes, known_obstacles
        self._values: dict[SSAValue, Any] = {}
        self._input_sizes: dict[Dim, tuple[Value, int]] = {}
        self.refusals: dict[NodeOp, str] = {}

    def value(self, source: SSAValue) -> Any:
        if (found := self._values.get(source)) is None:
            raise _Missing
        return found

    def results_of(self, sources: Sequence[SSAValue]) -> list[Any]:
        """None stands for one that is missing."""
        return [*map(self._values.get, sources)]

    def convert_block(
        self, block: Block, arguments: Sequence[Any] = (), skipped: Collection[NodeOp] = ()
    ) -> None:
        self.bind(data_arguments(block) if arguments else (), arguments)
        for node in block.ops:
            if isinstance(node, NodeOp) and node not in skipped:
                current_scope().name = node.node_name
                self.bind(node.outputs, self._outputs(node))
            elif not isinstance(node, TfgOp):
                raise TfgError(f"{node.name} is an op of another dialect, which has no ONNX form")

    def bind(self, sources: Sequence[SSAValue], values: Sequence[Any]) -> None:
        for source, value in zip(sources, values, strict=True):
            self._values[source] = value
            if not isinstance(value, Value):
                continue
            value.is_shared = bool(value.name) or not source.has_one_use()
            if self._shapes is not None and not value.name:
                self._note_sizes(
                    value,
                    self._shapes.info(source),
                    is_input=isinstance(source.owner, Block) and isinstance(source.owner.parent_op(), FuncOp),
                )
            value.name = value.name or getattr(source.owner, "node_name", "") or "argument"

    def _note_sizes(self, value: Value, info: TensorInfo, *, is_input: bool) -> None:
        value.info, symbols = info, [*enumerate(info.shape or ())]
        if is_input:
            self._input_sizes |= {size: (value, axis) for axis, size in symbols if isinstance(size, Symbol)}
        value.size_sources = {
            axis: self._input_sizes[size] for axis, size in symbols if size in self._input_sizes
        }

    def _outputs(self, node: NodeOp) -> Sequence[Any]:
        types = [*map(stored_type, node.outputs)]
        try:
            if node.node_name not in self._known_obstacles and not node.has_trait(Placeholder):
                return self._converted(node, types)
        except _Missing:
            for inner in (node, *nested_nodes(node)):
                if not inner.regions and inner.op_type not in all_rules():
                    self.refusals.setdefault(inner, "it has no ONNX form")
        except NotKnown as error:
            self.refusals[node] = self._what_must_be_known(node, error)
        except TfgError as reason:
            self.refusals[node] = str(reason)
        except OpBug as bug:
            name_node(bug, node)
            raise
        return [*map(_stand_in, types)]

    def _converted(self, node: NodeOp, types: Sequence[ResultType]) -> Sequence[Any]:
        inputs = [*map(self.value, node.inputs)]
        if not isinstance(node, RegionOp):
            return apply_rule(node.op_type, inputs, node.attrs, types)
        outputs = convert_region_op(self, node, inputs)
        for value, type_ in zip(outputs, types, strict=True):
            if isinstance(value, Value):
                value.with_shape(type_.shape)
        return outputs

    def _what_must_be_known(self, node: NodeOp, error: NotKnown) -> str:
        pairs = zip(node.layout.inputs or (), node.inputs, strict=False)
        name = next((f" '{slot.name}'" for slot, given in pairs if self._values[given] is error.value), "")
        if error.axis is None:
            return f"its input{name} must be a constant; if it comes from an input of the model, set that with tfg-bind"
        return f"the size of axis {error.axis} of its input{name} must be known; state the inputs' sizes with --feeds"


def _stand_in(type_: ResultType) -> Value | ComplexValue | None:
    """It lets the nodes after a refused one show whether they have an ONNX form."""
    if type_.dtype in PART_TYPES and type_.shape is not None:
        return ComplexValue(*(Value(ValueType(PART_TYPES[type_.dtype], type_.shape)) for _ in range(2)))
    return Value(ValueType(*type_)) if type_.dtype in ELEMENT_TYPES and type_.shape is not None else None
