"""Op signatures: what a node's inputs, outputs and attributes are."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cache, cached_property
from typing import NamedTuple

from xdsl.dialects.builtin import ArrayAttr, IntegerAttr
from xdsl.ir import Attribute

from tfg_dialect.dtypes import DType
from tfg_dialect.errors import TfgError
from tfg_dialect.ir.attribute_protos import AttrDecoder
from tfg_dialect.ir.own_ops import OWN_OPS, own_op_def
from tfg_dialect.ir.types import CONTROL, dtype_of, tensor_type
from tfg_dialect.proto.schemas import OpList, Proto, read_data_file

__all__ = [
    "MAX_LIST_LENGTH",
    "ArgSpec",
    "AttrSpec",
    "Layout",
    "Signature",
    "Slot",
    "tensorflow_op_def",
    "tensorflow_op_names",
    "tensorflow_signature",
]

MAX_LIST_LENGTH = 2**20
"""The most tensors in one list of inputs or outputs."""

_decode_declared = AttrDecoder()
"""Ops share most of their lists of allowed types."""
_PLAIN_DTYPES = {int(dtype): dtype for dtype in DType if dtype}


class ArgSpec(NamedTuple):
    """An input or output. It is a list if it has `number_attr` or `type_list_attr`."""

    name: str
    dtype: DType | None = None
    type_attr: str = ""
    number_attr: str = ""
    type_list_attr: str = ""
    is_ref: bool = False

    @property
    def is_list(self) -> bool:
        return bool(self.number_attr or self.type_list_attr)


class AttrSpec(NamedTuple):
    """An attribute. `kind` is as in an OpDef: `int`, `type`, `list(shape)` and so on."""

    kind: str
    default: Attribute | None = None
    allowed: Attribute | None = None
    minimum: int | None = None


class Slot(NamedTuple):
    """One tensor of a node: element `position` of the input or output called `name`."""

    name: str
    position: int
    dtype: DType | None
    is_ref: bool


@dataclass(frozen=True)
class Layout:
    """A signature's tensors under given attributes. A side is None if a list's length is not known."""

    inputs: tuple[Slot, ...] | None
    outputs: tuple[Slot, ...] | None

    @cached_property
    def result_types(self) -> tuple[Attribute, ...]:
        """The types of the data results, then that of the control token."""
        return (*(tensor_type(slot.dtype) for slot in self.outputs or ()), CONTROL)

    @cached_property
    def output_indices(self) -> dict[str, list[int]]:
        """The results of each named output that has any."""
        indices: dict[str, list[int]] = {}
        for index, slot in enumerate(self.outputs or ()):
            indices.setdefault(slot.name, []).append(index)
        return indices


@dataclass(frozen=True, eq=False)
class Signature:
    """The signature of an op or of a library function."""

    name: str
    inputs: tuple[ArgSpec, ...]
    outputs: tuple[ArgSpec, ...]
    attrs: Mapping[str, AttrSpec]
    is_stateful: bool = False
    is_commutative: bool = False
    _layouts: dict[int | tuple[int, ...], tuple[Layout, object]] = field(default_factory=dict, repr=False)

    @classmethod
    def from_op_def(cls, op_def: Proto) -> Signature:
        decode = _decode_declared

        def argument(arg: Proto) -> ArgSpec:
            dtype = _PLAIN_DTYPES.get(arg.type % 100)
            return ArgSpec(arg.name, dtype, arg.type_attr, arg.number_attr, arg.type_list_attr, arg.is_ref)

        attrs = {
            attr.name: AttrSpec(
                attr.type,
                decode(attr.default_value) if attr.HasField("default_value") else None,
                decode(attr.allowed_values) if attr.HasField("allowed_values") else None,
                attr.minimum if attr.has_minimum else None,
            )
            for attr in op_def.attr
        }
        inputs, outputs = tuple(map(argument, op_def.input_arg)), tuple(map(argument, op_def.output_arg))
        return cls(op_def.name, inputs, outputs, attrs, op_def.is_stateful, op_def.is_commutative)

    @cached_property
    def defaults(self) -> Mapping[str, Attribute]:
        return {name: spec.default for name, spec in self.attrs.items() if spec.default is not None}

    @cached_property
    def required_attrs(self) -> tuple[str, ...]:
        return tuple(name for name, spec in self.attrs.items() if spec.default is None)

    @cached_property
    def constrained_attrs(self) -> Mapping[str, AttrSpec]:
        """Those that may not have every value of their kind."""
        return {
            name: spec
            for name, spec in self.attrs.items()
            if spec.allowed is not None or spec.minimum is not None
        }

    @cached_property
    def has_references(self) -> bool:
        return any(arg.is_ref for arg in self.inputs + self.outputs)

    @cached_property
    def layout_attrs(self) -> tuple[str, ...]:
        """The attributes that the number and the types of the tensors depend on."""
        arguments = self.inputs + self.outputs
        names = (name for arg in arguments for name in (arg.type_attr, arg.number_attr, arg.type_list_attr))
        return tuple(dict.fromkeys(filter(None, names)))

    @cached_property
    def input_attrs(self) -> frozenset[str]:
        """Those among them that follow from a node's inputs."""
        names = (name for arg in self.inputs for name in (arg.type_attr, arg.number_attr, arg.type_list_attr))
        return frozenset(filter(None, names))

    def layout(self, attributes: Mapping[str, Attribute]) -> Layout:
        # Hashing an attribute is slow. Its id will do, while the cache keeps the attribute alive.
        names = self.layout_attrs
        key = id(attributes.get(names[0])) if len(names) == 1 else (*[id(attributes.get(n)) for n in names],)
        if (cached := self._layouts.get(key)) is not None:
            return cached[0]
        if len(self._layouts) > 1024:
            self._layouts.clear()
        complete = {**self.defaults, **attributes}
        layout = Layout(_slots(self.inputs, complete), _slots(self.outputs, complete))
        self._layouts[key] = layout, [*map(attributes.get, names)]
        return layout


