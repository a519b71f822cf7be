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
from xdsl.dialects.builtin import ArrayAttr

from tfg_dialect.dtypes import DType
from tfg_dialect.errors import OpBug
from tfg_dialect.ir.attributes import FuncAttr, PlaceholderAttr
from tfg_dialect.ir.module import body_of
from tfg_dialect.ir.node import NodeOp
from tfg_dialect.ir.ops import FuncOp
from tfg_dialect.ir.plugin_ops import PLUGIN_OPS
from tfg_dialect.ir.python_values import to_python
from tfg_dialect.ir.signatures import MAX_LIST_LENGTH, ArgSpec, AttrSpec, Signature, tensorflow_signature
from tfg_dialect.semantics.errors import InvalidNode, Unsupported
from tfg_dialect.semantics.ops.core.parts import Part, PartKind
from tfg_dialect.semantics.ops.kernel_support.values import Ref, Resource, TensorList

__all__ = ["blame", "declared_dtypes", "known_signature", "name_node", "node_problems"]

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


def name_node(bug: OpBug, node: NodeOp) -> None:
    """Puts the node, and its function if it is in one, in the place of the op's name."""
    body, cause = body_of(node), str(bug).removeprefix(f"{node.op_type}: ")
    bug.args = (f"{f'{body.describe()}: ' if isinstance(body, FuncOp) else ''}{node.describe()}: {cause}",)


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


def node_problems(signature: Signature, inputs: Sequence[Any], attrs: Mapping[str, Any]) -> Iterator[str]:
    """The ways in which the inputs, as for `blame`, and the attributes break a signature."""
    for name, spec in signature.attrs.items():
        if name in attrs:
            yield from (f"attribute {name!r} {problem}" for problem in _attr_problems(spec, attrs[name]))
    expected = declared_dtypes(signature.inputs, attrs)
    if expected is not None and len(expected) != len(inputs):
        yield f"it has {len(inputs)} inputs, not {len(expected)}"
    for index, (value, dtype) in enumerate(zip(inputs, expected or (), strict=False)):
        if dtype is not None and value is not None and not _is_of_type(value, dtype):
            yield f"input {index} is {_describe(value)}, not {dtype}"
    for name, spec in signature.attrs.items():
        if name not in attrs and spec.default is None:
            yield f"attribute {name!r} is missing"


def _attr_problems(spec: AttrSpec, value: Any) -> Iterator[str]:
    if isinstance(value, PlaceholderAttr):
        yield "has a value only in a call"
        return
    item_kind = spec.kind.removeprefix("list(").removesuffix(")")
    is_list = item_kind != spec.kind
    items = value if is_list else [value]
    if not isinstance(items, tuple | list) or not all(_is_of_kind(item, item_kind) for item in items):
        yield f"is not of the kind {spec.kind}"
    elif spec.minimum is not None and (is_list or item_kind == "int"):
        if (len(items) if is_list else value) < spec.minimum:
            yield f"must {'have' if is_list else 'be'} at least {spec.minimum}{' items' if is_list else ''}"
    elif isinstance(spec.allowed, ArrayAttr) and spec.allowed.data:
        yield from (f"may not be {item}" for item in items if item not in to_python(spec.allowed))


def _is_of_kind(value: Any, kind: str) -> bool:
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
    for index, (parameter, value) in enumerate(zip(kernel.parameters, inputs, strict=False)):
        annotation = parameter.annotation
        wanted = names.get(annotation) if isinstance(annotation, str) else annotation
        wanted = get_origin(wanted) or wanted
        is_telling = isinstance(wanted, type) and issubclass(wanted, Resource | TensorList | Ref | np.ndarray)
        if is_telling and not isinstance(value, wanted):  # pyright: ignore[reportArgumentType]
            described = "tensor" if wanted is np.ndarray else wanted.__name__  # pyright: ignore
            yield f"input {index} is {_describe(value)}, not a {described}"
