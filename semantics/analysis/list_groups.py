"""Finds the tensor lists whose every maker, writer and reader is known."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator

from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import SSAValue
from xdsl.utils.disjoint_set import DisjointSet

from tfg_dialect.dtypes import DType
from tfg_dialect.ir.node import NodeOp
from tfg_dialect.ir.traits import HandlesItems
from tfg_dialect.ir.types import dtype_of
from tfg_dialect.model.interface import stated_interface
from tfg_dialect.semantics.analysis.dataflow.flow_graph import FlowGraph, values_named

__all__ = ["closed_list_groups"]


def closed_list_groups(module: ModuleOp) -> list[list[NodeOp]]:
    """Each group has all the nodes that may handle one list, through calls, branches and loops.

    Left out are lists that a caller gives or gets, nested ones, and those that meet an op without `HandlesItems`.
    """
    flow = FlowGraph(module, lambda _: True)
    lists = DisjointSet([value for value in flow.values if _may_be_list(value)])
    ports = (port for entry in stated_interface(module).entries for port in (*entry.feeds, *entry.fetches))
    exposed = [*flow.entering, *flow.leaving, *flow.made, *flow.consumed]
    exposed += values_named(module, (port.tensor for port in ports))
    for source, target in flow.copies:
        if _may_be_list(source) and _may_be_list(target):
            lists.union(source, target)
        else:
            exposed += (source, target)

    members: dict[NodeOp, SSAValue] = {}
    for node in flow.nodes:
        own = [*_lists_of(node)]
        if own and node.has_trait(HandlesItems) and node.attr("element_dtype") is not DType.VARIANT:
            members[node] = own[0]
            for value in own[1:]:
                lists.union(own[0], value)
        else:
            exposed += own

    open_groups = {lists.find(value) for value in exposed if value in flow.values and _may_be_list(value)}
    groups = defaultdict[SSAValue, list[NodeOp]](list)
    for node, value in members.items():
        groups[lists.find(value)].append(node)
    return [nodes for root, nodes in groups.items() if root not in open_groups]


def _may_be_list(value: SSAValue) -> bool:
    return dtype_of(value) in (DType.VARIANT, None)


def _lists_of(node: NodeOp) -> Iterator[SSAValue]:
    return filter(_may_be_list, (*node.inputs, *node.outputs))
