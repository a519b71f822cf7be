"""Finds passes by name, and runs them."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from xdsl.context import Context
from xdsl.dialects import get_all_dialects
from xdsl.dialects.builtin import ModuleOp
from xdsl.passes import ModulePass, PassPipeline, PassPipelineCallbackType
from xdsl.universe import Universe

from tfg_dialect.api.pipeline_text import PassText, split_pipeline
from tfg_dialect.api.plugins import PLUGIN_PASSES, load_installed_plugins
from tfg_dialect.api.verifying import verify
from tfg_dialect.bulk import collector_paused
from tfg_dialect.dialect import new_context
from tfg_dialect.errors import LOG, ResultChanged, TfgError, did_you_mean, within
from tfg_dialect.ir.verifier.nodes import NodeError
from tfg_dialect.ir.verifier.tolerance import tolerate_faults, warn_of
from tfg_dialect.model.interface import interface_held_fixed
from tfg_dialect.semantics.analysis.manager import caching_analyses
from tfg_dialect.transforms.infrastructure.registry import PASSES
from tfg_dialect.transforms.infrastructure.rewrite_log import logging_rewrites

if TYPE_CHECKING:
    from tfg_dialect.semantics.running.checker import CheckReport

__all__ = ["check_passes", "find_pass", "parse_passes", "run_passes", "run_pipeline"]


def find_pass(name: str) -> type[ModulePass]:
    load_installed_plugins()
    own = PASSES | PLUGIN_PASSES
    available = own if name in own else Universe.get_multiverse().all_passes
    if name not in available:
        hint = did_you_mean(name, PLUGIN_PASSES) or did_you_mean("tfg-" + name.removeprefix("tfg-"), PASSES)
        raise TfgError(f"there is no pass '{name}'{hint}")
    return available[name]()


def parse_passes(pipeline: str) -> list[ModulePass]:
    """The passes for text such as `tfg-cse,tfg-prune{option=value}`, also those of installed plugins."""
    return [_configured(text) for text in split_pipeline(pipeline)]


def _configured(text: PassText) -> ModulePass:
    pass_class = find_pass(text.name)
    try:
        return pass_class.from_spec(text.spec(pass_class))
    except ValueError as error:
        raise TfgError(f"{text.name}: {text.misfit(pass_class) or str(error).strip()}") from None


def _listed(passes: str | Iterable[ModulePass | str]) -> list[ModulePass]:
    items = [passes] if isinstance(passes, str) else passes
    return [found for item in items for found in (parse_passes(item) if isinstance(item, str) else [item])]


def _verify_result(previous: ModulePass | None, module: ModuleOp, _: ModulePass | None) -> None:
    if previous is not None:
        with within(f"after {previous.name}"):
            verify(module)


def run_passes(module: ModuleOp, passes: str | Iterable[ModulePass | str]) -> None:
    """Runs passes on the module in place, and verifies it after each."""
    listed = _listed(passes)
    warn_of(tolerate_faults(module))  # The first pass is not to blame for these.
    run_pipeline(module, listed, _verify_result)


def check_passes(
    module: ModuleOp,
    passes: str | Iterable[ModulePass | str],
    inputs: Mapping[str, Any] | None = None,
    *,
    seed: int = 0,
    tolerance: float | None = None,
    strict: bool = False,
    assets: Iterable[str | os.PathLike[str]] = (),
    between: PassPipelineCallbackType = _verify_result,
    context: Context | None = None,
) -> CheckReport:
    """Like `run_passes`, but runs the graph first and after each pass. Raises `ResultChanged` on a difference.

    Inputs that are not given are generated. What could not be run is logged as a warning, and is in the report.
    `strict` adds edge values to the inputs, and raises a `TfgError` if anything went unchecked. `assets` are
    files that the graph may read, besides those of a SavedModel.

    Args:
        module: It is changed in place.
        passes: As for `run_passes`.
        inputs: Arrays by the names of feeds.
        seed: That of the generated inputs.
        tolerance: The relative error that floats may have. By default it depends on their type.
        between: Is called with the pass before, the module and the pass after. By default it verifies.
        context: The xDSL context that the passes get.
    """
    from tfg_dialect.semantics.running.checker import Checker
    from tfg_dialect.semantics.running.checking.exports import Export

    def compare(previous: ModulePass | None, module: ModuleOp, following: ModulePass | None) -> None:
        if previous is not None:
            between(previous, module, following)
            try:
                checker.compare(previous.name, previous if isinstance(previous, Export) else None)
            except ResultChanged as error:
                if suspects := rewrites.patterns_at(error.first_node or "") or list(rewrites.counts):
                    error.args = (f"{error}\n  suspect: {', '.join(suspects)}",)
                raise
            rewrites.clear()
        between(None, module, following)

    listed = _listed(passes)
    warn_of(tolerate_faults(module))
    with interface_held_fixed(module), logging_rewrites() as rewrites:
        checker = Checker(module, inputs, seed, tolerance, strict, assets)
        run_pipeline(module, listed, compare, context)
    report = checker.report
    for name, reason in report.unchecked.items():
        LOG.warning("unchecked: %s: %s", name, reason)
    if strict and report.unchecked:
        raise TfgError(f"the strict check is incomplete: {report.summary()}")
    return report


@collector_paused()
def run_pipeline(
    module: ModuleOp,
    passes: Sequence[ModulePass],
    between: PassPipelineCallbackType,
    context: Context | None = None,
) -> None:
    if not passes:
        return
    # A plain conversion need not load these.
    from tfg_dialect.transforms.infrastructure.passes import TfgPass
    from tfg_dialect.transforms.rewriting.remarks import remarks_once

    def after(previous: ModulePass | None, module: ModuleOp, following: ModulePass | None) -> None:
        if previous is not None and not isinstance(previous, TfgPass):
            analyses.invalidate()
        try:
            between(previous, module, following)
        except NodeError as error:
            if patterns := rewrites.patterns_on(error.node):
                error.args = (f"{error}\n  written by: {', '.join(patterns)}",)
            raise
        rewrites.clear()

    with (
        interface_held_fixed(module),
        caching_analyses(module) as analyses,
        logging_rewrites() as rewrites,
        remarks_once(),
    ):
        PassPipeline(tuple(passes), after).apply(context or new_context(get_all_dialects()), module)
