"""NodeDefs, into nodes that have no operands yet."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence

from google.protobuf.unknown_fields import UnknownFieldSet
from xdsl.dialects.builtin import StringAttr
from xdsl.ir import Attribute

from tfg_dialect.errors import TfgError
from tfg_dialect.ir.attribute_protos import AttrDecoder, decode_full_type
from tfg_dialect.ir.attributes import FullTypeAttr, name_attr
from tfg_dialect.ir.embedding import embed, without
from tfg_dialect.ir.lookup import find_signature
from tfg_dialect.ir.node import DEVICE, FULL_TYPE, NAME, UNKNOWN_FIELDS, NodeOp, attribute_key, node_class
from tfg_dialect.ir.ops import BodyOp
from tfg_dialect.ir.signatures import Signature
from tfg_dialect.proto.debug_info import decode_debug_info
from tfg_dialect.proto.schemas import NodeDef, Proto

__all__ = ["NodeImporter"]


class NodeImporter:
    """One serves a whole module, so that equal attributes are one object."""

    def __init__(self) -> None:
        self.decode = AttrDecoder()
        self._devices: dict[str, StringAttr] = {}
        self._keys: dict[str, str] = {}

    def import_nodes(
        self,
        node_defs: Iterable[Proto],
        body: BodyOp,
        fallback_types: Callable[[str], Sequence[Attribute]],
    ) -> dict[str, NodeOp]:
        """The nodes by name, in order. `fallback_types` gives the results where no signature does."""
        nodes: dict[str, NodeOp] = {}
        kinds: dict[str, tuple[type[NodeOp], Signature | None]] = {}
        for node_def in node_defs:
            name, op_type = node_def.name, node_def.op
            if not name:
                raise TfgError(f"node number {len(nodes) + 1} ({op_type or 'without an op'}) has no name")
            if not op_type:
                raise TfgError(f"node '{name}' has no op")
            if name in nodes:
                raise TfgError(f"two nodes are named '{name}'")
            attributes = self._attributes(node_def, name)
            if op_type not in kinds:
                kinds[op_type] = (
                    node_class(op_type),
                    None if body.is_generic else find_signature(body, op_type),
                )
            op_class, signature = kinds[op_type]
            try:
                layout = None if signature is None else signature.layout(attributes)
            except TfgError as error:
                raise TfgError(f"node '{name}' ({op_type}): {error}") from None
            types = fallback_types(name) if layout is None or layout.outputs is None else layout.result_types
            node = nodes[name] = op_class(types, attributes)
            if node_def.HasField("experimental_debug_info"):
                node.location = decode_debug_info(node_def.experimental_debug_info)
        return nodes

    def _attributes(self, node_def: Proto, name: str) -> dict[str, Attribute]:
        attributes: dict[str, Attribute] = {NAME: name_attr(name)}
        values, keys, decode = node_def.attr, self._keys, self.decode.__call__
        for attr_name in sorted(values):
            key = keys.get(attr_name) or keys.setdefault(attr_name, attribute_key(attr_name))
            attributes[key] = decode(values[attr_name])
        if device := node_def.device:
            attributes[DEVICE] = self._devices.get(device) or self._devices.setdefault(
                device, StringAttr(device)
            )
        if node_def.HasField("experimental_type"):
            attributes[FULL_TYPE] = FullTypeAttr(decode_full_type(node_def.experimental_type))
        if len(UnknownFieldSet(node_def)):
            attributes[UNKNOWN_FIELDS] = embed(without(node_def, *NodeDef.DESCRIPTOR.fields_by_name))
        return attributes
