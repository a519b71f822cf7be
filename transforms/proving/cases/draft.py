"""One node of a case while it is being drawn."""

from __future__ import annotations

import copy
import math
from collections.abc import Collection, Mapping, Sequence
from functools import cache
from typing import Any, NamedTuple, cast

import numpy as np

from tfg_dialect.dtypes import DType
from tfg_dialect.ir.edges import TensorId
from tfg_dialect.ir.op_traits import op_has_trait
from tfg_dialect.ir.python_values import to_attribute, to_python
from tfg_dialect.ir.signatures import ArgSpec, Signature
from tfg_dialect.ir.traits import Commutative, CommutativeOnNumbers
from tfg_dialect.semantics.errors import Unsupported
from tfg_dialect.semantics.ops.core.computing import cpu_refuses, evaluate
from tfg_dialect.semantics.ops.core.faults import declared_dtypes, node_problems
from tfg_dialect.semantics.ops.core.inference import infer
from tfg_dialect.semantics.ops.core.record_table import record_of
from tfg_dialect.semantics.ops.shape_support.tensor_info import TensorInfo
from tfg_dialect.transforms.proving.cases.allowed import (
    DTYPES,
    MAX_ELEMENTS,
    NoCase,
    allowed_types,
    is_index_input,
    require_small,
    signature_of,
    spread_operands,
)
from tfg_dialect.transforms.proving.cases.case import CaseStep
from tfg_dialect.transforms.proving.cases.shapes import Picker, operand_shape
from tfg_dialect.transforms.proving.cases.values import attribute_value, constant_value, harmless_value
from tfg_dialect.transforms.rules.terms import Term, Variable

__all__ = ["Draft", "Slot", "Wanted"]


class Wanted(NamedTuple):
    """What the user of a node needs of its result."""

    dtypes: Collection[DType] = DTYPES
    is_index: bool = False
    neighbors: Sequence[tuple[int, ...]] = ()
    """The shapes of the user's other operands."""


class Slot(NamedTuple):
    argument: ArgSpec
    is_index: bool
    ranks: Sequence[int]
    """Those that its record allows. Empty if that says nothing."""


