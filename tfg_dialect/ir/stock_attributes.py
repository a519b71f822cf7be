"""Turns what xDSL's own parser makes of the generic form into the attributes that the dialect uses."""

from __future__ import annotations

from xdsl.dialects.builtin import ArrayAttr, BytesAttr, DenseIntOrFPElementsAttr
from xdsl.ir import Attribute

from tfg_dialect.dtypes import DType
from tfg_dialect.ir.attributes import string_attr
from tfg_dialect.ir.tensor import TensorAttr
from tfg_dialect.ir.types import dtype_of
from tfg_dialect.lazy_numpy import np

__all__ = ["adopt_attribute"]


def adopt_attribute(attribute: Attribute) -> Attribute:
    if type(attribute) is BytesAttr:
        return string_attr(attribute.data)
    if type(attribute) is ArrayAttr and any(adopt_attribute(item) is not item for item in attribute):
        return ArrayAttr(map(adopt_attribute, attribute))
    if type(attribute) is DenseIntOrFPElementsAttr and (dtype := dtype_of(attribute.type)) is not None:
        raw = attribute.data.data
        elements = (
            np.frombuffer(raw, np.uint8) != 0 if dtype == DType.BOOL else np.frombuffer(raw, dtype.numpy)
        )
        return TensorAttr.of(elements.reshape(attribute.type.get_shape()), dtype)
    return attribute
