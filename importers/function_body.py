"""Imports the nodes, edges and returns of a FunctionDef into its function."""

from __future__ import annotations

from google.protobuf.unknown_fields import UnknownFieldSet
from xdsl.dialects.builtin import ArrayAttr, DictionaryAttr, StringAttr, UnitAttr
from xdsl.ir import Attribute, SSAValue

from tfg_dialect.errors import TfgError, did_you_mean, within
from tfg_dialect.importers.nodes import NodeImporter
from tfg_dialect.ir.base_ops import GetResultOp
from tfg_dialect.ir.edges import FunctionEdge
from tfg_dialect.ir.library import UNDECLARED, WHOLE_LISTS
from tfg_dialect.ir.node import NodeOp
from tfg_dialect.ir.ops import FuncOp, ReturnOp
from tfg_dialect.ir.python_values import to_attribute
from tfg_dialect.ir.signatures import MAX_LIST_LENGTH
from tfg_dialect.ir.types import CONTROL, OPAQUE, is_control
from tfg_dialect.proto.schemas import Proto
from tfg_dialect.xdsl_internals import append_new_ops

__all__ = ["import_function_body"]

_OLD_BODY = 2
"""The number of the field that FunctionDef had before `node_def`."""


def import_function_body(function_def: Proto, function: FuncOp, importer: NodeImporter) -> None:
    nodes: dict[str, NodeOp] = {}
    imported = [*importer.import_nodes(function_def.node_def, function, lambda _: (OPAQUE, CONTROL), nodes)]
    append_new_ops(function.block, nodes.values())
    edges, whole_lists = _Edges(function, nodes), dict[str, Attribute]()
    for node, inputs in imported:
        operands: list[SSAValue] = []
        spelled_whole: dict[str, None] = {}
        try:
            for edge in inputs:
                operands += (values := edges.values(edge))
                if len(values) > 1:
                    spelled_whole[edge] = None
        except TfgError as error:
            raise TfgError(f"{node.describe()}: {error}") from None
        node.connect(sorted(operands, key=is_control) if len(operands) > 1 else operands)
        if spelled_whole:
            whole_lists[node.node_name] = to_attribute([*spelled_whole])
    if whole_lists:
        function.attributes[WHOLE_LISTS] = DictionaryAttr(whole_lists)
    function.block.add_op(_return(function_def, edges))


def _return(function_def: Proto, edges: _Edges) -> ReturnOp:
    if not function_def.node_def and _OLD_BODY in (f.field_number for f in UnknownFieldSet(function_def)):
        raise TfgError(
            "its body uses the format from before GraphDef version 12, which TensorFlow no longer reads either"
        )
    operands: list[SSAValue] = []
    for result in function_def.signature.output_arg:
        with within(f"result '{result.name}'"):
            if result.name not in function_def.ret:
                raise TfgError(f"`ret` has no entry for it{did_you_mean(result.name, function_def.ret)}")
            values = edges.values(function_def.ret[result.name])
            if len(values) != 1 or is_control(values[0]):
                raise TfgError(f"'{function_def.ret[result.name]}' is not one tensor")
            operands += values
    declared, names = list(function_def.signature.control_output), list[DictionaryAttr]()
    for index, name in enumerate(declared + sorted(set(function_def.control_ret) - set(declared))):
        with within(f"control result '{name}'"):
            if name not in function_def.control_ret:
                raise TfgError("`control_ret` has no entry for it")
            operands += edges.values(f"^{function_def.control_ret[name]}")
        marks: dict[str, Attribute] = {UNDECLARED: UnitAttr()} if index >= len(declared) else {}
        names.append(DictionaryAttr({"tfg.name": StringAttr(name), **marks}))
    return ReturnOp.create(operands=operands, properties={"control_ret_attrs": ArrayAttr(names)})


class _Edges:
    """Finds the values that an edge of a function stands for."""

    def __init__(self, function: FuncOp, nodes: dict[str, NodeOp]) -> None:
        self._function, self._nodes = function, nodes
        self._arguments = {arg.name: (index, arg) for index, arg in enumerate(function.signature.inputs)}
        self._found: dict[str, list[SSAValue]] = {
            name: [function.block.args[2 * index]]
            for name, (index, _) in self._arguments.items()
            if name[0] != "^"
        }

    def values(self, edge: str) -> list[SSAValue]:
        if edge not in self._found:
            try:
                self._found[edge] = [self._control(edge[1:])] if edge.startswith("^") else self._data(edge)
            except TfgError as error:
                raise TfgError(f"input '{edge}': {error}") from None
        return self._found[edge]

    def _unknown(self, name: str) -> TfgError:
        return TfgError(
            f"there is no node or argument '{name}'{did_you_mean(name, [*self._nodes, *self._arguments])}"
        )

    def _control(self, name: str) -> SSAValue:
        if name in self._nodes:
            return self._nodes[name].control
        if name in self._arguments:
            return self._function.block.args[2 * self._arguments[name][0] + 1]
        raise self._unknown(name)

    def _data(self, text: str) -> list[SSAValue]:
        edge = FunctionEdge.parse(text)
        if (edge.position or 0) >= MAX_LIST_LENGTH:
            raise TfgError(f"a list holds at most {MAX_LIST_LENGTH} tensors")
        if not edge.output:
            return [self._argument(edge)]
        if edge.name not in self._nodes:
            raise self._unknown(edge.name)
        node = self._nodes[edge.name]
        if node.is_bundled:
            picked = GetResultOp(node.results[0], edge.output, edge.position)
            self._function.block.insert_op_after(picked, node)
            return [picked.results[0]]
        if edge.position is not None:
            return [node.result(edge.output, edge.position)]
        indices, signature = node.layout.output_indices, node.signature
        if (
            edge.output not in indices
            and signature
            and any(arg.name == edge.output for arg in signature.outputs)
        ):
            return []
        return [node.result(edge.output, position) for position in range(len(indices.get(edge.output, [0])))]

    def _argument(self, edge: FunctionEdge) -> SSAValue:
        if edge.name in self._nodes and edge.name not in self._arguments:
            raise TfgError(
                f"in a function, the output of a node is spelled '{edge.name}:<output>:<position>'"
            )
        if edge.name not in self._arguments:
            raise self._unknown(edge.name)
        index, spec = self._arguments[edge.name]
        value, block = self._function.block.args[2 * index], self._function.block
        if edge.position is None or (edge.position == 0 and not spec.is_list):
            return value
        if not spec.is_list:
            raise TfgError(f"argument '{edge.name}' is one tensor, so it has no position {edge.position}")
        picked = GetResultOp(value, "", edge.position)
        if block.first_op is None:
            block.add_op(picked)
        else:
            block.insert_op_before(picked, block.first_op)
        return picked.results[0]
