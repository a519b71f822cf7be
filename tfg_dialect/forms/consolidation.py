"""Moves what attributes say of types and shapes into the types of values, and back."""

from __future__ import annotations

from collections.abc import Sequence

from xdsl.dialects.builtin import ArrayAttr, ModuleOp, TensorType, UnitAttr, UnrankedTensorType
from xdsl.ir import Attribute, SSAValue

from tfg_dialect.dtypes import DType
from tfg_dialect.ir.attributes import ShapeAttr
from tfg_dialect.ir.library import CONSOLIDATED
from tfg_dialect.ir.module import concrete_bodies
from tfg_dialect.ir.node import NodeOp
from tfg_dialect.ir.ops import FuncOp, Parameter
from tfg_dialect.ir.regions import nested_nodes
from tfg_dialect.ir.traits import Branching, For, If, While
from tfg_dialect.ir.types import TfType, dtype_of, element_type, shape_of, tensor_type
from tfg_dialect.xdsl_internals import set_type

__all__ = ["REGENERATE", "consolidate", "restate_attributes", "type_attributes"]

REGENERATE = "tfg.regenerate_output_shapes"
_REGENERATE_INPUTS = "tfg.regenerate_input_shapes"
_HANDLE_DATA = "tfg.handle_data"


def _states_output_shapes(node: NodeOp) -> bool:
    return node.has_trait(Branching) or node.has_trait(While)


def type_attributes(node: NodeOp) -> dict[str, Attribute]:
    """Those of an If, Case, While or For, from its values. Empty for other ops, and if a type is unknown."""
    if not _states_output_shapes(node) and not node.has_trait(For):
        return {}
    dtypes = [dtype_of(value) for value in (*node.inputs, *node.outputs)]
    types = [element_type(dtype.base) for dtype in dtypes if dtype is not None]
    inputs, outputs = types[: len(node.inputs)], types[len(node.inputs) :]
    if len(types) != len(dtypes):
        return {}
    if node.has_trait(While) or node.has_trait(For):
        return {"T": ArrayAttr(outputs)}
    lists: dict[str, Attribute] = {"Tin": ArrayAttr(inputs[1:]), "Tout": ArrayAttr(outputs)}
    return lists | {"Tcond": inputs[0]} if node.has_trait(If) and inputs else lists


def _refine(value: SSAValue, stated: ShapeAttr) -> None:
    """A shape that contradicts the type is ignored."""
    old, new = shape_of(value), stated.shape
    if new is None or not isinstance(value.type, TensorType | UnrankedTensorType):
        return
    if old is not None:
        if len(old) != len(new) or any(None not in p and p[0] != p[1] for p in zip(old, new, strict=True)):
            return
        new = tuple(b if a is None else a for a, b in zip(old, new, strict=True))
    plain = tensor_type(DType.BOOL, new)
    assert isinstance(plain, TensorType)
    set_type(value, TensorType(value.type.element_type, plain.shape))


def _absorb(attributes: dict[str, Attribute], key: str, values: Sequence[SSAValue]) -> bool:
    listed = attributes.get(key)
    if not isinstance(listed, ArrayAttr) or len(listed) != len(values):
        return False
    if not all(isinstance(shape, ShapeAttr) for shape in listed):
        return False
    for value, shape in zip(values, listed, strict=True):
        _refine(value, shape)
    del attributes[key]
    return True


def _absorb_parameter(parameter: Parameter, value: SSAValue) -> dict[str, Attribute]:
    attributes = dict(parameter.attributes)
    if _absorb(attributes, "tf._output_shapes", [value]):
        attributes[REGENERATE] = UnitAttr()
    held, type_ = attributes.get(_HANDLE_DATA), value.type
    if isinstance(held, ArrayAttr) and held.data and dtype_of(value) == DType.RESOURCE:
        element = type(element_type(DType.RESOURCE))(held.data)  # pyright: ignore[reportCallIssue]
        is_ranked = isinstance(type_, TensorType)
        set_type(value, TensorType(element, type_.shape) if is_ranked else UnrankedTensorType(element))
        del attributes[_HANDLE_DATA]
    return attributes


def consolidate(module: ModuleOp) -> None:
    module.attributes[CONSOLIDATED] = UnitAttr()
    for body in concrete_bodies(module):
        for node in nested_nodes(body):
            if _states_output_shapes(node):
                _absorb(node.attributes, "output_shapes", node.outputs)
            if not node.is_bundled and _absorb(node.attributes, "_output_shapes", node.outputs):
                node.attributes[REGENERATE] = UnitAttr()
            for key in type_attributes(node):
                node.attributes.pop(key, None)
        if isinstance(body, FuncOp):
            _consolidate_function(body)


def _consolidate_function(function: FuncOp) -> None:
    arguments, results = function.argument_values, function.return_op.values
    argument_attributes = [*map(_absorb_parameter, function.arguments, arguments)]
    result_attributes = [*map(_absorb_parameter, function.returns, results)]
    if _absorb(function.attributes, "tf._input_shapes", arguments):
        function.attributes[_REGENERATE_INPUTS] = UnitAttr()
    function.set_parameters(
        [*map(_retyped, function.arguments, arguments, argument_attributes)],
        [*map(_retyped, function.returns, results, result_attributes)],
    )


def _retyped(parameter: Parameter, value: SSAValue, attributes: dict[str, Attribute]) -> Parameter:
    return Parameter(value.type if dtype_of(value) else parameter.type, attributes)


def _shapes(subjects: Sequence[SSAValue | Attribute]) -> Attribute:
    return ArrayAttr(ShapeAttr.of(shape_of(subject)) for subject in subjects)


def _restated_parameter(parameter: Parameter) -> Parameter:
    attributes = dict(parameter.attributes)
    if attributes.pop(REGENERATE, None) is not None:
        attributes["tf._output_shapes"] = _shapes([parameter.type])
    element = getattr(parameter.type, "element_type", None)
    if isinstance(element, TfType) and element.dtype == DType.RESOURCE and element.data:
        attributes[_HANDLE_DATA] = ArrayAttr(element.data)
    return Parameter(parameter.type, attributes)


def restate_attributes(module: ModuleOp) -> None:
    """The reverse of `consolidate`."""
    module.attributes.pop(CONSOLIDATED, None)
    for body in concrete_bodies(module):
        for node in nested_nodes(body):
            if node.attributes.pop(REGENERATE, None) is not None:
                node.attributes["_output_shapes"] = _shapes(node.outputs)
            if stated := type_attributes(node):
                node.attributes = stated | node.attributes
                if _states_output_shapes(node):
                    node.attributes.setdefault("output_shapes", _shapes(node.outputs))
        if isinstance(body, FuncOp):
            if body.attributes.pop(_REGENERATE_INPUTS, None) is not None:
                body.attributes["tf._input_shapes"] = _shapes(body.argument_values)
            arguments, results = body.arguments, body.returns
            body.set_parameters([*map(_restated_parameter, arguments)], [*map(_restated_parameter, results)])
