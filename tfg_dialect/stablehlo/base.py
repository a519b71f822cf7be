"""What all ops of the dialect share: one function gives their result types, to the builder and to the verifier."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import Any, ClassVar, NamedTuple, Self, cast

import numpy as np
from xdsl.dialects.builtin import (
    BytesAttr,
    DenseArrayBase,
    DenseIntOrFPElementsAttr,
    IntegerAttr,
    TensorType,
    i1,
    i64,
)
from xdsl.ir import Attribute, Data, Region, SSAValue
from xdsl.irdl import IRDLOperation
from xdsl.utils.exceptions import VerifyException

from tfg_dialect.dtypes import DType
from tfg_dialect.ir.tensor import Array
from tfg_dialect.ir.types import dtype_of, shape_of, tensor_type

__all__ = [
    "Axes",
    "Signature",
    "StableHloOp",
    "StaticType",
    "array_of",
    "check",
    "check_axes",
    "dense_attribute",
    "is_element_type",
    "static_type",
]

Axes = tuple[int, ...]

_ELEMENT_TYPES = frozenset(
    {DType.BOOL, DType.BFLOAT16, DType.COMPLEX64, DType.COMPLEX128, DType.FLOAT8_E5M2, DType.FLOAT8_E4M3FN}
    | {DType[f"FLOAT{width}"] for width in (16, 32, 64)}
    | {DType[f"{sign}INT{width}"] for sign in ("", "U") for width in (8, 16, 32, 64)}
)


class StaticType(NamedTuple):
    """A tensor type with known sizes."""

    shape: tuple[int, ...]
    dtype: DType

    def __str__(self) -> str:
        return _text(self)

    @property
    def rank(self) -> int:
        return len(self.shape)

    @property
    def scalar(self) -> StaticType:
        return StaticType((), self.dtype)

    @property
    def attribute(self) -> Attribute:
        return _tensor_type(self.dtype, self.shape)


_MOST_REMEMBERED = 2**14
_tensor_type = lru_cache(_MOST_REMEMBERED)(tensor_type)
_STATIC_TYPES: dict[int, tuple[Attribute, StaticType | None]] = {}
"""By the id of a type, which the entry keeps alive. Hashing the type itself is slower than reading it."""


@lru_cache(_MOST_REMEMBERED)
def _text(type_: StaticType) -> str:
    """Each check spells out its complaint, whether or not it holds."""
    return str(type_.attribute)


Signature = tuple[Sequence[StaticType], Sequence[StaticType]]
"""What a region takes, and what it returns."""


def is_element_type(dtype: DType | None) -> bool:
    """Whether tensors of `dtype` can be lowered. Strings and quantized types, among others, cannot."""
    return dtype in _ELEMENT_TYPES


def static_type(type_: Attribute) -> StaticType | None:
    """None if a size is unknown, or StableHLO has no such elements."""
    if id(type_) not in _STATIC_TYPES:
        if len(_STATIC_TYPES) == _MOST_REMEMBERED:
            _STATIC_TYPES.clear()
        shape, dtype = shape_of(type_), dtype_of(type_)
        is_static = shape is not None and None not in shape and is_element_type(dtype)
        found = StaticType(cast(Axes, shape), dtype) if dtype and is_static else None
        _STATIC_TYPES[id(type_)] = type_, found
    return _STATIC_TYPES[id(type_)][1]


def check(condition: object, complaint: str) -> None:
    if not condition:
        raise VerifyException(complaint)


def check_axes(axes: Sequence[int], rank: int, name: str) -> None:
    is_valid = len(set(axes)) == len(axes) and all(0 <= axis < rank for axis in axes)
    check(is_valid, f"{name} {list(axes)} are not distinct axes of a tensor of rank {rank}")


def dense_attribute(array: Array) -> DenseIntOrFPElementsAttr:
    """xDSL's own constructors would pack the elements one by one."""
    type_: Any = _tensor_type(DType.from_numpy(array.dtype), array.shape)
    return DenseIntOrFPElementsAttr(type_, BytesAttr(array.tobytes()))


