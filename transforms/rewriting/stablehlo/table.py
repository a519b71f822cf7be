"""The lowerings by op, and the one way to apply one."""

from __future__ import annotations

from collections import ChainMap
from collections.abc import Callable, Mapping, Sequence
from functools import cache
from typing import Any, TypeVar

import numpy as np

from tfg_dialect.errors import OpBug
from tfg_dialect.ir.signatures import tensorflow_op_def
from tfg_dialect.semantics.ops.core.op_parts import Part, PartKind
from tfg_dialect.semantics.ops.export_support.rule_tables import call_rule, import_families, require_fit
from tfg_dialect.stablehlo import building as hlo
from tfg_dialect.stablehlo.base import StaticType
from tfg_dialect.stablehlo.values import Value

__all__ = ["PLUGIN_LOWERINGS", "all_lowerings", "apply_lowering", "lowering"]

_F = TypeVar("_F", bound=Callable[..., Any])
_FAMILIES = f"{__package__}.lowerings"

_BUILT_IN: dict[str, Part] = {}
PLUGIN_LOWERINGS: dict[str, Part] = {}


def lowering(*op_names: str) -> Callable[[_F], _F]:
    """Registers a function that builds the ops `op_names` from StableHLO, in place of any earlier one.

    It takes a `Value` for each data input. Keyword-only parameters get the attributes of their names, except
    `result`, which gets the `shape` and `dtype` of the first output, and `results`, which gets those of all.
    It returns one value or a list of them, or raises `Unsupported` with the reason why it cannot.

    Raises:
        TfgError: The function's parameters do not fit an op's signature.
    """

    def register(function: _F) -> _F:
        part = Part(PartKind.LOWERING, function)
        is_built_in = getattr(function, "__module__", "").startswith(_FAMILIES)
        for name in op_names:
            require_fit(part, name)
            if is_built_in and (tensorflow_op_def(name) is None or name in _BUILT_IN):
                raise OpBug(f"{name} has two lowerings, or is not a known op")
            (_BUILT_IN if is_built_in else PLUGIN_LOWERINGS)[name] = part
        return function

    return register


@cache
def all_lowerings() -> Mapping[str, Part]:
    """A live view, by the names of the ops."""
    import_families(_FAMILIES)
    return ChainMap(PLUGIN_LOWERINGS, _BUILT_IN)


def apply_lowering(
    op_name: str, inputs: Sequence[Value], attrs: Mapping[str, Any], results: Sequence[StaticType]
) -> list[Value]:
    """Builds one node in the current block.

    Raises:
        NotConstant: An input must be known beforehand.
        Unsupported: The lowering does not cover this node.
        KernelError: TensorFlow would fail on it.
        OpBug: The lowering is faulty.
    """
    if results and all(0 in result.shape for result in results):
        return [hlo.constant(np.zeros(result.shape, result.dtype.numpy)) for result in results]
    values = call_rule(all_lowerings()[op_name], op_name, inputs, attrs, results)
    found = [value.type if isinstance(value, Value) else type(value).__name__ for value in values]
    if found != [*results]:
        given, expected = (", ".join(map(str, types)) for types in (found, results))
        raise OpBug(f"a bug in the lowering of {op_name}: it returns ({given}), not ({expected})")
    return values
