"""Changes nodes and signatures from 16-bit floats to float32, and puts Casts where the two types meet."""

from __future__ import annotations

from collections.abc import Iterable

import numpy as np
from xdsl.dialects.builtin import ArrayAttr, ModuleOp, TensorType, UnrankedTensorType
from xdsl.ir import Attribute, Operation, SSAValue, TypeAttribute

from tfg_dialect.dtypes import DType
from tfg_dialect.editing.body import Body
from tfg_dialect.editing.building import copy_op_for, make_node
from tfg_dialect.ir.marks import join_cluster
from tfg_dialect.ir.module import concrete_bodies
from tfg_dialect.ir.node import FULL_TYPE, NodeOp
from tfg_dialect.ir.ops import FuncOp, Parameter
from tfg_dialect.ir.tensor import TensorAttr, TensorData
from tfg_dialect.ir.traits import HandlesItems
from tfg_dialect.ir.types import dtype_of, element_type, shape_of, tensor_type
from tfg_dialect.ir.uses import producer
from tfg_dialect.transforms.rewriting.precision.widening_plan import HALF_TYPES, WideningPlan
from tfg_dialect.xdsl_internals import set_operand, set_type

__all__ = ["widen"]

_TYPE_HINTS = "tfg.handle_data", "tfg.experimental_full_type"


def widen(module: ModuleOp, plan: WideningPlan, *, changes_interface: bool) -> bool:
    """Returns whether anything changed."""
    changed = False
    has_widened_lists = any(node.has_trait(HandlesItems) for node in plan.widened)
    for op in concrete_bodies(module):
        body, nodes = Body(op), [node for node in op.nodes if node in plan.widened]
        values: list[SSAValue] = [value for node in nodes for value in node.outputs]
        widened_users: list[Operation] = [*nodes]
        if isinstance(op, FuncOp) and op in plan.signatures:
            values += op.argument_values
            widened_users.append(op.return_op)
            _widen_signature(op, body)
        old_types = {value: dtype for value in values if (dtype := dtype_of(value)) in HALF_TYPES and dtype}
        for value in old_types:
            set_type(value, _widened(value.type))
        _cast_operands(widened_users, old_types, body)
        for node in nodes:
            _widen_attributes(node, body)
        for node in [] if changes_interface else nodes:
            _keep_fetched_types(node, old_types, body)
        for node in nodes:
            if node.op_type == "Cast" and node.attr("SrcT") == node.attr("DstT"):
                body.forward(node, node.inputs)
        if has_widened_lists:
            _forget_item_types(body)
        changed |= body.changed
    return changed


def _widened(attribute: Attribute) -> Attribute:
    if isinstance(attribute, ArrayAttr):
        items = [*map(_widened, attribute.data)]
        return attribute if items == [*attribute.data] else ArrayAttr(items)
    if isinstance(attribute, TensorAttr):
        leading = attribute.data.leading
        if attribute.dtype not in HALF_TYPES or leading is None:
            return attribute
        return TensorAttr(TensorData(DType.FLOAT32, attribute.shape, leading.astype(np.float32)))
    if not isinstance(attribute, TypeAttribute) or dtype_of(attribute) not in HALF_TYPES:
        return attribute
    if isinstance(attribute, TensorType | UnrankedTensorType):
        return tensor_type(DType.FLOAT32, shape_of(attribute))
    return element_type(DType.FLOAT32)


def _widen_attributes(node: NodeOp, body: Body) -> None:
    node.attributes.pop(FULL_TYPE, None)
    for name in node.signature.attrs if node.signature else ():
        if (old := node.attribute(name)) is not None and (new := _widened(old)) is not old:
            node.set_attr(name, new)
    body.mark_modified(node)


def _widen_signature(function: FuncOp, body: Body) -> None:
    def widened(parameter: Parameter) -> Parameter:
        if dtype_of(parameter.type) not in HALF_TYPES:
            return parameter
        kept = {key: _widened(a) for key, a in parameter.attributes.items() if key not in _TYPE_HINTS}
        return Parameter(_widened(parameter.type), kept)

    if any(dtype_of(parameter.type) in HALF_TYPES for parameter in (*function.arguments, *function.returns)):
        function.set_parameters([*map(widened, function.arguments)], [*map(widened, function.returns)])
        body.mark_modified(function)


def _cast_operands(widened: Iterable[Operation], old_types: dict[SSAValue, DType], body: Body) -> None:
    """The `widened` ops get float32. The other users of the values in `old_types` go on getting those types."""
    wants_float32, casts = dict.fromkeys(widened), dict[SSAValue, SSAValue]()

    def convert(user: Operation, index: int, dtype: DType) -> None:
        value = user.operands[index]
        if value not in casts:
            casts[value] = _cast(value, dtype, body)
        set_operand(user, index, casts[value])
        body.mark_modified(user)

    for value, dtype in old_types.items():
        for use in [use for use in value.uses if use.operation not in wants_float32]:
            convert(use.operation, use.index, dtype)
    for user in wants_float32:
        for index, value in enumerate(user.operands):
            if dtype_of(value) in HALF_TYPES:
                convert(user, index, DType.FLOAT32)


def _cast(value: SSAValue, dtype: DType, body: Body) -> SSAValue:
    source, cast = producer(value), make_node(body.op, "Cast", [value], {"DstT": dtype})
    cast.node_name = body.fresh_name(f"{source.node_name if source else ''}/as_{dtype}")
    if source is not None:
        cast.device = source.device
        join_cluster(cast, source)
    return body.insert(cast, source.next_op if source else body.block.first_op).outputs[0]


def _keep_fetched_types(node: NodeOp, old_types: dict[SSAValue, DType], body: Body) -> None:
    """A node that gives the old types takes over the name."""
    if not any(value in old_types and body.is_fetched(value) for value in node.outputs):
        return
    name = node.node_name
    body.rename(node, body.fresh_name(f"{name}/float32"))
    results = [
        _cast(value, old_types[value], body) if value in old_types else value for value in node.outputs
    ]
    heir = producer(results[0])
    if len(results) > 1 or heir is None:
        heir = body.add(copy_op_for(len(results)), [results], device=node.device)
    body.rename(heir, name)


def _forget_item_types(body: Body) -> None:
    """Hints on what a variant holds may name the old type, and TensorFlow would hold them against the new one."""

    def is_variant(subject: SSAValue | Attribute) -> bool:
        return dtype_of(subject) is DType.VARIANT

    def plain(parameter: Parameter) -> Parameter:
        if not is_variant(parameter.type):
            return parameter
        kept = {key: a for key, a in parameter.attributes.items() if key not in _TYPE_HINTS}
        return Parameter(tensor_type(DType.VARIANT, shape_of(parameter.type)), kept)

    values: list[SSAValue] = [value for node in body.nodes for value in node.outputs]
    if isinstance(function := body.op, FuncOp):
        values += function.argument_values
        function.set_parameters([*map(plain, function.arguments)], [*map(plain, function.returns)])
    for value in filter(is_variant, values):
        set_type(value, tensor_type(DType.VARIANT, shape_of(value)))
        if (node := producer(value)) is not None:
            node.attributes.pop(FULL_TYPE, None)
