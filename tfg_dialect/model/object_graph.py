"""A TF2 model's object graph: the Python objects that `tf.saved_model.load` rebuilds, numbered from the root, 0.

That loader runs neither the graph nor its saver. It makes each variable anew, takes its value from the object at the
same place in the checkpoint's own object graph, and passes it to the functions that capture it.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping

from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import SSAValue

from tfg_dialect.ir.attribute_kinds import ANONYMOUS, attr_of_kind
from tfg_dialect.ir.attributes import FuncAttr
from tfg_dialect.ir.node import NodeOp
from tfg_dialect.ir.traits import PartitionedCall
from tfg_dialect.ir.uses import producer
from tfg_dialect.model.interface import stated_interface
from tfg_dialect.model.parts import model_of
from tfg_dialect.proto.schemas import Proto

__all__ = [
    "OBJECTS_COLLECTION",
    "captured_values",
    "checkpoint_objects",
    "function_paths",
    "is_source",
    "note_objects",
    "object_functions",
    "resource_name",
    "resource_objects",
]

OBJECTS_COLLECTION = "tfg_resource_objects"
"""Says which object a variable stands for, once the calls that showed it have been inlined."""


def resource_name(node: NodeOp) -> str:
    """The name by which the runtime finds a variable or a table. Passes keep it even if they rename the node."""
    shared = attr_of_kind(node, "shared_name", "string")
    return shared if shared and shared != ANONYMOUS else node.node_name


def is_source(node: NodeOp) -> bool:
    """Whether a handle that the node gives starts there. A dense table takes inputs, its reserved keys."""
    return not node.inputs or (node.signature is not None and "key_dtype" in node.signature.attrs)


def captured_values(objects: Proto, nodes: Iterable[NodeOp]) -> dict[int, SSAValue]:
    """The value that stands for each captured object. A call passes these after the function's own arguments."""
    values: dict[int, SSAValue] = {}
    for node in nodes if objects.concrete_functions else ():
        callee = node.attributes.get("f") if node.has_trait(PartitionedCall) else None
        name = callee.callee if isinstance(callee, FuncAttr) else node.op_type
        if name in objects.concrete_functions:
            captured = objects.concrete_functions[name].bound_inputs
            values.update(zip(reversed(captured), reversed(node.inputs), strict=False))
    return {number: value for number, value in values.items() if number in range(len(objects.nodes))}


def resource_objects(meta_graph: Proto, nodes: Iterable[NodeOp]) -> dict[str, int]:
    """The number of the object that each variable or table of the graph stands for, by `resource_name`."""
    objects, found = meta_graph.object_graph_def, dict[str, int]()
    if OBJECTS_COLLECTION in meta_graph.collection_def:
        for line in meta_graph.collection_def[OBJECTS_COLLECTION].bytes_list.value:
            number, _, name = line.partition(b" ")
            if number.isdigit() and len(number) < 10:
                found[name.decode(errors="replace")] = int(number)
    for number, value in captured_values(objects, nodes).items():
        node = producer(value)
        if node and is_source(node) and objects.nodes[number].WhichOneof("kind") in ("variable", "resource"):
            found[resource_name(node)] = number
    return found


def note_objects(meta_graph: Proto, numbers: Mapping[str, int]) -> None:
    """Writes what `resource_objects` could no longer find. TensorFlow ignores the collection."""
    for name, number in sorted(numbers.items()):
        line = f"{number} {name}".encode(errors="replace")
        meta_graph.collection_def[OBJECTS_COLLECTION].bytes_list.value.append(line)


def checkpoint_objects(objects: Proto, saved: Proto) -> dict[int, Proto]:
    """For each object of a model, the one that the same attribute names lead to in a checkpoint."""
    matches = {0: 0} if objects.nodes and saved.nodes else {}
    pending = list(matches.items())

    def match(ours: int, theirs: int | None) -> None:
        is_valid = ours in range(len(objects.nodes)) and theirs in range(len(saved.nodes))
        if is_valid and ours not in matches and theirs is not None:
            matches[ours] = theirs
            pending.append((ours, theirs))

    for ours, theirs in pending:
        children = {child.local_name: child.node_id for child in saved.nodes[theirs].children}
        for child in objects.nodes[ours].children:
            match(child.node_id, children.get(child.local_name))
    # An optimizer's slot is no attribute. It is found by its name and the variable that it serves.
    for ours, theirs in list(pending):
        slots = {
            (slot.original_variable_node_id, slot.slot_name): slot.slot_variable_node_id
            for slot in saved.nodes[theirs].slot_variables
        }
        for slot in objects.nodes[ours].slot_variables:
            place = matches.get(slot.original_variable_node_id), slot.slot_name
            match(slot.slot_variable_node_id, slots.get(place))
    return {ours: saved.nodes[theirs] for ours, theirs in matches.items()}


def function_paths(module: ModuleOp) -> list[str]:
    """The paths of the `object_functions` that the module still keeps."""
    kept = set(stated_interface(module).functions)
    model = model_of(module) if kept else None
    functions = object_functions(model.meta_graph.object_graph_def) if model else {}
    return [path for path, name in functions.items() if name in kept]


def object_functions(objects: Proto) -> dict[str, str]:
    """The library's function for each `tf.function` of the objects, by a path such as `encoder.call`.

    One that was traced for several kinds of arguments has a path for each, which ends in `.trace_0` and so on.
    """
    functions: dict[str, str] = {}
    seen, pending = {0}, [("", 0)] if objects.nodes else []
    for prefix, number in pending:
        for child in objects.nodes[number].children:
            if child.node_id in seen or child.node_id not in range(len(objects.nodes)):
                continue
            seen.add(child.node_id)
            path, saved = prefix + child.local_name, objects.nodes[child.node_id]
            if saved.HasField("user_object") and path != "signatures":
                pending.append((f"{path}.", child.node_id))
            traces = [*saved.function.concrete_functions] or [
                saved.bare_concrete_function.concrete_function_name
            ]
            for index, name in enumerate(traces):
                if name in objects.concrete_functions:
                    functions[path if len(traces) == 1 else f"{path}.trace_{index}"] = name
    return functions
