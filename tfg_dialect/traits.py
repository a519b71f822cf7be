"""The facts that a plugin may declare of its ops, and that a pass may ask for; see docs/plugins.md."""

from tfg_dialect.ir.op_traits import add_traits
from tfg_dialect.ir.traits import (
    Check,
    Commutative,
    Elementwise,
    Forwards,
    HasEffects,
    Idempotent,
    Involution,
    Irreplaceable,
    Random,
    ReadsVariable,
    SharesBuffer,
    UsesNodeName,
    WritesInPlace,
    WritesVariable,
)

__all__ = [
    "Check",
    "Commutative",
    "Elementwise",
    "Forwards",
    "HasEffects",
    "Idempotent",
    "Involution",
    "Irreplaceable",
    "Random",
    "ReadsVariable",
    "SharesBuffer",
    "UsesNodeName",
    "WritesInPlace",
    "WritesVariable",
    "add_traits",
]
