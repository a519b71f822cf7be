from __future__ import annotations

from dataclasses import dataclass, field

from xdsl.dialects.builtin import ModuleOp

from tfg_dialect.editing.body import Body
from tfg_dialect.errors import within
from tfg_dialect.forms.plain_form import Form
from tfg_dialect.ir.module import bodies_of, functions_of
from tfg_dialect.ir.ops import FuncOp
from tfg_dialect.model.interface import stated_interface
from tfg_dialect.semantics.analysis.calls import differentiated_in, reachable_functions
from tfg_dialect.transforms.infrastructure.passes import TfgPass, edit_every_block
from tfg_dialect.transforms.rewriting.functions.call_sites import live_bodies
from tfg_dialect.transforms.rewriting.functions.nested_inlining import NestedInliner, aggressive_option
from tfg_dialect.transforms.rewriting.functions.node_budget import max_nodes_option
from tfg_dialect.transforms.rewriting.grouped_convolutions import keep_groups_unfused
from tfg_dialect.transforms.rewriting.remarks import remark

__all__ = ["Inline"]


@dataclass(frozen=True)
class Inline(TfgPass):
    """Replaces calls with the bodies of their functions.

    The pass inlines calls by name, PartitionedCall and StatefulPartitionedCall, including nested calls. It
    works in the graph, and in every function except those that lose their last caller. In the graph, a node
    with the call's name remains, so that it can still be fetched. Side effects keep their order, and the
    inlined nodes run in the same TF1 loop and branch as the call did.

    A call is not inlined if its function:

    - is recursive, is compiled by XLA, or was made by `tfg-specialize`;
    - is marked `_noinline`, `_implements` or `api_implements`;
    - contains a node whose behavior depends on its own name;
    - has seeded random numbers or a resource that several calls share;
    - has a custom gradient that a SymbolicGradient or a SavedModel's object graph may still need.

    With `compiled`, calls of `tf.function(jit_compile=True)` are inlined too, so TensorFlow's own kernels run
    their nodes instead of XLA. Those kernels may round differently and draw different random numbers. Such a
    call is still kept if only XLA can run one of its nodes on a CPU. A bias after a grouped convolution
    becomes an AddV2, because TensorFlow would fuse a BiasAdd into a kernel that does not support groups.
    """

    name = "tfg-inline"
    forms = Form.PLAIN

    aggressive: bool = aggressive_option()
    max_nodes: int = max_nodes_option()
    compiled: bool = field(
        default=False, metadata={"help": "Also inline calls that are marked `_XlaMustCompile`."}
    )

    def run(self, module: ModuleOp) -> bool:
        if not functions_of(module):
            return False
        inliner, changed = (
            NestedInliner(module, self.max_nodes, self.aggressive, compiled=self.compiled),
            False,
        )
        differentiated = _differentiated(module) if inliner.gradients else set[str]()
        for op in live_bodies(module, inliner.calls):
            body = Body(op)
            with within(op.describe()):
                kept = inliner.inline_calls(
                    body, is_differentiated=isinstance(op, FuncOp) and op.sym_name in differentiated
                )
            for node, reason in kept.items():
                remark(node, reason)
            changed |= body.changed
        if changed and self.compiled:
            edit_every_block(module, keep_groups_unfused, generic=False)
        return changed


def _differentiated(module: ModuleOp) -> set[str]:
    """The functions whose bodies TensorFlow may yet differentiate."""
    functions = functions_of(module)
    names = {name for body in bodies_of(module) for name in differentiated_in(body)}
    names = names.union(stated_interface(module).functions) & functions.keys()
    return names | reachable_functions(module, (functions[name] for name in names))
