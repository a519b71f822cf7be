"""States in a MetaGraph what a loader must run after restoring the variables."""

from __future__ import annotations

from tfg_dialect.errors import LOG
from tfg_dialect.ir.edges import TensorId
from tfg_dialect.ir.names import NameScope
from tfg_dialect.ir.op_traits import op_has_trait
from tfg_dialect.ir.traits import ImmutableTable
from tfg_dialect.model.interface import Interface, Role
from tfg_dialect.model.loaders import (
    INIT_COLLECTIONS,
    INIT_SIGNATURE,
    LOCAL_VARIABLES,
    MAIN_OP,
    has_init_op,
    local_initializers,
)
from tfg_dialect.model.meta_graph_interface import ASSETS_COLLECTION, asset_files, initializer_names
from tfg_dialect.proto.schemas import Proto

__all__ = ["move_init_op_to_collection", "update_initializer"]


def update_initializer(meta_graph: Proto, interface: Interface, for_all_loaders: bool) -> None:
    """Call it while the collections are as they were read.

    With `for_all_loaders`, what only `tf.saved_model.load` would initialize gets an init op.
    """
    names = {node.name for node in meta_graph.graph_def.node}
    _drop_unused_assets(meta_graph, names)
    stated, local = initializer_names(meta_graph), list(local_initializers(meta_graph).values())
    entries = [entry for entry in interface.entries if entry.role == Role.INITIALIZER]
    targets = [name for entry in entries for name in entry.targets]
    if not entries and any(entry.role == Role.USER and entry.roots for entry in interface.entries):
        # Fetches set the initializer aside, but a table that they read still needs it.
        targets = [name for name in stated + local if name in names]
    if stated and not targets:
        _warn_of_empty_tables(meta_graph.graph_def)
    keeps_local = any(e.role == Role.COLLECTION and e.name == LOCAL_VARIABLES for e in interface.entries)
    present = {name for name in stated if name in names}
    is_as_stated = set(targets) - set(local if keeps_local else ()) == present and bool(present or not stated)
    if not is_as_stated or (for_all_loaders and not has_init_op(meta_graph)):
        _set_init_op(meta_graph, targets)


def move_init_op_to_collection(meta_graph: Proto) -> None:
    """Without an object graph, `tf.saved_model.load` would take the init op's signature for a real one."""
    if INIT_SIGNATURE in meta_graph.signature_def:
        _set_init_op(meta_graph, initializer_names(meta_graph))


def _drop_unused_assets(meta_graph: Proto, names: set[str]) -> None:
    assets = asset_files(meta_graph)
    if len(kept := [a for a in assets if TensorId.parse(a.tensor_info.name).node in names]) < len(assets):
        del meta_graph.asset_file_def[:]
        meta_graph.asset_file_def.extend(kept)
        meta_graph.collection_def.pop(ASSETS_COLLECTION, None)


def _warn_of_empty_tables(graph_def: Proto) -> None:
    for node in graph_def.node:
        if op_has_trait(node.op, ImmutableTable):
            LOG.warning(
                "no loader will fill table '%s': the initializer was pruned; "
                "choose the outputs with --signature to keep it",
                node.name,
            )


def _set_init_op(meta_graph: Proto, targets: list[str]) -> None:
    collections, names = meta_graph.collection_def, NameScope(node.name for node in meta_graph.graph_def.node)
    for key in INIT_COLLECTIONS:
        collections.pop(key, None)
    meta_graph.signature_def.pop(INIT_SIGNATURE, None)
    if len(targets) > 1:
        controls = [f"^{target}" for target in targets]
        targets = [
            meta_graph.graph_def.node.add(name=names.fresh("initialize"), op="NoOp", input=controls).name
        ]
    if targets:
        collections[MAIN_OP].node_list.value.extend(targets)
