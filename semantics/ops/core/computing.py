"""The one way to run an op on values, by its kernel or by its decomposition."""

from __future__ import annotations

from collections import ChainMap
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NoReturn

import numpy as np

from tfg_dialect.dtypes import DType
from tfg_dialect.errors import OpBug, TfgError, within
from tfg_dialect.ir.op_traits import op_has_trait
from tfg_dialect.ir.signatures import Signature
from tfg_dialect.ir.tensor import Array
from tfg_dialect.ir.traits import HasEffects
from tfg_dialect.semantics.errors import KernelError, Unsupported
from tfg_dialect.semantics.ops.core.expansion import Expansion, ExpansionStep, expansion_of
from tfg_dialect.semantics.ops.core.faults import blame, declared_dtypes, known_signature
from tfg_dialect.semantics.ops.core.op_parts import Part
from tfg_dialect.semantics.ops.core.record_table import record_of
from tfg_dialect.semantics.ops.core.records import OpRecord
from tfg_dialect.semantics.ops.core.size_limit import require_room
from tfg_dialect.semantics.ops.kernel_support.exactness import KernelRun
from tfg_dialect.semantics.ops.kernel_support.float_mode import on_flushed_inputs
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
    "BoundKernel",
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
    with within(op_name), np.errstate(all="ignore"):
        return BoundKernel(op_name, attrs, state, node_name, signature)(inputs)


class BoundKernel:
    """An op with its attributes, to be run any number of times. Call it with NumPy's warnings off.

    It fails as `evaluate` does, but does not name the op.
    """

    def __init__(
        self,
        op_name: str,
        attrs: Mapping[str, Any],
        state: SessionState | None = None,
        node_name: str = "",
        signature: Signature | None = None,
    ) -> None:
        self._op_name, self._attrs, self._signature = op_name, attrs, signature
        self._state, self._node_name = state, node_name
        self._record = record_of(op_name, signature)
        self._keywords: dict[str, Any] | None = None
        self._steps: list[BoundKernel] = []
        self._expansion: Expansion | None = None

    def __call__(self, inputs: Sequence[RuntimeValue]) -> list[RuntimeValue]:
        record = self._record
        if record is None or record.kernel is None:
            return self._decomposed([*map(dereference, inputs)])
        kept = record.takes_ref
        arguments: list[Any] = [*inputs[:kept], *map(dereference, inputs[kept:])]
        if not record.takes_handles and any(isinstance(x, Resource | TensorList) for x in arguments):
            raise Unsupported("resources and tensor lists are not implemented for this op")
        _require_types(record, arguments, self._attrs)
        try:
            return _as_values(record.kernel.function(*arguments, **self._picked(record.kernel)))
        except Exception as error:
            self._fail(error, arguments)

    @property
    def has_no_effects(self) -> bool:
        """After a call: whether the kernel, or each step of the decomposition, is stateless."""
        signature = self._signature or known_signature(self._op_name)
        if signature is None or signature.is_stateful or op_has_trait(self._op_name, HasEffects):
            return False
        return "state" not in (self._keywords or ()) and all(step.has_no_effects for step in self._steps)

    def repeated(self, flushed: Sequence[bool] | None) -> Callable[..., list[RuntimeValue]] | None:
        """After a call that succeeded: a quicker one for inputs of the same kinds and types, none of them a `Ref`.

        It takes them as arguments. `flushed` says which hold no subnormal, and is None for 16-bit floats.
        """
        if self._record is None or self._record.kernel is None:
            return None
        function, keywords, fail = self._record.kernel.function, self._keywords or {}, self._fail
        if flushed is not None:
            function = on_flushed_inputs(function, flushed)

        def run(*inputs: Any) -> list[RuntimeValue]:
            try:
                results = function(*inputs, **keywords)
                return [results] if type(results) is np.ndarray else _as_values(results)
            except Exception as error:
                fail(error, inputs)

        return run

    def _picked(self, kernel: Part) -> dict[str, Any]:
        if self._keywords is None:
            offered: Any = self._attrs
            if "state" in kernel.keywords or "node_name" in kernel.keywords:
                if self._state is None and "state" in kernel.keywords:
                    raise Unsupported("this op needs a session's state")
                offered = ChainMap({"state": self._state, "node_name": self._node_name}, offered)
            self._keywords = kernel.pick(offered)
        return self._keywords

    def _fail(self, error: Exception, inputs: Sequence[Any]) -> NoReturn:
        assert self._record is not None and self._record.kernel is not None
        if isinstance(error, TfgError | OpBug | MemoryError):
            raise error
        if isinstance(error, ValueError | IndexError | OverflowError):
            raise KernelError(str(error)) from error
        signature = self._signature or known_signature(self._op_name)
        raise blame(error, self._record.kernel, signature, inputs, self._attrs) from error

    def _decomposed(self, values: list[RuntimeValue]) -> list[RuntimeValue]:
        if self._expansion is None:
            self._expansion = _expansion(self._record, values, self._attrs, self._signature)
            self._steps = [
                BoundKernel(step.op_type, step.attrs, self._state, self._node_name)
                for step in self._expansion.steps
            ]
        kernels = iter(self._steps)

        def apply(step: ExpansionStep, inputs: list[RuntimeValue]) -> list[RuntimeValue]:
            require_room(step.op_type, inputs, step.attrs)
            with within(step.op_type):
                return next(kernels)(inputs)

        return self._expansion.run(values, apply)


def _as_values(results: Any) -> list[RuntimeValue]:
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
    if type(result) is np.ndarray or isinstance(result, Resource | Ref | TensorList):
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
