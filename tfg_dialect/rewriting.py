"""Helpers with which the built-in passes edit graphs and make remarks, for your own passes; see docs/api.md."""

import tfg_dialect.dialect  # noqa: F401  It gives the ops their text and their verifier.
from tfg_dialect.transforms.infrastructure.passes import edit_every_block
from tfg_dialect.transforms.rewriting.constant_replacement import replace_by_constant
from tfg_dialect.transforms.rewriting.orphans import erase_orphans
from tfg_dialect.transforms.rewriting.remarks import remark

__all__ = ["edit_every_block", "erase_orphans", "remark", "replace_by_constant"]
