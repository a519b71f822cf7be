"""The one way to run an op on values, by its kernel or by its decomposition."""

from __future__ import annotations

from collections import ChainMap
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from tfg_dialect.dtypes import DType
from tfg_dialect.errors import OpBug, TfgError, within
from tfg_dialect.ir.signatures import Signature
from tfg_dialect.ir.tensor import Array
from tfg_dialect.semantics.errors import KernelError, Unsupported
from tfg_dialect.semantics.ops.core.expansion import Expansion, ExpansionStep, expansion_of
from tfg_dialect.semantics.ops.core.faults import blame, declared_dtypes, known_signature
from tfg_dialect.semantics.ops.core.record_table import record_of
from tfg_dialect.semantics.ops.core.records import OpRecord
from tfg_dialect.semantics.ops.core.size_limit import require_room
from tfg_dialect.semantics.ops.kernel_support.exactness import KernelRun
from tfg_dialect.semantics.ops.kernel_support.type_sets import require_type
from tfg_dialect.semantics.ops.kernel_support.values import (
    Ref,
    Resource,
    RuntimeValue,
    SessionState,
    TensorList,
    dereference,
)

__all__ = [
    "cpu_refuses",
    "evaluate",
    "evaluate_exactly",
    "has_kernel",
    "is_exact",
    "may_be_exact",
    "varies_by_runtime",
]


def has_kernel(op_name: str) -> bool:
    """Whether the op has one of its own, or a decomposition."""
    record = record_of(op_name)
    return record is not None and (record.kernel or record.decomposition) is not None


def evaluate(
    op_name: str,
    inputs: Sequence[RuntimeValue],
    attrs: Mapping[str, Any],
    *,
    state: SessionState | None = None,
    node_name: str = "",
    signature: Signature | None = None,
) -> list[RuntimeValue]:
    """Runs one op. Its outputs may be views of its inputs, so neither may be written to.

    Raises:
        KernelError: TensorFlow fails too.
        Unsupported: TensorFlow may have an answer, but there is none here.
        OpBug: The kernel is faulty.
    """
    with within(op_name):
        record = record_of(op_name, signature)
        if record is None or record.kernel is None:

            def apply(step: ExpansionStep, values: list[RuntimeValue]) -> list[RuntimeValue]:
                require_room(step.op_type, values, step.attrs)
                return evaluate(step.op_type, values, step.attrs, state=state, node_name=node_name)

            values = [*map(dereference, inputs)]
            return _expansion(record, values, attrs, signature).run(values, apply)

        kernel, kept = record.kernel, int(record.takes_ref)
        arguments: list[Any] = [*inputs[:kept], *map(dereference, inputs[kept:])]
        if not record.takes_handles and any(isinstance(x, Resource | TensorList) for x in arguments):
            raise Unsupported("resources and tensor lists are not implemented for this op")
        _require_types(record, arguments, attrs)
        offered: Any = attrs
        if "state" in kernel.keywords or "node_name" in kernel.keywords:
            if state is None and "state" in kernel.keywords:
                raise Unsupported("this op needs a session's state")
            offered = ChainMap({"state": state, "node_name": node_name}, offered)
        try:
            with np.errstate(all="ignore"):
                results = kernel.function(*arguments, **kernel.pick(offered))
        except (TfgError, OpBug, MemoryError):
            raise
        except (ValueError, IndexError, OverflowError) as error:
            raise KernelError(str(error)) from error
        except Exception as error:
            raise blame(error, kernel, signature or known_signature(op_name), arguments, attrs) from error
    if results is None:
        return []
    return [_as_value(result) for result in (results if isinstance(results, list | tuple) else [results])]


def _require_types(record: OpRecord, inputs: Sequence[Any], attrs: Mapping[str, Any]) -> None:
    if record.types is not None and inputs and isinstance(inputs[0], np.ndarray):
        # Quantized tensors are held as plain integers, so only the attribute tells.
        if isinstance(declared := attrs.get("T"), DType) and declared.is_quantized:
            raise Unsupported(f"arithmetic on {declared} is not implemented")
        require_type(inputs[0].dtype, record.types)


