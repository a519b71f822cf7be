"""Checks the dialect's own ops: the graph, functions, their returns, and `get_result`."""

from __future__ import annotations

from typing import Any

from xdsl.dialects.builtin import (
    ArrayAttr,
    DictionaryAttr,
    FunctionType,
    IntegerAttr,
    ModuleOp,
    StringAttr,
)
from xdsl.ir import Attribute, Operation

from tfg_dialect.errors import TfgError, did_you_mean, within
from tfg_dialect.ir import hooks
from tfg_dialect.ir.attributes import VersionAttr
from tfg_dialect.ir.base_ops import GetResultOp
from tfg_dialect.ir.node import NodeOp
from tfg_dialect.ir.ops import BodyOp, FuncOp, GraphOp, ReturnOp
from tfg_dialect.ir.regions import RegionOp, YieldOp
from tfg_dialect.ir.types import OPAQUE, ControlType, dtype_of
from tfg_dialect.ir.verifier.nodes import NodeVerifier, refuse_duplicates, verify_node, verify_nodes

__all__ = ["verify_dialect_op", "verify_module"]


@hooks.verify_op.implementation
def _verify_op(op: Operation) -> None:
    if isinstance(op, NodeOp):
        verify_node(op)
    else:
        verify_dialect_op(op)


def verify_module(module: ModuleOp) -> None:
    """Like `module.verify()`, but quicker: what one function has shown to be sound is not checked again."""
    verifier = NodeVerifier(module)
    for op in module.ops:
        if isinstance(op, BodyOp):
            verify_dialect_op(op, verifier)
        else:
            op.verify()
    module.verify(verify_nested_ops=False)


def verify_dialect_op(op: Operation, verifier: NodeVerifier | None = None) -> None:
    if isinstance(op, BodyOp) and op.prev_op is None and op.parent is not None:
        # A node is checked against the function that it calls, which may come later.
        for function in op.parent.ops:
            if isinstance(function, FuncOp) and function is not op:
                _verify_heading(function)
    if isinstance(op, GraphOp):
        _require(op.properties, "version", VersionAttr, op.name)
        _verify_body(op, verifier)
    elif isinstance(op, FuncOp):
        _verify_heading(op)
        with within(op.describe()):
            _verify_function_body(op, verifier)
    elif isinstance(op, YieldOp):
        if not isinstance(op.parent_op(), RegionOp) or op.next_op is not None or op.results or op.regions:
            raise TfgError(f"{op.name} must be the last op of a region, and has no results")
    elif not isinstance(op.parent_op(), BodyOp | RegionOp if isinstance(op, GetResultOp) else FuncOp):
        raise TfgError(f"{op.name} must be in a tfg.func")
    elif isinstance(op, GetResultOp):
        _verify_get_result(op)
    elif op.next_op is not None:
        raise TfgError("tfg.return must be the last op of its function")


def _require(entries: Any, key: str, expected: type[Attribute], owner: str) -> Any:
    if not isinstance(entries.get(key), expected):
        raise TfgError(f"{owner} needs a '{key}' of kind {expected.name}")
    return entries[key]


def _verify_body(body: BodyOp, verifier: NodeVerifier | None) -> None:
    if len(body.regions) != 1 or len(body.regions[0].blocks) != 1 or body.operands or body.results:
        raise TfgError(f"{body.name} must have one region of one block, and no operands or results")
    if isinstance(body, GraphOp) and body.block.args:
        raise TfgError("tfg.graph takes no arguments")
    verify_nodes(body, verifier)


def _verify_dictionaries(op: Operation, key: str, count: int, what: str) -> None:
    entries = op.properties.get(key)
    if entries is None and key != "control_ret_attrs":
        return
    if not isinstance(entries, ArrayAttr) or len(entries) != count:
        raise TfgError(f"'{key}' must have one entry for each of the {count} {what}")
    if not all(isinstance(entry, DictionaryAttr) for entry in entries):
        raise TfgError(f"the entries of '{key}' must be dictionaries")


def _verify_heading(function: FuncOp) -> None:
    _require(function.properties, "sym_name", StringAttr, function.name)
    with within(function.describe()):
        _verify_signature(function)


def _verify_signature(function: FuncOp) -> None:
    function_type = _require(function.properties, "function_type", FunctionType, function.name)
    inputs, outputs = function_type.inputs.data, function_type.outputs.data
    if [type(t) is ControlType for t in inputs] != [False, True] * (len(inputs) // 2):
        raise TfgError("each argument must be followed by its control token")
    _verify_dictionaries(function, "arg_attrs", len(inputs), "arguments and their tokens")
    _verify_dictionaries(function, "res_attrs", len(outputs), "results")
    if "tfg.func_attrs" in function.attributes:
        declared = _require(function.attributes, "tfg.func_attrs", DictionaryAttr, function.name).data
        for name in declared:
            _require(declared, name, DictionaryAttr, "'tfg.func_attrs'")
    refuse_duplicates([argument.name for argument in function.arguments], "arguments")
    refuse_duplicates([result.name for result in function.returns], "results")


def _verify_function_body(function: FuncOp, verifier: NodeVerifier | None) -> None:
    inputs, outputs = function.function_type.inputs.data, function.function_type.outputs.data
    _verify_body(function, verifier)
    if tuple(function.block.arg_types) != inputs:
        raise TfgError("the arguments of the body are not those of the function's type")
    if not isinstance(function.block.last_op, ReturnOp):
        raise TfgError("the body must end with tfg.return")
    _verify_dictionaries(function.return_op, "control_ret_attrs", len(function.return_op.controls), "tokens")
    values = function.return_op.values
    if len(values) != len(outputs):
        raise TfgError(f"it returns {len(values)} values, but declares {len(outputs)} results")
    for value, result in zip(values, function.returns, strict=True):
        given, declared = dtype_of(value), dtype_of(result.type)
        if given and declared and given.base != declared.base:
            raise TfgError(f"result '{result.name}' is declared {declared}, but a {given} is returned")


def _verify_get_result(op: GetResultOp) -> None:
    _require(op.properties, "name", StringAttr, op.name)
    number = _require(op.properties, "number", IntegerAttr, op.name).value.data
    if len(op.operands) != 1 or len(op.results) != 1 or op.source.type != OPAQUE or number < 0:
        raise TfgError("tfg.get_result takes one opaque value and a position from 0, and gives one value")
    source = op.source.owner
    if isinstance(source, Operation) and not isinstance(source, NodeOp):
        raise TfgError("tfg.get_result must pick from a node or an argument")
    if isinstance(source, NodeOp) and (signature := source.signature) is not None:
        outputs = {output.name: output for output in signature.outputs}
        if op.output not in outputs:
            raise TfgError(
                f"{source.describe()} has no output '{op.output}'{did_you_mean(op.output, outputs)}"
            )
        if number and not outputs[op.output].is_list:
            raise TfgError(
                f"output '{op.output}' of {source.describe()} is one tensor, so no position {number}"
            )
