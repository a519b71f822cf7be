"""Finds the constant floats whose last bit decides something, as in `ceil(log(512) / log(2))`."""

from __future__ import annotations

from collections.abc import Iterator

from xdsl.ir import SSAValue

from tfg_dialect.editing.body import Body
from tfg_dialect.ir.node import NodeOp
from tfg_dialect.ir.order import reachable
from tfg_dialect.ir.regions import nested_nodes
from tfg_dialect.ir.traits import Constant, Jumps, MeasuresShape
from tfg_dialect.ir.types import dtype_of
from tfg_dialect.ir.uses import producer

__all__ = ["nodes_whose_last_bits_decide"]


def nodes_whose_last_bits_decide(body: Body) -> set[NodeOp]:
    """Those that lead to an integer, a truth value or a rounded number which no input has a part in."""
    nodes = nested_nodes(body.op)
    varying = reachable((node for node in nodes if _is_source(node, body)), _readers)
    return reachable((node for node in nodes if node not in varying and _decides(node)), _float_sources)


def _is_source(node: NodeOp, body: Body) -> bool:
    if node.has_trait(MeasuresShape):
        return False
    if not node.inputs:
        return body.is_fed(node) or not node.has_trait(Constant)
    return None in map(producer, node.inputs)


def _readers(node: NodeOp) -> Iterator[NodeOp]:
    users = (use.operation for value in node.outputs for use in value.uses)
    return (user for user in users if isinstance(user, NodeOp) and not user.has_trait(MeasuresShape))


def _is_float(value: SSAValue) -> bool:
    dtype = dtype_of(value)
    return dtype is not None and dtype.is_inexact


def _decides(node: NodeOp) -> bool:
    return node.has_trait(Jumps) or not (node.has_trait(MeasuresShape) or all(map(_is_float, node.outputs)))


def _float_sources(node: NodeOp) -> Iterator[NodeOp]:
    return filter(None, map(producer, filter(_is_float, node.inputs)))
