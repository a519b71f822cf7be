"""A graph under construction. Its values have operators, which add nodes to the current scope."""

from __future__ import annotations

import operator
from collections import ChainMap
from collections.abc import Callable, Generator, Hashable, Mapping, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np

from tfg_dialect.dtypes import DType
from tfg_dialect.errors import TfgError
from tfg_dialect.exporters.onnx.schemas import (
    ELEMENT_TYPES,
    Schema,
    ValueType,
    element_type_number,
    schema_of,
)
from tfg_dialect.ir.tensor import Array
from tfg_dialect.ir.types import Shape
from tfg_dialect.semantics.errors import Unsupported
from tfg_dialect.semantics.ops.shape_support.tensor_info import UNKNOWN, TensorInfo

__all__ = [
    "Node",
    "NotKnown",
    "Operand",
    "Scope",
    "Size",
    "Value",
    "add_node",
    "building_in",
    "cast",
    "constant",
    "current_scope",
    "op",
]

Size: TypeAlias = "int | Value"
"""A number, or a scalar of int64."""
Operand: TypeAlias = "Value | Array | Sequence[float] | float"
"""Numbers stand for a constant of the type that the op asks for in that place."""

_SCOPE = ContextVar["Scope"]("scope")
_SMALL = 64
"""Constants of at most so many elements are merged, and shown to ONNX's shape inference."""

_RANDOM = "RandomUniform", "RandomUniformLike", "RandomNormal", "RandomNormalLike", "Multinomial", "Bernoulli"
_WIDER = {
    **dict.fromkeys((DType.FLOAT16, DType.BFLOAT16), (DType.FLOAT32,)),
    **dict.fromkeys((DType.INT8, DType.UINT8, DType.INT16, DType.UINT16), (DType.INT32, DType.INT64)),
    **dict.fromkeys((DType.INT32, DType.UINT32), (DType.INT64,)),
    DType.BOOL: (DType.UINT8, DType.INT32),
}
_FOLDED: Mapping[str, Callable[..., Any]] = {
    "Add": operator.add,
    "Sub": operator.sub,
    "Mul": operator.mul,
    "Neg": operator.neg,
    "Max": np.maximum,
    "Min": np.minimum,
    "Less": operator.lt,
    "LessOrEqual": operator.le,
    "Greater": operator.gt,
    "GreaterOrEqual": operator.ge,
    "Equal": operator.eq,
    "And": operator.and_,
    "Or": operator.or_,
    "Not": operator.invert,
    "Where": np.where,
}


class NotKnown(TfgError):
    """A rule needs the elements of `value`, or the size of an `axis`, which are known only when the graph runs."""

    def __init__(self, value: Value, axis: int | None = None) -> None:
        super().__init__("a value must be a constant" if axis is None else "a size must be known")
        self.value, self.axis = value, axis


@dataclass(eq=False)
class Node:
    op_type: str
    inputs: Sequence[Value | None]
    attrs: Mapping[str, Any]
    scope: Scope
    name: str
    domain: str = ""
    outputs: Sequence[Value] = ()


class Scope:
    """The main graph, a branch or the body of a loop. Nodes that no output needs are left out of the file."""

    def __init__(self, opset: int, parent: Scope | None = None) -> None:
        self.opset, self.inputs, self.outputs = opset, list[Value](), list[Value]()
        self.nodes: list[Node] = []
        self.depth: int = parent.depth + 1 if parent else 0
        self.name = parent.name if parent else ""
        """What the next nodes are named after."""
        self.made: ChainMap[Hashable, Any] = parent.made.new_child() if parent else ChainMap()
        """The nodes and constants that can be used again."""

    def add_input(self, type_: ValueType) -> Value:
        self.inputs.append(Value(type_))
        return self.inputs[-1]


@contextmanager
def building_in(scope: Scope) -> Generator[Scope]:
    token = _SCOPE.set(scope)
    try:
        yield scope
    finally:
        _SCOPE.reset(token)


def current_scope() -> Scope:
    return _SCOPE.get()


