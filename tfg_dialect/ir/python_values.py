"""Attributes as plain Python values, and back."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np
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
    if kind == "tensor" or (isinstance(value, np.ndarray) and not kind):
        return TensorAttr.of(value)
    if kind == "func" and isinstance(value, str):
        return FuncAttr.of(value)
    match value:
        case DType():
            return element_type(value)
        case bool() | np.bool_():
            return IntegerAttr.from_bool(bool(value))
        case int() | np.integer() if kind != "float":
            return IntegerAttr(int(value), i64)
        case int() | float() | np.integer() | np.floating():
            return FloatAttr(float(value), f32)
        case str() | bytes():
            return string_attr(value)
        case list() | tuple() | np.ndarray():
            item_kind = kind.removeprefix("list(").removesuffix(")")
            return ArrayAttr(to_attribute(item, item_kind) for item in value)
        case _:
            raise TypeError(f"{value!r} cannot be the value of an attribute")
