"""Chooses the remarks of a whole pipeline, whose user asked for no single rewrite: only those with a remedy."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import fields
from functools import cache

from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import SSAValue
from xdsl.passes import ModulePass

from tfg_dialect.dtypes import DType
from tfg_dialect.errors import LOG, some_of
from tfg_dialect.ir.attribute_kinds import declared_shape
from tfg_dialect.ir.module import find_graph
from tfg_dialect.ir.node import NodeOp
from tfg_dialect.ir.order import reachable
from tfg_dialect.ir.regions import CaseRegionOp, IfRegionOp, nested_nodes
from tfg_dialect.ir.traits import Branching, Constant, Enter, Feedable, HasEffects, Switch
from tfg_dialect.ir.uses import producer
from tfg_dialect.transforms.rewriting.remarks import Remark

__all__ = ["name_deciding_inputs", "remedied_by"]

_MAX_NAMES = 3
_REMEDY = re.compile(r"; see (?:the option ([\w-]+))?")


def remedied_by(pipeline: ModulePass, module: ModuleOp) -> Callable[[Remark], bool]:
    """Whether a remark's node is still there in the end, and its remedy is not an option that only a step has."""
    options = {None, *(option.name.replace("_", "-") for option in fields(pipeline))}
    names = cache(lambda: {node.node_name for node in nested_nodes(module)})

    def is_wanted(remark: Remark) -> bool:
        remedy = _REMEDY.search(remark.reason)
        return remedy is not None and remedy[1] in options and remark.node_name in names()

    return is_wanted


def name_deciding_inputs(module: ModuleOp) -> None:
    """Says which scalar placeholders alone decide some branch of the graph."""
    graph = find_graph(module)
    conditions = [source for node in (graph.nodes if graph else []) for source in _condition(node)]
    needed, readers = reachable(conditions, _sources), defaultdict[NodeOp, list[NodeOp]](list)
    for node in needed:
        for source in _sources(node):
            readers[source].append(node)
    varying = reachable(filter(_varies, needed), readers.__getitem__)
    deciding = reachable(set(conditions) - varying, _sources)
    if names := sorted(node.node_name for node in deciding if node.has_trait(Feedable)):
        LOG.info(
            "some branches were not removed, since they depend on %s; see tfg-bind, as in tfg-bind{%s=VALUE}",
            some_of([*map(repr, names)], _MAX_NAMES),
            names[0],
        )


def _condition(node: NodeOp) -> list[NodeOp]:
    if node.has_trait(Switch):
        return _producers(node.inputs[1:])
    is_branch = node.has_trait(Branching) or isinstance(node, IfRegionOp | CaseRegionOp)
    return _producers(node.inputs[:1]) if is_branch else []


def _sources(node: NodeOp) -> list[NodeOp]:
    return [] if node.has_trait(Feedable) else _producers(node.inputs)


def _producers(values: Iterable[SSAValue]) -> list[NodeOp]:
    return [node for node in map(producer, values) if node is not None]


def _varies(node: NodeOp) -> bool:
    """Whether binding scalars cannot make it a constant."""
    if node.has_trait(Feedable):
        shape = declared_shape(node)
        return shape != () and (shape is not None or node.attr("dtype") is not DType.BOOL)
    if node.has_trait(HasEffects) or node.has_trait(Enter):
        return True
    return not node.inputs and not node.has_trait(Constant)
