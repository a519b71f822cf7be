"""What is known of how an op computes, and how a family states it."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from functools import cache
from types import MappingProxyType
from typing import TYPE_CHECKING, Any, NamedTuple

from tfg_dialect.errors import OpBug, did_you_mean
from tfg_dialect.ir.signatures import tensorflow_op_def, tensorflow_op_names
from tfg_dialect.semantics.ops.core.op_parts import Arguments, Part, PartKind
from tfg_dialect.semantics.ops.kernel_support.exactness import KernelRun
from tfg_dialect.semantics.ops.kernel_support.type_sets import TypeSet

if TYPE_CHECKING:
    from tfg_dialect.semantics.ops.kernel_support.samples import SampleRequest
    from tfg_dialect.semantics.ops.shape_support.flop_rules import FlopRule

__all__ = ["BUILT_IN", "OpRecord", "define"]

_EMPTY: Mapping[str, Sequence[Any]] = MappingProxyType({})


class OpRecord(NamedTuple):
    """One op. `define` explains the fields."""

    name: str
    kernel: Part | None = None
    decomposition: Part | None = None
    shape: Part | None = None
    gradient: Part | None = None
    types: TypeSet | None = None
    exact: bool | None = None
    exact_if: Callable[[KernelRun], bool] | None = None
    takes_handles: bool = False
    takes_ref: int = 0
    sized_by_values: bool = False
    cpu_refuses: Callable[[Mapping[str, Any]], bool] | None = None
    complex_gradient: bool = False
    varies_by_runtime: Callable[[Mapping[str, Any]], bool] | None = None
    sample_input: Callable[[SampleRequest], bytes] | None = None
    smt: Part | None = None
    sample_attrs: Mapping[str, Sequence[Any]] = _EMPTY
    input_ranks: Mapping[str, Sequence[int]] = _EMPTY
    flops: FlopRule | None = None

    @property
    def parts(self) -> list[Part]:
        return [
            part for part in (self.kernel, self.decomposition, self.shape, self.gradient, self.smt) if part
        ]


BUILT_IN: dict[str, OpRecord] = {}
"""The records of the families that have been imported. Ask `record_table.record_of`, which imports them."""

_part = cache(Part)
_attributes_served: dict[Part, set[str]] = {}


def define(
    *op_names: str,
    kernel: Callable[..., Any] | None = None,
    decomposition: Callable[..., Any] | None = None,
    types: TypeSet | None = None,
    exact: bool | None = None,
    exact_if: Callable[[KernelRun], bool] | None = None,
    takes_handles: bool = False,
    takes_ref: int = 0,
    sized_by_values: bool = False,
    cpu_refuses: Callable[[Mapping[str, Any]], bool] | None = None,
    varies_by_runtime: Callable[[Mapping[str, Any]], bool] | None = None,
    sample_input: Callable[[SampleRequest], bytes] | None = None,
    sample_attrs: Mapping[str, Sequence[Any]] = _EMPTY,
    input_ranks: Mapping[str, Sequence[int]] = _EMPTY,
    shape: Callable[..., Any] | None = None,
    gradient: Callable[..., Any] | None = None,
    complex_gradient: bool = False,
    smt: Callable[..., Any] | None = None,
    flops: FlopRule | None = None,
) -> None:
    """States all that is known of some of TensorFlow's ops, once. Their names must be string literals.

    The public decorators in `record_table.py` describe the four functions.

    Args:
        kernel: Computes the op on arrays.
        decomposition: Builds the op from others. It stands in for a kernel, shape rule or gradient
            that is not given.
        types: The types of the first input for which TensorFlow has a CPU kernel.
        exact: Whether float results have TensorFlow's very bits. By default those of a kernel do not,
            and those of a decomposition do if those of all its steps do.
        exact_if: Whether a kernel that is not always exact was so in one run.
        takes_handles: Inputs may be resources and tensor lists, not only arrays.
        takes_ref: So many of the first inputs are not dereferenced.
        sized_by_values: Small inputs can ask for a huge result, so the shape rule is asked before the
            kernel runs.
        cpu_refuses: Whether TensorFlow's CPU kernel rejects attributes that this kernel takes. Such a
            node is not folded.
        varies_by_runtime: Whether these attributes leave the result to the device and the version of
            TensorFlow. Such a node is not folded either.
        sample_input: Makes a string that an op which decodes its first input accepts, for the check.
        sample_attrs: Values worth trying for the attributes whose valid values the signature does not tell.
        input_ranks: The ranks that TensorFlow allows an input when it imports a graph, which may be fewer than
            the kernel takes. Graphs for judging a rule are built with them.
        shape: The shape rule.
        gradient: The gradient rule.
        complex_gradient: The gradient rule holds for complex numbers too.
        smt: The SMT meaning. It is written like the kernel, but on `SymbolicTensor`s.
        flops: Counts the floating-point operations, where neither a trait nor a decomposition tells them.
    """
    for name in op_names:
        if name in BUILT_IN:
            raise OpBug(f"{name} is defined twice")
        record = OpRecord(
            name,
            kernel and _part(PartKind.KERNEL, kernel),
            decomposition and _part(PartKind.DECOMPOSITION, decomposition),
            shape and _part(PartKind.SHAPE_RULE, shape),
            gradient and _part(PartKind.GRADIENT, gradient),
            types,
            exact,
            exact_if,
            takes_handles,
            takes_ref,
            sized_by_values,
            cpu_refuses,
            complex_gradient,
            varies_by_runtime,
            sample_input,
            smt and _part(PartKind.SMT, smt),
            sample_attrs,
            input_ranks,
            flops,
        )
        _check(record)
        BUILT_IN[name] = record


def _check(record: OpRecord) -> None:
    if (op_def := tensorflow_op_def(record.name)) is None:
        raise OpBug(f"TensorFlow has no op '{record.name}'{did_you_mean(record.name, tensorflow_op_names())}")
    op = Arguments.of(op_def)
    for name in record.input_ranks.keys() - {arg.name for arg in op_def.input_arg}:
        raise OpBug(f"{record.name} has no input '{name}'")
    for name in record.sample_attrs:
        if name not in op.attrs:
            raise OpBug(f"{record.name} has no attribute {name!r}{did_you_mean(name, op.attrs)}")
    for part in record.parts:
        for misfit in part.misfits(op):
            raise OpBug(misfit)
        # A function may go on to serve an op that lacks one of its attributes, which then keeps its default.
        served = _attributes_served.setdefault(part, set())
        for keyword in part.foreign_keywords(op):
            if keyword not in served:
                raise OpBug(part.describe_foreign(keyword, op))
        served.update(op.attrs)
