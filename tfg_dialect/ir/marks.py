"""Attributes that tell a runtime how to treat a node or a function, and that a rewrite must respect."""

from __future__ import annotations

from collections.abc import Mapping

from xdsl.dialects.builtin import IntegerAttr, StringAttr
from xdsl.ir import Attribute

from tfg_dialect.ir.node import NodeOp
from tfg_dialect.ir.ops import FuncOp

__all__ = [
    "DO_NOT_REMOVE",
    "LOWER_CALL",
    "LOWER_CONTROL_FLOW",
    "asks_for_compilation",
    "cluster_marks",
    "cluster_of",
    "cluster_served_by",
    "interface_mark",
    "is_marked",
    "is_protected",
    "is_set",
    "join_cluster",
]

LOWER_CONTROL_FLOW = "_lower_using_switch_merge"
"""TensorFlow turns an If, Case or While with this flag into Switch and Merge nodes before it runs a graph."""
LOWER_CALL = "_lower_as_multi_device_function"
"""TensorFlow inlines a call with this flag before it runs a graph, even if its optimizers are off."""
DO_NOT_REMOVE = "_grappler_do_not_remove"

_COMPILE_FLAGS = ("_XlaMustCompile", "_XlaCompile")
_CLUSTER_NAMES = ("_tpu_replicate", "_xla_compile_id", "_replication_info")
_CLUSTER_MARKS = frozenset(
    {
        *_CLUSTER_NAMES,
        "_xla_compile_device_type",
        "_xla_outside_compilation",
        "_XlaCompile",
        "_XlaScope",
        "_XlaSeparateCompiledGradients",
    }
)
_SERVES_CLUSTER = ("_pivot_for_cluster", "_tpu_compilation_status")
_PROTECTING = frozenset(
    {DO_NOT_REMOVE, *_SERVES_CLUSTER, "_tpu_input_identity", "_tpu_output_identity", "_XlaSharding"}
)


def is_set(flag: Attribute | None) -> bool:
    return isinstance(flag, IntegerAttr) and bool(flag.value.data)


def is_marked(subject: NodeOp | FuncOp, flag: str) -> bool:
    return is_set(subject.attributes.get(f"tf.{flag}" if isinstance(subject, FuncOp) else flag))


def is_protected(node: NodeOp) -> bool:
    """Whether a runtime looks for this very node, so that no other may compute its value instead."""
    return not _PROTECTING.isdisjoint(node.attributes)


def interface_mark(function: FuncOp) -> str:
    """The attribute by which a runtime or a converter may put something else in the function's place, if any."""
    return next((key for key in ("api_implements", "_implements") if f"tf.{key}" in function.attributes), "")


def asks_for_compilation(subject: NodeOp | FuncOp) -> bool:
    """Whether it is marked for XLA. `Runtime.is_compiled` also knows what such a node or function calls."""
    prefix = "tf." if isinstance(subject, FuncOp) else ""
    return any(is_marked(subject, flag) for flag in _COMPILE_FLAGS) or any(
        prefix + key in subject.attributes for key in _CLUSTER_NAMES
    )


def cluster_marks(node: NodeOp) -> Mapping[str, Attribute]:
    """The attributes that say which nodes are compiled together with this one, and where."""
    if _CLUSTER_MARKS.isdisjoint(node.attributes):
        return {}
    return {key: value for key, value in node.attributes.items() if key in _CLUSTER_MARKS}


def join_cluster(node: NodeOp, member: NodeOp) -> None:
    """Puts `node` in the cluster of `member`, unless it states one of its own."""
    if (marks := cluster_marks(member)) and not cluster_marks(node):
        node.attributes.update(marks)


def cluster_of(node: NodeOp) -> str:
    """The name of the XLA or TPU cluster that the node is in, if any."""
    return _first_text(node, _CLUSTER_NAMES)


def cluster_served_by(node: NodeOp) -> str:
    """The name of the cluster whose pivot or compilation result the node is, if any."""
    return _first_text(node, _SERVES_CLUSTER)


def _first_text(node: NodeOp, keys: tuple[str, ...]) -> str:
    found = (node.attributes.get(key) for key in keys)
    return next((name.data for name in found if isinstance(name, StringAttr)), "")
