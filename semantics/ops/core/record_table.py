"""The one table of op records: those of the families, with the parts that plugins add or replace."""

from __future__ import annotations

import difflib
import importlib
from collections.abc import Callable, Generator, Sequence
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from tfg_dialect.errors import LOG, TfgError, did_you_mean
from tfg_dialect.ir.plugin_ops import PLUGIN_OPS
from tfg_dialect.ir.signatures import Signature, tensorflow_op_def, tensorflow_op_names
from tfg_dialect.semantics.ops.core.op_parts import Arguments, Part, PartKind
from tfg_dialect.semantics.ops.core.records import BUILT_IN, OpRecord
from tfg_dialect.semantics.ops.kernel_support.type_sets import TypeSet

__all__ = [
    "all_records",
    "decomposable_ops",
    "decomposition",
    "gradient_rule",
    "kernel",
    "record_of",
    "shape_rule",
    "temporary_registrations",
]

_F = TypeVar("_F", bound=Callable[..., Any])

_registered: dict[str, dict[str, Any]] = {}
"""For each op, the fields of its record that plugins have set."""
_unchecked: set[str] = set()
"""The ops among them whose signature was not known yet."""
_records: dict[str, OpRecord | None] = {}


def record_of(op_name: str, signature: Signature | None = None) -> OpRecord | None:
    """The record of an op, if it has one. Pass a node's signature, which only its module may know."""
    if _unchecked and signature is not None and op_name in _unchecked:
        _check_late(op_name, signature)
    if op_name not in _records:
        record = _built_in(op_name)
        if op_name in _registered:
            record = (record or OpRecord(op_name))._replace(**_registered[op_name])
        elif record is None and tensorflow_op_def(op_name) is None:
            return None  # Probably a function, of which a process may meet any number.
        _records[op_name] = record
    return _records[op_name]


def all_records() -> dict[str, OpRecord]:
    for module in _families():
        importlib.import_module(module)
    return {name: record for name in sorted({*BUILT_IN, *_registered}) if (record := record_of(name))}


def decomposable_ops() -> list[str]:
    return [name for name, record in all_records().items() if record.decomposition]


@cache
def _families() -> dict[str, bytes]:
    """The source of each family, by its module's name."""
    package, folder = __name__.rsplit(".", 2)[0], Path(__file__).parents[1]
    return {f"{package}.{file.stem}": file.read_bytes() for file in sorted(folder.glob("[!_]*.py"))}


def _built_in(op_name: str) -> OpRecord | None:
    """Imports only the families that spell the name, which is quick and needs no index to be kept."""
    if op_name not in BUILT_IN and tensorflow_op_def(op_name) is not None:
        literal = f'"{op_name}"'.encode()
        for module, source in _families().items():
            if op_name not in BUILT_IN and literal in source:
                importlib.import_module(module)
    return BUILT_IN.get(op_name)


def kernel(
    *op_names: str,
    types: TypeSet | None = None,
    exact: bool = False,
    takes_handles: bool = False,
    takes_ref: bool = False,
) -> Callable[[_F], _F]:
    """Registers a function as the kernel of these ops, in place of any earlier one.

    Data inputs are positional. Keyword-only parameters get the attributes of their names, except
    `state` (the `SessionState`) and `node_name`. It returns one value, a list or tuple of them, or None.

    Args:
        types: The NumPy dtypes that the first input may have.
        exact: Float results have TensorFlow's very bits, not just its values within rounding.
        takes_handles: Inputs may be resources and tensor lists, not only arrays.
        takes_ref: The first input is not dereferenced.

    Raises:
        TfgError: The function's parameters do not fit an op's signature.
    """
    options = {"types": types, "exact": exact, "takes_handles": takes_handles, "takes_ref": takes_ref}
    # A built-in SMT meaning describes the kernel that is replaced.
    return _registering(op_names, PartKind.KERNEL, "kernel", smt=None, **options)


def shape_rule(*op_names: str) -> Callable[[_F], _F]:
    """Registers a function as the shape rule of these ops, in place of any earlier one.

    It takes a `TensorInfo` for each data input, and attributes as keyword-only parameters. It returns
    one output or a list of them. An output is a `TensorInfo` or just a shape: a tuple, or None if unknown.

    Raises:
        TfgError: The function's parameters do not fit an op's signature.
    """
    return _registering(op_names, PartKind.SHAPE_RULE, "shape")


