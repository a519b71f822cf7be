"""The passes by name. A pass's module is imported only when the pass is used."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from pkgutil import resolve_name

from xdsl.passes import ModulePass

__all__ = ["PASSES"]

_LOCATIONS = {
    "tfg-add-default-attrs": "cleanup.add_default_attrs:AddDefaultAttrs",
    "tfg-constant-folding": "folding.constant_folding:FoldConstants",
    "tfg-bind": "freezing.bind:Bind",
    "tfg-freeze": "freezing.freeze:Freeze",
    "tfg-clear-devices": "simplify.clear_devices:ClearDevices",
    "tfg-fold-weights": "simplify.fold_weights:FoldWeights",
    "tfg-optimize": "optimize:Optimize",
    "tfg-remove-identities": "simplify.identities:RemoveIdentities",
    "tfg-remove-unused-parameters": "simplify.unused_parameters:RemoveUnusedParameters",
    "tfg-simplify-arithmetic": "simplify.arithmetic:SimplifyArithmetic",
    "tfg-simplify-chains": "simplify.chains:SimplifyChains",
    "tfg-simplify-control-edges": "simplify.control_edges:SimplifyControlEdges",
    "tfg-strip-debug": "simplify.strip_debug:StripDebug",
    "tfg-cse": "cleanup.cse:EliminateCommonSubexpressions",
    "tfg-extract-function": "functions.extract:ExtractFunction",
    "tfg-feed-placeholders": "cutting.feed_placeholders:FeedPlaceholders",
    "tfg-inline": "functions.inline:Inline",
    "tfg-inline-symbolic-gradient": "functions.symbolic_gradient:InlineSymbolicGradient",
    "tfg-instantiate": "functions.instantiate:Instantiate",
    "tfg-optimize-functions": "functions.optimize:OptimizeFunctions",
    "tfg-propagate-const": "cutting.propagate_const:PropagateConst",
    "tfg-prune": "cleanup.prune:Prune",
    "tfg-shard-from-neighbors": "cutting.shard_from_neighbors:ShardFromNeighbors",
    "tfg-specialize": "functions.specialize:Specialize",
    "tfg-shape-inference": "folding.shape_inference:InferShapes",
    "tfg-strip-default-attrs": "cleanup.strip_default_attrs:StripDefaultAttrs",
    "tfg-tensor-list-const": "cutting.tensor_list_const:TensorListConst",
    "tfg-toposort": "cleanup.toposort:Toposort",
    "tfg-cf-sink": "regions.sink:SinkIntoBranches",
    "tfg-consolidate-attrs": "export.consolidate_attrs:ConsolidateAttrs",
    "tfg-dedupe-hoist-constant": "cleanup.dedupe_constants:DedupeHoistConstant",
    "tfg-drop-unregistered-output-shapes": "export.drop_output_shapes:DropOutputShapes",
    "tfg-eliminate-passthrough-iter-args": "regions.passthrough:EliminatePassthroughIterArgs",
    "tfg-functional-to-region": "regions.functional_to_region:FunctionalToRegion",
    "tfg-functionalize": "regions.functionalize:Functionalize",
    "tfg-hoist-loop-invariants": "regions.hoist:HoistLoopInvariants",
    "tfg-lift-graph-to-func": "export.graph_to_func:LiftGraphToFunc",
    "tfg-lift-legacy-call": "export.legacy_call:LiftLegacyCall",
    "tfg-lower-func-to-graph": "export.func_to_graph:LowerFuncToGraph",
    "tfg-name-compress": "export.name_compress:CompressNames",
    "tfg-prepare-attrs-export": "export.prepare_attrs:PrepareAttrsExport",
    "tfg-region-to-functional": "regions.region_to_functional:RegionToFunctional",
    "tfg-remapper": "export.remapper:Remapper",
    "tfg-trim-functions": "functions.trim:TrimFunctions",
}

PASSES: dict[str, Callable[[], type[ModulePass]]] = {
    name: partial(resolve_name, f"tfg_dialect.transforms.{location}") for name, location in _LOCATIONS.items()
}
