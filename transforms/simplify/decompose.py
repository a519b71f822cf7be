from __future__ import annotations

from dataclasses import dataclass, field

from xdsl.dialects.builtin import ModuleOp

from tfg_dialect.editing.body import Body
from tfg_dialect.errors import TfgError, did_you_mean
from tfg_dialect.forms.plain_form import Form
from tfg_dialect.ir.module import find_signature
from tfg_dialect.ir.signatures import tensorflow_op_names
from tfg_dialect.semantics.ops.core.record_table import decomposable_ops, record_of
from tfg_dialect.semantics.ops.core.records import OpRecord
from tfg_dialect.transforms.infrastructure.passes import TfgPass, edit_every_block
from tfg_dialect.transforms.rewriting.decomposing import Decomposer
from tfg_dialect.transforms.rewriting.remarks import remark

__all__ = ["Decompose"]


@dataclass(frozen=True)
class Decompose(TfgPass):
    """Replaces each op that is defined by simpler ops with those ops.

    The pass works in the graph, in functions and in regions, and also expands nested decompositions. The last
    new node takes the name of the original. All new nodes get its device and colocation, and run only when it
    would have run. Results may differ by rounding.

    A node is left unchanged, with a remark, if the decomposition does not cover its types or attributes, if
    the node or one of its steps has side effects, or if it reads a reference variable. Generic functions are
    skipped, so run `tfg-instantiate` first to give them types.
    """

    name = "tfg-decompose"
    forms = Form.REGIONS

    ops: tuple[str, ...] = field(
        default=(), metadata={"help": "Decompose only these ops. By default, all are decomposed."}
    )
    keep: tuple[str, ...] = field(default=(), metadata={"help": "Do not decompose these ops."})

    def run(self, module: ModuleOp) -> bool:
        self._check_options(module)
        decomposer = Decomposer(module, self._expands)

        def edit(body: Body) -> None:
            for node in body.nodes:
                if node.parent is not None and decomposer.wants(node):
                    try:
                        decomposer.decompose(node, body)
                    except TfgError as reason:
                        remark(node, f"not decomposed: {reason}")

        return edit_every_block(module, edit, generic=False)

    def _expands(self, record: OpRecord) -> bool:
        return record.name not in self.keep and (not self.ops or record.name in self.ops)

    def _check_options(self, module: ModuleOp) -> None:
        for name in self.ops:
            if (record := record_of(name)) is None or record.decomposition is None:
                raise TfgError(f"'{name}' has no decomposition{did_you_mean(name, decomposable_ops())}")
        # A back end may keep all the ops that its target has, whether or not they can be decomposed.
        for name in self.keep:
            if find_signature(module, name) is None and record_of(name) is None:
                raise TfgError(f"there is no op '{name}'{did_you_mean(name, tensorflow_op_names())}")
