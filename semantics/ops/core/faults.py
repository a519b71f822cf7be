"""Tells a node that is invalid from a bug in the code of its op.

Nothing is checked before a part is called, which would slow every run. Only when it raises an exception
that it should not is the node examined: if it is valid, the code is at fault.
"""

from __future__ import annotations

import inspect
import traceback
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, get_origin

import numpy as np

from tfg_dialect.dtypes import DType
from tfg_dialect.errors import OpBug
from tfg_dialect.ir.attributes import FuncAttr, PlaceholderAttr
from tfg_dialect.ir.module import located
from tfg_dialect.ir.node import NodeOp
from tfg_dialect.ir.plugin_ops import PLUGIN_OPS
from tfg_dialect.ir.python_values import to_attribute
from tfg_dialect.ir.signatures import MAX_LIST_LENGTH, ArgSpec, Signature, tensorflow_signature
from tfg_dialect.ir.types import dtype_of
from tfg_dialect.ir.verifier.conformance import broken_constraint
from tfg_dialect.ir.verifier.malformed import is_malformed
from tfg_dialect.semantics.errors import InvalidNode, Unsupported
from tfg_dialect.semantics.ops.core.op_parts import Part, PartKind
from tfg_dialect.semantics.ops.core.record_table import record_of
from tfg_dialect.semantics.ops.kernel_support.values import Ref, Resource, TensorList

__all__ = [
    "blame",
    "check_output_count",
    "declared_dtypes",
    "form_problems",
    "known_signature",
    "name_node",
    "node_problems",
]

_FAMILIES = Path(__file__).parents[1]
_PYTHON_TYPES: dict[str, Any] = {
    "string": str,
    "int": int,
    "float": float | int,
    "bool": bool,
    "type": DType,
    "shape": tuple | list | None,
    "tensor": np.ndarray,
    "func": FuncAttr,
}


def known_signature(op_name: str) -> Signature | None:
    """That of one of TensorFlow's ops, or of a plugin's."""
    return tensorflow_signature(op_name) or (PLUGIN_OPS[op_name][1] if op_name in PLUGIN_OPS else None)


def blame(
    error: Exception, part: Part, signature: Signature | None, inputs: Sequence[Any], attrs: Mapping[str, Any]
) -> Exception:
    """What to raise in place of an unexpected error of a part.

    An input is a run-time value, the `DType` of one, or None if nothing is known of it.
    """
    unbound = [name for name in part.keywords if isinstance(attrs.get(name), PlaceholderAttr)]
    if unbound:
        return InvalidNode(f"attribute {unbound[0]!r} has a value only in a call")
    for problem in node_problems(signature, inputs, attrs) if signature else ():
        return InvalidNode(problem)
    if part.kind is not PartKind.GRADIENT and not part.takes(len(inputs)):
        # Registering has refused a part that cannot take any valid node.
        return Unsupported(f"its {part} does not take {len(inputs)} inputs")
    for problem in _wrong_handles(part, inputs) if part.kind is PartKind.KERNEL else ():
        return InvalidNode(problem)
    return OpBug(f"a bug in its {part}: {_place(error, part)}{type(error).__name__}: {error}")


def check_output_count(node: NodeOp, count: int, kind: PartKind) -> None:
    """Raises an `OpBug` if the kernel or shape rule gave a valid node the wrong number of outputs."""
    record = record_of(node.op_type)
    part = record and (record.kernel if kind is PartKind.KERNEL else record.shape)
    inputs, outputs = node.layout.inputs, node.layout.outputs
    if part is None or inputs is None or outputs is None or count == len(outputs) or is_malformed(node):
        return
    if [slot.dtype for slot in inputs] == [*map(dtype_of, node.inputs)]:
        error = TypeError(f"it returns {count} outputs, not {len(outputs)}")
        raise OpBug(f"a bug in its {part}: {_place(error, part)}{error}")


def name_node(bug: OpBug, node: NodeOp, *, with_function: bool = False) -> None:
    """Puts the node in the place of the op's name. A pass names the function that it is in by itself."""
    cause = str(bug).removeprefix(f"{node.op_type}: ")
    bug.args = (f"{located(node) if with_function else node.describe()}: {cause}",)


def _place(error: Exception, part: Part) -> str:
    """The innermost line in the part's own file or in a family. Failing that, the line that defines it."""
    code = getattr(inspect.unwrap(part.function), "__code__", None)
    is_own = code is not None and not Path(code.co_filename).is_relative_to(_FAMILIES)
    lines = [
        (frame.f_code.co_filename, line)
        for frame, line in traceback.walk_tb(error.__traceback__)
        if Path(file := frame.f_code.co_filename).parent == _FAMILIES
        or (is_own and code and file == code.co_filename)
    ]
    if not lines and code is not None:
        lines = [(code.co_filename, code.co_firstlineno)]
    return f"{lines[-1][0]}:{lines[-1][1]}: " if lines else ""


