"""Nodes, into NodeDefs."""

from __future__ import annotations

from collections.abc import Callable, Iterator

from xdsl.dialects.builtin import UnknownLoc
from xdsl.ir import Attribute, SSAValue

from tfg_dialect.errors import TfgError
from tfg_dialect.exporters.graphdef.edge_names import EdgeNames
from tfg_dialect.ir.attribute_protos import encode_attr, encode_full_type
from tfg_dialect.ir.attributes import FullTypeAttr
from tfg_dialect.ir.base_ops import GetResultOp
from tfg_dialect.ir.embedding import extract
from tfg_dialect.ir.module import body_of
from tfg_dialect.ir.node import DEVICE, NAME, NODE_FIELDS, UNKNOWN_FIELDS, NodeOp, attribute_name
from tfg_dialect.ir.ops import BodyOp, ReturnOp
from tfg_dialect.ir.own_ops import OWN_OPS
from tfg_dialect.ir.tensor import TensorAttr
from tfg_dialect.ir.tensor_protos import encode_tensor
from tfg_dialect.proto.debug_info import encode_debug_info
from tfg_dialect.proto.schemas import NodeDef, Proto
from tfg_dialect.xdsl_internals import operands_of, ops_in

__all__ = ["NodeExporter", "exported_nodes", "to_node_def"]


def to_node_def(node: NodeOp, name_of: Callable[[SSAValue], str] | None = None) -> Proto:
    """One node. `name_of` spells its inputs; by default they are spelled as in its graph or function."""
    names, node_def = EdgeNames(body_of(node)), NodeDef()
    NodeExporter().fill(node, names.node(node), name_of or names.edge, node_def)
    return node_def


def exported_nodes(body: BodyOp) -> Iterator[NodeOp]:
    for op in ops_in(body.block):
        if isinstance(op, NodeOp):
            if op.op_type in OWN_OPS:
                raise TfgError(
                    f"{op.describe()} is an op of tfg-opt's own, which TensorFlow cannot load; "
                    "write the module as text, or run tfg-decompose first"
                )
            yield op
        elif not isinstance(op, GetResultOp | ReturnOp):
            raise TfgError(f"{op.name} has no counterpart in a GraphDef")


class NodeExporter:
    """One serves a whole module, and encodes an attribute that nodes share only once."""

    def __init__(self) -> None:
        self._encoded: dict[tuple[str, int], tuple[bytes, Attribute]] = {}

    def export_body(self, body: BodyOp, names: EdgeNames, node_defs: Proto) -> None:
        for node in exported_nodes(body):
            self.fill(node, names.node(node), names.edge, node_defs.add())

    def fill(
        self,
        node: NodeOp,
        name: str,
        name_of: Callable[[SSAValue], str],
        node_def: Proto,
        without: str = NAME,
    ) -> None:
        """`without` is the key of an attribute to leave out."""
        try:
            if node.regions:
                raise TfgError(
                    "it has regions; export the whole module, or run tfg-region-to-functional first"
                )
            node_def.name, node_def.op = name, node.op_type
            if operands := operands_of(node):
                node_def.input.extend([*map(name_of, operands)])
            parts, encoded = list[bytes](), self._encoded
            for key, attribute in node.attributes.items():
                if key in (NAME, without):
                    continue
                if type(attribute) is TensorAttr:
                    encode_tensor(attribute, node_def.attr[attribute_name(key)].tensor)
                else:
                    parts.append((encoded.get((key, id(attribute))) or self._encode(node, key, attribute))[0])
            node_def.MergeFromString(b"".join(parts))
            if type(node.location) is not UnknownLoc:
                encode_debug_info(node.location, node_def.experimental_debug_info)
        except TfgError as error:
            raise TfgError(f"{node.describe()}: {error}") from None

    def _encode(self, node: NodeOp, key: str, attribute: Attribute) -> tuple[bytes, Attribute]:
        """A NodeDef that has this one field or attribute; and the attribute, which keeps its id taken."""
        part = extract(attribute, NodeDef) if key == UNKNOWN_FIELDS else NodeDef()
        if key not in NODE_FIELDS:
            encode_attr(attribute, part.attr[attribute_name(key)])
        elif isinstance(attribute, FullTypeAttr):
            encode_full_type(attribute.data, part.experimental_type)
        elif key == DEVICE:
            part.device = node.device
        self._encoded[key, id(attribute)] = part.SerializeToString(), attribute
        return self._encoded[key, id(attribute)]
