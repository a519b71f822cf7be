"""The names of nodes and edges in an exported graph or function."""

from __future__ import annotations

from xdsl.ir import BlockArgument, Operation, SSAValue

from tfg_dialect.errors import TfgError
from tfg_dialect.ir.base_ops import GetResultOp
from tfg_dialect.ir.edges import FunctionEdge
from tfg_dialect.ir.module import body_of
from tfg_dialect.ir.names import NameScope
from tfg_dialect.ir.node import RESULT_TYPES, NodeOp
from tfg_dialect.ir.ops import BodyOp, FuncOp
from tfg_dialect.ir.signatures import Signature
from tfg_dialect.ir.types import ControlType, is_control
from tfg_dialect.xdsl_internals import type_of

__all__ = ["EdgeNames", "edge_name"]


def edge_name(value: SSAValue) -> str:
    """How an input that takes `value` is spelled: `n`, `n:1` or `^n`; in a function, `n:output:0`."""
    owner = value.owner if isinstance(value.owner, Operation) else value.owner.parent_op()
    body = owner if owner is None or isinstance(owner, BodyOp) else body_of(owner)
    return EdgeNames(body).edge(value)


class EdgeNames:
    """`other_functions` gives the signatures of callees that are not in the body's module."""

    def __init__(self, body: BodyOp | None, other_functions: dict[str, Signature] | None = None) -> None:
        self._body, self._in_function = body, isinstance(body, FuncOp)
        self._other_functions = other_functions or {}
        self._arguments = [argument.name for argument in body.arguments] if isinstance(body, FuncOp) else []
        self._chosen: dict[NodeOp, str] = {}

    def node(self, node: NodeOp) -> str:
        """The node's name. One without gets a name that is unique in its body; the IR is not changed."""
        if name := node.node_name:
            return name
        if self._body is not None and not self._chosen:
            nodes = self._body.nodes
            scope = NameScope([*self._arguments, *(other.node_name for other in nodes)])
            self._chosen = {
                other: scope.fresh(other.op_type.lstrip("_")) for other in nodes if not other.node_name
            }
        if node not in self._chosen:
            raise TfgError(f"{node.describe()} has no name, and is in no graph that could give it one")
        return self._chosen[node]

    def edge(self, value: SSAValue) -> str:
        if isinstance(value, RESULT_TYPES) and isinstance(node := value.op, NodeOp):
            name = node.node_name or self.node(node)
            if type(type_of(value)) is ControlType:
                return f"^{name}"
            if self._in_function:
                return name + self._qualifier(node, value.index)
            return f"{name}:{value.index}" if value.index or ":" in name else name
        if type(value) is BlockArgument and self._in_function and value.block.parent_op() is self._body:
            return self._argument(value)
        owner = value.owner
        if isinstance(owner, GetResultOp):
            source = owner.source.owner
            name = self.node(source) if isinstance(source, NodeOp) else self.edge(owner.source)
            return str(FunctionEdge(name, owner.output, owner.position))
        if not isinstance(value, BlockArgument) or not isinstance(value.block.parent_op(), FuncOp):
            raise TfgError("only the results of nodes and the arguments of a tfg.func have edge names")
        return self._argument(value)

    def _argument(self, value: BlockArgument) -> str:
        if not (name := self._arguments[value.index // 2]):
            raise TfgError(f"argument {value.index // 2} has no 'tfg.name'")
        return f"^{name}" if is_control(value) else name

    def _qualifier(self, node: NodeOp, index: int) -> str:
        signature = node.signature or self._other_functions.get(node.op_type)
        if signature is None:
            raise TfgError(
                f"{node.describe()} is neither a known op nor a function, so its outputs have no names; "
                "use get_result, or give its signature with --op-list"
            )
        slots = signature.layout(node.attributes).outputs
        if slots is None:
            lengths = (arg.number_attr or arg.type_list_attr for arg in signature.outputs if arg.is_list)
            raise TfgError(f"{node.describe()} lacks a value for {' or '.join(map(repr, lengths))}")
        if index >= len(slots):
            raise TfgError(
                f"result {index} of {node.describe()} is out of range: it has {len(slots)} outputs"
            )
        if not slots[index].name:
            raise TfgError(f"result {index} of function '{node.op_type}' has no 'tfg.name'")
        return f":{slots[index].name}:{slots[index].position}"
