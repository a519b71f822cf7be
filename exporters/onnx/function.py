"""Converts the function of the checked form, with names for its inputs, its outputs and their unknown sizes."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import Any

from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import SSAValue

from tfg_dialect.errors import LOG, TfgError
from tfg_dialect.exporters.onnx.converter import Converter, stored_type
from tfg_dialect.exporters.onnx.model import End, assemble
from tfg_dialect.exporters.onnx.schemas import ELEMENT_TYPES, ValueType
from tfg_dialect.exporters.onnx.values import Scope, Value, building_in
from tfg_dialect.forms.checked_form import INITIAL_VALUE, main_function
from tfg_dialect.forms.obstacles import Obstacles
from tfg_dialect.ir.names import NameScope
from tfg_dialect.ir.ops import FuncOp
from tfg_dialect.ir.tensor import TensorAttr
from tfg_dialect.ir.types import shape_of
from tfg_dialect.semantics.analysis.checked_shapes import CheckedShapes
from tfg_dialect.semantics.analysis.shapes import ShapeAnalysis
from tfg_dialect.semantics.ops.shape_support.symbols import Symbol

__all__ = ["convert_main"]


def convert_main(module: ModuleOp, opset: int, obstacles: Obstacles) -> Any:
    """Gives an `onnx_ir.Model`, or None if there are `obstacles`, to which it adds its own."""
    function = main_function(module)
    if not function.returns and not obstacles:
        raise TfgError("an ONNX model needs an output; name one with --fetches")
    ends = [*function.argument_values, *function.return_op.values]
    is_dynamic = any(None in (shape_of(value) or ()) for value in ends)
    shapes = CheckedShapes(module) if is_dynamic and not obstacles else None
    converter = Converter(shapes, {*obstacles.nodes})
    _note_lacking_types(function, obstacles)
    with building_in(Scope(opset)) as main:
        for value in function.argument_values:
            if (type_ := stored_type(value)).dtype in ELEMENT_TYPES and type_.shape is not None:
                converter.bind([value], [main.add_input(ValueType(*type_))])
        converter.convert_block(function.block)
        main.outputs += converter.results_of(function.return_op.values)
    for node, reason in converter.refusals.items():
        obstacles.add_node(node.node_name, node.op_type, reason)
    return None if obstacles else assemble(main, *_Names(function, shapes).ends(main.outputs))


def _note_lacking_types(function: FuncOp, obstacles: Obstacles) -> None:
    for side, parameters, values in (
        ("input", function.arguments, function.argument_values),
        ("output", function.returns, function.return_op.values),
    ):
        for parameter, value in zip(parameters, values, strict=True):
            if (dtype := stored_type(value).dtype) not in ELEMENT_TYPES:
                line = f"{side} '{parameter.name}' is of type {dtype}, which ONNX Runtime does not support as an {side}"
                obstacles.other_inputs.append(line)


class _Names:
    """An unknown size is named after the first input or output that has it, as in `image_dim0`."""

    def __init__(self, function: FuncOp, shapes: ShapeAnalysis | None) -> None:
        self._function, self._shapes = function, shapes
        self._unknowns: dict[int, str] = {}
        self._taken = NameScope()

    def ends(self, results: Sequence[Value]) -> tuple[list[End], list[End]]:
        function, inputs, outputs = self._function, list[End](), list[End]()
        for argument, value in zip(function.arguments, function.argument_values, strict=True):
            saved = argument.attributes.get(INITIAL_VALUE)
            default = saved.numpy() if isinstance(saved, TensorAttr) else None
            inputs.append(
                End(argument.name, self._sizes(argument.name, value, shape_of(value) or ()), default)
            )
        names = NameScope(parameter.name for parameter in (*function.arguments, *function.returns))
        for result, value, built in zip(function.returns, function.return_op.values, results, strict=True):
            name = result.name
            if any(name == end.name for end in inputs):
                name = names.fresh(f"{name}_out")
                LOG.info(
                    "the output '%s' is renamed to '%s', since an input has the same name", result.name, name
                )
            outputs.append(End(name, self._sizes(name, value, built.type.shape or shape_of(value) or ())))
        return inputs, outputs

    def _sizes(self, name: str, value: SSAValue, shape: Sequence[int | None]) -> list[int | str]:
        symbols = (self._shapes and self._shapes.shape(value)) or [None] * len(shape)
        stem = re.sub(r"\W|^(?=\d)", "_", name, flags=re.ASCII)
        return [
            self._size_name(symbol, f"{stem}_dim{axis}") if size is None else size
            for axis, (size, symbol) in enumerate(zip(shape, symbols, strict=True))
        ]

    def _size_name(self, symbol: object, fresh: str) -> str:
        if not isinstance(symbol, Symbol):
            return self._taken.fresh(fresh)
        if symbol.factor == 1 and len(symbol.unknowns) == 1 and symbol.unknowns[0] not in self._unknowns:
            self._unknowns[symbol.unknowns[0]] = self._taken.fresh(fresh)
        if not self._unknowns.keys() >= {*symbol.unknowns}:
            return self._taken.fresh(fresh)
        factors = [str(symbol.factor)] if symbol.factor != 1 else []
        return "*".join([*factors, *map(self._unknowns.__getitem__, symbol.unknowns)])
