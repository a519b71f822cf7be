"""The checked form, which back ends share: one sorted function with regions and ranked types.

Its arguments and results keep their attributes when it is lowered. They say what each stands for.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

from xdsl.dialects.builtin import DenseArrayBase, ModuleOp
from xdsl.ir import Attribute, Operation

from tfg_dialect.errors import TfgError
from tfg_dialect.forms.lifting import lifted_function
from tfg_dialect.ir.attributes import text_of
from tfg_dialect.ir.module import find_graph, functions_of
from tfg_dialect.ir.ops import FuncOp

__all__ = [
    "INITIAL_VALUE",
    "MAIN",
    "PERMUTATION",
    "PLACEHOLDER_PERMUTATION",
    "TENSOR",
    "VARIABLE",
    "is_checked_form",
    "is_exported",
    "lowered_main",
    "main_function",
    "parameter_attributes",
    "permutation_of",
]

MAIN = "main"
TENSOR = "tfg.tensor"
"""The fed or fetched tensor of the graph."""
VARIABLE = "tfg.variable"
"""The variable whose value it is, before or after the run."""
INITIAL_VALUE = "tfg.value"
"""A weight, or the saved value of a variable."""
PERMUTATION = "tfg.permutation"
"""A dense array of i64, on an argument that takes `tensor.transpose(permutation)` in the place of the tensor."""
PLACEHOLDER_PERMUTATION = "_tfg_permutation"
"""The same as a list, on a placeholder of a graph."""


def main_function(module: ModuleOp) -> FuncOp:
    """Of a module without a graph: the function `main`, or else its only one."""
    functions = functions_of(module)
    function = functions.get(MAIN) or (next(iter(functions.values())) if len(functions) == 1 else None)
    if function is None:
        raise TfgError(f"the module has neither a graph nor a function '{MAIN}'")
    if function.is_generic:
        raise TfgError(f"{function.describe()} is generic, so it has no types")
    return function


def lowered_main(module: ModuleOp) -> Operation | None:
    """The `func.func` that has taken the place of the graph and of the checked form."""
    if find_graph(module) is not None or functions_of(module):
        return None
    functions = (op for op in module.ops if op.name == "func.func")
    return next((op for op in functions if text_of(op.properties.get("sym_name")) == MAIN), None)


def is_checked_form(module: ModuleOp) -> bool:
    """Whether it has a function `main` in the place of a graph. That may since have lost the form's properties."""
    function = functions_of(module).get(MAIN) if find_graph(module) is None else None
    return function is not None and not function.is_generic and lifted_function(module) is None


def is_exported(module: ModuleOp) -> bool:
    """Whether it is in the checked form, or lowered from that."""
    return is_checked_form(module) or lowered_main(module) is not None


def parameter_attributes(function: Operation) -> tuple[Sequence[Mapping[str, Attribute]], ...]:
    """Those of the arguments and those of the results, of the checked form or of its lowering."""
    if isinstance(function, FuncOp):
        return [p.attributes for p in function.arguments], [p.attributes for p in function.returns]
    sides: Any = [function.properties.get(key, ()) for key in ("arg_attrs", "res_attrs")]
    return tuple([entry.data for entry in side] for side in sides)


def permutation_of(attributes: Mapping[str, Attribute]) -> tuple[int, ...]:
    """The `PERMUTATION` among the attributes of an argument. It is empty if there is none."""
    found: Any = attributes.get(PERMUTATION)
    return tuple(map(int, found.iter_values())) if isinstance(found, DenseArrayBase) else ()
