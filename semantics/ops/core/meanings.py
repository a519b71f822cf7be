"""The one way to apply an op to symbolic tensors: by its SMT meaning, its steps, or as an unknown function."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from enum import Enum, auto
from typing import Any

from tfg_dialect.dtypes import DType
from tfg_dialect.ir.op_traits import op_has_trait
from tfg_dialect.ir.signatures import Signature
from tfg_dialect.ir.traits import Elementwise, HasEffects
from tfg_dialect.semantics.errors import KernelError, Unsupported, require
from tfg_dialect.semantics.ops.core.expansion import ExpansionStep, expansion_of
from tfg_dialect.semantics.ops.core.faults import declared_dtypes, known_signature, node_problems
from tfg_dialect.semantics.ops.core.record_table import record_of
from tfg_dialect.semantics.ops.core.records import OpRecord
from tfg_dialect.semantics.ops.kernel_support.type_sets import FLOATS
from tfg_dialect.semantics.ops.smt_support.elementwise import map_elements
from tfg_dialect.semantics.ops.smt_support.scalars import Scalar
from tfg_dialect.semantics.ops.smt_support.tensors import SymbolicTensor
from tfg_dialect.semantics.ops.smt_support.unspecified import uninterpreted

__all__ = ["MeaningKind", "apply_meaning", "attribute_key", "meaning_kind"]


class MeaningKind(Enum):
    STATED = auto()
    STEPS = auto()
    UNINTERPRETED = auto()


def meaning_kind(record: OpRecord) -> MeaningKind | None:
    """Where an op gets its SMT meaning from. One of its steps may still lack one."""
    if record.smt is not None:
        return MeaningKind.STATED
    if record.kernel is None and record.decomposition is not None and record.exact is not False:
        return MeaningKind.STEPS
    takes_floats = record.types is None or record.types.names & FLOATS.names
    if (record.kernel or record.decomposition) and takes_floats and op_has_trait(record.name, Elementwise):
        return MeaningKind.UNINTERPRETED
    return None


def apply_meaning(
    op_name: str,
    inputs: Sequence[SymbolicTensor],
    attrs: Mapping[str, Any],
    signature: Signature | None = None,
) -> list[SymbolicTensor]:
    """The outputs of an op. The current case is told on which conditions the op does not fail.

    Raises:
        ValueError: The op fails throughout the current case.
        Unsupported: The op has no meaning for these types and attributes.
    """
    record, signature = record_of(op_name, signature), signature or known_signature(op_name)
    kind = record and meaning_kind(record)
    if not record or not kind or not signature or signature.is_stateful or op_has_trait(op_name, HasEffects):
        raise Unsupported(f"{op_name} has no SMT meaning")
    dtypes = [x.dtype for x in inputs]
    for problem in node_problems(signature, dtypes, attrs):
        raise Unsupported(f"a {op_name} node is not valid: {problem}")
    if record.types is not None and inputs:
        require(dtypes[0].numpy in record.types, f"TensorFlow has no CPU kernel for {dtypes[0]}")
    try:
        if record.smt is not None:
            results = record.smt.function(*inputs, **record.smt.pick(attrs))
            return [results] if isinstance(results, SymbolicTensor) else list(results)
        if kind is MeaningKind.UNINTERPRETED:
            return [_unknown_function(signature, inputs, attrs)]
        return expansion_of(record, signature, dtypes, attrs, lambda inner: False).run(inputs, _take_step)
    except (Unsupported, KernelError) as error:
        raise Unsupported(f"{op_name}: {error}") from None


def _take_step(step: ExpansionStep, inputs: list[SymbolicTensor]) -> list[SymbolicTensor]:
    return apply_meaning(step.op_type, inputs, step.attrs, step.signature)


def attribute_key(attrs: Mapping[str, Any]) -> str:
    """Equal only for equal attributes. The `repr` of an array would leave elements out."""
    values = (
        (name, (value.dtype, value.shape, value.tobytes()) if hasattr(value, "tobytes") else value)
        for name, value in sorted(attrs.items())
    )
    return repr([*values])


def _unknown_element(*operands: Scalar, name: str, dtype: DType) -> Scalar:
    return uninterpreted(name, dtype, *operands)


def _unknown_function(
    signature: Signature, inputs: Sequence[SymbolicTensor], attrs: Mapping[str, Any]
) -> SymbolicTensor:
    """Only for floats, where a bad operand gives NaN. On integers the op might fail, as Pow does."""
    outputs = declared_dtypes(signature.outputs, attrs) or []
    if len(outputs) != 1 or outputs[0] is None or not inputs or not all(x.dtype.is_floating for x in inputs):
        raise Unsupported("it has no SMT meaning for these types")
    name = signature.name + attribute_key({name: attrs[name] for name in signature.attrs})
    return map_elements(_unknown_element, inputs, {"name": name, "dtype": outputs[0]})
