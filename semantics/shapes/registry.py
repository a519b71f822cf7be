"""The table of shape rules, and the one way to apply them."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypeVar

from tfg_dialect.semantics.attribute_binding import AttributeBinding
from tfg_dialect.semantics.errors import ShapeError, Unsupported
from tfg_dialect.semantics.shapes.tensor_info import TensorInfo

__all__ = ["has_shape_rule", "infer", "shape_rule", "shape_rule_names"]

_F = TypeVar("_F", bound=Callable[..., Any])
_RULES: dict[str, tuple[Callable[..., Any], AttributeBinding]] = {}


def shape_rule(*op_names: str) -> Callable[[_F], _F]:
    """Registers a function as the shape rule of these ops, in place of any earlier one.

    It takes a `TensorInfo` for each data input, and attributes as keyword-only parameters. It returns
    one output or a list of them. An output is a `TensorInfo` or just a shape: a tuple, or None if unknown.
    """

    def register(function: _F) -> _F:
        _RULES.update(dict.fromkeys(op_names, (function, AttributeBinding(function))))
        return function

    return register


def has_shape_rule(op_name: str) -> bool:
    return op_name in _RULES


def shape_rule_names() -> list[str]:
    return sorted(_RULES)


def infer(op_name: str, inputs: Sequence[TensorInfo], attrs: Mapping[str, Any]) -> list[TensorInfo]:
    """What holds of each output whenever the op succeeds. Raises `ShapeError` if it cannot succeed."""
    if op_name not in _RULES:
        raise Unsupported(f"{op_name}: there is no shape rule for this op")
    rule, binding = _RULES[op_name]
    try:
        results = rule(*inputs, **binding.pick(attrs))
        outputs = results if isinstance(results, list) else [results]
        return [out if isinstance(out, TensorInfo) else TensorInfo.of_shape(out) for out in outputs]
    except (ValueError, IndexError) as error:
        raise ShapeError(f"{op_name}: {error}") from error
