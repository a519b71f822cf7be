"""Fuses dilated convolutions in the checked form, whose types state the shapes."""

from __future__ import annotations

from tfg_dialect.editing.body import Body
from tfg_dialect.ir.types import shape_of
from tfg_dialect.transforms.rewriting.dilations import DilationFuser

__all__ = ["fuse_dilations"]


def fuse_dilations(body: Body) -> None:
    """Edits a block of the checked form."""
    DilationFuser(body, shape_of, for_cpu=False).fuse_all()
