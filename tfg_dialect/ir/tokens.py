"""What a node's control token waits for.

Most nodes are strict: they start when all their operands are ready, and give all their outputs and their
token at once. The exceptions are TF1 control flow, and the nodes that TensorFlow may replace with the
nodes of their functions before it runs a graph:

| node | an output waits for | the token waits for |
|---|---|---|
| lowered If or Case | that result of the branch | the branch's control results |
| lowered While | that loop variable, and the body's control results | all loop variables |
| inlined PartitionedCall | that result | the control results |
| inlined call by name | that result | all results |

Each also waits for the node's control inputs and predicate, but for no other input that it does not use.
Whether a call is inlined depends on a session's options. So a pass must never assume that such a node
is strict, and must keep it strict unless `Runtime.is_lowered` says that it is not.
"""

from __future__ import annotations

from collections.abc import Sequence

from xdsl.ir import SSAValue

from tfg_dialect.ir.lookup import functions_in, module_of
from tfg_dialect.ir.marks import LOWER_CALL, LOWER_CONTROL_FLOW, is_marked
from tfg_dialect.ir.node import NodeOp
from tfg_dialect.ir.regions import LoopRegionOp, RegionOp
from tfg_dialect.ir.signatures import tensorflow_signature
from tfg_dialect.ir.traits import Branching, Merge, PartitionedCall, Switch
from tfg_dialect.xdsl_internals import operands_of

__all__ = ["asks_for_lowering", "awaited_operands", "may_be_expanded", "token_means_outputs"]


def asks_for_lowering(node: NodeOp) -> bool:
    """Whether the node is marked to be replaced with the nodes of its functions."""
    attributes = node.attributes
    if LOWER_CONTROL_FLOW not in attributes and LOWER_CALL not in attributes:
        return False
    return is_marked(node, LOWER_CALL if _is_call(node) else LOWER_CONTROL_FLOW)


def _is_call(node: NodeOp) -> bool:
    if node.has_trait(PartitionedCall):
        return True
    if tensorflow_signature(node.op_type) is not None or (module := module_of(node)) is None:
        return False
    return node.op_type in functions_in(module.body.block)


def may_be_expanded(node: NodeOp) -> bool:
    """Whether TensorFlow may replace the node with the nodes of its functions."""
    return asks_for_lowering(node) or _is_call(node)


def token_means_outputs(node: NodeOp) -> bool:
    """Whether waiting for the node's token is the same as waiting for any one of its outputs."""
    return not node.has_trait(Switch) and not may_be_expanded(node)


def awaited_operands(node: NodeOp) -> Sequence[SSAValue]:
    """The operands that are sure to be ready before any output of the node is, and before its token."""
    if node.has_trait(Merge):
        return node.control_inputs
    if not may_be_expanded(node):
        return operands_of(node)
    has_predicate = node.has_trait(Branching) or (
        isinstance(node, RegionOp) and not isinstance(node, LoopRegionOp)
    )
    return [*node.inputs[:has_predicate], *node.control_inputs]