def _dtypes(arg: ArgSpec, attributes: Mapping[str, Attribute]) -> list[DType | None] | None:
    if arg.type_list_attr:
        types = attributes.get(arg.type_list_attr)
        return [dtype_of(item) for item in types] if isinstance(types, ArrayAttr) else None
    named = attributes.get(arg.type_attr) if arg.type_attr else None
    dtype = arg.dtype if named is None else dtype_of(named)
    if not arg.number_attr:
        return [dtype]
    length = attributes.get(arg.number_attr)
    if not isinstance(length, IntegerAttr):
        return None
    if not 0 <= length.value.data <= MAX_LIST_LENGTH:
        raise TfgError(
            f"attribute '{arg.number_attr}' is {length.value.data}, "
            f"but a list holds from 0 to {MAX_LIST_LENGTH} tensors"
        )
    return [dtype] * length.value.data


def _slots(arguments: tuple[ArgSpec, ...], attributes: Mapping[str, Attribute]) -> tuple[Slot, ...] | None:
    slots: list[Slot] = []
    for arg in arguments:
        dtypes = _dtypes(arg, attributes)
        if dtypes is None:
            return None
        slots += (
            Slot(
                arg.name, position, dtype.base if dtype else None, arg.is_ref or bool(dtype and dtype.is_ref)
            )
            for position, dtype in enumerate(dtypes)
        )
    return tuple(slots)


@cache
def _tensorflow_op_defs() -> dict[str, Proto]:
    return {op_def.name: op_def for op_def in OpList.FromString(read_data_file("ops.binpb")).op}


def tensorflow_op_def(op_name: str) -> Proto | None:
    """The few `OWN_OPS` count as TensorFlow's, everywhere but in a GraphDef and in `tensorflow_op_names`."""
    return own_op_def(op_name) if op_name in OWN_OPS else _tensorflow_op_defs().get(op_name)


def tensorflow_op_names() -> list[str]:
    return list(_tensorflow_op_defs())


@cache
def tensorflow_signature(op_name: str) -> Signature | None:
    """The signature of one of TensorFlow's own ops."""
    op_def = tensorflow_op_def(op_name)
    return None if op_def is None else Signature.from_op_def(op_def)
