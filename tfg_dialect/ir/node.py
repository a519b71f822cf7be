"""The op that stands for a TensorFlow node."""

from __future__ import annotations

import reprlib
from collections.abc import Collection, Iterator, Mapping, Sequence
from functools import cache
from typing import Any, ClassVar, Self, cast

from xdsl.dialects.builtin import UNKNOWN_LOC, LocationAttr, StringAttr
from xdsl.ir import Attribute, Block, BlockArgument, OpResult, OpTraits, SSAValue, SSAValues
from xdsl.printer import Printer
from xdsl.traits import OpTrait

from tfg_dialect.errors import TfgError, did_you_mean
from tfg_dialect.ir import hooks
from tfg_dialect.ir.attributes import ShapeAttr, name_attr, text_of
from tfg_dialect.ir.base_ops import GetResultOp, TfgOp
from tfg_dialect.ir.lookup import find_signature, module_of, producer_of, scope_of
from tfg_dialect.ir.op_traits import traits_of
from tfg_dialect.ir.python_values import to_attribute, to_python
from tfg_dialect.ir.revision import revision_of
from tfg_dialect.ir.signatures import Layout, Signature, tensorflow_signature
from tfg_dialect.ir.stock_attributes import adopt_attribute
from tfg_dialect.ir.traits import HadNoScalarShape
from tfg_dialect.ir.types import ControlType, OpaqueTensorType
from tfg_dialect.xdsl_internals import WIDE, ObservedBlock, connect_operands, operands_of, ops_in, type_of

__all__ = [
    "ASSIGNED_DEVICE",
    "DEVICE",
    "FAULT_MARKS",
    "FULL_TYPE",
    "LEGACY_CALL",
    "MALFORMED",
    "NAME",
    "NODE_FIELDS",
    "RESULT_TYPES",
    "TOLERATED",
    "UNKNOWN_FIELDS",
    "NodeOp",
    "NodeResult",
    "attribute_key",
    "attribute_name",
    "node_class",
    "node_class_for_ir_name",
    "nodes_in",
]

NAME = "_mlir_name"
DEVICE = "_mlir_device"
FULL_TYPE = "_mlir_fulltype"
UNKNOWN_FIELDS = "tfg.unknown_fields"
MALFORMED = "tfg.is_malformed"
TOLERATED = "tfg.tolerated_attributes"
FAULT_MARKS = (MALFORMED, TOLERATED)
"""`malformed.py` explains these. They are neither printed nor exported."""
NODE_FIELDS = frozenset({NAME, DEVICE, FULL_TYPE, UNKNOWN_FIELDS, *FAULT_MARKS})
"""The keys of `op.attributes` that hold no attribute of the NodeDef."""
ASSIGNED_DEVICE = "_mlir_assigned_device"
LEGACY_CALL = "tfg.legacy_call"

# A function may be called `func`, and an attribute `_mlir_name`. Such names get a prefix in the IR.
_STRUCTURAL_OPS = frozenset(
    {"graph", "func", "return", "get_result", "yield", "condition", "ForRegion"}
    | {
        kind + op
        for kind in ("", "Stateless", "Stateful")
        for op in ("IfRegion", "CaseRegion", "WhileRegion")
    }
)
_OP_ESCAPE = "node."
_ATTRIBUTE_ESCAPE = "tfg.attr."

_LAST_PRODUCER_WITHOUT_SCALAR_PLACEHOLDERS = 21
_UNKNOWN_LAYOUT = Layout(None, None)
_UNKNOWN_SHAPE = ShapeAttr(None)


def attribute_key(name: str) -> str:
    """The key in `op.attributes` of the TensorFlow attribute `name`."""
    return _ATTRIBUTE_ESCAPE + name if name in NODE_FIELDS or name.startswith(_ATTRIBUTE_ESCAPE) else name


def attribute_name(key: str) -> str:
    return key.removeprefix(_ATTRIBUTE_ESCAPE)


class NodeResult(OpResult):
    """Notes what xDSL's rewriters put in its place, so that the node can pass on its name when they erase it."""

    __eq__ = object.__eq__  # pyright: ignore[reportAssignmentType]
    __hash__ = object.__hash__

    def __repr__(self) -> str:
        node = cast(NodeOp, self.op)
        what = "token" if self is node.control else f"output {self.index}"
        return f"<{what} of {node.op_type} {node.node_name!r}: {self.type}>"

    def replace_all_uses_with(self, value: SSAValue) -> None:
        super().replace_all_uses_with(value)
        node = cast(NodeOp, self.op)
        if (
            node.parent is not None
            and value.owner is not node
            and isinstance(value, OpResult | BlockArgument)
        ):
            node.replacement = node.replacement or (node.parent, {})
            node.replacement[1][self.index] = value


RESULT_TYPES = (NodeResult, OpResult)
"""For `isinstance`, which is several times quicker on a value's own class than on an abstract base."""


def _data_count(operands: Sequence[SSAValue]) -> int:
    """Counts from the front, since a node may wait for thousands of others."""
    for index, operand in enumerate(operands):
        if type(type_of(operand)) is ControlType:
            return index
    return len(operands)


