"""The dialect, as xDSL registers it."""

from __future__ import annotations

from xdsl.dialect_interfaces.constant_materialization import ConstantMaterializationInterface
from xdsl.dialects.builtin import DenseIntOrFPElementsAttr
from xdsl.ir import Attribute, Dialect, Operation

from tfg_dialect.stablehlo import contractions, elementwise, movement, regions, sources
from tfg_dialect.stablehlo.attributes import ATTRIBUTES

__all__ = ["STABLEHLO"]


class _Constants(ConstantMaterializationInterface):
    def materialize_constant(self, value: Attribute, type: Attribute) -> Operation | None:
        if not isinstance(value, DenseIntOrFPElementsAttr):
            return None
        return sources.ConstantOp.create(result_types=[type], properties={"value": value})


_NAMED = [
    getattr(module, name)
    for module in (contractions, elementwise, movement, regions, sources)
    for name in module.__all__
    if name.endswith("Op")
]

STABLEHLO = Dialect(
    "stablehlo",
    [*elementwise.UNARY.values(), *elementwise.BINARY.values(), *_NAMED],
    ATTRIBUTES,
    [_Constants()],
)
