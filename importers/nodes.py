"""Imports NodeDefs as nodes that have no operands yet."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

from google.protobuf.unknown_fields import UnknownFieldSet
from xdsl.dialects.builtin import UNKNOWN_LOC, LocationAttr, StringAttr
from xdsl.ir import Attribute

from tfg_dialect.errors import TfgError
from tfg_dialect.ir.attribute_protos import AttrDecoder, decode_full_type
from tfg_dialect.ir.attributes import FullTypeAttr, name_attr
from tfg_dialect.ir.embedding import embed, without
from tfg_dialect.ir.lookup import find_signature
from tfg_dialect.ir.node import DEVICE, FULL_TYPE, NAME, UNKNOWN_FIELDS, NodeOp, attribute_key, node_class
from tfg_dialect.ir.ops import BodyOp
from tfg_dialect.ir.signatures import Signature
from tfg_dialect.ir.traits import Constant
from tfg_dialect.proto.debug_info import decode_debug_info
from tfg_dialect.proto.schemas import NodeDef, Proto
from tfg_dialect.proto.weights import Weights
from tfg_dialect.proto.wire import field_at, field_head

__all__ = ["NodeImporter"]

_OWN_TAGS = frozenset(
    field_head(NodeDef.DESCRIPTOR.fields_by_name[field].number, 0)[0] for field in ("name", "op", "input")
)


class _Prototype(NamedTuple):
    """What nodes have in common that differ only in their names and inputs."""

    op_class: type[NodeOp]
    attributes: dict[str, Attribute]
    result_types: Sequence[Attribute] | None
    location: LocationAttr


class _OpType(NamedTuple):
    op_class: type[NodeOp]
    signature: Signature | None
    prototypes: dict[bytes, _Prototype] | None
    """By their encoded fields. None for constants: they seldom repeat, and encoding one copies its elements."""


class NodeImporter:
    """One serves a whole module, so that equal attributes are one object."""

    def __init__(self, weights: Weights | None = None) -> None:
        self.decode = AttrDecoder(weights)
        self._devices: dict[str, StringAttr] = {}
        self._keys: dict[str, str] = {}
        self._op_types: dict[bool, dict[str, _OpType]] = {False: {}, True: {}}
        """For ordinary bodies and for generic ones, whose nodes have no layout yet."""

    def import_nodes(
        self,
        node_defs: Iterable[Proto],
        body: BodyOp,
        fallback_types: Callable[[str], Sequence[Attribute]],
        nodes: dict[str, NodeOp],
    ) -> Iterator[tuple[NodeOp, list[str]]]:
        """Adds each node to `nodes` by its name, and yields it with the names of its inputs.

        `fallback_types` gives the results where no signature does.
        """
        op_types = self._op_types[body.is_generic]
        for node_def in node_defs:
            name, op_name = node_def.name, node_def.op
            if not name:
                raise TfgError(f"node number {len(nodes) + 1} ({op_name or 'without an op'}) has no name")
            if not op_name:
                raise TfgError(f"node '{name}' has no op")
            if name in nodes:
                raise TfgError(f"two nodes are named '{name}'")
            op_type = op_types.get(op_name) or op_types.setdefault(op_name, _op_type(op_name, body))
            if (prototypes := op_type.prototypes) is None:
                prototype = self._prototype(node_def, op_type)
            else:
                key = _after_inputs(node_def.SerializeToString())
                prototype = prototypes.get(key) or prototypes.setdefault(
                    key, self._prototype(node_def, op_type)
                )
            op_class, shared, types, location = prototype
            attributes = {NAME: name_attr(name), **shared}
            node = nodes[name] = op_class(types or fallback_types(name), attributes, location)
            yield node, node_def.input[:]

    def _prototype(self, node_def: Proto, op_type: _OpType) -> _Prototype:
        attributes, signature = self._attributes(node_def), op_type.signature
        try:
            layout = None if signature is None else signature.layout(attributes)
        except TfgError as error:
            raise TfgError(f"node '{node_def.name}' ({node_def.op}): {error}") from None
        types = None if layout is None or layout.outputs is None else layout.result_types
        has_location = node_def.HasField("experimental_debug_info")
        location = decode_debug_info(node_def.experimental_debug_info) if has_location else UNKNOWN_LOC
        return _Prototype(op_type.op_class, attributes, types, location)

    def _attributes(self, node_def: Proto) -> dict[str, Attribute]:
        attributes: dict[str, Attribute] = {}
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


def _op_type(name: str, body: BodyOp) -> _OpType:
    op_class, signature = node_class(name), None if body.is_generic else find_signature(body, name)
    return _OpType(op_class, signature, None if op_class.has_trait(Constant) else {})


def _after_inputs(encoded: bytes) -> bytes:
    """The fields of an encoded NodeDef that follow its name, op and inputs."""
    position, end = 0, len(encoded)
    while position < end and encoded[position] in _OWN_TAGS:
        length = encoded[position + 1]
        position = position + 2 + length if length < 0x80 else field_at(encoded, position).end
    return encoded[position:]
