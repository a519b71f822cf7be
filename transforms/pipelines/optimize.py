from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import cycle, islice

from xdsl.dialects.builtin import ModuleOp

from tfg_dialect.errors import LOG
from tfg_dialect.forms.plain_form import Form, forms_of
from tfg_dialect.ir.module import functions_of
from tfg_dialect.ir.regions import nested_nodes
from tfg_dialect.semantics.analysis.calls import referenced_names
from tfg_dialect.transforms.cleanup.cse import EliminateCommonSubexpressions
from tfg_dialect.transforms.cleanup.prune import Prune
from tfg_dialect.transforms.cleanup.remove_identities import RemoveIdentities
from tfg_dialect.transforms.cleanup.simplify_control_edges import SimplifyControlEdges
from tfg_dialect.transforms.cleanup.toposort import Toposort
from tfg_dialect.transforms.folding.constant_folding import FoldConstants
from tfg_dialect.transforms.folding.fold_weights import FoldWeights
from tfg_dialect.transforms.functions.optimize_functions import OptimizeFunctions
from tfg_dialect.transforms.functions.remove_unused_parameters import RemoveUnusedParameters
from tfg_dialect.transforms.infrastructure.passes import TfgPass, run_step
from tfg_dialect.transforms.rewriting.folding.evaluation import one_growth_limit
from tfg_dialect.transforms.rewriting.remarks import remarks_once
from tfg_dialect.transforms.rewriting.remedies import name_deciding_inputs, remedied_by
from tfg_dialect.transforms.rewriting.stale_shapes import drop_refuted_shapes
from tfg_dialect.transforms.simplify.simplify_arithmetic import SimplifyArithmetic
from tfg_dialect.transforms.simplify.simplify_chains import SimplifyChains

__all__ = ["Optimize"]

_MAX_ROUNDS = 50


@dataclass(frozen=True)
class Optimize(TfgPass):
    """Runs the passes that shrink a graph until nothing changes, and sorts the result.

    They are `tfg-prune`, `tfg-optimize-functions`, `tfg-simplify-control-edges`,
    `tfg-remove-identities`, `tfg-constant-folding` with its shape inference, `tfg-fold-weights`,
    `tfg-simplify-chains`, `tfg-simplify-arithmetic`, `tfg-cse` and `tfg-remove-unused-parameters`.
    It adds only standard ops. A remark says where an option or `tfg-bind` would let it do more.
    The two passes on functions need regions as functions, and outline them while they run.
    """

    name = "tfg-optimize"
    forms = Form.REGIONS

    fold_weights: bool = field(
        default=True, metadata={"help": "fold batch norms and biases, the only step that changes rounding"}
    )
    fast_math: bool = field(default=False, metadata={"help": "as for folding and arithmetic"})
    aggressive: bool = field(
        default=False, metadata={"help": "also inline functions marked _noinline or api_implements"}
    )

    def steps(self) -> list[TfgPass]:
        """The passes of one round."""
        folding: list[TfgPass] = [FoldWeights()] if self.fold_weights else []
        if self.fast_math or not self.fold_weights:  # Folding weights includes the exact folds.
            folding.append(FoldConstants(fast_math=self.fast_math))
        return [
            Prune(),
            OptimizeFunctions(aggressive=self.aggressive),
            SimplifyControlEdges(),
            RemoveIdentities(),
            *folding,
            SimplifyChains(),
            SimplifyArithmetic(self.fast_math),
            EliminateCommonSubexpressions(),
            RemoveUnusedParameters(),
        ]

    def run(self, module: ModuleOp) -> bool:
        with remarks_once(remedied_by(self, module)), one_growth_limit():
            changed = _to_fixed_point(self.steps(), module)
        if changed:
            drop_refuted_shapes(module)
        name_deciding_inputs(module)
        return run_step(Toposort(), module, convert=False) or changed


def _to_fixed_point(passes: Sequence[TfgPass], module: ModuleOp) -> bool:
    changed, idle, has_regions = False, 0, Form.REGIONS in forms_of(module)
    for step in islice(cycle(passes), _MAX_ROUNDS * len(passes)):
        is_needless = has_regions and _would_outline_in_vain(step, module)
        if not is_needless and run_step(step, module, convert=has_regions):
            changed, idle = True, 0
        else:
            idle += 1
        if idle == len(passes):
            return changed
    LOG.info("stopped after %d rounds; another run may shrink the graph further", _MAX_ROUNDS)
    return changed


def _would_outline_in_vain(step: TfgPass, module: ModuleOp) -> bool:
    """Turning regions into functions and back can cost nearly as much as all other steps together."""
    if Form.REGIONS in step.forms or functions_of(module):
        return False
    nodes = nested_nodes(module)
    if isinstance(step, RemoveUnusedParameters):
        return all(value.first_use is not None for node in nodes if node.regions for value in node.outputs)
    leaves = (node for node in nodes if not node.regions)
    return isinstance(step, OptimizeFunctions) and not any(map(referenced_names, leaves))
