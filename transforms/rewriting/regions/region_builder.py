"""Turns ops that call functions into region ops."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from xdsl.dialects.builtin import DictionaryAttr, ModuleOp
from xdsl.ir import Attribute, Block, SSAValue

from tfg_dialect.dtypes import DType
from tfg_dialect.editing.body import Body
from tfg_dialect.editing.copying import copy_ops
from tfg_dialect.editing.region_body import RegionBody
from tfg_dialect.errors import TfgError
from tfg_dialect.forms.outlining import CAPTURED, OUTLINED_FROM
from tfg_dialect.ir.attributes import RegionAttr, RegionInfo, text_of
from tfg_dialect.ir.base_ops import GetResultOp
from tfg_dialect.ir.library import WHOLE_LISTS
from tfg_dialect.ir.marks import asks_for_compilation
from tfg_dialect.ir.node import NAME, NodeOp
from tfg_dialect.ir.ops import FuncOp
from tfg_dialect.ir.python_values import to_attribute
from tfg_dialect.ir.regions import (
    MAX_REGION_DEPTH,
    REGION_CLASSES,
    ConditionOp,
    ForRegionOp,
    IfRegionOp,
    LoopRegionOp,
    RegionOp,
    WhileRegionOp,
    YieldOp,
    data_arguments,
    loop_block,
    nested_nodes,
    region_depth,
)
from tfg_dialect.ir.types import dtype_of
from tfg_dialect.ir.verifier.malformed import is_malformed
from tfg_dialect.semantics.analysis.calls import Call, CallGraph, resolve_reference
from tfg_dialect.semantics.analysis.hazards import Hazards
from tfg_dialect.semantics.analysis.manager import analyses_of
from tfg_dialect.transforms.rewriting.functions.node_budget import MAX_NODES, NodeBudget, skipping
from tfg_dialect.transforms.rewriting.regions.loop_values import capture_instead

__all__ = ["RegionBuilder", "functions_called"]

_TYPE_ATTRIBUTES = ("T", "Tcond", "Tin", "Tout")
_KEPT_PROPERTIES = (
    "description",
    "is_stateful",
    "resource_arg_unique_ids_keys",
    "resource_arg_unique_ids_values",
)


def functions_called(node: NodeOp, module: ModuleOp) -> list[Call | None]:
    """One for each region that the node would have."""
    if node.regions or (op_class := REGION_CLASSES.get(node.op_type)) is None:
        return []
    return [
        resolve_reference(module, a) for a in op_class.per_region(node.attributes, op_class.function_keys)
    ]


class RegionBuilder:
    """The functions are copied, and stay in the module."""

    def __init__(self, module: ModuleOp, max_nodes: int = MAX_NODES) -> None:
        self._module, self._budget = module, NodeBudget(max_nodes)
        self._hazards, self._recursive = (
            analyses_of(module).get(Hazards),
            analyses_of(module).get(CallGraph).recursive(),
        )
        self.changed = False
        self.copied: set[FuncOp] = set()

    def convert_within(self, body: Body, is_wanted: Callable[[NodeOp], bool] = lambda node: True) -> None:
        """Converts the nodes of `body` and of its regions, also those that come with the new regions."""
        editors, restored = [body], list[tuple[LoopRegionOp, Body, list[int]]]()
        for editor in editors:
            for node in editor.nodes:
                if node.op_type in REGION_CLASSES and is_wanted(node):
                    with skipping(node):
                        function = self._calls(node)[-1].function
                        node = editor.replace(node, self.region_form(node, editor))
                        self.changed = True
                        if isinstance(node, LoopRegionOp):
                            carried = function.arguments[1:] if node.leading else function.arguments
                            captured = [i for i, a in enumerate(carried) if CAPTURED in a.attributes]
                            restored.append((node, editor, captured))
                editors += (RegionBody(region.block, editor) for region in node.regions)
        for loop, editor, indices in reversed(restored):
            if indices:
                capture_instead(loop, indices, editor, self._hazards)

    def region_form(self, node: NodeOp, body: Body) -> RegionOp:
        """Inserts a counterpart of `node` for `Body.replace`, or raises a `TfgError` that says why not."""
        op_class, calls = REGION_CLASSES[node.op_type], self._calls(node)
        self._budget.spend(sum(len(nested_nodes(call.function)) for call in calls))
        self.copied.update(call.function for call in calls)
        is_loop = issubclass(op_class, LoopRegionOp)
        passed = () if is_loop else node.inputs[1:]
        is_while = issubclass(op_class, WhileRegionOp)
        blocks = [
            _block(call.function, None if is_loop else passed, body, is_condition=is_while and index == 0)
            for index, call in enumerate(calls)
        ]
        # The op waited for the inputs that no branch uses, too.
        waits = [
            body.control_of(value)
            for index, value in enumerate(passed)
            if all(call.function.argument_values[index].first_use is None for call in calls)
            and self._hazards.must_still_await(node, value)
        ]
        dropped = {NAME, *_TYPE_ATTRIBUTES, *op_class.function_keys}
        attributes = {key: value for key, value in node.attributes.items() if key not in dropped}
        attributes |= op_class.by_key(op_class.call_keys, [DictionaryAttr(call.attributes) for call in calls])
        attributes |= op_class.by_key(op_class.info_keys, [_info(call.function, is_loop) for call in calls])
        if is_while:
            attributes["parallel_iterations"] = to_attribute(node.attr("parallel_iterations"))
        operands = [
            *(node.inputs if is_loop else node.inputs[:1]),
            *dict.fromkeys([*node.control_inputs, *waits]),
        ]
        op = op_class.of(operands, [value.type for value in node.outputs], blocks, attributes)
        op.node_name = body.fresh_name(node.op_type) if node.node_name else ""
        body.insert(op, node)
        return op

    def _calls(self, node: NodeOp) -> list[Call]:
        found, op_class = functions_called(node, self._module), REGION_CLASSES[node.op_type]
        calls = [call for call in found if call is not None]
        if not calls or len(calls) != len(found):
            raise TfgError("it calls a function that is not in the module")
        if is_malformed(node) or node.is_bundled:
            raise TfgError("it contradicts its signature, or its results are opaque")
        inputs, outputs = _dtypes(node.inputs), _dtypes(node.outputs)
        steering = [DType.BOOL if issubclass(op_class, IfRegionOp) else DType.INT32] * op_class.leading
        if inputs[: op_class.leading] != steering:
            raise TfgError(
                f"the region form needs a predicate, branch index or loop bounds of type {steering[0]}"
            )
        carried = inputs[op_class.leading :]
        if None in inputs + outputs or (issubclass(op_class, LoopRegionOp) and carried != outputs):
            raise TfgError("the types of its values are unknown, or do not fit each other")
        for index, (function, _) in enumerate(calls):
            self._check_function(function, region_depth(node))
            takes = [DType.INT32, *carried] if issubclass(op_class, ForRegionOp) else carried
            gives = [DType.BOOL] if issubclass(op_class, WhileRegionOp) and not index else outputs
            if (_dtypes(function.argument_values), _dtypes(function.return_op.values)) != (takes, gives):
                raise TfgError(
                    f"{function.describe()} does not have the argument and result types that the region needs"
                )
        return calls

    def _check_function(self, function: FuncOp, depth: int) -> None:
        inner_depth = max((region_depth(n) + 1 for n in nested_nodes(function) if n.regions), default=0)
        for is_obstacle, reason in [
            (function.is_generic, "is generic"),
            (function.gradient is not None, "has a gradient function"),
            (asks_for_compilation(function), "is marked for compilation"),
            (function.sym_name in self._recursive, "is recursive"),
            (any(isinstance(op, GetResultOp) for op in function.walk()), "uses results of an unknown op"),
            (
                depth + inner_depth >= MAX_REGION_DEPTH,
                f"would be nested over {MAX_REGION_DEPTH} regions deep",
            ),
        ]:
            if is_obstacle:
                raise TfgError(f"{function.describe()} {reason}")


def _dtypes(values: Sequence[SSAValue]) -> list[DType | None]:
    return [dtype and dtype.base for dtype in map(dtype_of, values)]


def _block(function: FuncOp, passed: Sequence[SSAValue] | None, body: Body, is_condition: bool) -> Block:
    """A copy of the function's body. Without `passed` values, the block takes arguments."""
    block = loop_block([value.type for value in function.argument_values]) if passed is None else Block()
    own = data_arguments(block)
    values: dict[SSAValue, SSAValue] = dict(zip(function.argument_values, passed or own, strict=True))
    for index, token in enumerate(function.argument_controls):
        if token.first_use is not None:
            values[token] = block.args[len(own) + index] if passed is None else body.control_of(passed[index])
    block.add_ops(copy_ops(function.block.ops, values))
    end = function.return_op
    results, controls = ([values[value] for value in side] for side in (end.values, end.controls))
    block.add_op(ConditionOp([*results, *own], controls) if is_condition else YieldOp(results, controls))
    return block


def _info(function: FuncOp, has_arguments: bool) -> Attribute:
    attributes = {key: value for key, value in function.attributes.items() if key != WHOLE_LISTS}
    attributes |= {key: value for key, value in function.properties.items() if key in _KEPT_PROPERTIES}
    if name := text_of(attributes.pop(OUTLINED_FROM, function.properties["sym_name"])):
        attributes["sym_name"] = to_attribute(name)
    arguments = [{k: v for k, v in a.attributes.items() if k != CAPTURED} for a in function.arguments]
    results = [result.attributes for result in function.returns]
    return RegionAttr(RegionInfo.of(attributes, arguments if has_arguments else (), results))
