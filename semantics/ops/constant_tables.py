"""A lookup in a constant table, given as a vector of sorted, unique keys and one of values. Only tfg-opt defines it."""

from __future__ import annotations

import numpy as np
from xdsl.ir import SSAValue

from tfg_dialect.dtypes import DType
from tfg_dialect.ir.tensor import Array
from tfg_dialect.semantics.errors import Unsupported, require
from tfg_dialect.semantics.ops.core.builders import Builder
from tfg_dialect.semantics.ops.core.records import define
from tfg_dialect.semantics.ops.shape_support.common_rules import like_first_input

__all__: list[str] = []


def lookup(keys: Array, table_keys: Array, table_values: Array, default: Array) -> Array:
    require(
        table_keys.ndim == 1 and table_keys.shape == table_values.shape,
        "the keys and the values must be vectors of the same length",
    )
    require(default.ndim == 0, "the default must be a scalar")
    require((table_keys[:-1] < table_keys[1:]).all(), "the keys of the table must be in ascending order")
    positions = {key: position for position, key in enumerate(table_keys.tolist())}
    found = np.array([positions.get(key, -1) for key in keys.ravel().tolist()], np.intp)
    return np.concatenate([table_values, default[None]])[found].reshape(keys.shape)


def lookup_by_search(
    g: Builder, keys: SSAValue, table_keys: SSAValue, table_values: SSAValue, default: SSAValue, *, Tin: DType
) -> SSAValue:
    if not Tin.is_integer:
        raise Unsupported("only integer keys can be searched for")
    first, row = g.constant(0), g.constant([1, -1])
    positions = g.Reshape(g.LowerBound(g.ExpandDims(table_keys, first), g.Reshape(keys, row)), g.Shape(keys))

    def picked(column: SSAValue, past_the_end: SSAValue) -> SSAValue:
        return g.GatherV2(g.ConcatV2([column, past_the_end], first), positions, first)

    is_found = g.Equal(picked(table_keys, g.constant([0], Tin)), keys)
    return g.SelectV2(is_found, picked(table_values, g.ExpandDims(default, first)), default)


define("_Lookup", kernel=lookup, decomposition=lookup_by_search, exact=True, shape=like_first_input)