def declared_dtypes(arguments: Sequence[ArgSpec], attrs: Mapping[str, Any]) -> list[DType | None] | None:
    """The type of each input or output, where the attributes tell. None if the number of them is not known."""
    dtypes: list[Any] = []
    for arg in arguments:
        if arg.type_list_attr:
            if not isinstance(listed := attrs.get(arg.type_list_attr), tuple | list):
                return None
            dtypes += listed
        else:
            count = attrs.get(arg.number_attr) if arg.number_attr else 1
            if not isinstance(count, int) or count > MAX_LIST_LENGTH:
                return None
            dtypes += [attrs.get(arg.type_attr) if arg.type_attr else arg.dtype] * count
    return [dtype.base if isinstance(dtype, DType) else None for dtype in dtypes]


def node_problems(signature: Signature, inputs: Sequence[Any], attrs: Mapping[str, Any]) -> list[str]:
    """The ways in which the inputs, as for `blame`, and the attributes break a signature.

    The verifier cannot tell: a run has values that no type describes, and may have no node at all.
    """
    return [*form_problems(signature, len(inputs), attrs)] or [*_value_problems(signature, inputs, attrs)]


def form_problems(signature: Signature, input_count: int, attrs: Mapping[str, Any]) -> Iterator[str]:
    """Those among them that hold whatever the types and values are."""
    for name, spec in signature.attrs.items():
        if name not in attrs:
            if spec.default is None:
                yield f"attribute {name!r} is missing"
        elif isinstance(attrs[name], PlaceholderAttr):
            yield f"attribute {name!r} has a value only in a call"
        elif not _is_of_kind(attrs[name], spec.kind):
            yield f"attribute {name!r} is not of the kind {spec.kind}"
    expected = declared_dtypes(signature.inputs, attrs)
    if expected is not None and len(expected) != input_count:
        yield f"it has {input_count} inputs, not {len(expected)}"


def _value_problems(signature: Signature, inputs: Sequence[Any], attrs: Mapping[str, Any]) -> Iterator[str]:
    for name, spec in signature.constrained_attrs.items():
        if name in attrs and (complaint := broken_constraint(to_attribute(attrs[name], spec.kind), spec)):
            yield f"attribute {name!r} {complaint}"
    expected = declared_dtypes(signature.inputs, attrs)
    for index, (value, dtype) in enumerate(zip(inputs, expected or (), strict=False)):
        if dtype is not None and value is not None and not _is_of_type(value, dtype):
            yield f"input {index} is {_describe(value)}, not {dtype}"


def _is_of_kind(value: Any, kind: str) -> bool:
    if kind.startswith("list("):
        return isinstance(value, tuple | list) and all(_is_of_kind(item, kind[5:-1]) for item in value)
    if not isinstance(value, _PYTHON_TYPES.get(kind, object)) or value is DType.INVALID:
        return False
    if kind == "shape":
        return all(size is None or (type(size) is int and size >= 0) for size in value or ())
    return kind == "type" or not isinstance(value, DType)


def _is_of_type(value: Any, dtype: DType) -> bool:
    if isinstance(value, DType):
        return value.base is dtype
    if isinstance(value, Ref):
        return dtype is not DType.RESOURCE
    if isinstance(value, np.ndarray):
        return dtype not in (DType.RESOURCE, DType.VARIANT) and value.dtype == dtype.numpy
    return dtype is (DType.VARIANT if isinstance(value, TensorList) else DType.RESOURCE)


def _describe(value: Any) -> str:
    if isinstance(value, np.ndarray):
        return f"a tensor of {DType.from_numpy(value.dtype)}"
    return str(value) if isinstance(value, DType) else f"a {type(value).__name__}"


def _wrong_handles(kernel: Part, inputs: Sequence[Any]) -> Iterator[str]:
    """All resources have one type in a signature, so only the kernel's annotations tell a stack from a table."""
    names = getattr(inspect.unwrap(kernel.function), "__globals__", {})
    parameters = inspect.signature(kernel.function).parameters.values()
    for index, (parameter, value) in enumerate(zip(parameters, inputs, strict=False)):
        annotation = parameter.annotation
        wanted = names.get(annotation) if isinstance(annotation, str) else annotation
        wanted = get_origin(wanted) or wanted
        is_telling = isinstance(wanted, type) and issubclass(wanted, Resource | TensorList | Ref | np.ndarray)
        if is_telling and not isinstance(value, wanted):  # pyright: ignore[reportArgumentType]
            described = "tensor" if wanted is np.ndarray else wanted.__name__  # pyright: ignore
            yield f"input {index} is {_describe(value)}, not a {described}"
