from __future__ import annotations

from dataclasses import dataclass, field

from xdsl.dialects.builtin import ModuleOp

from tfg_dialect.errors import TfgError, did_you_mean
from tfg_dialect.forms.checked_form import lowered_main, main_function
from tfg_dialect.forms.obstacles import Obstacles
from tfg_dialect.forms.plain_form import Form
from tfg_dialect.ir.regions import REGION_CLASSES
from tfg_dialect.transforms.backends.to_checked_form import ToCheckedForm, decompose_all_but
from tfg_dialect.transforms.infrastructure.passes import TfgPass
from tfg_dialect.transforms.rewriting.checked_form.conversion import replace_content
from tfg_dialect.transforms.rewriting.stablehlo.patterns import lower_function
from tfg_dialect.transforms.rewriting.stablehlo.table import all_lowerings

__all__ = ["LowerToStablehlo"]


@dataclass(frozen=True)
class LowerToStablehlo(TfgPass):
    """Converts the graph into a `func.func` named `main` that consists of StableHLO ops.

    If necessary, the pass first runs `tfg-to-checked-form`, and `tfg-decompose` for ops that have no lowering
    of their own. All sizes must be known. One error lists everything that cannot be lowered.
    """

    name = "tfg-lower-to-stablehlo"
    forms = ~Form.PLAIN

    partial: bool = field(
        default=False,
        metadata={
            "help": "Keep the nodes that cannot be lowered beside the StableHLO ops, instead of failing."
        },
    )
    ops: tuple[str, ...] = field(
        default=(), metadata={"help": "Lower only these ops. This implies `partial`."}
    )
    weights_as_arguments: bool = field(
        default=False,
        metadata={
            "help": "Make the weights arguments of `main` instead of constants, as in `tfg-to-checked-form`."
        },
    )

    def run(self, module: ModuleOp) -> bool:
        known = [*all_lowerings(), *(op_class.op_type for op_class in REGION_CLASSES.values())]
        for name in self.ops:
            if name not in known:
                raise TfgError(f"'{name}' has no lowering{did_you_mean(name, known)}")
        if lowered_main(module) is not None:
            if self.weights_as_arguments:
                raise TfgError(
                    "the module is already lowered; set weights-as-arguments on the pass that lowers it"
                )
            return False
        obstacles, is_partial = Obstacles(), self.partial or bool(self.ops)
        function = ToCheckedForm(weights_as_arguments=self.weights_as_arguments).convert(module, obstacles)
        if is_partial:
            obstacles.refuse("the graph cannot be converted to the checked form")
        replace_content(module, function)
        if not self.ops:
            decompose_all_but(all_lowerings(), module, obstacles)
        lower_function(main_function(module), obstacles, self.ops)
        if not is_partial:
            obstacles.refuse("the graph cannot be lowered to StableHLO")
        return True
