"""The one way to apply an op's shape rule."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

from tfg_dialect.errors import OpBug, TfgError, within
from tfg_dialect.ir.signatures import Signature
from tfg_dialect.semantics.errors import ShapeError, Unsupported
from tfg_dialect.semantics.ops.core.expansion import expansion_of
from tfg_dialect.semantics.ops.core.faults import blame, declared_dtypes, known_signature
from tfg_dialect.semantics.ops.core.record_table import record_of
from tfg_dialect.semantics.ops.core.records import OpRecord
from tfg_dialect.semantics.ops.shape_support.tensor_info import UNKNOWN, TensorInfo

__all__ = ["has_shape_rule", "infer"]


def has_shape_rule(op_name: str) -> bool:
    """Whether the op has one of its own, or a decomposition."""
    record = record_of(op_name)
    return record is not None and (record.shape or record.decomposition) is not None


def infer(
    op_name: str, inputs: Sequence[TensorInfo], attrs: Mapping[str, Any], signature: Signature | None = None
) -> list[TensorInfo]:
    """What holds of each output whenever the op succeeds.

    Raises:
        ShapeError: It cannot succeed on inputs of these shapes.
        TfgError: Nothing can be said, for lack of a rule or because the node is not valid.
        OpBug: The rule is faulty.
    """
    record = record_of(op_name, signature)
    if record is None or record.shape is None:
        with within(op_name):
            if record is None or record.decomposition is None:
                raise Unsupported("there is no shape rule for this op")
            return _infer_steps(record, inputs, attrs, signature or known_signature(op_name))
    try:
        results = record.shape.function(*inputs, **record.shape.pick(attrs))
        outputs = results if isinstance(results, list) else [results]
        return [out if isinstance(out, TensorInfo) else TensorInfo.of_shape(out) for out in outputs]
    except (TfgError, OpBug, MemoryError):
        raise
    except (ValueError, IndexError, OverflowError) as error:
        raise ShapeError(f"{op_name}: {error}") from error
    except Exception as error:
        constants = [info.constant for info in inputs]
        with within(op_name):
            raise blame(
                error, record.shape, signature or known_signature(op_name), constants, attrs
            ) from error


def _infer_steps(
    record: OpRecord, inputs: Sequence[TensorInfo], attrs: Mapping[str, Any], signature: Signature | None
) -> list[TensorInfo]:
    dtypes = declared_dtypes(signature.inputs, attrs) if signature else None
    if dtypes is None or len(dtypes) != len(inputs):
        raise Unsupported("the types of its inputs are not known")
    expansion = expansion_of(record, signature, dtypes, attrs, lambda inner: inner.shape is None)
    return expansion.run(
        inputs,
        lambda step, infos: (
            infer(step.op_type, infos, step.attrs, step.signature)
            if has_shape_rule(step.op_type)
            else [UNKNOWN] * step.output_count
        ),
    )
