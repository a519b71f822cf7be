"""The dialect's own ops: the graph, functions and their returns."""

from __future__ import annotations

from array import array
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple, cast

from xdsl.dialects.builtin import (
    ArrayAttr,
    DictionaryAttr,
    FunctionType,
    StringAttr,
    SymbolRefAttr,
    UnitAttr,
)
from xdsl.ir import Attribute, Block, BlockArgument, IRNode, OpTraits, Region, SSAValue
from xdsl.traits import IsolatedFromAbove, IsTerminator, NoTerminator, SymbolOpInterface

from tfg_dialect.dtypes import DType
from tfg_dialect.errors import TfgError
from tfg_dialect.ir.attributes import Version, VersionAttr, text_of
from tfg_dialect.ir.base_ops import DialectOp, Scope
from tfg_dialect.ir.lookup import functions_in, module_of
from tfg_dialect.ir.node import NodeOp, nodes_in
from tfg_dialect.ir.python_values import to_attribute, to_python
from tfg_dialect.ir.revision import revision_of
from tfg_dialect.ir.signatures import MAX_LIST_LENGTH, ArgSpec, AttrSpec, Signature
from tfg_dialect.ir.tensor import TensorAttr, TensorData
from tfg_dialect.ir.types import CONTROL, dtype_of, is_control
from tfg_dialect.lazy_numpy import np

__all__ = [
    "BodyOp",
    "FuncOp",
    "GraphOp",
    "Parameter",
    "ReturnOp",
    "TerminatorOp",
]

_NO_ATTRIBUTES = DictionaryAttr({})
_SPEC_TEXTS = ("tfg.name", "tfg.type_attr", "tfg.number_attr", "tfg.type_list_attr")
_RESOURCE_IDS = ("resource_arg_unique_ids_keys", "resource_arg_unique_ids_values")


class BodyOp(Scope):
    """What holds nodes: the graph or a function. Their order has no meaning, and they may form cycles."""

    def __repr__(self) -> str:
        return f"<{type(self).__name__}: {self.describe()}, with {len(self.nodes)} nodes>"

    @property
    def block(self) -> Block:
        return self.regions[0].block

    @property
    def nodes(self) -> list[NodeOp]:
        """A snapshot, so the body may be changed while looping over it."""
        return nodes_in(self.block)

    def is_structurally_equivalent(self, other: IRNode, context: dict[Any, Any] | None = None) -> bool:
        """xDSL pairs values as it meets them, but a node may use one that stands after it."""
        context = {} if context is None else context
        if isinstance(other, BodyOp):
            for own, theirs in zip(self.walk(), other.walk(), strict=False):
                context.update(zip(own.results, theirs.results, strict=False))
        return super().is_structurally_equivalent(other, context)

    def describe(self) -> str:
        """How messages refer to the body."""
        return "the graph"


class GraphOp(BodyOp):
    """The graph of a module, with the `version` of its GraphDef. Without a `region` it starts empty."""

    name = "tfg.graph"
    traits = OpTraits(lambda: (IsolatedFromAbove(), NoTerminator()))
    property_names = frozenset({"version"})

    def __init__(self, version: Version, region: Region | None = None) -> None:
        super().__init__(properties={"version": VersionAttr(version)}, regions=[region or Region(Block())])

    @property
    def version(self) -> Version:
        return cast(VersionAttr, self.properties["version"]).data


class Parameter(NamedTuple):
    """An argument or a result of a function: its `type`, and its `tfg.*` and `tf.*` `attributes`."""

    type: Attribute
    attributes: Mapping[str, Attribute]

    def __repr__(self) -> str:
        return f"<Parameter {self.name!r}: {self.type}>"

    @classmethod
    def of(cls, name: str, type_: Attribute) -> Parameter:
        """A parameter with a `name` and the tensor type `type_`, and no other attributes."""
        return cls(type_, {"tfg.name": StringAttr(name)})

    @property
    def name(self) -> str:
        return text_of(self.attributes.get("tfg.name"))

    def spec(self) -> ArgSpec:
        """How the signature of the function declares it."""
        attributes = dict(self.attributes.items())  # A lookup in xDSL's dictionaries is slow.
        name, *attr_names = [text_of(attributes[key]) if key in attributes else "" for key in _SPEC_TEXTS]
        dtype = dtype_of(attributes.get("tfg.type", self.type))
        return ArgSpec(name, dtype, *attr_names, is_ref="tfg.is_ref" in attributes)


