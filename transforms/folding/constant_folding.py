from __future__ import annotations

from dataclasses import dataclass, field
from functools import partial

from xdsl.dialects.builtin import ModuleOp

from tfg_dialect.forms.plain_form import Form
from tfg_dialect.ir.module import concrete_bodies
from tfg_dialect.ir.node import NodeOp
from tfg_dialect.model.interface import interface_extended
from tfg_dialect.model.keys import entry_named
from tfg_dialect.semantics.analysis.manager import holding_analyses
from tfg_dialect.transforms.infrastructure.passes import TfgPass, edit_each_body, ignored_option
from tfg_dialect.transforms.rewriting.folding.evaluation import Declined, Evaluator, Inexact
from tfg_dialect.transforms.rewriting.folding.folder import Progress, fold_block
from tfg_dialect.transforms.rewriting.remarks import remark
from tfg_dialect.transforms.rewriting.stale_shapes import drop_refuted_shapes

__all__ = ["FoldConstants"]

_MAX_ROUNDS = 8


@dataclass(frozen=True)
class FoldConstants(TfgPass):
    """Replaces values that are known before a run with constants.

    - A pure node whose inputs are constants becomes a constant with the same name.
    - A known shape, or a known part of a shape, becomes a constant. If the target shape of a Reshape has
      exactly one unknown size, it becomes a constant with -1 in that place.
    - An If or a Case with a constant condition becomes a call of the branch that it takes. This also applies
      to branches that are regions.
    - A Switch with a constant predicate is removed, together with its dead branch and that branch's inputs to
      Merge nodes. The constant may come from outside the TF1 loop or branch that contains the Switch.

    Nodes that only the folded nodes used are removed. Control edges and dead values are preserved, and a fed
    tensor is never treated as a constant.

    A node is not folded if it would fail, if it has no kernel, or if the graph would grow too much. By
    default it is also not folded if its float result might differ from TensorFlow's in the last bits, as with
    Exp, Rsqrt or a long sum. Weights that are stored in 16 bits or fewer keep the Cast or Dequantize that
    expands them.
    """

    name = "tfg-constant-folding"
    forms = Form.REGIONS

    max_growth: int = field(
        default=65536,
        metadata={
            "help": "The number of bytes that one fold may add to the graph. All folds together may add 8 times "
            "as many."
        },
    )
    approximate: tuple[str, ...] = field(
        default=(),
        metadata={"help": "Fold these ops even if their results match TensorFlow's only within rounding."},
    )
    fast_math: bool = field(
        default=False, metadata={"help": "Fold all ops whose results match TensorFlow's within rounding."}
    )
    feeds: tuple[str, ...] = field(
        default=(),
        metadata={"help": "Treat these tensors as fed too, so that they are never taken for constants."},
    )
    fetches: tuple[str, ...] = field(
        default=(), metadata={"help": "Treat these tensors as fetched too, so that they keep their names."}
    )
    pattern_category: int = field(
        default=0,
        metadata={
            "help": "TensorFlow's option of this name. With 0 or 1 the pass folds, and with 2 it does nothing."
        },
    )
    disable_compressed_tensor_optimization: bool = ignored_option(False)
    fold_quantization_emulation: bool = field(
        default=True,
        metadata={
            "help": "Also fold fake quantization and Dequantize. Turn this off for a converter that reads those ops."
        },
    )
    rounding: bool = field(
        default=False,
        metadata={
            "help": "Like `fast-math`, except where the last bit of a float could decide an integer or a comparison."
        },
    )

    def run(self, module: ModuleOp) -> bool:
        if self.pattern_category == 2:
            return False
        if not (self.feeds or self.fetches):
            return self._fold(module)
        with interface_extended(module, entry_named(module, self.feeds, self.fetches)):
            return self._fold(module)

    def _fold(self, module: ModuleOp) -> bool:
        evaluator = Evaluator(
            self.max_growth,
            None if self.fast_math else self.approximate,
            self.fold_quantization_emulation,
            self.rounding,
        )
        changed, declined = False, dict[NodeOp, Declined]()
        # A sweep folds whole chains. Only shapes that it brought to light call for another.
        for _ in range(_MAX_ROUNDS):
            progress = Progress()
            with holding_analyses(module) as analyses:
                fold = partial(fold_block, analyses=analyses, evaluator=evaluator, progress=progress)
                progressed = edit_each_body(concrete_bodies(module), fold)
            changed, declined = changed or progressed, progress.declined
            if not (progressed and progress.used_shapes):
                break
        if changed:
            drop_refuted_shapes(module)
        _explain(
            {node: reason for node, reason in declined.items() if node.parent is not None},
            is_rounding=self.rounding,
        )
        return changed


def _explain(declined: dict[NodeOp, Declined], *, is_rounding: bool) -> None:
    for node, reason in declined.items():
        if isinstance(reason, Inexact):
            remedy = "the option fast-math" + ("" if is_rounding else ", or tfg-optimize{level=deployment}")
            remark(node, f"not folded, to keep TensorFlow's rounding; see {remedy}")
        else:
            remark(node, f"not folded: {reason}")