def array_of(attribute: DenseIntOrFPElementsAttr) -> Array:
    """A read-only view of the elements."""
    dtype, raw = dtype_of(attribute.type), attribute.data.data
    assert dtype is not None
    elements = np.frombuffer(raw, np.uint8) != 0 if dtype == DType.BOOL else np.frombuffer(raw, dtype.numpy)
    return elements.reshape(attribute.get_shape())


@lru_cache(maxsize=4096)
def _integers(values: Axes) -> Attribute:
    return DenseArrayBase.from_list(i64, values)


def _encoded(value: Any) -> Attribute:
    if isinstance(value, Attribute):
        return value
    if isinstance(value, np.ndarray):
        return dense_attribute(value)
    if isinstance(value, int):
        return IntegerAttr(value, i1 if isinstance(value, bool) else i64)
    return _integers(value)


def _decoded(attribute: Attribute) -> Any:
    if isinstance(attribute, DenseArrayBase):
        return tuple(attribute.get_values())
    if isinstance(attribute, DenseIntOrFPElementsAttr):
        return array_of(attribute)
    if isinstance(attribute, IntegerAttr):
        return attribute.value.data
    return attribute.data if isinstance(attribute, Data) else attribute


def _static_types(types: Iterable[Attribute]) -> list[StaticType]:
    found: list[StaticType] = []
    for type_ in types:
        if (static := static_type(type_)) is None:
            check(isinstance(type_, TensorType), f"{type_} is not a ranked tensor")
            raise VerifyException(f"{type_} has an unknown size, or elements that StableHLO lacks")
        found.append(static)
    return found


class StableHloOp(IRDLOperation):
    """Its *settings* are its properties as Python values, and what `FROM_RESULTS` reads from its result types."""

    FROM_RESULTS: ClassVar[tuple[str, ...]] = ()
    """Those of `shape`, `dtype` and `results` that only the result types tell."""

    @classmethod
    def infer(cls, *operands: Any, **settings: Any) -> Any:
        """The result's `StaticType`, or a list of them. Raises a `VerifyException` if there can be no such op."""
        raise NotImplementedError

    def region_signatures(
        self, operands: Sequence[StaticType], results: Sequence[StaticType]
    ) -> list[Signature]:
        return []

    @classmethod
    def result_types_for(cls, operands: Sequence[StaticType], settings: dict[str, Any]) -> list[StaticType]:
        found = cls.infer(*operands, **settings)
        return found if isinstance(found, list) else [found]

    @classmethod
    def of(cls, operands: Sequence[SSAValue], regions: Sequence[Region] = (), **settings: Any) -> Self:
        """A new op on `operands`, with the result types that follow from them and from `settings`."""
        plain = {key: value.data if isinstance(value, Data) else value for key, value in settings.items()}
        results = cls.result_types_for(_static_types(value.type for value in operands), plain)
        return cls.create(
            operands=operands,
            result_types=[result.attribute for result in results],
            properties={key: _encoded(v) for key, v in settings.items() if key not in cls.FROM_RESULTS},
            regions=regions,
        )

    def setting(self, name: str) -> Any:
        return _decoded(self.properties[name])

    def verify_(self) -> None:
        operands, results = _static_types(self.operand_types), _static_types(self.result_types)
        stated = {"results": results, **(results[0]._asdict() if results else {})}
        settings = {key: self.setting(key) for key in self.properties}
        expected = self.result_types_for(operands, settings | {key: stated[key] for key in self.FROM_RESULTS})
        check(results == expected, f"its results must be ({_listed(expected)}), not ({_listed(results)})")
        for region, (takes, gives) in zip(
            self.regions, self.region_signatures(operands, results), strict=True
        ):
            end = region.block.last_op
            check(_static_types(region.block.arg_types) == [*takes], f"a region must take ({_listed(takes)})")
            is_return = end is not None and end.name == "stablehlo.return"
            returned = _static_types(end.operand_types) if end and is_return else None
            check(returned == [*gives], f"a region must end with a stablehlo.return of ({_listed(gives)})")


def _listed(types: Iterable[StaticType]) -> str:
    return ", ".join(map(str, types))