class FuncOp(BodyOp):
    """A function. Each argument of its block is followed by that argument's control token.

    A generic function has attributes that are bound at each call, and all its values are opaque.
    """

    name = "tfg.func"
    is_function = True
    traits = OpTraits(lambda: (IsolatedFromAbove(), SymbolOpInterface()))
    property_names = frozenset(
        {"sym_name", "function_type", "arg_attrs", "res_attrs", "generic", "description", "is_stateful"}
        | {"gradient", "sym_visibility", *_RESOURCE_IDS}
    )

    _parent: Block | None = None
    _namesake: FuncOp | None = None
    """The function that had this one's name when it was added, as the original of a clone has."""
    _signature: tuple[Signature, tuple[Attribute | None, ...]] | None = None

    def __init__(
        self,
        name: str,
        arguments: Sequence[Parameter] = (),
        results: Sequence[Parameter] = (),
        *,
        generic: bool = False,
        region: Region | None = None,
    ) -> None:
        """A function whose body is still empty: it needs a `ReturnOp` to be valid.

        Args:
            name: Its name in the library.
            arguments: A `Parameter` for each argument.
            results: A `Parameter` for each result.
            generic: Whether calls bind its attributes.
            region: A finished body to use instead of the empty one.
        """
        if region is None:
            region = Region(Block(arg_types=[t for argument in arguments for t in (argument.type, CONTROL)]))
        super().__init__(properties={"sym_name": StringAttr(name)}, regions=[region])
        self.set_parameters(arguments, results)
        if generic:
            self.properties["generic"] = UnitAttr()

    @property
    def parent(self) -> Block | None:
        return self._parent

    @parent.setter
    def parent(self, block: Block | None) -> None:  # pyright: ignore[reportIncompatibleVariableOverride]
        self._index_in(block)
        self._note_change()
        self._parent = block
        self._note_change()

    def _note_change(self) -> None:
        if self._parent is not None:
            revision_of(module_of(self)).note_edit()

    def _index_in(self, block: Block | None) -> None:
        """xDSL finds a symbol by walking the module. Indexing on attachment makes every lookup O(1)."""
        name = getattr(self.properties.get("sym_name"), "data", "")
        if self._parent is not None and functions_in(self._parent).get(name) is self:
            del functions_in(self._parent)[name]
            if (hidden := self._namesake) and hidden.parent is self._parent and hidden.sym_name == name:
                functions_in(self._parent)[name] = hidden
        self._namesake = None
        if block is not None:
            self._namesake = functions_in(block).get(name)
            functions_in(block)[name] = self

    @property
    def sym_name(self) -> str:
        return text_of(self.properties["sym_name"])

    @sym_name.setter
    def sym_name(self, name: str) -> None:
        self._index_in(None)
        self.properties["sym_name"] = StringAttr(name)
        self._index_in(self._parent)

    def describe(self) -> str:
        return f"function '{self.sym_name}'"

    @property
    def is_stateful(self) -> bool:
        return "is_stateful" in self.properties

    @property
    def gradient(self) -> str | None:
        """The name of the function that computes this one's gradient."""
        reference = self.properties.get("gradient")
        return reference.string_value() if isinstance(reference, SymbolRefAttr) else None

    @gradient.setter
    def gradient(self, name: str | None) -> None:
        if name is None:
            self.properties.pop("gradient", None)
        else:
            self.properties["gradient"] = SymbolRefAttr(name)

    @property
    def resource_ids(self) -> dict[int, int]:
        """By argument index: resource arguments with equal ids are the same resource."""
        keys, values = map(self.properties.get, _RESOURCE_IDS)
        if keys is None:
            return {}
        if values is None:
            raise TfgError("'{}' is given without '{}'".format(*_RESOURCE_IDS))
        if not (isinstance(keys, TensorAttr) and isinstance(values, TensorAttr)) or not (
            keys.dtype == values.dtype == DType.INT32 and keys.size == values.size <= MAX_LIST_LENGTH
        ):
            raise TfgError("'{}' and '{}' must be i32 tensors of the same size".format(*_RESOURCE_IDS))
        return dict(zip(_unsigned(keys), _unsigned(values), strict=True))

    @resource_ids.setter
    def resource_ids(self, ids: Mapping[int, int]) -> None:
        for key, column in zip(_RESOURCE_IDS, (sorted(ids), [ids[i] for i in sorted(ids)]), strict=True):
            self.properties.pop(key, None)
            if ids:
                content = array("I", column).tobytes()
                self.properties[key] = TensorAttr(TensorData(DType.INT32, (len(column),), content))

    @property
    def function_type(self) -> FunctionType:
        return cast(FunctionType, self.properties["function_type"])

    def _parameters(self, types: Sequence[Attribute], key: str, step: int = 1) -> list[Parameter]:
        dictionaries = cast(Iterable[DictionaryAttr], self.properties.get(key, [_NO_ATTRIBUTES] * len(types)))
        pairs = [*zip(types, dictionaries, strict=True)][::step]
        return [Parameter(type_, dictionary.data) for type_, dictionary in pairs]

    @property
    def arguments(self) -> list[Parameter]:
        return self._parameters(self.function_type.inputs.data, "arg_attrs", step=2)

    @property
    def returns(self) -> list[Parameter]:
        return self._parameters(self.function_type.outputs.data, "res_attrs")

    def set_parameters(self, arguments: Sequence[Parameter], results: Sequence[Parameter]) -> None:
        """States new `arguments` and `results`. The block's arguments and the return are the caller's to change."""
        inputs = [type_ for argument in arguments for type_ in (argument.type, CONTROL)]
        self.properties["arg_attrs"] = ArrayAttr(
            entry for argument in arguments for entry in (DictionaryAttr(argument.attributes), _NO_ATTRIBUTES)
        )
        self.properties["function_type"] = FunctionType.from_lists(
            inputs, [result.type for result in results]
        )
        self.properties["res_attrs"] = ArrayAttr(DictionaryAttr(result.attributes) for result in results)
        self._note_change()

    @property
    def argument_values(self) -> tuple[BlockArgument, ...]:
        return self.block.args[::2]

    @property
    def argument_controls(self) -> tuple[BlockArgument, ...]:
        return self.block.args[1::2]

    @property
    def return_op(self) -> ReturnOp:
        return cast(ReturnOp, self.block.last_op)

    def attr(self, name: str, default: Any = None) -> Any:
        """The FunctionDef's attribute `name`, such as `_noinline`, as a Python value, or else `default`."""
        found = self.attributes.get(f"tf.{name}")
        return default if found is None else to_python(found)

    def set_attr(self, name: str, value: Any) -> None:
        """Sets the FunctionDef's attribute `name` to `value`, an `Attribute` or a Python value."""
        self.attributes[f"tf.{name}"] = to_attribute(value)
        self._note_change()

    @property
    def signature(self) -> Signature:
        """The signature that a call by name has."""
        keys = ("sym_name", "function_type", "arg_attrs", "res_attrs", "is_stateful")
        declared = self.attributes.get("tfg.func_attrs", _NO_ATTRIBUTES)
        sources = (*map(self.properties.get, keys), declared)
        if self._signature is None or any(
            a is not b for a, b in zip(sources, self._signature[1], strict=True)
        ):
            attrs = {name: _attr_spec(entry) for name, entry in cast(DictionaryAttr, declared).data.items()}
            inputs, outputs = (tuple(p.spec() for p in side) for side in (self.arguments, self.returns))
            self._signature = Signature(self.sym_name, inputs, outputs, attrs, self.is_stateful), sources
        return self._signature[0]


