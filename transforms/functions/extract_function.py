from __future__ import annotations

from dataclasses import dataclass, field
from typing import Self

from xdsl.dialects.builtin import ModuleOp
from xdsl.utils.arg_spec import ArgSpec

from tfg_dialect.forms.plain_form import Form
from tfg_dialect.ir.module import function_named
from tfg_dialect.transforms.infrastructure.passes import TfgPass
from tfg_dialect.transforms.rewriting.functions.standalone import function_to_graph

__all__ = ["ExtractFunction"]


@dataclass(frozen=True)
class ExtractFunction(TfgPass):
    """Replaces the graph with the body of one function, as in `tfg-extract-function{name=f}`.

    Each argument becomes a Placeholder with the argument's name, and each result becomes an Identity named
    `<result>_output_node_0`. These are the new feeds and fetches, and the function's control results are the
    new targets. The library keeps the functions that the new graph needs.
    """

    name = "tfg-extract-function"
    forms = Form.PLAIN

    function: str = field(
        metadata={"help": "The name of the function. This option can also be written as `name`."}
    )

    @classmethod
    def from_spec(cls, spec: ArgSpec) -> Self:
        # xDSL keeps the field `name` for the name of the pass.
        options = {"function" if key == "name" else key: value for key, value in spec.parameters.items()}
        return super().from_spec(ArgSpec(spec.name, options))

    def run(self, module: ModuleOp) -> bool:
        extracted = function_to_graph(function_named(module, self.function))
        for op in list(module.ops):
            op.detach()
        for op in list(extracted.ops):
            op.detach()
            module.body.block.add_op(op)
        module.attributes = extracted.attributes
        return True
