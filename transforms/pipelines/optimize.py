from __future__ import annotations

from dataclasses import dataclass, field

from xdsl.dialects.builtin import ModuleOp

from tfg_dialect.errors import TfgError, did_you_mean
from tfg_dialect.forms.plain_form import Form
from tfg_dialect.ir.module import functions_of
from tfg_dialect.ir.regions import nested_nodes
from tfg_dialect.semantics.analysis.calls import referenced_names
from tfg_dialect.transforms.cleanup.cse import EliminateCommonSubexpressions
from tfg_dialect.transforms.cleanup.prune import Prune
from tfg_dialect.transforms.cleanup.remove_identities import RemoveIdentities
from tfg_dialect.transforms.cleanup.simplify_control_edges import SimplifyControlEdges
from tfg_dialect.transforms.cleanup.toposort import Toposort
from tfg_dialect.transforms.folding.constant_folding import FoldConstants
from tfg_dialect.transforms.folding.fix_list_shapes import FixListShapes
from tfg_dialect.transforms.folding.fold_weights import FoldWeights
from tfg_dialect.transforms.functions.optimize_functions import OptimizeFunctions
from tfg_dialect.transforms.functions.remove_unused_parameters import RemoveUnusedParameters
from tfg_dialect.transforms.infrastructure.fixed_point import FixedPoint
from tfg_dialect.transforms.infrastructure.passes import TfgPass, run_step
from tfg_dialect.transforms.infrastructure.patterns import name_of
from tfg_dialect.transforms.infrastructure.skipping import skipping
from tfg_dialect.transforms.rewriting.folding.evaluation import one_growth_limit
from tfg_dialect.transforms.rewriting.functions.nested_inlining import aggressive_option
from tfg_dialect.transforms.rewriting.remarks import remarks_once
from tfg_dialect.transforms.rewriting.remedies import name_deciding_inputs, remedied_by
from tfg_dialect.transforms.rewriting.stale_shapes import drop_refuted_shapes
from tfg_dialect.transforms.rules import RulePass
from tfg_dialect.transforms.simplify.remove_dropout import RemoveDropout
from tfg_dialect.transforms.simplify.simplify_arithmetic import SimplifyArithmetic
from tfg_dialect.transforms.simplify.simplify_chains import SimplifyChains

__all__ = ["Optimize"]

_LEVELS = ("exact", "standard", "deployment")


@dataclass(frozen=True)
class Optimize(TfgPass):
    """Shrinks a graph by repeating the simplifying passes until nothing changes.

    Its steps are `tfg-prune`, `tfg-optimize-functions`, `tfg-simplify-control-edges`,
    `tfg-remove-identities`, `tfg-constant-folding`, `tfg-remove-dropout`, `tfg-fold-weights`,
    `tfg-simplify-chains`, `tfg-simplify-arithmetic`, `tfg-cse` and `tfg-remove-unused-parameters`. It ends
    with `tfg-fix-list-shapes` and `tfg-toposort`.

    The option `level` says how much results may change:

    - `exact` preserves every bit of the results.
    - `standard` also folds batch norms and biases into weights, which changes rounding.
    - `deployment` also folds constants that match TensorFlow's only within rounding, and removes biases that
      are all zeros. The exports to ONNX and StableHLO use this level.

    The pass adds only standard TensorFlow ops, and leaves quantization and compressed weights unchanged. A
    remark tells you where an option or `tfg-bind` would let it do more. Regions are converted to functions
    while `tfg-optimize-functions` and `tfg-remove-unused-parameters` run.
    """

    name = "tfg-optimize"
    forms = Form.REGIONS

    fold_weights: bool = field(
        default=True,
        metadata={"help": "Fold batch norms and biases into weights. The level `exact` never does this."},
    )
    fast_math: bool = field(
        default=False,
        metadata={
            "help": "Turn on `fast-math` in `tfg-constant-folding` and `tfg-simplify-arithmetic`. This can change "
            "rounding, a NaN or the sign of a zero."
        },
    )
    aggressive: bool = aggressive_option()
    level: str = field(
        default="standard",
        metadata={"help": "How much results may change: `exact`, `standard` or `deployment`."},
    )
    skip: tuple[str, ...] = field(
        default=(),
        metadata={"help": "The steps and rules to leave out, such as `tfg-cse` or `fold_batch_norm`."},
    )

    def __post_init__(self) -> None:
        if self.level not in _LEVELS:
            raise TfgError(f"the level must be exact, standard or deployment, not '{self.level}'")
        if self.level == "exact" and self.fast_math:
            raise TfgError("fast-math changes results, which the level exact rules out")
        for name in self.skip:
            if name not in (known := _skippable_names()):
                hint = did_you_mean(name, known) or f"; they are {', '.join(known)}"
                raise TfgError(f"there is no step or rule '{name}' to skip{hint}")

    def steps(self) -> list[TfgPass]:
        """The passes of one round."""
        folds_weights = self.fold_weights and self.level != "exact" and FoldWeights.name not in self.skip
        steps = [
            Prune(),
            OptimizeFunctions(aggressive=self.aggressive),
            SimplifyControlEdges(),
            RemoveIdentities(),
            FoldConstants(
                approximate=FoldWeights.approximated if folds_weights else (),
                fast_math=self.fast_math,
                rounding=self.level == "deployment",
                fold_quantization_emulation=False,
            ),
            RemoveDropout(),
            FoldWeights(fold_constants=False),
            SimplifyChains(),
            SimplifyArithmetic(self.fast_math, rounding=self.level == "deployment"),
            EliminateCommonSubexpressions(),
            RemoveUnusedParameters(),
        ]
        return [step for step in steps if folds_weights or not isinstance(step, FoldWeights)]

    def run(self, module: ModuleOp) -> bool:
        with skipping(self.skip):
            with remarks_once(remedied_by(self, module)), one_growth_limit():
                changed = self._shrink(module)
                # Lists come last, since proving their shapes takes two more analyses of the whole module.
                if run_step(FixListShapes(), module, convert=False):
                    self._shrink(module)
                    changed = True
            if changed:
                drop_refuted_shapes(module)
            name_deciding_inputs(module)
            return run_step(Toposort(), module, convert=False) or changed

    def _shrink(self, module: ModuleOp) -> bool:
        return FixedPoint(self.steps(), _edits_bodies_one_by_one, _would_outline_in_vain).reach(module)


def _skippable_names() -> list[str]:
    steps = [*Optimize(fast_math=True).steps(), FixListShapes(), Toposort()]
    rules = (rule for step in steps if isinstance(step, RulePass) for rule in step.active_rules())
    return [*(step.name for step in steps), *OptimizeFunctions.step_names, *map(name_of, rules)]


def _edits_bodies_one_by_one(step: TfgPass) -> bool:
    return not isinstance(step, OptimizeFunctions | RemoveUnusedParameters)


def _would_outline_in_vain(step: TfgPass, module: ModuleOp) -> bool:
    """Turning regions into functions and back can cost nearly as much as all other steps together."""
    if Form.REGIONS in step.forms or functions_of(module):
        return False
    nodes = nested_nodes(module)
    if isinstance(step, RemoveUnusedParameters):
        return all(value.first_use is not None for node in nodes if node.regions for value in node.outputs)
    leaves = (node for node in nodes if not node.regions)
    return isinstance(step, OptimizeFunctions) and not any(map(referenced_names, leaves))
