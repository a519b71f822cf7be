"""Turns what a user gives into the array that a tensor takes."""

from __future__ import annotations

import numpy as np
from numpy.typing import ArrayLike
from xdsl.ir import SSAValue

from tfg_dialect.dtypes import DType
from tfg_dialect.errors import TfgError
from tfg_dialect.ir.attribute_kinds import declared_shape
from tfg_dialect.ir.tensor import Array
from tfg_dialect.ir.traits import Feedable
from tfg_dialect.ir.types import Shape, dtype_of, fits
from tfg_dialect.ir.uses import producer
from tfg_dialect.semantics.ops.shape_support.static_shapes import shape_text

__all__ = ["as_input"]


def as_input(given: ArrayLike, value: SSAValue, fed_shape: Shape = None) -> Array:
    """`fed_shape` is the one that the user states for the feed. It overrides a placeholder's own."""
    dtype, node = dtype_of(value), producer(value)
    try:
        array = np.asarray(given, object if dtype is DType.STRING else None)
    except ValueError as error:
        raise TfgError(str(error)) from None
    if dtype is not None:
        array = _as_strings(array) if dtype.base is DType.STRING else _as_numbers(array, dtype)
    shape = declared_shape(node) if fed_shape is None and node and node.has_trait(Feedable) else fed_shape
    if shape is not None and not fits(array.shape, shape):
        raise TfgError(f"it takes shape {shape_text(shape)}, not {list(array.shape)}")
    return array


def _as_strings(array: Array) -> Array:
    if not all(isinstance(item, str | bytes) for item in array.flat):
        raise TfgError("it takes strings")
    encoded = [item.encode() if isinstance(item, str) else bytes(item) for item in array.flat]
    return np.array(encoded, object).reshape(array.shape)


def _as_numbers(array: Array, dtype: DType) -> Array:
    """Refuses a conversion that changes their kind or an integer's value."""
    base = dtype.base
    if not base.is_numeric and base is not DType.BOOL:
        raise TfgError(f"a {dtype} cannot be fed")
    if array.dtype == base.numpy:
        return array
    kinds = "biufcV" if base.is_complex else "biufV" if base.is_floating else "biu"
    if array.size and (array.dtype.kind not in kinds or array.dtype.type is np.void):
        raise TfgError(f"it takes {base}, not {array.dtype}")
    converted = array.astype(base.numpy)
    if kinds == "biu" and not np.array_equal(array, converted):
        raise TfgError(f"the values do not fit {base}")
    return converted