def _unsigned(tensor: TensorAttr) -> list[int]:
    if isinstance(content := tensor.data.stored, bytes) and len(content) == 4 * tensor.size:
        return array("I", content).tolist()
    return tensor.numpy().astype(np.uint32).ravel().tolist()


def _attr_spec(declaration: Attribute) -> AttrSpec:
    entries = cast(DictionaryAttr, declaration).data
    minimum = to_python(entries["minimum"]) if "minimum" in entries else None
    kind = text_of(entries.get("function_type"))
    return AttrSpec(kind, entries.get("default_value"), entries.get("allowed_values"), minimum)


class TerminatorOp(DialectOp):
    """Ends a block. It takes values, then control tokens."""

    traits = OpTraits(lambda: (IsTerminator(),))

    def __repr__(self) -> str:
        return f"<{type(self).__name__} of {len(self.values)} values and {len(self.controls)} tokens>"

    @property
    def values(self) -> list[SSAValue]:
        return [operand for operand in self.operands if not is_control(operand)]

    @property
    def controls(self) -> list[SSAValue]:
        return [operand for operand in self.operands if is_control(operand)]


class ReturnOp(TerminatorOp):
    """Ends a function: its `values`, then as `controls` the named tokens of the nodes that must run."""

    name = "tfg.return"
    property_names = frozenset({"control_ret_attrs"})

    def __init__(
        self, values: Sequence[SSAValue] = (), controls: Mapping[str, SSAValue] | None = None
    ) -> None:
        controls = controls or {}
        names = ArrayAttr(DictionaryAttr({"tfg.name": StringAttr(name)}) for name in controls)
        super().__init__(operands=[*values, *controls.values()], properties={"control_ret_attrs": names})

    @property
    def control_attributes(self) -> list[Mapping[str, Attribute]]:
        return [entry.data for entry in cast(Iterable[DictionaryAttr], self.properties["control_ret_attrs"])]