def gradient_rule(*op_types: str) -> Callable[[_F], _F]:
    """Registers `rule(g: Backward, node: NodeOp, *dy: SSAValue)` for ops, in place of any earlier rule.

    It gets the gradient of each of the node's outputs, and returns one for each input, or None for it.

    Raises:
        TfgError: The function's parameters do not fit an op's signature.
    """
    return _registering(op_types, PartKind.GRADIENT, "gradient", complex_gradient=True)


def decomposition(*op_names: str) -> Callable[[_F], _F]:
    """Registers `formula(g: Builder, *inputs: SSAValue)`, which builds these ops from others.

    Keyword-only parameters get the attributes of their names. It returns one value or a list of them,
    or raises `Unsupported` for a node that it does not cover. It stands in for the kernel, shape rule
    and gradient rule that an op lacks, and `tfg-decompose` puts it in the op's place.

    Raises:
        TfgError: The function's parameters do not fit an op's signature.
    """
    return _registering(op_names, PartKind.DECOMPOSITION, "decomposition")


def _registering(op_names: Sequence[str], kind: PartKind, field: str, **options: Any) -> Callable[[_F], _F]:
    def register(function: _F) -> _F:
        part = Part(kind, function)
        op_defs = {name: tensorflow_op_def(name) or PLUGIN_OPS.get(name, [None])[0] for name in op_names}
        known = [Arguments.of(op_def) for op_def in op_defs.values() if op_def is not None]
        _check(part, known, are_all_known=len(known) == len(op_defs))
        for name, op_def in op_defs.items():
            if op_def is None:
                _warn_if_misspelt(name, part)
                _unchecked.add(name)
            _registered[name] = {**_registered.get(name, {}), field: part, **options}
            _records.pop(name, None)
        return function

    return register


def _check(part: Part, ops: Sequence[Arguments], are_all_known: bool) -> None:
    for op in ops:
        for misfit in part.misfits(op):
            raise TfgError(misfit)
    if part.kind is PartKind.GRADIENT or not ops or not are_all_known or isinstance(part.function, np.ufunc):
        return
    for keyword in part.foreign_keywords(ops[0]):
        if any(keyword in op.attrs for op in ops):
            continue
        complaint = part.describe_foreign(keyword, ops[0])
        # With a default it may be a setting of the function's own, unless it looks like a misspelt attribute.
        is_needed = keyword in part.required_keywords or any(did_you_mean(keyword, op.attrs) for op in ops)
        # Another decorator may give the function to an op that has it.
        if is_needed and not _is_attribute_of_some_op(keyword):
            raise TfgError(complaint)
        LOG.warning("%s", complaint)


def _is_attribute_of_some_op(name: str) -> bool:
    op_defs = [*map(tensorflow_op_def, tensorflow_op_names()), *(op_def for op_def, _ in PLUGIN_OPS.values())]
    return any(attr.name == name for op_def in op_defs if op_def is not None for attr in op_def.attr)


def _warn_if_misspelt(op_name: str, part: Part) -> None:
    """It is no error: the name may be that of a function, or of a custom op that comes with a module."""
    if close := difflib.get_close_matches(op_name, [*tensorflow_op_names(), *PLUGIN_OPS], cutoff=0.8):
        LOG.warning(
            "a %s is for '%s', which is not a known op%s", part, op_name, did_you_mean(op_name, close)
        )


def _check_late(op_name: str, signature: Signature) -> None:
    """Only warns, since each module may have another signature of this name."""
    _unchecked.remove(op_name)
    op = Arguments.of(signature)
    for part in (field for field in _registered[op_name].values() if isinstance(field, Part)):
        foreign = (part.describe_foreign(keyword, op) for keyword in part.foreign_keywords(op))
        for complaint in dict.fromkeys([*part.misfits(op), *foreign]):
            LOG.warning("%s", complaint)


@contextmanager
def temporary_registrations() -> Generator[None]:
    """For tests: forgets the ops and the parts that are registered inside."""
    tables: list[Any] = [_registered, _unchecked, PLUGIN_OPS]
    saved = [table.copy() for table in tables]
    try:
        yield
    finally:
        _records.clear()
        for table, before in zip(tables, saved, strict=True):
            table.clear()
            table.update(before)
