"""The `tfg` and `tf_type` dialects, as xDSL registers them."""

from __future__ import annotations

from xdsl.context import Context
from xdsl.dialects.builtin import Builtin
from xdsl.ir import Dialect, Operation

from tfg_dialect.ir.attributes import (
    FullTypeAttr,
    FuncAttr,
    PlaceholderAttr,
    RawAttr,
    RegionAttr,
    ShapeAttr,
    VersionAttr,
)
from tfg_dialect.ir.node import node_class
from tfg_dialect.ir.ops import FuncOp, GetResultOp, GraphOp, ReturnOp
from tfg_dialect.ir.regions import REGION_CLASSES, ConditionOp, YieldOp
from tfg_dialect.ir.signatures import tensorflow_op_names
from tfg_dialect.ir.types import TF_TYPES

__all__ = ["TFG", "TF_TYPE", "new_context", "tfg_with_tensorflow_ops"]

_OPS: list[type[Operation]] = [
    GraphOp,
    FuncOp,
    ReturnOp,
    GetResultOp,
    YieldOp,
    ConditionOp,
    *REGION_CLASSES.values(),
]

TFG = Dialect("tfg", _OPS, [RawAttr, RegionAttr])
TF_TYPE = Dialect("tf_type", [], [*TF_TYPES, FullTypeAttr, FuncAttr, PlaceholderAttr, ShapeAttr, VersionAttr])


def tfg_with_tensorflow_ops() -> Dialect:
    """For xDSL's own parser, which reads the generic form of an op only if its name is registered."""
    return Dialect("tfg", [*_OPS, *map(node_class, tensorflow_op_names())], [RawAttr, RegionAttr])


def new_context() -> Context:
    context = Context()
    for dialect in (Builtin, TFG, TF_TYPE):
        context.load_dialect(dialect)
    return context
