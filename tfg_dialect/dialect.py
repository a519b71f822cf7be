"""The `tfg` and `tf_type` dialects, as xDSL registers them, complete with their text and their verifier."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence

from xdsl.context import Context
from xdsl.dialects.builtin import Builtin
from xdsl.ir import Dialect, Operation

# These implement `ir.hooks`.
import tfg_dialect.editing.xdsl_edits
import tfg_dialect.ir.verifier.ops  # noqa: F401
from tfg_dialect.ir import hooks
from tfg_dialect.ir.attributes import (
    FullTypeAttr,
    FuncAttr,
    PlaceholderAttr,
    RawAttr,
    RegionAttr,
    ShapeAttr,
    VersionAttr,
)
from tfg_dialect.ir.base_ops import GetResultOp
from tfg_dialect.ir.node import node_class, node_class_for_ir_name
from tfg_dialect.ir.ops import FuncOp, GraphOp, ReturnOp
from tfg_dialect.ir.own_ops import OWN_OPS
from tfg_dialect.ir.regions import REGION_CLASSES, ConditionOp, YieldOp
from tfg_dialect.ir.signatures import tensorflow_op_names
from tfg_dialect.ir.types import TF_TYPES

__all__ = ["TFG", "TF_TYPE", "new_context", "stablehlo_dialect", "tfg_with_tensorflow_ops"]

# Most runs neither read nor write text.
hooks.parse_op.load_on_first_call("tfg_dialect.syntax.parser")
hooks.print_op.load_on_first_call("tfg_dialect.syntax.printer")
hooks.tensor_text.load_on_first_call("tfg_dialect.syntax.tensor_printer")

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
    return Dialect(
        "tfg", [*_OPS, *map(node_class, [*tensorflow_op_names(), *OWN_OPS])], [RawAttr, RegionAttr]
    )


def stablehlo_dialect() -> Dialect:
    from tfg_dialect.stablehlo.dialect import STABLEHLO  # Most runs do not need it.

    return STABLEHLO


class _TfgContext(Context):
    """Op names are open-ended, so a node's class is made when a pattern or a parser asks for it."""

    def get_optional_op(self, name: str, *, dialect_stack: Sequence[str] = ()) -> type[Operation] | None:
        node_class = node_class_for_ir_name(name) if name.startswith("tfg.") else None
        return node_class or super().get_optional_op(name, dialect_stack=dialect_stack)


def new_context(others: Mapping[str, Callable[[], Dialect]] = {}) -> Context:
    """`others` are loaded on first use. xDSL's own passes may need them, as `apply-pdl` does."""
    context = _TfgContext()
    for dialect in (Builtin, TFG, TF_TYPE):
        context.load_dialect(dialect)
    # The passes here match the classes of their own StableHLO ops, whatever else is installed.
    available = {**others, "stablehlo": stablehlo_dialect}
    for name in available.keys() - {Builtin.name, TFG.name, TF_TYPE.name}:
        context.register_dialect(name, available[name])
    return context
