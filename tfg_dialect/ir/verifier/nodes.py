"""Checks nodes directly. IRDL's generic verifier would cost several times as much after every pass."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence

from xdsl.dialects.builtin import (
    ModuleOp,
    StringAttr,
    SymbolRefAttr,
)
from xdsl.ir import Attribute, Block, BlockArgument, Operation, OpResult, SSAValue
from xdsl.utils.exceptions import VerifyException

from tfg_dialect.errors import TfgError, within
from tfg_dialect.ir.attribute_kinds import kind_of
from tfg_dialect.ir.attributes import FullTypeAttr
from tfg_dialect.ir.base_ops import GetResultOp, TfgOp
from tfg_dialect.ir.foreign import foreign_name
from tfg_dialect.ir.library import CONSOLIDATED
from tfg_dialect.ir.lookup import module_of
from tfg_dialect.ir.module import body_of
from tfg_dialect.ir.node import (
    DEVICE,
    FAULT_MARKS,
    FULL_TYPE,
    LEGACY_CALL,
    NAME,
    NODE_FIELDS,
    NodeOp,
    NodeResult,
)
from tfg_dialect.ir.ops import BodyOp, FuncOp
from tfg_dialect.ir.regions import RegionOp, block_of
from tfg_dialect.ir.signatures import Layout, Signature
from tfg_dialect.ir.tensor import TensorAttr
from tfg_dialect.ir.traits import Branching, For, While
from tfg_dialect.ir.types import OPAQUE, ControlType, OpaqueTensorType, dtype_of, is_control
from tfg_dialect.ir.verifier.conformance import Fault, conformance_faults
from tfg_dialect.ir.verifier.malformed import (
    is_exempt,
    known_faults,
    malformed_names,
    tolerated_attributes,
)
from tfg_dialect.ir.verifier.regions import verify_region_structure
from tfg_dialect.xdsl_internals import operands_of, ops_in, successors_of, type_of

__all__ = ["NodeError", "NodeVerifier", "refuse_duplicates", "verify_node", "verify_nodes"]


class NodeError(TfgError):
    """A node that is not valid."""

    def __init__(self, node: NodeOp, cause: object) -> None:
        super().__init__(f"{node.describe()}: {cause}")
        self.node: NodeOp = cause.node if isinstance(cause, NodeError) else node
        """The innermost one, if it is in a region."""


def verify_node(node: NodeOp) -> None:
    NodeVerifier(module_of(node)).verify(node)


def verify_nodes(body: BodyOp, verifier: NodeVerifier | None = None) -> None:
    _verify_block(body.block, body, verifier or NodeVerifier(module_of(body)))


def _verify_block(block: Block, owner: Operation, verifier: NodeVerifier) -> None:
    names: list[str] = []
    for op in ops_in(block):
        if isinstance(op, NodeOp):
            if not verifier.has_accepted_like(op):
                verifier.verify(op)
            names.append(op.node_name)
        elif not isinstance(op, TfgOp):
            _verify_foreign_op(op)
        elif not isinstance(op, BodyOp):
            _verify_operands(op)
            op.verify()
        else:
            raise TfgError(f"{owner.name} cannot hold {op.name}")
    refuse_duplicates(names, "nodes")


def _verify_foreign_op(op: Operation) -> None:
    with within(foreign_name(op)):
        for inner in op.walk():
            if isinstance(inner, BodyOp):
                raise TfgError(f"it cannot hold {inner.name}")
            for index, operand in enumerate(operands_of(inner)):
                if not _sees(inner, operand):
                    raise TfgError(f"operand {index} is not a value of this graph or function")
        try:
            op.verify()
        except VerifyException as error:
            # xDSL adds the whole module to the error, with all its weights.
            raise TfgError(str(error)) from None


def refuse_duplicates(names: Sequence[str], what: str) -> None:
    if len(set(names)) == len(names):
        return
    for name, count in Counter(names).items():
        if name and count > 1:
            raise TfgError(f"{count} {what} are named '{name}'")


def _verify_operands(op: Operation) -> None:
    block, has_controls = op.parent, False
    for index, operand in enumerate(operands_of(op)):
        if (type(operand) is not NodeResult or operand.op.parent is not block) and not _sees(op, operand):
            raise TfgError(f"operand {index} is not a value of this graph or function")
        if type(type_of(operand)) is ControlType:
            has_controls = True
        elif has_controls:
            raise TfgError(f"data operand {index} comes after a control operand")


def _sees(user: Operation, value: SSAValue) -> bool:
    if not isinstance(value, BlockArgument | OpResult):
        return False
    block = block_of(value)
    current: Operation | None = user
    while current is not None and not isinstance(current, BodyOp):
        if current.parent is block:
            return True
        current = current.parent_op()
    return False


class NodeVerifier:
    """Remembers what it has accepted: most nodes of a graph share their attribute and type objects."""

    def __init__(self, module: ModuleOp | None = None) -> None:
        self._listed = malformed_names(module)
        self._sound_nodes: set[tuple[object, ...]] = set()
        self._sound_attributes: set[tuple[type, str, int]] = set()

    def has_accepted_like(self, node: NodeOp) -> bool:
        """The quick way for most nodes: like an accepted one, it only needs operands from its own block.

        The likeness has the types of the operands, so the control operands come last here too.
        """
        if node.properties or node.regions or successors_of(node):
            return False
        block = node.parent
        for operand in operands_of(node):
            if type(operand) is NodeResult:
                if operand.op.parent is not block:
                    return False
            elif type(operand) is not BlockArgument or operand.block is not block:
                return False
        return _likeness(node) in self._sound_nodes

    def verify(self, node: NodeOp) -> None:
        try:
            if node.properties or successors_of(node) or (node.regions and not isinstance(node, RegionOp)):
                raise TfgError("a node cannot have regions, properties or successors")
            _verify_operands(node)
            if isinstance(node, RegionOp):
                _verify_token(node)
                self._verify_regions(node)
            elif is_exempt(node) or (self._listed and node.node_name in self._listed):
                _verify_token(node)
            elif faults := self.faults_of(node):
                raise TfgError("; ".join(fault.message for fault in faults))
        except TfgError as error:
            raise NodeError(node, error) from None

    def faults_of(self, node: NodeOp) -> Sequence[Fault]:
        """Those that are not tolerated yet. A wrong layout or kind of attribute raises a `TfgError`."""
        likeness = _likeness(node)
        if likeness in self._sound_nodes:
            return ()
        _verify_token(node)
        signature = node.signature
        self._verify_attributes(node, signature)
        faults: list[Fault] = []
        if signature is not None:
            _verify_layout(node, signature.layout(node.attributes))
            faults = [fault for fault in conformance_faults(node, signature) if not _is_excused(fault, node)]
        depends_on_neighbors = OpaqueTensorType in map(
            type, map(type_of, [*node.operands, *node.results])
        ) or any(slot.is_ref for slot in node.layout.inputs or ())
        if not faults and not depends_on_neighbors:
            self._sound_nodes.add(likeness)
        return faults

    def _verify_attributes(self, node: NodeOp, signature: Signature | None) -> None:
        for key, attribute in node.attributes.items():
            if key == NAME and type(attribute) is StringAttr:
                continue
            if (identity := (type(node), key, id(attribute))) not in self._sound_attributes:
                _verify_attribute(key, attribute, signature)
                self._sound_attributes.add(identity)

    def _verify_regions(self, op: RegionOp) -> None:
        verify_region_structure(op)
        for key, attribute in op.attributes.items():
            if key not in op.call_keys and key not in op.info_keys:
                _verify_attribute(key, attribute, None)
        for block in op.blocks:
            _verify_block(block, op, self)
        users = (use.operation for value in op.results for use in value.uses)
        if any(user.parent is not op.parent and op.is_ancestor(user) for user in users):
            raise TfgError("its regions use its own results")


def _likeness(node: NodeOp) -> tuple[object, ...]:
    """Equal for nodes that differ at most in their names and the elements of their constants."""
    attributes: dict[str, object] = node.attributes.copy()  # pyright: ignore[reportAssignmentType]
    attributes[NAME] = type(attributes.get(NAME))
    if type(tensor := attributes.get("value")) is TensorAttr:
        attributes["value"] = tensor.data.dtype
    # Hashing an attribute is slow. Its id will do, since the module keeps it alive.
    objects = *attributes.values(), *map(type_of, operands_of(node)), None, *map(type_of, node.results)
    return type(node), *attributes, *map(id, objects)


def _verify_token(node: NodeOp) -> None:
    kinds = [*map(type, map(type_of, node.results))]
    if not kinds or kinds[-1] is not ControlType or kinds.count(ControlType) > 1:
        raise TfgError("a node must have one control token, as its last result")


def _verify_layout(node: NodeOp, layout: Layout) -> None:
    count = len(node.inputs)
    if layout.inputs is not None and len(layout.inputs) != count and not _takes_lists(node):
        raise TfgError(f"it has {count} data inputs, but {node.op_type} takes {_inputs(layout)}")
    if (
        layout.outputs is not None
        and (*map(type_of, node.results),) != layout.result_types
        and not node.is_bundled
    ):
        _verify_outputs(node, layout)


def _is_excused(fault: Fault, node: NodeOp) -> bool:
    if fault.harmless_attribute is None:
        return fault.message in known_faults(node)
    if fault.harmless_attribute in tolerated_attributes(node):
        return True
    # In the consolidated form, the values of a control flow op stand for its type attributes.
    is_control_flow = node.has_trait(Branching) or node.has_trait(While) or node.has_trait(For)
    module = module_of(node) if is_control_flow and fault.harmless_attribute not in node.attributes else None
    return module is not None and CONSOLIDATED in module.attributes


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
    if key in FAULT_MARKS or (key == LEGACY_CALL and isinstance(attribute, SymbolRefAttr)):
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
