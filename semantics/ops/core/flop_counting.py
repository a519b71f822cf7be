"""The one way to count the floating-point operations of an op."""

from __future__ import annotations

from collections.abc import Sequence

from tfg_dialect.dtypes import DType
from tfg_dialect.errors import TfgError
from tfg_dialect.ir import traits
from tfg_dialect.ir.node import node_class
from tfg_dialect.ir.signatures import Signature
from tfg_dialect.semantics.errors import Unsupported
from tfg_dialect.semantics.ops.core.expansion import ExpansionStep, expansion_of
from tfg_dialect.semantics.ops.core.faults import declared_dtypes
from tfg_dialect.semantics.ops.core.inference import has_shape_rule, infer
from tfg_dialect.semantics.ops.core.record_table import record_of
from tfg_dialect.semantics.ops.core.records import OpRecord
from tfg_dialect.semantics.ops.shape_support.flop_rules import NodeShapes
from tfg_dialect.semantics.ops.shape_support.symbols import Size, multiply, sum_of
from tfg_dialect.semantics.ops.shape_support.tensor_info import UNKNOWN, TensorInfo

__all__ = ["count_flops"]

_WITHOUT_ARITHMETIC = (
    traits.AssignsVariable,
    traits.Constant,
    traits.CreatesList,
    traits.Feedable,
    traits.FillsLike,
    traits.Forwards,
    traits.FunctionBoundary,
    traits.ImmutableTable,
    traits.MeasuresShape,
    traits.MovesData,
    traits.ReadsVariable,
    traits.Reinterprets,
    traits.Restores,
    traits.V1ControlFlow,
    traits.Variable,
)


def count_flops(op_name: str, signature: Signature | None, node: NodeShapes) -> Size | None:
    """None if the op has no rule, or the rule needs a rank that is unknown. Functions are the caller's to add."""
    try:
        return _count(op_name, signature, node)
    except (TfgError, ValueError, IndexError):  # As from a shape rule, for shapes that do not fit the op.
        return None


def _count(op_name: str, signature: Signature | None, node: NodeShapes) -> Size:
    op_class = node_class(op_name)
    if any(map(op_class.has_trait, _WITHOUT_ARITHMETIC)):
        return 0
    if signature is None:
        raise Unsupported("the op is unknown")
    inputs, outputs = (declared_dtypes(side, node.attrs) for side in (signature.inputs, signature.outputs))
    if inputs is None or outputs is None:
        raise Unsupported("its types are unknown")
    record = record_of(op_name, signature)
    # An op that nothing is known of may compute with floats inside, as one that decodes an image does.
    is_known = record is not None or op_class.has_trait(traits.DoesNothing)
    if is_known and not any(map(_may_hold_floats, [*inputs, *outputs])):
        return 0
    if record is not None and record.flops is not None:
        return record.flops(node)
    if (fixed := op_class.get_trait(traits.FlopsPerElement)) is not None:
        return multiply([fixed.count, *node.output()])
    if op_class.has_trait(traits.Elementwise):
        return multiply(node.output())
    if record is None or record.decomposition is None:
        raise Unsupported("the op has no FLOP rule")
    return _count_steps(record, signature, inputs, node)


def _may_hold_floats(dtype: DType | None) -> bool:
    if dtype is None or dtype.base in (DType.VARIANT, DType.RESOURCE):
        return True
    return dtype.is_inexact


def _count_steps(
    record: OpRecord, signature: Signature, dtypes: Sequence[DType | None], node: NodeShapes
) -> Size:
    counts: list[Size] = []

    def take(step: ExpansionStep, inputs: list[TensorInfo]) -> list[TensorInfo]:
        outputs = [UNKNOWN] * step.output_count
        if has_shape_rule(step.op_type):
            outputs = infer(step.op_type, inputs, step.attrs, step.signature)
        counts.append(_count(step.op_type, step.signature, NodeShapes(inputs, outputs, step.attrs)))
        return outputs

    expansion_of(record, signature, dtypes, node.attrs, _counts_by_steps).run(node.inputs, take)
    return sum_of(counts)


def _counts_by_steps(record: OpRecord) -> bool:
    op_class = node_class(record.name)
    stated = (*_WITHOUT_ARITHMETIC, traits.Elementwise, traits.FlopsPerElement)
    return record.flops is None and not any(map(op_class.has_trait, stated))
