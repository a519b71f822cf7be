"""Keeps a model's object graph consistent with the rewritten graph, or drops it."""

from __future__ import annotations

from collections.abc import Iterable, Mapping

from xdsl.ir import Operation

from tfg_dialect.editing.body import Body
from tfg_dialect.errors import LOG, TfgError
from tfg_dialect.ir.edges import TensorId
from tfg_dialect.ir.node import NodeOp
from tfg_dialect.ir.order import reachable
from tfg_dialect.ir.traits import Constant, Variable
from tfg_dialect.ir.uses import predecessors
from tfg_dialect.model.interface import MODEL_ROLES, Interface, Role
from tfg_dialect.model.object_graph import OBJECTS_COLLECTION, note_objects, resource_name, resource_objects
from tfg_dialect.proto.schemas import Proto

__all__ = ["update_object_graph"]


def update_object_graph(
    meta_graph: Proto, body: Body, numbers: Mapping[str, int], held_functions: Iterable[Proto]
) -> None:
    """`numbers` and `held_functions` are those that the importer set aside."""
    meta_graph.collection_def.pop(OBJECTS_COLLECTION, None)
    if not meta_graph.HasField("object_graph_def"):
        return
    restored = _ancestors(body, [TensorId.parse(meta_graph.saver_def.restore_op_name).node])
    # Only `tf.saved_model.load` gives these their values.
    unrestored = {
        node: resource_name(node)
        for node in body.nodes
        if node.has_trait(Variable) and node not in restored and resource_name(node) in numbers
    }
    if _is_covered(meta_graph.object_graph_def, body.interface):
        _check_constants(meta_graph.object_graph_def, body)
        _put_back(held_functions, meta_graph.graph_def.library)
        evident = resource_objects(meta_graph, body.nodes)
        note_objects(meta_graph, {name: numbers[name] for name in unrestored.values() if name not in evident})
        return
    entries = body.interface.entries
    used = _ancestors(body, [name for e in entries if e.role in MODEL_ROLES for name in e.roots])
    used -= _ancestors(body, [name for e in entries if e.role == Role.INITIALIZER for name in e.roots])
    if empty := [node.node_name for node in unrestored if node in used]:
        raise TfgError(
            f"nothing would restore variable '{empty[0]}': it is restored through the object graph, "
            "which is dropped when fetches are given; use tfg-freeze"
        )
    meta_graph.ClearField("object_graph_def")
    _forget_ragged_sizes(meta_graph)


def _ancestors(body: Body, names: Iterable[str]) -> set[Operation]:
    return reachable(list[Operation](filter(None, map(body.find, names))), predecessors)


def _is_covered(objects: Proto, interface: Interface) -> bool:
    """Whether the interface still keeps what the objects need. Fetches and freezing end that."""
    if objects.concrete_functions:
        return set(objects.concrete_functions) <= set(interface.functions)
    return not any(entry.role == Role.USER and entry.roots for entry in interface.entries)


def _check_constants(objects: Proto, body: Body) -> None:
    for saved in objects.nodes:
        node: NodeOp | None = body.find(saved.constant.operation) if saved.HasField("constant") else None
        if node is not None and not node.has_trait(Constant):
            raise TfgError(
                f"tf.saved_model.load reads {node.describe()} as a constant, so it must be a Const"
            )


def _put_back(originals: Iterable[Proto], library: Proto) -> None:
    by_name = {function.signature.name: function for function in originals}
    changed = [f for f in library.function if f.signature.name in by_name and f != by_name[f.signature.name]]
    for function in changed:
        function.CopyFrom(by_name[function.signature.name])
    if changed:
        LOG.info(
            "functions whose tensors a custom gradient uses, such as '%s', are written unchanged; "
            "tfg-freeze drops the gradients",
            changed[0].signature.name,
        )


def _forget_ragged_sizes(meta_graph: Proto) -> None:
    """Without an object graph, `tf.saved_model.load` fails on a ragged dimension whose size is stated."""
    pending = [
        info.composite_tensor.type_spec
        for signature in meta_graph.signature_def.values()
        for info in [*signature.inputs.values(), *signature.outputs.values()]
        if info.HasField("composite_tensor")
    ]
    for message in pending:  # A ragged tensor may be a part of another composite.
        if (
            message.DESCRIPTOR.name == "TypeSpecProto"
            and message.type_spec_class == message.RAGGED_TENSOR_SPEC
        ):
            match message.type_state.tuple_value.values[:]:
                case [shape, _, ragged_rank, *_]:
                    for dim in shape.tensor_shape_value.dim[1 : 1 + ragged_rank.int64_value]:
                        dim.size = -1
        for field, value in message.ListFields():
            if field.message_type is not None:
                is_map = field.message_type.GetOptions().map_entry
                pending += [value] if hasattr(value, "ListFields") else value.values() if is_map else value