class Draft:
    """A node for `term` with `input_count` operands. Its data gets `dtype` where the op allows that."""

    def __init__(
        self, op_type: str, input_count: int, term: Term, wanted: Wanted, pick: Picker, dtype: DType
    ) -> None:
        self._signature = signature = signature_of(op_type)
        self.wanted, self._pick, self._dtype = wanted, pick, dtype
        if (arguments := spread_operands(signature, input_count)) is None:
            raise NoCase(f"{op_type} does not take {input_count} inputs")
        name = term.output[0] if term.output else ""
        result = next((arg for arg in signature.outputs if not name or arg.name == name), None)
        self._result_attr = result.type_attr if result else ""
        ranks = record.input_ranks if (record := record_of(op_type)) else {}
        passed_on = self._result_attr if wanted.is_index and self._result_attr else None
        self.slots = [
            Slot(arg, is_index_input(signature, arg) or arg.type_attr == passed_on, ranks.get(arg.name, ()))
            for arg in arguments
        ]
        self.inputs: list[TensorId | None] = [None] * input_count
        self._values: list[Any] = [None] * input_count
        stated = {name: value for name, value in term.attrs.items() if not isinstance(value, Variable)}
        self.attrs = {name: _as_node_has_it(value, name, signature) for name, value in stated.items()}
        self._has_drawn_values = False

    def copy(self) -> Draft:
        other = copy.copy(self)
        other.inputs, other._values, other.attrs = [*self.inputs], [*self._values], {**self.attrs}  # noqa: SLF001
        return other

    @property
    def commutes(self) -> bool:
        name = self._signature.name
        return len(self.slots) == 2 and (
            op_has_trait(name, Commutative) or op_has_trait(name, CommutativeOnNumbers)
        )

    def picker(self, subject: str) -> Picker:
        return self._pick._replace(subject=subject)

    def order(self) -> list[int]:
        """Data first, since axes and sizes must fit it."""
        return sorted(range(len(self.slots)), key=lambda index: self.slots[index].is_index)

    def _options(self, type_attr: str) -> Sequence[DType]:
        if type_attr in self.attrs and self._signature.attrs[type_attr].kind == "type":
            return [self.attrs[type_attr]]
        wanted = self.wanted.dtypes if type_attr == self._result_attr else DTYPES
        return [dtype for dtype in allowed_types(self._signature, type_attr) if dtype in wanted]

    def _options_of(self, argument: ArgSpec) -> Sequence[DType]:
        name = argument.type_attr or argument.type_list_attr
        return self._options(name) if name else [dtype for dtype in DTYPES if dtype is argument.dtype]

    def wanted_by(self, index: int, neighbors: Sequence[tuple[int, ...]]) -> Wanted:
        argument, is_index, _ = self.slots[index]
        return Wanted(self._options_of(argument), is_index, neighbors)

    def _one_of(self, options: Sequence[DType], name: str, is_data: bool, first: float) -> DType:
        if len(options) == 1:
            return options[0]
        if not options:
            raise ValueError(f"{self._signature.name} has no type that fits its neighbors")
        if is_data and self._dtype in options:
            dtype = self.picker(name)("type", ("usual", *(o for o in options if o is not self._dtype)), first)
            return self._dtype if dtype == "usual" else dtype
        return self.picker(name)("type", options, first=0.5)

    def dtype_of(self, index: int) -> DType:
        argument, is_index, _ = self.slots[index]
        options = self._options_of(argument)
        if is_index:  # Signatures allow narrower indices than TensorFlow's shape functions take.
            options = [dtype for dtype in options if dtype in (DType.INT32, DType.INT64)] or options
        return self._one_of(options, argument.type_attr or str(index), not is_index, first=1.0)

    def connect(self, index: int, tensor: TensorId, value: Any) -> None:
        self.inputs[index], self._values[index] = tensor, value
        if type_attr := self.slots[index].argument.type_attr:
            self.attrs.setdefault(type_attr, _dtype_of(value))

    def add_attributes(self, shapes: Sequence[tuple[int, ...]], varied: Collection[str] | None) -> None:
        """Those that the inputs settle, those that have no default, and those in `varied`, or all for None."""
        signature, record = self._signature, record_of(self._signature.name)
        for argument in signature.inputs:
            values = [
                v for v, slot in zip(self._values, self.slots, strict=True) if slot.argument is argument
            ]
            settled = {argument.number_attr: len(values), argument.type_list_attr: (*map(_dtype_of, values),)}
            self.attrs |= {name: value for name, value in settled.items() if name}
        for name, spec in sorted(signature.attrs.items(), key=lambda item: item[1].kind != "type"):
            is_free = (
                varied is None or name in varied or spec.default is None or name in signature.layout_attrs
            )
            if name in self.attrs or not is_free:
                continue
            pick = self.picker(name)
            if spec.kind == "type":
                self.attrs[name] = self._one_of(self._options(name), name, is_data=True, first=0.3)
            elif spec.kind == "tensor":
                dtype = next(
                    (value for value in self.attrs.values() if isinstance(value, DType)), self._dtype
                )
                self.attrs[name] = constant_value(pick, dtype, _small(operand_shape(pick, shapes)), ())
            else:
                samples = record.sample_attrs.get(name, ()) if record else ()
                self.attrs[name] = attribute_value(pick, spec, samples, shapes)
            self._has_drawn_values |= spec.kind in ("float", "tensor")

    def settings(self) -> dict[str, Any]:
        """The attributes that make another node the same op. Its inputs settle the others."""
        return {name: value for name, value in self.attrs.items() if name not in self._signature.input_attrs}

    def port(self, term: Term) -> int | None:
        """The number of the output that a term names, once the attributes are complete."""
        attributes = {k: to_attribute(v) for k, v in self.attrs.items() if k in self._signature.layout_attrs}
        layout = self._signature.layout(attributes)
        return term.port(layout, len(layout.outputs or ()))

    def run(self, name: str) -> CaseStep:
        """Raises a `TfgError` or a `ValueError` if the node is not valid."""
        signature, op_type = self._signature, self._signature.name
        attrs = {**_defaults(signature), **self.attrs}
        for problem in node_problems(signature, self._values, attrs):
            raise ValueError(f"{op_type}: {problem}")
        for slot, value in zip(self.slots, self._values, strict=True):
            if slot.ranks and value.ndim not in slot.ranks:
                raise ValueError(f"input '{slot.argument.name}' of {op_type} cannot have rank {value.ndim}")
        if cpu_refuses(op_type, attrs):
            chosen = ", ".join(repr(k) for k, v in self.attrs.items() if not _is_default(v, k, signature))
            raise ValueError(f"TensorFlow's CPU kernel for {op_type} refuses these attributes: {chosen}")
        require_small(op_type, self._values, attrs)
        outputs = self._outputs(attrs)
        for output, dtype in zip(outputs, declared_dtypes(signature.outputs, attrs) or (), strict=True):
            if dtype is not None and dtype.numpy != _dtype_of(output).numpy:
                raise ValueError(f"{op_type} does not produce {dtype} for these inputs")
            _small(getattr(output, "shape", ()))
        pairs = [*zip(self.inputs, self.slots, strict=True)]
        groups = [tuple(t for t, slot in pairs if t and slot.argument is arg) for arg in signature.inputs]
        stated = {
            k: v
            for k, v in self.attrs.items()
            if k in signature.layout_attrs or not _is_default(v, k, signature)
        }
        return CaseStep(name, op_type, tuple(groups), stated, tuple(outputs), self._has_drawn_values)

    def _outputs(self, attrs: Mapping[str, Any]) -> list[Any]:
        """Made up if TensorFlow can run the node and the interpreter cannot, to see whether the rule fires on it."""
        signature = self._signature
        try:
            return evaluate(signature.name, self._values, attrs, signature=signature)
        except Unsupported as error:
            # Such a node is never refused, so it would crowd out those that can be compared.
            if self._pick.is_typical or not all(isinstance(value, np.ndarray) for value in self._values):
                raise
            shapes = [
                x.static_shape
                for x in infer(signature.name, [*map(TensorInfo.of_constant, self._values)], attrs)
            ]
            outputs = [*zip(declared_dtypes(signature.outputs, attrs) or (), shapes, strict=True)]
            if not all(
                dtype in DTYPES and shape is not None and None not in shape for dtype, shape in outputs
            ):
                raise error from None
            return [
                harmless_value(cast(DType, dtype), _small(cast(tuple[int, ...], shape)))
                for dtype, shape in outputs
            ]


def _dtype_of(value: Any) -> DType:
    return DType.from_numpy(value.dtype) if isinstance(value, np.ndarray) else DType.VARIANT


def _small(shape: tuple[int, ...]) -> tuple[int, ...]:
    if math.prod(filter(None, shape)) > MAX_ELEMENTS:
        raise ValueError("a tensor is too large")
    return shape


@cache
def _defaults(signature: Signature) -> Mapping[str, Any]:
    return {name: to_python(default) for name, default in signature.defaults.items()}


def _is_default(value: Any, name: str, signature: Signature) -> bool:
    return not isinstance(value, np.ndarray) and _defaults(signature).get(name, signature) == value


def _as_node_has_it(value: Any, name: str, signature: Signature) -> Any:
    if isinstance(value, DType) or name not in signature.attrs:
        return value
    return to_python(to_attribute(value, signature.attrs[name].kind))
