"""Checks nodes directly. IRDL's generic verifier would cost several times as much after every pass."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence

from xdsl.dialects.builtin import (
    StringAttr,
    SymbolRefAttr,
)
from xdsl.ir import Attribute, Block, BlockArgument, Operation, OpResult, SSAValue

from tfg_dialect.errors import TfgError, within
from tfg_dialect.ir.attribute_kinds import kind_of
from tfg_dialect.ir.attributes import FullTypeAttr
from tfg_dialect.ir.malformed import malformed_names
from tfg_dialect.ir.module import body_of, module_of
from tfg_dialect.ir.node import DEVICE, FULL_TYPE, LEGACY_CALL, NAME, NODE_FIELDS, NodeOp, ops_in
from tfg_dialect.ir.ops import BodyOp, FuncOp, GetResultOp
from tfg_dialect.ir.region_verifier import verify_region_structure
from tfg_dialect.ir.regions import RegionOp
from tfg_dialect.ir.signatures import Layout, Signature
from tfg_dialect.ir.types import OPAQUE, ControlType, dtype_of, is_control

__all__ = ["refuse_duplicates", "signature_faults", "verify_node", "verify_nodes"]


def verify_node(node: NodeOp) -> None:
    _NodeVerifier(malformed_names(module_of(node))).verify(node)


def verify_nodes(body: BodyOp) -> None:
    _verify_block(body.block, body, _NodeVerifier(malformed_names(module_of(body))))


def signature_faults(body: BodyOp) -> dict[str, TfgError]:
    """What is wrong with each node, by name, whether or not the module lists it as malformed."""
    verifier, faults = _NodeVerifier(frozenset()), dict[str, TfgError]()
    for node in body.nodes:
        try:
            verifier.verify(node)
        except TfgError as error:
            faults[node.node_name] = error
    return faults


def _verify_block(block: Block, owner: Operation, verifier: _NodeVerifier) -> None:
    names: list[str] = []
    for op in ops_in(block):
        if isinstance(op, NodeOp):
            verifier.verify(op)
            names.append(op.node_name)
        elif op.name.startswith("tfg.") and not isinstance(op, BodyOp):
            _verify_operands(op)
            op.verify()
        else:
            raise TfgError(f"{owner.name} cannot hold {op.name}")
    refuse_duplicates(names, "nodes")


def refuse_duplicates(names: Sequence[str], what: str) -> None:
    if len(set(names)) == len(names):
        return
    for name, count in Counter(names).items():
        if name and count > 1:
            raise TfgError(f"{count} {what} are named '{name}'")


def _verify_operands(op: Operation) -> int:
    """Returns the number of data operands."""
    data_count = 0
    for index, operand in enumerate(op._operands):
        if (type(operand) is not OpResult or operand.op.parent is not op.parent) and not _sees(op, operand):
            raise TfgError(f"operand {index} is not a value of this graph or function")
        if type(operand._type) is not ControlType:
            if data_count != index:
                raise TfgError(f"data operand {index} comes after a control operand")
            data_count += 1
    return data_count


def _sees(user: Operation, value: SSAValue) -> bool:
    if not isinstance(value, OpResult | BlockArgument):
        return False
    block = value.op.parent if isinstance(value, OpResult) else value.block
    current: Operation | None = user
    while current is not None and not isinstance(current, BodyOp):
        if current.parent is block:
            return True
        current = current.parent_op()
    return False


class _NodeVerifier:
    """Remembers what it has accepted: most nodes of a graph share their attribute objects."""

    def __init__(self, exempt: frozenset[str]) -> None:
        self._exempt = exempt
        self._accepted: set[tuple[type, str, int]] = set()

    def verify(self, node: NodeOp) -> None:
        try:
            self._verify(node)
        except TfgError as error:
            raise TfgError(f"{node.describe()}: {error}") from None

    def _verify(self, node: NodeOp) -> None:
        if node.properties or node._successors or (node.regions and not isinstance(node, RegionOp)):
            raise TfgError("a node has no regions, properties or successors")
        types = tuple([result._type for result in node.results])
        if not types or type(types[-1]) is not ControlType or [*map(type, types)].count(ControlType) > 1:
            raise TfgError("a node must have one control token, as its last result")
        data_count = _verify_operands(node)
        if isinstance(node, RegionOp):
            self._verify_regions(node)
            return
        if self._exempt and node.node_name in self._exempt:
            return
        signature, op_class, accepted = node.signature, type(node), self._accepted
        for key, attribute in node.attributes.items():
            if key == NAME and type(attribute) is StringAttr:
                continue
            if (identity := (op_class, key, id(attribute))) not in accepted:
                _verify_attribute(key, attribute, signature)
                accepted.add(identity)
        if signature is not None:
            layout = signature.layout(node.attributes)
            if layout.inputs is not None and len(layout.inputs) != data_count and not _takes_lists(node):
                raise TfgError(f"it has {data_count} data inputs, but {node.op_type} takes {_inputs(layout)}")
            if layout.outputs is not None and types != layout.result_types and not node.is_bundled:
                _verify_outputs(node, layout)

    def _verify_regions(self, op: RegionOp) -> None:
        verify_region_structure(op)
        for key, attribute in op.attributes.items():
            if key not in op.call_keys and key not in op.info_keys:
                _verify_attribute(key, attribute, None)
        for block in op.blocks:
            _verify_block(block, op, self)
        if any(value.owner is op for value in op.captures):
            raise TfgError("its regions use its own results")


def _takes_lists(node: NodeOp) -> bool:
    """Whether an operand may stand for a whole list of tensors."""
    body = body_of(node)
    return isinstance(body, FuncOp) and (
        body.is_generic
        or any(isinstance(value.owner, GetResultOp) and value.owner.position is None for value in node.inputs)
    )


def _inputs(layout: Layout) -> str:
    names = dict.fromkeys(slot.name for slot in layout.inputs or ())
    return f"{len(layout.inputs or ())} ({', '.join(names)})" if names else "none"


def _verify_attribute(key: str, attribute: Attribute, signature: Signature | None) -> None:
    if key == LEGACY_CALL and isinstance(attribute, SymbolRefAttr):
        return
    if key in NODE_FIELDS:
        expected = FullTypeAttr if key == FULL_TYPE else StringAttr
        if not isinstance(attribute, expected):
            what = {NAME: "the name", DEVICE: "the device"}.get(key, f"'{key}'")
            raise TfgError(f"{what} must be of kind {expected.name}, and any text in it UTF-8")
        return
    with within(f"attribute '{key}'"):
        kind = kind_of(attribute)
    if kind is None or signature is None or key not in signature.attrs:
        return
    declared = signature.attrs[key].kind
    if kind != declared and declared not in ("", "any") and not (kind == "list()" and "list(" in declared):
        raise TfgError(f"attribute '{key}' is of kind {kind}, but {signature.name} declares it as {declared}")


def _verify_outputs(node: NodeOp, layout: Layout) -> None:
    slots = layout.outputs or ()
    if len(slots) != len(node.outputs):
        raise TfgError(f"it has {len(node.outputs)} data results, but {node.op_type} gives {len(slots)}")
    for slot, value in zip(slots, node.outputs, strict=True):
        stated = dtype_of(value)
        if stated is None and value.type != OPAQUE and not is_control(value):
            raise TfgError(f"result {value.index} has type {value.type}, which is not a TensorFlow tensor")
        if stated and slot.dtype and stated.base != slot.dtype:
            raise TfgError(f"result '{slot.name}' is {stated}, but the attributes make it {slot.dtype}")
