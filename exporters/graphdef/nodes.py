"""Exports nodes as NodeDefs."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from functools import lru_cache

from xdsl.dialects.builtin import UnknownLoc
from xdsl.ir import Attribute, SSAValue

from tfg_dialect.dtypes import DType
from tfg_dialect.errors import TfgError
from tfg_dialect.exporters.files import encode_message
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
from tfg_dialect.ir.tensor_protos import encode_tensor, packed_content
from tfg_dialect.proto.debug_info import encode_debug_info
from tfg_dialect.proto.schemas import NodeDef, Proto, encode
from tfg_dialect.proto.weights import LEAST_WEIGHT_BYTES, Weights
from tfg_dialect.proto.wire import field_head
from tfg_dialect.xdsl_internals import operands_of, ops_in

__all__ = ["NodeExporter", "exported_nodes", "to_node_def"]

_NAME, _INPUT = (NodeDef.DESCRIPTOR.fields_by_name[field].number for field in ("name", "input"))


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
    """One serves a whole module, and encodes an attribute that nodes share only once.

    It joins the encoded fields of a node itself, which takes half the time of setting them in a message.
    If `weights` are given, they get the large contents, and the nodes get stand-ins.
    """

    def __init__(self, weights: Weights | None = None) -> None:
        self._weights = weights
        self._fields: dict[tuple[str, int], bytes] = {}
        self._encoded_attributes: list[Attribute] = []
        """Keeps their ids taken."""
        self._tensor_heads: dict[tuple[str, DType, tuple[int, ...]], bytes] = {}
        """All of an attribute's field but the content at its end."""

    def export_body(self, body: BodyOp, names: EdgeNames, node_defs: Proto) -> None:
        for node in exported_nodes(body):
            self.fill(node, names.node(node), names.edge, node_defs.add())

    def fill(self, node: NodeOp, name: str, name_of: Callable[[SSAValue], str], node_def: Proto) -> None:
        node_def.MergeFromString(self.encode(node, name, name_of, node_def))

    def encode(
        self, node: NodeOp, name: str, name_of: Callable[[SSAValue], str], into: Proto | None = None
    ) -> bytes:
        """A NodeDef. Large tensors are put `into` the message that it is for, if given, to spare two copies."""
        try:
            if node.regions:
                raise TfgError(
                    "it has regions; export the whole module, or run tfg-region-to-functional first"
                )
            text = name.encode()
            parts = [field_head(_NAME, len(text)), text, _op_field(node.op_type)]
            for operand in operands_of(node):
                text = name_of(operand).encode()
                parts += field_head(_INPUT, len(text)), text
            fields, known = [], self._fields
            for key, attribute in node.attributes.items():
                if key != NAME:
                    fields.append(known.get((key, id(attribute))) or self._field(node, key, attribute, into))
            fields.sort()  # Equal nodes get the same bytes, whatever the order of their attributes.
            parts += fields
            if type(node.location) is not UnknownLoc or UNKNOWN_FIELDS in node.attributes:
                parts.append(_last_fields(node))
            return b"".join(parts)
        except TfgError as error:
            raise TfgError(f"{node.describe()}: {error}") from None

    def _field(self, node: NodeOp, key: str, attribute: Attribute, into: Proto | None) -> bytes:
        """A NodeDef that has this one field or attribute."""
        if type(attribute) is TensorAttr and key not in NODE_FIELDS:
            return self._tensor_field(key, attribute, into)
        part = NodeDef()
        if key not in NODE_FIELDS:
            encode_attr(attribute, part.attr[attribute_name(key)])
        elif isinstance(attribute, FullTypeAttr):
            encode_full_type(attribute.data, part.experimental_type)
        elif key == DEVICE:
            part.device = node.device
        return self._remember(key, attribute, encode(part))

    def _tensor_field(self, key: str, tensor: TensorAttr, into: Proto | None) -> bytes:
        data, content = tensor.data, packed_content(tensor)
        if content and (head := self._tensor_heads.get((key, data.dtype, data.shape))):
            return head + content
        if into is not None and math.prod(data.shape) >= LEAST_WEIGHT_BYTES:
            encode_tensor(tensor, into.attr[attribute_name(key)].tensor, self._weights)
            return b""
        part = NodeDef()
        encode_tensor(tensor, part.attr[attribute_name(key)].tensor, self._weights)
        field = encode_message(part, is_text=False)
        if content and len(content) < LEAST_WEIGHT_BYTES:
            self._tensor_heads[key, data.dtype, data.shape] = field[: -len(content)]
        return self._remember(key, tensor, field) if len(field) < LEAST_WEIGHT_BYTES else field

    def _remember(self, key: str, attribute: Attribute, field: bytes) -> bytes:
        self._encoded_attributes.append(attribute)
        self._fields[key, id(attribute)] = field
        return field


@lru_cache(maxsize=1024)
def _op_field(op_type: str) -> bytes:
    return NodeDef(op=op_type).SerializeToString()


def _last_fields(node: NodeOp) -> bytes:
    """The debug info, and the fields that the schemas do not know."""
    part = extract(node.attributes.get(UNKNOWN_FIELDS), NodeDef)
    encode_debug_info(node.location, part.experimental_debug_info)
    return encode(part)