class Value:
    """A tensor with a `dtype`, and a `shape` in which unknown sizes are None. `known` has a constant's elements.

    Operators broadcast as NumPy's do. `/` truncates on integers, and `//` and `%` are for integers that are not
    negative, such as sizes. `&`, `|`, `^` and `~` work on booleans and on bits.
    """

    __array_ufunc__ = None  # Makes `array * value` call `__rmul__`.

    def __init__(self, type_: ValueType, node: Node | None = None, known: Array | None = None) -> None:
        self.type, self.dtype, self.node, self.known = type_, type_.dtype, node, known
        self.elements: Sequence[Size] | None = None
        """For a scalar or a vector of integers that was put together from sizes, those."""
        self.info: TensorInfo = UNKNOWN
        """For a value of the checked form, what shape inference knows of it, with symbols for its sizes."""
        self.size_sources: Mapping[int, tuple[Value, int]] = {}
        """For some axes, an axis of an input that has the same size. Asking that one needs no computing."""
        self.is_shared = True
        """False if only the node that is being converted uses it."""
        self.name = ""

    def __repr__(self) -> str:
        return f"<Value: {self.dtype}{self.type.shape}>"

    def __bool__(self) -> bool:
        raise TypeError("a Value has no truth value before the graph runs; use ox.select or ox.cond")

    @property
    def shape(self) -> tuple[int | None, ...]:
        if self.type.shape is None:
            raise Unsupported("the rank of a value is not known")
        return self.type.shape

    @property
    def rank(self) -> int:
        return len(self.shape)

    def size(self, axis: int) -> Size:
        """The size of an `axis`, as a number if it is known."""
        if (known := self.shape[axis]) is not None:
            return known
        source, axis = self.size_sources.get(axis % self.rank, (self, axis % self.rank))
        return op.Gather(op.Shape(source), axis)

    @property
    def sizes(self) -> list[Size]:
        return [*map(self.size, range(self.rank))]

    def known_size(self, axis: int) -> int:
        """The size of an `axis`. If that is not known yet, the node is reported as one that has no ONNX form."""
        if (known := self.shape[axis]) is None:
            raise NotKnown(self, axis % self.rank)
        return known

    def constant(self) -> Array:
        """The elements. If they are not known yet, the node is reported as one that has no ONNX form."""
        if self.known is None:
            raise NotKnown(self)
        return self.known

    def integers(self) -> tuple[int, ...]:
        """The elements of a `constant`, in a flat tuple."""
        return tuple(self.constant().reshape(-1).tolist())

    def with_shape(self, shape: Shape | Sequence[Size | None]) -> Value:
        """Notes sizes that ONNX does not infer, and returns the value. They must hold whenever it is computed."""
        if shape is not None and self.node is not None and self.node.scope is current_scope():
            stated = [size if isinstance(size, int) else None for size in shape]
            pairs = zip(self.type.shape or [None] * len(stated), stated, strict=True)
            self.type = self.type._replace(shape=tuple(new if old is None else old for old, new in pairs))
        return self

    def with_elements(self, elements: Sequence[Size]) -> Value:
        """Notes the `elements`, unless the value is from an outer scope, which could not see them."""
        if self.node is not None and self.node.scope is current_scope():
            self.elements = elements
        return self

    def made_by(self, op_type: str) -> Node | None:
        return self.node if self.node is not None and self.node.op_type == op_type else None

    def _is_number(self, other: Operand, number: int) -> bool:
        return type(other) is int and other == number and self.dtype.is_integer

    def __add__(self, other: Operand) -> Value:
        return self if self._is_number(other, 0) else op.Add(self, other)

    def __sub__(self, other: Operand) -> Value:
        return self if self._is_number(other, 0) else op.Sub(self, other)

    def __rsub__(self, other: Operand) -> Value:
        return op.Sub(other, self)

    def __mul__(self, other: Operand) -> Value:
        return self if self._is_number(other, 1) else op.Mul(self, other)

    def __truediv__(self, other: Operand) -> Value:
        return self if self._is_number(other, 1) else op.Div(self, other)

    def __rtruediv__(self, other: Operand) -> Value:
        return op.Div(other, self)

    def __mod__(self, other: Operand) -> Value:
        return op.Mod(self, other)

    def __rmod__(self, other: Operand) -> Value:
        return op.Mod(other, self)

    def __neg__(self) -> Value:
        return op.Sub(0, self) if self.dtype.name.startswith("U") else op.Neg(self)

    def __and__(self, other: Operand) -> Value:
        return (op.And if self.dtype == DType.BOOL else op.BitwiseAnd)(self, other)

    def __or__(self, other: Operand) -> Value:
        return (op.Or if self.dtype == DType.BOOL else op.BitwiseOr)(self, other)

    def __xor__(self, other: Operand) -> Value:
        return (op.Xor if self.dtype == DType.BOOL else op.BitwiseXor)(self, other)

    def __invert__(self) -> Value:
        return (op.Not if self.dtype == DType.BOOL else op.BitwiseNot)(self)

    def __lt__(self, other: Operand) -> Value:
        return op.Less(self, other)

    def __le__(self, other: Operand) -> Value:
        return op.LessOrEqual(self, other)

    def __gt__(self, other: Operand) -> Value:
        return op.Greater(self, other)

    def __ge__(self, other: Operand) -> Value:
        return op.GreaterOrEqual(self, other)

    __radd__, __rmul__, __floordiv__, __rfloordiv__ = __add__, __mul__, __truediv__, __rtruediv__


def constant(values: Any, dtype: DType | None = None) -> Value:
    """A constant of `values`, as `dtype` if that is given. A large array is not copied."""
    with np.errstate(all="ignore"):
        array = np.asarray(values, None if dtype is None else dtype.numpy)
    type_ = ValueType(dtype or DType.from_numpy(array.dtype), array.shape)
    element_type_number(type_.dtype)
    if array.size > _SMALL:
        if not any(array.strides) and type_.dtype != DType.STRING:
            repeated = op.Expand(constant(array.flat[0], type_.dtype), array.shape)
            repeated.known = array
            return repeated
        return Value(type_, known=array)
    content = repr(array.tolist()) if array.dtype == object else array.tobytes()
    return current_scope().made.maps[-1].setdefault((type_, content), Value(type_, known=array))


