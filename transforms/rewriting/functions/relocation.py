"""What changes in a node's own fields when it moves from a function to the place of a call."""

from __future__ import annotations

from collections.abc import Mapping

from xdsl.dialects.builtin import StringAttr
from xdsl.ir import Attribute

from tfg_dialect.editing.colocation import colocated_with, set_colocated_with
from tfg_dialect.ir.library import SPECIALIZED
from tfg_dialect.ir.node import NODE_FIELDS, NodeOp
from tfg_dialect.ir.ops import FuncOp
from tfg_dialect.ir.traits import UsesNodeName

__all__ = ["inherited_attributes", "keep_resource_name", "name_prefix", "place", "rename_colocation"]

_LONGEST_PREFIX = 240
_OF_THE_WHOLE_FUNCTION = NODE_FIELDS | {
    SPECIALIZED,
    "_XlaMustCompile",
    "_class",
    "_construction_context",
    "_disable_acd",
    "_disable_call_shape_inference",
    "_implements",
    "_input_shapes",
    "_noinline",
    "_original_func_name",
    "_output_shapes",
    "_reference",
    "_tf_data_function",
}
_TASK_FIELDS = ("job", "replica", "task")


def name_prefix(call: NodeOp) -> str:
    """The call's name. Its middle is dropped if it is long, or a chain of calls would have quadratic names."""
    name, half = call.node_name or call.op_type.lstrip("_"), _LONGEST_PREFIX // 2
    return name if len(name) <= _LONGEST_PREFIX else f"{name[:half]}...{name[3 - half :]}"


def inherited_attributes(function: FuncOp) -> dict[str, Attribute]:
    """The function's attributes that its nodes get. Only those with an underscore are valid on any op."""
    own = {key[3:]: value for key, value in function.attributes.items() if key.startswith("tf._")}
    return {name: value for name, value in own.items() if name not in _OF_THE_WHOLE_FUNCTION}


def place(node: NodeOp, call_device: str) -> None:
    """Gives a node of a multi-device function the call's device, or just the job and task that it lacks."""
    own = node.device
    if not own:
        node.device = call_device
    elif call_device:
        parts = [part for part in call_device.split("/") if part.partition(":")[0] in _TASK_FIELDS]
        if parts and not any(f"/{field}:" in f"/{own}" for field in _TASK_FIELDS):
            node.device = "/" + "/".join([*parts, own.lstrip("/")])


def rename_colocation(node: NodeOp, names: Mapping[str, str]) -> None:
    """Entries without a new name go: outside the function they would name something else."""
    if old := colocated_with(node):
        set_colocated_with(node, (names[name] for name in old if names.get(name)))


def keep_resource_name(node: NodeOp, original: NodeOp) -> None:
    """A resource that was named after its node must be the same one in every copy."""
    is_named_so = node.has_trait(UsesNodeName) or (
        "use_node_name_sharing" in node.attributes and original.attr("use_node_name_sharing")
    )
    if is_named_so and original.node_name and not original.attr("shared_name"):
        node.attributes["shared_name"] = StringAttr(original.node_name)
