"""Turns a trace into a function, leaving out all that no result or effect needs."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from functools import cache

from xdsl.dialects.builtin import IntegerAttr, UnrealizedConversionCastOp, i64
from xdsl.ir import Attribute, Block, SSAValue

from tfg_dialect.dtypes import DType
from tfg_dialect.forms.obstacles import Obstacles
from tfg_dialect.ir.attributes import name_attr
from tfg_dialect.ir.foreign import outer_values
from tfg_dialect.ir.names import NameScope
from tfg_dialect.ir.node import FAULT_MARKS, NAME, NodeOp, node_class
from tfg_dialect.ir.ops import FuncOp, Parameter, ReturnOp
from tfg_dialect.ir.order import reachable
from tfg_dialect.ir.regions import REGION_CLASSES, ConditionOp, YieldOp, data_arguments, loop_block
from tfg_dialect.ir.types import CONTROL, element_type, tensor_type
from tfg_dialect.transforms.rewriting.checked_form.trace import Step, Tensor, Trace

__all__ = ["Emitter", "needed_by", "type_of_tensor"]

_MAX_MERGED = 256
"""Equal constants of at most so many elements become one node."""

_tensor_type = cache(tensor_type)


def type_of_tensor(tensor: Tensor) -> Attribute:
    return tensor.stated_type or _tensor_type(tensor.dtype, tensor.shape)


def needed_by(trace: Trace) -> set[Tensor | Step]:
    return reachable([*trace.results, *trace.effects], lambda item: item.needs)


class Emitter:
    """Constants stand at the start of the function, and regions capture them."""

    def __init__(self, needed: set[Tensor | Step], obstacles: Obstacles) -> None:
        self._needed, self._obstacles = needed, obstacles
        self._values: dict[Tensor, SSAValue] = {}
        self._sources: dict[Hashable, NodeOp] = {}

    def function(
        self, name: str, trace: Trace, arguments: Sequence[Parameter], results: Sequence[Parameter]
    ) -> FuncOp:
        function, self._names = (
            FuncOp(name, arguments, results),
            NameScope(argument.name for argument in arguments),
        )
        self._values.update(zip(trace.arguments, function.argument_values, strict=True))
        tokens = self._emit(trace, function.block)
        function.block.add_op(
            ReturnOp([*map(self._value, trace.results)], {"effects": tokens[0]} if tokens else {})
        )
        first = function.block.first_op
        assert first is not None
        function.block.insert_ops_before([*self._sources.values()], first)
        return function

    def _value(self, tensor: Tensor) -> SSAValue:
        if tensor in self._values:
            return self._values[tensor]
        value = tensor.constant
        key = tensor if value is None else value if value.size <= _MAX_MERGED else id(value)
        if key not in self._sources:
            # Only a node that is an obstacle has an operand of which nothing is known.
            op_type = "Placeholder" if value is None else "Const"
            attributes: dict[str, Attribute] = {NAME: name_attr(self._names.fresh(tensor.name or op_type))}
            stated = {
                "dtype": element_type(tensor.dtype or DType.RESOURCE),
                **({"value": value} if value else {}),
            }
            self._sources[key] = node_class(op_type)((type_of_tensor(tensor), CONTROL), attributes | stated)
        return self._sources[key].results[0]

    def _emit(self, trace: Trace, block: Block) -> list[SSAValue]:
        """Gives the token of the last effect, if there is one. Each effect waits for the one before."""
        tokens: list[SSAValue] = []
        for step in trace.steps:
            if step not in self._needed:
                continue
            if not isinstance(step.model, NodeOp):
                self._copy_foreign(step, block)
                continue
            node = self._region_op(step) if step.kind else self._copy(step, step.model)
            node.node_name, node.location = self._names.fresh(step.name), step.model.location
            if step.has_effects:
                node.operands, tokens = [*node.operands, *tokens], [node.control]
            block.add_op(node)
            self._note_obstacle(step, node)
        return tokens

    def _copy(self, step: Step, model: NodeOp) -> NodeOp:
        """Attributes that start with `_` say where and how TensorFlow runs a node."""
        attributes = {key: a for key, a in model.attributes.items() if key[:1] != "_" or key in FAULT_MARKS}
        node = node_class(model.op_type)((*map(type_of_tensor, step.outputs), CONTROL), attributes)
        node.connect([*map(self._value, step.inputs)])
        self._values.update(zip(step.outputs, node.outputs, strict=True))
        return node

    def _note_obstacle(self, step: Step, node: NodeOp) -> None:
        if step.obstacle:
            self._obstacles.add_node(
                node.node_name, node.op_type, step.obstacle, follows_from_sizes=step.lacks_size
            )
        elif any(tensor.shape is None for tensor in step.outputs if tensor in self._needed):
            given = [*step.inputs, *(result for region in step.regions for result in region.results)]
            if all(tensor.shape is not None for tensor in given):
                reason = "the rank of its result is not known"
                if node.op_type == "Squeeze":
                    reason += "; give it axes, or state the inputs' sizes with --feeds"
                self._obstacles.add_node(node.node_name, node.op_type, reason, follows_from_sizes=True)

    def _copy_foreign(self, step: Step, block: Block) -> None:
        mapping: dict[SSAValue, SSAValue] = {}
        for old, tensor in zip(outer_values(step.model), step.inputs, strict=True):
            mapping[old] = self._value(tensor)
            if mapping[old].type != old.type:
                cast, mapping[old] = UnrealizedConversionCastOp.cast_one(mapping[old], old.type)
                block.add_op(cast)
        block.add_op(copy := step.model.clone(mapping))
        self._values.update(zip(step.outputs, copy.results, strict=True))

    def _region_op(self, step: Step) -> NodeOp:
        is_loop = step.is_loop
        slots = step.regions[0].arguments if is_loop else step.outputs
        kept = [index for index, tensor in enumerate(slots) if tensor in self._needed]
        types = [type_of_tensor(slots[index]) for index in kept]
        blocks: list[Block] = []
        for region in step.regions:
            blocks.append(block := loop_block(types if is_loop else ()))
            self._values.update(
                zip([slots[index] for index in kept if is_loop], data_arguments(block), strict=True)
            )
            tokens = self._emit(region, block)
            if is_loop and region is step.regions[0]:
                block.add_op(ConditionOp([self._value(region.results[0]), *data_arguments(block)], tokens))
            else:
                block.add_op(YieldOp([self._value(region.results[index]) for index in kept], tokens))
        inputs = [step.inputs[index] for index in kept] if is_loop else step.inputs
        op_class = REGION_CLASSES[step.kind if step.has_effects else f"Stateless{step.kind}"]
        attributes = {"parallel_iterations": IntegerAttr(10, i64)} if is_loop else {}
        node = op_class.of([*map(self._value, inputs)], types, blocks, attributes)
        self._values.update(zip([step.outputs[index] for index in kept], node.outputs, strict=True))
        return node
