"""The table of ONNX rules by op, and the function that applies one."""

from __future__ import annotations

from collections import ChainMap
from collections.abc import Callable, Mapping, Sequence
from functools import cache
from typing import Any, NamedTuple, TypeVar

import numpy as np

from tfg_dialect.dtypes import DType
from tfg_dialect.errors import OpBug
from tfg_dialect.exporters.onnx.complex_values import PART_TYPES, ComplexValue
from tfg_dialect.exporters.onnx.schemas import ELEMENT_TYPES
from tfg_dialect.exporters.onnx.values import Value, constant
from tfg_dialect.ir.signatures import tensorflow_op_def
from tfg_dialect.ir.types import Shape
from tfg_dialect.semantics.errors import Unsupported
from tfg_dialect.semantics.ops.core.op_parts import Part, PartKind
from tfg_dialect.semantics.ops.export_support.rule_tables import call_rule, import_families, require_fit

__all__ = [
    "PLUGIN_RULES",
    "ResultType",
    "all_rules",
    "apply_rule",
    "complex_rule",
    "complex_rules",
    "has_rule_for_lists",
    "onnx_rule",
]

_F = TypeVar("_F", bound=Callable[..., Any])
_FAMILIES = f"{__package__}.rules"

_BUILT_IN: dict[str, Part] = {}
_FOR_COMPLEX: dict[str, Part] = {}
PLUGIN_RULES: dict[str, Part] = {}


class ResultType(NamedTuple):
    """Of an output of the node that a rule converts. A size that is not known is None."""

    dtype: DType
    shape: Shape


def onnx_rule(*op_names: str) -> Callable[[_F], _F]:
    """Registers a function that builds the ops `op_names` from ONNX's, in place of any earlier one.

    It takes a `Value` for each data input. Keyword-only parameters get the attributes of their names, except
    `result`, which gets the `shape` and `dtype` of the first output, and `results`, which gets those of all.
    It returns one value or a list of them, or raises `Unsupported` with the reason why it cannot.

    Raises:
        TfgError: The function's parameters do not fit an op's signature.
    """

    def register(function: _F) -> _F:
        is_built_in = getattr(function, "__module__", "").startswith(_FAMILIES)
        _register(_BUILT_IN if is_built_in else PLUGIN_RULES, op_names, function)
        return function

    return register


def complex_rule(*op_names: str) -> Callable[[_F], _F]:
    """Like `onnx_rule`, for the nodes that take or give complex numbers. Those are `ComplexValue`s."""

    def register(function: _F) -> _F:
        _register(_FOR_COMPLEX, op_names, function)
        return function

    return register


def _register(table: dict[str, Part], op_names: Sequence[str], function: Callable[..., Any]) -> None:
    part = Part(PartKind.ONNX_RULE, function)
    for name in op_names:
        if table is PLUGIN_RULES:
            require_fit(part, name)
        elif name in table:
            raise OpBug(f"{name} has two ONNX rules")
        table[name] = part


@cache
def all_rules() -> Mapping[str, Part]:
    """A live view, by the names of the ops. For an op that has both, it gives the rule for real numbers."""
    import_families(_FAMILIES)
    return ChainMap(PLUGIN_RULES, _BUILT_IN, _FOR_COMPLEX)


def complex_rules() -> Mapping[str, Part]:
    all_rules()
    return _FOR_COMPLEX


def apply_rule(
    op_name: str, inputs: Sequence[Any], attrs: Mapping[str, Any], results: Sequence[ResultType]
) -> list[Any]:
    """Builds one node in the current scope.

    Raises:
        NotKnown: An input or one of its sizes must be known beforehand.
        Unsupported: No rule covers this node.
        KernelError: TensorFlow would fail on it.
        OpBug: The rule is faulty.
    """
    if op_name not in all_rules():
        raise Unsupported("it has no ONNX form")
    if any(x.dtype == DType.VARIANT for x in inputs) and not has_rule_for_lists(op_name):
        raise Unsupported(
            "it has no ONNX form for a list of unknown size; state the inputs' sizes with --feeds"
        )
    is_complex = any(x.dtype in PART_TYPES for x in (*inputs, *results))
    if is_complex and op_name not in _FOR_COMPLEX:
        raise Unsupported("it has no ONNX form for complex numbers")
    if results and all(result.dtype in ELEMENT_TYPES and _is_empty(result.shape) for result in results):
        return [
            constant(np.zeros([n or 0 for n in result.shape or ()], result.dtype.numpy)) for result in results
        ]
    part = (_FOR_COMPLEX if is_complex else all_rules())[op_name]
    values = call_rule(part, op_name, inputs, attrs, results)
    if len(values) != len(results) or not all(map(_has_type, values, results)):
        expected = [f"{dtype}{shape}" for dtype, shape in results]
        raise OpBug(
            f"a bug in the ONNX rule of {op_name}: it returned {values}, but the op's results are {expected}"
        )
    for value, result in zip(values, results, strict=True):
        for tensor in _tensors_in(value):
            tensor.with_shape(result.shape)
    return values


def has_rule_for_lists(op_name: str) -> bool:
    """A built-in rule takes a list only if its op is made for one."""
    op_def = tensorflow_op_def(op_name) if op_name in all_rules() else None
    takes_variant = op_def is not None and any(arg.type == DType.VARIANT for arg in op_def.input_arg)
    return takes_variant or op_name in PLUGIN_RULES


def _is_empty(shape: Shape) -> bool:
    """ONNX Runtime fails on some ops whose result has no elements."""
    return shape is not None and 0 in shape and None not in shape


def _tensors_in(value: Any) -> Sequence[Value]:
    return value.parts if isinstance(value, ComplexValue) else [value] if isinstance(value, Value) else []


def _has_type(value: Any, result: ResultType) -> bool:
    shapes = [tensor.type.shape for tensor in _tensors_in(value)]
    return getattr(value, "dtype", None) == result.dtype and all(_agree(s, result.shape) for s in shapes)


def _agree(a: Shape, b: Shape) -> bool:
    if a is None or b is None:
        return True
    return len(a) == len(b) and all(m == n or None in (m, n) for m, n in zip(a, b, strict=True))