def _as_value(result: Any) -> RuntimeValue:
    if isinstance(result, Resource | Ref | TensorList):
        return result
    # NumPy unwraps the scalar results of its operations.
    return np.asarray(result, object if isinstance(result, bytes) else None)


def _expansion(
    record: OpRecord | None, inputs: Sequence[Any], attrs: Mapping[str, Any], signature: Signature | None
) -> Expansion:
    if record is None or record.decomposition is None:
        raise Unsupported("there is no kernel for this op")
    _require_types(record, inputs, attrs)
    signature = signature or known_signature(record.name)
    dtypes = declared_dtypes(signature.inputs, attrs) if signature else None
    if dtypes is None or len(dtypes) != len(inputs):
        dtypes = [DType.from_numpy(x.dtype) if isinstance(x, np.ndarray) else None for x in inputs]
    return expansion_of(record, signature, dtypes, attrs, _lacks_kernel)


def _lacks_kernel(record: OpRecord) -> bool:
    return record.kernel is None


def is_exact(op_name: str, result_type: DType) -> bool:
    """Whether a kernel's results of this type always have TensorFlow's bits, the sign and payload of a NaN aside."""
    record = record_of(op_name)
    if record is None or record.kernel is None:
        return False
    if result_type.is_complex:
        # Complex arithmetic takes several roundings. The kernels that only move data take any type.
        return bool(record.exact) and record.types is None
    return record.exact or not result_type.is_floating


def may_be_exact(op_name: str, result_types: Sequence[DType]) -> bool:
    """Whether `evaluate_exactly` is worth trying."""
    if (record := record_of(op_name)) is None:
        return False
    if record.kernel is None:
        return record.exact is not False
    return record.exact_if is not None or all(is_exact(op_name, dtype) for dtype in result_types)


class _InexactStep(Exception):
    pass


def evaluate_exactly(
    op_name: str, inputs: Sequence[Any], attrs: Mapping[str, Any], signature: Signature | None = None
) -> list[Any] | None:
    """Like `evaluate` outside a session, but None unless the results are sure to have TensorFlow's bits."""
    record = record_of(op_name, signature)
    if record is None or record.kernel is None:
        with within(op_name):
            return _take_steps_exactly(_expansion(record, inputs, attrs, signature), inputs)
    results: list[Any] = evaluate(op_name, inputs, attrs, signature=signature)
    dtypes = [_dtype_of(result) for result in results]
    if all(is_exact(op_name, dtype) for dtype in dtypes):
        return results
    if record.exact_if is None or not dtypes[0].is_floating:
        return None

    def run_on(others: Sequence[Array]) -> Any:
        return evaluate(op_name, others, attrs, signature=signature)[0]

    with np.errstate(all="ignore"):
        return results if record.exact_if(KernelRun(inputs, results[0], run_on)) else None


def _dtype_of(result: RuntimeValue) -> DType:
    try:
        return DType.from_numpy(result.dtype) if isinstance(result, np.ndarray) else DType.VARIANT
    except ValueError as error:
        raise Unsupported(str(error)) from None


def _take_steps_exactly(expansion: Expansion, inputs: Sequence[Any]) -> list[Any] | None:
    def apply(step: ExpansionStep, values: list[Any]) -> list[Any]:
        require_room(step.op_type, values, step.attrs)
        if (results := evaluate_exactly(step.op_type, values, step.attrs)) is None:
            raise _InexactStep
        return results

    try:
        return expansion.run(inputs, apply) if expansion.rounds_like_its_steps else None
    except _InexactStep:
        return None


def cpu_refuses(op_name: str, attrs: Mapping[str, Any]) -> bool:
    """Whether TensorFlow's CPU kernel rejects attributes that the kernel here takes."""
    record = record_of(op_name)
    return record is not None and record.cpu_refuses is not None and record.cpu_refuses(attrs)


def varies_by_runtime(op_name: str, attrs: Mapping[str, Any]) -> bool:
    """Whether each device and version of TensorFlow may give a result of its own."""
    record = record_of(op_name)
    return record is not None and record.varies_by_runtime is not None and record.varies_by_runtime(attrs)
