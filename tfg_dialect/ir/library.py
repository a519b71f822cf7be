"""What a FunctionDefLibrary and a GraphDef hold beyond their functions and nodes."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from xdsl.dialects.builtin import ModuleOp

from tfg_dialect.errors import TfgError
from tfg_dialect.ir.module import functions_of
from tfg_dialect.ir.python_values import to_attribute, to_python

__all__ = [
    "CONSOLIDATED",
    "EXTRAS",
    "HAS_ARG_ATTRS",
    "SPECIALIZED",
    "UNDECLARED",
    "WHOLE_LISTS",
    "gradients_of",
    "registered_gradients_of",
    "set_gradients",
    "set_registered_gradients",
]

CONSOLIDATED = "tfg.consolidated"
"""On a module whose control flow ops have given up their type attributes."""
EXTRAS = "tfg.extras"
"""On a module, function or parameter: the fields of its message that have no other place."""
HAS_ARG_ATTRS = "tfg.empty_arg_attr"
"""On an argument that has an entry in `arg_attr` with nothing in it."""
SPECIALIZED = "_GrapplerSpecializedFunc"
"""Grappler's mark on a copy of a function that was fitted to its calls."""
UNDECLARED = "tfg.undeclared"
"""On a control result that `control_ret` has and the signature lacks."""
WHOLE_LISTS = "tfg.whole_lists"
"""On a concrete function: for each node, the inputs that were spelled as a whole list."""

_GRADIENTS = "tfg.gradients"
_REGISTERED_GRADIENTS = "tfg.registered_gradients"


def _rows(module: ModuleOp, key: str, widths: tuple[int, ...]) -> Sequence[Sequence[str]]:
    rows = to_python(module.attributes[key]) if key in module.attributes else ()
    if not isinstance(rows, tuple) or not all(
        isinstance(row, tuple) and len(row) in widths and all(isinstance(name, str) for name in row)
        for row in rows
    ):
        raise TfgError(f"'{key}' must be a list of pairs of names")
    return rows


def gradients_of(module: ModuleOp) -> list[tuple[str, str]]:
    """Pairs of a function or op and its gradient function, in the library's order."""
    own = {name: function.gradient for name, function in functions_of(module).items() if function.gradient}
    pairs = [
        (row[0], row[1] if row[1:] else own.pop(row[0], None)) for row in _rows(module, _GRADIENTS, (1, 2))
    ]
    return [(name, gradient) for name, gradient in [*pairs, *own.items()] if gradient is not None]


def set_gradients(module: ModuleOp, pairs: Sequence[tuple[str, str]]) -> None:
    """A function states its own gradient. The module lists them only for another order, or for ops."""
    functions, rows = functions_of(module), list[tuple[str, ...]]()
    module.attributes.pop(_GRADIENTS, None)
    for function in functions.values():
        function.gradient = None
    for name, gradient in pairs:
        if gradient and name in functions and functions[name].gradient is None:
            functions[name].gradient = gradient
            rows.append((name,))
        else:
            rows.append((name, gradient))
    if gradients_of(module) != list(pairs):
        module.attributes[_GRADIENTS] = to_attribute(rows)


def registered_gradients_of(module: ModuleOp) -> list[tuple[str, str]]:
    """Pairs of a name that `_gradient_op_type` attributes use, and its gradient function."""
    return [(row[0], row[1]) for row in _rows(module, _REGISTERED_GRADIENTS, (2,))]


def set_registered_gradients(module: ModuleOp, pairs: Iterable[tuple[str, str]]) -> None:
    module.attributes.pop(_REGISTERED_GRADIENTS, None)
    if rows := list(pairs):
        module.attributes[_REGISTERED_GRADIENTS] = to_attribute(rows)
