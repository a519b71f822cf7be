"""Compares the numbers and attributes that a pattern spells out with those of a node."""

from __future__ import annotations

from typing import Any

import numpy as np

from tfg_dialect.dtypes import DType
from tfg_dialect.ir.node import NodeOp
from tfg_dialect.ir.python_values import to_python
from tfg_dialect.ir.tensor import TensorAttr
from tfg_dialect.transforms.rules.terms import Term, leaves_of

__all__ = ["are_equal", "is_literal", "overlooked_attribute"]


def is_literal(tensor: TensorAttr | None, literal: Any) -> bool:
    """Whether the tensor has a number throughout, or has the shape and the elements of nested lists."""
    if not isinstance(literal, list | tuple):
        return _is_filled_with(tensor, literal)
    if tensor is None or not tensor.is_readable or tensor.shape != np.shape(literal):
        return False
    return all(map(_is_signed_number, tensor.numpy().flat, leaves_of(literal)))


def _is_filled_with(tensor: TensorAttr | None, number: Any) -> bool:
    without_repeats = None if tensor is None else tensor.data.without_repeats
    if without_repeats is None or len(without_repeats) != 1:
        return False
    return _is_signed_number(without_repeats[0], number)


def _is_signed_number(element: Any, number: Any) -> bool:
    return _is_number(element, number) and _is_negative(element) == _is_negative(number)


def _is_number(element: Any, number: Any) -> bool:
    """A pattern's 0.1 stands for the nearest number of the constant's type, as it does in a replacement."""
    if (
        isinstance(number, float)
        and not isinstance(element, bytes)
        and DType.from_numpy(element.dtype).is_floating
    ):
        with np.errstate(over="ignore"):
            rounded = element.dtype.type(number)
        return bool(element == rounded and np.isclose(float(rounded), number, rtol=0.01, atol=0))
    return bool(element == number)


def _is_negative(number: Any) -> bool:
    """Tells -0.0 from 0.0."""
    return not isinstance(number, bytes | str) and bool(np.signbit(complex(number).real))


def are_equal(actual: Any, expected: Any) -> bool:
    """Float attributes have 32 bits, so a pattern's 0.2 stands for the nearest of those."""
    if isinstance(actual, tuple) and isinstance(expected, list | tuple):
        return len(actual) == len(expected) and all(map(are_equal, actual, expected))
    if isinstance(actual, float) and isinstance(expected, int | float):
        return bool(np.float32(actual) == np.float32(expected))
    return np.array_equal(np.asarray(actual, object), np.asarray(expected, object))


def overlooked_attribute(term: Term, node: NodeOp) -> str | None:
    """Whoever writes `MatMul(x, y)` does not mean one that transposes."""
    signature = node.signature
    for name, default in signature.defaults.items() if signature else ():
        is_free = name in term.attrs or (signature is not None and name in signature.layout_attrs)
        if not is_free and not are_equal(node.attr(name), to_python(default)):
            return name
    return None
