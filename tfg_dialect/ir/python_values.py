"""Attributes as plain Python values, and back."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from xdsl.dialects.builtin import (
    ArrayAttr,
    BytesAttr,
    FloatAttr,
    IntegerAttr,
    StringAttr,
    UnitAttr,
    f32,
    i1,
    i64,
)
from xdsl.ir import Attribute, TypeAttribute

from tfg_dialect.dtypes import DType
from tfg_dialect.ir.attribute_protos import readable_part
from tfg_dialect.ir.attributes import FuncAttr, RawAttr, ShapeAttr, string_attr, text_of
from tfg_dialect.ir.tensor import TensorAttr
from tfg_dialect.ir.types import dtype_of, element_type
from tfg_dialect.lazy_numpy import np

__all__ = ["to_attribute", "to_python"]

_CONVERTERS: dict[type[Attribute], Callable[[Any], Any]] = {
    IntegerAttr: lambda a: bool(a) if a.type is not i64 and a.type == i1 else a.value.data,
    StringAttr: text_of,
    BytesAttr: text_of,
    ArrayAttr: lambda a: tuple(map(to_python, a.data)),
    TensorAttr: TensorAttr.numpy,
    ShapeAttr: lambda a: a.shape,
    FloatAttr: lambda a: a.value.data,
    RawAttr: lambda a: to_python(readable_part(a)),
    UnitAttr: lambda _: None,
}


def to_python(attribute: Attribute) -> Any:
    """An int, float, bool, str, `DType`, shape, array or tuple. Functions and placeholders stay attributes."""
    if (convert := _CONVERTERS.get(type(attribute))) is not None:
        return convert(attribute)
    return dtype_of(attribute) if isinstance(attribute, TypeAttribute) else attribute


def to_attribute(value: Any, kind: str = "") -> Attribute:
    """The attribute for a Python value. `kind`, as in an OpDef, tells a shape from a list, and the like."""
    if isinstance(value, Attribute):
        return value
    if kind == "shape":
        return ShapeAttr.of(value)
    if kind == "tensor":
        return TensorAttr.of(value)
    if kind == "func" and isinstance(value, str):
        return FuncAttr.of(value)
    match value:  # Python's own types come first, so that they need no NumPy.
        case DType():
            return element_type(value)
        case bool():
            return IntegerAttr.from_bool(value)
        case int() if kind != "float":
            return IntegerAttr(int(value), i64)
        case int() | float():
            return FloatAttr(float(value), f32)
        case str() | bytes():
            return string_attr(value)
        case list() | tuple():
            item_kind = kind.removeprefix("list(").removesuffix(")")
            return ArrayAttr(to_attribute(item, item_kind) for item in value)
        case np.ndarray():
            return to_attribute([*value], kind) if kind else TensorAttr.of(value)
        case np.bool_() | np.integer():
            return to_attribute(value.item(), kind)
        case np.floating():
            return FloatAttr(float(value), f32)
        case _:
            raise TypeError(f"{value!r} cannot be the value of an attribute")
