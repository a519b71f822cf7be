"""What the ops ask of the layers that are built on them: their text, their checks and the editor.

Those layers import the ops, so they register their functions here. `tfg_dialect.dialect` sees to it
that they are loaded.
"""

from __future__ import annotations

from collections.abc import Callable
from importlib import import_module
from typing import TYPE_CHECKING, Any, Generic, ParamSpec, TypeVar

from xdsl.ir import Block, Operation, SSAValue
from xdsl.printer import Printer

if TYPE_CHECKING:
    from xdsl.parser import Parser

__all__ = ["node_replaced", "parse_op", "print_op", "tensor_text", "verify_op"]

_P = ParamSpec("_P")
_R = TypeVar("_R")


class Hook(Generic[_P, _R]):
    """A function that another module implements, with the decorator `implementation`."""

    _function: Callable[_P, _R] | None = None
    _module: str | None = None

    def load_on_first_call(self, module: str) -> None:
        """Names the module that implements the function, in place of importing it now."""
        self._module = module

    def implementation(self, function: Callable[_P, _R]) -> Callable[_P, _R]:
        self._function = function
        return function

    def __call__(self, *args: _P.args, **kwargs: _P.kwargs) -> _R:
        if self._function is None and self._module is not None:
            import_module(self._module)
        if self._function is None:
            raise RuntimeError("import tfg_dialect.dialect before using the private modules of the IR")
        return self._function(*args, **kwargs)


parse_op: Hook[[type[Operation], Parser], Operation] = Hook()
"""Reads what follows the name of an op."""
print_op = Hook[[Operation, Printer], None]()
"""Writes what follows the name of an op."""
tensor_text: Hook[..., str] = Hook()
verify_op = Hook[[Operation], None]()
node_replaced = Hook[[Any, Block, dict[int, SSAValue]], None]()
"""xDSL has erased a node from a block, after it put these values in the place of its results."""
