"""Edits a function's signature. The nodes that call the function must be updated separately."""

from __future__ import annotations

from collections.abc import Iterable, Mapping

from xdsl.dialects.builtin import ArrayAttr, DictionaryAttr, ModuleOp, StringAttr
from xdsl.ir import SSAValue

from tfg_dialect.editing.body import Body
from tfg_dialect.editing.colocation import colocated_with, set_colocated_with
from tfg_dialect.editing.copying import copy_function
from tfg_dialect.errors import TfgError
from tfg_dialect.ir.attributes import text_of
from tfg_dialect.ir.lookup import module_of
from tfg_dialect.ir.module import fresh_function_name
from tfg_dialect.ir.names import NameScope
from tfg_dialect.ir.ops import FuncOp, ReturnOp
from tfg_dialect.ir.tensor import TensorAttr
from tfg_dialect.ir.types import dtype_of
from tfg_dialect.semantics.analysis.hazards import Hazard, Hazards
from tfg_dialect.semantics.analysis.manager import analyses_of
from tfg_dialect.xdsl_internals import set_block_arguments

__all__ = [
    "add_copy",
    "remove_arguments",
    "remove_outputs",
    "replace_inputs_with_constants",
]

_INPUT_SHAPES = "tf._input_shapes"


def add_copy(module: ModuleOp, function: FuncOp, hint: str) -> FuncOp:
    """Adds a copy under a fresh name. It has no gradient, which would not fit an edited signature."""
    copy = copy_function(function, fresh_function_name(module, hint))
    copy.gradient = None
    module.body.block.add_op(copy)
    return copy


def _renumbering(function: FuncOp, removed: Iterable[int], count: int, what: str) -> dict[int, int]:
    if function.is_generic:
        raise TfgError(f"{function.describe()} is generic; instantiate it first")
    removed = set(removed)
    for index in sorted(removed):
        if not 0 <= index < count:
            raise TfgError(f"{function.describe()} has no {what} {index}; it has {count} {what}s")
    return {old: new for new, old in enumerate(index for index in range(count) if index not in removed)}


def remove_arguments(function: FuncOp, indices: Iterable[int]) -> dict[int, int]:
    """Removes arguments that nothing uses. Returns the new index of each that stays, by its old index."""
    arguments, block = function.arguments, function.block
    kept = _renumbering(function, indices, len(arguments), "argument")
    removed = [index for index in range(len(arguments)) if index not in kept]
    for index in removed:
        if any(value.first_use is not None for value in block.args[2 * index : 2 * index + 2]):
            raise TfgError(f"argument '{arguments[index].name}' of {function.describe()} is still used")
    set_block_arguments(block, [value for value in block.args if value.index // 2 in kept])
    function.set_parameters([arguments[index] for index in kept], function.returns)
    function.resource_ids = {
        kept[index]: id_ for index, id_ in function.resource_ids.items() if index in kept
    }
    shapes = function.attributes.pop(_INPUT_SHAPES, None)
    if isinstance(shapes, ArrayAttr) and len(shapes) == len(arguments):
        function.attributes[_INPUT_SHAPES] = ArrayAttr(shapes.data[index] for index in kept)
    nodes = function.nodes
    gone = {arguments[index].name for index in removed} - {node.node_name for node in nodes}
    for node in nodes:
        if not gone.isdisjoint(names := colocated_with(node)):
            set_colocated_with(node, (name for name in names if name not in gone))
    return kept


def replace_inputs_with_constants(function: FuncOp, constants: Mapping[int, TensorAttr]) -> dict[int, int]:
    """Turns arguments of `function` into Const nodes of the same names. `constants` has their tensors by index.

    Returns the new index of each argument that stays, by its old index.
    """
    arguments = function.arguments
    _renumbering(function, constants, len(arguments), "argument")
    for index, tensor in constants.items():
        if (expected := dtype_of(arguments[index].type)) != tensor.dtype:
            name = arguments[index].name
            raise TfgError(f"argument '{name}' of {function.describe()} is {expected}, not {tensor.dtype}")
    body, first, args = Body(function), function.block.first_op, function.block.args
    for index, tensor in sorted(constants.items()):
        name = arguments[index].name
        constant = body.constant(tensor, name=name, before=first)
        if name and body.find(name) is None:
            constant.node_name = name
        body.redirect(args[2 * index], constant.results[0])
        body.redirect(args[2 * index + 1], constant.control)
    return remove_arguments(function, constants)


def remove_outputs(
    function: FuncOp, indices: Iterable[int], hazards: Hazards | None = None
) -> dict[int, int]:
    """Removes the results of `function` at `indices`. Returns the new index of each other, by its old one.

    The nodes stay. A result that waited for a side effect becomes a control result, so that still runs.

    `hazards` tells which results waited for one. It is computed if it is not given.
    """
    results, end = function.returns, function.return_op
    kept = _renumbering(function, indices, len(results), "output")
    values, controls = end.values, dict.fromkeys(end.controls)
    body, hazards = Body(function), hazards or analyses_of(module_of(function) or ModuleOp([])).get(Hazards)
    names = NameScope(text_of(entry.get("tfg.name")) for entry in end.control_attributes)
    operands: list[SSAValue] = [*(values[index] for index in kept), *end.controls]
    entries = [DictionaryAttr(entry) for entry in end.control_attributes]
    for index, value in enumerate(values):
        if index in kept or hazards.behind(value) < Hazard.WRITE:
            continue
        if (control := body.control_of(value)) not in controls:
            controls[control] = None
            operands.append(control)
            entries.append(DictionaryAttr({"tfg.name": StringAttr(names.fresh(results[index].name))}))
    function.block.erase_op(end)
    function.block.add_op(
        ReturnOp.create(operands=operands, properties={"control_ret_attrs": ArrayAttr(entries)})
    )
    function.set_parameters(function.arguments, [results[index] for index in kept])
    return kept