def cast(x: Value, dtype: DType) -> Value:
    """`x` as another element type, by ONNX's rules."""
    if x.dtype == dtype:
        return x
    if x.known is not None and dtype.is_numeric and x.dtype.is_numeric and x.node is None:
        with np.errstate(all="ignore"):
            return constant(x.known.astype(dtype.numpy))
    earlier = x.made_by("Cast")
    source = earlier.inputs[0] if earlier else None
    if source is not None and source.dtype == dtype and x.dtype in _WIDER.get(dtype, ()):
        return source
    return add_node("Cast", [x], {"to": element_type_number(dtype)}, [x.type._replace(dtype=dtype)])[0]


def add_node(
    op_type: str,
    inputs: Sequence[Value | None],
    attrs: Mapping[str, Any],
    types: Sequence[ValueType],
    domain: str = "",
) -> Sequence[Value]:
    """Adds a node of any `domain` as it is given, with outputs of these `types`."""
    scope = current_scope()
    is_repeatable = not domain and op_type not in _RANDOM
    key = op_type, (*inputs,), repr(attrs) if is_repeatable else object(), len(types)
    if any(isinstance(value, Scope) for value in attrs.values()) or key not in scope.made:
        node = scope.made[key] = Node(op_type, inputs, attrs, scope, scope.name, domain)
        node.outputs = [Value(type_, node) for type_ in types]
        scope.nodes.append(node)
    return scope.made[key].outputs


def _as_values(schema: Schema, operands: Sequence[Operand | None]) -> list[Value | None]:
    constraints = [*map(schema.input_constraint, range(len(operands)))]
    dtypes = {key: x.dtype for key, x in zip(constraints, operands, strict=True) if isinstance(x, Value)}

    def as_value(key: str, operand: Operand | None) -> Value | None:
        if operand is None or isinstance(operand, Value):
            return operand
        if key in dtypes or isinstance(operand, np.ndarray | np.generic):
            return constant(operand, dtypes.get(key))
        array = np.asarray(operand)
        natural = {"f": DType.FLOAT32, "b": DType.BOOL}.get(array.dtype.kind, DType.INT64)
        return constant(operand, natural if array.size else DType.INT64)

    return [*map(as_value, constraints, operands)]


def _runnable_type(op_type: str, schema: Schema, constraint: str, dtype: DType) -> DType:
    for candidate in (dtype, *_WIDER.get(dtype, ())):
        if candidate in ELEMENT_TYPES and schema.allows(constraint, candidate):
            return candidate
    raise Unsupported(f"ONNX Runtime has no {op_type} for {dtype}")


def _build(op_type: str, *operands: Operand | None, outputs: int | None = None, **attrs: Any) -> Any:
    schema = schema_of(op_type, current_scope().opset, (*attrs,))
    given = _as_values(schema, operands)
    while given and given[-1] is None:
        given.pop()
    arrays = [x.known for x in given if x is not None and x.known is not None and x.node is None]
    if op_type in _FOLDED and len(arrays) == len(given):
        with np.errstate(all="ignore"):
            return constant(_FOLDED[op_type](*arrays))
    inputs, narrow = list[Value | None](), dict[str, DType]()
    for index, x in enumerate(given):
        if x is not None:
            constraint = schema.input_constraint(index)
            narrow[constraint] = x.dtype
            x = cast(x, _runnable_type(op_type, schema, constraint, x.dtype))
        inputs.append(x)
    known = {
        index: x.known
        for index, x in enumerate(inputs)
        if x is not None
        and x.known is not None
        and x.known.size <= _SMALL
        and (index or not x.dtype.is_floating)
    }
    if op_type in ("LessOrEqual", "GreaterOrEqual"):  # Before opset 16, ONNX infers no shape for these.
        schema = schema_of("Less", current_scope().opset)
    types = schema.infer([None if x is None else x.type for x in inputs], known, attrs, outputs or 1)
    results = [
        cast(result, narrow.get(schema.output_constraint(index), result.dtype))
        for index, result in enumerate(add_node(op_type, inputs, attrs, types))
    ]
    return results[0] if outputs is None else results


class _Ops:
    """`op.Conv(x, w, strides=[2, 2])` adds that op of ONNX, and gives its output. `outputs=2` gives a list of two.

    If ONNX Runtime has no kernel for an element type, the op computes in a wider one, which holds all its values.
    """

    def __getattr__(self, op_type: str) -> Callable[..., Any]:
        if not op_type[:1].isupper():
            raise AttributeError(op_type)
        return lambda *operands, **attrs: _build(op_type, *operands, **attrs)


op = _Ops()