class NodeOp(TfgOp):
    """A node: data operands, then control operands; data results, then one control token.

    There is one subclass for each op name, which `node_class` makes on first use.
    """

    op_type: ClassVar[str]
    """The name of the TensorFlow op or library function, such as `AddV2`."""

    traits = OpTraits(tuple)
    _trait_kinds: ClassVar[Collection[type]] = ()
    replacement: tuple[Block, dict[int, SSAValue]] | None = None
    """Its block, and by index the values that an xDSL rewriter has put in the place of its results."""

    def __init__(
        self,
        result_types: Sequence[Attribute],
        attributes: dict[str, Attribute],
        location: LocationAttr = UNKNOWN_LOC,
    ) -> None:
        """A node without operands. `Body.add` is the usual way to make one.

        Args:
            result_types: Those of the outputs, then that of the token.
            attributes: By their keys in the IR.
            location: Where in a program the node comes from.
        """
        # A third of the cost of Operation.__init__, most of which is for regions and successors.
        self.results = SSAValues([NodeResult(type_, self, index) for index, type_ in enumerate(result_types)])
        self.attributes = attributes
        self.properties = {}
        self.location = location

    def __repr__(self) -> str:
        return f"<{self.op_type} {self.node_name!r}>"

    @classmethod
    def create(
        cls,
        *,
        attributes: Mapping[str, Attribute] = {},
        properties: Mapping[str, Attribute] = {},
        **parts: Any,
    ) -> Self:
        """TensorFlow's own TFG writes the attributes of some ops, such as If, as properties."""
        given = {key: adopt_attribute(value) for key, value in {**properties, **attributes}.items()}
        node = super().create(attributes=given, **parts)
        node.results = SSAValues([NodeResult(result.type, node, result.index) for result in node.results])
        return node

    @classmethod
    def has_trait(cls, trait: type[OpTrait] | OpTrait, *, value_if_unregistered: bool = True) -> bool:
        """Whether the op has a fact of this kind, or this very one."""
        return trait in cls._trait_kinds if type(trait) is type else super().has_trait(trait)

    def connect(self, operands: Sequence[SSAValue]) -> None:
        """Sets the operands of a node that has none yet. Quicker than assigning to `operands`."""
        connect_operands(self, operands)

    @property
    def node_name(self) -> str:
        """The name in the GraphDef. It may be empty: the exporter then chooses one."""
        name = self.attributes.get(NAME)
        return name.data if type(name) is StringAttr else text_of(name)

    @node_name.setter
    def node_name(self, name: str) -> None:
        block = self.parent
        if type(block) is ObservedBlock:
            block.observer.detached(self)
        self.attributes[NAME] = name_attr(name)
        if type(block) is ObservedBlock:
            block.observer.attached(self)

    @property
    def device(self) -> str:
        return text_of(self.attributes[DEVICE]) if DEVICE in self.attributes else ""

    @device.setter
    def device(self, device: str) -> None:
        if device:
            self.attributes[DEVICE] = StringAttr(device)
        else:
            self.attributes.pop(DEVICE, None)

    @property
    def inputs(self) -> tuple[SSAValue, ...]:
        """The data operands."""
        operands = operands_of(self)
        if len(operands) <= WIDE:
            operands = (*operands,)  # A plain tuple is indexed without a call into Python.
        has_controls = operands and type(type_of(operands[-1])) is ControlType
        return (*operands[: _data_count(operands)],) if has_controls else (*operands,)

    @property
    def control_inputs(self) -> tuple[SSAValue, ...]:
        operands = operands_of(self)
        has_controls = operands and type(type_of(operands[-1])) is ControlType
        return (*operands[_data_count(operands) :],) if has_controls else ()

    @property
    def outputs(self) -> tuple[OpResult, ...]:
        """The data results."""
        return (*self.results,)[:-1]

    @property
    def control(self) -> OpResult:
        """The token that other nodes wait for."""
        return tuple.__getitem__(self.results, -1)

    @property
    def signature(self) -> Signature | None:
        """That of the op or function, if the module knows it."""
        return tensorflow_signature(self.op_type) or find_signature(self, self.op_type)

    @property
    def layout(self) -> Layout:
        """The names and element types of the node's inputs and outputs, as far as they are known."""
        signature = self.signature
        return _UNKNOWN_LAYOUT if signature is None else signature.layout(self.attributes)

    @property
    def is_bundled(self) -> bool:
        """Whether the one data result stands for all outputs, which `get_result` picks from."""
        if (
            len(self.results) != 2
            or type(type_of(tuple.__getitem__(self.results, 0))) is not OpaqueTensorType
        ):
            return False
        body = scope_of(self)
        if body is None or not body.is_function:
            return False
        use = self.results[0].first_use
        is_picked_from = use is not None and isinstance(use.operation, GetResultOp)
        return is_picked_from or body.is_generic or self.layout.outputs is None

    def result(self, name: str, position: int = 0) -> SSAValue:
        """An output by its `name` in the signature, and its `position` if that names a list.

        For a bundled node this adds a `get_result`.
        """
        if self.is_bundled and self.parent is not None:
            picked = GetResultOp(self.results[0], name, position)
            self.parent.insert_op_after(picked, self)
            return picked.results[0]
        indices = self.layout.output_indices
        if name not in indices:
            raise TfgError(f"{self.describe()} has no output '{name}'{did_you_mean(name, indices)}")
        if not 0 <= position < len(indices[name]):
            count = len(indices[name])
            raise TfgError(
                f"output '{name}' of {self.describe()} has {count} tensors, so no position {position}"
            )
        return self.results[indices[name][position]]

    def attribute(self, name: str) -> Attribute | None:
        """The attribute `name` as TensorFlow reads it: with its default if absent, and by the graph's version."""
        found = self.attributes.get(attribute_key(name) if name.startswith(("_mlir", "tfg.")) else name)
        if found is None:
            signature = self.signature
            return None if signature is None else signature.defaults.get(name)
        if name == "shape" and self.has_trait(HadNoScalarShape) and found == ShapeAttr(()):
            is_old = producer_of(self) <= _LAST_PRODUCER_WITHOUT_SCALAR_PLACEHOLDERS
            return _UNKNOWN_SHAPE if is_old else found
        return found

    def attr(self, name: str, default: Any = None) -> Any:
        """The attribute `name` as a Python value, or `default` if the node has none.

        A value is an int, float, bool, str, `DType`, shape, array or tuple.
        """
        found = self.attribute(name)
        return default if found is None else to_python(found)

    @property
    def attrs(self) -> Mapping[str, Any]:
        """All attributes as Python values, defaults included."""
        return _AttrView(self)

    @property
    def explicit_attributes(self) -> dict[str, Attribute]:
        """The TensorFlow attributes that the node states, by their names."""
        return {attribute_name(key): a for key, a in self.attributes.items() if key not in NODE_FIELDS}

    def set_attr(self, name: str, value: Any) -> None:
        """Sets the attribute `name` to `value`, an `Attribute` or a Python value."""
        signature = self.signature
        kind = signature.attrs[name].kind if signature and name in signature.attrs else ""
        self.attributes[attribute_key(name)] = to_attribute(value, kind)
        revision_of(module_of(self)).note_edit()

    def describe(self) -> str:
        """How messages refer to the node."""
        name = self.attributes.get(NAME)
        return (
            f"node '{name.data}' ({self.op_type})"
            if isinstance(name, StringAttr)
            else f"a {self.op_type} node"
        )

    def erase(self, safe_erase: bool = True, drop_references: bool = True) -> None:
        super().erase(safe_erase, drop_references)
        if self.replacement is not None:
            hooks.node_replaced(self, *self.replacement)

    def verify(self, verify_nested_ops: bool = True) -> None:
        hooks.verify_op(self)

    def print(self, printer: Printer) -> None:
        hooks.print_op(self, printer)


