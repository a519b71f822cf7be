"""Checks a whole module."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

from xdsl.dialects.builtin import ModuleOp
from xdsl.utils.exceptions import VerifyException

from tfg_dialect.bulk import collector_paused
from tfg_dialect.errors import TfgError
from tfg_dialect.ir.verifier.ops import verify_module
from tfg_dialect.ir.verifier.tolerance import verify_input
from tfg_dialect.model.interface import check_interface

__all__ = ["verify", "verify_parsed"]


@collector_paused()
def verify(module: ModuleOp) -> None:
    """Raises a `TfgError` if the module is not valid, or lacks something that its interface names."""
    _verify_with(verify_module, module)


def verify_parsed(module: ModuleOp) -> None:
    """Like `verify`, but a node of a wrong type or with wrong attributes is kept, with a warning."""
    _verify_with(partial(verify_input, lists_wrong_layouts=False), module)


def _verify_with(verify_ops: Callable[[ModuleOp], None], module: ModuleOp) -> None:
    try:
        verify_ops(module)
    except VerifyException as error:
        raise TfgError(str(error)) from None
    check_interface(module)
