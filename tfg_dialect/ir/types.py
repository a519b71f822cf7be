"""The types of TFG values, and their relation to TensorFlow's element types."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cache
from typing import TYPE_CHECKING, Any, ClassVar, TypeAlias

from xdsl.dialects import builtin
from xdsl.dialects.builtin import ComplexType, IntegerType, Signedness, TensorType, UnrankedTensorType
from xdsl.ir import Attribute, Data, SSAValue, TypeAttribute

from tfg_dialect.dtypes import DType
from tfg_dialect.xdsl_internals import TYPE_FIELD, type_of

if TYPE_CHECKING:
    from xdsl.parser import AttrParser
    from xdsl.printer import Printer

__all__ = [
    "CONTROL",
    "OPAQUE",
    "TF_TYPES",
    "ControlType",
    "OpaqueTensorType",
    "Shape",
    "TfType",
    "dtype_of",
    "element_type",
    "fits",
    "is_control",
    "shape_of",
    "tensor_type",
]

Shape: TypeAlias = tuple[int | None, ...] | None
"""The sizes of a tensor's dimensions. None stands for an unknown size, or for an unknown rank."""


@dataclass(frozen=True)
class TfType(Data[tuple[Attribute, ...]], TypeAttribute):
    """A `!tf_type`. A resource or a variant may list the types of the tensors that it holds."""

    data: tuple[Attribute, ...] = ()
    dtype: ClassVar[DType | None] = None

    @classmethod
    def parse_parameter(cls, parser: AttrParser) -> tuple[Attribute, ...]:
        if cls.dtype not in (DType.RESOURCE, DType.VARIANT):
            return ()
        return tuple(
            parser.parse_optional_comma_separated_list(parser.Delimiter.ANGLE, parser.parse_type) or ()
        )

    def print_parameter(self, printer: Printer) -> None:
        printer.print_paramattr_parameters(self.data)


class ControlType(TfType):
    """The type of a control token."""

    name = "tf_type.control"


class OpaqueTensorType(TfType):
    """A tensor of unknown element type, or all the outputs of a node that `get_result` picks from."""

    name = "tf_type.tensor"


CONTROL = ControlType()
OPAQUE = OpaqueTensorType()

_BUILTIN_ELEMENTS: dict[DType, Attribute] = {
    DType.BOOL: builtin.i1,
    DType.INT2: IntegerType(2, Signedness.SIGNED),
    DType.INT4: IntegerType(4, Signedness.SIGNED),
    **{DType[f"INT{width}"]: IntegerType(width) for width in (8, 16, 32, 64)},
    **{DType[f"UINT{width}"]: IntegerType(width, Signedness.UNSIGNED) for width in (2, 4, 8, 16, 32, 64)},
    DType.BFLOAT16: builtin.bf16,
    DType.FLOAT16: builtin.f16,
    DType.FLOAT32: builtin.f32,
    DType.FLOAT64: builtin.f64,
    DType.FLOAT8_E5M2: builtin.f8E5M2,
    DType.FLOAT8_E4M3FN: builtin.f8E4M3FN,
    DType.FLOAT8_E4M3FNUZ: builtin.f8E4M3FNUZ,
    DType.FLOAT8_E4M3B11FNUZ: builtin.f8E4M3B11FNUZ,
    DType.FLOAT8_E5M2FNUZ: builtin.f8E5M2FNUZ,
    DType.FLOAT4_E2M1FN: builtin.f4E2M1FN,
    DType.COMPLEX64: ComplexType(builtin.f32),
    DType.COMPLEX128: ComplexType(builtin.f64),
}
_DTYPE_OF_BUILTIN: dict[Attribute, DType] = {
    **{element: dtype for dtype, element in _BUILTIN_ELEMENTS.items()},
    **{IntegerType(width, Signedness.SIGNED): DType[f"INT{width}"] for width in (8, 16, 32, 64)},
    **{IntegerType(width): DType[f"INT{width}"] for width in (2, 4)},
}


def _define_element(dtype: DType) -> type[TfType]:
    irregular = {DType.FLOAT16.ref: "halfref", DType.FLOAT32.ref: "f32ref", DType.FLOAT64.ref: "f64ref"}
    mnemonic = irregular.get(dtype, str(dtype).replace("_", ""))
    return type(f"{mnemonic.title()}Type", (TfType,), {"name": f"tf_type.{mnemonic}", "dtype": dtype})


_DIALECT_ELEMENTS = {
    dtype: _define_element(dtype)
    for dtype in [*DType, *(plain.ref for plain in DType if plain != DType.INVALID)]
    if dtype not in _BUILTIN_ELEMENTS
}
TF_TYPES: list[type[Attribute]] = [ControlType, OpaqueTensorType, *_DIALECT_ELEMENTS.values()]


_DTYPE_BY_ID: dict[int, DType] = {}
"""For the types that the caches below keep alive, which nearly every value has."""


@cache
def element_type(dtype: DType) -> Attribute:
    """The type that stands for `dtype`, in a tensor type and as the value of a `type` attribute."""
    return _BUILTIN_ELEMENTS[dtype] if dtype in _BUILTIN_ELEMENTS else _DIALECT_ELEMENTS[dtype]()


@cache
def _unranked(dtype: DType) -> Attribute:
    type_ = UnrankedTensorType(element_type(dtype))
    _DTYPE_BY_ID[id(type_)] = _DTYPE_BY_ID[id(element_type(dtype))] = dtype
    return type_


def tensor_type(dtype: DType | None, shape: Shape = None) -> Attribute:
    """The type of a tensor of `shape`, which may be None or hold None. Without a `dtype` it is opaque."""
    if dtype is None:
        return OPAQUE
    if shape is None:
        return _unranked(dtype)
    return TensorType(
        element_type(dtype), [builtin.DYNAMIC_INDEX if size is None else size for size in shape]
    )


def dtype_of(subject: SSAValue | Attribute) -> DType | None:
    """The element type of `subject`: a value, a tensor type or an element type. None if it is not known."""
    found: Any = getattr(subject, TYPE_FIELD, subject)
    if (known := _DTYPE_BY_ID.get(id(found))) is not None:
        return known
    if type(found) in (UnrankedTensorType, TensorType):
        found = found.element_type
        if (known := _DTYPE_BY_ID.get(id(found))) is not None:
            return known
    return found.dtype if isinstance(found, TfType) else _DTYPE_OF_BUILTIN.get(found)


def shape_of(subject: SSAValue | Attribute) -> Shape:
    """The shape that `subject`, a tensor type or a value of one, states."""
    found = subject if isinstance(subject, Attribute) else subject.type
    if not isinstance(found, TensorType):
        return None
    return tuple(None if size < 0 else size for size in found.get_shape())


def fits(shape: tuple[int, ...], partial: Shape) -> bool:
    """Whether an array's shape is one of those that `partial` allows."""
    if partial is None:
        return True
    return len(shape) == len(partial) and all(b in (None, a) for a, b in zip(shape, partial, strict=True))


def is_control(value: SSAValue) -> bool:
    return type(type_of(value)) is ControlType
