"""The passes by name. A pass's module is imported only when the pass is used."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from pkgutil import resolve_name
from types import ModuleType

from xdsl.passes import ModulePass

__all__ = ["PASSES", "PLUGINS"]

PLUGINS: dict[str, ModuleType] = {}
"""The plugins that were loaded on request, by the names of their modules."""

_FAMILIES_AND_CLASSES = {
    "tfg-add-default-attrs": ("export", "AddDefaultAttrs"),
    "tfg-apply-rules": ("simplify", "ApplyRules"),
    "tfg-bind": ("cutting", "Bind"),
    "tfg-cf-sink": ("regions", "SinkIntoBranches"),
    "tfg-clear-devices": ("export", "ClearDevices"),
    "tfg-compress-weights": ("precision", "CompressWeights"),
    "tfg-consolidate-attrs": ("export", "ConsolidateAttrs"),
    "tfg-constant-folding": ("folding", "FoldConstants"),
    "tfg-cse": ("cleanup", "EliminateCommonSubexpressions"),
    "tfg-decompose": ("simplify", "Decompose"),
    "tfg-dedupe-hoist-constant": ("cleanup", "DedupeHoistConstant"),
    "tfg-drop-unregistered-output-shapes": ("export", "DropOutputShapes"),
    "tfg-eliminate-passthrough-iter-args": ("regions", "EliminatePassthroughIterArgs"),
    "tfg-extract-function": ("functions", "ExtractFunction"),
    "tfg-feed-placeholders": ("cutting", "FeedPlaceholders"),
    "tfg-fix-list-shapes": ("folding", "FixListShapes"),
    "tfg-float16-to-float32": ("precision", "Float16ToFloat32"),
    "tfg-fold-weights": ("folding", "FoldWeights"),
    "tfg-freeze": ("pipelines", "Freeze"),
    "tfg-functional-to-region": ("regions", "FunctionalToRegion"),
    "tfg-functionalize": ("regions", "Functionalize"),
    "tfg-fuse-composites": ("simplify", "FuseComposites"),
    "tfg-fuse-dilations": ("convolutions", "FuseDilations"),
    "tfg-grouped-to-depthwise": ("convolutions", "GroupedToDepthwise"),
    "tfg-hoist-loop-invariants": ("regions", "HoistLoopInvariants"),
    "tfg-inline": ("functions", "Inline"),
    "tfg-inline-symbolic-gradient": ("functions", "InlineSymbolicGradient"),
    "tfg-instantiate": ("functions", "Instantiate"),
    "tfg-layout": ("layout", "Layout"),
    "tfg-lift-graph-to-func": ("export", "LiftGraphToFunc"),
    "tfg-lift-legacy-call": ("export", "LiftLegacyCall"),
    "tfg-lower-func-to-graph": ("export", "LowerFuncToGraph"),
    "tfg-lower-to-stablehlo": ("backends", "LowerToStablehlo"),
    "tfg-name-compress": ("export", "CompressNames"),
    "tfg-optimize": ("pipelines", "Optimize"),
    "tfg-optimize-functions": ("functions", "OptimizeFunctions"),
    "tfg-prepare-attrs-export": ("export", "PrepareAttrsExport"),
    "tfg-propagate-const": ("cutting", "PropagateConst"),
    "tfg-prune": ("cleanup", "Prune"),
    "tfg-region-to-functional": ("regions", "RegionToFunctional"),
    "tfg-remapper": ("simplify", "Remapper"),
    "tfg-remove-dropout": ("simplify", "RemoveDropout"),
    "tfg-remove-identities": ("cleanup", "RemoveIdentities"),
    "tfg-remove-unused-parameters": ("functions", "RemoveUnusedParameters"),
    "tfg-set-batch-size": ("cutting", "SetBatchSize"),
    "tfg-shape-inference": ("folding", "InferShapes"),
    "tfg-shard-from-neighbors": ("cutting", "ShardFromNeighbors"),
    "tfg-simplify-arithmetic": ("simplify", "SimplifyArithmetic"),
    "tfg-simplify-chains": ("simplify", "SimplifyChains"),
    "tfg-simplify-control-edges": ("cleanup", "SimplifyControlEdges"),
    "tfg-specialize": ("functions", "Specialize"),
    "tfg-strip-debug": ("cleanup", "StripDebug"),
    "tfg-strip-default-attrs": ("export", "StripDefaultAttrs"),
    "tfg-strip-fake-quant": ("precision", "StripFakeQuant"),
    "tfg-tensor-list-const": ("cutting", "TensorListConst"),
    "tfg-to-checked-form": ("backends", "ToCheckedForm"),
    "tfg-toposort": ("cleanup", "Toposort"),
    "tfg-trim-functions": ("functions", "TrimFunctions"),
    "tfg-unroll-loops": ("regions", "UnrollLoops"),
}


def _pass_class(name: str) -> type[ModulePass]:
    """A pass's name leads to its file: `tfg-cf-sink` is in `cf_sink.py`."""
    family, class_name = _FAMILIES_AND_CLASSES[name]
    file = name.removeprefix("tfg-").replace("-", "_")
    return resolve_name(f"tfg_dialect.transforms.{family}.{file}:{class_name}")


PASSES: dict[str, Callable[[], type[ModulePass]]] = {
    name: partial(_pass_class, name) for name in _FAMILIES_AND_CLASSES
}
