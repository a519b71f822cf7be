"""Turns region ops into ops that call functions."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping, Sequence

from xdsl.dialects.builtin import ArrayAttr, ModuleOp, StringAttr, UnitAttr
from xdsl.ir import Attribute, Block, BlockArgument, SSAValue

from tfg_dialect.dtypes import DType
from tfg_dialect.editing.body import Body
from tfg_dialect.editing.colocation import colocated_with, set_colocated_with
from tfg_dialect.editing.region_body import RegionBody
from tfg_dialect.errors import TfgError, within
from tfg_dialect.forms.consolidation import type_attributes
from tfg_dialect.forms.region_matching import original_call
from tfg_dialect.ir.attributes import FuncAttr, RegionInfo, ShapeAttr, text_of
from tfg_dialect.ir.module import bodies_of, fresh_function_name
from tfg_dialect.ir.names import NameScope
from tfg_dialect.ir.node import FULL_TYPE, NodeOp, node_class
from tfg_dialect.ir.ops import FuncOp, Parameter, ReturnOp
from tfg_dialect.ir.regions import (
    ConditionOp,
    LoopRegionOp,
    RegionOp,
    WhileRegionOp,
    block_of,
    data_arguments,
    nested_nodes,
    terminator_of,
    token_of,
)
from tfg_dialect.ir.tokens import asks_for_lowering
from tfg_dialect.ir.types import CONTROL, dtype_of, is_control, shape_of, tensor_type
from tfg_dialect.ir.uses import producer, redirect_uses
from tfg_dialect.xdsl_internals import operands_of

__all__ = ["CAPTURED", "OF_ARGUMENT_POSITIONS", "OF_LOOP_POSITIONS", "OUTLINED_FROM", "Outliner"]

OUTLINED_FROM = "tfg.outlined_from"
"""On a function that stands for a region while a pass runs: the name that the region remembered."""
CAPTURED = "tfg.captured"
"""On the arguments of such a function that a loop carries only because its regions captured them."""

OF_ARGUMENT_POSITIONS = ("tf._input_shapes", "resource_arg_unique_ids_keys", "resource_arg_unique_ids_values")
OF_LOOP_POSITIONS = (FULL_TYPE, "_num_original_outputs", "_read_only_resource_inputs")
"""Attributes of functions and of loops that go stale when values are added or removed."""


class Outliner:
    """`temporary` marks the new functions so that the regions can be restored.

    Otherwise, with `reuse`, a region that still equals the function that it was made from calls that again.

    A captured token becomes a control input of the op. With `chain_tokens`, or if the op is marked for
    lowering, it becomes one of a Const that the op takes.
    """

    def __init__(self, *, temporary: bool = False, reuse: bool = True, chain_tokens: bool = False) -> None:
        self._reuses = reuse and not temporary
        self._temporary, self._chain_tokens = temporary, chain_tokens
        self.functions: list[FuncOp] = []
        """Those that were added to the module."""

    def outline_all(self, module: ModuleOp) -> bool:
        changed = False
        for body in bodies_of(module):
            if any(op.regions for op in body.block.ops):
                changed = True
                with within(body.describe()):
                    self._outline_nodes(Body(body))
        return changed

    def _outline_nodes(self, body: Body) -> None:
        for node in body.nodes:
            if isinstance(node, RegionOp):
                self.outline(node, body)

    def outline(self, op: RegionOp, body: Body) -> NodeOp:
        """Replaces one op, and those that it holds."""
        for block in op.blocks:
            if any(inner.regions for inner in block.ops):
                self._outline_nodes(RegionBody(block, body))
        return self.outline_outermost(op, body)

    def outline_outermost(self, op: RegionOp, body: Body) -> NodeOp:
        """Replaces one op. Those that it holds keep their regions, inside the new functions."""
        captures = op.captures
        data = [value for value in captures if not is_control(value)]
        if any(dtype_of(value) is None for value in [*op.inputs, *data, *op.outputs]):
            raise TfgError(
                f"{op.describe()}: one of its inputs, outputs or captured values has no element type"
            )
        own = {*op.call_keys, *op.info_keys}
        attributes = {key: value for key, value in op.attributes.items() if key not in own}
        result_types, waits = [value.type for value in op.outputs], list[SSAValue]()
        if self._reuses and (original := original_call(op, body)) is not None:
            functions, data = original
        else:
            tokens, waits = self._pass_tokens(op, [*filter(is_control, captures)], data, body)
            functions = [
                self._function(op, index, info, data, tokens, body) for index, info in enumerate(op.infos)
            ]
            attributes.pop("_read_only_resource_inputs", None)
            if isinstance(op, LoopRegionOp):
                result_types += map(_plain_type, data)
                _restate_loop(op, attributes, len(data))
        references = [FuncAttr.of(f.sym_name, a) for f, a in zip(functions, op.call_attributes, strict=True)]
        node = node_class(op.functional_type)(
            (*result_types, CONTROL), attributes | op.by_key(op.function_keys, references)
        )
        node.connect([*op.inputs, *data, *dict.fromkeys([*op.control_inputs, *waits])])
        node.attributes |= type_attributes(node)
        node.node_name = body.fresh_name(op.op_type) if op.node_name else ""
        return body.replace(op, body.insert(node, op))

    def _pass_tokens(
        self, op: RegionOp, captured: Sequence[SSAValue], data: list[SSAValue], body: Body
    ) -> tuple[dict[SSAValue, SSAValue], list[SSAValue]]:
        """The tokens that come with a value of `data`, which may grow, and those that the op must wait for."""
        carriers = {_own_token(value): value for value in data if body.has_own_token(value)}
        tokens = {token: carriers[token] for token in captured if token in carriers}
        waits = [token for token in captured if token not in tokens]
        # As a control input of a lowered op, a token would hold up results that never waited for it.
        if not (self._chain_tokens or asks_for_lowering(op)):
            return tokens, waits
        for token in waits:
            name = f"{op.node_name or op.op_type}/capture"
            chain = body.constant(0, DType.INT32, name=name, controls=[token], device=op.device, before=op)
            tokens[token] = chain.results[0]
            data.append(chain.results[0])
        return tokens, []

    def _function(
        self,
        op: RegionOp,
        index: int,
        info: RegionInfo,
        captures: Sequence[SSAValue],
        tokens: Mapping[SSAValue, SSAValue],
        body: Body,
    ) -> FuncOp:
        block, is_loop = op.blocks[index], isinstance(op, LoopRegionOp)
        end, own = terminator_of(block), data_arguments(block)
        names = NameScope(node.node_name for node in block.ops if isinstance(node, NodeOp))
        marks: dict[str, Attribute] = {CAPTURED: UnitAttr()} if self._temporary and is_loop else {}
        arguments = [
            *_parameters([value.type for value in own], info.argument_attributes, "arg", names),
            *(
                Parameter(_plain_type(value), {"tfg.name": StringAttr(names.fresh(_hint(value))), **marks})
                for value in captures
            ),
        ]
        remembered = text_of(info.attributes.data.get("sym_name"))
        role = op.function_keys[min(index, len(op.function_keys) - 1)]
        hint = remembered or _identifier(f"{op.node_name or op.functional_type}_{role}")
        function = FuncOp(fresh_function_name(body.module, hint), arguments)
        for key, value in info.attributes.data.items():
            if key != "sym_name" and not ((captures or not is_loop) and key in OF_ARGUMENT_POSITIONS):
                (function.properties if key in FuncOp.property_names else function.attributes)[key] = value
        if self._temporary:
            function.attributes[OUTLINED_FROM] = StringAttr(remembered)

        inner: dict[SSAValue, SSAValue] = dict(zip([*own, *captures], function.argument_values, strict=True))
        for value in own:
            redirect_uses(token_of(value), function.block.args[2 * value.index + 1])
            redirect_uses(value, inner[value])
        for token, value in tokens.items():
            argument = inner[value]
            assert isinstance(argument, BlockArgument)
            inner[token] = function.block.args[argument.index + 1]
        _move_nodes(block, function.block, inner)

        values = end.values[:1] if isinstance(end, ConditionOp) else end.values
        passed = function.argument_values[len(own) :] if is_loop and not isinstance(end, ConditionOp) else ()
        values += passed
        control_names = NameScope()
        controls = {
            control_names.fresh(node.node_name or node.op_type): node.control
            for node in filter(None, map(producer, end.controls))
        }
        function.block.add_op(ReturnOp(values, controls))
        block.erase_op(end)
        results = _parameters([*map(_plain_type, values)], info.result_attributes, "result", names)
        function.set_parameters(arguments, results)
        signatures = (node.signature for node in nested_nodes(function) if not node.regions)
        if any(signature is None or signature.is_stateful for signature in signatures):
            function.properties["is_stateful"] = UnitAttr()
        present = {named.node_name for named in function.nodes} | {argument.name for argument in arguments}
        for node in filter(colocated_with, function.nodes):
            set_colocated_with(node, filter(present.__contains__, colocated_with(node)))
        body.module.body.block.add_op(function)
        self.functions.append(function)
        return function


def _move_nodes(source: Block, target: Block, inner: Mapping[SSAValue, SSAValue]) -> None:
    """Captured tokens that `inner` lacks are dropped. The terminator stays, with its operands mapped."""
    *ops, end = source.ops
    target.add_ops([source.detach_op(op) for op in ops])
    moved = [*target.walk(), end]
    inside = {target, *(op.parent for op in moved[:-1])}
    for op in moved:
        mapped = [inner.get(value, value) for value in operands_of(op)]
        kept = [v for v in mapped if block_of(v) in inside]
        if kept != [*operands_of(op)]:
            op.operands = kept


def _restate_loop(op: RegionOp, attributes: dict[str, Attribute], added: int) -> None:
    if isinstance(op, WhileRegionOp) and not attributes.get("output_shapes"):
        # Without them TensorFlow takes the shapes of the initial values to be invariant.
        attributes["output_shapes"] = ArrayAttr(ShapeAttr.of(shape_of(value)) for value in op.outputs)
    if added:
        for key in OF_LOOP_POSITIONS:
            attributes.pop(key, None)
        for key in ("output_shapes", "_output_shapes"):
            if isinstance(shapes := attributes.get(key), ArrayAttr):
                attributes[key] = ArrayAttr([*shapes.data, *[ShapeAttr(None)] * added])


def _own_token(value: SSAValue) -> SSAValue | None:
    node = producer(value)
    return token_of(value) if isinstance(value, BlockArgument) else node and node.control


def _plain_type(value: SSAValue) -> Attribute:
    dtype = dtype_of(value)
    return tensor_type(dtype and dtype.base)


def _identifier(text: str) -> str:
    name = re.sub(r"[^a-z0-9_]", "_", text.lower())[-80:]
    return name if name[:1].isalpha() else f"v{name}"


def _hint(value: SSAValue) -> str:
    node = producer(value)
    return _identifier(node.node_name if node and node.node_name else "captured")


def _parameters(
    types: Iterable[Attribute], known: Sequence[Mapping[str, Attribute]], hint: str, names: NameScope
) -> list[Parameter]:
    parameters: list[Parameter] = []
    for index, type_ in enumerate(types):
        attributes = known[index] if index < len(known) else {}
        name = names.fresh(text_of(attributes.get("tfg.name")) or hint)
        parameters.append(Parameter(type_, {**attributes, "tfg.name": StringAttr(name)}))
    return parameters