class _AttrView(Mapping[str, Any]):
    def __init__(self, node: NodeOp) -> None:
        self._node = node

    def __repr__(self) -> str:
        return reprlib.repr(dict(self))

    def __getitem__(self, name: str) -> Any:
        if (found := self._node.attribute(name)) is None:
            raise KeyError(name)
        return to_python(found)

    def __contains__(self, name: object) -> bool:
        return isinstance(name, str) and self._node.attribute(name) is not None

    def __iter__(self) -> Iterator[str]:
        signature = self._node.signature
        return iter({**(signature.defaults if signature else {}), **self._node.explicit_attributes})

    def __len__(self) -> int:
        return sum(1 for _ in self)


@cache
def node_class(op_type: str) -> type[NodeOp]:
    """The class of the nodes of `op_type`, an op or a function, for `isinstance` and xDSL's typed patterns."""
    escape = _OP_ESCAPE if op_type in _STRUCTURAL_OPS or op_type.startswith(_OP_ESCAPE) else ""
    traits = traits_of(op_type)
    fields = {
        "name": f"tfg.{escape}{op_type}",
        "op_type": op_type,
        "traits": traits,
        "_trait_kinds": traits.kinds,
    }
    return type("NodeOp", (NodeOp,), fields)


def nodes_in(block: Block) -> list[NodeOp]:
    """Most passes of a pipeline change nothing, so a block that has had an editor remembers the answer."""
    if type(block) is ObservedBlock and block.listed_nodes is not None:
        return block.listed_nodes.copy()
    nodes = [op for op in ops_in(block) if isinstance(op, NodeOp)]
    if type(block) is ObservedBlock:
        block.listed_nodes = nodes.copy()
    return nodes


def node_class_for_ir_name(name: str) -> type[NodeOp] | None:
    """The class for `tfg.AddV2` or `AddV2`. None for the dialect's own ops."""
    name = name.removeprefix("tfg.")
    return None if name in _STRUCTURAL_OPS or not name else node_class(name.removeprefix(_OP_ESCAPE))
