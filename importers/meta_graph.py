"""Imports a MetaGraphDef or a SavedModel as a module that keeps its interface and its other parts."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

from xdsl.dialects.builtin import ModuleOp

from tfg_dialect.errors import TfgError
from tfg_dialect.importers.dangling_inputs import DanglingInputs
from tfg_dialect.importers.graph import import_graph
from tfg_dialect.ir.embedding import without
from tfg_dialect.ir.module import graph_of
from tfg_dialect.ir.order import reachable
from tfg_dialect.model.interface import set_interface
from tfg_dialect.model.meta_graph_interface import model_interface
from tfg_dialect.model.object_graph import resource_objects
from tfg_dialect.model.parts import OWN_CHECKPOINT, Model, set_model
from tfg_dialect.proto.schemas import Proto
from tfg_dialect.proto.weights import Weights
from tfg_dialect.semantics.analysis.calls import CallGraph

__all__ = ["import_saved_model"]


def import_saved_model(
    saved_model: Proto,
    tags: Sequence[str] | None = None,
    op_defs: Iterable[Proto] = (),
    folder: Path | None = None,
    dangling: DanglingInputs | None = None,
    weights: Weights | None = None,
) -> ModuleOp:
    """Imports the MetaGraph that has exactly `tags`: by default the only one, or else that for serving."""
    index = _choose(saved_model.meta_graphs, tags)
    meta_graph = saved_model.meta_graphs[index]
    module = import_graph(
        meta_graph.graph_def, [*meta_graph.meta_info_def.stripped_op_list.op, *op_defs], dangling, weights
    )
    interface = model_interface(meta_graph, module)
    if held := _captured_functions(meta_graph.object_graph_def) & set(interface.functions):
        calls = CallGraph(module)
        held = reachable(held, calls.callers.__getitem__)
        callees = {callee for name in held for callee in calls.callees[name]}
        interface = replace(interface, functions=tuple(sorted({*interface.functions, *held, *callees})))
    set_interface(module, interface)

    rest = without(saved_model, "meta_graphs")
    others = saved_model.meta_graphs
    rest.meta_graphs.extend([*others[:index], without(meta_graph, "graph_def"), *others[index + 1 :]])
    if held:
        originals = (f for f in meta_graph.graph_def.library.function if f.signature.name in held)
        rest.meta_graphs[index].graph_def.library.function.extend(originals)
    rest = weights.restored(rest) if weights else rest
    checkpoint = folder / OWN_CHECKPOINT if folder else None
    has_variables = checkpoint is not None and any(checkpoint.parent.glob("*"))
    objects = resource_objects(meta_graph, graph_of(module).nodes)
    set_model(module, Model(rest, index, folder, checkpoint if has_variables else None, objects))
    return module


def _captured_functions(objects: Proto) -> set[str]:
    """The functions whose tensors a custom gradient captures by name.

    That works only if they keep those tensors and are still called, so they and their callers are held as they are.
    """
    return {saved.captured_tensor.concrete_function for saved in objects.nodes} - {""}


def _choose(meta_graphs: Sequence[Proto], tags: Sequence[str] | None) -> int:
    available = [set(meta_graph.meta_info_def.tags) for meta_graph in meta_graphs]
    if tags is None and len(available) == 1:
        return 0
    wanted = {"serve"} if tags is None else set(tags)
    if wanted in available:
        return available.index(wanted)
    listed = " or ".join(f"'{','.join(sorted(option))}'" for option in available) or "none"
    raise TfgError(f"no MetaGraph has the tags '{','.join(sorted(wanted))}'; choose with --tags: {listed}")
