"""What the signatures and records of ops allow a case to have."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from functools import cache
from typing import Any

import numpy as np

from tfg_dialect.dtypes import DType
from tfg_dialect.ir.op_traits import op_has_trait
from tfg_dialect.ir.python_values import to_python
from tfg_dialect.ir.signatures import ArgSpec, Signature
from tfg_dialect.ir.traits import Elementwise, HasEffects
from tfg_dialect.semantics.errors import KernelError
from tfg_dialect.semantics.ops.core.computing import has_kernel
from tfg_dialect.semantics.ops.core.faults import known_signature
from tfg_dialect.semantics.ops.core.inference import infer
from tfg_dialect.semantics.ops.core.record_table import record_of
from tfg_dialect.semantics.ops.shape_support.tensor_info import TensorInfo

__all__ = [
    "DTYPES",
    "MAX_ELEMENTS",
    "NoCase",
    "allowed_types",
    "is_index_input",
    "require_small",
    "runnable_ops",
    "signature_of",
    "spread_operands",
]

DTYPES = tuple(
    DType[name]
    for name in (
        *("FLOAT32", "INT32", "BOOL", "FLOAT64", "FLOAT16", "BFLOAT16", "INT64", "INT8", "INT16"),
        *("UINT8", "UINT16", "UINT32", "UINT64", "COMPLEX64", "COMPLEX128", "STRING"),
    )
)
"""The types that cases have. A counterexample gets the earliest that shows the mistake."""
MAX_ELEMENTS = 2**14


class NoCase(Exception):
    """The choices led to no valid graph."""


def runnable_ops(op_types: Sequence[str], input_count: int) -> list[str]:
    """Those that take so many inputs, and that the interpreter can run. Raises `NoCase` if there is none."""
    signatures = {name: known_signature(name) for name in op_types}
    fitting = [
        name
        for name, s in signatures.items()
        if s is not None and spread_operands(s, input_count) is not None
    ]
    pure = [
        name for name in fitting if not (signature_of(name).is_stateful or op_has_trait(name, HasEffects))
    ]
    if runnable := [name for name in pure if has_kernel(name)]:
        return runnable
    if pure or fitting:
        raise NoCase(
            f"{pure[0]} has no kernel" if pure else f"{fitting[0]} has side effects, so no rule matches it"
        )
    is_known = signatures[op_types[0]] is not None
    raise NoCase(
        f"{op_types[0]} " + (f"does not take {input_count} inputs" if is_known else "has no signature")
    )


def require_small(op_type: str, inputs: Sequence[Any], attrs: Mapping[str, Any]) -> None:
    """A Range or a Fill can make a huge result of small inputs."""
    record = record_of(op_type)
    if record and record.sized_by_values and all(isinstance(x, np.ndarray) for x in inputs):
        for result in infer(op_type, [*map(TensorInfo.of_constant, inputs)], attrs):
            if math.prod(filter(None, result.static_shape or ())) > 16 * MAX_ELEMENTS:
                raise KernelError(f"the result of {op_type} is too large for a test case")


def signature_of(op_type: str) -> Signature:
    signature = known_signature(op_type)
    assert signature is not None
    return signature


@cache
def spread_operands(signature: Signature, count: int) -> tuple[ArgSpec, ...] | None:
    """The input that each operand belongs to. Lists that share a length grow together, and others stay short."""
    lengths = dict.fromkeys(signature.inputs, 1)
    lists = [arg for arg in signature.inputs if arg.is_list]
    for arg in lists:
        lengths[arg] = signature.attrs[arg.number_attr or arg.type_list_attr].minimum or 0
    growing = [
        arg
        for arg in lists
        if arg.number_attr == lists[0].number_attr and (arg.number_attr or arg is lists[0])
    ]
    for arg in growing:
        lengths[arg] += max(count - sum(lengths.values()), 0) // len(growing[growing.index(arg) :])
    spread = tuple(arg for arg, length in lengths.items() for _ in range(length))
    return spread if len(spread) == count else None


@cache
def allowed_types(signature: Signature, type_attr: str) -> tuple[DType, ...]:
    stated, record = signature.attrs[type_attr].allowed, record_of(signature.name)
    allowed = [dtype for dtype in DTYPES if stated is None or dtype in to_python(stated)]
    if (
        record
        and record.types is not None
        and signature.inputs
        and signature.inputs[0].type_attr == type_attr
    ):
        return tuple(dtype for dtype in allowed if dtype.numpy in record.types)
    return tuple(allowed)


def is_index_input(signature: Signature, argument: ArgSpec) -> bool:
    name = argument.type_attr or argument.type_list_attr
    dtypes = allowed_types(signature, name) if name else [argument.dtype]
    return all(dtype and dtype.is_integer for dtype in dtypes) and not op_has_trait(
        signature.name, Elementwise
    )
