"""Treats fed resource handles as variables, since a graph traced from a `tf.function` takes its variables so."""

from __future__ import annotations

from dataclasses import replace

from xdsl.dialects.builtin import ModuleOp

from tfg_dialect.dtypes import DType
from tfg_dialect.editing.body import Body
from tfg_dialect.ir.attributes import ShapeAttr
from tfg_dialect.ir.module import graph_of
from tfg_dialect.ir.traits import Placeholder, ResourceVariable
from tfg_dialect.model.interface import EntryPoint, Port

__all__ = ["with_handles_as_variables"]


def with_handles_as_variables(module: ModuleOp, entry: EntryPoint) -> EntryPoint:
    """Puts a variable in the place of each placeholder for a handle that is given the type of a variable's value.

    A variable that is given such a type as a feed takes its shape, and is not fed.
    """
    typed = [port for port in (*entry.feeds, *entry.variables) if port.dtype not in (None, DType.RESOURCE)]
    if not typed:
        return entry
    graph, declared = Body(graph_of(module)), set[Port]()
    for port in typed:
        node = graph.find(port.tensor.node)
        if node is not None and node.has_trait(Placeholder) and node.attr("dtype") == DType.RESOURCE:
            attrs = {"dtype": port.dtype, "shape": ShapeAttr.of(port.shape), "shared_name": node.node_name}
            graph.replace(node, graph.add("VarHandleOp", (), attrs, before=node))
            declared.add(port)
        elif (
            node is not None
            and node.has_trait(ResourceVariable)
            and port not in entry.variables
            and port.dtype == node.attr("dtype")
        ):
            node.set_attr("shape", ShapeAttr.of(port.shape))
            declared.add(port)
    return replace(entry, feeds=tuple(port for port in entry.feeds if port not in declared))
