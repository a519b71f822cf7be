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
    """Replaces what is known before a run with constants, and erases what only that used.

    - A pure node whose inputs are constants becomes a constant of the same name.
    - So does a shape, or a part of one, that is known. A Reshape to a computed shape with one unknown
      size gets a constant shape with -1 there.
    - An If or a Case on a constant becomes a call of the branch that it takes, also if that is a region.
    - A Switch on a constant goes, with its dead branch and that branch's inputs to Merges. The constant
      may come from outside the TF1 loop or branch that the Switch is in.

    Control edges and deadness are kept, and feeds are never looked through. A node stays if it would
    fail, has no kernel, or would make the graph grow too much. It also stays if its float result might
    differ from TensorFlow's in the last bits, as that of Exp, Rsqrt or a long sum may. Weights that are stored
    in 16 bits or fewer keep the Cast or the Dequantize that expands them.
    """

    name = "tfg-constant-folding"
    forms = Form.REGIONS

    max_growth: int = field(
        default=65536,
        metadata={"help": "the bytes that one fold may add to the graph; all together may add 8 times that"},
    )
    approximate: tuple[str, ...] = field(
        default=(), metadata={"help": "ops to fold even if they match TensorFlow only within rounding"}
    )
    fast_math: bool = field(default=False, metadata={"help": "fold all ops that match within rounding"})
    feeds: tuple[str, ...] = field(default=(), metadata={"help": "more tensors never to look through"})
    fetches: tuple[str, ...] = field(default=(), metadata={"help": "more tensors that keep their names"})
    pattern_category: int = field(default=0, metadata={"help": "as in TensorFlow: 0 and 1 fold, 2 does not"})
    disable_compressed_tensor_optimization: bool = ignored_option(False)
    fold_quantization_emulation: bool = field(
        default=True, metadata={"help": "also fold fake quantization and Dequantize, which converters read"}
    )
    rounding: bool = field(
        default=False,
        metadata={"help": "like fast-math, but not where a last bit could decide an integer or a comparison"},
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
