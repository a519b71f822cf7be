"""What a plugin needs in order to lower its own op to StableHLO."""

from tfg_dialect.stablehlo import building as hlo
from tfg_dialect.stablehlo.values import Value
from tfg_dialect.transforms.rewriting.stablehlo.table import lowering

__all__ = ["Value", "hlo", "lowering"]
