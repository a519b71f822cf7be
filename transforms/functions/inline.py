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

    It inlines calls by name, PartitionedCall and StatefulPartitionedCall, nested ones too, in the
    graph and in every function that keeps a caller or never had one. A call in the graph leaves a
    node of its name. Side effects keep their order, and the body stays in the call's frame and branch.

    A call stays if its function is recursive, compiled by XLA, specialized, marked `_noinline`,
    `_implements` or `api_implements`, holds a node that depends on its own name, shares seeded random numbers or a
    resource between its calls, or has a custom gradient that a SymbolicGradient or a SavedModel's object
    graph may still need.

    With `compiled`, the calls of `tf.function(jit_compile=True)` are inlined too, and TensorFlow's own
    kernels run their nodes. Those may round differently and draw other random numbers. Such a call
    still stays if only XLA can run one of its nodes on a CPU. The bias after a grouped convolution
    becomes an AddV2, since TensorFlow would fuse a BiasAdd into a kernel that has no groups.
    """

    name = "tfg-inline"
    forms = Form.PLAIN

    aggressive: bool = aggressive_option()
    max_nodes: int = max_nodes_option()
    compiled: bool = field(default=False, metadata={"help": "also inline calls marked _XlaMustCompile"})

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
