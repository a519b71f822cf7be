"""Checks a whole module."""

from __future__ import annotations

from xdsl.dialects.builtin import ModuleOp
from xdsl.utils.exceptions import VerifyException

from tfg_dialect.bulk import collector_paused
from tfg_dialect.errors import TfgError
from tfg_dialect.model.interface import check_interface

__all__ = ["verify"]


@collector_paused()
def verify(module: ModuleOp) -> None:
    """Raises a `TfgError` if the module is not valid, or lacks something that its interface names."""
    try:
        module.verify()
    except VerifyException as error:
        raise TfgError(str(error)) from None
    check_interface(module)
