"""Calling the functions that an op names in its attributes."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
from xdsl.ir import Attribute

from tfg_dialect.ir.tensor import Array
from tfg_dialect.semantics.errors import Unsupported, require
from tfg_dialect.semantics.ops.kernel_support.values import SessionState

__all__ = ["ScalarFunction", "call"]


def call(state: SessionState, function: Attribute, arguments: Sequence[Any]) -> list[Any]:
    if state.call_function is None:
        raise Unsupported("it calls a function, which only the interpreter can do")
    return state.call_function(function, arguments)


class ScalarFunction:
    """A function of scalars, which is applied to each element of arrays of one shape.

    That takes one call if its body is elementwise, and otherwise one for each element.
    """

    def __init__(self, state: SessionState, function: Attribute, result_dtypes: Sequence[Any]) -> None:
        self._state, self._function, self._dtypes = state, function, [*map(np.dtype, result_dtypes)]
        self._takes_arrays = state.is_elementwise is not None and state.is_elementwise(function)

    def __call__(self, *arrays: Array) -> list[Array]:
        shape = arrays[0].shape
        if self._takes_arrays:
            return [np.broadcast_to(result, shape) for result in self._call(arrays)]
        results = [np.empty(shape, dtype) for dtype in self._dtypes]
        for index in np.ndindex(shape):
            for result, element in zip(results, self._call([x[(*index, ...)] for x in arrays]), strict=True):
                result[index] = element
        return results

    def _call(self, arguments: Sequence[Array]) -> list[Array]:
        results = call(self._state, self._function, arguments)
        require(
            len(results) == len(self._dtypes)
            and all(
                isinstance(result, np.ndarray)
                and result.dtype == dtype
                and result.shape in ((), arguments[0].shape)
                for result, dtype in zip(results, self._dtypes, strict=True)
            ),
            f"its function must return scalars of {', '.join(map(str, self._dtypes))}",
        )
        return results
