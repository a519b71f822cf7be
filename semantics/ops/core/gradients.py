"""The one way to apply an op's gradient rule."""

from __future__ import annotations

from collections.abc import Sequence

from xdsl.ir import SSAValue

from tfg_dialect.errors import OpBug, TfgError
from tfg_dialect.ir.node import NodeOp
from tfg_dialect.ir.types import dtype_of
from tfg_dialect.semantics.ops.core.builders import Backward, Gradients
from tfg_dialect.semantics.ops.core.faults import blame
from tfg_dialect.semantics.ops.core.op_parts import Part

__all__ = ["apply_gradient_rule"]


def apply_gradient_rule(rule: Part, g: Backward, node: NodeOp, incoming: Sequence[SSAValue]) -> Gradients:
    """The gradients of a node's inputs, from those of its outputs.

    Raises:
        TfgError: The rule declines, or the node is not valid.
        OpBug: The rule is faulty.
    """
    try:
        gradients = rule.function(g, node, *incoming)
        if isinstance(gradients, SSAValue | None) or not all(
            isinstance(x, SSAValue | None) for x in gradients
        ):
            raise TypeError("it must return a list of values, with None where nothing flows back")
        if len(gradients) != len(node.inputs):
            raise TypeError(f"it returns {len(gradients)} gradients for {len(node.inputs)} inputs")
    except (TfgError, OpBug, MemoryError):
        raise
    except Exception as error:
        raise blame(error, rule, node.signature, [*map(dtype_of, node.inputs)], node.attrs) from error
    return gradients
